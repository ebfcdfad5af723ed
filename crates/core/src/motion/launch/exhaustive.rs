//! Chooses the kernel of an exhaustive search, and sizes its tiles for the device.

use super::parameters::{self, Array, Divisor, Image};
use super::{GroupLimits, Kernel, Launch, Tuning, is_packed};
use crate::motion::pass::{Vectors, Window};
use crate::motion::{Grid, Metric, Plan};

/// About how many differences [`Kernel::Tiled`] takes in the time of one by the other kernels.
pub(super) const UNTILED_COST: u64 = 16;
/// A work-item of [`Kernel::Exhaustive`] takes no more differences than this in one launch.
/// lavapipe silently ends all loops after 65,535 rounds between them.
const ITEM_WORK: usize = 1 << 17;

const GROUP: usize = 256;
/// Every work-item has its own set-up to do, which counts where the search itself is quick.
const SAD_GROUP: usize = 128;
/// More shared memory than this would leave too few groups to take turns on a compute unit.
const USEFUL_BYTES: usize = 48 << 10;
/// With this, and a block of 64x64, a score and its rank still fit one word.
const MAX_LAMBDA: u32 = 1 << 15;
/// How many offsets a work-item may take one below the other. The usual windows are multiples of
/// one or the other, or nearly.
const DEPTHS: [usize; 2] = [11, 9];
const MAX_BLOCKS: usize = 32;
/// Shared memory holds so many samples of the current blocks.
const BLOCK_SAMPLES: usize = 4096;
/// The same for tall blocks as floats, whose windows need the room.
const TALL_FLOAT_SAMPLES: usize = 2560;
/// The words of shared memory for the penalties of the blocks' rows.
const BIAS_WORDS: usize = 512;

pub(super) fn launches(
    plan: &Plan,
    window: &Window,
    outputs: &[Vectors],
    limits: GroupLimits,
) -> Vec<Launch> {
    let (grid, level) = (outputs[0].grid, outputs[0].level);
    let plane = Image::of(plan, window.comparison.plane);
    let described = parameters::Window {
        blocks: Array::new(Some(outputs[0]), level),
        predictors: Array::new(window.predictors, level),
        outputs: std::array::from_fn(|size| outputs.get(size).map_or(0, |o| o.offset as i32)),
        range: [window.range_x as i32, window.range_y as i32],
        lambda: window.lambda,
        predictor_sign: if window.comparison.reversed { -1 } else { 1 },
    };
    let search = Search {
        grid,
        span: [window.range_x, window.range_y].map(|range| 2 * range as usize + 1),
        parts: if outputs.len() == 1 { 1 } else { 9 },
        predicted: window.predictors.is_some(),
        group_size: limits.size(if limits.tuning == Tuning::Overhead { SAD_GROUP } else { GROUP }),
        tuning: limits.tuning,
        words: limits.bytes.min(USEFUL_BYTES) / 4,
        samples: 4,
    };
    let tileable = is_packed(&plane, window.comparison.metric) && window.lambda <= MAX_LAMBDA;
    // Floats take about three quarters of the time, but need more memory.
    let forms = [Some(search), limits.floats.then_some(Search { samples: 2, ..search })];
    let tilings = forms.into_iter().flatten().filter(|_| tileable);
    let tilings = tilings.filter_map(|form| Some((form, form.best_tiling()?)));
    let launches = match tilings.min_by_key(|(form, tiling)| (form.samples + 4) * tiling.cost) {
        Some((form, tiling)) => vec![form.tiled(&tiling, plane, described)],
        None => search.untiled(window.comparison.metric, plane, described),
    };
    launches.into_iter().map(|launch| launch.comparing(&window.comparison)).collect()
}

#[derive(Clone, Copy)]
struct Search {
    grid: Grid,
    /// Offsets across and down the window.
    span: [usize; 2],
    /// Winners for each block.
    parts: usize,
    /// Whether each block has a window of its own. If not, neighbours' windows overlap.
    predicted: bool,
    group_size: usize,
    tuning: Tuning,
    /// Of shared memory.
    words: usize,
    /// In a word of a tile or a block.
    samples: usize,
}

/// How a group of [`Kernel::Tiled`] covers the windows of its blocks. See [`parameters::Tiled`].
struct Tiling {
    blocks: usize,
    across: usize,
    bands: usize,
    padded_span: usize,
    columns: usize,
    pitch: usize,
    block_step: usize,
    /// An estimate of the time for a row of blocks.
    cost: usize,
}

impl Search {
    fn depth(&self) -> usize {
        // A band has some work of its own, worth about one more offset.
        let cost = |depth: &usize| self.span[1].div_ceil(*depth) * (depth + 1);
        DEPTHS.into_iter().min_by_key(cost).unwrap_or(DEPTHS[0])
    }

    /// Room for the best key of each column of offsets.
    fn key_words(&self) -> usize {
        if self.parts == 1 { 512 } else { 2560 }
    }

    fn max_blocks(&self) -> usize {
        MAX_BLOCKS / self.parts.isqrt()
    }

    fn block_words(&self) -> usize {
        let is_tight = self.samples == 2 && self.grid.block.height() >= 16;
        (if is_tight { TALL_FLOAT_SAMPLES } else { BLOCK_SAMPLES }) / self.samples
    }

    fn window_words(&self) -> usize {
        let winners = 2 * self.max_blocks() * self.parts;
        // Compilers pad the arrays, and some keep the kernel's arguments there.
        let spare = 96;
        let others = self.block_words() + BIAS_WORDS + self.key_words() + winners + spare;
        self.words.saturating_sub(others)
    }

    fn best_tiling(&self) -> Option<Tiling> {
        let most_blocks = (self.max_blocks().min(self.group_size).min(self.grid.columns))
            .min(self.samples * self.block_words() / self.grid.block.area())
            .min(self.key_words() / (self.parts * self.span[0]));
        let all_bands = self.span[1].div_ceil(self.depth());
        let shapes = (1..=self.span[0].min(32)).flat_map(|tiles| {
            (1..=all_bands).map(move |bands| (self.span[0].div_ceil(tiles), bands))
        });
        shapes
            .flat_map(|(across, bands)| {
                (1..=most_blocks).map_while(move |blocks| self.tiling(blocks, across, bands))
            })
            .min_by_key(|tiling| tiling.cost)
    }

    /// The tiling of this shape, if it fits.
    fn tiling(&self, blocks: usize, across: usize, bands: usize) -> Option<Tiling> {
        let (block, down) = (self.grid.block, bands * self.depth());
        let padded_span = self.span[1].next_multiple_of(down);
        // An odd pitch, and windows that go on where the last block's offsets end, let
        // neighbouring work-items read different banks of memory.
        let pitch = (down + block.height() - 1) | 1;
        // Columns are stored four at a time.
        let own_columns = (across + block.width() - self.samples).next_multiple_of(4);
        let (columns, block_step) = match self.predicted {
            true => {
                let step = across * pitch + ((own_columns - across) * pitch).next_multiple_of(32);
                (own_columns, step)
            }
            false => (own_columns + (blocks - 1) * block.width(), block.width() * pitch),
        };
        let (words, items) =
            ((blocks - 1) * block_step + own_columns * pitch, blocks * across * bands);
        if words > self.window_words()
            || blocks * padded_span > BIAS_WORDS
            || items > Divisor::BOUND
        {
            return None;
        }
        // In instructions. Idle work-items cost less than busy ones, as other groups can run.
        let busy = (items.next_multiple_of(32) + items.next_multiple_of(self.group_size)) / 2;
        let tile =
            busy * (self.depth() * (block.area() / 4 + 2) + 30) + 6 * words + 60 * self.group_size;
        let tiles = self.span[0].div_ceil(across) * (padded_span / down);
        let cost = self.grid.columns.div_ceil(blocks) * (tiles * tile + 200 * self.group_size);
        Some(Tiling { blocks, across, bands, padded_span, columns, pitch, block_step, cost })
    }

    fn tiled(&self, tiling: &Tiling, plane: Image, window: parameters::Window) -> Launch {
        let parameters = parameters::Tiled {
            plane,
            window,
            blocks: Divisor::new(tiling.blocks),
            team: Divisor::new(self.group_size / tiling.blocks),
            across: Divisor::new(tiling.across),
            bands: tiling.bands as i32,
            padded_span: tiling.padded_span as i32,
            columns: tiling.columns as i32,
            pitch: tiling.pitch as i32,
            block_step: tiling.block_step as i32,
            padding: 0,
        };
        let groups = [self.grid.columns.div_ceil(tiling.blocks), self.grid.rows];
        let most_rows = if self.tuning == Tuning::Compiling { 4 } else { 16 };
        let rows = if self.parts == 1 { self.grid.block.height().min(most_rows) } else { 8 };
        // A block of ROWS x ROWS can do without loops, for the price of another program.
        let square = self.tuning == Tuning::Overhead
            && [self.grid.block.width(), self.grid.block.height()] == [rows; 2];
        Launch::new(Kernel::Tiled, self.group_size, groups, &parameters)
            .with(&[
                ("PARTS", self.parts),
                ("DEPTH", self.depth()),
                ("ROWS", rows),
                ("SQUARE", square.into()),
                ("MAX_BLOCKS", self.max_blocks()),
                ("WINDOW_WORDS", self.window_words()),
                ("SAMPLES", self.samples),
                ("BLOCK_WORDS", self.block_words()),
                ("BIAS_WORDS", BIAS_WORDS),
                ("KEY_WORDS", self.key_words()),
            ])
            .costing(self.differences(self.span[0] * self.span[1]))
    }

    fn untiled(&self, metric: Metric, plane: Image, window: parameters::Window) -> Vec<Launch> {
        let (offsets, size) = (self.span[0] * self.span[1], self.group_size.min(128));
        let affordable = super::LAUNCH_WORK / (UNTILED_COST * self.differences(size));
        let each = size * (ITEM_WORK / self.grid.block.area()).min(affordable.max(1) as usize);
        let launch = |first: usize| {
            let end = offsets.min(first + each);
            let parameters = parameters::Exhaustive {
                plane,
                window,
                satd: (metric == Metric::Satd).into(),
                first: first as i32,
                end: end as i32,
                padding: 0,
            };
            Launch::new(Kernel::Exhaustive, size, [self.grid.columns, self.grid.rows], &parameters)
                .with(&[("PARTS", self.parts), ("PACKED", 0), ("STRIP", 1)])
                .costing(UNTILED_COST * self.differences(end - first))
        };
        (0..offsets).step_by(each).map(launch).collect()
    }

    fn differences(&self, offsets: usize) -> u64 {
        (self.grid.len() * self.grid.block.area()) as u64 * offsets as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::motion::{BlockSize, Region};

    /// Most of these devices are not at hand, and a tile that overran would corrupt silently.
    #[test]
    fn every_tiling_fits_its_device() {
        let blocks = [4, 8, 16, 32, 64].map(|side| BlockSize::new(side, side).unwrap());
        let devices = [(16_352, 256, 4), (32 << 10, 16, 4), (48 << 10, 128, 4), (32 << 10, 256, 2)];
        for (bytes, group_size, samples) in devices {
            for (block, range, predicted) in blocks
                .into_iter()
                .flat_map(|block| [0, 5, 16, 33, 128].map(|range| (block, range)))
                .flat_map(|(block, range)| [false, true].map(|predicted| (block, range, predicted)))
            {
                let search = Search {
                    grid: Grid::covering(Region::new(0, 0, 1920, 1080), block),
                    span: [2 * range + 1; 2],
                    parts: 1,
                    predicted,
                    group_size,
                    tuning: Tuning::Differences,
                    words: bytes / 4,
                    samples,
                };
                let Some(tiling) = search.best_tiling() else {
                    assert!(
                        block.width() == 64 && (bytes < 32 << 10 || samples == 2),
                        "{block} has no tiling"
                    );
                    continue;
                };
                let last_window = if predicted { tiling.blocks - 1 } else { 0 };
                let written = last_window * tiling.block_step + tiling.columns * tiling.pitch;
                assert!(written <= search.window_words() && tiling.columns % 4 == 0);
                assert!(tiling.blocks <= group_size && tiling.padded_span >= search.span[1]);
            }
        }
    }
}
