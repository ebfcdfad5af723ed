//! Working on an application's own device.

#[cfg(feature = "opencl")]
pub mod opencl;
#[cfg(feature = "wgpu-31")]
pub mod wgpu_31;

use std::sync::Arc;

use macroblock_core::limits::check_slot;
use macroblock_core::{Backend, Element, Error, Result};
use macroblock_gpu::motion::Fields;
use macroblock_gpu::{DeviceRows, Gpu, GpuBackend, GpuPlanes};
use macroblock_threads::Threads;

use crate::drivers::Drivers;
use crate::select::{Events, Selector, work};
use crate::{DevicePlanes, Engine, MotionSearch};

/// One of the arrays of a motion field. Each has four bytes for each block, row after row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldArray {
    /// Two `i16`: x and y in quarter pixels. As a texture, `Rg16Sint`.
    Vectors,
    /// A `u32`; see [`MotionField::costs`](crate::MotionField::costs).
    Costs,
    /// A `u32`; see [`MotionField::zero_costs`](crate::MotionField::zero_costs).
    ZeroCosts,
    /// A `u32`; see [`MotionField::textures`](crate::MotionField::textures).
    Textures,
    /// A `u32`; see [`MotionField::inconsistencies`](crate::MotionField::inconsistencies).
    Inconsistencies,
}

impl FieldArray {
    /// The device that holds `field`, and where this array of it lies there.
    fn locate(self, search: &MotionSearch, field: usize) -> Result<(&Gpu, DeviceRows<'_>)> {
        let fields = Fields::of(search.searcher())?;
        check_slot("field", field, fields.slots.count())?;
        let output = fields.plan.outputs()[0];
        let first = match self {
            Self::Vectors => output.vectors.offset,
            Self::Costs => output.costs,
            Self::ZeroCosts => output.zero_costs,
            Self::Textures => output.textures,
            Self::Inconsistencies => output
                .inconsistencies
                .ok_or_else(|| Error::invalid("the search has no consistency check"))?,
        };
        Ok((&fields.gpu, fields.rows(field, first, output.vectors.grid)))
    }
}

/// The device that holds `planes`, and where `slot` lies there.
fn locate_plane<T: Element>(
    planes: &DevicePlanes<T>,
    slot: usize,
) -> Result<(&Gpu, DeviceRows<'_>)> {
    check_slot("plane", slot, planes.slots())?;
    let planes = planes.planes.downcast::<GpuPlanes>()?;
    Ok((planes.gpu(), planes.rows(slot)))
}

/// An engine that gives all work to the backend that `open` makes for its threads. As with any GPU,
/// the IDCT and the searches are tested at once, and other operations on their first use.
fn tested_engine(open: impl FnOnce(Threads) -> Result<GpuBackend>) -> Result<Engine> {
    let threads = Threads::new(0);
    let backend: Arc<dyn Backend> = Arc::new(open(threads.clone())?);
    let drivers = Drivers::new(None, None, threads.clone());
    let selector = Selector::fixed(Arc::clone(&backend), Some(drivers), Events::default());
    for kind in [&work::IDCT, &work::EXHAUSTIVE_SEARCH] {
        selector.test(&backend, kind).map_err(|error| error.context(backend.info()))?;
    }
    Ok(Engine::assemble(selector, threads))
}
