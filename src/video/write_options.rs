//! How video is written.

use std::path::Path;

use super::ffmpeg::{Mastering, Soundtrack};
use super::{Source, USUAL_RATE};
use crate::Result;
use crate::frame::Ratio;

/// The options of a [`Writer`](super::Writer).
#[derive(Clone, Debug)]
pub struct WriteOptions {
    pub(super) rate: Ratio,
    pub(super) codec: Option<String>,
    pub(super) quality: Option<f32>,
    pub(super) threads: usize,
    pub(super) slowdown: f64,
    pub(super) source: Option<Source>,
    pub(super) soundtrack: Option<Soundtrack>,
    pub(super) mastering: Mastering,
}

impl Default for WriteOptions {
    fn default() -> Self {
        let (codec, quality, source, soundtrack) = (None, None, None, None);
        Self {
            rate: USUAL_RATE,
            codec,
            quality,
            threads: 0,
            slowdown: 1.0,
            source,
            soundtrack,
            mastering: Mastering::default(),
        }
    }
}

impl WriteOptions {
    /// Silent video of 25 frames a second, visually lossless.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the usual number of frames a second. Where a container holds each frame's own time,
    /// that decides when it is shown.
    #[must_use]
    pub fn with_frame_rate(self, rate: Ratio) -> Self {
        Self { rate, ..self }
    }

    /// Chooses one of ffmpeg's encoders, such as `libx265` or `ffv1`.
    #[must_use]
    pub fn with_codec(self, codec: impl Into<String>) -> Self {
        Self { codec: Some(codec.into()), ..self }
    }

    /// Sets the encoder's constant rate factor, or its quantiser if it has none. Less is better.
    #[must_use]
    pub fn with_quality(self, quality: f32) -> Self {
        Self { quality: Some(quality), ..self }
    }

    /// Makes the audio, subtitles and chapters last `factor` times as long, from 1/1000 to 1000.
    /// Audio keeps its pitch. The frames must come with `factor` times their times in the input.
    #[must_use]
    pub fn with_slow(self, factor: f64) -> Self {
        Self { slowdown: factor, ..self }
    }

    /// Leaves out audio and subtitles.
    #[must_use]
    pub fn without_soundtrack(self) -> Self {
        Self { soundtrack: None, ..self }
    }

    pub(super) fn check_output(&self, path: &Path) -> Result<()> {
        self.source.as_ref().map_or(Ok(()), |source| source.check_output(path))
    }
}
