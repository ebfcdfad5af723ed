//! The words of one field, shared by the threads that work on it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use macroblock_core::motion::MotionVector;
use macroblock_core::motion::pass::Vectors;

use super::kernels::Lanes;

/// A position in pixels, or a vector in quarter pixels, as (x, y).
pub(super) type Point = (i32, i32);

#[inline(always)]
pub(super) fn unpacked(word: u32) -> Point {
    let MotionVector { x, y } = MotionVector::from_bits(word);
    (x.into(), y.into())
}

/// Relaxed atomics cost nothing here, and let rows be written without splitting each array. The
/// pool orders one pass after another.
#[derive(Clone, Copy)]
pub(super) struct Field<'a>(pub(super) &'a [AtomicU32]);

impl Field<'_> {
    #[inline(always)]
    pub(super) fn get(self, offset: usize) -> u32 {
        self.0[offset].load(Relaxed)
    }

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
        unpacked(self.get(array.offset + row * array.grid.columns + column))
    }

    #[inline(always)]
    pub(super) fn set_all(self, offset: usize, words: &[u32]) {
        for (slot, &word) in self.0[offset..][..words.len()].iter().zip(words) {
            slot.store(word, Relaxed);
        }
    }

    #[inline(always)]
    pub(super) fn row(self, array: &Vectors, row: usize) -> Self {
        Self(&self.0[array.offset + row * array.grid.columns..])
    }

    /// Replaces each offset by the word there. Inlined, this would move single lanes of registers.
    #[inline(never)]
    pub(super) fn look_up(self, offsets: &mut Lanes<u32>) {
        for offset in offsets {
            *offset = self.0[*offset as usize].load(Relaxed);
        }
    }

    pub(super) fn is_zero(self, array: &Vectors) -> bool {
        self.0[array.offset..][..array.grid.len()].iter().all(|word| word.load(Relaxed) == 0)
    }
}
