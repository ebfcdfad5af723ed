//! What an operation supplies to run in a stream.

use std::any::Any;
use std::ops::Range;

use macroblock_core::frame::Channels;
use macroblock_core::memory::PlaneShape;
use macroblock_core::{BackendKind, FrameFormat, Result};

use super::ring::Ring;
use crate::select::Work;

/// The default delay holds no more than this many bytes of frames: on the host, and on a GPU.
const HOST_FRAME_BYTES: usize = 46 << 20;
const GPU_FRAME_BYTES: usize = 64 << 20;
/// Another queue on the host's threads holds frames too, and keeps some of those threads busy.
const SHARED_FRAME_BYTES: usize = 38 << 20;

/// What is the same on every backend.
///
/// Result `n` depends only on its window: the frames from `n - before` to `n + after` that exist.
/// So it can be worked out again elsewhere, from the frames alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Description {
    /// The size and depth of a frame's first plane.
    pub(crate) format: FrameFormat,
    /// The planes that go to the device.
    pub(crate) channels: Channels,
    pub(crate) before: usize,
    pub(crate) after: usize,
    /// Whether the last frames have results too, from shorter windows, as in a filter. Draining
    /// such a stream ends its clip.
    pub(crate) every_frame: bool,
    /// The longest delay that is chosen unasked. Large results call for a shorter one.
    pub(crate) default_delay: usize,
    /// The same for an operation that gives each host thread a result of its own.
    pub(crate) host_delay: Option<usize>,
    /// The work for one result.
    pub(crate) work: Work,
}

impl Description {
    /// A result for the luma of each pair of neighbouring frames.
    pub(crate) fn pairs(format: FrameFormat, work: Work) -> Self {
        let (channels, default_delay, host_delay) = (Channels::Gray, 15, None);
        Self {
            format,
            channels,
            before: 0,
            after: 1,
            every_frame: false,
            default_delay,
            host_delay,
            work,
        }
    }

    /// The number of frames in a whole window.
    pub(super) fn window_len(&self) -> usize {
        self.before + 1 + self.after
    }

    pub(super) fn shapes(&self) -> impl Iterator<Item = PlaneShape> {
        self.channels.planes().map(|plane| {
            let (width, height) = plane.plane_size(self.format.width(), self.format.height());
            PlaneShape::new(width, height, self.format.element())
        })
    }

    /// The delay that keeps `backend` busy.
    pub(super) fn delay_on(&self, backend: BackendKind, threads: usize, is_shared: bool) -> usize {
        let (useful, bytes) = match (backend, threads) {
            (BackendKind::Scalar, _) | (BackendKind::Cpu, 1) => return 0,
            // Each thread has a result to go on with while the oldest is awaited.
            (BackendKind::Cpu, _) => (
                self.host_delay.unwrap_or(self.default_delay).min(2 * threads - 1),
                if is_shared { SHARED_FRAME_BYTES } else { HOST_FRAME_BYTES },
            ),
            _ => (self.default_delay, GPU_FRAME_BYTES),
        };
        let frame_bytes: usize = self.shapes().map(|shape| shape.row_bytes() * shape.height).sum();
        useful.min((bytes / frame_bytes).max(1))
    }
}

/// Work that is ready to start. Frames and results are numbered from the start of the clip.
pub(crate) struct Batch<'a> {
    pub(crate) ring: &'a Ring,
    /// The frames that no earlier batch had. After a fallback they start with the oldest one that
    /// is still needed.
    pub(crate) frames: Range<u64>,
    /// The results whose windows have arrived. There is at least one.
    pub(crate) results: Range<u64>,
}

/// An operation that is open on one backend, with room for a result in each of the ring's slots.
///
/// After an error the stream opens another on the next backend, so this holds nothing that the
/// frames cannot give again.
pub(crate) trait Operation<R>: Any + Send {
    /// Asks a backend that computes on the host to return from [`start`](Self::start) early. Says
    /// whether it will.
    fn work_in_background(&mut self) -> bool {
        false
    }

    /// Starts the work on each new frame, such as its pyramid, then on each result, and then the
    /// copies of the results to the host.
    fn start(&mut self, batch: &Batch<'_>) -> Result<()>;

    /// Waits for result `number`, and overwrites `result` with it. Results are read in order.
    fn read(&mut self, ring: &Ring, number: u64, result: &mut R) -> Result<()>;
}
