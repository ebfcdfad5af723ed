//! The declarations of the search kernels.

use macroblock_core::motion::Plan;
use macroblock_core::motion::pass::{self, MAX_STEPS, MAX_TAPS, PlaneId, STEP_DIRECTIONS, Vectors};
use macroblock_kernels::motion as opencl;
use macroblock_shaders::motion as wgsl;

use crate::kernel::{Binding, Kernel};
use crate::planes::Image;

/// Work-items that share a block in [`REFINE`]: one for each direction of a step.
pub(super) const REFINE_TEAM: usize = STEP_DIRECTIONS.len();
/// The rows that a work-item of [`DERIVE`] makes.
pub(super) const DERIVE_ROWS: usize = 4;

/// The most offsets each way in a tile of [`EXHAUSTIVE`].
pub(super) const TILE_SIDE: usize = 33;
/// The offsets that one of its work-items takes.
pub(super) const TILE_DEPTH: usize = 11;

pub(super) const SEARCH_BINDINGS: &[Binding] =
    &[Binding::read("currents"), Binding::read("references"), Binding::write("fields")];
const DERIVE_BINDINGS: &[Binding] =
    &[Binding::read("currents"), Binding::read("references"), Binding::write("targets")];

// Only parameters bound these kernels' loops, and they clamp the positions that a field gives.

/// Makes a derived plane from `currents`. If that is deep, `references` is its range.
pub(super) static DERIVE: Kernel<Derive> = Kernel::new("derive", opencl::DERIVE, wgsl::DERIVE)
    .bindings(DERIVE_BINDINGS)
    .group(16, 4)
    .constants(&[
        ("ROWS", DERIVE_ROWS as i64),
        ("RADIUS", pass::DETAIL_RADIUS as i64),
        ("SHIFT", pass::DETAIL_SHIFT as i64),
        ("LIMIT", pass::DETAIL_LIMIT as i64),
    ])
    .trusted();

/// See [`pass::Filter::Range`].
pub(super) static RANGE: Kernel<Range> = Kernel::new("measure_range", opencl::RANGE, wgsl::RANGE)
    .bindings(DERIVE_BINDINGS)
    .constants(&[("PROBES", pass::RANGE_PROBES as i64)])
    .trusted();

/// Exhaustive search by 8-bit SAD, from windows in local memory.
pub(super) static TILED: Kernel<Tiled> =
    Kernel::new("tiled", opencl::TILED, wgsl::TILED).bindings(SEARCH_BINDINGS).trusted();

/// The same, with samples held as 16-bit floats.
pub(super) static TILED_FLOATS: Kernel<Tiled> =
    Kernel::new("tiled", &[], wgsl::TILED_FLOATS).bindings(SEARCH_BINDINGS).trusted();

/// Any exhaustive search.
pub(super) static EXHAUSTIVE: Kernel<Exhaustive> =
    Kernel::new("exhaustive", opencl::EXHAUSTIVE, wgsl::EXHAUSTIVE)
        .bindings(SEARCH_BINDINGS)
        .constants(&[("SIDE", TILE_SIDE as i64), ("DEPTH", TILE_DEPTH as i64)])
        .trusted();

/// See [`pass::Refine`].
pub(super) static REFINE: Kernel<Refine> = Kernel::new("refine", opencl::REFINE, wgsl::REFINE)
    .bindings(SEARCH_BINDINGS)
    .constants(&[("TEAM", REFINE_TEAM as i64)])
    .with_tables()
    .trusted();

/// See [`pass::Measure`].
pub(super) static MEASURE: Kernel<Measure> = Kernel::new("measure", opencl::MEASURE, wgsl::MEASURE)
    .bindings(SEARCH_BINDINGS)
    .constants(&[("STRIP", 1), ("HELD", 0)])
    .trusted();

crate::parameters! {
    /// [`Vectors`], as a pass on some level sees them.
    pub struct Array {
        /// The word of a field at which it starts. It is negative where there is no array.
        offset: i32,
        /// How many levels it is above the pass.
        up: u32,
        /// The first column and row.
        first: [i32; 2],
        /// The number of columns and rows.
        count: [i32; 2],
        /// The logarithms of a block's width and height.
        shift: [u32; 2],
    }

    pub(super) struct Derive {
        plane: Image,
        made: Image,
        detail: bool,
    }

    pub(super) struct Range {
        plane: Image,
    }

    /// What both exhaustive kernels search.
    pub(super) struct Window {
        /// The blocks, or the macroblocks of partitions.
        blocks: Array,
        predictors: Array,
        /// Where the winners of each size of partition go.
        outputs: [i32; 4],
        range: [i32; 2],
        lambda: u32,
        predictor_sign: i32,
    }

    pub(super) struct Exhaustive {
        plane: Image,
        window: Window,
        /// Offsets across and down a tile.
        tile: [i32; 2],
        tiles_across: i32,
        /// The tiles to try, counted row after row. Those before `first` have left their winner.
        first: i32,
        end: i32,
    }

    /// A number of at most 257, with the factor that divides by it anything below [`Self::BOUND`].
    pub(super) struct Divisor {
        value: i32,
        /// 2^20 over the value, rounded up.
        reciprocal: u32,
    }

    pub(super) struct Tiled {
        plane: Image,
        window: Window,
        /// Blocks in a group.
        blocks: Divisor,
        /// Work-items that load and finish each block.
        team: Divisor,
        /// Offsets across a tile.
        across: Divisor,
        /// Bands of `DEPTH` offsets down a tile.
        bands: i32,
        /// Offsets down all tiles together, which may be more than the window has.
        padded_span: i32,
        /// Columns of a stored window, and words from one to the next.
        columns: i32,
        pitch: i32,
        /// Words from one block's window to the next one's.
        block_step: i32,
        /// Where the totals of the blocks' cells and the bounds of the tasks lie, after the windows.
        cells: i32,
        bounds: i32,
    }

    pub(super) struct Refine {
        plane: Image,
        output: Array,
        seeds: Array,
        hints: Array,
        /// These and the directions are packed like vectors.
        taps: [u32; MAX_TAPS],
        directions: [u32; STEP_DIRECTIONS.len()],
        /// Each is a size and a mask of directions, packed likewise.
        steps: [u32; MAX_STEPS],
        tap_count: i32,
        /// The taps, the hint if there is one, and zero if it is tried.
        candidates: i32,
        step_count: i32,
        hint_sign: i32,
        support: [i32; 2],
        satd: bool,
        /// The precision, which is a reserved word in WGSL.
        unit: i32,
        limit: i32,
        smoothness: bool,
        lambda: u32,
        relative: u32,
        cap: u32,
        cost_limit: u32,
        leaving_shift: u32,
        least_score: u32,
    }

    pub(super) struct Measure {
        plane: Image,
        vectors: Array,
        reverse: Array,
        costs: i32,
        zero_costs: i32,
        textures: i32,
        inconsistencies: i32,
        /// It is negative where no proof is asked for.
        proven: i32,
        margin: u32,
        satd: bool,
    }
}

/// One of the planes that `plan` has for each frame.
pub(super) fn image(plan: &Plan, plane: PlaneId) -> Image {
    let depth = if plane == PlaneId::Source { plan.format().bit_depth() } else { 8 };
    Image::new(plan.shape(plane), depth)
}

impl Array {
    /// `vectors`, for a pass on `level`.
    pub fn new(vectors: Option<Vectors>, level: u32) -> Self {
        let Some(Vectors { offset, grid, level: own, .. }) = vectors else {
            return Self { offset: -1, up: 0, first: [0; 2], count: [0; 2], shift: [0; 2] };
        };
        Self {
            offset: offset as i32,
            up: own - level,
            first: [grid.first_column as i32, grid.first_row as i32],
            count: [grid.columns as i32, grid.rows as i32],
            shift: [grid.block.width().ilog2(), grid.block.height().ilog2()],
        }
    }
}

impl Divisor {
    pub(super) const BOUND: usize = 4096;

    pub(super) fn new(value: usize) -> Self {
        Self { value: value as i32, reciprocal: (1_u32 << 20).div_ceil(value as u32) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_divisor_is_exact_below_its_bound() {
        for Divisor { value, reciprocal } in (1..=257).map(Divisor::new) {
            for dividend in 0..Divisor::BOUND as u32 {
                assert_eq!((dividend * reciprocal) >> 20, dividend / value as u32);
            }
        }
    }
}
