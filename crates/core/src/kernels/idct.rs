//! The inverse DCT, in bands that fit a launch.

use std::ops::Range;
use std::sync::PoisonError;

use super::launcher::{GROUP_ITEMS, Kernel, Launch, MAX_GROUPS, Memory, Placement};
use super::{BAND_BYTES, Schedules};
use crate::idct::{Coefficients, Idct, QuantTable, check_resident};
use crate::memory::Planes;
use crate::{Element, ElementType, Plane, PlaneMut, Result};

pub(super) const BLOCK_BYTES: usize = 128;

/// The work of one launch of an IDCT kernel.
pub(super) struct Transformation<'a> {
    pub(super) element: ElementType,
    pub(super) quantisers: &'a QuantTable,
    /// Blocks in a row, and rows of the output.
    pub(super) size: (usize, usize),
    pub(super) planes: usize,
    pub(super) input: (Memory<'a>, Placement),
    pub(super) output: (Memory<'a>, Placement),
}

impl<'a> Transformation<'a> {
    pub(super) fn launch(&self) -> Launch<'a> {
        let ((columns, height), (input, from), (output, to)) = (self.size, self.input, self.output);
        let sizes = [columns, height, from.pitch, from.stride, to.pitch, to.stride, 0, 0];
        let pairs = self.quantisers.chunks(2).map(|q| usize::from(q[0]) | usize::from(q[1]) << 16);
        Launch::new(
            if self.element == ElementType::U8 { Kernel::Samples } else { Kernel::Residuals },
            [columns * height.div_ceil(8), self.planes, 1],
            sizes.into_iter().chain(pairs),
            &[input, output],
        )
    }
}

/// One plane whose rows are `pitch` bytes apart.
pub(super) fn lone(pitch: usize) -> Placement {
    Placement { pitch, stride: 0, slots: 1 }
}

/// Splits `rows` rows of blocks or MCUs, of `row_bytes` each, into bands of at most `bytes`. Bands
/// start at even rows, whose offsets in any plane are aligned.
pub(super) fn bands(
    rows: usize,
    row_bytes: usize,
    bytes: usize,
) -> impl Iterator<Item = Range<usize>> {
    let step = (bytes / row_bytes / 2).max(1) * 2;
    (0..rows).step_by(step).map(move |first| first..rows.min(first + step))
}

impl Schedules {
    fn transform<T: Element>(
        &self,
        input: &Coefficients<'_>,
        output: &mut PlaneMut<'_, T>,
    ) -> Result<()> {
        input.check_covers(output)?;
        let launcher = &*self.launcher;
        let mut buffers = self.idct_buffers.lock().unwrap_or_else(PoisonError::into_inner);
        let [source, target] = &mut *buffers;
        let mut output = output.as_bytes_mut();
        let (width, columns) = (output.width(), input.columns());
        let (row_bytes, pitch) = (BLOCK_BYTES * columns, width.next_multiple_of(16));

        for band in bands(input.rows(), row_bytes, BAND_BYTES.min(launcher.reach())) {
            let blocks = input.plane().as_bytes().crop(0, band.start, row_bytes, band.len())?;
            let source = source.fit(launcher, row_bytes * band.len())?;
            PlaneMut::new(source.staging()?, row_bytes, band.len())?.copy_from(&blocks)?;
            source.upload(row_bytes * band.len())?;

            let rows = 8 * band.start..output.height().min(8 * band.end);
            let target = target.fit(launcher, pitch * rows.len())?;
            let transformation = Transformation {
                element: T::TYPE,
                quantisers: input.quant_table(),
                size: (columns, rows.len()),
                planes: 1,
                input: (Memory::Buffer(source, 0), lone(row_bytes)),
                output: (Memory::Buffer(target, 0), lone(pitch)),
            };
            launcher.launch(&[transformation.launch()])?;
            target.download(pitch * rows.len())?;
            target.read(&mut |bytes| copy_rows(bytes, pitch, &mut output, rows.clone()))?;
        }
        Ok(())
    }
}

/// Copies rows that lie `pitch` apart in `bytes` to `rows` of `output`.
pub(super) fn copy_rows(
    bytes: &[u8],
    pitch: usize,
    output: &mut PlaneMut<'_, u8>,
    rows: Range<usize>,
) -> Result<()> {
    let source = Plane::with_stride(bytes, output.width(), rows.len(), pitch)?;
    rows.zip(source.rows()).for_each(|(y, row)| output.row_mut(y).copy_from_slice(row));
    Ok(())
}

impl Idct for Schedules {
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        self.transform(input, output)
    }

    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()> {
        self.transform(input, output)
    }

    fn resident(
        &self,
        input: &dyn Planes,
        quantisers: &QuantTable,
        output: &mut dyn Planes,
    ) -> Result<()> {
        check_resident(input, output)?;
        let (launcher, output, shape) = (&*self.launcher, &*output, output.shape());
        let (columns, rows) = (input.shape().width / 64, input.shape().height);
        let band_bytes = launcher.reach().min(MAX_GROUPS * GROUP_ITEMS * BLOCK_BYTES);
        let (mut launches, mut slot) = (Vec::new(), 0);
        while slot < input.count() {
            let (from, to) = (launcher.placement(input, slot)?, launcher.placement(output, slot)?);
            let count = from.run(launcher.reach()).min(to.run(launcher.reach()));
            let count = count.min(input.count() - slot);
            for band in bands(rows, from.pitch.max(8 * to.pitch), band_bytes) {
                let output_rows = 8 * band.start..shape.height.min(8 * band.end);
                let transformation = Transformation {
                    element: shape.element,
                    quantisers,
                    size: (columns, output_rows.len()),
                    planes: count,
                    input: (from.memory(input, slot, count, band), from),
                    output: (to.memory(output, slot, count, output_rows), to),
                };
                launches.push(transformation.launch());
            }
            slot += count;
        }
        launcher.launch(&launches)
    }
}
