//! Pictures from coefficients on the host, in bands that fit a launch.

use std::ops::Range;
use std::sync::Arc;

use super::idct::{BLOCK_BYTES, Transformation, bands, copy_rows, lone};
use super::launcher::{ALIGNMENT, Growing, Kernel, Launch, Launcher, Memory, Placement};
use super::{BAND_BYTES, Schedules};
use crate::memory::Planes;
use crate::picture::{
    Component, MAX_COMPONENTS, Picture, Pictures, PixelFormat, Renderer, Transform, Upsampling,
};
use crate::{ElementType, PlaneMut, Result};

/// Rows that one work-item of [`Kernel::Pixels`] makes.
const PIXEL_ROWS: usize = 8;

pub(super) const CONSTANTS: [(&str, u32); 11] = [
    ("PIXEL_ROWS", PIXEL_ROWS as u32),
    ("UPSAMPLING_NEAREST", Upsampling::Nearest as u32),
    ("UPSAMPLING_HORIZONTAL", Upsampling::Horizontal as u32),
    ("UPSAMPLING_VERTICAL", Upsampling::Vertical as u32),
    ("TRANSFORM_GRAY", Transform::Gray as u32),
    ("TRANSFORM_YCBCR", Transform::YCbCr as u32),
    ("TRANSFORM_CMYK", Transform::Cmyk as u32),
    ("TRANSFORM_YCCK", Transform::Ycck as u32),
    ("FORMAT_RGBA", PixelFormat::Rgba as u32),
    ("FORMAT_BGR", PixelFormat::Bgr as u32),
    ("FORMAT_GRAY", PixelFormat::Gray as u32),
];

/// Some rows of one component's blocks, as samples on the device.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SamplePlane {
    /// Bytes from the start of the picture's samples.
    pub(super) offset: usize,
    pub(super) columns: usize,
    pub(super) rows: Range<usize>,
}

impl SamplePlane {
    pub(super) fn pitch(&self) -> usize {
        8 * self.columns
    }
}

/// The samples that some rows of a picture are made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SampleLayout {
    pub(super) planes: [SamplePlane; MAX_COMPONENTS],
    pub(super) bytes: usize,
    /// The rows of pixels.
    rows: Range<usize>,
}

impl SampleLayout {
    /// For `band` of the picture's rows of MCUs.
    pub(super) fn new(picture: &Picture, band: Range<usize>) -> Self {
        let mcu_height = 8 * picture.layout().mcu().vertical;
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

    /// Makes the pixels of `count` pictures, whose samples and outputs follow each other. A
    /// `field` of 0 or 1 fills that row of the output, and every second one after it.
    pub(super) fn pixels<'a>(
        &self,
        picture: &Picture,
        (count, field): (usize, Option<usize>),
        samples: Memory<'a>,
        (output, place): (Memory<'a>, Placement),
    ) -> Launch<'a> {
        let (transform, format) = (picture.transform() as usize, picture.format() as usize);
        let (width, Range { start, end }) = (picture.width(), self.rows.clone());
        let (origin, pitch) =
            field.map_or((0, place.pitch), |row| (row * place.pitch, 2 * place.pitch));
        let frame = [
            width,
            start,
            end,
            transform,
            format,
            self.bytes,
            origin,
            pitch,
            place.stride,
            0,
            0,
            0,
        ];
        let describe = |(c, plane): (&Component, &SamplePlane)| {
            let origin = plane.offset.wrapping_sub(8 * plane.rows.start * plane.pitch());
            let (width, height, method) = (c.layout.width, c.layout.height, c.upsampling as usize);
            [origin, plane.pitch(), width, height, c.x_ratio, c.y_ratio, method, 0]
        };
        let components = picture.components().iter().zip(&self.planes).flat_map(describe);
        let items = [width.div_ceil(4), self.rows.len().div_ceil(PIXEL_ROWS), count];
        Launch::new(Kernel::Pixels, items, frame.into_iter().chain(components), &[samples, output])
    }
}

/// Bytes from row to row of a picture that is on its way to the host.
pub(super) fn output_pitch(picture: &Picture) -> usize {
    picture.row_bytes().next_multiple_of(16)
}

impl Pictures for Schedules {
    fn renderer(&self) -> Result<Box<dyn Renderer>> {
        let stages = Stages {
            launcher: Arc::clone(&self.launcher),
            coefficients: Growing::default(),
            samples: Growing::default(),
        };
        Ok(Box::new(BandedRenderer { stages, output: Growing::default() }))
    }

    fn launcher(&self) -> Option<Arc<dyn Launcher>> {
        Some(Arc::clone(&self.launcher))
    }
}

struct BandedRenderer {
    stages: Stages,
    output: Growing,
}

/// What lies between a band's coefficients and its pixels.
struct Stages {
    launcher: Arc<dyn Launcher>,
    coefficients: Growing,
    samples: Growing,
}

impl Stages {
    /// Bands whose coefficients, and whose output of `pitch` bytes a row, fit a launch.
    fn bands<'a>(
        &self,
        picture: &'a Picture,
        pitch: usize,
    ) -> impl Iterator<Item = SampleLayout> + use<'a> {
        let layout = picture.layout();
        let coefficient_bytes = 2 * picture.coefficients() / layout.mcu_rows();
        let row_bytes = coefficient_bytes.max(8 * layout.mcu().vertical * pitch);
        // Half leaves room for the blocks above and below, which upsampling reads.
        let bytes = BAND_BYTES.min(self.launcher.reach() / 2);
        bands(layout.mcu_rows(), row_bytes, bytes).map(|band| SampleLayout::new(picture, band))
    }

    fn start(
        &mut self,
        picture: &Picture,
        frame: &[i16],
        band: &SampleLayout,
        output: (Memory<'_>, Placement),
    ) -> Result<()> {
        let launcher = &*self.launcher;
        let parts = || picture.components().iter().zip(&band.planes);
        // Coefficients lie as their samples will, at twice the size.
        let input = self.coefficients.fit(launcher, 2 * band.bytes)?;
        let staging = input.staging()?;
        for (component, SamplePlane { offset, columns, rows }) in parts() {
            let (blocks, row_bytes) = (component.blocks(frame)?, BLOCK_BYTES * columns);
            let blocks = blocks.plane().as_bytes().crop(0, rows.start, row_bytes, rows.len())?;
            PlaneMut::new(&mut staging[2 * offset..], row_bytes, rows.len())?.copy_from(&blocks)?;
        }
        input.upload(2 * band.bytes)?;

        let (input, samples) = (&*input, &*self.samples.fit(launcher, band.bytes)?);
        let pixels = band.pixels(picture, (1, None), Memory::Buffer(samples, 0), output);
        let mut launches = [pixels; MAX_COMPONENTS + 1];
        for (launch, (component, plane)) in launches.iter_mut().zip(parts()) {
            let transformation = Transformation {
                element: ElementType::U8,
                quantisers: &component.quantisers,
                size: (plane.columns, 8 * plane.rows.len()),
                planes: 1,
                input: (Memory::Buffer(input, 2 * plane.offset), lone(BLOCK_BYTES * plane.columns)),
                output: (Memory::Buffer(samples, plane.offset), lone(plane.pitch())),
            };
            *launch = transformation.launch();
        }
        launcher.launch(&launches[..=picture.components().len()])
    }
}

impl Renderer for BandedRenderer {
    fn render(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        let pitch = output_pitch(picture);
        for band in self.stages.bands(picture, pitch) {
            let bytes = pitch * band.rows.len();
            let target = self.output.fit(&*self.stages.launcher, bytes)?;
            let memory = Memory::Buffer(target, 0);
            self.stages.start(picture, coefficients, &band, (memory, lone(pitch)))?;
            target.download(bytes)?;
            target.read(&mut |bytes| copy_rows(bytes, pitch, output, band.rows.clone()))?;
        }
        Ok(())
    }

    fn render_resident(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        let place = self.stages.launcher.placement(output, slot)?;
        for band in self.stages.bands(picture, place.pitch) {
            let memory = place.memory(output, slot, 1, band.rows.clone());
            self.stages.start(picture, coefficients, &band, (memory, place))?;
        }
        Ok(())
    }
}
