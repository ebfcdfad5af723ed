//! The words of one field, shared by the threads that work on it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use macroblock_core::motion::MotionVector;
use macroblock_core::motion::pass::Vectors;

/// A position in pixels, or a vector in quarter pixels, as (x, y).
pub(super) type Point = (i32, i32);

/// Relaxed atomics cost nothing here, and let rows be written without splitting each array. The
/// pool orders one pass after another.
#[derive(Clone, Copy)]
pub(super) struct Field<'a>(pub(super) &'a [AtomicU32]);

impl Field<'_> {
    #[inline(always)]
    pub(super) fn set(self, offset: usize, word: u32) {
        self.0[offset].store(word, Relaxed);
    }

    #[inline(always)]
    pub(super) fn set_vector(self, array: &Vectors, column: usize, row: usize, (x, y): Point) {
        let word = MotionVector::new(x as i16, y as i16).to_bits();
        self.set(array.offset + row * array.grid.columns + column, word);
    }

    #[inline(always)]
    pub(super) fn vector(self, array: &Vectors, (column, row): (usize, usize)) -> Point {
        let word = self.0[array.offset + row * array.grid.columns + column].load(Relaxed);
        let MotionVector { x, y } = MotionVector::from_bits(word);
        (x.into(), y.into())
    }

    /// The words at some columns of one row.
    #[inline(always)]
    pub(super) fn gather<const N: usize>(
        self,
        array: &Vectors,
        row: usize,
        columns: &[u32; N],
    ) -> [u32; N] {
        let (row, mut words) = (&self.0[array.offset + row * array.grid.columns..], [0; N]);
        for (word, &column) in words.iter_mut().zip(columns) {
            *word = row[column as usize].load(Relaxed);
        }
        words
    }

    pub(super) fn is_zero(self, array: &Vectors) -> bool {
        self.0[array.offset..][..array.grid.len()].iter().all(|word| word.load(Relaxed) == 0)
    }
}
