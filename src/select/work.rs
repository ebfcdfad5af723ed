//! The kinds of work that an engine chooses a backend for. A new kind is one more constant.
//!
//! The costs are those of an H200 beside a Xeon; see `benches/crossover.rs`. They only have to be
//! right to within a small factor, since an engine goes by its own measurements once it has some.

/// Nanoseconds for a frame, and for each unit of [`Work::size`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost(f64, f64);

impl Cost {
    pub(super) fn of(self, size: u64) -> f64 {
        self.0 + self.1 * size as f64
    }
}

/// What a backend is needed for.
#[derive(Debug)]
pub(crate) struct WorkKind {
    /// The operations whose known-answer tests a GPU must pass first. Each is the first word of
    /// the names of its conformance cases.
    pub(super) tests: &'static [&'static str],
    /// Whether devices that have Intel VME come first.
    pub(super) wants_vme: bool,
    /// What one host thread takes.
    pub(super) thread: Cost,
    /// What a GPU takes with its transfers, in a stream and in a blocking call.
    pub(super) opencl: [Cost; 2],
    pub(super) wgpu: [Cost; 2],
}

/// Its size is in samples.
pub(crate) const PYRAMID_SEARCH: WorkKind = WorkKind {
    tests: &["pyramid"],
    wants_vme: false,
    thread: Cost(0.0, 5.0),
    opencl: [Cost(40e3, 0.03), Cost(170e3, 0.095)],
    wgpu: [Cost(130e3, 0.08), Cost(850e3, 0.17)],
};

/// Its size is in differences. Its sub-pixel steps are those of the pyramid search.
pub(crate) const EXHAUSTIVE_SEARCH: WorkKind = WorkKind {
    tests: &["exhaustive", "pyramid"],
    wants_vme: false,
    thread: Cost(0.0, 0.0048),
    opencl: [Cost(30e3, 0.00003), Cost(70e3, 0.00008)],
    wgpu: [Cost(70e3, 0.00008), Cost(350e3, 0.00022)],
};

pub(crate) const HARDWARE_SEARCH: WorkKind = WorkKind { wants_vme: true, ..EXHAUSTIVE_SEARCH };

/// Its size is in samples. A GPU's time is an estimate of the copies, of two bytes a sample.
pub(crate) const COMPENSATION: WorkKind = WorkKind {
    tests: &["compensate"],
    wants_vme: false,
    thread: Cost(0.0, 0.5),
    opencl: [Cost(100e3, 0.25); 2],
    wgpu: [Cost(400e3, 0.3); 2],
};

/// Its size is in pixels, weighted by the effort. A GPU's time is mostly that of the download.
pub(crate) const FLOW: WorkKind = WorkKind {
    tests: &["flow"],
    wants_vme: false,
    thread: Cost(0.0, 15.0),
    opencl: [Cost(250e3, 0.5), Cost(1e6, 0.8)],
    wgpu: [Cost(400e3, 0.6), Cost(2e6, 1.0)],
};

/// Its size is in samples, times the blocks of all frames that each is part of.
pub(crate) const DENOISE: WorkKind = WorkKind {
    tests: &["denoise", "flow"],
    wants_vme: false,
    thread: Cost(0.0, 3.0),
    opencl: [Cost(500e3, 0.015), Cost(1500e3, 0.02)],
    wgpu: [Cost(800e3, 0.015), Cost(3000e3, 0.03)],
};

/// A pair and one new frame. Its size is in samples, and pixels of the small copy for each pass.
pub(crate) const INTERPOLATION: WorkKind = WorkKind {
    tests: &["interpolate"],
    wants_vme: false,
    thread: Cost(0.0, 5.0),
    opencl: [Cost(300e3, 0.1), Cost(1e6, 0.15)],
    wgpu: [Cost(600e3, 0.15), Cost(2e6, 0.25)],
};

/// Its size is in samples. A GPU's time is an estimate of the copies, of six bytes a sample.
pub(crate) const WARP: WorkKind = WorkKind {
    tests: &["warp"],
    wants_vme: false,
    thread: Cost(0.0, 2.0),
    opencl: [Cost(100e3, 0.7); 2],
    wgpu: [Cost(400e3, 0.9); 2],
};

/// Its size is in the samples of all planes. A GPU's time is mostly that of the copies.
pub(crate) const STABILIZE: WorkKind = WorkKind {
    tests: &["pyramid", "warp"],
    wants_vme: false,
    thread: Cost(0.0, 3.5),
    opencl: [Cost(400e3, 0.15); 2],
    wgpu: [Cost(600e3, 0.25); 2],
};

/// Its size is in samples. Copying three bytes a sample takes about as long as transforming them.
pub(crate) const IDCT: WorkKind = WorkKind {
    tests: &["idct"],
    wants_vme: false,
    thread: Cost(0.0, 0.4),
    opencl: [Cost(50e3, 0.4); 2],
    wgpu: [Cost(200e3, 0.45); 2],
};

pub(crate) const SCALED_IDCT: WorkKind = WorkKind { tests: &["idct-scaled"], ..IDCT };

/// All of decoding a sequential picture, from host to host. Its size is in pixels.
#[cfg(feature = "jpeg")]
pub(crate) const JPEG: WorkKind = WorkKind {
    tests: &["entropy"],
    wants_vme: false,
    thread: Cost(0.0, 4.0),
    opencl: [Cost(100e3, 0.16), Cost(500e3, 0.4)],
    wgpu: [Cost(200e3, 0.26), Cost(1100e3, 0.45)],
};

/// From coefficients that the host has decoded to pixels on the host. Its size is in pixels. Copying
/// six bytes a pixel takes about as long as the host's whole job.
#[cfg(feature = "jpeg")]
pub(crate) const JPEG_PIXELS: WorkKind = WorkKind {
    tests: &["picture", "idct"],
    wants_vme: false,
    thread: Cost(0.0, 1.0),
    opencl: [Cost(200e3, 1.0); 2],
    wgpu: [Cost(600e3, 1.2); 2],
};

/// The same for a picture that is scaled, cropped, resized or turned.
#[cfg(feature = "jpeg")]
pub(crate) const RESHAPED_PIXELS: WorkKind =
    WorkKind { tests: &["picture", "idct", "idct-scaled", "reshape"], ..JPEG_PIXELS };

/// A batch of sequential pictures to a tensor on the host. Its size is in their pixels.
#[cfg(feature = "jpeg")]
pub(crate) const TENSOR: WorkKind = WorkKind {
    tests: &["entropy", "entropy-reshape", "reshape"],
    wants_vme: false,
    thread: Cost(0.0, 2.0),
    opencl: [Cost(1000e3, 0.1); 2],
    wgpu: [Cost(2000e3, 0.16); 2],
};

/// A piece of work, described well enough to choose a backend for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work {
    pub(crate) kind: &'static WorkKind,
    /// The size of one frame's work, in the unit of its kind.
    pub(crate) size: u64,
    /// Whether many such frames will follow, overlapped with each other.
    pub(crate) streamed: bool,
}

impl Work {
    /// The work of one blocking call.
    pub(crate) fn new(kind: &'static WorkKind, size: u64) -> Self {
        Self { kind, size, streamed: false }
    }
}
