//! Bicubic sampling, and warping with it.

use macroblock_core::Result;
use macroblock_core::flow::{FixedMatrix, Mapping, WarpJob};
use macroblock_core::memory::Planes;

use crate::grid::{Grid, Vector, ZERO, points, rounded, xy};

/// Catmull-Rom weights in 128ths, for a fraction in 64ths. The outer ones are rounded, and the
/// inner ones then chosen so that a ramp comes out exactly.
fn weights(fraction: i32) -> [i32; 4] {
    let rest = 64 - fraction;
    let (first, last) =
        (-rounded(fraction * rest * rest, 12), -rounded(fraction * fraction * rest, 12));
    let third = 2 * fraction + first - 2 * last;
    [first, 128 - first - third - last, third, last]
}

/// The sample at `position`, which is in 64ths of a pixel, limited to `bit_depth` bits.
pub(super) fn bicubic(samples: &Grid<i32>, position: Vector, bit_depth: u32) -> i32 {
    let last = samples.last * 64;
    let position = xy(position.x.clamp(0, last.x), position.y.clamp(0, last.y));
    let (across, down) = (weights(position.x & 63), weights(position.y & 63));
    let term = |tap: Vector| {
        across[tap.x as usize] * down[tap.y as usize] * samples.at((position >> 6) + tap - xy(1, 1))
    };
    rounded(points(ZERO, xy(3, 3)).map(term).sum(), 14).clamp(0, (1 << bit_depth) - 1)
}

pub(super) fn warp(job: &WarpJob<'_>, target: &mut dyn Planes, slot: usize) -> Result<()> {
    let size = (target.shape().width, target.shape().height);
    let positions = match job.mapping {
        Mapping::Flow((vectors, slot), subsampling) => {
            let (vectors, (across, down)) = (Grid::read(vectors, slot)?, subsampling.shifts());
            Grid::sized(size, |at| {
                let flow = Vector::unpacked(vectors.at(xy(at.x << across, at.y << down))) * 2;
                at * 64 + xy(rounded(flow.x, across as usize), rounded(flow.y, down as usize))
            })
        }
        Mapping::Matrix(matrix) => Grid::sized(size, |at| {
            let apply = |[a, b, c]: [i32; 3]| a * at.x + b * at.y + c;
            let (high, low) = (matrix.high().map(apply), matrix.low().map(apply));
            xy(high[0], high[1]) + (xy(low[0], low[1]) >> FixedMatrix::LOW_BITS as usize)
        }),
    };
    let source = Grid::read(job.source.0, job.source.1)?;
    positions.map(|_, position| bicubic(&source, position, job.bit_depth)).write(target, slot)
}
