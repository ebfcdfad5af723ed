//! One file or pipe. Its content decides the format, never its name.

use std::path::Path;

use super::{mjpeg, stills, y4m};
use crate::Result;
use crate::video::input::Input;
use crate::video::item::{Facts, Opened};
use crate::video::{ReadOptions, ffmpeg};

pub(super) fn open(path: &Path, options: &ReadOptions, threads: usize) -> Result<Opened> {
    let mut input = Input::open(path)?;
    let is_live = input.path().is_none();
    let (feed, facts) = if input.peek(9)? == b"YUV4MPEG2" {
        y4m::open(input, options)?
    } else if stills::recognises(&mut input)? {
        stills::open(input, options)
    } else if mjpeg::recognises(&mut input)? {
        mjpeg::open(input, options)?
    } else {
        ffmpeg::open_file(input, options, threads)?
    };
    Ok((feed, Facts { is_live, ..facts }))
}
