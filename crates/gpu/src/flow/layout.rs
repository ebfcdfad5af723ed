//! Where each grid lies in the working memory of a pair.

use macroblock_core::flow::plan::{FlowPlan, Step};

/// The memory of a side starts with so many unions of a deep frame's samples, and one word more.
pub(super) const BIT_UNIONS: usize = 64;
/// Grids start at multiples of this many words, which is a cache line.
const GRID_ALIGNMENT: usize = 32;

crate::parameters! {
    /// Layers of words, each row after row.
    #[derive(Default)]
    pub(super) struct Grid {
        size: [i32; 2],
        /// In words, from the start of a side's memory.
        offset: i32,
    }

    /// The grids of one side of a level. Those that no step uses are empty.
    #[derive(Default)]
    pub(super) struct Level {
        samples: Grid,
        /// Four bytes in a word, with a border of eight all round.
        contrast: Grid,
        /// Vectors in whole pixels.
        matches: Grid,
        /// The next matches are written here, and then the two change places.
        spare: Grid,
        /// Vectors in eighths; and the trust, the brightness and the confidence as bytes.
        verdicts: Grid,
        filled: Grid,
        /// The last vectors, and their mean errors.
        chosen: Grid,
        /// A layer for each component.
        dense: Grid,
    }
}

pub(super) struct Layout {
    pub(super) levels: Vec<Level>,
    /// From a grid of side 0 to the same of side 1.
    pub(super) side_words: usize,
    /// Side 1 ends before its dense grids, unless they are wanted.
    pub(super) words: usize,
    /// The equations lie apart, which lets larger frames fit in a device's bindings.
    pub(super) equation_words: usize,
}

impl Layout {
    pub(super) fn new(plan: &FlowPlan) -> Self {
        let mut end = BIT_UNIONS + 1;
        let mut place = |(width, height): (usize, usize), layers: usize| {
            let offset = end.next_multiple_of(GRID_ALIGNMENT);
            end = offset + width * height * layers;
            Grid { size: [width as i32, height as i32], offset: offset as i32 }
        };
        let mut levels = vec![Level::default(); plan.top + 1];
        for (index, level) in levels.iter_mut().enumerate() {
            let (size, cells) = (plan.size(index), plan.cells(index));
            if plan.has(index, |step| matches!(step, Step::Load | Step::Halve)) {
                level.samples = place(size, 1);
            }
            if index >= plan.matched {
                // A patch is read as three words, so a row has one to spare.
                level.contrast = place((cells.0 + 5, size.1 + 16), 1);
                [level.matches, level.spare, level.filled] = [(); 3].map(|()| place(cells, 1));
                level.verdicts = place(cells, 2);
            }
        }
        let matching_words = place((0, 0), 0).offset as usize;
        levels[plan.matched].chosen = place(plan.cells(plan.matched), 2);
        let mut pixels = 0;
        for (index, level) in levels.iter_mut().enumerate() {
            if plan.has(index, |step| matches!(step, Step::Densify | Step::Enlarge)) {
                let size = plan.size(index);
                (level.dense, pixels) = (place(size, 2), pixels.max(size.0 * size.1));
            }
        }
        let side_words = end.next_multiple_of(GRID_ALIGNMENT);
        let words = side_words + if plan.sides == 2 { side_words } else { matching_words };
        Self { levels, side_words, words, equation_words: 3 * plan.sides * pixels }
    }
}
