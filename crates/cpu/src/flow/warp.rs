//! Bicubic sampling, and warping with it.

use macroblock_core::flow::{FixedMatrix, Mapping, WarpJob};
use macroblock_core::memory::{HostPlanes, Planes};
use macroblock_core::{ElementType, Plane, Result, Sample};

use super::grid::{Grid, fill_plane, fill_row};
use crate::Cpu;
use crate::simd::{Ints, Lane, MAX_LANES, Simd, with_simd};

/// Samples are held less this, so that 16 bits fit a signed multiplication.
const BIAS: i32 = 1 << 15;

#[inline(always)]
fn weights<S: Simd>(fraction: Ints<S>) -> [Ints<S>; 4] {
    let rest = -fraction + 64;
    let both = fraction.dot(rest);
    let (first, last) = (-both.dot(rest).rounded(12), -both.dot(fraction).rounded(12));
    let third = ((fraction - last) << 1) + first;
    [first, -(first + third + last) + 128, third, last]
}

/// The samples at positions in 64ths of a pixel. The grid has a border of two rows or more.
#[inline(always)]
pub(super) fn bicubic<S: Simd>(samples: &Grid<i16>, x: Ints<S>, y: Ints<S>) -> Ints<S> {
    let (x, y) = (x.max(0).min(64 * (samples.width - 1)), y.max(0).min(64 * (samples.height - 1)));
    let (simd, [a, b, c, d]) = (x.1, weights(x & 63));
    let first = (y >> 6) * samples.stride as i32 + (x >> 6) + samples.index(-1, -1) as i32;
    let (across, mut sum) = ([a.pack(b), c.pack(d)], simd.splat(0));
    let rows = simd.squares(&samples.data, samples.stride, first.0);
    for ([left, right], weight) in rows.into_iter().zip(weights(y & 63)) {
        sum = sum + (Ints(left, simd).dot(across[0]) + Ints(right, simd).dot(across[1])) * weight;
    }
    sum.rounded(14)
}

/// A [`Mapping`] whose flow is at hand, with the halvings across and down.
#[derive(Clone, Copy)]
enum Places<'a> {
    Flow(Plane<'a, i32>, i32, i32),
    Matrix(FixedMatrix),
}

impl Places<'_> {
    /// Where the samples from (x, y) on come from.
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, x: i32, y: i32) -> [Ints<S>; 2] {
        let columns = simd.count_from(x);
        match *self {
            Self::Flow(vectors, across, down) => {
                let row = &vectors.row((y as usize) << down)[(x as usize) << across..];
                let words = if across == 0 && row.len() >= S::LANES {
                    simd.load(row, 0)
                } else {
                    let mut words = [0; MAX_LANES];
                    let taken = row.iter().step_by(1 << across);
                    words[..S::LANES]
                        .iter_mut()
                        .zip(taken)
                        .for_each(|(word, &taken)| *word = taken);
                    simd.load(&words, 0)
                };
                let [u, v] = words.unpack();
                [(columns << 6) + (u << 1).rounded(across), (v << 1).rounded(down) + 64 * y]
            }
            Self::Matrix(matrix) => {
                let mut place = [columns; 2];
                for ((place, [a, b, c]), [d, e, f]) in
                    place.iter_mut().zip(matrix.high()).zip(matrix.low())
                {
                    let rest = (columns * d + (e * y + f)) >> FixedMatrix::LOW_BITS as i32;
                    *place = columns * a + (b * y + c) + rest;
                }
                place
            }
        }
    }
}

pub(super) fn warp(
    cpu: &Cpu,
    job: &WarpJob<'_>,
    target: &mut dyn Planes,
    slot: usize,
) -> Result<()> {
    match target.shape().element {
        ElementType::U8 => warp_samples::<u8>(cpu, job, target, slot),
        _ => warp_samples::<u16>(cpu, job, target, slot),
    }
}

fn warp_samples<T: Sample + Lane>(
    cpu: &Cpu,
    job: &WarpJob<'_>,
    target: &mut dyn Planes,
    slot: usize,
) -> Result<()> {
    let source = job.source.0.downcast::<HostPlanes>()?.slot(job.source.1).plane::<T>()?;
    let mut samples = Grid::new((source.width(), source.height()), 1, 2)?;
    samples.fill(cpu.threads(), |band| {
        for y in band.rows.clone() {
            let row = band.row(y).iter_mut().zip(source.row(y as usize));
            row.for_each(|(biased, &sample)| *biased = (sample.into() - BIAS) as i16);
        }
    });
    let places = match job.mapping {
        Mapping::Flow((vectors, slot), subsampling) => {
            let (vectors, (across, down)) =
                (vectors.downcast::<HostPlanes>()?, subsampling.shifts());
            Places::Flow(vectors.slot(slot).plane()?, across as i32, down as i32)
        }
        Mapping::Matrix(matrix) => Places::Matrix(matrix),
    };
    let (target, greatest) =
        (target.downcast_mut::<HostPlanes>()?.slot_mut(slot), (1 << job.bit_depth) - 1);
    fill_plane(cpu.threads(), target.plane_mut::<T>()?, |y, row| {
        with_simd!(cpu.level(), |simd| fill_row(
            row,
            #[inline(always)]
            |x| {
                let [across, down] = places.at(simd, x, y);
                (bicubic(&samples, across, down) + BIAS).max(0).min(greatest)
            }
        ));
    });
    target.extend_edges();
    Ok(())
}
