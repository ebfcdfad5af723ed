//! PNG, PGM and PPM images, alone or one after another.

use std::io;

use crate::Result;
use crate::formats::still;
use crate::video::input::Input;
use crate::video::item::{Content, Facts, Feed, Item, Opened, Room};
use crate::video::{ReadOptions, USUAL_RATE, loses_one_picture};

/// How far into a PNG file an animation is looked for.
const LOOK_AHEAD: usize = 1 << 16;

/// Whether `input` starts with a still image. An animated PNG is left to ffmpeg.
pub(super) fn recognises(input: &mut Input) -> io::Result<bool> {
    match still::Format::detect(input.peek(8)?) {
        Some(still::Format::Png) => {}
        other => return Ok(other.is_some()),
    }
    // A live pipe may hold no more than one small image yet, so this asks for little at a time.
    for len in (16..LOOK_AHEAD).step_by(16) {
        let start = input.peek(len)?;
        match still::is_animated(start) {
            None if start.len() == len => {}
            answer => return Ok(answer != Some(true)),
        }
    }
    Ok(true)
}

struct Stills {
    /// `None` after the end.
    reader: Option<still::Reader<Input>>,
    number: u64,
}

pub(super) fn open(input: Input, options: &ReadOptions) -> Opened {
    let reader = Some(still::Reader::new(input, options.orientation));
    (Box::new(Stills { reader, number: 0 }), Facts::default())
}

impl Feed for Stills {
    fn next(&mut self, mut room: Room<'_, '_>) -> Result<Option<Item>> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        let (number, mut frame) = (self.number, room.frame()?);
        self.number += 1;
        let content = match reader.read(&mut frame) {
            Ok(true) => Content::Frame(frame),
            Ok(false) => {
                let is_cut = self.reader.take().is_some_and(|reader| reader.is_truncated());
                *room.spare = Some(frame);
                return Ok(is_cut.then(|| Item::cut_off(number, USUAL_RATE)));
            }
            // Input past a limit is refused at once, rather than searched for another image.
            Err(error) if number == 0 && error.kind() == crate::ErrorKind::LimitExceeded => {
                return Err(error);
            }
            Err(error) if loses_one_picture(&error) => Content::Lost(error),
            Err(error) => return Err(error),
        };
        Ok(Some(Item::at_rate(number, USUAL_RATE, content)))
    }
}
