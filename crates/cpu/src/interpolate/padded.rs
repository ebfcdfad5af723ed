//! Reading blocks anywhere in a plane, and comparing patches.

use bytemuck::{cast, pod_read_unaligned};
use macroblock_core::memory::{HostPlanes, Planes};
use macroblock_core::{Element, Error, Result};

use super::cells::Xy;
use crate::simd::Sads;

/// The side of the largest block that can be read.
const LARGEST_BLOCK: i32 = 48;

/// The rows that count of a 16x16 patch.
pub(super) type Patch = [[u8; 16]; 8];

/// A plane inside a margin that repeats its edges.
#[derive(Clone, Copy)]
pub(super) struct Padded<'a, T> {
    data: &'a [T],
    margin: i32,
    pub(super) stride: usize,
    pub(super) size: Xy,
}

impl<'a, T: Element> Padded<'a, T> {
    pub(super) fn pair(planes: &'a dyn Planes, slots: [usize; 2]) -> Result<[Self; 2]> {
        let (shape, planes) = (planes.shape(), planes.downcast::<HostPlanes>()?);
        let open = |slot| {
            let (padded, margin) = (planes.slot(slot).padded()?, planes.slot(slot).margin() as i32);
            if margin < LARGEST_BLOCK {
                return Err(Error::invalid("the planes belong to another backend"));
            }
            let size = Xy(shape.width as i32, shape.height as i32);
            Ok(Self { data: padded.data(), margin, stride: padded.stride(), size })
        };
        Ok([open(slots[0])?, open(slots[1])?])
    }

    /// The samples from a block's first on. Further out than its side, every block is the same.
    #[inline(always)]
    pub(super) fn block(&self, Xy(x, y): Xy) -> &'a [T] {
        let (x, y) =
            (x.max(-LARGEST_BLOCK).min(self.size.0), y.max(-LARGEST_BLOCK).min(self.size.1));
        &self.data[(y + self.margin) as usize * self.stride + (x + self.margin) as usize..]
    }

    /// How many pixels a corner lies outside the plane.
    #[inline(always)]
    pub(super) fn outside(&self, Xy(x, y): Xy) -> i32 {
        Xy(x - x.max(0).min(self.size.0), y - y.max(0).min(self.size.1)).length()
    }
}

impl Padded<'_, u8> {
    #[inline(always)]
    pub(super) fn patch(&self, centre: Xy) -> Patch {
        // A stride that is known to be small lets the compiler drop the checks of the rows.
        let step = 2 * (self.stride as u32 as usize);
        let (block, mut patch) = (&self.block(centre - Xy(8, 7))[..7 * step + 16], [[0; 16]; 8]);
        for (y, row) in patch.iter_mut().enumerate() {
            row.copy_from_slice(&block[y * step..y * step + 16]);
        }
        patch
    }

    /// The cost of `own` against the patch around `centre`.
    #[inline(always)]
    pub(super) fn cost<S: Sads>(&self, simd: S, own: &Patch, centre: Xy) -> i32 {
        let own: [[S::Raw; 2]; 2] = pod_read_unaligned(own.as_flattened());
        let [a, b, c, d]: [[i32; 8]; 4] = cast(self.patch(centre));
        simd.sad(own[0], [&a, &b]) + simd.sad(own[1], [&c, &d])
    }
}
