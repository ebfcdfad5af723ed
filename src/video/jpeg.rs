//! Decodes the JPEG pictures of a video, several at once, and makes frames of them.

use super::{ReadOptions, Samples};
use crate::frame::{Channels, Colour, FrameLayout, Orientation, Ratio};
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
}

impl Decoder {
    pub fn new(engine: &Engine, options: &ReadOptions) -> Self {
        let (engine, samples) = (engine.clone(), options.samples);
        let options = options.jpeg.clone().with_orientation(options.orientation);
        let (image, encoded) = (Image::empty(), EncodedBuf::default());
        Self { engine, options, samples, stream: None, image, layout: None, encoded }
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
        let (channels, output) = match (self.samples, stored_chroma(&header)) {
            _ if header.color_space() == ColorSpace::Gray => (Channels::Gray, Output::Gray),
            (Samples::Luma, _) => (Channels::Gray, Output::Gray),
            (Samples::Rgb, _) | (_, None) => (Channels::Rgb, Output::Rgb),
            (_, Some(chroma)) => (Channels::YCbCr(chroma), Output::Planes),
        };
        // This checks the limits that the options set.
        header.plane_sizes(&self.options.clone().with_output(output)).map(drop)?;
        let format = FrameFormat::new(header.width(), header.height(), 8)?;
        let layout = FrameLayout::new(format, channels).with_colour(Colour::JPEG);
        Ok((if channels == Channels::Rgb { layout.rgb() } else { layout }, output))
    }

    /// Starts to decode `picture` on another thread, or returns false if that cannot be done.
    pub fn start(&mut self, picture: Encoded<'_>) -> Result<bool> {
        let Ok((_, output)) = self.plan(picture) else { return Ok(false) };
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
        match &mut self.stream {
            Some((stream, _)) if is_started => stream.swap_oldest(&mut self.image)?,
            _ => {
                let options = self.options.clone().with_output(output);
                self.image = self.engine.decode_jpeg(picture, &options)?;
            }
        }
        if let Some(aspect) = aspect {
            let is_upright = self.options.orientation() == Orientation::Upright;
            let is_turned = is_upright && Header::read(picture)?.turn().swaps_sides();
            layout.aspect = Some(if is_turned { aspect.inverse() } else { aspect });
        }
        self.layout = Some(layout);
        Ok(())
    }

    /// Copies the latest picture to `frame`.
    pub fn fill(&self, frame: &mut Frame) -> Result<()> {
        let Some(layout) = self.layout else { return Ok(()) };
        frame.set_layout(layout)?;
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
