//! What an analyser looks for.

use crate::{MotionOptions, StreamOptions};

/// The options of an [`Analyzer`](super::Analyzer).
#[derive(Clone, Debug, PartialEq)]
pub struct AnalysisOptions {
    pub(super) search: MotionOptions,
    pub(super) stream: StreamOptions,
    pub(super) pairs: bool,
    pub(super) shots: bool,
    pub(super) min_length: f64,
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        let stream = StreamOptions::new().with_delay(0);
        Self { search: MotionOptions::new(), stream, pairs: true, shots: true, min_length: 0.0 }
    }
}

impl AnalysisOptions {
    /// Everything, with each frame answered at once.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the block search. Its region limits all of the analysis.
    #[must_use]
    pub fn with_search(self, search: MotionOptions) -> Self {
        Self { search, ..self }
    }

    /// Sets how the searches are queued. `StreamOptions::new()` is faster than the default: it works
    /// on several frames at once, and answers late. The answers are the same, and the direction is
    /// always backward.
    #[must_use]
    pub fn with_stream(self, stream: StreamOptions) -> Self {
        Self { stream: stream.with_direction(crate::Direction::Backward), ..self }
    }

    /// Whether to find the cuts, the camera's motion and the activity of each frame, and the
    /// heatmap. Without them no search is run.
    #[must_use]
    pub fn with_pairs(self, pairs: bool) -> Self {
        Self { pairs, ..self }
    }

    /// Whether to find shots.
    #[must_use]
    pub fn with_shots(self, shots: bool) -> Self {
        Self { shots, ..self }
    }

    /// Joins a shot of fewer seconds than this to the next, or at the end to the one before.
    #[must_use]
    pub fn with_min_length(self, seconds: f64) -> Self {
        Self { min_length: seconds, ..self }
    }
}
