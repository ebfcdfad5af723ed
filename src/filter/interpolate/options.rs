//! What a caller may say about interpolation.

use std::sync::Arc;

use super::stage::Retiming;
use crate::filter::stage::{Clip, Job, Recipe, Stage, Timing};
use crate::frame::Ratio;
use crate::{Engine, Error, Preset, Result};

/// The options of the filter that changes a clip's frame rate or speed.
///
/// New frames are made along the motion between the clip's own, from the frames' times. An output
/// that falls on one of the clip's frames has its very samples. The last call of
/// [`with_fps`](Self::with_fps), [`with_factor`](Self::with_factor) and
/// [`with_slow`](Self::with_slow) counts.
///
/// ```
/// use macroblock::filter::InterpolateOptions;
/// use macroblock::frame::{Channels, FrameLayout, Ratio};
/// use macroblock::{Engine, Frame, FrameFormat, StreamOptions};
///
/// let layout = FrameLayout::new(FrameFormat::new(64, 48, 8)?, Channels::Gray);
/// let [from, to] = [24, 60].map(|rate| Ratio::new(rate, 1).unwrap());
/// let options = InterpolateOptions::new().with_fps(to);
/// let mut filter = Engine::new().filter(layout, from, options, &StreamOptions::new())?;
/// let mut made = 0;
/// for _ in 0..4 {
///     filter.push(&Frame::new(layout)?)?;
///     while filter.pull()?.is_some() {
///         made += 1;
///     }
/// }
/// while filter.drain()?.is_some() {
///     made += 1;
/// }
/// assert_eq!(made, 10);
/// # Ok::<(), macroblock::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InterpolateOptions {
    change: Change,
    preset: Preset,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Rate(Ratio),
    Factor(f64),
    Slowdown(f64),
}

#[cfg(feature = "serde")]
mod serialized {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Change, InterpolateOptions, Preset, Ratio};

    /// The options as the command's flags, of which the first three exclude each other.
    #[derive(Default, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Flags {
        fps: Option<Ratio>,
        factor: Option<f64>,
        slow: Option<f64>,
        preset: Preset,
    }

    impl Serialize for InterpolateOptions {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut flags = Flags { preset: self.preset, ..Flags::default() };
            match self.change {
                Change::Rate(rate) => flags.fps = Some(rate),
                Change::Factor(factor) => flags.factor = Some(factor),
                Change::Slowdown(factor) => flags.slow = Some(factor),
            }
            flags.serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for InterpolateOptions {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let Flags { fps, factor, slow, preset } = Flags::deserialize(deserializer)?;
            let change = match (fps, factor, slow) {
                (None, None, None) => Change::default(),
                (Some(rate), None, None) => Change::Rate(rate),
                (None, Some(factor), None) => Change::Factor(factor),
                (None, None, Some(factor)) => Change::Slowdown(factor),
                _ => return Err(D::Error::custom("give only one of fps, factor and slow")),
            };
            Ok(Self { change, preset })
        }
    }
}

impl Default for Change {
    fn default() -> Self {
        Self::Factor(2.0)
    }
}

impl InterpolateOptions {
    /// The most times as many frames as the input has, and the most times as few.
    pub const MAX_FACTOR: f64 = 1000.0;

    /// Twice the frame rate, with the balanced preset.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes exactly so many frames a second, evenly spaced from the first frame on.
    #[must_use]
    pub fn with_fps(self, rate: Ratio) -> Self {
        Self { change: Change::Rate(rate), ..self }
    }

    /// Multiplies the frame rate by `factor`, which is rounded to thousandths. A whole number keeps
    /// every frame of the input at its own time, even if those times are uneven.
    #[must_use]
    pub fn with_factor(self, factor: f64) -> Self {
        Self { change: Change::Factor(factor), ..self }
    }

    /// Makes the clip last `factor` times as long, at its own frame rate. A whole number keeps every
    /// frame of the input.
    #[must_use]
    pub fn with_slow(self, factor: f64) -> Self {
        Self { change: Change::Slowdown(factor), ..self }
    }

    /// Chooses how much time is spent on finding the motion.
    #[must_use]
    pub fn with_preset(self, preset: Preset) -> Self {
        Self { preset, ..self }
    }

    /// Checks the options without opening a filter.
    ///
    /// # Errors
    /// The factor or the slowdown is out of range.
    pub fn validate(&self) -> Result<()> {
        match self.change {
            Change::Rate(_) => Ok(()),
            Change::Factor(factor) => check_factor("the factor", factor),
            Change::Slowdown(factor) => check_factor("the slowdown", factor),
        }
    }

    /// The output's clock, and the usual number of its frames for one of the input.
    fn timing(&self, input: Ratio) -> Result<(Timing, f64)> {
        self.validate()?;
        Ok(match self.change {
            Change::Rate(rate) => {
                let factor = rate.to_f64() / input.to_f64();
                check_factor("the new frame rate over the old", factor)?;
                (Timing { rate, slowdown: 1.0 }, factor)
            }
            Change::Factor(factor) => {
                let thousandths = (1000.0 * factor).round();
                (
                    Timing { rate: scaled(input, thousandths as u64)?, slowdown: 1.0 },
                    thousandths / 1000.0,
                )
            }
            Change::Slowdown(slowdown) => (Timing { rate: input, slowdown }, slowdown),
        })
    }
}

fn check_factor(what: &str, factor: f64) -> Result<()> {
    let (least, most) = (1.0 / InterpolateOptions::MAX_FACTOR, InterpolateOptions::MAX_FACTOR);
    if !(least..=most).contains(&factor) {
        return Err(Error::invalid(format!("{what} must be from {least} to {most}, not {factor}")));
    }
    Ok(())
}

/// `rate` times so many `thousandths`. Terms that are too long for a file lose their lowest bits.
fn scaled(rate: Ratio, thousandths: u64) -> Result<Ratio> {
    let (above, below) =
        (u64::from(rate.terms().0) * thousandths, u64::from(rate.terms().1) * 1000);
    let (mut divisor, mut rest) = (above, below);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    let terms = [above / divisor, below / divisor];
    let excess = terms[0].max(terms[1]).ilog2().saturating_sub(30);
    let [above, below] = terms.map(|term| (term >> excess) as u32);
    Ratio::new(above, below).ok_or_else(|| Error::invalid("the new frame rate is out of range"))
}

impl From<InterpolateOptions> for Job {
    fn from(options: InterpolateOptions) -> Self {
        Self(Arc::new(options))
    }
}

impl Recipe for InterpolateOptions {
    fn open(&self, engine: &Engine, clip: &Clip) -> Result<Box<dyn Stage>> {
        let (timing, factor) = self.timing(clip.rate)?;
        let keeps_frames = factor.fract() == 0.0 && !matches!(self.change, Change::Rate(_));
        Ok(Box::new(Retiming::open(engine, clip, self.preset, timing, (factor, keeps_frames))?))
    }
}
