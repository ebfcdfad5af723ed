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
    pub(super) fields: bool,
    pub(super) levels: Option<(u16, u16)>,
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        let stream = StreamOptions::new().with_delay(0);
        let (search, fields, levels) = (MotionOptions::new(), false, None);
        Self { search, stream, pairs: true, shots: true, min_length: 0.0, fields, levels }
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

    /// Whether each pair keeps its [field](super::PairAnalysis::field).
    #[must_use]
    pub fn with_fields(self, fields: bool) -> Self {
        Self { fields, ..self }
    }

    /// For pairs from the middle of a video: the [levels](super::CutDetector::levels) that it has
    /// used before. They are all that camera motion and activity take from the distant past.
    #[must_use]
    #[doc(hidden)]
    pub fn with_levels(self, levels: (u16, u16)) -> Self {
        Self { levels: Some(levels), ..self }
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
