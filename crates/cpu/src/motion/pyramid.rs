//! The planes that are derived from each frame.

use macroblock_core::memory::HostPlane;
use macroblock_core::motion::Plan;
use macroblock_core::motion::pass::{
    DETAIL_LIMIT, DETAIL_RADIUS, DETAIL_SHIFT, Filter, PlaneId, RANGE_PROBES, unknown_pass,
};
use macroblock_core::{Element, Result};

use super::kernels::{HALVED, Job, Kernels, dispatch};
use super::padded::Padded;
use crate::Cpu;

/// About this many samples are made by one task.
const BAND_SAMPLES: usize = 1 << 17;
/// Columns whose sums are kept at a time.
const PIECE: usize = 512;
const DETAIL_SIDE: usize = 2 * DETAIL_RADIUS as usize + 1;

/// The part of its range that a frame uses, as in [`Filter::Range`]. Bytes need none.
#[derive(Clone, Copy, Default)]
struct UsedRange {
    shift: u8,
    middle: u16,
}

impl UsedRange {
    fn measure(frame: Padded<'_, u16>) -> Self {
        let ((width, height), mut least, mut greatest) = (frame.frame.size(), u16::MAX, 0);
        let place = |probe: i32, side: i32| (2 * probe + 1) * side / (2 * RANGE_PROBES);
        for probe in 0..RANGE_PROBES * RANGE_PROBES {
            let (x, y) = (place(probe % RANGE_PROBES, width), place(probe / RANGE_PROBES, height));
            let &[left, own, right] = frame.block(x - 1, y).array(0, 0);
            let median = own.clamp(left.min(right), left.max(right));
            (least, greatest) = (least.min(median), greatest.max(median));
        }
        let shift = ((greatest - least) | 255).ilog2() - 7;
        Self { shift: shift as u8, middle: least.midpoint(greatest) >> shift }
    }
}

/// A sample that can be narrowed to 8 bits.
trait Narrow: Element {
    fn narrow(self, range: UsedRange) -> u8;
}

impl Narrow for u8 {
    #[inline(always)]
    fn narrow(self, _: UsedRange) -> u8 {
        self
    }
}

impl Narrow for u16 {
    /// It stays within 16 bits, of which a vector holds twice as many.
    #[inline(always)]
    fn narrow(self, UsedRange { shift, middle }: UsedRange) -> u8 {
        let (lower, raise) = (middle.saturating_sub(128), 128_u16.saturating_sub(middle));
        self.wrapping_shr(shift.into()).saturating_sub(lower).saturating_add(raise).min(255) as u8
    }
}

/// Fills `levels` with the planes that `plan` derives from `frame`.
pub(super) fn build_pyramid(
    cpu: &Cpu,
    plan: &Plan,
    frame: &HostPlane,
    levels: &mut [HostPlane],
) -> Result<()> {
    // Only the planes that follow read the range, so it is kept here and not in its plane.
    let mut range = None;
    for (index, plane) in plan.derived().iter().enumerate() {
        let (earlier, rest) = levels.split_at_mut(index);
        let (target, bytes) = (&mut rest[0], UsedRange::default());
        match plane.filter {
            Filter::Range => range = Some(UsedRange::measure(Padded::new(frame)?)),
            filter @ (Filter::Halve | Filter::Detail) => match (plane.from, range) {
                (PlaneId::Derived(from), _) => {
                    derive::<u8>(cpu, filter, &earlier[from], bytes, target)
                }
                (PlaneId::Source, None) => derive::<u8>(cpu, filter, frame, bytes, target),
                (PlaneId::Source, Some(range)) => derive::<u16>(cpu, filter, frame, range, target),
            }?,
            _ => return Err(unknown_pass(plane)),
        }
    }
    Ok(())
}

/// Fills `target` from `source`.
fn derive<T: Narrow>(
    cpu: &Cpu,
    filter: Filter,
    source: &HostPlane,
    range: UsedRange,
    target: &mut HostPlane,
) -> Result<()> {
    let (source, mut plane) = (Padded::<T>::new(source)?, target.plane_mut::<u8>()?);
    let (width, stride) = (plane.width(), plane.stride());
    let band_rows = BAND_SAMPLES.div_ceil(width);
    cpu.threads().for_each_chunk(plane.data_mut(), band_rows * stride, |band, rows| {
        let top = (band * band_rows) as i32;
        dispatch(cpu.level(), Band { filter, source, range, rows, width, stride, top });
    });
    target.extend_edges();
    Ok(())
}

struct Band<'a, T> {
    filter: Filter,
    source: Padded<'a, T>,
    range: UsedRange,
    rows: &'a mut [u8],
    width: usize,
    stride: usize,
    top: i32,
}

impl<T: Narrow> Job for Band<'_, T> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let mut columns = [0; PIECE + DETAIL_SIDE];
        for (y, row) in (self.top..).zip(self.rows.chunks_mut(self.stride)) {
            let row = &mut row[..self.width];
            if self.filter == Filter::Halve {
                halve(kernels, &self.source, y, self.range, row);
                continue;
            }
            for (x, piece) in (0..).step_by(PIECE).zip(row.chunks_mut(PIECE)) {
                detail(&self.source, (x, y), self.range, &mut columns, piece);
            }
        }
    }
}

#[inline(always)]
fn halve<T: Narrow>(
    kernels: impl Kernels,
    source: &Padded<'_, T>,
    y: i32,
    range: UsedRange,
    target: &mut [u8],
) {
    let rows = source.block(0, 2 * y);
    // The last piece reads into the source's margin.
    for (x, piece) in (0..).step_by(2 * HALVED).zip(target.chunks_mut(HALVED)) {
        let mut narrowed = [[0; 2 * HALVED]; 2];
        for (y, row) in narrowed.iter_mut().enumerate() {
            for (slot, sample) in row.iter_mut().zip(rows.array::<{ 2 * HALVED }>(x, y)) {
                *slot = sample.narrow(range);
            }
        }
        let halved = kernels.halve(&narrowed[0], &narrowed[1]);
        match piece.as_mut_array() {
            Some(whole) => *whole = halved,
            None => piece.copy_from_slice(&halved[..piece.len()]),
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "several slices share the index")]
fn detail<T: Narrow>(
    source: &Padded<'_, T>,
    (x, y): (i32, i32),
    range: UsedRange,
    columns: &mut [u16],
    target: &mut [u8],
) {
    let (len, span) = (target.len(), target.len() + DETAIL_SIDE - 1);
    let (square, columns) =
        (source.block(x - DETAIL_RADIUS, y - DETAIL_RADIUS), &mut columns[..span]);
    let mut rows = [square.row(0, span); DETAIL_SIDE];
    for dy in 0..DETAIL_SIDE {
        rows[dy] = square.row(dy, span);
    }
    for i in 0..span {
        let mut sum = 0_u16;
        for row in rows {
            sum = sum.wrapping_add(row[i].narrow(range).into());
        }
        columns[i] = sum;
    }
    let mut shifted = [&columns[..len]; DETAIL_SIDE];
    for dx in 0..DETAIL_SIDE {
        shifted[dx] = &columns[dx..][..len];
    }
    let centers = source.block(x, y).row(0, len);
    for i in 0..len {
        let mut excess =
            i16::from(centers[i].narrow(range)).wrapping_mul(DETAIL_SIDE.pow(2) as i16);
        for columns in shifted {
            excess = excess.wrapping_sub(columns[i] as i16);
        }
        let limit = DETAIL_LIMIT as i16;
        let terms =
            excess.clamp(-limit, limit).wrapping_add((excess >> DETAIL_SHIFT).clamp(-limit, limit));
        target[i] = terms.wrapping_add(128) as u8;
    }
}
