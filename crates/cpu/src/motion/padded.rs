//! Reading blocks at any position without clamping each sample.

use macroblock_core::memory::{HostPlane, PlaneShape};
use macroblock_core::{Element, ElementType, Error, ErrorKind, Result};

use super::kernels::{Kernels, Words};
use super::rows::Rows;

/// A margin for frames. It exceeds the largest block with what a kernel reads past it.
pub(super) const FRAME_MARGIN: usize = 80;
/// The same for the upper levels of a pyramid, whose blocks are small.
pub(super) const LEVEL_MARGIN: usize = 64;

/// The margin that planes of this shape need. Only samples are ever searched or moved.
pub(crate) fn margin_for(shape: PlaneShape) -> usize {
    if matches!(shape.element, ElementType::U8 | ElementType::U16) { FRAME_MARGIN } else { 0 }
}

/// Where a plane lies inside a margin that repeats its edges.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    margin: i32,
    width: i32,
    height: i32,
    stride: u32,
}

impl Frame {
    /// The width and the height of the plane itself.
    #[inline(always)]
    pub(super) fn size(self) -> (i32, i32) {
        (self.width, self.height)
    }

    /// Where the samples at (`x`, `y`) are, which may be anywhere. Up to a margin's width and height
    /// of them may be read: further out the plane no longer changes, so the position is clamped.
    #[inline(always)]
    pub(super) fn locate(self, x: i32, y: i32) -> u32 {
        let x = x.min(self.width).max(-self.margin).wrapping_add(self.margin) as u32;
        let y = y.min(self.height).max(-self.margin).wrapping_add(self.margin) as u32;
        y.wrapping_mul(self.stride).wrapping_add(x)
    }

    /// [`locate`](Self::locate) for each lane.
    #[inline(always)]
    pub(super) fn locate_all<K: Kernels>(self, kernels: K, x: K::Words, y: K::Words) -> K::Words {
        let least = kernels.all(-self.margin as u32);
        let x = x.signed_clamp(least, kernels.all(self.width as u32));
        let y = y.signed_clamp(least, kernels.all(self.height as u32));
        y.mul(kernels.all(self.stride)).add(x).add(kernels.all(self.locate(0, 0)))
    }
}

/// A plane with its margin.
#[derive(Clone, Copy)]
pub(super) struct Padded<'a, T> {
    data: &'a [T],
    pub(super) frame: Frame,
}

impl Padded<'_, u16> {
    /// The bits that are set in any sample.
    pub(super) fn used_bits(&self) -> u16 {
        let (width, height) = self.frame.size();
        let row =
            |y| self.block(0, y).row(0, width as usize).iter().fold(0, |all, bits| all | bits);
        (0..height).map(row).fold(0, |all, bits| all | bits)
    }
}

impl<'a, T: Element> Padded<'a, T> {
    pub(super) fn new(plane: &'a HostPlane) -> Result<Self> {
        let (padded, margin) = (plane.padded()?, plane.margin());
        if margin < LEVEL_MARGIN {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "the planes belong to another backend",
            ));
        }
        let frame = Frame {
            margin: margin as i32,
            width: (padded.width() - 2 * margin) as i32,
            height: (padded.height() - 2 * margin) as i32,
            stride: padded.stride() as u32,
        };
        Ok(Self { data: padded.data(), frame })
    }

    /// The samples at a place that [`Frame::locate`] gave.
    #[inline(always)]
    pub(super) fn at(&self, place: u32) -> Rows<'a, T> {
        Rows { data: &self.data[place as usize..], stride: self.frame.stride as usize }
    }

    /// Where the sample `down` rows below a place would be, also outside the plane.
    #[inline(always)]
    pub(super) fn address(&self, place: u32, down: usize) -> *const T {
        self.data.as_ptr().wrapping_add(place as usize + down * self.frame.stride as usize)
    }

    #[inline(always)]
    pub(super) fn block(&self, x: i32, y: i32) -> Rows<'a, T> {
        self.at(self.frame.locate(x, y))
    }
}
