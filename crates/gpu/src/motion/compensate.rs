//! Prediction and residual.

use macroblock_core::Result;
use macroblock_core::memory::Planes;
use macroblock_core::motion::Compensation;

use super::fields::Fields;
use super::kernels::Array;
use crate::executor::Extent;
use crate::kernel::{Binding, Kernel};
use crate::planes::{GpuPlanes, Image};

crate::parameters! {
    struct Compensate {
        plane: Image,
        made: Image,
        vectors: Array,
        /// How many times the plane was halved across and down.
        halvings: [u32; 2],
        residual: bool,
    }
}

/// A work-item makes four elements of a row.
static COMPENSATE: Kernel<Compensate> = Kernel::new(
    "compensate",
    macroblock_kernels::motion::COMPENSATE,
    macroblock_shaders::motion::COMPENSATE,
)
.bindings(&[
    Binding::read("currents"),
    Binding::read("references"),
    Binding::read("fields"),
    Binding::write("targets"),
])
.group(16, 4)
.trusted();

/// Starts `job`, whose sizes have been checked, into `slot` of `target`.
pub(super) fn compensate(
    fields: &Fields,
    job: &Compensation<'_>,
    target: &dyn Planes,
    slot: usize,
) -> Result<()> {
    let (gpu, shape) = (&fields.gpu, target.shape());
    let image =
        |planes: &dyn Planes| Image::new(planes.shape(), 8 * planes.shape().element.bytes() as u32);
    let parameters = Compensate {
        plane: image(job.reference.0),
        made: image(target),
        vectors: Array::new(Some(fields.plan.outputs()[0].vectors), 0),
        halvings: job.subsampling.shifts().into(),
        residual: job.current.is_some(),
    };
    let view = |(planes, slot)| GpuPlanes::on(gpu, planes).map(|planes| planes.slots().only(slot));
    let views = [
        view(job.current.unwrap_or(job.reference))?,
        view(job.reference)?,
        fields.slots.only(job.field),
        view((target, slot))?,
    ];
    let program = gpu.compile(&COMPENSATE, &[])?;
    let extent = Extent::items(&program, shape.width.div_ceil(4), shape.height);
    gpu.run(|launches| launches.launch(&program, &parameters, extent, &views))
}
