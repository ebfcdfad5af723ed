//! Planes that stay on a device.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, MutexGuard, PoisonError};

use macroblock_core::limits::check_slot;
use macroblock_core::memory::{HostPlanes, PlaneShape, Planes};
use macroblock_core::{Backend, Element, Error, Plane, PlaneMut, Result};
use macroblock_threads::Threads;

use crate::Engine;

/// Numbered planes of one size on the engine's [device](Engine::device).
///
/// Work on them is queued and runs in order. If the device is lost they are lost with it: unlike
/// blocking calls and streams, they do not fall back.
pub struct DevicePlanes<T = u8> {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) planes: Box<dyn Planes>,
    threads: Threads,
    element: PhantomData<T>,
}

impl Engine {
    /// Allocates `slots` planes of zeros on the device.
    ///
    /// ```
    /// use macroblock::{Engine, Plane, PlaneBuf};
    ///
    /// let mut planes = Engine::new().device_planes::<u8>(2, 2, 4)?;
    /// planes.upload(3, &Plane::new(&[1, 2, 3, 4], 2, 2)?)?;
    /// let mut copy = PlaneBuf::new(2, 2)?;
    /// planes.download(3, &mut copy.as_plane_mut())?;
    /// assert_eq!(copy.data(), [1, 2, 3, 4]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The size or the number is zero or past the [limits](crate::limits), or the device has no room.
    pub fn device_planes<T: Element>(
        &self,
        width: usize,
        height: usize,
        slots: usize,
    ) -> Result<DevicePlanes<T>> {
        PlaneShape::new(width, height, T::TYPE).check_set(slots)?;
        let backend = self.shared.selector.resident();
        let planes = DevicePlanes::on(self, &backend, (width, height), slots)?;
        let mut used = self.resident_backends();
        if !used.iter().any(|other| Arc::ptr_eq(other, &backend)) {
            used.push(Arc::clone(&backend));
        }
        Ok(planes)
    }

    /// Waits for all work that has been started on resident planes and fields.
    ///
    /// # Errors
    /// The device failed. That includes one which the engine has since given up, the first time.
    pub fn finish(&self) -> Result<()> {
        let current = self.shared.selector.resident();
        let mut used = self.resident_backends();
        let earlier = Vec::from_iter(used.extract_if(.., |other| !Arc::ptr_eq(other, &current)));
        drop(used);
        earlier.iter().chain([&current]).try_for_each(|backend| backend.finish())
    }

    fn resident_backends(&self) -> MutexGuard<'_, Vec<Arc<dyn Backend>>> {
        self.shared.resident_backends.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Element> DevicePlanes<T> {
    pub(crate) fn on(
        engine: &Engine,
        backend: &Arc<dyn Backend>,
        (width, height): (usize, usize),
        slots: usize,
    ) -> Result<Self> {
        let planes = backend.planes(PlaneShape::new(width, height, T::TYPE), slots)?;
        let (backend, threads) = (Arc::clone(backend), engine.shared.threads.clone());
        Ok(Self { backend, planes, threads, element: PhantomData })
    }

    /// Elements in a row.
    pub fn width(&self) -> usize {
        self.planes.shape().width
    }

    /// Rows in a plane.
    pub fn height(&self) -> usize {
        self.planes.shape().height
    }

    /// The number of planes.
    pub fn slots(&self) -> usize {
        self.planes.count()
    }

    /// Starts to copy a plane to `slot`.
    ///
    /// # Errors
    /// There is no such slot, the sizes differ, or the device fails.
    pub fn upload(&mut self, slot: usize, plane: &Plane<'_, T>) -> Result<()> {
        self.check(slot, (plane.width(), plane.height()))?;
        upload(&self.threads, &mut *self.planes, slot, plane)
    }

    /// Waits for the work that writes `slot`, and copies the plane to the host.
    ///
    /// # Errors
    /// There is no such slot, the sizes differ, or the device fails.
    pub fn download(&self, slot: usize, target: &mut PlaneMut<'_, T>) -> Result<()> {
        self.check(slot, (target.width(), target.height()))?;
        self.planes.download(slot, &mut target.as_bytes_mut())
    }

    /// Checks that `slot` exists, and that the planes have the expected size.
    pub(crate) fn check(&self, slot: usize, size: (usize, usize)) -> Result<()> {
        check_slot("plane", slot, self.slots())?;
        check_size((self.width(), self.height()), size)
    }

    pub(crate) fn check_backend(&self, backend: &Arc<dyn Backend>) -> Result<()> {
        if !Arc::ptr_eq(&self.backend, backend) {
            return Err(Error::invalid("the planes are on another device"));
        }
        Ok(())
    }
}

impl<T> fmt::Debug for DevicePlanes<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, device) = (self.planes.shape(), self.backend.info());
        write!(f, "DevicePlanes({} of {shape:?} on {device})", self.planes.count())
    }
}

/// Copies a plane to a slot, using the pool for the part that happens on the host.
pub(crate) fn upload<T: Element>(
    threads: &Threads,
    planes: &mut dyn Planes,
    slot: usize,
    plane: &Plane<'_, T>,
) -> Result<()> {
    let is_on_host = is_on_host(planes);
    threads.stage_plane(&plane.as_bytes(), &mut planes.staging(slot)?, is_on_host)?;
    planes.upload(slot)
}

pub(crate) fn is_on_host(planes: &dyn Planes) -> bool {
    (planes as &dyn Any).is::<HostPlanes>()
}

pub(crate) fn check_size(found: (usize, usize), expected: (usize, usize)) -> Result<()> {
    if found != expected {
        let message = format!(
            "a {}x{} plane does not match one of {}x{}",
            found.0, found.1, expected.0, expected.1
        );
        return Err(Error::invalid(message));
    }
    Ok(())
}
