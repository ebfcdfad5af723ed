//! What a caller may say about any stream.

/// Which of two neighbouring frames gets the vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// Each frame is matched against the one before it, as an encoder does.
    #[default]
    Backward,
    /// Each frame is matched against the one after it, as optical flow is.
    Forward,
}

impl Direction {
    /// The current frame and the reference of the pair that starts at frame `earlier`.
    pub(crate) fn frames(self, earlier: u64) -> (u64, u64) {
        match self {
            Self::Backward => (earlier + 1, earlier),
            Self::Forward => (earlier, earlier + 1),
        }
    }
}

/// The options of a [`Stream`](crate::Stream).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StreamOptions {
    /// Each kind of stream has its own default.
    pub(crate) direction: Option<Direction>,
    pub(crate) delay: Option<usize>,
    pub(super) expected_frames: Option<u64>,
    /// Whether the caller allows for a delay that grows when a GPU takes over.
    pub(crate) lets_delay_grow: bool,
    /// Whether the caller has a queue of frames of its own on the engine's threads.
    pub(crate) shares_threads: bool,
}

impl StreamOptions {
    /// Backward fields or forward flow, with the delay that keeps the device busy.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses which frame of each pair gets the vectors.
    #[must_use]
    pub fn with_direction(self, direction: Direction) -> Self {
        Self { direction: Some(direction), ..self }
    }

    /// Sets how many results [`pull`](crate::Stream::pull) leaves in flight. 0 gives each at once,
    /// for live video; more is faster. The results are the same either way.
    #[must_use]
    pub fn with_delay(self, delay: usize) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// Says about how many frames will come, so that a GPU is started at once or not at
    /// all. It is only a hint: any number may be pushed.
    #[must_use]
    pub fn with_expected_frames(self, frames: u64) -> Self {
        Self { expected_frames: Some(frames), ..self }
    }
}
