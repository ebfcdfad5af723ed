//! How long work has taken on this machine, in this run and in earlier ones.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use macroblock_gpu::{Cache, lock};

use super::work::Work;

/// The key of the time that a GPU takes to start.
const START: &str = "start";

/// What is known of one sort of work. Times are in nanoseconds.
#[derive(Default)]
pub(super) struct Times {
    key: u64,
    /// What a unit of [`Work::size`] takes.
    pub(super) host: Option<f64>,
    pub(super) gpu: Option<f64>,
    /// The GPU's time over the host's in an earlier run. Unlike a time, it also holds for other
    /// options and other footage.
    pub(super) earlier_ratio: Option<f64>,
    /// What the host has spent on it since a GPU was last tried.
    pub(super) spent: f64,
    /// When the latest call on the host ended, and the first one on a GPU.
    pub(super) host_until: Option<Instant>,
    pub(super) gpu_warm_since: Option<Instant>,
}

pub(super) struct Rates {
    threads: usize,
    cache: Option<Cache>,
    times: Mutex<Vec<Times>>,
    start: OnceLock<Option<f64>>,
}

impl Rates {
    pub(super) fn new(threads: usize, cache: Option<Cache>) -> Self {
        Self { threads, cache, times: Mutex::default(), start: OnceLock::new() }
    }

    /// Lends the times of the work whose size is within a factor of two of this.
    pub(super) fn with<T>(&self, work: Work, look: impl FnOnce(&mut Times) -> T) -> T {
        let (mut hasher, size) = (DefaultHasher::new(), work.size.max(1).ilog2());
        let kind = (work.kind.tests, work.kind.thread.of(1).to_bits());
        (kind, size, work.streamed, self.threads).hash(&mut hasher);
        let (key, mut all) = (hasher.finish(), lock(&self.times));
        let index = all.iter().position(|times| times.key == key).unwrap_or_else(|| {
            all.push(Times { key, earlier_ratio: self.load(key), ..Times::default() });
            all.len() - 1
        });
        look(&mut all[index])
    }

    /// The nanoseconds that a GPU took to start in an earlier run.
    pub(super) fn start(&self) -> Option<f64> {
        *self.start.get_or_init(|| self.load(START))
    }

    pub(super) fn save_start(&self, time: f64) {
        self.save(START, time);
    }

    fn load(&self, key: impl Hash) -> Option<f64> {
        let bytes = self.cache.as_ref()?.load(&(key, env!("CARGO_PKG_VERSION")))?;
        Some(f64::from_le_bytes(bytes.try_into().ok()?)).filter(|value| value.is_normal())
    }

    fn save(&self, key: impl Hash, value: f64) {
        if let Some(cache) = &self.cache {
            cache.store(&(key, env!("CARGO_PKG_VERSION")), &value.to_le_bytes());
        }
    }
}

impl Drop for Rates {
    fn drop(&mut self) {
        for times in &*lock(&self.times) {
            if let (Some(gpu), Some(host)) = (times.gpu, times.host) {
                self.save(times.key, gpu / host);
            }
        }
    }
}
