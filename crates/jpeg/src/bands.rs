//! Decodes sequential scans one row of MCUs at a time, and no more of them than is needed.

use arrayvec::ArrayVec;
use macroblock_core::idct::Scale;
use macroblock_core::picture::{Layout, MAX_COMPONENTS, Picture, SampledMcus, Sampling};
use macroblock_core::{Plane, Result};

use crate::entropy::{Block, ScanReader, Scratch, Store};
use crate::parser::Parser;
use crate::{Warnings, clear};

/// The part of a frame that is wanted.
pub(crate) struct Wanted {
    /// Its geometry, and the column and row of the frame's MCUs at which it starts.
    layout: Layout,
    first_mcu: (usize, usize),
    /// The components, which are the frame's first, and whether each needs more than DC values.
    pub(crate) count: usize,
    pub(crate) needs_ac: [bool; MAX_COMPONENTS],
    /// The MCUs of which all coefficients are needed in any case.
    pub(crate) sampled: Option<SampledMcus>,
    /// Whether the rest is decoded too, since only that shows whether it is damaged.
    pub(crate) checks_all: bool,
}

impl Wanted {
    pub(crate) fn all(layout: &Layout) -> Self {
        let (count, needs_ac) = (layout.components().len(), [true; _]);
        Self {
            layout: *layout,
            first_mcu: (0, 0),
            count,
            needs_ac,
            sampled: None,
            checks_all: true,
        }
    }

    pub(crate) fn of(picture: &Picture, sampled: Option<SampledMcus>, checks_all: bool) -> Self {
        let components = picture.components();
        let needs_ac = std::array::from_fn(|index| {
            components.get(index).is_some_and(|own| own.scale != Scale::Eighth)
        });
        let (layout, first_mcu) = (*picture.layout(), picture.first_mcu());
        Self { layout, first_mcu, count: components.len(), needs_ac, sampled, checks_all }
    }

    /// Whether the scan that `parser` has come to is to be decoded.
    pub(crate) fn has(&self, parser: &Parser<'_>) -> bool {
        self.checks_all || parser.scan.components().iter().any(|own| own.index < self.count)
    }
}

/// Shows each band's blocks to `take`, until that returns false. Then there is no result.
pub(crate) fn read_bands(
    scans: &mut [Parser<'_>],
    wanted: &Wanted,
    (scratch, blocks): (&mut [Scratch; MAX_COMPONENTS], &mut Vec<Block>),
    mut take: impl FnMut(usize, &[Plane<'_, i16>]) -> Result<bool>,
) -> Result<Option<Warnings>> {
    let band = Layout::new(wanted.layout.width(), 1, scans[0].frame.sampling())?;
    let (components, (column, row)) = (&band.components()[..wanted.count], wanted.first_mcu);
    clear(blocks, band.blocks())?;
    let mut readers = ArrayVec::<_, MAX_COMPONENTS>::new();
    for (parser, scratch) in scans.iter_mut().zip(scratch).filter(|scan| wanted.has(scan.0)) {
        // In a scan of one component, each block is an MCU.
        let factors = match parser.scan.components() {
            [only] => band.components()[only.index].sampling,
            _ => Sampling { horizontal: 1, vertical: 1 },
        };
        readers.push((ScanReader::new(parser, scratch, &band, wanted.needs_ac)?, factors));
    }
    let mut is_complete = true;
    for index in 0..wanted.layout.mcu_rows() {
        let sampled = || wanted.sampled.iter().flat_map(|mcus| mcus.in_band(index));
        for (reader, Sampling { horizontal, vertical }) in &mut readers {
            let (left, top, (columns, rows)) =
                (column * *horizontal, (row + index) * *vertical, reader.size());
            let count = (band.mcu_columns() * *horizontal).min(columns - left);
            for y in top..rows.min(top + *vertical) {
                reader.seek(y * columns + left, wanted.checks_all)?;
                let (store, mut done) = (&mut Store { blocks, nonzero: &mut [] }, 0);
                for first in sampled().map(|column| column * *horizontal) {
                    reader.read(done..first, y - top, store)?;
                    done = first + *horizontal;
                    reader.set_needs_ac([true; _]);
                    reader.read(first..done, y - top, store)?;
                    reader.set_needs_ac(wanted.needs_ac);
                }
                reader.read(done..count, y - top, store)?;
            }
        }
        let mut planes = [components[0].band(blocks.as_flattened(), 0)?; MAX_COMPONENTS];
        for (plane, component) in planes.iter_mut().zip(components) {
            *plane = component.band(blocks.as_flattened(), 0)?;
        }
        if !take(index, &planes[..wanted.count])? {
            is_complete = false;
            break;
        }
        for (component, needs_ac) in components.iter().zip(wanted.needs_ac) {
            let own = &mut blocks[component.first_block..component.end_block()];
            if needs_ac {
                own.as_flattened_mut().fill(0);
                continue;
            }
            own.iter_mut().for_each(|block| block[0] = 0);
            let across = component.sampling.horizontal;
            for row in own.chunks_mut(component.columns) {
                sampled().for_each(|column| row[column * across..][..across].fill([0; 64]));
            }
        }
    }
    for (mut reader, _) in readers {
        let (columns, rows) = reader.size();
        if wanted.checks_all && is_complete {
            reader.seek(columns * rows, true)?;
        }
        if let Some(parser) = reader.finish()? {
            parser.next_scan()?;
        }
    }
    let mut warnings = Warnings::default();
    scans.iter().for_each(|parser| warnings.merge(parser.segments.warnings));
    Ok(is_complete.then_some(warnings))
}
