//! What is done to a picture's pixels before they are stored.

use super::taps::Axis;
use crate::frame::Turn;
use crate::motion::Region;
use crate::{Element, Error, Plane, PlaneMut, Result};

/// The pixels at which the roughness of a window is measured. The sum over them fits 32 bits.
pub const PROBES: usize = 2048;
/// The golden section of 2^16. Its multiples spread evenly, and follow no pattern in a picture.
pub const GOLDEN_STEP: usize = 40_503;

/// How the pixels of an output lie in a plane of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Storage {
    /// Whether all rows of the first channel come first, then those of the second, and so on.
    pub is_planar: bool,
    /// For floats: the bits of each channel's mean and deviation.
    pub normalization: Option<[[u32; 2]; 4]>,
}

impl Storage {
    /// Bytes in one value.
    pub fn value_bytes(&self) -> usize {
        if self.normalization.is_some() { 4 } else { 1 }
    }

    /// The width in bytes and the height of the plane that holds a picture.
    pub fn plane_size(&self, (width, height): (usize, usize), channels: usize) -> (usize, usize) {
        let (across, down) = if self.is_planar { (1, channels) } else { (channels, 1) };
        (width * across * self.value_bytes(), height * down)
    }

    /// The float for each level of a channel. Backends look it up, since they round differently.
    pub fn floats(&self, channel: usize) -> Option<[f32; 256]> {
        let [mean, deviation] = self.normalization?[channel].map(f32::from_bits);
        Some(std::array::from_fn(|level| (level as f32 / 255.0 - mean) / deviation))
    }
}

/// The steps from a picture's pixels, as its file stores them, to an output:
///
/// 1. Take the [`window`](Self::window).
/// 2. Resize it in two [passes](Self::passes). Each result is the sum of its samples times
///    their weights, plus 2^13, `>> 14`, limited to 0..=255.
/// 3. Turn it, and put it in its [`place`](Self::place). The rest is black, and opaque.
/// 4. Store it as the [`Storage`] says.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reshape {
    /// The pixels that are used.
    pub window: Region,
    /// How the window's width is resized.
    pub across: Axis,
    /// How its height is resized.
    pub down: Axis,
    /// Bytes in a pixel: 1, 3 or 4.
    pub channels: usize,
    /// What is done to the resized window.
    pub turn: Turn,
    /// Where it lies in the output.
    pub place: Region,
    /// The output's width and height in pixels.
    pub size: (usize, usize),
    /// How the output is stored.
    pub storage: Storage,
    /// If the pixels are reduced: the roughness past which that has cost too much, so that the
    /// output is of no use. Roughness is the sum, over the [probes](Self::probe) and their first
    /// three channels, of `(2 * own - left - right)^2 + (2 * own - above - below)^2`.
    pub roughness_limit: Option<u32>,
}

impl Reshape {
    /// The two passes in their order: the rows of the upright picture come first, as in Pillow.
    pub fn passes(&self) -> [&Axis; 2] {
        self.turn.size(&self.across, &self.down).into()
    }

    /// The column and row in the window of a probe. The rows ascend, and none is on an edge.
    #[inline]
    pub fn probe(&self, number: usize) -> (usize, usize) {
        let Region { width, height, .. } = self.window;
        let share = number * GOLDEN_STEP % (1 << 16);
        (1 + ((share * (width - 2)) >> 16), 1 + number * (height - 2) / PROBES)
    }

    /// Fills `output` if that [only moves](Self::only_moves) pixels, and says whether it did.
    pub fn try_moving(&self, pixels: &Plane<'_>, output: &mut PlaneMut<'_>) -> Result<bool> {
        if self.only_moves() {
            self.turn.apply(&self.window_of(pixels)?, self.channels, output)?;
        }
        Ok(self.only_moves())
    }

    /// The width in bytes and the height of the output's plane.
    pub fn plane_size(&self) -> (usize, usize) {
        self.storage.plane_size(self.size, self.channels)
    }

    /// Whether the output has more than the picture.
    pub fn is_padded(&self) -> bool {
        (self.place.width, self.place.height) != self.size
    }

    /// Whether it only crops and turns, which takes no arithmetic.
    pub fn only_moves(&self) -> bool {
        let is_plain = self.storage == Storage::default() && !self.is_padded();
        is_plain && self.across.is_copy() && self.down.is_copy()
    }

    /// The window of `pixels`, whose width is in samples.
    pub fn window_of<'a, T: Element>(&self, pixels: &Plane<'a, T>) -> Result<Plane<'a, T>> {
        let Region { x, y, width, height } = self.window;
        pixels.crop(x * self.channels, y, width * self.channels, height)
    }

    /// Checks the size of an output, whose width is in bytes.
    pub fn check_output(&self, row_bytes: usize, rows: usize) -> Result<()> {
        let (width, height) = self.plane_size();
        if (row_bytes, rows) != (width, height) {
            return Err(Error::invalid(format!(
                "the picture needs {height} rows of {width} bytes, not {rows} of {row_bytes}"
            )));
        }
        Ok(())
    }
}
