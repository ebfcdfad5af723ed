//! Frames from any input. The content decides the format, never the name.

mod y4m;

use std::path::Path;

use macroblock::y4m::Header;
use macroblock::{Engine, PlaneMut};

use crate::failure::{About, Failure, Outcome};
use crate::input::Input;

/// Frames of one size and depth, in order. Errors and warnings name the input.
pub trait FrameSource {
    /// The size, depth, chroma layout and rate of the frames.
    fn header(&self) -> &Header;

    /// Fills `planes` from the next frame, or returns false at the end.
    ///
    /// They are luma alone or all of [`Header::planes`], and the same on every call. Deep samples
    /// are two bytes each, in the host's order. A frame of another size is
    /// [`Failure::FormatChanged`].
    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool>;

    /// Whether the next frame may be long in coming, so that no result should wait for it.
    fn is_live(&self) -> bool;

    /// About how many frames there are, where that is cheap to know.
    fn expected_frames(&self) -> Option<u64> {
        None
    }
}

/// Opens a clip or an image. `engine` is for the sources that decode with it.
pub fn open(path: &Path, _engine: &Engine) -> Outcome<Box<dyn FrameSource>> {
    let mut input = Input::open(path)?;
    let name = input.name().to_owned();
    let start = input.peek(9).about(&name)?;
    if start == b"YUV4MPEG2" {
        return Ok(Box::new(y4m::Y4mSource::open(input)?));
    }
    Err(Failure::new("its format is not known").about(name))
}
