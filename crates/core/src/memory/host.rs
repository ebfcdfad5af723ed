//! Planes in host memory, for backends that compute there.

use std::sync::Arc;

use super::{CopyPlane, PlaneShape, Planes, zeroed};
use crate::{Element, Error, ErrorKind, Plane, PlaneMut, Result, limits};

/// Rows of a [`HostPlane`] start on a cache line.
const ROW_ALIGNMENT: usize = 64;

/// One of the [`HostPlanes`], inside a margin that repeats its edge elements.
#[derive(Debug)]
pub struct HostPlane {
    storage: Vec<u8>,
    /// Where the aligned part of `storage` starts.
    start: usize,
    stride: usize,
    margin: usize,
    shape: PlaneShape,
}

impl Clone for HostPlane {
    fn clone(&self) -> Self {
        let mut storage = self.storage.clone();
        let start = aligned_start(&storage);
        storage.copy_within(self.start..self.start + self.storage.len() - ROW_ALIGNMENT, start);
        Self { storage, start, ..*self }
    }
}

fn aligned_start(storage: &[u8]) -> usize {
    storage.as_ptr().addr().wrapping_neg() % ROW_ALIGNMENT
}

impl HostPlane {
    /// A plane of zeros with `margin` elements on each side.
    ///
    /// # Errors
    /// Memory ran out.
    #[doc(hidden)]
    pub fn new(shape: PlaneShape, margin: usize) -> Result<Self> {
        let row_bytes = (shape.width + 2 * margin) * shape.element.bytes();
        // An odd number of cache lines spreads a column of rows over all cache sets.
        let stride = (row_bytes.div_ceil(ROW_ALIGNMENT) | 1) * ROW_ALIGNMENT;
        let bytes = stride.saturating_mul(shape.height + 2 * margin);
        let storage: Vec<u8> = zeroed(bytes.saturating_add(ROW_ALIGNMENT))?;
        Ok(Self { start: aligned_start(&storage), storage, stride, margin, shape })
    }

    /// Elements around the plane on each side.
    pub fn margin(&self) -> usize {
        self.margin
    }

    /// The plane with its margin. `T` is the element type, or `u8` for bytes.
    ///
    /// # Errors
    /// The rows are no whole number of `T`.
    pub fn padded<T: Element>(&self) -> Result<Plane<'_, T>> {
        self.view(self.margin)
    }

    /// The plane without its margin. `T` is the element type, or `u8` for bytes.
    ///
    /// # Errors
    /// The rows are no whole number of `T`.
    pub fn plane<T: Element>(&self) -> Result<Plane<'_, T>> {
        self.view(0)
    }

    /// The plane, for writing. Call [`extend_edges`](Self::extend_edges) afterwards.
    ///
    /// # Errors
    /// The rows are no whole number of `T`.
    pub fn plane_mut<T: Element>(&mut self) -> Result<PlaneMut<'_, T>> {
        let (first, shape) = (self.corner(0), self.shape);
        let bytes = &mut self.storage[first..];
        PlaneMut::with_stride(bytes, shape.row_bytes(), shape.height, self.stride)?.cast()
    }

    /// Fills the margin from the plane's edges.
    pub fn extend_edges(&mut self) {
        match self.shape.element.bytes() {
            1 => self.extend_rows::<1>(),
            2 => self.extend_rows::<2>(),
            _ => self.extend_rows::<4>(),
        }
        let (stride, margin, height) = (self.stride, self.margin, self.shape.height);
        let rows = &mut self.storage[self.start..];
        for y in 0..margin {
            rows.copy_within(margin * stride..(margin + 1) * stride, y * stride);
            let last = (margin + height - 1) * stride;
            rows.copy_within(last..last + stride, last + (y + 1) * stride);
        }
    }

    fn extend_rows<const BYTES: usize>(&mut self) {
        let (margin, width) = (self.margin, self.shape.width);
        let rows = self.storage[self.start + margin * self.stride..].chunks_mut(self.stride);
        for row in rows.take(self.shape.height) {
            let row = row.as_chunks_mut::<BYTES>().0;
            let (first, last) = (row[margin], row[margin + width - 1]);
            row[..margin].fill(first);
            row[margin + width..][..margin].fill(last);
        }
    }

    /// The offset of the element `border` above and left of the plane's first.
    fn corner(&self, border: usize) -> usize {
        self.start + (self.margin - border) * (self.stride + self.shape.element.bytes())
    }

    fn view<T: Element>(&self, border: usize) -> Result<Plane<'_, T>> {
        let row_bytes = (self.shape.width + 2 * border) * self.shape.element.bytes();
        let height = self.shape.height + 2 * border;
        let bytes = &self.storage[self.corner(border)..][..(height - 1) * self.stride + row_bytes];
        let data = bytemuck::try_cast_slice(bytes)
            .map_err(|_| Error::invalid("the plane holds another type of element"))?;
        Plane::with_stride(data, row_bytes / size_of::<T>(), height, self.stride / size_of::<T>())
    }
}

/// [`Planes`] for backends that compute in host memory. Each plane is its own staging memory.
#[derive(Debug)]
pub struct HostPlanes {
    shape: PlaneShape,
    planes: Vec<Arc<HostPlane>>,
}

impl HostPlanes {
    /// `count` planes of zeros, each with `margin` elements on each side.
    ///
    /// # Errors
    /// A size or the number is zero or past the [limits], or memory ran out.
    pub fn new(shape: PlaneShape, count: usize, margin: usize) -> Result<Self> {
        shape.check_set(count)?;
        if margin > limits::MAX_FRAME_SIDE {
            let message = format!("a margin of {margin} is wider than any frame");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let planes = (0..count).map(|_| HostPlane::new(shape, margin).map(Arc::new));
        Ok(Self { shape, planes: planes.collect::<Result<_>>()? })
    }

    /// The plane in `slot`.
    ///
    /// # Panics
    /// There is no such slot.
    pub fn slot(&self, slot: usize) -> &HostPlane {
        &self.planes[slot]
    }

    /// The plane in `slot`.
    ///
    /// # Panics
    /// There is no such slot.
    pub fn slot_mut(&mut self, slot: usize) -> &mut HostPlane {
        Arc::make_mut(&mut self.planes[slot])
    }

    /// All the planes, for work on several at once. Write to one through [`Arc::make_mut`].
    #[doc(hidden)]
    pub fn slots_mut(&mut self) -> &mut [Arc<HostPlane>] {
        &mut self.planes
    }

    /// The plane that is now in `slot`, for work that outlives a call. Writing to the slot while
    /// this is held takes a copy.
    #[doc(hidden)]
    pub fn share(&self, slot: usize) -> Arc<HostPlane> {
        Arc::clone(&self.planes[slot])
    }
}

impl Planes for HostPlanes {
    fn shape(&self) -> PlaneShape {
        self.shape
    }

    fn count(&self) -> usize {
        self.planes.len()
    }

    fn staging(&mut self, slot: usize) -> Result<PlaneMut<'_, u8>> {
        self.slot_mut(slot).plane_mut()
    }

    fn staged(&self, slot: usize) -> Option<Plane<'_, u8>> {
        self.planes[slot].plane().ok()
    }

    fn upload(&mut self, slot: usize) -> Result<()> {
        self.slot_mut(slot).extend_edges();
        Ok(())
    }

    fn download(&self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()> {
        target.copy_from(&self.planes[slot].plane()?)
    }

    fn collect_by(
        &mut self,
        slot: usize,
        target: &mut PlaneMut<'_, u8>,
        copy: CopyPlane<'_>,
    ) -> Result<()> {
        copy(&self.planes[slot].plane()?, target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ElementType;

    #[test]
    fn a_shared_plane_keeps_its_samples_when_its_slot_is_written() -> Result<()> {
        let mut planes = HostPlanes::new(PlaneShape::new(2, 1, ElementType::U8), 1, 1)?;
        (&mut planes as &mut dyn Planes).write(0, &Plane::new(&[1_u8, 2], 2, 1)?)?;
        let shared = planes.share(0);
        planes.staging(0)?.data_mut()[0] = 7;
        planes.upload(0)?;
        assert_eq!(shared.padded::<u8>()?.row(0), [1, 1, 2, 2]);
        assert_eq!(planes.slot(0).padded::<u8>()?.row(2), [7, 7, 2, 2]);
        Ok(())
    }
}
