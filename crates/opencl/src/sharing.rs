//! Copies between the backend's memory and an application's buffers, on the application's queue.
//! The `macroblock::opencl` module is the public face of this.

use macroblock_core::memory::{Planes, Way};
use macroblock_core::motion::{Grid, Guarded, Searcher};
use macroblock_core::{ErrorKind, Result};

use crate::cl::Rows;
pub use crate::cl::{SharedBuffer, SharedQueue};
use crate::device::Device;
use crate::planes::ClPlanes;
use crate::searcher::ClSearcher;
use crate::{OpenCl, discovery};

/// The backend whose kernels run on an application's queue.
pub fn backend(SharedQueue { queue, context }: SharedQueue) -> Result<OpenCl> {
    let found = discovery::describe(context.device())?;
    match found.problem {
        Some(problem) => Err(problem.into_error(ErrorKind::Unavailable)),
        None => Device::new(&found, context, queue).map(OpenCl::on),
    }
}

/// Starts to copy between a slot, which exists, and a buffer.
pub fn copy_plane(planes: &dyn Planes, slot: usize, way: Way, other: &SharedBuffer) -> Result<()> {
    let planes = planes.downcast::<ClPlanes>()?;
    let size = [planes.shape().row_bytes(), planes.shape().height];
    let other = other.rows(&planes.device.context, size)?;
    let own =
        (planes.buffer(), Rows { offset: slot * planes.slot_pitch(), pitch: planes.row_pitch() });
    let (source, target) = if way == Way::In { (other, own) } else { (own, other) };
    planes.using([slot], || planes.device.compute.copy_rows(source, target, size))
}

/// Starts to copy a word for each block of `grid`, from word `first` of a field that exists.
pub fn copy_array(
    searcher: &dyn Searcher,
    field: usize,
    (first, grid): (usize, Grid),
    target: &SharedBuffer,
) -> Result<()> {
    let searcher = Guarded::<ClSearcher>::inside(searcher)?;
    let ((buffer, start), size) = (searcher.locate(field), [4 * grid.columns, grid.rows]);
    let own = (buffer, Rows { offset: start + 4 * first, pitch: size[0] });
    let Device { compute, context, .. } = &*searcher.device;
    compute.copy_rows(own, target.rows(context, size)?, size)?;
    compute.flush()
}
