//! The inverse DCT, in bands that fit a binding.

use std::ops::Range;
use std::sync::Mutex;

use macroblock_core::idct::{Coefficients, Idct, QuantTable, Scale, check_resident};
use macroblock_core::memory::Planes;
use macroblock_core::picture::{ColorSpace, Layout, Picture, Pictures, PixelFormat, Sampling};
use macroblock_core::{Element, ElementType, Plane, PlaneBuf, PlaneMut, Result};
use macroblock_kernels as opencl;
use macroblock_shaders as wgsl;

use crate::executor::{Extent, Launches};
use crate::gpu::Gpu;
use crate::kernel::Element::{Pair, Quad};
use crate::kernel::{Binding, Kernel};
use crate::lock::lock;
use crate::planes::GpuPlanes;
use crate::scratch::Scratch;
use crate::slots::View;

pub(crate) const BLOCK_BYTES: usize = 128;
/// The most bytes of coefficients that go to the device at once.
pub(crate) const BAND_BYTES: usize = 32 << 20;
/// The work of transforming a block.
pub(crate) const BLOCK_WORK: u64 = 2048;

crate::parameters! {
    /// The work of one launch.
    pub(crate) struct IdctWork {
        /// Blocks in a row.
        columns: usize,
        /// Rows of the output.
        height: usize,
        /// Bytes from one row of the output to the next.
        output_pitch: usize,
        /// Samples across a block, for [`REDUCED`].
        side: usize,
        /// Two to a word.
        quantisers: [u32; 32],
    }
}

const OPENCL: &[&str] = &[opencl::TRANSFORM, opencl::IDCT];

static SAMPLES: Kernel<IdctWork> =
    Kernel::new("idct_samples", OPENCL, &[wgsl::TRANSFORM, wgsl::IDCT, wgsl::IDCT_SAMPLES])
        .bindings(&[Binding::read("input").of(Quad), Binding::write("output").of(Pair)])
        .trusted();

/// It leaves each block's samples in the top left corner of the place of all 8 x 8.
static REDUCED: Kernel<IdctWork> =
    Kernel::new("idct_reduced", OPENCL, &[wgsl::TRANSFORM, wgsl::IDCT, wgsl::IDCT_SAMPLES])
        .bindings(&[Binding::read("input").of(Quad), Binding::write("output").of(Pair)])
        .trusted();

static RESIDUALS: Kernel<IdctWork> =
    Kernel::new("idct_residuals", OPENCL, &[wgsl::TRANSFORM, wgsl::IDCT, wgsl::IDCT_RESIDUALS])
        .bindings(&[Binding::read("input").of(Quad), Binding::write("output").of(Quad)])
        .trusted();

impl IdctWork {
    /// For rows of blocks with no gaps between them.
    pub(crate) fn new(
        table: &QuantTable,
        columns: usize,
        height: usize,
        output_pitch: usize,
    ) -> Self {
        let quantisers =
            std::array::from_fn(|at| u32::from(table[2 * at]) | u32::from(table[2 * at + 1]) << 16);
        Self { columns, height, output_pitch, side: 8, quantisers }
    }

    /// The same at `scale`, for samples. The height must be whole blocks at full scale.
    pub(crate) fn at(self, scale: Scale) -> Self {
        Self { side: scale.block_side(), ..self }
    }

    /// Transforms so many planes to elements of `output`. The views are the input and the output.
    pub(crate) fn launch(
        &self,
        gpu: &Gpu,
        launches: &mut Launches<'_>,
        output: ElementType,
        planes: usize,
        views: [View<'_>; 2],
    ) -> Result<()> {
        let kernel = match (output, self.side) {
            (ElementType::U8, 8) => &SAMPLES,
            (ElementType::U8, _) => &REDUCED,
            _ => &RESIDUALS,
        };
        let program = gpu.compile(kernel, &[])?;
        let extent = Extent::items(&program, self.columns * self.height.div_ceil(8), 1);
        launches.launch(&program, self, extent.slots(planes).item_work(BLOCK_WORK), &views)
    }
}

/// Splits `rows` rows of blocks or MCUs, of `row_bytes` each, into bands of at most `bytes`. Bands
/// start at even rows, whose offsets in any plane are aligned.
pub(crate) fn bands(
    rows: usize,
    row_bytes: usize,
    bytes: usize,
) -> impl Iterator<Item = Range<usize>> {
    let step = (bytes / row_bytes / 2).max(1) * 2;
    (0..rows).step_by(step).map(move |first| first..rows.min(first + step))
}

/// Downloads rows that lie `pitch` apart in `source`, to `rows` of `output`.
pub(crate) fn download_rows(
    gpu: &Gpu,
    source: View<'_>,
    pitch: usize,
    output: &mut PlaneMut<'_, u8>,
    rows: Range<usize>,
) -> Result<()> {
    let mut ticket = gpu.download([source])?;
    let source = Plane::with_stride(ticket.bytes()?, output.width(), rows.len(), pitch)?;
    rows.zip(source.rows()).for_each(|(y, row)| output.row_mut(y).copy_from_slice(row));
    Ok(())
}

pub(crate) struct GpuIdct {
    gpu: Gpu,
    /// The input and output of calls from the host.
    scratch: Mutex<[Scratch; 2]>,
}

impl GpuIdct {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), scratch: Mutex::default() }
    }

    fn transform<T: Element>(
        &self,
        input: &Coefficients<'_>,
        output: &mut PlaneMut<'_, T>,
    ) -> Result<()> {
        input.check_covers(output)?;
        let (gpu, [source, target]) = (&self.gpu, &mut *lock(&self.scratch));
        let mut output = output.as_bytes_mut();
        let (row_bytes, pitch) =
            (BLOCK_BYTES * input.columns(), output.width().next_multiple_of(16));

        for band in bands(input.rows(), row_bytes, BAND_BYTES.min(gpu.limits().binding_bytes)) {
            let blocks = input.plane().as_bytes().crop(0, band.start, row_bytes, band.len())?;
            let source = source.upload(gpu, row_bytes * band.len(), |staging| {
                PlaneMut::new(staging, row_bytes, band.len())?.copy_from(&blocks)
            })?;
            let rows = 8 * band.start..output.height().min(8 * band.end);
            let target = target.fit(gpu, pitch * rows.len())?;
            let transform = IdctWork::new(input.quant_table(), input.columns(), rows.len(), pitch);
            gpu.run(|launches| transform.launch(gpu, launches, T::TYPE, 1, [source, target]))?;
            download_rows(gpu, target, pitch, &mut output, rows)?;
        }
        Ok(())
    }
}

impl Idct for GpuIdct {
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()> {
        self.transform(input, output)
    }

    /// The picture kernels close the gaps between reduced blocks, so these are a grey picture.
    fn scaled(
        &self,
        input: &Coefficients<'_>,
        scale: Scale,
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        if scale == Scale::Full {
            return self.samples(input, output);
        }
        input.check_covers_at(scale, output)?;
        let [width, height] =
            [output.width(), output.height()].map(|side| (side - 1) * scale.divisor() + 1);
        let layout = Layout::new(width, height, &[Sampling { horizontal: 1, vertical: 1 }])?;
        let picture =
            Picture::new(&layout, &[*input.quant_table()], ColorSpace::Gray, PixelFormat::Gray)?;
        let mut blocks = PlaneBuf::new(input.plane().width(), input.rows())?;
        blocks.as_plane_mut().copy_from(&input.plane())?;
        self.gpu.renderer()?.render(&picture.reduced(scale, None)?, blocks.data(), output)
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
        let gpu = &self.gpu;
        let (input, output) = (GpuPlanes::on(gpu, input)?, GpuPlanes::on(gpu, output)?);
        let (blocks, shape) = (input.shape(), output.shape());
        let row_bytes = input.pitch().max(8 * output.pitch());
        gpu.run(|launches| {
            bands(blocks.height, row_bytes, gpu.limits().binding_bytes).try_for_each(|band| {
                let rows = 8 * band.start..shape.height.min(8 * band.end);
                let transform =
                    IdctWork::new(quantisers, blocks.width / 64, rows.len(), output.pitch());
                let views = [input.band(0, band), output.band(0, rows)];
                transform.launch(gpu, launches, shape.element, input.count(), views)
            })
        })
    }
}
