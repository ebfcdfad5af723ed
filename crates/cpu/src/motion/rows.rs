//! The view of samples that kernels read.

/// The samples from some corner on, to the end of their plane.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    pub(super) data: &'a [T],
    pub(super) stride: usize,
}

impl<'a, T> Rows<'a, T> {
    /// `N` samples from (`x`, `y`) on.
    #[inline(always)]
    pub(super) fn array<const N: usize>(&self, x: usize, y: usize) -> &'a [T; N] {
        &self.data[y * self.stride + x..][..N].as_chunks().0[0]
    }

    #[inline(always)]
    pub(super) fn row(&self, y: usize, len: usize) -> &'a [T] {
        &self.data[y * self.stride..][..len]
    }

    #[inline(always)]
    pub(super) fn offset(&self, x: usize, y: usize) -> Self {
        Self { data: &self.data[y * self.stride + x..], stride: self.stride }
    }
}
