//! The order of a picture's steps, for every backend.

use std::fmt;

use macroblock_core::idct::{Coefficients, Idct, QuantTable};
use macroblock_core::picture::{Layout, MAX_COMPONENTS, Picture, PixelFormat, Renderer};
use macroblock_core::{Error, Plane, PlaneMut, Result};

use crate::entropy::{Block, ScanReader, Scratch, Store};
use crate::parser::Parser;
use crate::smoothing::{LastScan, smooth};
use crate::{DecodeOptions, Encoded, FieldOrder, Warning, Warnings, clear};

/// Decodes one picture after another, and keeps its memory between them.
#[derive(Default)]
pub struct Decoder {
    scratch: Scratch,
    /// The coefficients of a frame, or of a band.
    blocks: Vec<Block>,
    nonzero: Vec<u64>,
}

/// The quantised coefficients of a picture, as its scans store them.
#[derive(Clone, PartialEq, Eq)]
pub struct FrameCoefficients {
    layout: Layout,
    quantisers: Vec<QuantTable>,
    blocks: Vec<Block>,
    warnings: Warnings,
}

impl FrameCoefficients {
    /// The blocks and quantisers of each component, without the blocks that only fill MCUs.
    pub fn components(&self) -> impl Iterator<Item = Coefficients<'_>> {
        let components = self.layout.components().iter().zip(&self.quantisers);
        components.flat_map(|(layout, table)| layout.blocks(self.blocks.as_flattened(), table))
    }

    /// The damage that was found.
    pub fn warnings(&self) -> Warnings {
        self.warnings
    }
}

impl fmt::Debug for FrameCoefficients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FrameCoefficients({}x{})", self.layout.width(), self.layout.height())
    }
}

impl Decoder {
    /// The memory that it holds, in bytes.
    pub fn bytes(&self) -> usize {
        self.scratch.bytes() + 128 * self.blocks.capacity() + 8 * self.nonzero.capacity()
    }

    /// Decodes to pixels. `output` has the size that the picture's header gives.
    pub fn pixels(
        &mut self,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        (renderer, format): (&mut dyn Renderer, PixelFormat),
        output: &mut PlaneMut<'_>,
    ) -> Result<Warnings> {
        each_field(picture, options, |parser, field| {
            let picture = Picture::new(&parser.layout, parser.quantisers(), parser.color, format)?;
            let (count, output) = (picture.components().len(), &mut field.of(output)?);
            picture.check_output(output.width(), output.height())?;
            if let Some(bands) = renderer.bands().filter(|_| parser.is_single_scan()) {
                return self.read_bands(parser, count, |index, blocks| {
                    bands.band(&picture, index, blocks, output)
                });
            }
            let picture = self.read_picture(parser, options, format)?;
            renderer.render(&picture, self.blocks.as_flattened(), output)
        })
    }

    /// Decodes to a plane for each component. `in_bands` suits a transform that runs on the host.
    pub fn planes(
        &mut self,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        (idct, in_bands): (&dyn Idct, bool),
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<Warnings> {
        each_field(picture, options, |parser, field| {
            let layout = parser.layout;
            let components = layout.components();
            let fits = outputs.len() == components.len()
                && outputs.iter().zip(components).all(|(plane, component)| {
                    (plane.width(), plane.height())
                        == (component.width, component.height * field.count)
                });
            if !fits {
                let message = "the planes do not have the sizes of the picture's components";
                return Err(Error::invalid(message));
            }
            if in_bands && parser.is_single_scan() {
                let quantisers: [QuantTable; MAX_COMPONENTS] =
                    std::array::from_fn(|index| parser.quantisers()[index % components.len()]);
                return self.read_bands(parser, components.len(), |band, blocks| {
                    for ((blocks, table), output) in
                        blocks.iter().zip(&quantisers).zip(&mut *outputs)
                    {
                        transform_band(idct, band, blocks, table, &mut field.of(output)?)?;
                    }
                    Ok(())
                });
            }
            let last = self.read_scans(parser, components.len())?;
            smooth(parser, &last, components.len(), &mut self.blocks)?;
            for ((component, table), output) in
                components.iter().zip(parser.quantisers()).zip(&mut *outputs)
            {
                let blocks = component.blocks(self.blocks.as_flattened(), table)?;
                idct.samples(&blocks, &mut field.of(output)?)?;
            }
            Ok(())
        })
    }

    /// Decodes the entropy-coded data of a JPEG file, for a [`Renderer`] to finish.
    pub fn unrendered(
        &mut self,
        data: &[u8],
        options: &DecodeOptions,
        format: PixelFormat,
    ) -> Result<(Picture, &[i16], Warnings)> {
        let mut parser = Parser::new(data, options)?;
        let picture = self.read_picture(&mut parser, options, format)?;
        Ok((picture, self.blocks.as_flattened(), options.judge(parser.segments.warnings)?))
    }

    /// Reads the coefficients of a JPEG file.
    pub fn coefficients(
        mut self,
        data: &[u8],
        options: &DecodeOptions,
    ) -> Result<FrameCoefficients> {
        let mut parser = Parser::new(data, options)?;
        self.read_scans(&mut parser, MAX_COMPONENTS)?;
        Ok(FrameCoefficients {
            layout: parser.layout,
            quantisers: parser.quantisers().to_vec(),
            blocks: self.blocks,
            warnings: options.judge(parser.segments.warnings)?,
        })
    }

    /// Decodes a single scan band by band, and shows each band's first `count` components to `take`.
    fn read_bands(
        &mut self,
        parser: &mut Parser<'_>,
        count: usize,
        mut take: impl FnMut(usize, &[Plane<'_, i16>]) -> Result<()>,
    ) -> Result<()> {
        let band = Layout::new(parser.layout.width(), 1, parser.frame.sampling())?;
        let wanted = &band.components()[..count];
        clear(&mut self.blocks, band.blocks())?;
        let mut reader = ScanReader::new(parser, &mut self.scratch, &band)?;
        for index in 0..reader.rows() {
            reader.read_row(0, &mut Store { blocks: &mut self.blocks, nonzero: &mut [] })?;
            let mut planes = [wanted[0].band(self.blocks.as_flattened(), 0)?; MAX_COMPONENTS];
            for (plane, component) in planes.iter_mut().zip(wanted) {
                *plane = component.band(self.blocks.as_flattened(), 0)?;
            }
            take(index, &planes[..count])?;
            self.blocks[..wanted[count - 1].end_block()].as_flattened_mut().fill(0);
        }
        reader.finish();
        parser.next_scan().map(drop)
    }

    /// Decodes every scan that pixels of `format` need.
    fn read_picture(
        &mut self,
        parser: &mut Parser<'_>,
        options: &DecodeOptions,
        format: PixelFormat,
    ) -> Result<Picture> {
        let plan = |parser: &Parser<'_>| {
            Picture::new(&parser.layout, parser.quantisers(), parser.color, format)
        };
        let count = plan(parser)?.components().len();
        // Only decoding a scan shows whether it is damaged.
        let last =
            self.read_scans(parser, if options.strict() { MAX_COMPONENTS } else { count })?;
        smooth(parser, &last, count, &mut self.blocks)?;
        // Later scans have brought their components' quantisers.
        plan(parser)
    }

    /// Decodes every scan that has one of the first `count` components.
    fn read_scans(&mut self, parser: &mut Parser<'_>, count: usize) -> Result<LastScan> {
        let (layout, masked) =
            (parser.layout, parser.frame.progressive && !parser.frame.arithmetic);
        clear(&mut self.blocks, layout.blocks())?;
        clear(&mut self.nonzero, if masked { layout.blocks() } else { 0 })?;
        let mut store = Store { blocks: &mut self.blocks, nonzero: &mut self.nonzero };
        let mut before = [[None; 64]; MAX_COMPONENTS];
        loop {
            let mut bands = layout.mcu_rows();
            if parser.scan.components().iter().any(|component| component.index < count) {
                let rows_per_band = match parser.scan.components() {
                    [only] => layout.components()[only.index].sampling.vertical,
                    _ => 1,
                };
                let mut reader = ScanReader::new(parser, &mut self.scratch, &layout)?;
                for y in 0..reader.rows() {
                    if !reader.is_starved() {
                        bands = y / rows_per_band + 1;
                    }
                    reader.read_row(y, &mut store)?;
                }
                reader.finish();
            } else {
                parser.skip_scan();
            }
            let progress = parser.progress;
            if !parser.next_scan()? {
                return Ok(LastScan { before, bands });
            }
            for component in parser.scan.components() {
                before[component.index] = progress[component.index];
            }
        }
    }
}

fn transform_band(
    idct: &dyn Idct,
    band: usize,
    blocks: &Plane<'_, i16>,
    quantisers: &QuantTable,
    plane: &mut PlaneMut<'_>,
) -> Result<()> {
    let (top, width, stride) = (8 * band * blocks.height(), plane.width(), plane.stride());
    let height = (plane.height() - top).min(8 * blocks.height());
    let blocks = blocks.crop(0, 0, 64 * width.div_ceil(8), height.div_ceil(8))?;
    let mut rows =
        PlaneMut::with_stride(&mut plane.data_mut()[top * stride..], width, height, stride)?;
    idct.samples(&Coefficients::from_plane(blocks, quantisers)?, &mut rows)
}

/// The rows of a plane that one JPEG file fills: row `first`, and each `count`th after it.
#[derive(Clone, Copy)]
struct Field {
    first: usize,
    count: usize,
}

impl Field {
    fn of<'a>(self, plane: &'a mut PlaneMut<'_>) -> Result<PlaneMut<'a>> {
        let (width, height, stride) = (plane.width(), plane.height(), plane.stride());
        if !height.is_multiple_of(self.count) {
            let message = "an interlaced picture has an even number of rows";
            return Err(Error::invalid(message));
        }
        let rows = &mut plane.data_mut()[self.first * stride..];
        PlaneMut::with_stride(rows, width, height / self.count, stride * self.count)
    }
}

/// Calls `decode` for the picture, or for each of its fields.
fn each_field(
    picture: Encoded<'_>,
    options: &DecodeOptions,
    mut decode: impl FnMut(&mut Parser<'_>, Field) -> Result<()>,
) -> Result<Warnings> {
    let Some((split, order)) = picture.fields() else {
        let mut parser = Parser::new(picture.data(), options)?;
        decode(&mut parser, Field { first: 0, count: 1 })?;
        return options.judge(parser.segments.warnings);
    };
    let (earlier, later) = picture.data().split_at(split);
    let (mut one, mut warnings) = (Parser::new(earlier, options)?, Warnings::default());
    let mut other = match Parser::new(later, options) {
        Ok(other) if (other.layout, other.color) == (one.layout, one.color) => other,
        _ => {
            warnings.add(Warning::MissingField);
            Parser::new(earlier, options)?
        }
    };
    let first = usize::from(order == FieldOrder::BottomFirst);
    for (parser, first) in [(&mut one, first), (&mut other, 1 - first)] {
        decode(parser, Field { first, count: 2 })?;
        warnings.merge(parser.segments.warnings);
    }
    options.judge(warnings)
}
