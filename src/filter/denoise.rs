//! Denoising: its options, and running a backend's denoiser in a stream.

use std::ops::Range;
use std::sync::Arc;

use macroblock_core::denoise::{DenoisePlan, DenoiseSession};
use macroblock_core::flow::plan::FlowPlan;

use super::outputs::Outputs;
use super::stage::{Clip, Filtered, Job, Recipe, Stage};
use crate::frame::FrameLayout;
use crate::select::{Work, missing, work};
use crate::stream::{Batch, Description, Operation, Ring};
use crate::{Backend, Engine, Error, FlowSearch, Pair, Preset, Result};

/// With this delay, a GPU finds the flow of four pairs together.
const DEFAULT_DELAY: usize = 7;

/// The options of the filter that removes noise.
///
/// It averages each frame with its neighbours along their motion, and then shrinks the DCT
/// coefficients of that average. It measures the noise of each plane of each frame by itself.
///
/// ```
/// use macroblock::filter::DenoiseOptions;
/// use macroblock::frame::{Channels, FrameLayout, Ratio};
/// use macroblock::{Engine, Frame, FrameFormat, StreamOptions};
///
/// let layout = FrameLayout::new(FrameFormat::new(64, 48, 8)?, Channels::Gray);
/// let mut speckled = Frame::new(layout)?;
/// speckled.plane_mut::<u8>(0)?.data_mut()[100] = 10;
///
/// let (rate, options) = (Ratio::new(25, 1).unwrap(), DenoiseOptions::new().with_sigma(4.0));
/// let mut filter = Engine::new().filter(layout, rate, options, &StreamOptions::new())?;
/// filter.push(&speckled)?;
/// assert_eq!(filter.drain()?.unwrap().plane::<u8>(0)?.data()[100], 0);
/// # Ok::<(), macroblock::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct DenoiseOptions {
    strength: f64,
    sigma: Option<f64>,
    radius: usize,
    preset: Preset,
}

impl Default for DenoiseOptions {
    fn default() -> Self {
        Self { strength: 100.0, sigma: None, radius: 3, preset: Preset::default() }
    }
}

impl DenoiseOptions {
    /// The highest [strength](Self::with_strength), in percent.
    pub const MAX_STRENGTH: f64 = DenoisePlan::MAX_STRENGTH as f64 / 256.0 * 100.0;
    /// The highest [sigma](Self::with_sigma).
    pub const MAX_SIGMA: f64 = 127.0;
    /// The greatest [radius](Self::with_radius).
    pub const MAX_RADIUS: usize = DenoisePlan::MAX_RADIUS;

    /// Measures the noise, and averages three frames on each side.
    pub fn new() -> Self {
        Self::default()
    }

    /// Treats the noise as this many percent of what was measured or given. More is smoother, and
    /// 0 changes nothing.
    #[must_use]
    pub fn with_strength(self, percent: f64) -> Self {
        Self { strength: percent, ..self }
    }

    /// Takes the noise of luma and chroma to be white, with this standard deviation, instead of
    /// measuring it. At any depth, it is in the 256 levels of 8 bits.
    #[must_use]
    pub fn with_sigma(self, levels: f64) -> Self {
        Self { sigma: Some(levels), ..self }
    }

    /// Averages so many frames before each frame, and as many after it. With 0, each frame is
    /// cleaned by itself.
    #[must_use]
    pub fn with_radius(self, frames: usize) -> Self {
        Self { radius: frames, ..self }
    }

    /// Chooses how much time is spent.
    #[must_use]
    pub fn with_preset(self, preset: Preset) -> Self {
        Self { preset, ..self }
    }

    /// Checks the options without opening a filter.
    ///
    /// # Errors
    /// The strength, the sigma or the radius is out of range.
    pub fn validate(&self) -> Result<()> {
        let Self { strength, sigma, radius, .. } = *self;
        let problem = if !(0.0..=Self::MAX_STRENGTH).contains(&strength) {
            format!("the strength is from 0 to {} percent, not {strength}", Self::MAX_STRENGTH)
        } else if let Some(sigma) = sigma.filter(|sigma| !(0.0..=Self::MAX_SIGMA).contains(sigma)) {
            format!("sigma is from 0 to {} levels of 8 bits, not {sigma}", Self::MAX_SIGMA)
        } else if radius > Self::MAX_RADIUS {
            format!("the radius is from 0 to {} frames, not {radius}", Self::MAX_RADIUS)
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

impl From<DenoiseOptions> for Job {
    fn from(options: DenoiseOptions) -> Self {
        Self(Arc::new(options))
    }
}

impl Recipe for DenoiseOptions {
    fn open(&self, engine: &Engine, clip: &Clip) -> Result<Box<dyn Stage>> {
        self.validate()?;
        let (layout @ FrameLayout { format, channels, .. }, radius) = (clip.layout, self.radius);
        let in_256ths = |value: f64| (value * 256.0).round() as i32;
        let (noise, strength) = (self.sigma.map(in_256ths), in_256ths(self.strength / 100.0));
        let plan = DenoisePlan::new((format, channels), self.preset, radius, noise, strength)?;

        let lag = clip.lag;
        let samples: usize = layout.plane_sizes().map(|(width, height)| width * height).sum();
        let grids = plan.grids(0).len() * plan.places() + plan.grids(1).len() + plan.grids(2).len();
        let description = Description {
            format,
            channels,
            before: radius,
            after: radius + lag,
            every_frame: true,
            default_delay: DEFAULT_DELAY,
            host_delay: None,
            work: Work::new(&work::DENOISE, (samples * grids) as u64),
        };
        let stream = engine.stream(description, &clip.stream, move |engine, backend, slots| {
            Ok(Box::new(Denoise::open(engine, backend, &plan, layout, (slots, lag))?))
        })?;
        Ok(Box::new(stream))
    }
}

struct Denoise {
    layout: FrameLayout,
    radius: u64,
    session: Box<dyn DenoiseSession>,
    /// There is none for a radius of 0.
    flow: Option<FlowSearch>,
    /// How many results the flow has room for.
    batch: usize,
    /// The frames that the session has been given.
    added: Range<u64>,
    /// A scratch list, kept so that a batch allocates nothing.
    pairs: Vec<Pair>,
    outputs: Outputs,
}

impl Denoise {
    fn open(
        engine: &Engine,
        backend: &Arc<dyn Backend>,
        plan: &DenoisePlan,
        layout: FrameLayout,
        (slots, lag): (usize, usize),
    ) -> Result<Self> {
        let denoiser = backend.denoiser().ok_or_else(|| missing(&**backend, "denoising"))?;
        // A stream starts half of its delay at a time.
        let batch = slots.saturating_sub(plan.places() + lag).min(DEFAULT_DELAY) / 2 + 1;
        let flow = || {
            FlowSearch::open(
                engine,
                backend,
                FlowPlan::new(layout.format, &plan.flow_options()),
                batch,
                batch,
            )
        };
        Ok(Self {
            layout,
            radius: plan.radius() as u64,
            session: denoiser.session(plan)?,
            flow: (plan.radius() > 0).then(flow).transpose()?,
            batch,
            added: 0..0,
            pairs: Vec::with_capacity(batch),
            outputs: Outputs::new(engine, &**backend, &layout, slots)?,
        })
    }

    /// Whether a frame that is about to be added is averaged with the one before it.
    fn follows_on(&self, ring: &Ring, frame: u64) -> bool {
        self.radius > 0
            && frame > self.added.start
            && ring.place(frame - 1).may_mix_with(ring.place(frame))
    }

    /// Starts the flow that leads to each of `frames`.
    fn find_flow(&mut self, ring: &Ring, frames: Range<u64>) -> Result<()> {
        self.pairs.clear();
        for (result, frame) in frames.enumerate() {
            if self.follows_on(ring, frame) {
                self.pairs.push(Pair::new(ring.slot(frame - 1), ring.slot(frame), result));
            }
        }
        self.flow.as_mut().map_or(Ok(()), |flow| flow.start(ring.planes(0), &self.pairs))
    }

    /// Starts a result whose window has been added. Its reach ends at a cut or a damaged frame.
    fn start_result(&mut self, ring: &Ring, number: u64) -> Result<()> {
        let is_mixed = |other: &u64| {
            self.added.contains(other) && ring.place(*other).may_mix_with(ring.place(number))
        };
        let before =
            (number.saturating_sub(self.radius)..number).rev().take_while(is_mixed).count();
        let after = (number + 1..=number + self.radius).take_while(is_mixed).count();
        let slot = self.outputs.slot(number);
        self.session.denoise(number, [before, after], &mut self.outputs.planes, slot)?;
        self.outputs.prefetch(slot)
    }
}

impl Operation<Filtered> for Denoise {
    fn start(&mut self, Batch { ring, frames, results }: &Batch<'_>) -> Result<()> {
        if self.added.is_empty() {
            self.added = frames.start..frames.start;
        }
        // Later frames may have no shots yet.
        let frames = self.added.end..frames.end.min(results.end + self.radius);
        let mut waiting = results.clone().peekable();
        for (result, frame) in (0..self.batch).cycle().zip(frames.clone()) {
            if result == 0 {
                self.find_flow(ring, frame..frames.end.min(frame + self.batch as u64))?;
            }
            self.session.add_frame(frame, ring.sets(), ring.slot(frame))?;
            if let Some(flow) = self.flow.as_ref().filter(|_| self.follows_on(ring, frame)) {
                self.session.add_flow(frame - 1, &*flow.vectors().planes, result)?;
            }
            self.added.end = frame + 1;
            // The session keeps one window, so a result must start before the next frame is added.
            if let Some(number) = waiting.next_if(|number| number + self.radius == frame) {
                self.start_result(ring, number)?;
            }
        }
        waiting.try_for_each(|number| self.start_result(ring, number))
    }

    fn read(&mut self, _: &Ring, number: u64, result: &mut Filtered) -> Result<()> {
        self.outputs.collect(self.outputs.slot(number), result.frame(number, self.layout)?)
    }
}
