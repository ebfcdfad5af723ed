//! Warping a plane by flow or by a matrix.

use macroblock_core::Result;
use macroblock_core::flow::{FixedMatrix, Mapping, WarpJob};
use macroblock_core::memory::Planes;

use crate::executor::Extent;
use crate::gpu::Gpu;
use crate::kernel::{Binding, Kernel};
use crate::planes::{GpuPlanes, Image, row_pitch};

crate::parameters! {
    #[derive(Default)]
    struct Warp {
        source: Image,
        made: Image,
        /// Words in a row of the vectors, or 0 for a matrix.
        flow_pitch: i32,
        /// How many times the plane was halved across and down.
        halvings: [u32; 2],
        /// The rows of the matrix, in its two parts.
        high_x: [i32; 3],
        high_y: [i32; 3],
        low_x: [i32; 3],
        low_y: [i32; 3],
    }
}

/// A work-item makes four samples of a row.
static WARP: Kernel<Warp> =
    Kernel::new("warp", macroblock_kernels::flow::WARP, macroblock_shaders::flow::WARP)
        .bindings(&[Binding::read("sources"), Binding::read("vectors"), Binding::write("targets")])
        .group(16, 8)
        .constants(&[("LOW_BITS", FixedMatrix::LOW_BITS as i64)])
        .trusted();

/// Starts `job`, which has been checked, into `slot` of `target`.
pub(super) fn warp(gpu: &Gpu, job: &WarpJob<'_>, target: &dyn Planes, slot: usize) -> Result<()> {
    let [source, made] =
        [job.source.0, target].map(|planes| Image::new(planes.shape(), job.bit_depth));
    let plain = Warp { source, made, ..Warp::default() };
    let (parameters, vectors) = match job.mapping {
        Mapping::Flow(vectors, subsampling) => {
            let flow_pitch = (row_pitch(vectors.0.shape()) / 4) as i32;
            (Warp { flow_pitch, halvings: subsampling.shifts().into(), ..plain }, vectors)
        }
        Mapping::Matrix(matrix) => {
            let ([high_x, high_y], [low_x, low_y]) = (matrix.high(), matrix.low());
            (Warp { high_x, high_y, low_x, low_y, ..plain }, job.source)
        }
    };
    let view = |(planes, slot)| GpuPlanes::on(gpu, planes).map(|planes| planes.slots().only(slot));
    let (views, shape) =
        ([view(job.source)?, view(vectors)?, view((target, slot))?], target.shape());
    let program = gpu.compile(&WARP, &[])?;
    let extent = Extent::items(&program, shape.width.div_ceil(4), shape.height).item_work(1000);
    gpu.run(|launches| launches.launch(&program, &parameters, extent, &views))
}
