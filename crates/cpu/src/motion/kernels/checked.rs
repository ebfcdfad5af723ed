//! Vectors from tiles and from blocks of a plane, with one bounds check for a whole block.

#![allow(unsafe_code)]

use super::Tile;
use crate::motion::rows::Rows;

/// A rectangle whose bounds have been checked once, for all the loads inside it.
#[derive(Clone, Copy)]
pub(super) struct Checked<'a, const WIDTH: usize, const HEIGHT: usize, const EXTRA: usize>(
    Rows<'a, u8>,
);

impl<'a, const WIDTH: usize, const HEIGHT: usize, const EXTRA: usize>
    Checked<'a, WIDTH, HEIGHT, EXTRA>
{
    /// Checks `WIDTH + EXTRA` by `HEIGHT + EXTRA` samples.
    #[inline(always)]
    pub(super) fn new(rows: Rows<'a, u8>) -> Self {
        // Strides come from planes in memory, so a small multiple of one cannot overflow.
        assert!((HEIGHT + EXTRA - 1) * rows.stride + WIDTH + EXTRA <= rows.data.len());
        Self(rows)
    }

    /// The assertion folds away, since `x` and `y` are known when loops are unrolled.
    #[inline(always)]
    pub(super) fn read<V: bytemuck::Pod>(self, x: usize, y: usize) -> V {
        assert!(x + size_of::<V>() <= WIDTH + EXTRA && y < HEIGHT + EXTRA);
        // SAFETY: the bytes lie in the rectangle that `new` checked, and any bytes are a `V`.
        unsafe { self.0.data.as_ptr().add(y * self.0.stride + x).cast::<V>().read_unaligned() }
    }
}

impl<const N: usize> Tile<N> {
    /// Vector number `index`, filled up with zeros if the tile is shorter.
    #[inline(always)]
    pub(super) fn vector<V: bytemuck::Pod>(&self, index: usize) -> V {
        let (mut vector, len) = (V::zeroed(), size_of::<V>().min(N * N));
        bytemuck::bytes_of_mut(&mut vector)[..len]
            .copy_from_slice(&self.0.as_flattened()[index * len..][..len]);
        vector
    }

    #[inline(always)]
    pub(super) fn set_vector<V: bytemuck::Pod>(&mut self, index: usize, vector: V) {
        let len = size_of::<V>().min(N * N);
        self.0.as_flattened_mut()[index * len..][..len]
            .copy_from_slice(&bytemuck::bytes_of(&vector)[..len]);
    }
}
