//! Vectors, and a value for each cell.

use std::ops::{Add, Mul, Sub};

use macroblock_core::Result;
use macroblock_core::memory::refill;
use macroblock_threads::Threads;

/// A place, or the way from one to another.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Xy(pub(super) i32, pub(super) i32);

/// Left, right, up, down, and then the corners row after row.
pub(super) const STEPS: [Xy; 8] =
    [Xy(-1, 0), Xy(1, 0), Xy(0, -1), Xy(0, 1), Xy(-1, -1), Xy(1, -1), Xy(-1, 1), Xy(1, 1)];

/// Shifts right, rounding halves up.
#[inline(always)]
pub(super) fn rounded(value: i32, bits: u32) -> i32 {
    (value + (1 << bits >> 1)) >> bits
}

impl Xy {
    pub(super) const ZERO: Self = Self(0, 0);

    #[inline(always)]
    pub(super) fn rounded(self, bits: u32) -> Self {
        Self(rounded(self.0, bits), rounded(self.1, bits))
    }

    #[inline(always)]
    pub(super) fn length(self) -> i32 {
        self.0.abs() + self.1.abs()
    }

    #[inline(always)]
    pub(super) fn limited(self, limit: i32) -> Self {
        Self(self.0.max(-limit).min(limit), self.1.max(-limit).min(limit))
    }

    /// The median of each component.
    #[inline(always)]
    pub(super) fn median(self, b: Self, c: Self) -> Self {
        let median = |a: i32, b: i32, c: i32| a.min(b).max(a.max(b).min(c));
        Self(median(self.0, b.0, c.0), median(self.1, b.1, c.1))
    }
}

impl Add for Xy {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Xy {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul<i32> for Xy {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: i32) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

/// Row after row.
pub(super) struct Cells<T> {
    pub(super) values: Vec<T>,
    pub(super) size: Xy,
}

impl<T: Clone + Default + Send> Cells<T> {
    pub(super) fn new((across, down): (usize, usize)) -> Result<Self> {
        let mut values = Vec::new();
        refill(&mut values, std::iter::repeat_n(T::default(), across * down))?;
        Ok(Self { values, size: Xy(across as i32, down as i32) })
    }

    /// The index of the nearest cell.
    #[inline(always)]
    pub(super) fn index(&self, Xy(x, y): Xy) -> usize {
        (y.max(0).min(self.size.1 - 1) * self.size.0 + x.max(0).min(self.size.0 - 1)) as usize
    }

    #[inline(always)]
    pub(super) fn at(&self, cell: Xy) -> &T {
        &self.values[self.index(cell)]
    }

    /// Calls `work` with the number of each row and its values, side by side.
    pub(super) fn fill(&mut self, threads: &Threads, work: impl Fn(i32, &mut [T]) + Sync) {
        threads
            .for_each_chunk(&mut self.values, self.size.0 as usize, |y, row| work(y as i32, row));
    }
}
