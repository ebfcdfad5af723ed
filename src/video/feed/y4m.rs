//! Y4M from a file or a pipe.

use crate::frame::Ratio;
use crate::video::input::Input;
use crate::video::item::{Content, Facts, Feed, Item, Opened, Room, time_at};
use crate::video::{ReadOptions, Samples, USUAL_RATE};
use crate::y4m::Reader;
use crate::{ElementType, PlaneMut, Result};

struct Y4m {
    reader: Reader<Input>,
    options: ReadOptions,
    rate: Ratio,
    number: u64,
}

pub(super) fn open(input: Input, options: &ReadOptions) -> Result<Opened> {
    let file_bytes = input.file_bytes();
    let reader = if file_bytes.is_some() { Reader::seekable(input) } else { Reader::new(input) }?;
    let (layout, (frames, seconds)) = (reader.header().layout(), reader.header().frame_rate());
    let samples: usize = layout.plane_sizes().map(|(width, height)| width * height).sum();
    let frame_bytes = (samples * layout.format.element().bytes() + "FRAME\n".len()) as u64;
    let rate = Ratio::new(frames, seconds).unwrap_or(USUAL_RATE);
    let expected_frames = file_bytes.map(|bytes| bytes / frame_bytes);
    let is_counted = expected_frames.is_some();
    let facts = Facts { rate, expected_frames, is_counted, places_luma: true, ..Facts::default() };
    Ok((Box::new(Y4m { reader, options: options.clone(), rate, number: 0 }), facts))
}

impl Y4m {
    /// Reads the next frame's luma or none of it, or returns false at the end.
    fn read_luma(&mut self, luma: Option<PlaneMut<'_, u8>>) -> Result<bool> {
        match self.reader.header().format().element() {
            ElementType::U8 => self.reader.read_planes(luma),
            _ => self.reader.read_planes(luma.map(PlaneMut::cast::<u16>).transpose()?),
        }
    }
}

impl Feed for Y4m {
    fn next(&mut self, mut room: Room<'_, '_>) -> Result<Option<Item>> {
        if self.reader.is_truncated() {
            return Ok(None);
        }
        let (number, rate) = (self.number, self.rate);
        self.number += 1;
        let (is_whole, content) = if self.options.skips(number, time_at(number, rate)) {
            (self.read_luma(None)?, Content::Skipped)
        } else if let Some(luma) = room.luma {
            (self.read_luma(Some(luma.reborrow()))?, Content::Placed)
        } else {
            let mut frame = room.frame()?;
            let is_whole = match self.options.samples {
                Samples::Luma => self.reader.read_luma(&mut frame)?,
                _ => self.reader.read(&mut frame)?,
            };
            (is_whole, Content::Frame(frame))
        };
        Ok(match is_whole {
            true => Some(Item::at_rate(number, rate, content)),
            false => {
                (self.reader.is_truncated() && number > 0).then(|| Item::cut_off(number, rate))
            }
        })
    }
}
