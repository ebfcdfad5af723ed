//! Pictures of motion fields.
//!
//! ```
//! use macroblock::draw::{PaintOptions, Painter, Style};
//! use macroblock::{Engine, MotionOptions, PlaneBuf};
//!
//! let texture = |x: usize, y: usize| ((x * x / 7) ^ (y * y / 5)) as u8;
//! let before = PlaneBuf::from_fn(128, 96, |x, y| texture(x + 4, y))?;
//! let after = PlaneBuf::from_fn(128, 96, texture)?;
//! let (current, reference) = (after.as_plane(), before.as_plane());
//!
//! let engine = Engine::new();
//! let field = engine.estimate_motion(&current, &reference, &MotionOptions::new())?;
//! let mut painter = Painter::new(&engine, &PaintOptions::new().with_style(Style::Color));
//! let picture = painter.paint(&field, &current, &reference)?;
//! let [red, green, blue] = picture.pixels()[48 * 128 + 64];
//! assert!(red > green && red > blue, "motion to the right is red");
//! # Ok::<(), macroblock::Error>(())
//! ```
//!
//! Where blocks are too small for an arrow each, the most confident of a group stands for it.
//! Arrows are stretched or shrunk to the legend, and none is drawn longer than 2.5 times its arrow.
//! The scale grows at once to fit the field, and shrinks only after 12 calmer frames, so that a
//! video does not flicker. The legend is left out of a picture that is too small for it.

mod arrows;
mod canvas;
mod flow;
mod font;
mod legend;
mod palette;
mod scale;

pub use canvas::Picture;

use self::canvas::{Rgb, mix};
use self::scale::AutoScale;
use crate::analysis::fields::check_frames;
use crate::{
    BlockMotion, Direction, Engine, Error, MotionField, Plane, PlaneBuf, Result, Sample,
    Subsampling,
};

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// Outlined arrows over the frame, fainter where confidence is low.
    #[default]
    Arrows,
    /// The optical-flow colour wheel: hue is direction, and saturation is speed.
    Color,
    /// Each block's match error for a pixel, as a heat map over the frame.
    Cost,
    /// The frame less its prediction, around mid grey.
    Residual,
}

/// The options of a [`Painter`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PaintOptions {
    style: Style,
    direction: Direction,
    scale: Option<f32>,
}

impl PaintOptions {
    /// Arrows for backward fields, at a scale that follows the motion.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses what is shown.
    #[must_use]
    pub fn with_style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Says how the fields were measured. Pictures always show which way things move as time
    /// goes on, which is against the vectors of a backward field.
    #[must_use]
    pub fn with_direction(self, direction: Direction) -> Self {
        Self { direction, ..self }
    }

    /// Fixes the value at the end of the legend: pixels of motion, or 8-bit levels of error.
    #[must_use]
    pub fn with_scale(self, scale: f32) -> Self {
        Self { scale: Some(scale), ..self }
    }
}

/// Paints fields one after another, at a scale that holds steady through a clip.
#[derive(Debug)]
pub struct Painter {
    engine: Engine,
    options: PaintOptions,
    auto_scale: AutoScale,
    picture: Picture,
}

impl Painter {
    /// A painter that computes residuals on `engine`.
    pub fn new(engine: &Engine, options: &PaintOptions) -> Self {
        let (auto_scale, picture) = Default::default();
        Self { engine: engine.clone(), options: options.clone(), auto_scale, picture }
    }

    /// Paints the field of two frames, at their size. The legend is left out of a picture that is
    /// too small for it.
    ///
    /// # Errors
    /// The frames are not the size that the field was measured on, a fixed scale is not positive,
    /// memory ran out, or the device fails with no fallback.
    pub fn paint<T: Sample>(
        &mut self,
        field: &MotionField,
        current: &Plane<'_, T>,
        reference: &Plane<'_, T>,
    ) -> Result<&Picture> {
        let shift = check_frames(field, current, reference)?.bit_depth() - 8;
        self.check_scale()?;
        let greys = current.rows().flatten().map(|&sample| (sample.into() >> shift).min(255) as u8);
        let size = (current.width(), current.height());
        let sign = if self.options.direction == Direction::Backward { -1.0 } else { 1.0 };
        let motion = |block: &BlockMotion| {
            let (x, y) = block.vector.to_pixels();
            (sign * x, sign * y)
        };
        let error = |block: &BlockMotion| {
            block.cost as f32 / ((block.region.width * block.region.height) << shift) as f32
        };
        let speeds = field.blocks().filter(|block| block.confidence >= TRUSTED).map(|block| {
            let (x, y) = block.vector.to_pixels();
            x.hypot(y)
        });
        let speeds = speeds.filter(|&speed| speed >= MOVING);

        match self.options.style {
            Style::Arrows => {
                let scale = self.scale(speeds, 2.0, 1.3);
                // Dimmed, so that the arrows are the brightest thing in the picture.
                self.picture.fill(size, greys.map(|grey| [16 + grey / 2 + grey / 4; 3]))?;
                let full_length = arrows::draw(&mut self.picture, field, motion, scale);
                legend::arrow(&mut self.picture, scale, full_length);
            }
            Style::Color => {
                let scale = self.scale(speeds, 2.0, 1.0);
                self.picture.fill(size, greys.map(|grey| [grey; 3]))?;
                self.tint_blocks(field, 0.88, |block| {
                    let (x, y) = motion(block);
                    palette::wheel(x / scale, y / scale)
                });
                legend::wheel(&mut self.picture, scale);
            }
            Style::Cost => {
                let scale = self.scale(field.blocks().map(|block| error(&block)), 4.0, 1.0);
                self.picture.fill(size, greys.map(|grey| [grey; 3]))?;
                self.tint_blocks(field, 0.78, |block| palette::heat(error(block) / scale));
                legend::bar(&mut self.picture, palette::heat, 0.0, scale, "levels");
            }
            Style::Residual => {
                let mut residual = PlaneBuf::<T::Residual>::new(size.0, size.1)?;
                let target = &mut residual.as_plane_mut();
                self.engine.residual(current, reference, field, Subsampling::Full, target)?;
                let level = |&value: &T::Residual| value.into() as f32 / (1 << shift) as f32;
                // A prime step, so that the sample follows no pattern in the picture.
                let sample = residual.data().iter().step_by(31).map(|v| 2.0 * level(v).abs());
                let scale = self.scale(sample, 16.0, 1.0);
                let grey = |position: f32| -> Rgb { [(255.0 * position + 0.5) as u8; 3] };
                let greys = residual.data().iter().map(|v| grey(0.5 + level(v) * (0.5 / scale)));
                self.picture.fill(size, greys)?;
                legend::bar(&mut self.picture, grey, -scale, scale, "levels");
            }
        }
        Ok(&self.picture)
    }

    fn check_scale(&self) -> Result<()> {
        if let Some(scale) = self.options.scale.filter(|scale| !(*scale > 0.0 && scale.is_finite()))
        {
            let message = format!("a picture's scale must be positive, not {scale}");
            return Err(Error::invalid(message));
        }
        Ok(())
    }

    fn scale(&mut self, values: impl Iterator<Item = f32>, least: f32, overshoot: f32) -> f32 {
        self.options.scale.unwrap_or_else(|| self.auto_scale.follow(values, least, overshoot))
    }

    /// Lets a little of the frame show through, so that one can tell what a block lies on.
    fn tint_blocks(
        &mut self,
        field: &MotionField,
        opacity: f32,
        colour: impl Fn(&BlockMotion) -> Rgb,
    ) {
        for block in field.blocks() {
            let colour = colour(&block);
            self.picture.shade(block.region, |_, _, pixel| mix(pixel, colour, opacity));
        }
    }
}

/// Shares from 0 to `most` as heat over a frame. The frame shows through more where they are low.
pub(crate) fn heatmap(
    frame: &Plane<'_>,
    most: f32,
    share: impl Fn(usize, usize) -> f32,
) -> Result<Picture> {
    let percent = (100.0 * most).ceil().max(1.0);
    let mut picture = Picture::default();
    let places = (0..frame.height()).flat_map(|y| (0..frame.width()).map(move |x| (x, y)));
    let pixels = places.map(|(x, y)| {
        let heat = 100.0 * share(x, y) / percent;
        mix([frame.row(y)[x]; 3], palette::heat(heat), (0.55 + heat).min(0.8))
    });
    picture.fill((frame.width(), frame.height()), pixels)?;
    legend::bar(&mut picture, palette::heat, 0.0, percent, "% of frames");
    Ok(picture)
}

/// Blocks with less confidence than this have no say in the scale.
const TRUSTED: f32 = 0.2;
/// Nor do slower ones, in pixels, or a still background would make every subject look fast.
const MOVING: f32 = 0.75;
