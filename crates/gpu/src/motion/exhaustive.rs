//! Chooses the kernel of an exhaustive search.

use macroblock_core::motion::pass::{Vectors, Window};
use macroblock_core::motion::{Grid, Metric, Plan};
use macroblock_core::{DeviceType, Error, ErrorKind, Result};

use super::kernels::{
    self, Array, Divisor, EXHAUSTIVE, TILE_DEPTH, TILE_SIDE, TILED, TILED_FLOATS, image,
};
use super::stage::{Stage, is_packed};
use super::tiling::{BIAS_WORDS, TiledSearch, Tiling};
use crate::device::Bottleneck;
use crate::executor::Extent;
use crate::gpu::Gpu;
use crate::planes::Image;

const GROUP: usize = 256;
/// Every work-item has its own set-up to do, which counts where the search itself is quick.
const SAD_GROUP: usize = 128;
/// With this, and a block of 64x64, a score and its rank still fit one word.
const MAX_LAMBDA: u32 = 1 << 15;
/// A launch of the general kernel compares no more of a block's samples than this, over all its
/// tiles, which keeps its loops within any device's limit.
const LAUNCH_SAMPLES: usize = 1 << 13;
/// Local memory is declared in steps of this many words, so that searches share programs.
const LOCAL_STEP: usize = 1024;

pub(super) fn stages(
    gpu: &Gpu,
    plan: &Plan,
    window: &Window,
    outputs: &[Vectors],
) -> Result<Vec<Stage>> {
    let (limits, level) = (*gpu.limits(), outputs[0].level);
    let choice = KernelChoice {
        gpu,
        window,
        outputs,
        plane: image(plan, window.comparison.plane),
        parameters: kernels::Window {
            blocks: Array::new(Some(outputs[0]), level),
            predictors: Array::new(window.predictors, level),
            outputs: std::array::from_fn(|size| outputs.get(size).map_or(0, |o| o.offset as i32)),
            range: [window.range_x as i32, window.range_y as i32],
            lambda: window.lambda,
            predictor_sign: if window.comparison.reversed { -1 } else { 1 },
        },
    };
    let wanted = if limits.bottleneck == Bottleneck::Overhead { SAD_GROUP } else { GROUP };
    let mut search = TiledSearch {
        grid: outputs[0].grid,
        span: [window.range_x, window.range_y].map(|range| 2 * range as usize + 1),
        parts: if outputs.len() == 1 { 1 } else { 9 },
        predicted: window.predictors.is_some(),
        group_size: 1 << wanted.min(limits.group_items).max(1).ilog2(),
        limits,
        samples: 4,
        prunes: false,
    };
    // Only a compiled kernel can tell whether it needs too many registers for its group.
    while search.group_size >= 16 {
        match choice.stages(search)? {
            Some(stages) => return Ok(stages),
            None => search.group_size /= 2,
        }
    }
    Err(Error::new(ErrorKind::Unsupported, "the device's groups are too small to search"))
}

/// Its methods give nothing if the search's groups prove too large.
struct KernelChoice<'a> {
    gpu: &'a Gpu,
    window: &'a Window,
    outputs: &'a [Vectors],
    plane: Image,
    parameters: kernels::Window,
}

impl KernelChoice<'_> {
    fn stages(&self, search: TiledSearch) -> Result<Option<Vec<Stage>>> {
        let Window { comparison, lambda, .. } = self.window;
        let tileable = is_packed(&self.plane, comparison.metric) && *lambda <= MAX_LAMBDA;
        // Floats take about three quarters of the time, but need more memory.
        let floats = search.limits.half_floats.then_some(TiledSearch { samples: 2, ..search });
        let forms = [Some(search), floats].into_iter().flatten().filter(|_| tileable);
        let forms = forms.flat_map(|form| [Some(form), form.pruning()]).flatten();
        let tilings = forms.filter_map(|form| Some((form, form.best_tiling()?)));
        match tilings.min_by_key(|(form, tiling)| (form.samples + 4) * tiling.cost) {
            Some((form, tiling)) => self.tiled(&form, &tiling),
            None => self.general(&search),
        }
    }

    fn tiled(&self, search: &TiledSearch, tiling: &Tiling) -> Result<Option<Vec<Stage>>> {
        let (Grid { block, columns, rows, .. }, strip) = (search.grid, search.strip_rows());
        // A block of ROWS x ROWS can do without loops, for the price of another program.
        let square = search.limits.bottleneck == Bottleneck::Overhead
            && [block.width(), block.height()] == [strip; 2];
        // A GPU runs more groups at once if each takes less memory. A processor gains nothing.
        let window_words = match self.gpu.info().device_type {
            DeviceType::Software => search.window_words(),
            _ => tiling.words.next_multiple_of(LOCAL_STEP).min(search.window_words()),
        };
        let constants = [
            ("PARTS", search.parts),
            ("DEPTH", search.depth()),
            ("ROWS", strip),
            ("SQUARE", square.into()),
            ("PRUNES", search.prunes.into()),
            ("MAX_BLOCKS", search.max_blocks()),
            ("WINDOW_WORDS", window_words),
            ("BLOCK_WORDS", search.block_words()),
            ("BIAS_WORDS", BIAS_WORDS),
            ("KEY_WORDS", search.key_words()),
        ];
        let constants = constants.map(|(name, value)| (name, value as i64));
        let kernel = if search.samples == 2 { &TILED_FLOATS } else { &TILED };
        let Some(program) =
            self.gpu.compile_for_group(kernel, [search.group_size, 1], &constants)?
        else {
            return Ok(None);
        };
        let parameters = kernels::Tiled {
            plane: self.plane,
            window: self.parameters,
            blocks: Divisor::new(tiling.blocks),
            team: Divisor::new(search.group_size / tiling.blocks),
            across: Divisor::new(tiling.across),
            bands: tiling.bands as i32,
            padded_span: tiling.padded_span as i32,
            columns: tiling.columns as i32,
            pitch: tiling.pitch as i32,
            block_step: tiling.block_step as i32,
            cells: tiling.cells as i32,
            bounds: tiling.bounds as i32,
        };
        let differences = tiling.blocks * block.area() * search.span[0] * search.span[1];
        let extent = Extent::groups(columns.div_ceil(tiling.blocks), rows)
            .item_work((differences / search.group_size) as u64);
        let comparison = self.window.comparison;
        Ok(Some(vec![Stage::new(
            program,
            parameters,
            extent,
            comparison.plane,
            comparison.reversed,
        )]))
    }

    /// Partitions are searched one size after another.
    fn general(&self, search: &TiledSearch) -> Result<Option<Vec<Stage>>> {
        let (size, comparison) = (search.group_size.min(SAD_GROUP), self.window.comparison);
        let bands = search.span[1].min(TILE_SIDE).div_ceil(TILE_DEPTH);
        let tile = [search.span[0].min(TILE_SIDE).min(size / bands), bands * TILE_DEPTH];
        let tiles_across = search.span[0].div_ceil(tile[0]);
        let (tiles, mut stages) = (tiles_across * search.span[1].div_ceil(tile[1]), Vec::new());
        for &output in self.outputs {
            let Grid { block, columns, rows, .. } = output.grid;
            let strip = TiledSearch { grid: output.grid, parts: 1, ..*search }.strip_rows();
            let constants =
                [("SATD", (comparison.metric == Metric::Satd).into()), ("ROWS", strip as i64)];
            let Some(program) = self.gpu.compile_for_group(&EXHAUSTIVE, [size, 1], &constants)?
            else {
                return Ok(None);
            };
            let blocks = Array::new(Some(output), output.level);
            let outputs = [output.offset as i32, 0, 0, 0];
            // Loading a tile takes long, however small the block is.
            let each = LAUNCH_SAMPLES / block.area().max(128);
            for first in (0..tiles).step_by(each) {
                let end = tiles.min(first + each);
                let parameters = kernels::Exhaustive {
                    plane: self.plane,
                    window: kernels::Window { blocks, outputs, ..self.parameters },
                    tile: tile.map(|side| side as i32),
                    tiles_across: tiles_across as i32,
                    first: first as i32,
                    end: end as i32,
                };
                let work = 4 * TILE_DEPTH * block.area().max(64) * (end - first + 1);
                let extent = Extent::groups(columns, rows).item_work(work as u64);
                let (plane, reversed) = (comparison.plane, comparison.reversed);
                stages.push(Stage::new(program.clone(), parameters, extent, plane, reversed));
            }
        }
        Ok(Some(stages))
    }
}
