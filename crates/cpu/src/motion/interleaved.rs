//! Exhaustive search with predictors, deep samples or SATD.
//!
//! The windows of neighbouring blocks are interleaved, so that each 16-bit lane of a vector belongs
//! to one block, and the search needs no shuffle. The Hadamard transform is linear, so SATD is the
//! SAD of coefficients that are made once for each position.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use macroblock_core::Element;
use macroblock_core::motion::pass::{Vectors, Window, rate_bits};
use macroblock_core::motion::{BlockSize, Metric};

use super::field::{Field, Point};
use super::kernels::{StripJob, StripKernels, dispatch_strips};
use super::padded::Padded;
use super::scorer::Planes;
use super::window::{SCORE_SHIFT, offset_of, tie_rank};
use crate::SimdLevel;

/// The most blocks that any instruction set takes at once.
const MOST_LANES: usize = 32;
/// A window is searched in parts of at most so many offsets each way.
const PART: usize = 33;
/// The most samples along a side of such a part.
const MOST_SIDE: usize = PART + 63;
/// Samples that are read from a row at a time. A plane's margin allows that many anywhere.
const PIECE: usize = 48;

type Lanes<T> = [T; MOST_LANES];

thread_local! {
    /// Up to 1.7 MB, which is too much for the stack.
    static SCRATCH: RefCell<Vec<u16>> = const { RefCell::new(Vec::new()) };
}

/// How many differences of samples or coefficients 16 bits can sum, as a power of two. There is no
/// answer if the coefficients themselves do not fit.
pub(super) fn capacity(planes: Planes<'_>, metric: Metric) -> Option<usize> {
    // Samples may use fewer bits than their format has, or more.
    let greatest = match planes {
        Planes::Bytes(_) => 255,
        Planes::Deep([current, reference]) => (current.used_bits() | reference.used_bits()).max(1),
    };
    let room = usize::from(u16::MAX / greatest);
    let count = match metric {
        // A tile's positive differences add up to at most 40 times the greatest sample.
        Metric::Satd if room >= 40 => room / 40 * 16,
        Metric::Satd => room / 16,
        _ => room,
    };
    count.checked_ilog2().map(|bits| 1 << bits)
}

/// Some rows of blocks.
pub(super) struct InterleavedRows<'a> {
    pub(super) planes: Planes<'a>,
    /// See [`capacity`].
    pub(super) capacity: usize,
    pub(super) window: &'a Window,
    pub(super) output: &'a Vectors,
    pub(super) field: Field<'a>,
    pub(super) rows: Range<usize>,
}

impl InterleavedRows<'_> {
    pub(super) fn search(&self, level: SimdLevel) {
        let block = self.output.grid.block;
        // A column more allows for the pitch, and a vector more for their alignment.
        let len = MOST_LANES * (2 * (block.area() + window_room(block)) + block.width() + 1);
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.resize(len.max(scratch.len()), 0);
            match self.window.comparison.metric {
                Metric::Satd => dispatch_strips(level, Search::<4>(self, scratch)),
                _ => dispatch_strips(level, Search::<1>(self, scratch)),
            }
        });
    }
}

/// The vectors that hold a part of a window.
fn window_room(block: BlockSize) -> usize {
    (PART + block.width()) * (PART + block.height())
}

/// Interleaved values, column after column.
#[derive(Clone, Copy)]
struct Columns<'a, P> {
    values: &'a [P],
    pitch: usize,
}

#[inline(always)]
fn lanes<P: bytemuck::Pod>(vector: &P) -> &[u16] {
    cast_slice(std::slice::from_ref(vector))
}

/// Apart from the search, since it is the same for all instruction sets.
#[inline(never)]
fn interleave<T: Element>(
    plane: Padded<'_, T>,
    corners: &[Point],
    (width, height): (usize, usize),
    (target, lanes, pitch): (&mut [u16], usize, usize),
) {
    // Four lanes at a time are interleaved in order, and then spread with a quarter of the stores.
    let (target, quads) = (target.as_chunks_mut::<4>().0, lanes / 4);
    let mut piece = [[0; 4]; PIECE];
    for left in (0..width).step_by(PIECE) {
        let piece = &mut piece[..PIECE.min(width - left)];
        for y in 0..height {
            for (quad, corners) in corners.chunks(4).enumerate() {
                let [a, b, c, d] = [0, 1, 2, 3].map(|lane| {
                    let corner = corners[lane.min(corners.len() - 1)];
                    plane.block(corner.0 + left as i32, corner.1 + y as i32).row(0, piece.len())
                });
                for x in 0..piece.len() {
                    let widened = |row: &[T]| Into::<i32>::into(row[x]) as u16;
                    piece[x] = [widened(a), widened(b), widened(c), widened(d)];
                }
                for (x, samples) in (left..).zip(&*piece) {
                    target[(x * pitch + y) * quads + quad] = *samples;
                }
            }
        }
    }
}

/// Reads a rectangle of the current (0) or the reference (1) plane for each lane.
#[inline(always)]
fn load<'a, P: bytemuck::Pod>(
    (planes, which): (Planes<'_>, usize),
    corners: &[Point],
    size: (usize, usize),
    values: &'a mut [P],
) -> Columns<'a, P> {
    // An odd pitch spreads a row over the sets of the cache.
    let pitch = size.1 | 1;
    let target = (cast_slice_mut(values), size_of::<P>() / 2, pitch);
    match planes {
        Planes::Bytes(planes) => interleave(planes[which], corners, size, target),
        Planes::Deep(planes) => interleave(planes[which], corners, size, target),
    }
    Columns { values, pitch }
}

#[inline(always)]
fn hadamard<K: StripKernels>(kernels: K, [a, b, c, d]: [K::Pixels; 4]) -> [K::Pixels; 4] {
    let ([e, f], [g, h]) = (kernels.butterfly(a, b), kernels.butterfly(c, d));
    let ([i, j], [k, l]) = (kernels.butterfly(e, g), kernels.butterfly(f, h));
    [i, j, k, l]
}

/// What is compared of a grid of cells: samples, or for 4x4 cells their sixteen coefficients.
#[inline(always)]
fn features<'a, K: StripKernels, const CELL: usize>(
    kernels: K,
    samples: Columns<'a, K::Pixels>,
    (across, down): (usize, usize),
    values: &'a mut [K::Pixels],
) -> Columns<'a, K::Pixels> {
    if CELL == 1 {
        return samples;
    }
    let mut middle = K::Pixels::zeroed();
    cast_slice_mut(std::slice::from_mut(&mut middle)).fill(1_u16 << 15);
    for (x, cells) in values.as_chunks_mut::<16>().0.chunks_mut(down).take(across).enumerate() {
        for (y, cell) in cells.iter_mut().enumerate() {
            let mut tile = [[middle; 4]; 4];
            for (i, column) in tile.iter_mut().enumerate() {
                *column = samples.values[(4 * x + i) * samples.pitch + 4 * y..].as_chunks().0[0];
            }
            // This lifts every coefficient to the middle of the unsigned range.
            tile[0][0] = kernels.butterfly(tile[0][0], middle)[0];
            for column in &mut tile {
                *column = hadamard(kernels, *column);
            }
            for (i, row) in cell.as_chunks_mut().0.iter_mut().enumerate() {
                *row = hadamard(kernels, [tile[0][i], tile[1][i], tile[2][i], tile[3][i]]);
            }
            // The first is never negative, and needs the whole range.
            cell[0] = kernels.butterfly(cell[0], middle)[0];
        }
    }
    Columns { values, pitch: 16 * down }
}

/// Adds `sign` times the first sample of cell (`x`, `y`) to `sums`. The features of a cell add up
/// to that sample times their number.
#[inline(always)]
fn add_corner<P: bytemuck::Pod, const CELL: usize>(
    sums: &mut Lanes<u32>,
    samples: Columns<'_, P>,
    (x, y): (usize, usize),
    sign: i32,
) {
    // The copy shows the compiler that the sums do not overlap it.
    let corner = samples.values[CELL * (x * samples.pitch + y)];
    for (sum, &sample) in sums.iter_mut().zip(lanes(&corner)) {
        *sum = sum.wrapping_add_signed(sign * i32::from(sample));
    }
}

/// The blocks of one vector's lanes, cut into cells of `CELL` samples each way.
struct Blocks<'a, K: StripKernels, const CELL: usize> {
    kernels: K,
    capacity: usize,
    features: Columns<'a, K::Pixels>,
    /// Cells across and down.
    cells: (usize, usize),
    /// The sum of the cells' first samples.
    corners: Lanes<u32>,
    /// The penalty of each dx and each dy in the part of the window that is being searched.
    penalties: [[Lanes<u32>; PART]; 2],
    best: Lanes<u64>,
}

impl<K: StripKernels, const CELL: usize> Blocks<'_, K, CELL> {
    /// Adds by how much the blocks' features exceed those of `other`, at `DYS` offsets that are a
    /// cell apart. Returns `DYS`.
    #[inline(always)]
    fn add_excesses<const DYS: usize>(
        &self,
        other: Columns<'_, K::Pixels>,
        totals: &mut [Lanes<u32>],
    ) -> usize {
        let (step, totals) = (CELL * CELL, &mut totals[..DYS]);
        let (len, span) = (self.cells.1 * step, (DYS - 1) * step + 1);
        let (run, columns) = (len.min(self.capacity), (self.capacity / len).clamp(1, self.cells.0));
        // All of these are powers of two, so there are no remainders.
        for left in (0..self.cells.0).step_by(columns) {
            for top in (0..len).step_by(run) {
                let mut sums = [K::Pixels::zeroed(); DYS];
                for x in left..left + columns {
                    let own = &self.features.values[x * self.features.pitch + top..][..run];
                    let others = &other.values[x * other.pitch + top..][..run + span - 1];
                    for (&own, others) in own.iter().zip(others.windows(span)) {
                        for (dy, sum) in sums.iter_mut().enumerate() {
                            *sum = self.kernels.add_excess(*sum, own, others[dy * step]);
                        }
                    }
                }
                for (totals, sums) in totals.iter_mut().zip(sums) {
                    for (total, &sum) in totals.iter_mut().zip(lanes(&sums)) {
                        *total = total.wrapping_add(sum.into());
                    }
                }
            }
        }
        DYS
    }

    /// Tries `count` offsets each way that are a cell apart. The first is `phase` past `origin`,
    /// where the part begins, and `samples` begin at it.
    #[inline(always)]
    fn try_offsets(
        &mut self,
        [samples, features]: [Columns<'_, K::Pixels>; 2],
        (origin, phase): (Point, (usize, usize)),
        count: (usize, usize),
    ) {
        let (width, height) = self.cells;
        // For each row of cells, the sum of the first samples of those that are under the block.
        let mut rows = [[0; MOST_LANES]; MOST_SIDE];
        let rows = &mut rows[..count.1 + height - 1];
        for right in 0..count.0 + width - 1 {
            for (y, row) in rows.iter_mut().enumerate() {
                add_corner::<_, CELL>(row, samples, (right, y), 1);
            }
            let Some(x) = right.checked_sub(width - 1) else { continue };

            let mut excesses = [[0; MOST_LANES]; PART];
            let (excesses, mut done) = (&mut excesses[..count.1], 0);
            while done < count.1 {
                let values = &features.values[x * features.pitch + done * CELL * CELL..];
                let (other, totals) = (Columns { values, ..features }, &mut excesses[done..]);
                done += match totals.len() {
                    11.. if CELL == 1 => self.add_excesses::<11>(other, totals),
                    9.. => self.add_excesses::<9>(other, totals),
                    8.. if CELL > 1 => self.add_excesses::<8>(other, totals),
                    3.. => self.add_excesses::<3>(other, totals),
                    _ => self.add_excesses::<1>(other, totals),
                };
            }
            self.keep_best(excesses, rows, origin, (phase.0 + CELL * x, phase.1));

            for (y, row) in rows.iter_mut().enumerate() {
                add_corner::<_, CELL>(row, samples, (x, y), -1);
            }
        }
    }

    /// Judges a column of offsets that starts at (`x`, `top`) in the part.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "several arrays share the index")]
    fn keep_best(
        &mut self,
        excesses: &[Lanes<u32>],
        rows: &[Lanes<u32>],
        origin: Point,
        (x, top): (usize, usize),
    ) {
        let (lanes, height) = (size_of::<K::Pixels>() / 2, self.cells.1);
        // The sum of the first samples under the block, less that of its own.
        let mut surplus = self.corners.map(u32::wrapping_neg);
        for row in &rows[..height - 1] {
            for i in 0..lanes {
                surplus[i] = surplus[i].wrapping_add(row[i]);
            }
        }
        for (index, excess) in excesses.iter().enumerate() {
            let (y, entering, leaving) =
                (top + CELL * index, &rows[index + height - 1], &rows[index]);
            let rank = tie_rank((origin.0 + x as i32, origin.1 + y as i32));
            let (across, down) = (&self.penalties[0][x], &self.penalties[1][y]);
            for i in 0..lanes {
                // |a - b| is 2 max(a - b, 0) + b - a, and SATD is half the sum of those.
                let sum = surplus[i].wrapping_add(entering[i]);
                let cost = match CELL {
                    1 => (excess[i] << 1).wrapping_add(sum),
                    _ => excess[i].wrapping_add(sum << 3),
                };
                let score = cost.wrapping_add(across[i]).wrapping_add(down[i]);
                let key = (i64::from(score) << SCORE_SHIFT | rank as i64).min(self.best[i] as i64);
                (self.best[i], surplus[i]) = (key as u64, sum.wrapping_sub(leaving[i]));
            }
        }
    }
}

/// The search in cells of `CELL` samples each way, with its scratch memory.
struct Search<'a, const CELL: usize>(&'a InterleavedRows<'a>, &'a mut [u16]);

impl InterleavedRows<'_> {
    fn predictor(&self, (x, y): Point) -> Point {
        let (Some(array), block) = (&self.window.predictors, self.output.grid.block) else {
            return (0, 0);
        };
        let cell = array.grid.cell_at(x + block.width() as i32 / 2, y + block.height() as i32 / 2);
        let (x, y) = self.field.vector(array, cell);
        if self.window.comparison.reversed { (-x, -y) } else { (x, y) }
    }

    /// Fills in the penalties of the part that begins at `origin`.
    fn penalise(&self, predictors: &[Point], origin: Point, tables: &mut [[Lanes<u32>; PART]; 2]) {
        for (lane, predictor) in predictors.iter().enumerate() {
            let axes = [(origin.0, predictor.0), (origin.1, predictor.1)];
            for (table, (first, predictor)) in tables.iter_mut().zip(axes) {
                for (offset, penalties) in (first..).zip(table) {
                    let vector = 4 * (nearest_pixel(predictor) + offset);
                    penalties[lane] = self.window.lambda * rate_bits(vector - predictor);
                }
            }
        }
    }

    /// Searches the blocks in `columns` of a row, of which there are at most a vector's lanes.
    #[inline(always)]
    fn search_blocks<K: StripKernels, const CELL: usize>(
        &self,
        kernels: K,
        (columns, row): (Range<usize>, usize),
        [own, own_features, samples, other_features]: [&mut [K::Pixels]; 4],
    ) {
        let (grid, len) = (self.output.grid, columns.len());
        let (width, height) = (grid.block.width(), grid.block.height());
        let [mut corners, mut predictors, mut places] = [[(0, 0); MOST_LANES]; 3];
        for (lane, column) in columns.clone().enumerate() {
            let (x, y) = grid.corner(column, row);
            corners[lane] = (x as i32, y as i32);
            predictors[lane] = self.predictor(corners[lane]);
        }
        let own = load((self.planes, 0), &corners[..len], (width, height), own);
        let cells = (width / CELL, height / CELL);
        let mut blocks = Blocks::<K, CELL> {
            kernels,
            capacity: self.capacity,
            features: features::<K, CELL>(kernels, own, cells, own_features),
            cells,
            corners: [0; _],
            penalties: [[[0; _]; _]; _],
            best: [i64::MAX as u64; _],
        };
        for x in 0..cells.0 {
            for y in 0..cells.1 {
                add_corner::<_, CELL>(&mut blocks.corners, own, (x, y), 1);
            }
        }

        let middles = predictors.map(|(x, y)| (nearest_pixel(x), nearest_pixel(y)));
        for (top, down) in parts(self.window.range_y) {
            for (left, across) in parts(self.window.range_x) {
                if self.window.lambda != 0 {
                    self.penalise(&predictors[..len], (left, top), &mut blocks.penalties);
                }
                for ((place, corner), middle) in places.iter_mut().zip(corners).zip(middles) {
                    *place = (corner.0 + middle.0 + left, corner.1 + middle.1 + top);
                }
                let size = (across + width - 1, down + height - 1);
                let part = load((self.planes, 1), &places[..len], size, samples);
                for x in 0..CELL.min(across) {
                    for y in 0..CELL.min(down) {
                        let count = ((across - x).div_ceil(CELL), (down - y).div_ceil(CELL));
                        let part = Columns { values: &part.values[x * part.pitch + y..], ..part };
                        let covered = (count.0 + cells.0 - 1, count.1 + cells.1 - 1);
                        let features = features::<K, CELL>(kernels, part, covered, other_features);
                        blocks.try_offsets([part, features], ((left, top), (x, y)), count);
                    }
                }
            }
        }
        for ((column, key), middle) in columns.zip(blocks.best).zip(middles) {
            let (x, y) = offset_of(key);
            self.field.set_vector(self.output, column, row, (4 * middle.0 + x, 4 * middle.1 + y));
        }
    }
}

fn nearest_pixel(quarters: i32) -> i32 {
    (quarters + 2) >> 2
}

/// The first offset and the number of offsets of each part along one axis of a window.
fn parts(range: u32) -> impl Iterator<Item = (i32, usize)> {
    let range = range as i32;
    (-range..=range).step_by(PART).map(move |first| (first, PART.min((range + 1 - first) as usize)))
}

impl<const CELL: usize> StripJob for Search<'_, CELL> {
    #[inline(always)]
    fn run<K: StripKernels>(self, kernels: K) {
        let (Self(job, scratch), lanes) = (self, size_of::<K::Pixels>() / 2);
        let (grid, vectors) = (job.output.grid, bytemuck::pod_align_to_mut(scratch).1);
        let (own, rest) = vectors.split_at_mut(grid.block.area() + grid.block.width());
        let (own_features, rest) = rest.split_at_mut(grid.block.area());
        let (samples, features) = rest.split_at_mut(window_room(grid.block));
        for row in job.rows.clone() {
            for first in (0..grid.columns).step_by(lanes) {
                let columns = first..grid.columns.min(first + lanes);
                job.search_blocks::<K, CELL>(
                    kernels,
                    (columns, row),
                    [own, own_features, samples, features],
                );
            }
        }
    }
}
