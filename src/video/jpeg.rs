//! Decodes the JPEG pictures of a video, several at once, and makes frames of them.

use super::{ReadOptions, Samples};
use crate::frame::{Channels, Color, FrameLayout, Orientation, Ratio};
use crate::jpeg::{
    ColorSpace, DecodeOptions, Encoded, EncodedBuf, Header, Image, JpegStream, JpegStreamOptions,
    Output,
};
use crate::{DeviceInfo, Engine, Frame, FrameFormat, Result, Subsampling};

pub(super) struct Decoder {
    engine: Engine,
    pub options: DecodeOptions,
    samples: Samples,
    /// It decodes to the output that the first picture needs.
    stream: Option<(JpegStream, Output)>,
    /// The latest picture that decoded, and the layout of its frame.
    pub image: Image,
    layout: Option<FrameLayout>,
    /// That picture as it came.
    pub encoded: EncodedBuf,
    /// A 12-bit picture is here, and the image has only its report.
    deep: Option<Frame>,
}

impl Decoder {
    pub fn new(engine: &Engine, options: &ReadOptions) -> Self {
        let (engine, samples) = (engine.clone(), options.samples);
        let options = options.jpeg.clone().with_orientation(options.orientation);
        let (image, encoded) = (Image::empty(), EncodedBuf::default());
        Self { engine, options, samples, stream: None, image, layout: None, encoded, deep: None }
    }

    pub fn device(&self) -> Option<DeviceInfo> {
        self.stream.as_ref().map(|(stream, _)| stream.device())
    }

    pub fn has_room(&self) -> bool {
        self.stream.as_ref().is_some_and(|(stream, _)| stream.has_room())
    }

    /// The layout that `picture` decodes to, and the output that gives it.
    pub fn plan(&self, picture: Encoded<'_>) -> Result<(FrameLayout, Output)> {
        let header = Header::read(picture)?.with_orientation(self.options.orientation());
        let has_planes = header.bit_depth() == 8 && !self.options.changes_size();
        let (channels, output) = match (self.samples, stored_chroma(&header).filter(|_| has_planes))
        {
            _ if header.color_space() == ColorSpace::Gray => (Channels::Gray, Output::Gray),
            (Samples::Luma, _) => (Channels::Gray, Output::Gray),
            (Samples::Rgb, _) | (_, None) => (Channels::Rgb, Output::Rgb),
            (_, Some(chroma)) => (Channels::YCbCr(chroma), Output::Planes),
        };
        // This checks the limits that the options set.
        let options = self.options.clone().with_output(output);
        let (width, height) = header.plane_sizes(&options).and(header.output_size(&options))?;
        let format = FrameFormat::new(width, height, header.bit_depth())?;
        let layout = FrameLayout::new(format, channels).with_color(Color::JPEG);
        Ok((if channels == Channels::Rgb { layout.rgb() } else { layout }, output))
    }

    /// Starts to decode `picture` on another thread, or returns false if that cannot be done.
    pub fn start(&mut self, picture: Encoded<'_>) -> Result<bool> {
        let plan = self.plan(picture).ok().filter(|(layout, _)| layout.format.bit_depth() == 8);
        let Some((_, output)) = plan else { return Ok(false) };
        let (stream, usual) = match &mut self.stream {
            Some(open) => open,
            none => {
                let options = self.options.clone().with_output(output);
                none.insert((self.engine.jpeg_stream(&options, &JpegStreamOptions::new())?, output))
            }
        };
        if *usual != output {
            return Ok(false);
        }
        stream.push(picture).map(|()| true)
    }

    /// Decodes the oldest picture into [`image`](Self::image), which a failure leaves as it is.
    pub fn finish(
        &mut self,
        picture: Encoded<'_>,
        aspect: Option<Ratio>,
        is_started: bool,
    ) -> Result<()> {
        let (mut layout, output) = self.plan(picture)?;
        let (options, mut deep) = (self.options.clone().with_output(output), None);
        match &mut self.stream {
            Some((stream, _)) if is_started => stream.swap_oldest(&mut self.image)?,
            _ if layout.format.bit_depth() == 8 => {
                self.image = self.engine.decode_jpeg(picture, &options)?
            }
            _ => {
                let (frame, report) = self.engine.decode_frame(picture, &options)?;
                (deep, self.image) = (Some(frame), Image::only_report(report));
            }
        }
        self.deep = deep;
        if let Some(aspect) = aspect.filter(|_| options.framing().size.is_none()) {
            let is_upright = self.options.orientation() == Orientation::Upright;
            let is_turned = is_upright && Header::read(picture)?.turn().swaps_sides();
            layout.aspect = Some(if is_turned { aspect.inverse() } else { aspect });
        }
        self.layout = Some(layout);
        Ok(())
    }

    /// Scales, crops and resizes a frame of another format as JPEG pictures are.
    pub fn reframe(&self, frame: Frame) -> Result<Frame> {
        if !self.options.changes_size() {
            return Ok(frame);
        }
        let output = if self.samples == Samples::Luma { Output::Gray } else { Output::Rgb };
        self.engine.reframe(&frame, self.options.framing(), output)
    }

    /// Copies the latest picture to `frame`.
    pub fn fill(&self, frame: &mut Frame) -> Result<()> {
        let Some(layout) = self.layout else { return Ok(()) };
        if let Some(deep) = &self.deep {
            return frame.copy_from(deep).and_then(|()| frame.set_layout(layout));
        }
        frame.set_layout(layout)?;
        frame.transparent = false;
        frame.icc_profile = self.image.icc_profile().map(Into::into);
        if layout.channels == Channels::Rgb {
            let pixels = self.image.data().as_chunks::<3>().0;
            for (index, mut plane) in frame.bytes_mut().enumerate() {
                let samples = plane.data_mut().iter_mut();
                samples.zip(pixels).for_each(|(sample, pixel)| *sample = pixel[index]);
            }
            return Ok(());
        }
        for (mut target, plane) in frame.bytes_mut().zip(self.image.planes()) {
            // Each of two fields rounds its own chroma up.
            target.copy_from(&plane.crop(0, 0, target.width(), target.height())?)?;
        }
        Ok(())
    }
}

/// The subsampling of the stored planes, if they are YCbCr in a layout that video has.
fn stored_chroma(header: &Header<'_>) -> Option<Subsampling> {
    use Subsampling::{Chroma411, Chroma420, Chroma422, Full as Chroma444};
    let (ColorSpace::YCbCr, [y, cb, cr]) = (header.color_space(), header.sampling()) else {
        return None;
    };
    [Chroma444, Chroma422, Chroma420, Chroma411].into_iter().find(|layout| {
        let (across, down) = layout.shifts();
        cb == cr && (cb.horizontal << across, cb.vertical << down) == (y.horizontal, y.vertical)
    })
}
