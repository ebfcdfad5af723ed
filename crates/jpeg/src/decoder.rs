//! The order of a picture's steps, for every backend.

use std::fmt;

use arrayvec::ArrayVec;
use macroblock_core::idct::{Coefficients, Idct, QuantTable, Scale};
use macroblock_core::picture::{
    Layout, LossMeter, MAX_COMPONENTS, Picture, Renderer, Reshape, SampledMcus,
};
use macroblock_core::{Error, Plane, PlaneBuf, PlaneMut, Result};

use crate::bands::{Wanted, read_bands};
use crate::entropy::{Block, ScanReader, Scratch, Store};
use crate::marker::EOI;
use crate::parser::Parser;
use crate::smoothing::{LastScan, smooth};
use crate::{DecodeOptions, Encoded, FieldOrder, Header, Steps, Warning, Warnings, clear};

/// Decodes one picture after another, and keeps its memory between them.
#[derive(Default)]
pub struct Decoder {
    /// One for each scan that is read beside the others.
    scratch: [Scratch; MAX_COMPONENTS],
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
        self.scratch.iter().map(Scratch::bytes).sum::<usize>()
            + 128 * self.blocks.capacity()
            + 8 * self.nonzero.capacity()
    }

    /// Decodes an 8-bit picture to pixels. `output` has the size that its `header` gives.
    pub fn pixels(
        &mut self,
        (picture, header): (Encoded<'_>, &Header<'_>),
        options: &DecodeOptions,
        renderer: &mut dyn Renderer,
        output: &mut PlaneMut<'_>,
    ) -> Result<Warnings> {
        let mut steps = header.steps(options, Scale::Eighth)?;
        if let Some(reshape) = steps.reshape.take_if(|_| picture.fields().is_some()) {
            let (field, _) = steps.plan(&Parser::new(picture.data(), options)?)?;
            let mut woven = PlaneBuf::new(field.row_bytes(), 2 * field.height())?;
            let warnings = each_field(picture, options, |parser, field| {
                self.try_pixels(
                    parser,
                    (options, &steps),
                    renderer,
                    &mut field.of(&mut woven.as_plane_mut())?,
                )
                .map(drop)
            })?;
            return renderer.reshape(&woven.as_plane(), &reshape, output).map(|_| warnings);
        }
        each_field(picture, options, |parser, field| {
            while !self.try_pixels(parser, (options, &steps), renderer, &mut field.of(output)?)? {
                steps = header.steps(options, steps.scale.finer())?;
                *parser = Parser::new(parser.segments.data, options)?;
            }
            Ok(())
        })
    }

    /// Returns false if the picture loses too much at the scale of `steps`.
    fn try_pixels(
        &mut self,
        parser: &mut Parser<'_>,
        (options, steps): (&DecodeOptions, &Steps),
        renderer: &mut dyn Renderer,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        if steps.reshape.is_none() {
            steps.plan(parser)?.0.check_output(output.width(), output.height())?;
        }
        if let Some(bands) = renderer.bands()
            && let Some(mut scans) = parser.at_each_scan()
        {
            // Later scans have brought their components' quantisers.
            let (picture, reshape) = steps.plan(&scans[scans.len() - 1])?;
            let mut meter = LossMeter::new(&picture, reshape.as_ref());
            let wanted =
                Wanted::of(&picture, meter.as_ref().map(LossMeter::mcus), options.strict());
            let memory = (&mut self.scratch, &mut self.blocks);
            let found = read_bands(&mut scans, &wanted, memory, |index, blocks| {
                let is_fine = meter.as_mut().is_none_or(|meter| {
                    meter.add_band(&picture, blocks, meter.mcus().in_band(index))
                });
                Ok(is_fine && bands.band(&picture, reshape.as_ref(), index, blocks, output)?)
            })?;
            return Ok(found.map(|warnings| parser.segments.warnings.merge(warnings)).is_some());
        }
        match self.read_picture(parser, options, steps)? {
            (picture, Some(plan)) => {
                let frame = (&picture, self.blocks.as_flattened());
                Ok(loses_little(frame, &plan)? && renderer.render_reshaped(frame, &plan, output)?)
            }
            (picture, None) => {
                renderer.render(&picture, self.blocks.as_flattened(), output).map(|()| true)
            }
        }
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
            let wanted = Wanted::all(&layout);
            if in_bands && let Some(mut scans) = parser.at_each_scan() {
                let last = scans[scans.len() - 1].quantisers();
                let quantisers: [QuantTable; MAX_COMPONENTS] =
                    std::array::from_fn(|index| last[index % last.len()]);
                let memory = (&mut self.scratch, &mut self.blocks);
                let found = read_bands(&mut scans, &wanted, memory, |band, blocks| {
                    for ((blocks, table), output) in
                        blocks.iter().zip(&quantisers).zip(&mut *outputs)
                    {
                        transform_band(idct, band, blocks, table, &mut field.of(output)?)?;
                    }
                    Ok(true)
                })?;
                parser.segments.warnings.merge(found.unwrap_or_default());
                return Ok(());
            }
            let last = self.read_scans(parser, &wanted)?;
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

    /// Decodes the entropy-coded data of a JPEG file, as far as the pixels of `steps`.
    pub fn unrendered(
        &mut self,
        data: &[u8],
        options: &DecodeOptions,
        steps: &Steps,
    ) -> Result<(Picture, &[i16], Warnings)> {
        let mut parser = Parser::new(data, options)?;
        let (picture, _) =
            self.read_picture(&mut parser, options, &Steps { reshape: None, ..*steps })?;
        Ok((picture, self.blocks.as_flattened(), options.judge(parser.segments.warnings)?))
    }

    /// Reads the coefficients of a JPEG file.
    pub fn coefficients(
        mut self,
        data: &[u8],
        options: &DecodeOptions,
    ) -> Result<FrameCoefficients> {
        let mut parser = Parser::new(data, options)?;
        let wanted = Wanted::all(&parser.layout);
        self.read_scans(&mut parser, &wanted)?;
        Ok(FrameCoefficients {
            layout: parser.layout,
            quantisers: parser.quantisers().to_vec(),
            blocks: self.blocks,
            warnings: options.judge(parser.segments.warnings)?,
        })
    }

    /// Decodes every scan that `steps` need.
    fn read_picture(
        &mut self,
        parser: &mut Parser<'_>,
        options: &DecodeOptions,
        steps: &Steps,
    ) -> Result<(Picture, Option<Reshape>)> {
        let (picture, reshape) = steps.plan(parser)?;
        let sampled = SampledMcus::of(&picture, reshape.as_ref());
        let mut wanted = Wanted::of(&picture, sampled, options.strict());
        // No block of a progressive scan can be read without those before it.
        wanted.needs_ac[..wanted.count].iter_mut().for_each(|own| *own |= sampled.is_some());
        let last = self.read_scans(parser, &wanted)?;
        smooth(parser, &last, wanted.count, &mut self.blocks)?;
        // Later scans have brought their components' quantisers.
        let (picture, reshape) = steps.plan(parser)?;
        picture.gather(self.blocks.as_flattened_mut());
        Ok((picture, reshape))
    }

    /// Decodes the whole of every scan that is `wanted`.
    fn read_scans(&mut self, parser: &mut Parser<'_>, wanted: &Wanted) -> Result<LastScan> {
        // Where a file is cut changes how it is smoothed, and only decoding shows that.
        let may_pass = !wanted.checks_all && parser.segments.data.ends_with(&[0xFF, EOI]);
        let (layout, masked) =
            (parser.layout, parser.frame.progressive && !parser.frame.arithmetic);
        clear(&mut self.blocks, layout.blocks())?;
        clear(&mut self.nonzero, if masked { layout.blocks() } else { 0 })?;
        let mut store = Store { blocks: &mut self.blocks, nonzero: &mut self.nonzero };
        let mut before = [[None; 64]; MAX_COMPONENTS];
        loop {
            let mut bands = layout.mcu_rows();
            let is_unused =
                parser.scan.first > 0 && !wanted.needs_ac[parser.scan.components()[0].index];
            if wanted.has(parser) && !(is_unused && may_pass) {
                let rows_per_band = match parser.scan.components() {
                    [only] => layout.components()[only.index].sampling.vertical,
                    _ => 1,
                };
                let mut reader =
                    ScanReader::new(parser, &mut self.scratch[0], &layout, wanted.needs_ac)?;
                let (columns, rows) = reader.size();
                for y in 0..rows {
                    if !reader.is_starved() {
                        bands = y / rows_per_band + 1;
                    }
                    reader.read(0..columns, y, &mut store)?;
                }
                reader.finish()?;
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

/// Whether the scale of a picture, whose coefficients are all there, is fine enough for `plan`.
fn loses_little((picture, coefficients): (&Picture, &[i16]), plan: &Reshape) -> Result<bool> {
    let Some(mut meter) = LossMeter::new(picture, Some(plan)) else { return Ok(true) };
    for index in 0..meter.mcus().rows {
        let band = picture.components().iter().map(|own| own.layout.band(coefficients, index));
        let band = band.collect::<Result<ArrayVec<_, MAX_COMPONENTS>>>()?;
        if !meter.add_band(picture, &band, meter.mcus().in_band(index)) {
            return Ok(false);
        }
    }
    Ok(true)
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
        Ok(other)
            if (other.layout, other.color, other.frame.depth)
                == (one.layout, one.color, one.frame.depth) =>
        {
            other
        }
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
