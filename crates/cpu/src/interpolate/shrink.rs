//! The small copies of a pair's luma.

use macroblock_core::interpolate::Link;
use macroblock_core::memory::{HostPlanes, Planes};
use macroblock_core::{Result, Sample};

use super::cells::{Xy, rounded};
use super::padded::Padded;
use crate::Cpu;
use crate::flow::grid::{fill_plane, fill_row};
use crate::simd::{Paired, Simd, with_simd};

pub(super) fn shrink<T: Sample + Paired>(
    cpu: &Cpu,
    halvings: u32,
    luma: &dyn Planes,
    link: &Link,
    small: &mut dyn Planes,
) -> Result<()> {
    let shift = 2 * halvings + link.bits - 8;
    for (side, frame) in Padded::<T>::pair(luma, link.frames)?.iter().enumerate() {
        let slot = link.small_slot(small, side);
        let target = small.downcast_mut::<HostPlanes>()?.slot_mut(slot);
        fill_plane(cpu.threads(), target.plane_mut::<u8>()?, |y, row| {
            let block = frame.block(Xy(0, y << halvings));
            with_simd!(cpu.level(), |simd| match halvings {
                1 => halve_row(simd, (block, frame.stride), shift, row),
                0 => shrink_row::<T, 1>((block, frame.stride), shift, row),
                2 => shrink_row::<T, 4>((block, frame.stride), shift, row),
                3 => shrink_row::<T, 8>((block, frame.stride), shift, row),
                4 => shrink_row::<T, 16>((block, frame.stride), shift, row),
                _ => shrink_row::<T, 32>((block, frame.stride), shift, row),
            });
        });
        target.extend_edges();
    }
    Ok(())
}

#[inline(always)]
fn halve_row<S: Simd, T: Paired>(
    simd: S,
    (block, stride): (&[T], usize),
    shift: u32,
    row: &mut [u8],
) {
    fill_row(
        row,
        #[inline(always)]
        |x| {
            let (above, below) = (
                T::pairs(simd, block, 2 * x as usize),
                T::pairs(simd, block, stride + 2 * x as usize),
            );
            (above.dot(0x1_0001) + below.dot(0x1_0001) + 4 * T::BIAS).rounded(shift as i32).min(255)
        },
    );
}

/// The means of squares that are `SIDE` wide.
#[inline(always)]
fn shrink_row<T: Sample, const SIDE: usize>(
    (block, stride): (&[T], usize),
    shift: u32,
    row: &mut [u8],
) {
    const PIECE: usize = 64;
    for (index, piece) in row.chunks_mut(PIECE).enumerate() {
        let mut sums = [0; PIECE];
        for y in 0..SIDE {
            let samples = &block[y * stride + index * PIECE * SIDE..][..piece.len() * SIDE];
            for (sum, span) in sums.iter_mut().zip(samples.as_chunks::<SIDE>().0) {
                *sum += span.iter().map(|&sample| sample.into()).sum::<i32>();
            }
        }
        piece
            .iter_mut()
            .zip(&sums)
            .for_each(|(mean, &sum)| *mean = rounded(sum, shift).min(255) as u8);
    }
}
