//! Fixed-point maps from the samples of one colour description to those of another.

use super::{Channels, FrameLayout, Matrix};

/// Fraction bits of a weight: enough for 16-bit samples that become 8-bit ones.
const BITS: u32 = 32;
/// Y, Cb and Cr from red, green and blue as libjpeg rounds them, in 65,536ths.
pub(super) const JPEG_WEIGHTS: [[i32; 3]; 3] =
    [[19_595, 38_470, 7_471], [-11_059, -21_709, 32_768], [32_768, -27_439, -5_329]];

type Square = [[f64; 3]; 3];
const IDENTITY: Square = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// One sample of the target as a weighted sum of a pixel's samples in the source.
#[derive(Clone, Copy)]
pub(super) struct Mix {
    pub weights: [i64; 3],
    offset: i64,
    peak: i64,
}

impl Mix {
    /// The mixes that give each plane of `to`.
    pub fn between(from: &FrameLayout, to: &FrameLayout) -> [Self; 3] {
        let square = match shares_planes(from, to) {
            true => IDENTITY,
            false => product(from_rgb(to), inverse(from_rgb(from))),
        };
        let is_jpeg = from.channels == Channels::Rgb
            && from_rgb(to) == by_weights(0.299, 0.114)
            && from.is_full_range()
            && to.is_full_range()
            && from.format.bit_depth() == to.format.bit_depth();
        std::array::from_fn(|plane| {
            let (zero, span) = levels(to, plane);
            let weights = std::array::from_fn(|source| match is_jpeg {
                true => i64::from(JPEG_WEIGHTS[plane][source]) << (BITS - 16),
                false => {
                    let gain = span as f64 / levels(from, source).1 as f64;
                    (square[plane][source] * gain * (1_u64 << BITS) as f64).round() as i64
                }
            });
            let shift: i64 = (0..3).map(|source| weights[source] * levels(from, source).0).sum();
            let offset = (zero << BITS) - shift + (1 << (BITS - 1));
            Self { weights, offset, peak: (1 << to.format.bit_depth()) - 1 }
        })
    }

    /// The mix of one plane alone, for when the others have no weight in it.
    pub fn of_plane(self, plane: usize) -> Self {
        Self { weights: [self.weights[plane], 0, 0], ..self }
    }

    /// Whether it gives the first sample back.
    pub fn is_copy(self) -> bool {
        self.weights == [1 << BITS, 0, 0] && self.offset == 1 << (BITS - 1)
    }

    #[inline]
    pub fn apply(self, pixel: [i32; 3]) -> u16 {
        let term = |index: usize| self.weights[index] * i64::from(pixel[index]);
        ((term(0) + term(1) + term(2) + self.offset) >> BITS).clamp(0, self.peak) as u16
    }
}

/// Whether each plane of `to` follows from the same plane of `from` alone.
pub(super) fn shares_planes(from: &FrameLayout, to: &FrameLayout) -> bool {
    use Channels::{Gray, YCbCr};
    matches!((from.channels, to.channels), (Gray, Gray | YCbCr(_)) | (YCbCr(_), Gray))
        || from_rgb(from) == from_rgb(to)
}

/// The sample that stands for 0 in a plane, and how many more stand for 1.
pub(super) fn levels(layout: &FrameLayout, plane: usize) -> (i64, i64) {
    let unit = 1 << (layout.format.bit_depth() - 8);
    match (plane > 0 && layout.channels != Channels::Rgb, layout.is_full_range()) {
        (false, true) => (0, 256 * unit - 1),
        (true, true) => (128 * unit, 256 * unit - 1),
        (false, false) => (16 * unit, 219 * unit),
        (true, false) => (128 * unit, 224 * unit),
    }
}

fn from_rgb(layout: &FrameLayout) -> Square {
    match (layout.channels, layout.color.matrix) {
        (Channels::Rgb, _) => IDENTITY,
        (Channels::Gray, _) => by_weights(0.299, 0.114),
        (_, Matrix::BT709) => by_weights(0.2126, 0.0722),
        (_, Matrix(4)) => by_weights(0.30, 0.11),
        (_, Matrix(7)) => by_weights(0.212, 0.087),
        (_, Matrix::YCGCO) => [[0.25, 0.5, 0.25], [-0.25, 0.5, -0.25], [0.5, 0.0, -0.5]],
        // Constant luminance (10) and ICtCp (14) have a curve between two matrices. Without it,
        // greys stay exact and colours come near.
        (_, Matrix::BT2020 | Matrix(10)) => by_weights(0.2627, 0.0593),
        (_, Matrix(14)) => {
            let cones = [[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]];
            let opponents = [[2048, 2048, 0], [6610, -13_613, 7003], [17_933, -17_390, -543]];
            let real = |square: [[i32; 3]; 3]| square.map(|row| row.map(|n| f64::from(n) / 4096.0));
            product(real(opponents), real(cones))
        }
        _ => by_weights(0.299, 0.114),
    }
}

fn by_weights(red: f64, blue: f64) -> Square {
    let luma = [red, 1.0 - red - blue, blue];
    let difference = |own: usize| {
        std::array::from_fn(|at| (IDENTITY[own][at] - luma[at]) / (2.0 * (1.0 - luma[own])))
    };
    [luma, difference(2), difference(0)]
}

fn product(left: Square, right: Square) -> Square {
    left.map(|row| std::array::from_fn(|x| (0..3).map(|at| row[at] * right[at][x]).sum()))
}

fn inverse(square: Square) -> Square {
    let at = |y: usize, x: usize| square[y % 3][x % 3];
    let cofactor = |y, x| at(y + 1, x + 1) * at(y + 2, x + 2) - at(y + 1, x + 2) * at(y + 2, x + 1);
    let determinant: f64 = (0..3).map(|x| at(0, x) * cofactor(0, x)).sum();
    std::array::from_fn(|y| std::array::from_fn(|x| cofactor(x, y) / determinant))
}
