//! JPEG pictures from their samples or coefficients, in bands that fit a binding.

use std::ops::Range;

use macroblock_core::idct::Scale;
use macroblock_core::memory::Planes;
use macroblock_core::picture::{
    self, MAX_COMPONENTS, Picture, Pictures, PixelFormat, Renderer, Reshape, Upsampling,
};
use macroblock_core::{ElementType, Error, ErrorKind, Plane, PlaneBuf, PlaneMut, Result};

use crate::device::ALIGNMENT;
use crate::executor::{Extent, Launches};
use crate::gpu::Gpu;
use crate::idct::{BAND_BYTES, BLOCK_BYTES, IdctWork, bands, download_rows};
use crate::kernel::{Binding, Kernel};
use crate::planes::GpuPlanes;
use crate::reshape::{self, Reshaper, Source};
use crate::scratch::Scratch;
use crate::slots::View;

/// Rows that one work-item of [`PIXELS`] makes.
const PIXEL_ROWS: usize = 8;

crate::parameters! {
    #[derive(Default)]
    struct Component {
        /// Row y starts at byte `origin + y * pitch`. The sum may wrap, since a band holds only
        /// some of the rows.
        origin: usize,
        pitch: usize,
        width: usize,
        height: usize,
        x_ratio: usize,
        y_ratio: usize,
        upsampling: u32,
        /// A block has 2 to this many samples across.
        side_bits: u32,
    }

    struct Pixels {
        width: usize,
        first_row: usize,
        end_row: usize,
        transform: u32,
        format: u32,
        /// Where the first row goes, and the bytes from one to the next.
        output_origin: usize,
        output_pitch: usize,
        components: [Component; MAX_COMPONENTS],
    }
}

static PIXELS: Kernel<Pixels> =
    Kernel::new("jpeg_pixels", &[macroblock_kernels::PIXELS], &[macroblock_shaders::PIXELS])
        .bindings(&[Binding::read("samples"), Binding::write("output")])
        .constants(&[
            ("PIXEL_ROWS", PIXEL_ROWS as i64),
            ("UPSAMPLING_NEAREST", Upsampling::Nearest as i64),
            ("UPSAMPLING_HORIZONTAL", Upsampling::Horizontal as i64),
            ("UPSAMPLING_VERTICAL", Upsampling::Vertical as i64),
            ("TRANSFORM_GRAY", picture::Transform::Gray as i64),
            ("TRANSFORM_YCBCR", picture::Transform::YCbCr as i64),
            ("TRANSFORM_CMYK", picture::Transform::Cmyk as i64),
            ("TRANSFORM_YCCK", picture::Transform::Ycck as i64),
            ("FORMAT_RGBA", PixelFormat::Rgba as i64),
            ("FORMAT_BGR", PixelFormat::Bgr as i64),
            ("FORMAT_GRAY", PixelFormat::Gray as i64),
        ])
        .trusted();

/// Where the pixels of some pictures go, one to a slot.
#[derive(Clone, Copy)]
pub(crate) struct PixelTarget<'a> {
    pub(crate) view: View<'a>,
    pub(crate) pitch: usize,
    pub(crate) pictures: usize,
    /// A field of 0 or 1 fills that row, and every second one after it.
    pub(crate) field: Option<usize>,
}

/// Some rows of one component's blocks, as samples on the device.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SamplePlane {
    /// Bytes from the start of the picture's samples.
    pub(crate) offset: usize,
    pub(crate) columns: usize,
    pub(crate) rows: Range<usize>,
}

impl SamplePlane {
    pub(crate) fn pitch(&self) -> usize {
        8 * self.columns
    }
}

/// The samples that some rows of a picture are made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SampleLayout {
    pub(crate) planes: [SamplePlane; MAX_COMPONENTS],
    pub(crate) bytes: usize,
    /// The rows of pixels.
    rows: Range<usize>,
}

impl SampleLayout {
    /// For `band` of the picture's rows of MCUs.
    pub(crate) fn new(picture: &Picture, band: Range<usize>) -> Self {
        let mcu_height = picture.band_rows();
        let rows = band.start * mcu_height..picture.height().min(band.end * mcu_height);
        let mut layout = Self { planes: Default::default(), bytes: 0, rows };
        for (plane, component) in layout.planes.iter_mut().zip(picture.components()) {
            let (own, blocks) = (component.layout, component.layout.sampling.vertical);
            let context = matches!(component.upsampling, Upsampling::Vertical | Upsampling::Both);
            let first = (band.start * blocks).saturating_sub(context.into());
            let end = (band.end * blocks + usize::from(context)).min(own.height.div_ceil(8));
            *plane = SamplePlane {
                offset: layout.bytes,
                columns: own.width.div_ceil(8),
                rows: first..end,
            };
            layout.bytes += (64 * plane.columns * plane.rows.len()).next_multiple_of(ALIGNMENT);
        }
        layout
    }

    /// Makes the pixels of pictures like `picture`, whose samples are in the slots of `samples`.
    pub(crate) fn launch_pixels(
        &self,
        gpu: &Gpu,
        launches: &mut Launches<'_>,
        picture: &Picture,
        samples: View<'_>,
        output: PixelTarget<'_>,
    ) -> Result<()> {
        let component = |index| {
            let (own, plane): (&picture::Component, &SamplePlane) =
                picture.components().iter().zip(&self.planes).nth(index)?;
            Some(Component {
                origin: plane.offset.wrapping_sub(8 * plane.rows.start * plane.pitch()),
                pitch: plane.pitch(),
                width: own.width,
                height: own.height,
                x_ratio: own.x_ratio,
                y_ratio: own.y_ratio,
                upsampling: own.upsampling as u32,
                side_bits: own.scale.block_side().ilog2(),
            })
        };
        let parameters = Pixels {
            width: picture.width(),
            first_row: self.rows.start,
            end_row: self.rows.end,
            transform: picture.transform() as u32,
            format: picture.format() as u32,
            output_origin: output.field.unwrap_or(0) * output.pitch,
            output_pitch: if output.field.is_some() { 2 * output.pitch } else { output.pitch },
            components: std::array::from_fn(|index| component(index).unwrap_or_default()),
        };
        let program =
            gpu.compile(&PIXELS, &[("REDUCED", (picture.scale() != Scale::Full).into())])?;
        let (across, down) = (picture.width().div_ceil(4), self.rows.len().div_ceil(PIXEL_ROWS));
        let extent = Extent::items(&program, across, down).slots(output.pictures).item_work(2048);
        launches.launch(&program, &parameters, extent, &[samples, output.view])
    }
}

/// Bytes from row to row of a picture that is on its way to the host.
pub(crate) fn output_pitch(picture: &Picture) -> usize {
    picture.row_bytes().next_multiple_of(16)
}

/// The pixels of `picture`, which start at byte `start` and wait for `plan`.
pub(crate) fn source_of<'a>(picture: &Picture, plan: &'a Reshape, start: usize) -> Source<'a> {
    let pitch = output_pitch(picture);
    Source {
        plan,
        window_start: start + plan.window.y * pitch + plan.window.x * plan.channels,
        pitch,
    }
}

impl Pictures for Gpu {
    fn renderer(&self) -> Result<Box<dyn Renderer>> {
        let (coefficients, samples, output, waiting, reshaper) = Default::default();
        let stages = Stages { gpu: self.clone(), coefficients, samples };
        Ok(Box::new(BandedRenderer { stages, output, waiting, reshaper }))
    }
}

struct BandedRenderer {
    stages: Stages,
    output: Scratch,
    /// The pixels that are to be reshaped.
    waiting: Scratch,
    reshaper: Reshaper,
}

/// What lies between a band's coefficients and its pixels.
struct Stages {
    gpu: Gpu,
    coefficients: Scratch,
    samples: Scratch,
}

impl Stages {
    /// Bands whose coefficients, and whose output of `pitch` bytes a row, fit a binding.
    fn bands<'a>(
        &self,
        picture: &'a Picture,
        pitch: usize,
    ) -> impl Iterator<Item = SampleLayout> + use<'a> {
        let layout = picture.layout();
        let coefficient_bytes = 2 * picture.coefficients() / layout.mcu_rows();
        let row_bytes = coefficient_bytes.max(picture.band_rows() * pitch);
        // Half leaves room for the blocks above and below, which upsampling reads.
        let bytes = BAND_BYTES.min(self.gpu.limits().binding_bytes / 2);
        bands(layout.mcu_rows(), row_bytes, bytes).map(|band| SampleLayout::new(picture, band))
    }

    fn start(
        &mut self,
        picture: &Picture,
        frame: &[i16],
        band: &SampleLayout,
        view: View<'_>,
        pitch: usize,
    ) -> Result<()> {
        let (gpu, parts) = (&self.gpu, || picture.components().iter().zip(&band.planes));
        // Coefficients lie as their samples will, at twice the size.
        let input = self.coefficients.upload(gpu, 2 * band.bytes, |staging| {
            parts().try_for_each(|(component, SamplePlane { offset, columns, rows })| {
                let (blocks, row_bytes) = (component.blocks(frame)?, BLOCK_BYTES * columns);
                let blocks =
                    blocks.plane().as_bytes().crop(0, rows.start, row_bytes, rows.len())?;
                PlaneMut::new(&mut staging[2 * offset..], row_bytes, rows.len())?.copy_from(&blocks)
            })
        })?;
        let samples = self.samples.fit(gpu, band.bytes)?;
        gpu.run(|launches| {
            for (component, plane @ SamplePlane { offset, columns, rows }) in parts() {
                let views =
                    [input.part(2 * offset..2 * band.bytes), samples.part(*offset..band.bytes)];
                IdctWork::new(&component.quantisers, *columns, 8 * rows.len(), plane.pitch())
                    .at(component.scale)
                    .launch(gpu, launches, ElementType::U8, 1, views)?;
            }
            let output = PixelTarget { view, pitch, pictures: 1, field: None };
            band.launch_pixels(gpu, launches, picture, samples, output)
        })
    }
}

impl BandedRenderer {
    /// Reshapes the picture in the first `bytes` of `waiting`.
    fn reshape_waiting(
        &mut self,
        source: Source<'_>,
        bytes: usize,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        let (gpu, plan, rows) = (&self.stages.gpu, source.plan, output.height());
        plan.check_output(output.width(), rows)?;
        let pitch = output.width().next_multiple_of(16);
        if reshape::demand(plan)?.max(bytes).max(pitch * rows) > gpu.limits().binding_bytes {
            let message = "the picture is too large to be resized on the device";
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        let (waiting, target) =
            (self.waiting.fit(gpu, bytes)?, self.output.fit(gpu, pitch * rows)?);
        let Some(prepared) = self.reshaper.prepare(gpu, [source].into_iter())? else {
            return Ok(true);
        };
        gpu.run(|launches| {
            prepared.launch_first(launches, waiting)?;
            prepared.launch_second(launches, (0, 1, plan), (target, pitch))
        })?;
        let mut roughness = prepared.roughness()?;
        download_rows(gpu, target, pitch, output, 0..rows)?;
        roughness.is_smooth(0, plan)
    }
}

impl Renderer for BandedRenderer {
    fn render(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        picture.check_output(output.width(), output.height())?;
        let pitch = output_pitch(picture);
        for band in self.stages.bands(picture, pitch) {
            let target = self.output.fit(&self.stages.gpu, pitch * band.rows.len())?;
            self.stages.start(picture, coefficients, &band, target, pitch)?;
            download_rows(&self.stages.gpu, target, pitch, output, band.rows)?;
        }
        Ok(())
    }

    fn reshape(
        &mut self,
        pixels: &Plane<'_>,
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        let window = plan.window_of(pixels)?;
        let (width, height) = (window.width(), window.height());
        // The trip to the device would only copy them, and they may not fit there.
        if plan.try_moving(pixels, output)? {
            return Ok(true);
        }
        let pitch = width.next_multiple_of(4);
        self.waiting.upload(&self.stages.gpu, pitch * height, |staging| {
            PlaneMut::with_stride(staging, width, height, pitch)?.copy_from(&window)
        })?;
        self.reshape_waiting(Source { plan, window_start: 0, pitch }, pitch * height, output)
    }

    fn render_reshaped(
        &mut self,
        (picture, coefficients): (&Picture, &[i16]),
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        if plan.only_moves() {
            let mut pixels = PlaneBuf::new(picture.row_bytes(), picture.height())?;
            self.render(picture, coefficients, &mut pixels.as_plane_mut())?;
            return plan.try_moving(&pixels.as_plane(), output);
        }
        let (source, pitch) = (source_of(picture, plan, 0), output_pitch(picture));
        let waiting = self.waiting.fit(&self.stages.gpu, pitch * picture.height())?;
        for band in self.stages.bands(picture, pitch) {
            let target = waiting.part(pitch * band.rows.start..pitch * band.rows.end);
            self.stages.start(picture, coefficients, &band, target, pitch)?;
        }
        self.reshape_waiting(source, pitch * picture.height(), output)
    }

    fn render_resident(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        picture.check_slot(output, slot)?;
        let output = GpuPlanes::on(&self.stages.gpu, output)?;
        for band in self.stages.bands(picture, output.pitch()) {
            let target = output.band(slot, band.rows.clone());
            self.stages.start(picture, coefficients, &band, target, output.pitch())?;
        }
        Ok(())
    }
}
