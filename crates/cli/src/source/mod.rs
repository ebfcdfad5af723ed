//! Frames from any input. The content decides the format, never the name.

mod ffmpeg;
pub mod jpeg;
mod png;
mod pnm;
mod raster;
mod two;
mod y4m;

use std::path::Path;

use macroblock::jpeg::DecodeOptions;
use macroblock::y4m::Header;
use macroblock::{Engine, PlaneBuf, PlaneMut, Sample};

pub use self::two::TwoFrames;
use crate::failure::{About, Outcome};
use crate::input::Input;
use crate::mjpeg::Mjpeg;

/// Frames of one size and depth, in order. Errors and warnings name the input.
pub trait FrameSource {
    /// The size, depth, chroma layout and rate of the frames.
    fn header(&self) -> &Header;

    /// Fills `planes` from the next frame, or returns false at the end.
    ///
    /// They are luma alone or all of [`Header::planes`], and the same on every call. Deep samples
    /// are two bytes each, in the host's order. A frame of another size is
    /// [`Failure::FormatChanged`](crate::failure::Failure::FormatChanged).
    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool>;

    /// The number in the input of the frame that has just been read, after `earlier` others. Frames
    /// that were left out count too.
    fn number(&self, earlier: u64) -> u64 {
        earlier
    }

    /// Whether the next frame may be long in coming, so that no result should wait for it.
    fn is_live(&self) -> bool;

    /// About how many frames there are, where that is cheap to know.
    fn expected_frames(&self) -> Option<u64> {
        None
    }

    /// The frames before they are decoded, if a device can decode them. This replaces `read`.
    fn compressed(&mut self) -> Option<&mut Mjpeg> {
        None
    }
}

/// Opens a clip or an image. `engine` is for the sources that decode with it.
pub fn open(path: &Path, engine: &Engine) -> Outcome<Box<dyn FrameSource>> {
    let mut input = Input::open(path)?;
    let name = input.name().to_owned();
    let start = input.peek(9).about(&name)?;
    if start == b"YUV4MPEG2" {
        return Ok(Box::new(y4m::Y4mSource::open(input)?));
    }
    if pnm::recognises(start) {
        return Ok(Box::new(pnm::PnmSource::open(input)?));
    }
    if start.starts_with(png::SIGNATURE) && !png::is_animated(&mut input).about(&name)? {
        return Ok(Box::new(png::PngSource::open(input)?));
    }
    if jpeg::recognises(&mut input).about(&name)? {
        let pictures = Mjpeg::open(input, engine, &DecodeOptions::new())?;
        return Ok(Box::new(jpeg::JpegSource::new(pictures, false)?));
    }
    Ok(Box::new(ffmpeg::FfmpegSource::open(input)?))
}

/// [`FrameSource::read`] into planes that own their samples.
pub fn read_frame<T: Sample>(
    source: &mut dyn FrameSource,
    frame: &mut [PlaneBuf<T>],
) -> Outcome<bool> {
    match frame {
        [y, cb, cr] => {
            let mut planes = [y, cb, cr].map(PlaneBuf::as_plane_mut);
            source.read(&mut planes.each_mut().map(PlaneMut::as_bytes_mut))
        }
        _ => source.read(&mut [frame[0].as_plane_mut().as_bytes_mut()]),
    }
}
