//! The kernels in plain Rust, shaped for the compiler to vectorise.

use bytemuck::cast;

use super::{BOUNDS, HALVED, Kernels, Lanes, STRIP, StripKernels, Tile};
use crate::motion::rows::Rows;

#[derive(Clone, Copy)]
pub(super) struct Portable;

#[inline(always)]
fn row_sad(a: &[u8], b: &[u8]) -> u32 {
    let mut sum = 0;
    for (&a, &b) in a.iter().zip(b) {
        sum += (i32::from(a) - i32::from(b)).unsigned_abs();
    }
    sum
}

impl Kernels for Portable {
    #[inline(always)]
    fn tile<const N: usize>(self, rows: Rows<'_, u8>) -> Tile<N> {
        Tile(std::array::from_fn(|y| *rows.array(0, y)))
    }

    #[inline(always)]
    fn sad<const N: usize>(self, tile: &Tile<N>, reference: Rows<'_, u8>) -> u32 {
        (0..N).map(|y| row_sad(&tile.0[y], reference.array::<N>(0, y))).sum()
    }

    #[inline(always)]
    fn interpolated_sad<const N: usize>(
        self,
        tile: &Tile<N>,
        reference: Rows<'_, u8>,
        fraction: u8,
    ) -> u32 {
        let (right, below) = (u16::from(fraction & 3), u16::from(fraction >> 2));
        let across = |y: usize| -> [u16; N] {
            let (a, b) = (reference.array::<N>(0, y), reference.array::<N>(1, y));
            std::array::from_fn(|x| (4 - right) * u16::from(a[x]) + right * u16::from(b[x]))
        };
        let (mut upper, mut sum) = (across(0), 0);
        for (y, row) in tile.0.iter().enumerate() {
            let lower = across(y + 1);
            let predicted: [u8; N] = std::array::from_fn(|x| {
                (((4 - below) * upper[x] + below * lower[x] + 8) >> 4) as u8
            });
            sum += row_sad(row, &predicted);
            upper = lower;
        }
        sum
    }

    type Words = Lanes<u32>;

    #[inline(always)]
    fn words(self, words: Lanes<u32>) -> Lanes<u32> {
        words
    }

    #[inline(always)]
    fn load<const ROWS: usize>(self, rows: Rows<'_, u8>) -> [Self::Pixels; ROWS] {
        std::array::from_fn(|y| cast(*rows.array::<STRIP>(0, y)))
    }

    #[inline(always)]
    fn total(self, sums: Self::Sums) -> u32 {
        sums.iter().map(|&sum| u32::from(sum)).sum()
    }

    type Bounds = [u16; BOUNDS];

    #[inline(always)]
    fn splat_bounds(self, value: u16) -> Self::Bounds {
        [value; BOUNDS]
    }

    #[inline(always)]
    fn add_gaps(
        self,
        bounds: Self::Bounds,
        own: Self::Bounds,
        others: &[u16; BOUNDS],
    ) -> Self::Bounds {
        std::array::from_fn(|i| bounds[i].saturating_add(own[i].abs_diff(others[i])))
    }

    #[inline(always)]
    fn at_most(self, bounds: [Self::Bounds; 2], limits: Self::Bounds) -> u32 {
        let passes = |i: usize| bounds[i / BOUNDS][i % BOUNDS] <= limits[i % BOUNDS];
        (0..2 * BOUNDS).fold(0, |bits, i| bits | u32::from(passes(i)) << i)
    }

    #[inline(always)]
    fn halve(self, upper: &[u8; 2 * HALVED], lower: &[u8; 2 * HALVED]) -> [u8; HALVED] {
        let pair =
            |row: &[u8; 2 * HALVED], x: usize| u16::from(row[2 * x]) + u16::from(row[2 * x + 1]);
        std::array::from_fn(|x| ((pair(upper, x) + pair(lower, x) + 2) >> 2) as u8)
    }
}

impl StripKernels for Portable {
    /// Bytes, with the alignment that lanes of 16 bits need.
    type Pixels = [u16; STRIP / 2];
    /// One sum for each column, so that adding a row needs no shuffle.
    type Sums = [u16; STRIP];
    type Keys = [u64; 4];

    #[inline(always)]
    fn half_groups(self, pixels: Self::Pixels, right: bool) -> Self::Pixels {
        std::array::from_fn(|x| if (x & 2 != 0) == right { pixels[x] } else { 0 })
    }

    #[inline(always)]
    fn no_sums(self) -> Self::Sums {
        [0; STRIP]
    }

    #[inline(always)]
    fn add_sad(self, mut sums: Self::Sums, a: Self::Pixels, b: Self::Pixels) -> Self::Sums {
        let [a, b]: [[u8; STRIP]; 2] = cast([a, b]);
        for x in 0..STRIP {
            sums[x] = sums[x].wrapping_add(a[x].abs_diff(b[x]).into());
        }
        sums
    }

    #[inline(always)]
    fn widen<const SHIFT: i32>(self, sums: Self::Sums) -> Self::Keys {
        let total = |group: &[u16]| group.iter().map(|&sum| u32::from(sum)).sum::<u32>();
        std::array::from_fn(|lane| u64::from(total(&sums[8 * lane..][..8])) << SHIFT)
    }

    #[inline(always)]
    fn splat(self, value: u64) -> Self::Keys {
        [value; 4]
    }

    #[inline(always)]
    fn add(self, a: Self::Keys, b: Self::Keys) -> Self::Keys {
        std::array::from_fn(|lane| a[lane] + b[lane])
    }

    #[inline(always)]
    fn add_pairs(self, keys: Self::Keys) -> Self::Keys {
        std::array::from_fn(|lane| keys[lane] + keys[lane ^ 1])
    }

    #[inline(always)]
    fn min(self, a: Self::Keys, b: Self::Keys) -> Self::Keys {
        std::array::from_fn(|lane| a[lane].min(b[lane]))
    }
}
