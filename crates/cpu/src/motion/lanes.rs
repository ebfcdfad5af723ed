//! Neighbouring blocks of one row, one in each lane of some arrays.
//!
//! Passes take all lanes through each candidate together. So their bookkeeping is loops that the
//! compiler vectorises, and no block waits for its own last result.

#![allow(clippy::needless_range_loop, reason = "many arrays share the index of the lane")]

use macroblock_core::motion::MotionVector;
use macroblock_core::motion::pass::Vectors;

use super::field::{Field, Point};

pub(super) const LANES: usize = 32;
pub(super) type Lanes<T> = [T; LANES];

/// A position or a vector for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Points {
    pub(super) x: Lanes<i32>,
    pub(super) y: Lanes<i32>,
}

impl Points {
    pub(super) const ZERO: Self = Self { x: [0; LANES], y: [0; LANES] };

    /// Packed vectors, times `scale`.
    #[inline(always)]
    pub(super) fn unpack(words: &Lanes<u32>, scale: i32) -> Self {
        let mut vectors = Self::ZERO;
        for i in 0..LANES {
            let MotionVector { x, y } = MotionVector::from_bits(words[i]);
            vectors.x[i] = i32::from(x).wrapping_mul(scale);
            vectors.y[i] = i32::from(y).wrapping_mul(scale);
        }
        vectors
    }

    #[inline(always)]
    pub(super) fn pack(&self) -> Lanes<u32> {
        let mut words = [0; LANES];
        for i in 0..LANES {
            words[i] = (self.y[i] << 16 | self.x[i] & 0xFFFF) as u32;
        }
        words
    }

    /// Each point plus `offset`, rounded down to a multiple of `precision`.
    #[inline(always)]
    pub(super) fn moved(mut self, offset: Point, precision: i32) -> Self {
        for i in 0..LANES {
            self.x[i] = self.x[i].wrapping_add(offset.0) & -precision;
            self.y[i] = self.y[i].wrapping_add(offset.1) & -precision;
        }
        self
    }

    #[inline(always)]
    pub(super) fn limited(mut self, limit: i32) -> Self {
        for i in 0..LANES {
            self.x[i] = self.x[i].min(limit).max(-limit);
            self.y[i] = self.y[i].min(limit).max(-limit);
        }
        self
    }
}

/// Up to [`LANES`] blocks of an array. Lanes past `len` are worked on, but never scored or stored.
pub(super) struct Group<'a> {
    field: Field<'a>,
    level: u32,
    /// Of the first block in the array.
    index: usize,
    pub(super) len: usize,
    pub(super) centers: Points,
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
            let x = std::array::from_fn(|i| (x + i * block.width() + block.width() / 2) as i32);
            let centers = Points { x, y: [(y + block.height() / 2) as i32; LANES] };
            let (index, len) = (row * grid.columns + first, LANES.min(grid.columns - first));
            Self { field, level, index, len, centers }
        })
    }

    /// A bit for each lane that holds a block.
    #[inline(always)]
    pub(super) fn lanes(&self) -> u32 {
        u32::MAX >> (LANES - self.len)
    }

    /// The vectors of `array` at `tap` from each block's own cell, scaled to the blocks' level.
    #[inline(always)]
    pub(super) fn gather(&self, array: &Vectors, tap: Point, negate: bool) -> Points {
        let (grid, up) = (&array.grid, array.level - self.level);
        let row = grid.cell_at(0, self.centers.y[0] >> up).1 as i32 + tap.1;
        let row = row.min(grid.rows as i32 - 1).max(0) as usize;
        let (shift, last) = (up + grid.block.width().ilog2(), grid.columns as i32 - 1);
        let mut columns = [0; LANES];
        for i in 0..LANES {
            let own = (self.centers.x[i] >> shift).wrapping_sub(grid.first_column as i32);
            columns[i] = own.min(last).max(0).wrapping_add(tap.0).min(last).max(0) as u32;
        }
        Points::unpack(
            &self.field.gather(array, row, &columns),
            if negate { -1 << up } else { 1 << up },
        )
    }

    /// Writes a word for each block to the array that starts at `offset`.
    #[inline(always)]
    pub(super) fn store(&self, offset: usize, words: &Lanes<u32>) {
        for (index, &word) in (offset + self.index..).zip(&words[..self.len]) {
            self.field.set(index, word);
        }
    }
}
