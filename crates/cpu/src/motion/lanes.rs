//! Neighbouring blocks of one row, one in each lane of some [`Words`].
//!
//! Passes take all lanes through each candidate together. So their bookkeeping is vector
//! arithmetic, and no block waits for its own last result.

use macroblock_core::motion::pass::Vectors;
use macroblock_core::motion::{BlockSize, MotionVector};

use super::field::{Field, Point};
use super::kernels::{Kernels, LANES, Lanes, Words};

const LANE_NUMBERS: Lanes<u32> = {
    let (mut numbers, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        numbers[lane] = lane as u32;
        lane += 1;
    }
    numbers
};

/// The same packed vector in every lane.
#[inline(always)]
pub(super) fn all_vectors<K: Kernels>(kernels: K, (x, y): Point) -> K::Words {
    kernels.all(MotionVector::new(x as i16, y as i16).to_bits())
}

/// Each component rounded to the nearest multiple of `precision`, halves up.
#[inline(always)]
pub(super) fn rounded<K: Kernels>(kernels: K, vectors: K::Words, precision: i32) -> K::Words {
    let halves = all_vectors(kernels, (precision / 2, precision / 2));
    vectors.add_pairs(halves).and(all_vectors(kernels, (-precision, -precision)))
}

/// The positions of the set bits.
pub(super) struct Bits(pub(super) u32);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = std::num::NonZeroU32::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(position as usize)
    }
}

/// Up to [`LANES`] blocks of an array. Lanes past `len` are worked on, but never scored or stored.
pub(super) struct Group<'a> {
    field: Field<'a>,
    level: u32,
    /// Of the first block in the array.
    index: usize,
    pub(super) len: usize,
    /// Of the first block.
    center: Point,
    block: BlockSize,
}

impl<'a> Group<'a> {
    /// The groups of one row of `array`.
    #[inline(always)]
    pub(super) fn of_row(
        field: Field<'a>,
        array: &Vectors,
        row: usize,
    ) -> impl Iterator<Item = Self> {
        let (grid, level) = (array.grid, array.level);
        (0..grid.columns).step_by(LANES).map(move |first| {
            let ((x, y), block) = (grid.corner(first, row), grid.block);
            let center = ((x + block.width() / 2) as i32, (y + block.height() / 2) as i32);
            let (index, len) = (row * grid.columns + first, LANES.min(grid.columns - first));
            Self { field, level, index, len, center, block }
        })
    }

    /// A bit for each lane that holds a block.
    #[inline(always)]
    pub(super) fn lanes(&self) -> u32 {
        u32::MAX >> (LANES - self.len)
    }

    #[inline(always)]
    pub(super) fn center(&self, lane: usize) -> Point {
        (self.center.0 + (lane * self.block.width()) as i32, self.center.1)
    }

    /// The x of each block's centre.
    #[inline(always)]
    pub(super) fn centers<K: Kernels>(&self, kernels: K) -> K::Words {
        let offsets = kernels.words(LANE_NUMBERS).shift_left(self.block.width().ilog2());
        offsets.add(kernels.all(self.center.0 as u32))
    }

    /// A mask of the lanes whose vector leads to a target inside a plane of this size.
    #[inline(always)]
    pub(super) fn stay<K: Kernels>(&self, kernels: K, vectors: K::Words, plane: Point) -> K::Words {
        let (width, height) = (self.block.width() as i32, self.block.height() as i32);
        let centers = self.centers(kernels);
        let x = centers.min(centers.add(kernels.all((plane.0 - width / 2) as u32)).shift_right(1));
        let y = self.center.1.min((self.center.1 - height / 2 + plane.1) >> 1);
        let x = x.add(vectors.shift_left(16).signed_shift_right(18));
        let y = kernels.all(y as u32).add(vectors.signed_shift_right(18));
        // Taken as unsigned, a negative position is too large.
        kernels.all(plane.0 as u32 - 1).at_least(x).and(kernels.all(plane.1 as u32 - 1).at_least(y))
    }

    /// The vectors of `array` at `tap` from each block's own cell, scaled to the blocks' level.
    #[inline(always)]
    pub(super) fn gather<K: Kernels>(
        &self,
        kernels: K,
        array: &Vectors,
        tap: Point,
        negate: bool,
    ) -> K::Words {
        let (grid, up) = (&array.grid, array.level - self.level);
        let row = grid.cell_at(0, self.center.1 >> up).1 as i32 + tap.1;
        let row = self.field.row(array, row.min(grid.rows as i32 - 1).max(0) as usize);
        let (first, last) = (kernels.all(0), kernels.all(grid.columns as u32 - 1));
        let cells = self.centers(kernels).shift_right(up + grid.block.width().ilog2());
        let own = cells.add(kernels.all((grid.first_column as u32).wrapping_neg()));
        let columns = own.signed_clamp(first, last).add(kernels.all(tap.0 as u32));
        let mut words = columns.signed_clamp(first, last).to_array();
        row.look_up(&mut words);
        let scale = if negate { -1 << up } else { 1 << up };
        kernels.words(words).mul_pairs(all_vectors(kernels, (scale, scale)))
    }

    /// Writes a word for each block to the array that starts at `offset`.
    #[inline(always)]
    pub(super) fn store(&self, offset: usize, words: &Lanes<u32>) {
        self.field.set_all(offset + self.index, &words[..self.len]);
    }
}
