//! A [`Plan`] as launches of the motion kernels. The OpenCL and the WGSL kernels have the same
//! names, constants and parameters, so both hosts share this. It is not part of the stable API.

mod exhaustive;
mod parameters;

use bytemuck::Pod;

use self::parameters::{Array, Image};
use super::pass::{
    self, Comparison, Derived, Filter, Pass, Penalty, PlaneId, STEP_DIRECTIONS, unknown_pass,
};
use super::{Compensation, Metric, MotionVector, Pair, Plan, Run, runs};
use crate::Result;
use crate::memory::PlaneShape;

/// Work-items in a group of every kernel but [`Kernel::Tiled`].
const SMALL_GROUP: usize = 64;
/// Work-items that share a block in [`Kernel::Refine`]: one for each direction of a step.
const REFINE_TEAM: usize = STEP_DIRECTIONS.len();
/// The rows that a work-item of [`Kernel::Derive`] makes.
const DERIVE_ROWS: usize = 4;
/// The rows of work-items in a group of [`Kernel::Derive`] and [`Kernel::Compensate`].
const GROUP_ROWS: usize = 4;
/// A launch is given pairs until it has about this many differences to take. Systems reset a GPU
/// that spends seconds on one launch.
const LAUNCH_WORK: u64 = 1 << 36;

/// What a work-group of the device can hold.
#[derive(Clone, Copy, Debug)]
pub struct GroupLimits {
    /// Work-items.
    pub size: usize,
    /// Bytes of shared memory.
    pub bytes: usize,
    /// What kernels are tuned for.
    pub tuning: Tuning,
    /// Whether [`Kernel::Tiled`] may hold samples as 16-bit floats: `SAMPLES` is then 2, not 4.
    pub floats: bool,
}

/// What costs most time on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuning {
    /// Taking differences.
    Differences,
    /// Loops and set-up, since four absolute differences are one instruction.
    Overhead,
    /// Compiling long kernels, on a software device that keeps none between runs.
    Compiling,
}

impl GroupLimits {
    /// The largest power of two up to `wanted` that the device allows. A group holds at least the
    /// 16 work-items that measure the widest block.
    fn size(self, wanted: usize) -> usize {
        1 << wanted.min(self.size).max(16).ilog2()
    }
}

/// The kernels, one a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// Makes a derived plane.
    Derive,
    /// Exhaustive search by 8-bit SAD, from windows in shared memory.
    Tiled,
    /// Any exhaustive search.
    Exhaustive,
    /// [`Pass::Refine`].
    Refine,
    /// [`Pass::Measure`].
    Measure,
    /// Prediction and residual.
    Compensate,
}

/// One launch, for any number of slots that follow each other. The slot is the third dimension.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Which kernel.
    pub kernel: Kernel,
    /// What it is compiled with. Each set of values is a program to build, so there are few.
    pub constants: Vec<(&'static str, i64)>,
    /// Work-items in a group, in one dimension. Kernels know it as `GROUP`.
    pub group_size: usize,
    /// Groups across and down. Neither is above 65,535, for any frame.
    pub groups: [usize; 2],
    /// The kernel's `Parameters`.
    pub words: Vec<u32>,
    /// The plane that is read.
    pub plane: PlaneId,
    /// Whether the current and the reference frame change places.
    pub reversed: bool,
    /// The most slots to give it at once.
    pub max_slots: usize,
}

impl Launch {
    fn new(kernel: Kernel, group_size: usize, groups: [usize; 2], parameters: &impl Pod) -> Self {
        Self {
            kernel,
            constants: vec![("GROUP", group_size as i64)],
            group_size,
            groups,
            words: bytemuck::pod_collect_to_vec(bytemuck::bytes_of(parameters)),
            plane: PlaneId::Source,
            reversed: false,
            // Some drivers count the work-items of a launch in 32 bits.
            max_slots: ((1 << 30) / (group_size * groups[0] * groups[1])).max(1),
        }
    }

    fn with(mut self, constants: &[(&'static str, usize)]) -> Self {
        self.constants.extend(constants.iter().map(|&(name, value)| (name, value as i64)));
        self
    }

    /// The value of one of the [`constants`](Self::constants).
    pub fn constant(&self, name: &str) -> Option<i64> {
        self.constants.iter().find(|constant| constant.0 == name).map(|constant| constant.1)
    }

    fn comparing(self, comparison: &Comparison) -> Self {
        Self { plane: comparison.plane, reversed: comparison.reversed, ..self }
    }

    fn costing(self, work: u64) -> Self {
        let slots = (LAUNCH_WORK / work.max(1)).clamp(1, self.max_slots as u64);
        Self { max_slots: slots as usize, ..self }
    }

    /// The runs of `pairs` to launch, with the frames in the kernel's order. `room` says how many
    /// pairs from one on lie in the same buffers.
    pub fn batches<'a, F: Fn(Pair) -> usize + Copy>(
        &self,
        pairs: &'a [Pair],
        room: F,
    ) -> impl Iterator<Item = Run<Pair>> + use<'a, F> {
        let Self { reversed, max_slots, .. } = *self;
        runs(pairs, |a, b| a.advanced(1) == *b).flat_map(move |run| {
            let Pair { current, reference, field } = run.first;
            let first = if reversed { Pair::new(reference, current, field) } else { run.first };
            split(run.count, max_slots, move |done| first.advanced(done), room)
        })
    }

    /// Like [`batches`](Self::batches), for the frames of [`derive`].
    pub fn frame_batches<'a, F: Fn(usize) -> usize + Copy>(
        &self,
        slots: &'a [usize],
        room: F,
    ) -> impl Iterator<Item = Run<usize>> + use<'a, F> {
        let max_slots = self.max_slots;
        runs(slots, |a, b| a + 1 == *b)
            .flat_map(move |run| split(run.count, max_slots, move |done| run.first + done, room))
    }
}

/// Cuts `total` items into runs of at most `longest`, and of no more than there is `room` for.
fn split<T: Copy>(
    total: usize,
    longest: usize,
    item: impl Fn(usize) -> T,
    room: impl Fn(T) -> usize,
) -> impl Iterator<Item = Run<T>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let first = (done < total).then(|| item(done))?;
        let count = (total - done).min(room(first)).min(longest);
        done += count;
        Some(Run { first, count })
    })
}

/// Bytes from one row of a plane on a device to the next, as the kernels expect.
pub fn row_pitch(shape: PlaneShape) -> usize {
    shape.row_bytes().next_multiple_of(16)
}

/// The launch that makes `plane`, which is one of the plan's.
pub fn derive(plan: &Plan, plane: &Derived, limits: GroupLimits) -> Result<Launch> {
    // The kernel reads one word on each side of those that it writes.
    const { assert!(pass::DETAIL_RADIUS <= 4) };
    let detail = match plane.filter {
        Filter::Halve => false,
        Filter::Detail => true,
    };
    let target = PlaneShape::new(plane.width, plane.height, crate::ElementType::U8);
    let parameters = parameters::Derive {
        plane: Image::of(plan, plane.from),
        target: Image::new(target, 8),
        detail: detail.into(),
        center: pass::DETAIL_CENTER,
        shift: pass::DETAIL_SHIFT as i32,
        bias: pass::DETAIL_BIAS,
    };
    let size = limits.size(SMALL_GROUP);
    let groups = plane_groups(target, size, DERIVE_ROWS);
    let radius = pass::DETAIL_RADIUS as usize;
    let launch = Launch::new(Kernel::Derive, size, groups, &parameters)
        .with(&[("GROUP_ROWS", GROUP_ROWS), ("ROWS", DERIVE_ROWS), ("RADIUS", radius)])
        .with(&[("DEEP", (parameters.plane.depth > 8).into())]);
    Ok(Launch { plane: plane.from, ..launch })
}

/// The groups that cover a plane, where a work-item makes four elements in each of `rows`.
fn plane_groups(shape: PlaneShape, group_size: usize, rows: usize) -> [usize; 2] {
    [shape.width.div_ceil(4 * group_size / GROUP_ROWS), shape.height.div_ceil(rows * GROUP_ROWS)]
}

/// The launches of one pass, in order. They run faster with `predicted` false, which is allowed
/// for as long as all of the caller's predictors are zero.
pub fn pass(plan: &Plan, pass: &Pass, limits: GroupLimits, predicted: bool) -> Result<Vec<Launch>> {
    let search = |window: &pass::Window, outputs| {
        let known_zero = !predicted && window.predictors == Some(plan.predictors());
        let predictors = window.predictors.filter(|_| !known_zero);
        exhaustive::launches(plan, &pass::Window { predictors, ..*window }, outputs, limits)
    };
    Ok(match pass {
        Pass::Exhaustive(window, output) => search(window, std::slice::from_ref(output)),
        Pass::Partitions(window, outputs) => search(window, outputs),
        Pass::Refine(pass) => vec![refine(plan, pass, limits)],
        Pass::Measure(pass) => vec![measure(plan, pass, limits)],
        _ => return Err(unknown_pass(pass)),
    })
}

/// Whether samples can be compared four to a word.
fn is_packed(plane: &Image, metric: Metric) -> bool {
    plane.depth == 8 && metric == Metric::Sad
}

fn pack((x, y): (i32, i32)) -> u32 {
    MotionVector::new(x as i16, y as i16).to_bits()
}

fn refine(plan: &Plan, pass: &pass::Refine, limits: GroupLimits) -> Launch {
    let (grid, level) = (pass.output.grid, pass.output.level);
    let (smooth, lambda, relative, cap) = match pass.penalty {
        Penalty::Rate { lambda } => (false, lambda, 0, 0),
        Penalty::Smoothness { lambda, relative, cap } => (true, lambda, relative, cap),
    };
    let mut parameters = parameters::Refine {
        plane: Image::of(plan, pass.comparison.plane),
        output: Array::new(Some(pass.output), level),
        seeds: Array::new(Some(pass.seeds), level),
        hints: Array::new(pass.hints, level),
        taps: Default::default(),
        directions: STEP_DIRECTIONS.map(pack),
        steps: Default::default(),
        tap_count: pass.taps.len() as i32,
        candidates: pass.taps.len() as i32
            + i32::from(pass.hints.is_some())
            + i32::from(pass.try_zero),
        step_count: pass.steps.len() as i32,
        hint_sign: if pass.negate_hints { -1 } else { 1 },
        support_width: pass.support.width() as i32,
        support_height: pass.support.height() as i32,
        satd: (pass.comparison.metric == Metric::Satd).into(),
        fractional: (pass.precision < 4 || pass.steps.iter().any(|step| step.size % 4 != 0)).into(),
        unit: pass.precision,
        limit: pass.limit,
        smoothness: smooth.into(),
        lambda,
        relative,
        cap,
        cost_limit: pass::RELATIVE_COST_LIMIT,
        least_score: pass.floor,
    };
    for (word, &tap) in parameters.taps.iter_mut().zip(pass.taps) {
        *word = pack(tap);
    }
    for (word, step) in parameters.steps.iter_mut().zip(&pass.steps) {
        *word = pack((step.size, step.directions as i32));
    }
    let packed = is_packed(&parameters.plane, pass.comparison.metric);
    let strip = if packed { (pass.support.width() / 4).min(4) } else { 1 };
    let size = limits.size(SMALL_GROUP);
    let groups = [grid.columns.div_ceil(size / REFINE_TEAM), grid.rows];
    let differences = grid.len() * pass.support.area() * REFINE_TEAM * (2 + pass.steps.len());
    Launch::new(Kernel::Refine, size, groups, &parameters)
        .with(&[("PACKED", packed.into()), ("STRIP", strip), ("TEAM", REFINE_TEAM)])
        .comparing(&pass.comparison)
        .costing(differences as u64 * if packed { 4 } else { exhaustive::UNTILED_COST })
}

fn measure(plan: &Plan, pass: &pass::Measure, limits: GroupLimits) -> Launch {
    let (output, grid) = (pass.output, pass.output.vectors.grid);
    let parameters = parameters::Measure {
        plane: Image::of(plan, PlaneId::Source),
        vectors: Array::new(Some(output.vectors), 0),
        reverse: Array::new(output.inconsistencies.and(pass.reverse), 0),
        costs: output.costs as i32,
        zero_costs: output.zero_costs as i32,
        textures: output.textures as i32,
        inconsistencies: output.inconsistencies.unwrap_or(0) as i32,
        satd: (pass.metric == Metric::Satd).into(),
        padding: [0; 3],
    };
    let size = limits.size(SMALL_GROUP);
    let groups = [(grid.columns * grid.block.width() / 4).div_ceil(size), grid.rows];
    Launch::new(Kernel::Measure, size, groups, &parameters)
        .with(&[("PACKED", is_packed(&parameters.plane, pass.metric).into()), ("STRIP", 1)])
}

/// What [`Kernel::Compensate`] is compiled with, and its group size.
pub fn compensation_kernel(limits: GroupLimits) -> Launch {
    Launch::new(Kernel::Compensate, limits.size(SMALL_GROUP), [1, 1], &0_u32)
        .with(&[("GROUP_ROWS", GROUP_ROWS)])
}

/// Aims `launch`, from [`compensation_kernel`], at a job whose result has the shape `target`.
pub fn aim_compensation(
    launch: &mut Launch,
    plan: &Plan,
    job: &Compensation<'_>,
    target: PlaneShape,
) {
    let image = |shape: PlaneShape| Image::new(shape, 8 * shape.element.bytes() as u32);
    let (across, down) = job.subsampling.shifts();
    let parameters = parameters::Compensate {
        plane: image(job.reference.0.shape()),
        target: image(target),
        vectors: Array::new(Some(plan.outputs()[0].vectors), 0),
        across: across as i32,
        down: down as i32,
        residual: job.current.is_some().into(),
        padding: 0,
    };
    launch.groups = plane_groups(target, launch.group_size, 1);
    launch.words.clear();
    launch.words.extend_from_slice(bytemuck::cast_slice(&[parameters]));
}

/// Whether writing `words` at `offset` of a field may leave a predictor that is not zero.
pub fn writes_predictors(plan: &Plan, offset: usize, words: &[u32]) -> bool {
    let predictors = plan.predictors();
    let place = predictors.offset..predictors.offset + predictors.grid.len();
    (offset..).zip(words).any(|(index, &word)| word != 0 && place.contains(&index))
}
