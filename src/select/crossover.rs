//! When a GPU is faster than the host, and when it is worth starting one.
//!
//! Times are in nanoseconds. They are measured on this machine, and the costs of a
//! [`WorkKind`](super::work::WorkKind) only stand in until they have been.

use std::sync::OnceLock;
use std::time::Instant;

use macroblock_core::BackendKind;
use macroblock_gpu::Cache;

use super::devices::GPU_BACKENDS;
use super::rates::{Rates, Times};
use super::work::Work;

/// Loading a driver, opening a device and testing it: with its kernels cached, and without.
const WARM_START: f64 = 500e6;
const COLD_START: f64 = 3000e6;
/// The share of a start that is left if the GPU is running already.
const SECOND_START: f64 = 0.1;
/// The share of a start that closing the driver adds.
const CLOSING: f64 = 0.3;
/// Work of unknown length is expected to go on for so many times as long as it has.
const LONGER: f64 = 3.0;
/// A GPU that lost is tried again once the host has worked so many times as long as a try takes.
const PATIENCE: f64 = 40.0;
/// A stream whose frames take one thread less than this does not start a GPU.
const SMALL_FRAME: f64 = 0.7e6;
/// What each thread after the first adds to the host's speed, in a stream and in one call.
const SCALING: [f64; 2] = [0.6, 0.35];

/// Where work goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    Host,
    /// To the host, while a GPU may be started beside it.
    HostForNow,
    /// To a GPU, even if that has yet to start.
    Gpu,
}

/// Decides between the host and a GPU for one engine.
pub(crate) struct Crossover {
    threads: usize,
    rates: Rates,
    /// The backend of the first GPU that opened.
    running: OnceLock<BackendKind>,
}

impl Crossover {
    pub(super) fn new(threads: usize, cache: Option<Cache>) -> Self {
        Self { threads, rates: Rates::new(threads, cache), running: OnceLock::new() }
    }

    /// The backends whose GPUs are expected to beat the host at `work`, before anything is measured.
    pub(super) fn likely_gpus(&self, work: Work) -> &'static [BackendKind] {
        let is_faster = |&&gpu: &&BackendKind| gpu_guess(work, gpu) < self.host_guess(work);
        &GPU_BACKENDS[..GPU_BACKENDS.iter().take_while(is_faster).count()]
    }

    /// Where a blocking call goes. `is_ready` says whether a GPU could take it at once.
    pub(super) fn for_call(&self, work: Work, is_ready: bool) -> Choice {
        if !self.could_gain(work) {
            return Choice::Host;
        }
        self.rates.with(work, |times| {
            let (host, ratio) = (self.host(work, times), self.ratio(work, times));
            let try_cost = if is_ready { host * ratio } else { self.start() };
            let is_due = is_measured(times) && times.spent > PATIENCE * try_cost;
            if is_ready && (ratio < 1.0 || is_due) || host * (1.0 - ratio) >= self.wait() {
                times.spent = 0.0;
                Choice::Gpu
            } else if !is_ready && (is_due || self.pays(ratio, LONGER * times.spent)) {
                Choice::HostForNow
            } else {
                Choice::Host
            }
        })
    }

    /// Notes a blocking call that ran from `started` to `ended`.
    pub(super) fn note_call(&self, work: Work, on_gpu: bool, [started, ended]: [Instant; 2]) {
        if !self.could_gain(work) {
            return;
        }
        let size = work.size.max(1) as f64;
        let sample = nanoseconds(started, ended) / size;
        // One call that was held up must not turn the choice.
        let blend = |known: f64| 0.75 * known + 0.25 * sample.min(2.0 * known);
        self.rates.with(work, |times| {
            if !on_gpu {
                times.host = Some(times.host.map_or(sample, blend));
                // Calls that overlap count once.
                let until = times.host_until.map_or(started, |until| until.max(started));
                times.spent += nanoseconds(until, ended);
                times.host_until = Some(ended.max(until));
            } else if *times.gpu_warm_since.get_or_insert(ended) <= started {
                // The first calls compile and allocate, so they are left out.
                times.gpu = Some(times.gpu.map_or(sample, blend));
            }
        });
    }

    /// Where a stream opens. The host could not leave the first `results` to a GPU that came later.
    pub(super) fn for_stream(&self, work: Work, results: u64) -> Choice {
        if !self.could_gain(work) || self.is_small(work) {
            return Choice::Host;
        }
        self.rates.with(work, |times| {
            let ratio = self.ratio(work, times);
            let saved = results as f64 * self.host(work, times) * (1.0 - ratio);
            let has_won = times.gpu.is_some() && ratio < 1.0;
            if has_won || saved >= self.wait() { Choice::Gpu } else { Choice::HostForNow }
        })
    }

    /// Whether a stream that cannot move later should wait for a GPU. It does unless one host thread
    /// would finish its `frames` well before that had started.
    pub(super) fn is_worth_waiting(&self, work: Work, frames: Option<u64>) -> bool {
        let is_brief = |frames| work.kind.thread.of(work.size) * (frames as f64) < WARM_START / 2.0;
        self.is_running() || !(self.is_small(work) || frames.is_some_and(is_brief))
    }

    /// Notes that a stream has `spent` more time on the host, and what a result takes if it knows.
    pub(crate) fn note_host_stream(&self, work: Work, spent: f64, each: Option<f64>) {
        self.rates.with(work, |times| {
            times.spent += spent;
            times.host = each.map(|each| each / work.size.max(1) as f64).or(times.host);
        });
    }

    /// Notes what a result of a stream takes on the GPU.
    pub(crate) fn note_gpu_stream(&self, work: Work, each: f64) {
        self.rates.with(work, |times| {
            (times.gpu, times.spent) = (Some(each / work.size.max(1) as f64), 0.0);
        });
    }

    /// Whether to start a GPU for a stream that has `spent` some time, and has some frames `left`.
    pub(crate) fn is_worth_trying(&self, work: Work, spent: f64, left: Option<u64>) -> bool {
        self.rates.with(work, |times| {
            // A measurement is near, so a guess must be far over the line.
            let each = self.host(work, times) / if times.host.is_some() { 1.0 } else { 3.0 };
            let ahead = match left {
                // More streams may follow the earlier ones.
                Some(left) => (left as f64 * each).max(LONGER * (times.spent - spent)),
                None => LONGER * times.spent,
            };
            let is_due = is_measured(times) && times.spent > PATIENCE * self.start();
            is_due || self.pays(self.ratio(work, times), ahead)
        })
    }

    pub(crate) fn is_gpu_faster(&self, work: Work) -> bool {
        self.rates.with(work, |times| self.ratio(work, times) < 1.0)
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.get().is_some()
    }

    pub(super) fn note_running(&self, backend: BackendKind) {
        let _ = self.running.set(backend);
    }

    /// Notes how long a start took. It may have compiled, so it only doubles the earlier figure.
    pub(super) fn note_start(&self, time: f64) {
        self.rates.save_start(time.min(self.rates.start().map_or(WARM_START, |known| 2.0 * known)));
    }

    /// Whether work that would take the host until `ahead` ends sooner if a GPU starts now.
    fn pays(&self, ratio: f64, ahead: f64) -> bool {
        let start = self.start();
        ahead > start && (ahead - start) * (1.0 - ratio) > CLOSING * start
    }

    fn start(&self) -> f64 {
        self.rates.start().unwrap_or(WARM_START)
            * if self.is_running() { SECOND_START } else { 1.0 }
    }

    /// What it costs to wait for a GPU. One that has never started has no kernels cached.
    fn wait(&self) -> f64 {
        if self.is_running() || self.rates.start().is_some() { self.start() } else { COLD_START }
    }

    /// The costs are those of a very fast GPU. If that cannot beat one thread, none is tried.
    fn could_gain(&self, work: Work) -> bool {
        gpu_guess(work, self.gpu_backend()) < work.kind.thread.of(work.size)
    }

    fn is_small(&self, work: Work) -> bool {
        !self.is_running() && work.kind.thread.of(work.size) < SMALL_FRAME
    }

    fn gpu_backend(&self) -> BackendKind {
        self.running.get().copied().unwrap_or(GPU_BACKENDS[0])
    }

    fn host_guess(&self, work: Work) -> f64 {
        let gain = SCALING[usize::from(!work.streamed)] * (self.threads - 1) as f64;
        work.kind.thread.of(work.size) / (1.0 + gain)
    }

    fn host(&self, work: Work, times: &Times) -> f64 {
        times.host.map_or_else(|| self.host_guess(work), |each| each * work.size as f64)
    }

    /// The GPU's time over the host's.
    fn ratio(&self, work: Work, times: &Times) -> f64 {
        match (times.gpu, times.earlier_ratio) {
            (Some(each), _) => each * work.size as f64 / self.host(work, times),
            (None, Some(ratio)) => ratio,
            (None, None) => gpu_guess(work, self.gpu_backend()) / self.host(work, times),
        }
    }
}

fn gpu_guess(work: Work, backend: BackendKind) -> f64 {
    let costs = if backend == BackendKind::Wgpu { work.kind.wgpu } else { work.kind.opencl };
    costs[usize::from(!work.streamed)].of(work.size)
}

fn is_measured(times: &Times) -> bool {
    times.gpu.or(times.earlier_ratio).is_some()
}

pub(crate) fn nanoseconds(from: Instant, to: Instant) -> f64 {
    to.saturating_duration_since(from).as_nanos() as f64
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::select::work;

    const MS: f64 = 1e6;

    fn pyramid(width: u64, height: u64, streamed: bool) -> Work {
        Work { kind: &work::PYRAMID_SEARCH, size: width * height, streamed }
    }

    /// The choices for a loop of calls that take so many milliseconds on the host and on the GPU.
    fn calls(crossover: &Crossover, work: Work, count: usize, times: [u64; 2]) -> Vec<Choice> {
        let mut now = Instant::now();
        let call = |_| {
            let choice = crossover.for_call(work, crossover.is_running());
            if choice == Choice::HostForNow {
                crossover.note_running(BackendKind::OpenCl);
            }
            let (on_gpu, started) = (choice == Choice::Gpu, now);
            now += Duration::from_millis(times[usize::from(on_gpu)]);
            crossover.note_call(work, on_gpu, [started, now]);
            choice
        };
        (0..count).map(call).collect()
    }

    fn on_gpu(choices: &[Choice]) -> usize {
        choices.iter().filter(|&&choice| choice == Choice::Gpu).count()
    }

    #[test]
    fn small_work_never_goes_to_a_gpu() {
        let crossover = Crossover::new(1, None);
        assert_eq!(crossover.for_stream(pyramid(320, 240, true), 1), Choice::Host);
        assert_eq!(calls(&crossover, pyramid(64, 64, false), 5000, [1, 0]), [Choice::Host; 5000]);
        assert_eq!(crossover.for_call(pyramid(64, 64, false), true), Choice::Host);
    }

    #[test]
    fn wgpu_needs_more_work_than_opencl() {
        let crossover = Crossover::new(16, None);
        assert_eq!(crossover.likely_gpus(pyramid(1280, 720, false)), [BackendKind::OpenCl]);
        assert_eq!(crossover.likely_gpus(pyramid(3840, 2160, false)), GPU_BACKENDS);
    }

    #[test]
    fn a_loop_of_calls_moves_to_a_fast_gpu_and_leaves_a_slow_one() {
        let work = pyramid(1920, 1080, false);
        let fast = calls(&Crossover::new(1, None), work, 1000, [10, 1]);
        assert_eq!((on_gpu(&fast[..20]), on_gpu(&fast[30..])), (0, 970));
        let slow = calls(&Crossover::new(1, None), work, 1000, [10, 30]);
        assert!((2..15).contains(&on_gpu(&slow)), "{}", on_gpu(&slow));
    }

    #[test]
    fn a_gpu_that_was_busy_gets_its_calls_back() {
        let (crossover, work) = (Crossover::new(1, None), pyramid(1920, 1080, false));
        calls(&crossover, work, 100, [10, 30]);
        // The simulated clock starts again, and the GPU's calls count only once it has caught up.
        assert_eq!(on_gpu(&calls(&crossover, work, 2000, [10, 1])[1000..]), 1000);
    }

    #[cfg(feature = "jpeg")]
    #[test]
    fn every_kind_of_work_is_weighed_alike() {
        let on_gpu = |threads, kind, size| {
            Crossover::new(threads, None).for_call(Work::new(kind, size), true) == Choice::Gpu
        };
        for kind in [&work::JPEG, &work::COMPENSATION] {
            assert!(on_gpu(1, kind, 3840 * 2160) && !on_gpu(1, kind, 320 * 240), "{kind:?}");
        }
        assert!(!on_gpu(16, &work::COMPENSATION, 3840 * 2160) && !on_gpu(1, &work::IDCT, 1 << 30));
    }

    #[test]
    fn only_huge_work_waits_for_a_gpu() {
        let (crossover, size) = (Crossover::new(16, None), 7680 * 4320 * 257 * 257 * 4);
        assert_eq!(crossover.for_stream(pyramid(1920, 1080, true), 16), Choice::HostForNow);
        let huge = Work::new(&work::EXHAUSTIVE_SEARCH, size);
        assert_eq!(
            [crossover.for_call(huge, false), crossover.for_stream(huge, 1)],
            [Choice::Gpu; 2]
        );
    }

    #[test]
    fn a_stream_starts_a_gpu_if_it_will_outlast_the_start() {
        let (crossover, work) = (Crossover::new(16, None), pyramid(1920, 1080, true));
        crossover.note_host_stream(work, 30.0 * MS, Some(MS));
        let tries = |left| crossover.is_worth_trying(work, 30.0 * MS, left);
        assert_eq!([Some(2), Some(600), Some(6000), None].map(tries), [false, false, true, false]);
        // As many short streams, or one of unknown length, go on, the start pays after all.
        crossover.note_host_stream(work, 300.0 * MS, None);
        assert_eq!([Some(2), None].map(tries), [true; 2]);
    }

    #[test]
    fn a_later_run_knows_that_the_gpu_is_slow_and_slow_to_start() {
        let (folder, work) = (tempfile::tempdir().unwrap(), pyramid(1920, 1080, true));
        let run = |spent| {
            let crossover = Crossover::new(16, Some(Cache::new(folder.path())));
            crossover.note_host_stream(work, spent, Some(MS));
            crossover
        };
        for (starts, tries) in [(1, true), (2, false)] {
            (0..starts).for_each(|_| run(MS).note_start(4000.0 * MS));
            assert_eq!(run(MS).is_worth_trying(work, MS, Some(1500)), tries);
        }
        assert!(run(MS).is_worth_trying(work, MS, Some(6000)));
        run(MS).note_gpu_stream(work, 3.0 * MS);
        assert!(!run(MS).is_worth_trying(work, MS, Some(6000)));
        assert!(run(100e9).is_worth_trying(work, 100e9, Some(6000)));
    }
}
