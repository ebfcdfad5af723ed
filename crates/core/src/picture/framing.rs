//! From what a caller asks of the upright picture to the steps on the stored one.
//!
//! With no scale named, resizing starts from the smallest scale that is expected to keep the result
//! 40 dB or more from Pillow's bicubic resize of the whole picture:
//!
//! 1. The filter must still shrink by 1.8, and have 32 samples each way. So a 12-megapixel photo
//!    goes to 224x224 from 1/8, and a 500x375 one from full size.
//! 2. The reduced pixels must not have much fine detail, as print and noise do.
//! 3. What averaging 2, 4 or 8 pixels hides must be small. It is estimated from all the
//!    coefficients of a few hundred MCUs: stripes that would leave a moiré, and colours that would
//!    have been clipped.
//!
//! A picture that fails the second or third test is decoded again at twice the scale. The choice
//! depends only on the coefficients, so it is the same on every backend and for a file that was
//! losslessly recoded.
//!
//! The rows of the upright picture are filtered first, and then its columns. The filter is Keys'
//! cubic with a = -0.5, widened by the factor of shrinking. The host works out the weights with
//! IEEE's exact operations, and rounds those of a result so that they add up to 2^14. A result is
//! its weighted sum, plus 2^13, `>> 14`, limited to 0..255. Floats come from a table of the 256
//! levels.

use std::ops::Range;

use super::reshape::{PROBES, Reshape, Storage};
use super::taps::Axis;
use crate::frame::Turn;
use crate::idct::Scale;
use crate::motion::Region;
use crate::{Error, Result, limits};

/// A reduced IDCT averages boxes of pixels, which aliases. If the filter still shrinks by this
/// factor afterwards, the error in a photograph is more than 40 dB down.
const MARGIN: f64 = 1.8;
/// In print and noise it is not. Measured on those and on photographs, the error follows the mean
/// square of the reduced picture's second differences, divided by the square of that factor, to
/// within 3 dB. This is the quotient at about 43 dB.
const ROUGHNESS: f64 = 800.0;
/// With fewer samples across than this, the boxes that the edges cut would show.
const LEAST_SAMPLES: f64 = 32.0;

/// What becomes of a picture that has another shape than the size that it is brought to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fit {
    /// It is distorted.
    #[default]
    Stretch,
    /// It fills the size, and what sticks out on both sides is cut off.
    Crop,
    /// It lies whole in the middle, between black bars.
    Pad,
}

/// What is asked of the upright picture, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Framing {
    /// How much smaller it is decoded. With none, resizing may start from any reduction.
    pub scale: Option<Scale>,
    /// The part of that which is kept.
    pub crop: Option<Region>,
    /// The size that it is brought to.
    pub size: Option<(usize, usize)>,
    /// How it is brought there.
    pub fit: Fit,
    /// Whether left and right change places.
    pub is_flipped: bool,
    /// How it is stored.
    pub storage: Storage,
}

/// One side of the upright picture.
struct Side {
    /// The stretch that is shown, and the pixels that may contribute to it.
    span: Range<f64>,
    bounds: Range<usize>,
    /// The pixels of the output that it fills.
    place: Range<usize>,
}

impl Side {
    fn len(&self) -> f64 {
        self.span.end - self.span.start
    }
}

/// The square of the factor by which the sides shrink. The one that shrinks less counts for more.
fn squared_shrinking(sides: &[Side; 2]) -> f64 {
    let [x, y] = sides.each_ref().map(|side| side.place.len() as f64 / side.len());
    (2.0 / (x * x * x * x + y * y * y * y)).sqrt()
}

impl Framing {
    /// Whether it asks for no more than a scale and a flip.
    pub fn is_whole(&self) -> bool {
        self.crop.is_none() && self.size.is_none() && self.storage == Storage::default()
    }

    /// Refuses what no picture could give.
    pub fn check(&self) -> Result<()> {
        if let Some(Region { width, height, .. }) = self.crop.filter(|c| c.width.min(c.height) == 0)
        {
            return Err(Error::invalid(format!("a {width}x{height} rectangle is empty")));
        }
        self.size.map_or(Ok(()), |(width, height)| limits::check_frame_size(width, height))
    }

    /// The size of the output, for an upright picture that has this size after the scale.
    pub fn output_size(&self, (width, height): (usize, usize)) -> Result<(usize, usize)> {
        self.check()?;
        let crop = self.crop.unwrap_or(Region::new(0, 0, width, height));
        if crop.x.saturating_add(crop.width) > width || crop.y.saturating_add(crop.height) > height
        {
            return Err(Error::invalid(format!(
                "the {}x{} rectangle at {},{} is not inside the {width}x{height} picture",
                crop.width, crop.height, crop.x, crop.y
            )));
        }
        let size = self.size.unwrap_or((crop.width, crop.height));
        // The first pass keeps the height, which is costly only if it widens a very tall picture.
        if self.fit == Fit::Stretch && size.0 > crop.width {
            let between = limits::check_frame_size(size.0, crop.height.min(limits::MAX_FRAME_SIDE));
            between.map_err(|error| error.context("between the two passes of resizing"))?;
        }
        Ok(size)
    }

    fn sides(&self, upright: (usize, usize)) -> Result<[Side; 2]> {
        let size = self.output_size(upright)?;
        let crop = self.crop.unwrap_or(Region::new(0, 0, upright.0, upright.1));
        let side = |start: usize, [own, other]: [usize; 2], [goal, other_goal]: [usize; 2]| {
            // The length that this side would have if the other decided, in and out.
            let shown = (other as f64 * goal as f64 / other_goal as f64).min(own as f64);
            let filled = (own as f64 * other_goal as f64 / other as f64 + 0.5) as usize;
            let (shown, filled) = match self.fit {
                Fit::Stretch => (own as f64, goal),
                Fit::Crop => (shown, goal),
                Fit::Pad => (own as f64, filled.clamp(1, goal)),
            };
            let (first, bar) = (start as f64 + (own as f64 - shown) / 2.0, (goal - filled) / 2);
            Side {
                span: first..first + shown,
                bounds: start..start + own,
                place: bar..bar + filled,
            }
        };
        Ok([
            side(crop.x, [crop.width, crop.height], [size.0, size.1]),
            side(crop.y, [crop.height, crop.width], [size.1, size.0]),
        ])
    }

    /// The smallest scale, down to `least`, from which a photograph is resized as well as from the
    /// full one.
    pub fn reduction(&self, upright: (usize, usize), least: Scale) -> Result<Scale> {
        let (sides, mut scale) = (self.sides(upright)?, least);
        let is_good = |divisor: f64| {
            squared_shrinking(&sides) >= MARGIN * MARGIN * divisor * divisor
                && sides.iter().all(|side| side.len() >= LEAST_SAMPLES * divisor)
        };
        while scale != Scale::Full && !is_good(scale.divisor() as f64) {
            scale = scale.finer();
        }
        Ok(scale)
    }

    /// The steps for a picture that `turn` brings upright, and whose `stored` size, after the
    /// scale, the rectangle refers to. The pixels at hand are smaller by a further
    /// [`reduction`](Self::reduction), and have `channels` bytes each.
    pub fn reshape(
        &self,
        (stored, turn): ((usize, usize), Turn),
        reduction: Scale,
        channels: usize,
    ) -> Result<Reshape> {
        let upright = turn.size(stored.0, stored.1);
        let (sides, size) = (self.sides(upright)?, self.output_size(upright)?);
        let divisor = reduction.divisor();
        let roughness_limit = (reduction != Scale::Full).then(|| {
            let values = (PROBES * channels.min(3)) as f64;
            (values * ROUGHNESS * squared_shrinking(&sides) / (divisor * divisor) as f64) as u32
        });
        let [x, y] = sides;
        let left = if self.is_flipped { size.0 - x.place.end } else { x.place.start };
        let place = Region::new(left, y.place.start, x.place.len(), y.place.len());

        let axis = |Side { span, bounds, place }: Side, is_reversed: bool, len: usize| {
            // The last box of the stored picture may be partial, and then comes first if it is reversed.
            let (samples, last) = (reduction.of(len), bounds.end == len);
            let lack = if is_reversed { samples * divisor - len } else { 0 };
            let moved = |at: f64| (at + lack as f64) / divisor as f64;
            // A box that the rectangle cuts is left out, so that nothing outside it shows.
            let first = if bounds.start == 0 { 0 } else { reduction.of(bounds.start + lack) };
            let end = if last { samples } else { (bounds.end + lack) / divisor };
            let axis = Axis::new(place.len(), moved(span.start)..moved(span.end), first..end);
            if is_reversed { axis.mirrored(samples) } else { axis }
        };
        let (across, down) = turn.size(x, y);
        // The upright picture starts at this corner of a stored one of 2x2 pixels.
        let corner = turn.stored_point((0, 0), (2, 2));
        let across = axis(across, corner.0 == 1, stored.0);
        let down = axis(down, corner.1 == 1, stored.1);
        let (columns, rows) = (across.source(), down.source());
        let window = Region::new(columns.start, rows.start, columns.len(), rows.len());
        let (turn, storage) = (self.flipped(turn), self.storage);
        Ok(Reshape { window, across, down, channels, turn, place, size, storage, roughness_limit })
    }

    /// `turn`, followed by the flip if there is one.
    pub fn flipped(&self, turn: Turn) -> Turn {
        Turn::from_exif(2).filter(|_| self.is_flipped).map_or(turn, |mirror| turn.then(mirror))
    }
}
