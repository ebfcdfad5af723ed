//! Where the blocks of a scan lie.

use macroblock_core::picture::{CodedFrame, CodedScan, MAX_COMPONENTS, Picture, Sampling};

/// The most blocks in an MCU that JPEG allows.
const MAX_MCU_BLOCKS: usize = 10;

/// The order of a scan's blocks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ScanShape {
    /// Each component's blocks in an MCU.
    pub(super) sampling: [Sampling; MAX_COMPONENTS],
    pub(super) mcu_columns: usize,
    pub(super) mcus: usize,
    pub(super) mcu_blocks: usize,
    /// MCUs in every segment but perhaps the last.
    pub(super) segment_mcus: usize,
}

impl ScanShape {
    pub(super) fn new(picture: &Picture, scan: &CodedScan<'_>) -> Self {
        let (layout, mut shape) = (picture.frame(), Self::default());
        let mcu_rows;
        if let [lone] = &scan.components[..] {
            let own = layout.components()[lone.index];
            shape.sampling[0] = Sampling { horizontal: 1, vertical: 1 };
            (shape.mcu_columns, mcu_rows) = (own.width.div_ceil(8), own.height.div_ceil(8));
        } else {
            for (sampling, component) in shape.sampling.iter_mut().zip(&scan.components) {
                *sampling = layout.components()[component.index].sampling;
            }
            (shape.mcu_columns, mcu_rows) = (layout.mcu_columns(), layout.mcu_rows());
        }
        shape.mcus = shape.mcu_columns * mcu_rows;
        shape.mcu_blocks = shape.first_phase(MAX_COMPONENTS);
        shape.segment_mcus = match scan.restart_interval {
            0 => shape.mcus,
            interval => interval.min(shape.mcus),
        };
        shape
    }

    /// How many blocks of an MCU come before those of the scan's component `number`.
    pub(super) fn first_phase(&self, number: usize) -> usize {
        self.sampling[..number].iter().map(|own| own.horizontal * own.vertical).sum()
    }

    /// The scan's component that block `phase` of an MCU belongs to.
    pub(super) fn component_at(&self, phase: usize) -> usize {
        (1..MAX_COMPONENTS).take_while(|&number| self.first_phase(number) <= phase).count()
    }

    pub(super) fn blocks(&self) -> usize {
        self.mcus * self.mcu_blocks
    }

    pub(super) fn segments(&self) -> usize {
        self.mcus.div_ceil(self.segment_mcus)
    }

    /// After how many blocks the codes repeat. Bits cannot tell apart blocks that lie so far from
    /// each other, so decoders that differ only in this way count as synchronised.
    pub(super) fn period(&self, scan: &CodedScan<'_>) -> usize {
        let codes = |phase| &scan.components[self.component_at(phase % self.mcu_blocks)].codes;
        let repeats =
            |period| (0..self.mcu_blocks).all(|phase| codes(phase) == codes(phase + period));
        (1..self.mcu_blocks).find(|&period| repeats(period)).unwrap_or(self.mcu_blocks)
    }
}

/// Whether each component is in one scan, and each scan has bits enough for its blocks.
pub(super) fn is_whole(frame: &CodedFrame<'_>) -> bool {
    let count = frame.picture.layout().components().len();
    let indices = || frame.scans.iter().flat_map(|scan| &scan.components).map(|c| c.index);
    let is_possible = |scan: &CodedScan<'_>| {
        let shape = ScanShape::new(&frame.picture, scan);
        (1..=MAX_MCU_BLOCKS).contains(&shape.mcu_blocks) && shape.blocks() <= 4 * scan.data.len()
    };
    indices().count() == count
        && (0..count).all(|index| indices().any(|found| found == index))
        && frame.scans.iter().all(is_possible)
}
