//! The planes that are derived from each frame.

use macroblock_core::memory::HostPlane;
use macroblock_core::motion::Plan;
use macroblock_core::motion::pass::{
    DETAIL_BIAS, DETAIL_CENTER, DETAIL_RADIUS, DETAIL_SHIFT, Filter, PlaneId, unknown_pass,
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

/// A sample that can be narrowed to 8 bits.
trait Narrow: Element {
    fn narrow(self, shift: u32) -> u8;
}

impl Narrow for u8 {
    #[inline(always)]
    fn narrow(self, _: u32) -> u8 {
        self
    }
}

impl Narrow for u16 {
    #[inline(always)]
    fn narrow(self, shift: u32) -> u8 {
        self.wrapping_shr(shift).min(255) as u8
    }
}

/// Fills `levels` with the planes that `plan` derives from `frame`.
pub(super) fn build_pyramid(
    cpu: &Cpu,
    plan: &Plan,
    frame: &HostPlane,
    levels: &mut [HostPlane],
) -> Result<()> {
    for (index, plane) in plan.derived().iter().enumerate() {
        if !matches!(plane.filter, Filter::Halve | Filter::Detail) {
            return Err(unknown_pass(plane));
        }
        let (earlier, rest) = levels.split_at_mut(index);
        let target = &mut rest[0];
        match (plane.from, plan.format().bit_depth() - 8) {
            (PlaneId::Derived(from), _) => {
                derive::<u8>(cpu, plane.filter, &earlier[from], 0, target)
            }
            (PlaneId::Source, 0) => derive::<u8>(cpu, plane.filter, frame, 0, target),
            (PlaneId::Source, shift) => derive::<u16>(cpu, plane.filter, frame, shift, target),
        }?;
    }
    Ok(())
}

/// Fills `target` from `source`, whose samples are `shift` bits deeper than 8.
fn derive<T: Narrow>(
    cpu: &Cpu,
    filter: Filter,
    source: &HostPlane,
    shift: u32,
    target: &mut HostPlane,
) -> Result<()> {
    let (source, mut plane) = (Padded::<T>::new(source)?, target.plane_mut::<u8>()?);
    let (width, stride) = (plane.width(), plane.stride());
    let band_rows = BAND_SAMPLES.div_ceil(width);
    cpu.threads().for_each_chunk(plane.data_mut(), band_rows * stride, |band, rows| {
        let top = (band * band_rows) as i32;
        dispatch(cpu.level(), Band { filter, source, shift, rows, width, stride, top });
    });
    target.extend_edges();
    Ok(())
}

struct Band<'a, T> {
    filter: Filter,
    source: Padded<'a, T>,
    shift: u32,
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
                halve(kernels, &self.source, y, self.shift, row);
                continue;
            }
            for (x, piece) in (0..).step_by(PIECE).zip(row.chunks_mut(PIECE)) {
                detail(&self.source, (x, y), self.shift, &mut columns, piece);
            }
        }
    }
}

#[inline(always)]
fn halve<T: Narrow>(
    kernels: impl Kernels,
    source: &Padded<'_, T>,
    y: i32,
    shift: u32,
    target: &mut [u8],
) {
    let rows = source.block(0, 2 * y);
    // The last piece reads into the source's margin.
    for (x, piece) in (0..).step_by(2 * HALVED).zip(target.chunks_mut(HALVED)) {
        let mut narrowed = [[0; 2 * HALVED]; 2];
        for (y, row) in narrowed.iter_mut().enumerate() {
            for (slot, sample) in row.iter_mut().zip(rows.array::<{ 2 * HALVED }>(x, y)) {
                *slot = sample.narrow(shift);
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
    shift: u32,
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
            sum = sum.wrapping_add(row[i].narrow(shift).into());
        }
        columns[i] = sum;
    }
    let mut shifted = [&columns[..len]; DETAIL_SIDE];
    for dx in 0..DETAIL_SIDE {
        shifted[dx] = &columns[dx..][..len];
    }
    let centers = source.block(x, y).row(0, len);
    for i in 0..len {
        let mut excess = i16::from(centers[i].narrow(shift)).wrapping_mul(DETAIL_CENTER as i16);
        for columns in shifted {
            excess = excess.wrapping_sub(columns[i] as i16);
        }
        target[i] = (excess >> DETAIL_SHIFT).wrapping_add(DETAIL_BIAS as i16).clamp(0, 255) as u8;
    }
}
