//! When a GPU is faster than the host, and when it is worth starting one.

use std::sync::atomic::{AtomicU64, Ordering};

use macroblock_core::BackendKind;

use super::devices::GPU_BACKENDS;
use super::work::Work;

/// Nanoseconds to load a driver, open a device and test it, with its kernels cached.
const START: f64 = 500e6;
/// A stream whose frames take one thread fewer nanoseconds than this does not start a GPU.
const SMALL_FRAME: f64 = 0.7e6;
/// What each thread after the first adds to the host's speed, in a stream and in one call.
const SCALING: [f64; 2] = [0.6, 0.35];

/// Decides between the host and a GPU for one engine.
pub(super) struct Crossover {
    threads: usize,
    /// Nanoseconds that a running GPU would have saved so far.
    missed: AtomicU64,
}

impl Crossover {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, missed: AtomicU64::new(0) }
    }

    /// The backends whose GPUs `work` should go to.
    pub(super) fn gpus_for(&self, work: Work) -> &'static [BackendKind] {
        let (one_thread, saved) = self.estimate(work);
        let faster = saved.iter().take_while(|&&saved| saved > 0.0).count();
        let is_wanted = faster > 0 && self.is_worth_starting(work, one_thread, saved[0]);
        if is_wanted { &GPU_BACKENDS[..faster] } else { &[] }
    }

    /// Blocking calls start a GPU only once they have lost as much time without it as starting it
    /// takes, which is never worse than twice the best choice.
    fn is_worth_starting(&self, work: Work, one_thread: f64, saved: f64) -> bool {
        if self.missed.load(Ordering::Relaxed) as f64 >= START {
            return true;
        }
        if work.streamed {
            return one_thread >= SMALL_FRAME;
        }
        self.missed.fetch_add(saved.min(START) as u64, Ordering::Relaxed) as f64 + saved >= START
    }

    /// Whether one host thread would finish `frames` frames of `work` well before a GPU had
    /// started. A close case goes to the GPU, which leaves the cores to other work.
    pub(super) fn is_brief(&self, work: Work, frames: u64) -> bool {
        self.estimate(work).0 * (frames as f64) < START / 2.0
    }

    /// What a frame of `work` takes one host thread, and what a running GPU of each backend saves
    /// on all threads.
    fn estimate(&self, work: Work) -> (f64, [f64; 2]) {
        let (thread, gpus) = (work.kind.thread, [work.kind.opencl, work.kind.wgpu]);
        let (way, one_thread) = (usize::from(!work.streamed), thread.of(work.size));
        let host = one_thread / (1.0 + SCALING[way] * (self.threads - 1) as f64);
        (one_thread, gpus.map(|gpu| host - gpu[way].of(work.size)))
    }

    /// Notes that the price of starting has been paid.
    pub(super) fn gpu_started(&self) {
        self.missed.store(START as u64, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::work;

    impl Crossover {
        fn wants_gpu(&self, work: Work) -> bool {
            !self.gpus_for(work).is_empty()
        }
    }

    fn pyramid(width: u64, height: u64, streamed: bool) -> Work {
        Work { kind: &work::PYRAMID_SEARCH, size: width * height, streamed }
    }

    #[test]
    fn small_work_never_goes_to_a_gpu() {
        let crossover = Crossover::new(1);
        assert!(!crossover.wants_gpu(pyramid(320, 240, true)));
        assert!((0..100_000).all(|_| !crossover.wants_gpu(pyramid(64, 64, false))));
        crossover.gpu_started();
        assert!(!crossover.wants_gpu(pyramid(64, 64, false)));
    }

    #[test]
    fn wgpu_needs_more_work_than_opencl() {
        let crossover = Crossover::new(16);
        crossover.gpu_started();
        assert_eq!(crossover.gpus_for(pyramid(1280, 720, false)), [BackendKind::OpenCl]);
        assert_eq!(crossover.gpus_for(pyramid(3840, 2160, false)), GPU_BACKENDS);
    }

    #[test]
    fn one_call_stays_on_the_host_and_a_loop_of_them_moves() {
        let crossover = Crossover::new(1);
        let first = (0..1000).position(|_| crossover.wants_gpu(pyramid(1920, 1080, false)));
        assert!(first.is_some_and(|calls| calls > 10), "{first:?}");
        assert!(crossover.wants_gpu(pyramid(1920, 1080, false)));
    }

    #[cfg(feature = "jpeg")]
    #[test]
    fn every_kind_of_work_is_weighed_alike() {
        let on_gpu = |threads, kind, size| {
            let crossover = Crossover::new(threads);
            crossover.gpu_started();
            crossover.wants_gpu(Work::new(kind, size))
        };
        for kind in [&work::JPEG, &work::COMPENSATION] {
            assert!(on_gpu(1, kind, 3840 * 2160) && !on_gpu(1, kind, 320 * 240), "{kind:?}");
        }
        assert!(!on_gpu(16, &work::COMPENSATION, 3840 * 2160) && !on_gpu(1, &work::IDCT, 1 << 30));
    }

    #[test]
    fn a_stream_or_one_huge_call_starts_a_gpu() {
        assert!(Crossover::new(16).wants_gpu(pyramid(1920, 1080, true)));
        assert!(Crossover::new(16).is_brief(pyramid(1920, 1080, true), 10));
        assert!(!Crossover::new(16).is_brief(pyramid(1920, 1080, true), 100));
        let size = 7680 * 4320 * 257 * 257;
        let huge = Work::new(&work::EXHAUSTIVE_SEARCH, size);
        assert!(Crossover::new(16).wants_gpu(huge));
    }
}
