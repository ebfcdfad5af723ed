//! One file or pipe. Its content decides the format, never its name.

use std::path::Path;

use macroblock_threads::Threads;

use super::{mjpeg, stills, y4m};
use crate::Result;
use crate::video::input::Input;
use crate::video::item::{Facts, Opened};
use crate::video::{ReadOptions, ffmpeg};

pub(super) fn open(path: &Path, options: &ReadOptions, threads: &Threads) -> Result<Opened> {
    let mut input = Input::open(path, threads)?;
    let is_live = input.path().is_none();
    let (feed, facts) = if input.peek(9)? == b"YUV4MPEG2" {
        y4m::open(input, options)?
    } else if stills::recognises(&mut input)? {
        stills::open(input, options)
    } else {
        open_container(input, options, threads.count())?
    };
    Ok((feed, Facts { is_live, ..facts }))
}

/// A pipe is recorded from its start, unless it turns out to have no soundtrack.
fn open_container(mut input: Input, options: &ReadOptions, threads: usize) -> Result<Opened> {
    let recording = input.path().is_none().then(|| options.start_recording()).flatten();
    recording.iter().for_each(|recording| input.record_to(recording));
    let (feed, facts) = match mjpeg::recognises(&mut input)? {
        true => mjpeg::open(input, options)?,
        false => ffmpeg::open_file(input, options, threads)?,
    };
    Ok((feed, Facts { recording: recording.filter(|_| facts.may_have_sound), ..facts }))
}
