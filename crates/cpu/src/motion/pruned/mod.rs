//! Exhaustive 8-bit SAD search around zero that skips the offsets that cannot win.
//!
//! Cut a block into cells: its SAD is at least the sum of the differences between the cells'
//! totals. That bound costs little for many offsets at once, and on real video it rules out
//! nearly all of them. Only offsets that cannot win are skipped, so the result is that of a full
//! search.

mod area;
mod block;

use std::cell::Cell;
use std::ops::Range;

use macroblock_core::motion::BlockSize;
use macroblock_core::motion::pass::{Vectors, Window};

pub(super) use self::area::AREA;
use self::area::{Current, Reference};
use self::block::{Block, Part, Patch, has_edge};
use super::field::Field;
use super::kernels::{Job, Kernels, dispatch, dispatch_strips};
use super::padded::Padded;
use super::strips::{self, StripArea};
use super::window::{AxisKeys, offset_of};
use crate::SimdLevel;

/// Where more than one offset in this many survives, as on noise, strips are faster.
const SURVIVAL: usize = 4;

thread_local! {
    static SCRATCH: Cell<Reference> = Cell::default();
}

/// Whether blocks of this size can be searched this way.
pub(super) fn fits(block: BlockSize) -> bool {
    block.width().min(block.height()) >= 8
}

/// The blocks of one [`AREA`].
#[derive(Clone)]
pub(super) struct PrunedArea<'a> {
    pub(super) level: SimdLevel,
    pub(super) planes: [Padded<'a, u8>; 2],
    pub(super) window: &'a Window,
    pub(super) output: &'a Vectors,
    pub(super) field: Field<'a>,
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
}

impl PrunedArea<'_> {
    pub(super) fn search(self) {
        let (mut scratch, block) = (SCRATCH.take(), self.output.grid.block);
        match (block.width(), block.height()) {
            (16, 16) => dispatch(self.level, InTiles::<16, 8, 1>(&self, &mut scratch)),
            (8, 8) => dispatch(self.level, InTiles::<8, 4, 1>(&self, &mut scratch)),
            (8, _) | (_, 8) => dispatch(self.level, InTiles::<8, 4, 2>(&self, &mut scratch)),
            _ => dispatch(self.level, InTiles::<16, 8, 16>(&self, &mut scratch)),
        }
        SCRATCH.set(scratch);
    }

    fn search_strips(&self, row: usize) {
        let Self { planes, window, field, .. } = *self;
        let (outputs, columns) = (std::slice::from_ref(self.output), self.columns.clone());
        let rows = row..row + 1;
        dispatch_strips(self.level, StripArea { planes, window, outputs, field, rows, columns });
    }
}

/// Searches blocks of at most `MOST` tiles of `N` x `N`; `CELL` is half of `N`.
struct InTiles<'a, const N: usize, const CELL: usize, const MOST: usize>(
    &'a PrunedArea<'a>,
    &'a mut Reference,
);

impl<const N: usize, const CELL: usize, const MOST: usize> Job for InTiles<'_, N, CELL, MOST> {
    #[inline(always)]
    fn run<K: Kernels>(self, kernels: K) {
        let Self(area, reference) = self;
        let (grid, axes) = (area.output.grid, AxisKeys::pair(area.window));
        let (range, keys) = ((axes[0].range, axes[1].range), [axes[0].keys(), axes[1].keys()]);
        let (width, height) = (grid.block.width(), grid.block.height());
        let (left, top) = grid.corner(area.columns.start, area.rows.start);
        let size = (area.columns.len() * width, area.rows.len() * height);
        let mut current = Current::BLANK;
        current.fill::<K, CELL>(kernels, &area.planes[0], (left as i32, top as i32), size);
        let corner = (left as i32 - range.0, top as i32 - range.1);
        let around = (size.0 + keys[0].len() - 1, size.1 + keys[1].len() - 1);
        reference.fill::<CELL>(kernels, &area.planes[1], corner, around);
        if has_edge(keys[0].len()) {
            reference.transpose::<CELL>(keys[0].len() - 1, around.1);
        }

        let least = keys[0][range.0 as usize] + keys[1][range.1 as usize];
        let offsets = keys[0].len() * keys[1].len();
        let count = if MOST == 1 { 1 } else { grid.block.area() / (N * N) };
        let (mut parts, mut patch) = ([Part::<K, N>::blank(); MOST], Patch::new(kernels));
        for row in area.rows.clone() {
            let mut allowance = offsets / 2;
            for column in area.columns.clone() {
                let (x, y) = grid.corner(column, row);
                let (x, y) = (x - left, y - top);
                for (index, part) in parts[..count].iter_mut().enumerate() {
                    let offset = ((index * N) & (width - 1), ((index * N) >> width.ilog2()) * N);
                    part.take(kernels, &current, (x, y), offset);
                }
                let block =
                    Block { kernels, parts: &parts[..count], reference, x, y, axes: &axes, least };

                // The neighbours' winners are likely to be good, and so to rule out the most.
                let winner = |column, row| area.field.vector(area.output, (column, row));
                let before =
                    if column > area.columns.start { winner(column - 1, row) } else { (0, 0) };
                let above = if row > area.rows.start { winner(column, row - 1) } else { (0, 0) };
                let mut best = u64::MAX;
                for (dx, dy) in [(0, 0), before, above] {
                    let (x, y) = (((dx >> 2) + range.0) as usize, ((dy >> 2) + range.1) as usize);
                    best = best.min(block.key(x, y));
                }
                let scored = if best == least { 0 } else { block.search(&mut patch, &mut best) };
                area.field.set_vector(area.output, column, row, offset_of(best));

                allowance = (allowance + offsets / SURVIVAL).saturating_sub(scored);
                if allowance == 0 && strips::fits(grid.block) {
                    area.search_strips(row);
                    break;
                }
            }
        }
    }
}
