//! An RGB picture, and smooth lines on it.

use std::fmt;

use macroblock_core::memory::reserve;

use crate::{Region, Result};

pub(super) type Rgb = [u8; 3];
/// In pixels from the picture's top left corner.
pub(super) type Point = (f32, f32);

/// An 8-bit RGB picture.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Picture {
    width: usize,
    height: usize,
    pixels: Vec<Rgb>,
}

/// How lines are drawn.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub(super) colour: Rgb,
    pub(super) width: f32,
    /// The width of a black edge on each side.
    pub(super) outline: f32,
    pub(super) opacity: f32,
}

impl Picture {
    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Red, green and blue of each pixel, row after row. `as_flattened` gives the bytes.
    pub fn pixels(&self) -> &[[u8; 3]] {
        &self.pixels
    }

    pub(super) fn fill(
        &mut self,
        size: (usize, usize),
        pixels: impl Iterator<Item = Rgb>,
    ) -> Result<()> {
        reserve(&mut self.pixels, size.0 * size.1)?;
        (self.width, self.height) = size;
        self.pixels.clear();
        pixels.for_each(|pixel| self.pixels.push(pixel));
        Ok(())
    }

    /// Replaces each pixel of `region` that is in the picture, given its centre and its colour.
    pub(super) fn shade(&mut self, region: Region, colour: impl Fn(f32, f32, Rgb) -> Rgb) {
        for y in region.y..(region.y + region.height).min(self.height) {
            for x in region.x..(region.x + region.width).min(self.width) {
                let pixel = &mut self.pixels[y * self.width + x];
                *pixel = colour(x as f32 + 0.5, y as f32 + 0.5, *pixel);
            }
        }
    }

    /// Draws segments as one shape, so that neither outline nor opacity doubles where they meet.
    pub(super) fn stroke(&mut self, segments: &[(Point, Point)], pen: Pen) {
        let reach = pen.width / 2.0 + pen.outline + 0.5;
        let ends = || segments.iter().flat_map(|&(from, to)| [from, to]);
        let span = |of: fn(Point) -> f32| {
            let first = (ends().map(of).fold(f32::MAX, f32::min) - reach) as usize;
            let last = (ends().map(of).fold(f32::MIN, f32::max) + reach) as usize;
            (first, (last + 1).saturating_sub(first))
        };
        let ((x, width), (y, height)) = (span(|point| point.0), span(|point| point.1));
        self.shade(Region::new(x, y, width, height), |x, y, pixel| {
            let squares = segments.iter().map(|&segment| squared_distance((x, y), segment));
            let depth = reach - squares.fold(f32::MAX, f32::min).sqrt();
            if depth <= 0.0 {
                return pixel;
            }
            let outlined = if pen.outline > 0.0 { mix(pixel, [0; 3], depth) } else { pixel };
            mix(pixel, mix(outlined, pen.colour, depth - pen.outline), pen.opacity)
        });
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({}x{})", self.width, self.height)
    }
}

/// `under` with `over` laid on it.
#[inline]
pub(super) fn mix(under: Rgb, over: Rgb, opacity: f32) -> Rgb {
    let weight = (opacity.clamp(0.0, 1.0) * 256.0) as u32;
    let blend = |channel: usize| {
        let (under, over) = (u32::from(under[channel]), u32::from(over[channel]));
        ((under * (256 - weight) + over * weight + 128) >> 8) as u8
    };
    [blend(0), blend(1), blend(2)]
}

fn squared_distance(point: Point, (from, to): (Point, Point)) -> f32 {
    let (along, offset) = ((to.0 - from.0, to.1 - from.1), (point.0 - from.0, point.1 - from.1));
    let length = (along.0 * along.0 + along.1 * along.1).max(f32::EPSILON);
    let nearest = ((offset.0 * along.0 + offset.1 * along.1) / length).clamp(0.0, 1.0);
    let (x, y) = (offset.0 - nearest * along.0, offset.1 - nearest * along.1);
    x * x + y * y
}
