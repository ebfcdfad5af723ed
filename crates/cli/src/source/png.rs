//! A PNG image, or several one after another, as a clip.

use std::io::{self, BufRead, BufReader};

use macroblock::y4m::Header;
use macroblock::{FrameFormat, PlaneMut};

use super::FrameSource;
use super::raster::Raster;
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The most that the decoder keeps beside the pixels.
const MAX_METADATA_BYTES: usize = 64 << 20;

pub struct PngSource {
    input: BufReader<Input>,
    image: Raster,
    delivered: bool,
}

impl PngSource {
    pub fn open(input: Input) -> Outcome<Self> {
        let (name, mut input) = (input.name().to_owned(), BufReader::new(input));
        Ok(Self { image: decode(&mut input).about(name)?, input, delivered: false })
    }
}

/// Whether the chunks before the pixels announce an animation, which is left to ffmpeg.
pub fn is_animated(input: &mut Input) -> io::Result<bool> {
    const LOOK_AHEAD: usize = 1 << 16;
    let mut chunks = input.peek(LOOK_AHEAD)?.get(SIGNATURE.len()..).unwrap_or_default();
    while let [a, b, c, d, kind @ ..] = chunks
        && !kind.starts_with(b"IDAT")
    {
        if kind.starts_with(b"acTL") {
            return Ok(true);
        }
        let length = u32::from_be_bytes([*a, *b, *c, *d]) as usize;
        chunks = chunks.get(length.saturating_add(12)..).unwrap_or_default();
    }
    Ok(false)
}

fn decode(input: &mut BufReader<Input>) -> Outcome<Raster> {
    let damaged = |error| {
        Failure::new(match error {
            png::DecodingError::LimitsExceeded => {
                format!("the PNG image's metadata are past the limit of {MAX_METADATA_BYTES} bytes")
            }
            _ => format!("the PNG image is damaged or cut short: {error}"),
        })
    };
    let limits = png::Limits { bytes: MAX_METADATA_BYTES };
    let mut decoder = png::Decoder::new_with_limits(input, limits);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    macroblock::limits::check_frame_size(width as usize, height as usize)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (colour, depth) = reader.output_color_type();
    let format = FrameFormat::new(width as usize, height as usize, depth as u32)?;
    let mut image = Raster::new(format, colour.samples())?;
    reader.next_frame(image.bytes.data_mut()).map_err(damaged)?;
    // This only moves on to the next image: the pixels are whole whatever follows them.
    let _ = reader.finish();
    Ok(image)
}

impl FrameSource for PngSource {
    fn header(&self) -> &Header {
        &self.image.header
    }

    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
        if std::mem::replace(&mut self.delivered, true) {
            let name = self.input.get_ref().name().to_owned();
            if self.input.fill_buf().about(&name)?.first() != SIGNATURE.first() {
                return Ok(false);
            }
            let next = decode(&mut self.input).about(&name)?;
            if next.header != self.image.header {
                let message = "an image differs in size, depth or colour from those before it";
                return Err(Failure::FormatChanged(message.to_owned()).about(name));
            }
            self.image = next;
        }
        self.image.convert(planes);
        Ok(true)
    }

    fn is_live(&self) -> bool {
        false
    }
}
