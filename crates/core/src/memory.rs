//! Planes that live on a backend's device.

mod allocate;
mod host;

use std::any::Any;
use std::fmt;

#[doc(hidden)]
pub use self::allocate::{refill, reserve, zeroed};
pub use self::host::{HostPlane, HostPlanes};
use crate::{Element, ElementType, Error, FrameFormat, Plane, PlaneMut, Result, limits};

/// The size and element type of a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PlaneShape {
    /// Elements in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The type of an element.
    pub element: ElementType,
}

impl PlaneShape {
    /// A shape with the given parts.
    pub fn new(width: usize, height: usize, element: ElementType) -> Self {
        Self { width, height, element }
    }

    /// Bytes in a row, without padding.
    pub fn row_bytes(self) -> usize {
        self.width.saturating_mul(self.element.bytes())
    }

    /// Checks a set of `count` such planes against the [limits].
    #[doc(hidden)]
    pub fn check_set(self, count: usize) -> Result<()> {
        limits::check_plane_size(self.width, self.height).and(limits::check_slots(count))
    }
}

impl From<FrameFormat> for PlaneShape {
    fn from(format: FrameFormat) -> Self {
        Self::new(format.width(), format.height(), format.element())
    }
}

/// Copies one plane on the host to another.
#[doc(hidden)]
pub type CopyPlane<'a> = &'a dyn Fn(&Plane<'_, u8>, &mut PlaneMut<'_, u8>) -> Result<()>;

/// Numbered planes of one shape on a device.
///
/// Calls may return before the device has done the work, but they take effect in the order in
/// which they were made, together with the operations that use the planes. Callers pass valid
/// slots only, and another may panic. Host views are bytes: [`PlaneShape::row_bytes`] wide, and aligned for the element.
/// An error means that the device failed.
pub trait Planes: Any + Send + Sync {
    /// The shape of each plane.
    fn shape(&self) -> PlaneShape;

    /// The number of planes.
    fn count(&self) -> usize;

    /// The host memory that [`upload`](Self::upload) sends to `slot`, pinned where the device
    /// gains from that. Waits until the last upload from it is over.
    fn staging(&mut self, slot: usize) -> Result<PlaneMut<'_, u8>>;

    /// What was last written to [`staging`](Self::staging), without calling the driver. A stream
    /// rescues its frames from a lost device with this.
    fn staged(&self, slot: usize) -> Option<Plane<'_, u8>>;

    /// Starts to copy the staging memory of `slot` to the device.
    fn upload(&mut self, slot: usize) -> Result<()>;

    /// Waits for the work that writes `slot`, and copies the plane to the host.
    fn download(&self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()>;

    /// Starts the copy that the next [`collect`](Self::collect) of `slot` waits for, if the device
    /// gains from that. The slot must not be written in between.
    fn prefetch(&mut self, _slot: usize) -> Result<()> {
        Ok(())
    }

    /// Like [`download`](Self::download), after a [`prefetch`](Self::prefetch).
    fn collect(&mut self, slot: usize, target: &mut PlaneMut<'_, u8>) -> Result<()> {
        self.download(slot, target)
    }

    /// The same, where `copy` may be asked to do the part of the copying that is on the host.
    #[doc(hidden)]
    fn collect_by(
        &mut self,
        slot: usize,
        target: &mut PlaneMut<'_, u8>,
        _copy: CopyPlane<'_>,
    ) -> Result<()> {
        self.collect(slot, target)
    }
}

impl dyn Planes {
    /// Copies `plane` to `slot`, through its staging memory.
    ///
    /// # Errors
    /// The sizes differ, or the device fails.
    pub fn write<T: Element>(&mut self, slot: usize, plane: &Plane<'_, T>) -> Result<()> {
        self.staging(slot)?.copy_from(&plane.as_bytes())?;
        self.upload(slot)
    }

    /// Recovers a backend's own type.
    ///
    /// # Errors
    /// The planes are of another type.
    pub fn downcast<P: Planes>(&self) -> Result<&P> {
        (self as &dyn Any).downcast_ref().ok_or_else(foreign_planes)
    }

    /// Recovers a backend's own type.
    ///
    /// # Errors
    /// The planes are of another type.
    pub fn downcast_mut<P: Planes>(&mut self) -> Result<&mut P> {
        (self as &mut dyn Any).downcast_mut().ok_or_else(foreign_planes)
    }
}

impl fmt::Debug for dyn Planes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Planes({} of {:?})", self.count(), self.shape())
    }
}

fn foreign_planes() -> Error {
    Error::invalid("the planes belong to another backend")
}
