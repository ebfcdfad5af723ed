//! Sizes the tiles of the tiled search for a device.

use macroblock_core::motion::Grid;

use super::kernels::Divisor;
use crate::device::{Bottleneck, Limits};
use crate::kernel::Language;

/// More local memory than this would leave too few groups to take turns on a compute unit.
const USEFUL_BYTES: usize = 48 << 10;
/// How many offsets a work-item may take one below the other. The usual windows are multiples of
/// one or the other, or nearly.
const DEPTHS: [usize; 2] = [11, 9];
const MAX_BLOCKS: usize = 32;
/// Local memory holds so many samples of the current blocks.
const BLOCK_SAMPLES: usize = 4096;
/// The same for tall blocks as floats, whose windows need the room.
const TALL_FLOAT_SAMPLES: usize = 2560;
/// The words of local memory for the penalties of the blocks' rows.
pub(super) const BIAS_WORDS: usize = 512;

/// An exhaustive search on a device.
#[derive(Clone, Copy)]
pub(super) struct TiledSearch {
    pub(super) grid: Grid,
    /// Offsets across and down the window.
    pub(super) span: [usize; 2],
    /// Winners for each block.
    pub(super) parts: usize,
    /// Whether each block has a window of its own. If not, neighbours' windows overlap.
    pub(super) predicted: bool,
    pub(super) group_size: usize,
    pub(super) limits: Limits,
    /// Samples in a word of a tile or a block.
    pub(super) samples: usize,
    /// Whether it skips the offsets that a lower bound rules out.
    pub(super) prunes: bool,
}

/// How a group of the tiled kernel covers the windows of its blocks. The kernel's parameters
/// explain most fields.
pub(super) struct Tiling {
    pub(super) blocks: usize,
    pub(super) across: usize,
    pub(super) bands: usize,
    pub(super) padded_span: usize,
    pub(super) columns: usize,
    pub(super) pitch: usize,
    pub(super) block_step: usize,
    pub(super) cells: usize,
    pub(super) bounds: usize,
    /// Words of local memory for the tiles, and for what pruning keeps after them.
    pub(super) words: usize,
    /// An estimate of the time for a row of blocks.
    pub(super) cost: usize,
}

impl TiledSearch {
    /// The same search with pruning, unless its blocks have too few cells for a useful bound.
    pub(super) fn pruning(self) -> Option<Self> {
        let is_large = self.grid.block.width().min(self.grid.block.height()) >= 16;
        (is_large && self.parts == 1).then_some(Self { prunes: true, ..self })
    }

    pub(super) fn depth(&self) -> usize {
        // A band has some work of its own, worth about one more offset.
        let cost = |depth: &usize| self.span[1].div_ceil(*depth) * (depth + 1);
        DEPTHS.into_iter().min_by_key(cost).unwrap_or(DEPTHS[0])
    }

    /// Room for the best key of each column of offsets.
    pub(super) fn key_words(&self) -> usize {
        if self.parts == 1 { 512 } else { 2560 }
    }

    pub(super) fn max_blocks(&self) -> usize {
        MAX_BLOCKS / self.parts.isqrt()
    }

    pub(super) fn block_words(&self) -> usize {
        let is_tight = self.samples == 2 && self.grid.block.height() >= 16;
        (if is_tight { TALL_FLOAT_SAMPLES } else { BLOCK_SAMPLES }) / self.samples
    }

    pub(super) fn window_words(&self) -> usize {
        let winners = self.max_blocks() * (2 * self.parts + 3);
        // Compilers pad the arrays, and some keep the kernel's arguments there.
        let spare = 96;
        let others = self.block_words() + BIAS_WORDS + self.key_words() + winners + spare;
        (self.limits.local_bytes.min(USEFUL_BYTES) / 4).saturating_sub(others)
    }

    pub(super) fn best_tiling(&self) -> Option<Tiling> {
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
            .filter(|tiling| self.loop_rounds(tiling) <= self.limits.loop_rounds)
            .min_by_key(|tiling| tiling.cost)
    }

    /// The rows of a block whose differences are taken without a loop.
    pub(super) fn strip_rows(&self) -> usize {
        let most = if self.limits.bottleneck == Bottleneck::Compiling { 4 } else { 16 };
        if self.parts == 1 { self.grid.block.height().min(most) } else { 8 }
    }

    /// A bound on the rounds that all the loops of a work-item make.
    fn loop_rounds(&self, tiling: &Tiling) -> usize {
        let (depth, rows) = (self.depth(), self.strip_rows());
        // Rusticl ignores `#pragma unroll`, while WGSL's loops are written out by the host.
        let strip = match self.limits.language {
            Language::OpenCl => (rows + depth) * (depth + 2),
            Language::Wgsl => 2,
        };
        let band = self.grid.block.area() / 4 / rows * strip + (depth + 2) * (self.parts + 2);
        let bands = (tiling.blocks * tiling.across * tiling.bands).div_ceil(self.group_size);
        let team = self.group_size / tiling.blocks;
        let scanning = 2 * tiling.across.div_ceil(team) * (tiling.bands + 2);
        // A bound takes fewer rounds than the band itself.
        let (bands, listing) = match self.prunes {
            true => (2 * bands, scanning + self.grid.block.area() / team + 64),
            false => (bands, 0),
        };
        let loading = tiling.columns.div_ceil(team) * 2 * tiling.pitch;
        let tiles =
            self.span[0].div_ceil(tiling.across) * tiling.padded_span / (tiling.bands * depth);
        let before_and_after = 4 * (self.key_words() + BIAS_WORDS).div_ceil(team) + 256;
        tiles * (bands * band + loading + listing) + before_and_after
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
        let (cells, items) =
            ((blocks - 1) * block_step + own_columns * pitch, blocks * across * bands);
        let bounds = cells + blocks * block.area() / (4 * self.strip_rows());
        let words = if self.prunes { bounds + 2 * items } else { cells };
        if words > self.window_words()
            || blocks * padded_span > BIAS_WORDS
            || items > Divisor::BOUND
        {
            return None;
        }
        // In instructions. Idle work-items cost less than busy ones, as other groups can run.
        let busy = (items.next_multiple_of(32) + items.next_multiple_of(self.group_size)) / 2;
        // Bounds and the bands that survive them take half as long, but the steps between cost too.
        let busy = if self.prunes { busy / 2 + self.group_size / 2 } else { busy };
        let tile =
            busy * (self.depth() * (block.area() / 4 + 2) + 30) + 6 * words + 60 * self.group_size;
        let tiles = self.span[0].div_ceil(across) * (padded_span / down);
        let cost = self.grid.columns.div_ceil(blocks) * (tiles * tile + 200 * self.group_size);
        Some(Tiling {
            blocks,
            across,
            bands,
            padded_span,
            columns,
            pitch,
            block_step,
            cells,
            bounds,
            words,
            cost,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use macroblock_core::motion::{BlockSize, Region};
    use macroblock_core::{BackendKind, DeviceInfo, DeviceType};

    fn limits(name: &str, local_bytes: usize) -> Limits {
        let info = DeviceInfo::new(BackendKind::OpenCl, name, DeviceType::Other);
        let limits = Limits::new(&info, Language::OpenCl, &Default::default());
        Limits { binding_bytes: 1 << 30, group_items: 256, local_bytes, ..limits }
    }

    #[test]
    fn llvmpipe_gets_no_tiling_whose_loops_it_would_cut() {
        let search = |name, side, range: usize| TiledSearch {
            grid: Grid::covering(Region::new(0, 0, 256, 256), BlockSize::new(side, side).unwrap()),
            span: [2 * range + 1; 2],
            parts: 1,
            predicted: false,
            group_size: 256,
            limits: limits(name, 32 << 10),
            samples: 4,
            prunes: false,
        };
        assert!(search("llvmpipe (LLVM 15)", 64, 64).best_tiling().is_none());
        assert!(search("llvmpipe (LLVM 15)", 16, 16).best_tiling().is_some());
        assert!(search("a GPU", 64, 64).best_tiling().is_some());
    }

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
                let search = TiledSearch {
                    grid: Grid::covering(Region::new(0, 0, 1920, 1080), block),
                    span: [2 * range + 1; 2],
                    parts: 1,
                    predicted,
                    group_size,
                    limits: limits("a GPU", bytes),
                    samples,
                    prunes: false,
                };
                if let Some(tiling) = search.pruning().and_then(|search| search.best_tiling()) {
                    let tasks = tiling.blocks * tiling.across * tiling.bands;
                    assert!(tiling.bounds + 2 * tasks <= search.window_words());
                }
                let Some(tiling) = search.best_tiling() else {
                    assert!(
                        block.width() == 64 && (bytes < 32 << 10 || samples == 2),
                        "{block} has no tiling"
                    );
                    continue;
                };
                let last_window = if predicted { tiling.blocks - 1 } else { 0 };
                let written = last_window * tiling.block_step + tiling.columns * tiling.pitch;
                assert!(written <= tiling.words && tiling.words <= search.window_words());
                assert!(tiling.columns % 4 == 0);
                assert!(tiling.blocks <= group_size && tiling.padded_span >= search.span[1]);
            }
        }
    }
}
