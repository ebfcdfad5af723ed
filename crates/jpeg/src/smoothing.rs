//! Estimates the low frequencies that an unfinished progressive picture lacks, from the DC values
//! around each block. This is what libjpeg-turbo 2.1 does; its other versions differ.

use std::array::from_fn;

use macroblock_core::Result;
use macroblock_core::idct::QuantTable;
use macroblock_core::memory::zeroed;
use macroblock_core::picture::ComponentLayout;

use crate::entropy::Block;
use crate::parser::{Parser, Progress};
use crate::tables::ZIGZAG;

/// Coefficients that may be estimated, in zigzag order.
const ESTIMATED: usize = 10;

type Kernel = [[i16; 5]; 5];

const NONE: [i16; 5] = [0; 5];

const fn transposed(kernel: Kernel) -> Kernel {
    let (mut result, mut cell) = (kernel, 0);
    while cell < 25 {
        result[cell / 5][cell % 5] = kernel[cell % 5][cell / 5];
        cell += 1;
    }
    result
}

/// The kernel of each coefficient, for a component that has some of the estimated AC ones.
const WITH_AC: [Option<Kernel>; ESTIMATED] = {
    let slope = [NONE, NONE, [-7, 50, 0, -50, 7], NONE, NONE];
    let curve = [NONE, NONE, [-1, 13, -24, 13, -1], NONE, NONE];
    let twist =
        [[0, -1, 0, 1, 0], [-1, 10, 0, -10, 1], NONE, [1, -10, 0, 10, -1], [0, 1, 0, -1, 0]];
    let (slope_down, curve_down) = (Some(transposed(slope)), Some(transposed(curve)));
    [None, Some(slope), slope_down, curve_down, Some(twist), Some(curve), None, None, None, None]
};

/// The same for a component that has only DC values.
const DC_ONLY: [Option<Kernel>; ESTIMATED] = {
    const fn mirrored(outer: [i16; 5], inner: [i16; 5], middle: [i16; 5]) -> Kernel {
        [outer, inner, middle, inner, outer]
    }
    let level = mirrored([-2, -6, -8, -6, -2], [-6, 6, 42, 6, -6], [-8, 42, 152, 42, -8]);
    let slope = mirrored([-1, -1, 0, 1, 1], [-3, 13, 0, -13, 3], [-3, 38, 0, -38, 3]);
    let curve = mirrored(NONE, [0, 2, -5, 2, 0], [1, 7, -14, 7, 1]);
    let wave = mirrored(NONE, [0, 1, 0, -1, 0], [0, 2, 0, -2, 0]);
    let twist = [[-1, 0, 0, 0, 1], [0, 9, 0, -9, 0], NONE, [0, -9, 0, 9, 0], [1, 0, 0, 0, -1]];
    let bend = [NONE, [0, 1, -3, 1, 0], NONE, [0, -1, 3, -1, 0], NONE];
    [
        Some(level),
        Some(slope),
        Some(transposed(slope)),
        Some(transposed(curve)),
        Some(twist),
        Some(curve),
        Some(wave),
        Some(bend),
        Some(transposed(bend)),
        Some(transposed(wave)),
    ]
};

/// How far the last scan got.
#[derive(Clone, Copy)]
pub(crate) struct LastScan {
    /// What was known of each component before its own last scan.
    pub(crate) before: Progress,
    /// How many rows of MCUs it had data for.
    pub(crate) bands: usize,
}

/// Smooths the first `count` components, if the picture is progressive and unfinished.
pub(crate) fn smooth(
    parser: &Parser<'_>,
    last: &LastScan,
    count: usize,
    blocks: &mut [Block],
) -> Result<()> {
    let components = || parser.quantisers().iter().zip(&parser.progress);
    let possible = components().all(|(quantisers, progress)| {
        progress[0].is_some() && ZIGZAG[..ESTIMATED].iter().all(|&at| quantisers[at as usize] != 0)
    });
    let useful = components().any(|(_, progress)| progress[1..ESTIMATED] != [Some(0); 9]);
    if !(parser.frame.progressive && possible && useful) {
        return Ok(());
    }
    for (index, layout) in parser.layout.components()[..count].iter().enumerate() {
        let own = &mut blocks[layout.first_block..layout.end_block()];
        let mut levels = zeroed(own.len())?;
        levels.iter_mut().zip(&*own).for_each(|(level, block)| *level = block[0]);
        let columns = layout.width.div_ceil(8);
        for y in 0..layout.height.div_ceil(8) {
            let reached = y / layout.sampling.vertical < last.bands;
            let progress = if reached { &parser.progress[index] } else { &last.before[index] };
            let rows = neighbour_rows(layout, y).map(|y| &levels[y * layout.columns..][..columns]);
            for (x, block) in own[y * layout.columns..][..columns].iter_mut().enumerate() {
                let around =
                    rows.map(|row| from_fn(|dx| row[(x + dx).saturating_sub(2).min(columns - 1)]));
                estimate(block, &around, &parser.quantisers()[index], progress);
            }
        }
    }
    Ok(())
}

/// The five rows of blocks around row `y`. Near an edge, the reach depends on the MCU.
fn neighbour_rows(layout: &ComponentLayout, y: usize) -> [usize; 5] {
    let (per_band, rows) = (layout.sampling.vertical, layout.height.div_ceil(8));
    let (band, bands) = (y / per_band, layout.rows / per_band);
    let (above, below) = (y.saturating_sub(1), (y + 1).min(rows - 1));
    let band_end = rows.min((band + 1) * per_band);
    let top = if y % per_band > 1 || band > 1 { y - 2 } else { above };
    let bottom = if y + 2 < band_end || band + 2 < bands { y + 2 } else { below };
    [top, above, y, below, bottom]
}

fn estimate(block: &mut Block, levels: &Kernel, quantisers: &QuantTable, known: &[Option<u8>; 64]) {
    let kernels = if known[1..ESTIMATED] == [None; 9] { &DC_ONLY } else { &WITH_AC };
    for (index, kernel) in kernels.iter().enumerate() {
        let at = usize::from(ZIGZAG[index]);
        let open = index == 0 || (block[at] == 0 && known[index] != Some(0));
        let Some(kernel) = kernel.as_ref().filter(|_| open) else { continue };
        let terms = kernel.as_flattened().iter().zip(levels.as_flattened());
        let sum: i32 = terms.map(|(&weight, &level)| i32::from(weight) * i32::from(level)).sum();
        let (scaled, step) = (i64::from(sum) * i64::from(quantisers[0]), i64::from(quantisers[at]));
        let magnitude = (scaled.abs() + 128 * step) / (256 * step);
        // A coefficient that a scan left at zero is known to be small.
        let most = known[index].filter(|_| index > 0).map_or(i64::MAX, |left| (1 << left) - 1);
        block[at] = (scaled.signum() * magnitude.min(most)) as i16;
    }
}
