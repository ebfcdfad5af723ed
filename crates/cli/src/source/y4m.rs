//! Y4M from a file or a pipe.

use std::io::Read;

use macroblock::y4m::{Header, Reader};
use macroblock::{ElementType, PlaneMut, Result};

use super::FrameSource;
use crate::console;
use crate::failure::{About, Outcome};
use crate::input::Input;

pub struct Y4mSource {
    name: String,
    reader: Reader<Input>,
    file_bytes: Option<u64>,
}

impl Y4mSource {
    pub fn open(input: Input) -> Outcome<Self> {
        let (name, file_bytes) = (input.name().to_owned(), input.file_bytes());
        let reader =
            if file_bytes.is_some() { Reader::seekable(input) } else { Reader::new(input) };
        Ok(Self { reader: reader.about(&name)?, name, file_bytes })
    }
}

impl FrameSource for Y4mSource {
    fn header(&self) -> &Header {
        self.reader.header()
    }

    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
        let found = read_bytes(&mut self.reader, planes).about(&self.name)?;
        if self.reader.is_truncated() {
            console::warn(format!("{}: it ends inside a frame, which is left out", self.name));
        }
        Ok(found)
    }

    fn is_live(&self) -> bool {
        self.file_bytes.is_none()
    }

    fn expected_frames(&self) -> Option<u64> {
        let format = self.header().format();
        let sizes = self.header().planes().map(|p| p.plane_size(format.width(), format.height()));
        let samples: usize = sizes.map(|(width, height)| width * height).sum();
        Some(self.file_bytes? / (samples * format.element().bytes() + "FRAME\n".len()) as u64)
    }
}

/// [`Reader::read_planes`] for planes that are given as bytes.
pub fn read_bytes(reader: &mut Reader<impl Read>, planes: &mut [PlaneMut<'_, u8>]) -> Result<bool> {
    let planes = planes.iter_mut().map(PlaneMut::reborrow);
    if reader.header().format().element() == ElementType::U8 {
        return reader.read_planes(planes);
    }
    let mut deep = [None, None, None];
    for (slot, plane) in deep.iter_mut().zip(planes) {
        *slot = Some(plane.cast::<u16>()?);
    }
    reader.read_planes(deep.into_iter().flatten())
}
