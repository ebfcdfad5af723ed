//! The parameters of the kernels, word for word as `kernels/motion` and `shaders/motion` declare
//! them. Each structure is a multiple of four words, as WGSL asks of a uniform.

use bytemuck::{Pod, Zeroable};

use crate::memory::PlaneShape;
use crate::motion::Plan;
use crate::motion::pass::{MAX_STEPS, MAX_TAPS, PlaneId, Vectors};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Image {
    pub(super) width: i32,
    pub(super) height: i32,
    /// Words from one row to the next.
    pub(super) pitch: i32,
    /// Bits in use in an element.
    pub(super) depth: u32,
}

impl Image {
    pub(super) fn new(shape: PlaneShape, depth: u32) -> Self {
        let pitch = (super::row_pitch(shape) / 4) as i32;
        Self { width: shape.width as i32, height: shape.height as i32, pitch, depth }
    }

    pub(super) fn of(plan: &Plan, plane: PlaneId) -> Self {
        let depth = if plane == PlaneId::Source { plan.format().bit_depth() } else { 8 };
        Self::new(plan.shape(plane), depth)
    }
}

/// [`Vectors`], as a pass on some level sees them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Array {
    /// Negative where there is no array.
    offset: i32,
    /// How many levels it is above the pass.
    up: u32,
    first: [i32; 2],
    count: [i32; 2],
    /// The logarithms of a block's width and height.
    shift: [u32; 2],
}

impl Array {
    pub(super) fn new(vectors: Option<Vectors>, level: u32) -> Self {
        vectors.map_or(
            Self { offset: -1, ..Self::zeroed() },
            |Vectors { offset, grid, level: own }| Self {
                offset: offset as i32,
                up: own - level,
                first: [grid.first_column as i32, grid.first_row as i32],
                count: [grid.columns as i32, grid.rows as i32],
                shift: [grid.block.width().ilog2(), grid.block.height().ilog2()],
            },
        )
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Derive {
    pub(super) plane: Image,
    pub(super) target: Image,
    pub(super) detail: i32,
    pub(super) center: i32,
    pub(super) shift: i32,
    pub(super) bias: i32,
}

/// What both exhaustive kernels search.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Window {
    /// The blocks, or the macroblocks of partitions.
    pub(super) blocks: Array,
    pub(super) predictors: Array,
    /// Where the winners of each size of partition go.
    pub(super) outputs: [i32; 4],
    pub(super) range: [i32; 2],
    pub(super) lambda: u32,
    pub(super) predictor_sign: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Exhaustive {
    pub(super) plane: Image,
    pub(super) window: Window,
    pub(super) satd: i32,
    /// The offsets to try, counted row after row. Those before `first` have left their winner.
    pub(super) first: i32,
    pub(super) end: i32,
    pub(super) padding: i32,
}

/// A number of at most 257, with the factor that divides by it anything below [`Self::BOUND`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Divisor {
    value: u32,
    /// 2^20 over the value, rounded up.
    reciprocal: u32,
}

impl Divisor {
    pub(super) const BOUND: usize = 4096;

    pub(super) fn new(value: usize) -> Self {
        Self { value: value as u32, reciprocal: (1_u32 << 20).div_ceil(value as u32) }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tiled {
    pub(super) plane: Image,
    pub(super) window: Window,
    /// Blocks in a group.
    pub(super) blocks: Divisor,
    /// Work-items that load and finish each block.
    pub(super) team: Divisor,
    /// Offsets across a tile.
    pub(super) across: Divisor,
    /// Bands of `DEPTH` offsets down a tile.
    pub(super) bands: i32,
    /// Offsets down all tiles together, which may be more than the window has.
    pub(super) padded_span: i32,
    /// Columns of a stored window, and words from one to the next.
    pub(super) columns: i32,
    pub(super) pitch: i32,
    /// Words from one block's window to the next one's.
    pub(super) block_step: i32,
    pub(super) padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Refine {
    pub(super) plane: Image,
    pub(super) output: Array,
    pub(super) seeds: Array,
    pub(super) hints: Array,
    /// Packed like vectors.
    pub(super) taps: [u32; 32],
    pub(super) directions: [u32; 8],
    /// The size, and the mask of directions.
    pub(super) steps: [u32; 16],
    pub(super) tap_count: i32,
    /// The taps, the hint if there is one, and zero if it is tried.
    pub(super) candidates: i32,
    pub(super) step_count: i32,
    pub(super) hint_sign: i32,
    pub(super) support_width: i32,
    pub(super) support_height: i32,
    pub(super) satd: i32,
    /// Whether any vector can lie between pixels.
    pub(super) fractional: i32,
    /// The precision, which is a reserved word in WGSL.
    pub(super) unit: i32,
    pub(super) limit: i32,
    pub(super) smoothness: i32,
    pub(super) lambda: u32,
    pub(super) relative: u32,
    pub(super) cap: u32,
    pub(super) cost_limit: u32,
    pub(super) least_score: u32,
}

const _: () = assert!(MAX_TAPS <= 32 && MAX_STEPS <= 16);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Measure {
    pub(super) plane: Image,
    pub(super) vectors: Array,
    pub(super) reverse: Array,
    pub(super) costs: i32,
    pub(super) zero_costs: i32,
    pub(super) textures: i32,
    pub(super) inconsistencies: i32,
    pub(super) satd: i32,
    pub(super) padding: [i32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Compensate {
    pub(super) plane: Image,
    pub(super) target: Image,
    pub(super) vectors: Array,
    /// How many times the plane was halved.
    pub(super) across: i32,
    pub(super) down: i32,
    pub(super) residual: i32,
    pub(super) padding: i32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_divisor_is_exact_below_its_bound() {
        for Divisor { value, reciprocal } in (1..=257).map(Divisor::new) {
            for dividend in 0..Divisor::BOUND as u32 {
                assert_eq!((dividend * reciprocal) >> 20, dividend / value);
            }
        }
    }
}
