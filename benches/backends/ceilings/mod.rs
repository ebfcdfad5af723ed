//! What the hardware can do at best: copy memory, and take absolute differences of bytes.

#![allow(unsafe_code)]

mod host;
#[cfg(feature = "opencl")]
mod opencl;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::time::{Duration, Instant};

use macroblock::{BackendKind, DeviceInfo};
use macroblock_testkit::record;

/// The most that is copied at once. It is several times any cache.
const COPY_BYTES: usize = 512 << 20;
/// A GPU's kernel has groups of so many work-items, each of which meets `WORDS` words of its own
/// with `TURNS` others.
#[cfg(any(feature = "opencl", feature = "wgpu"))]
const SHAPE: [(&str, usize); 3] = [("GROUP", 256), ("WORDS", 64), ("TURNS", 256)];

#[derive(Clone, Copy)]
pub enum Ceiling {
    /// Bytes read plus bytes written.
    Copy,
    /// Absolute differences of two samples, summed, with the operands in registers.
    Differences,
}

impl Ceiling {
    pub fn name(self) -> &'static str {
        ["the copy rate", "the SAD rate"][self as usize]
    }
}

/// The rate of each [`Ceiling`] on one device.
pub struct Ceilings([f64; 2]);

impl Ceilings {
    /// Measures the host on as many threads as the backend has.
    pub fn measure(device: &DeviceInfo) -> Self {
        Self(match device.backend {
            #[cfg(feature = "opencl")]
            BackendKind::OpenCl => opencl::measure(&device.name).unwrap(),
            #[cfg(feature = "wgpu")]
            BackendKind::Wgpu => wgpu::measure(&device.name),
            BackendKind::Scalar => host::measure(1),
            _ => {
                Self(host::measure(1)).report("one thread of the host");
                host::measure(std::thread::available_parallelism().map_or(1, usize::from))
            }
        })
    }

    pub fn rate(&self, ceiling: Ceiling) -> f64 {
        self.0[ceiling as usize]
    }

    pub fn report(self, who: &str) -> Self {
        let [copy, differences] = self.0;
        println!(
            "  {who} copies {:.1} GB, and takes {differences:.3e} differences, a second",
            copy / 1e9
        );
        record("ceiling/copy", who, (copy, "bytes"), None);
        record("ceiling/sad", who, (differences, "differences"), None);
        self
    }
}

/// The best rate of `run`, which does `each` as many times as it is told, always a power of two.
fn best_rate(each: usize, mut run: impl FnMut(usize)) -> f64 {
    run(1);
    let mut time = |times| {
        let started = Instant::now();
        run(times);
        started.elapsed()
    };
    // Twice, so that one hiccup does not end the search.
    let is_long = |times: &usize| (0..2).all(|_| time(*times) > Duration::from_millis(20));
    let times = (0..24).map(|shift| 1 << shift).find(is_long).expect("the work takes time");
    let best = (0..5).map(|_| time(times)).min().unwrap_or_default();
    each as f64 * times as f64 / best.as_secs_f64()
}

/// The differences in a group of a GPU's kernel whose words hold `samples`.
#[cfg(any(feature = "opencl", feature = "wgpu"))]
fn group_differences(samples: usize) -> usize {
    samples * SHAPE.iter().map(|constant| constant.1).product::<usize>()
}
