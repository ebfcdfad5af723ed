//! The passes that judge a vector by the ones around it. A work-item takes a cell.

use macroblock_core::Result;
use macroblock_core::motion::Plan;
use macroblock_core::motion::pass::{self, PlaneId, Vectors};
use macroblock_kernels::motion as opencl;
use macroblock_shaders::motion as wgsl;

use super::kernels::{Array, SEARCH_BINDINGS};
use super::stage::Stage;
use crate::executor::Extent;
use crate::gpu::Gpu;
use crate::kernel::{Kernel, Parameter};

// Constants bound these kernels' loops, they clamp their positions, and their divisors are positive
// whatever the vectors are.

static TRUST: Kernel<Trust> = Kernel::new("trust", opencl::TRUST, wgsl::TRUST)
    .bindings(SEARCH_BINDINGS)
    .group(16, 4)
    .constants(&[
        ("RETURN_SLACK", pass::TRUST_RETURN as i64),
        ("SPREAD", pass::TRUST_SPREAD as i64),
        ("NEIGHBOURS", pass::TRUST_NEIGHBOURS as i64),
    ])
    .trusted();

static MEND: Kernel<Mend> = Kernel::new("mend", opencl::MEND, wgsl::MEND)
    .bindings(SEARCH_BINDINGS)
    .group(8, 8)
    .constants(&[
        ("DISTANCES", pass::MEND_DISTANCES.len() as i64),
        ("HITS", pass::MEND_HITS as i64),
        ("SWEEPS", pass::MEND_SWEEPS as i64),
        ("SLOPE", pass::MEND_SLOPE as i64),
    ])
    .trusted();

static SETTLE: Kernel<Settle> = Kernel::new("settle", opencl::SETTLE, wgsl::SETTLE)
    .bindings(SEARCH_BINDINGS)
    .group(32, 4)
    .constants(&[
        ("DISTANCES", pass::SETTLE_DISTANCES.len() as i64),
        ("SLACK", pass::SETTLE_SLACK as i64),
    ])
    .trusted();

crate::parameters! {
    struct Trust {
        vectors: Array,
        reverse: Array,
        output: Array,
        /// Its width and height.
        plane: [i32; 2],
    }

    struct Mend {
        vectors: Array,
        trusted: Array,
        output: Array,
        limit: i32,
    }

    /// The numbers are where more arrays of the same grid start.
    struct Settle {
        proven: Array,
        vectors: i32,
        costs: i32,
        zero_costs: i32,
        output_vectors: i32,
        output_costs: i32,
    }
}

fn array(vectors: Vectors) -> Array {
    Array::new(Some(vectors), vectors.level)
}

fn stage<P: Parameter + Send>(
    gpu: &Gpu,
    kernel: &'static Kernel<P>,
    parameters: P,
    cells: Vectors,
) -> Result<Stage> {
    let program = gpu.compile(kernel, &[])?;
    let extent = Extent::items(&program, cells.grid.columns, cells.grid.rows).item_work(1024);
    Ok(Stage::new(program, parameters, extent, PlaneId::Source, false))
}

pub(super) fn trust(gpu: &Gpu, plan: &Plan, pass: &pass::Trust) -> Result<Stage> {
    let [vectors, reverse, output] = [pass.vectors, pass.reverse, pass.output].map(array);
    let shape = plan.shape(pass.plane);
    let plane = [shape.width as i32, shape.height as i32];
    stage(gpu, &TRUST, Trust { vectors, reverse, output, plane }, pass.output)
}

pub(super) fn mend(gpu: &Gpu, pass: &pass::Mend) -> Result<Stage> {
    let [vectors, trusted, output] = [pass.vectors, pass.trusted, pass.output].map(array);
    stage(gpu, &MEND, Mend { vectors, trusted, output, limit: pass.limit }, pass.output)
}

pub(super) fn settle(gpu: &Gpu, pass: &pass::Settle) -> Result<Stage> {
    let parameters = Settle {
        proven: array(pass.proven),
        vectors: pass.found.vectors.offset as i32,
        costs: pass.found.costs as i32,
        zero_costs: pass.found.zero_costs as i32,
        output_vectors: pass.output.vectors.offset as i32,
        output_costs: pass.output.costs as i32,
    };
    stage(gpu, &SETTLE, parameters, pass.proven)
}
