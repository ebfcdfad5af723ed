//! PGM and PPM images, binary or plain, alone or one after another.

mod syntax;

use std::io::{self, BufReader};

use macroblock::PlaneMut;
use macroblock::y4m::Header;

use self::syntax::{Layout, skip_blanks};
use super::FrameSource;
use super::raster::Raster;
use crate::console;
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;

/// Whether these can be the first bytes of a PGM or PPM image.
pub fn recognises(start: &[u8]) -> bool {
    matches!(start, [b'P', b'2' | b'3' | b'5' | b'6', next, ..] if next.is_ascii_whitespace() || *next == b'#')
}

pub struct PnmSource {
    name: String,
    live: bool,
    input: BufReader<Input>,
    image: Raster,
    /// The header whose samples come next.
    layout: Layout,
    frames: u64,
}

impl PnmSource {
    pub fn open(input: Input) -> Outcome<Self> {
        let (name, live) = (input.name().to_owned(), input.path().is_none());
        let mut input = BufReader::new(input);
        let layout = Layout::read(&mut input).map_err(describe).about(&name)?;
        let image = Raster::new(layout.format, layout.channels).about(&name)?;
        Ok(Self { name, live, input, image, layout, frames: 0 })
    }

    fn next_image(&mut self) -> io::Result<Outcome<bool>> {
        if self.frames > 0 {
            if skip_blanks(&mut self.input)?.is_none() {
                return Ok(Ok(false));
            }
            let (old, new) = (self.layout, Layout::read(&mut self.input)?);
            if (old.format, old.channels) != (new.format, new.channels) {
                let (frame, old, new) = (self.frames, old.format, new.format);
                let message =
                    format!("frame {frame} ({new}) is not laid out like the first ({old})");
                return Ok(Err(Failure::FormatChanged(message)));
            }
            self.layout = new;
        }
        self.layout.read_samples(&mut self.input, self.image.bytes.data_mut())?;
        Ok(Ok(true))
    }
}

impl FrameSource for PnmSource {
    fn header(&self) -> &Header {
        &self.image.header
    }

    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
        let found = match self.next_image() {
            Err(error) if self.frames > 0 && error.kind() == io::ErrorKind::UnexpectedEof => {
                console::warn(format!("{}: it ends inside a frame, which is left out", self.name));
                false
            }
            other => other.map_err(describe).flatten().about(&self.name)?,
        };
        if found {
            self.image.convert(planes);
            self.frames += 1;
        }
        Ok(found)
    }

    fn is_live(&self) -> bool {
        self.live
    }
}

fn describe(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Failure::new("the image is cut short"),
        _ => error.into(),
    }
}
