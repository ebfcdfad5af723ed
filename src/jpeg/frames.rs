//! Pictures as frames, at their own depth, and those of other formats than JPEG.

use macroblock_core::frame::{Channels, Color, Frame, FrameLayout, PixelOrder, Range, Turn};
use macroblock_core::idct::Scale;
use macroblock_core::picture::{ColorSpace, Framing, Reshape};
use macroblock_core::{Error, ErrorKind, FrameFormat, Plane, PlaneBuf, PlaneMut, Result, Sample};
use macroblock_formats::still;
use macroblock_jpeg::{DecodeOptions, Encoded, Header, Output};
use macroblock_scalar::reshaped;

use super::session::{Session, renderer_for};
use super::{DecodeReport, deep};
use crate::Engine;
use crate::select::{Work, work};

/// Decodes a picture that is known not to be JPEG. There is nothing for one that may be.
pub(super) fn read_still(picture: Encoded<'_>, options: &DecodeOptions) -> Option<Result<Frame>> {
    let data = picture.data();
    let name = still::format_name(data)?;
    let read = || {
        if still::Format::detect(data).is_none() {
            let message =
                format!("it is a {name} picture, and only JPEG, PNG, PGM and PPM are read");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        options.check_bytes(data.len())?;
        if let Some([_, _, _, b"IHDR", width, height]) =
            data.as_chunks().0.first_chunk().map(<[_; 6]>::each_ref)
        {
            options.check_size(
                u32::from_be_bytes(*width) as usize,
                u32::from_be_bytes(*height) as usize,
            )?;
        }
        let mut frame = Frame::new(FrameLayout::new(FrameFormat::new(1, 1, 8)?, Channels::Gray))?;
        still::Reader::new(data, options.orientation()).read(&mut frame)?;
        options.check_size(frame.format().width(), frame.format().height()).map(|()| frame)
    };
    Some(read())
}

/// The size of the output that `framing` makes of `frame`.
pub(super) fn framed_size(frame: &Frame, framing: &Framing) -> Result<(usize, usize)> {
    let (format, scale) = (frame.format(), framing.scale.unwrap_or_default());
    framing.output_size((scale.of(format.width()), scale.of(format.height())))
}

/// The steps for pixels that have no reduced transform, so that a scale is one more resizing.
fn plans(frame: &Frame, framing: &Framing, channels: usize) -> Result<(Option<Reshape>, Reshape)> {
    let (size, scale) =
        ((frame.format().width(), frame.format().height()), framing.scale.unwrap_or_default());
    let scaled = (scale.of(size.0), scale.of(size.1));
    let plan = |framing: &Framing, size| framing.reshape((size, Turn::NONE), Scale::Full, channels);
    let scaling =
        (scaled != size).then(|| plan(&Framing { size: Some(scaled), ..Framing::default() }, size));
    Ok((scaling.transpose()?, plan(framing, scaled)?))
}

/// `frame`'s layout in full-range grey or RGB.
fn plain_layout(frame: &Frame, output: Output) -> FrameLayout {
    let is_gray = output == Output::Gray || frame.layout().channels == Channels::Gray;
    let mut layout = if is_gray { frame.layout().luma() } else { frame.layout().rgb() };
    layout.color.range = Range::Full;
    layout
}

fn frame_of<T: Sample>(pixels: &Plane<'_, T>, output: Output) -> Result<Frame> {
    if output != Output::Gray {
        let mut frame = Frame::from_pixels(pixels, PixelOrder::Rgb)?;
        frame.set_layout(frame.layout().with_color(Color::JPEG).rgb())?;
        return Ok(frame);
    }
    let mut frame =
        Frame::new(FrameLayout::new(pixels.format()?, Channels::Gray).with_color(Color::JPEG))?;
    frame.plane_mut(0)?.copy_from(pixels)?;
    Ok(frame)
}

impl Engine {
    /// Decodes a JPEG, PNG, PGM or PPM picture at its own depth, which for JPEG is 8 or 12 bits.
    /// The frame is RGB, or grey if the picture is or `options` ask for it.
    ///
    /// ```
    /// use macroblock::Engine;
    /// use macroblock::jpeg::DecodeOptions;
    ///
    /// # let bytes = macroblock_testkit::flat_jpeg(24, 16, 200);
    /// let (frame, report) = Engine::new().decode_frame(&bytes, &DecodeOptions::new().with_resize(3, 2))?;
    /// assert_eq!(frame.plane::<u8>(0)?.data(), [200; 6]);
    /// assert!(report.warnings.is_empty());
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`decode_jpeg`](Self::decode_jpeg).
    pub fn decode_frame<'a>(
        &self,
        picture: impl Into<Encoded<'a>>,
        options: &DecodeOptions,
    ) -> Result<(Frame, DecodeReport)> {
        let (picture, mut report) = (picture.into(), DecodeReport::default());
        if let Some(frame) = read_still(picture, options) {
            return Ok((
                self.reframe(&frame?, &picture.framing(options), options.output())?,
                report,
            ));
        }
        let header = Header::read(picture)?;
        let is_gray = options.output() == Output::Gray || header.color_space() == ColorSpace::Gray;
        let output = if is_gray { Output::Gray } else { Output::Rgb };
        let options = &options.clone().with_output(output);
        let mut frame = if header.bit_depth() == 8 || options.entropy() == super::Entropy::Device {
            let image = self.decode_jpeg(picture, options)?;
            report = image.report();
            frame_of(&image.plane(), output)?
        } else {
            let pixels;
            (pixels, report.warnings) = Session::with(self, |session| {
                deep::pixels(&mut session.decoder, (picture, &header), options)
            })?;
            frame_of(&pixels.as_plane(), output)?
        };
        frame.transparent = false;
        frame.icc_profile = header.icc_profile().map(Into::into);
        frame.damaged = report.warnings.changes_pixels();
        Ok((frame, report))
    }

    /// What `framing` makes of `frame`, in grey or RGB of its own depth.
    pub(crate) fn reframe(
        &self,
        frame: &Frame,
        framing: &Framing,
        output: Output,
    ) -> Result<Frame> {
        let (plans, mut layout) = (plans(frame, framing, 1)?, plain_layout(frame, output));
        let (source, depth) = (frame.converted(layout)?, layout.format.bit_depth());
        layout.format = FrameFormat::new(plans.1.size.0, plans.1.size.1, depth)?;
        layout.aspect = layout.aspect.filter(|_| framing.size.is_none());
        let mut target = Frame::new(layout)?;
        target.copy_details_from(frame);
        for index in 0..layout.channels.planes().len() {
            if depth == 8 {
                self.reshape(&source.plane(index)?, &plans, &mut target.plane_mut(index)?)?;
                continue;
            }
            let (plane, peak) = (source.plane::<u16>(index)?, u16::MAX >> (16 - depth));
            let scaled = plans.0.map(|plan| reshaped(&plane, &plan, peak)).transpose()?;
            let done =
                reshaped(&scaled.as_ref().map_or(plane, PlaneBuf::as_plane), &plans.1, peak)?;
            target.plane_mut(index)?.copy_from(&done.as_plane())?;
        }
        Ok(target)
    }

    /// Fills `output` with what `framing` makes of `frame`, as it would of a JPEG picture.
    pub(super) fn store_frame(
        &self,
        frame: &Frame,
        (framing, kind): (&Framing, Output),
        output: &mut PlaneMut<'_>,
    ) -> Result<()> {
        let order = match kind {
            Output::Rgba => PixelOrder::Rgba,
            Output::Bgr => PixelOrder::Bgr,
            Output::Gray => {
                let format = FrameFormat::new(frame.format().width(), frame.format().height(), 8)?;
                let gray = frame.converted(plain_layout(frame, kind).with_format(format))?;
                return self.reshape(&gray.plane(0)?, &plans(frame, framing, 1)?, output);
            }
            _ => PixelOrder::Rgb,
        };
        let plans = plans(frame, framing, order.samples())?;
        self.reshape(&frame.to_pixels(order)?.as_plane(), &plans, output)
    }

    fn reshape(
        &self,
        pixels: &Plane<'_>,
        (scaling, plan): &(Option<Reshape>, Reshape),
        output: &mut PlaneMut<'_>,
    ) -> Result<()> {
        let size = pixels.width() / plan.channels * pixels.height();
        self.shared.selector.run(Work::new(&work::RESHAPED_PIXELS, size as u64), |backend| {
            Session::with(self, |session| {
                let renderer = renderer_for(&mut session.renderer, backend)?;
                let Some(scaling) = scaling else {
                    return renderer.reshape(pixels, plan, output).map(drop);
                };
                let mut scaled = PlaneBuf::new(scaling.plane_size().0, scaling.plane_size().1)?;
                renderer.reshape(pixels, scaling, &mut scaled.as_plane_mut())?;
                renderer.reshape(&scaled.as_plane(), plan, output).map(drop)
            })
        })
    }
}
