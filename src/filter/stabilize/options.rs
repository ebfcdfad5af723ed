//! What a caller may say about stabilizing.

use std::sync::Arc;

use super::path::Path;
use super::stream;
use super::view::Screen;
use crate::filter::stage::{Clip, Job, Recipe, Stage};
use crate::frame::Ratio;
use crate::{Engine, Error, Result};

/// The options of the filter that steadies shaky video.
///
/// It removes the shifts and turns that soon come back, and keeps pans. It zooms in as far as that
/// needs, and never shows what is beyond the frame. Black bars stay where they are. Each shot
/// is steadied by itself.
///
/// ```
/// use macroblock::filter::StabilizeOptions;
/// use macroblock::frame::{Channels, FrameLayout, Ratio};
/// use macroblock::{Engine, Frame, FrameFormat, StreamOptions};
///
/// let layout = FrameLayout::new(FrameFormat::new(64, 48, 8)?, Channels::Gray);
/// let (rate, options) = (Ratio::new(25, 1).unwrap(), StabilizeOptions::new().with_max_zoom(1.1));
/// let mut filter = Engine::new().filter(layout, rate, options, &StreamOptions::new())?;
/// let mut times = Vec::new();
/// for _ in 0..3 {
///     filter.push(&Frame::new(layout)?)?;
///     while let Some(frame) = filter.pull()? {
///         times.push(frame.time);
///     }
/// }
/// while let Some(frame) = filter.drain()? {
///     times.push(frame.time);
/// }
/// assert_eq!(times, [0.0, 0.04, 0.08]);
/// # Ok::<(), macroblock::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct StabilizeOptions {
    smooth: f64,
    max_zoom: f64,
    tripod: bool,
}

impl Default for StabilizeOptions {
    fn default() -> Self {
        Self { smooth: 1.0, max_zoom: 1.25, tripod: false }
    }
}

impl StabilizeOptions {
    /// The longest [smoothing time](Self::with_smooth), in seconds.
    pub const MAX_SMOOTH: f64 = 60.0;
    /// The greatest [limit of the zoom](Self::with_max_zoom).
    pub const MAX_ZOOM: f64 = 4.0;

    /// Smooths over a second, and zooms in by at most 1.25.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes motion that turns back within about this many seconds. More is steadier, and needs
    /// more zoom.
    #[must_use]
    pub fn with_smooth(self, seconds: f64) -> Self {
        Self { smooth: seconds, ..self }
    }

    /// Enlarges the picture by at most this factor. Shake that would need more is left in.
    #[must_use]
    pub fn with_max_zoom(self, max_zoom: f64) -> Self {
        Self { max_zoom, ..self }
    }

    /// Removes pans too, so that the view stands still for as long as the zoom allows.
    #[must_use]
    pub fn with_tripod(self, tripod: bool) -> Self {
        Self { tripod, ..self }
    }

    /// Checks the options without opening a filter.
    ///
    /// # Errors
    /// The smoothing time or the zoom is out of range.
    pub fn validate(&self) -> Result<()> {
        let Self { smooth, max_zoom, .. } = *self;
        let problem = if !(smooth > 0.0 && smooth <= Self::MAX_SMOOTH) {
            format!("the smoothing time must be above 0 and at most {} s", Self::MAX_SMOOTH)
        } else if !(1.0..=Self::MAX_ZOOM).contains(&max_zoom) {
            format!("the greatest zoom is a factor from 1 to {}, not {max_zoom}", Self::MAX_ZOOM)
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

impl From<StabilizeOptions> for Job {
    fn from(options: StabilizeOptions) -> Self {
        Self(Arc::new(options))
    }
}

impl Recipe for StabilizeOptions {
    fn open(&self, engine: &Engine, clip: &Clip) -> Result<Box<dyn Stage>> {
        self.validate()?;
        let (format, aspect) = (clip.layout.format, clip.layout.aspect.map_or(1.0, Ratio::to_f64));
        let screen = Screen::new(format.width(), format.height(), aspect);
        let time = (!self.tripod).then(|| self.smooth * clip.rate.to_f64());
        let path = Path::new(screen, time, self.max_zoom);
        Ok(Box::new(stream::open(engine, clip, screen, path)?))
    }

    fn finds_cuts(&self) -> bool {
        true
    }
}
