//! A PNG image, or several one after another, as a clip.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader};

use macroblock::y4m::Header;
use macroblock::{FrameFormat, PlaneMut};

use super::FrameSource;
use super::raster::Raster;
use crate::console;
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
        let image = decode(&mut input).about(&name)?;
        let image = image.ok_or_else(|| Failure::new("the PNG image is cut short").about(name))?;
        Ok(Self { image, input, delivered: false })
    }
}

/// Whether the chunks before the pixels announce an animation, which is left to ffmpeg.
pub fn is_animated(input: &mut Input) -> io::Result<bool> {
    const LOOK_AHEAD: usize = 1 << 16;
    // A live pipe may hold no more than one small image yet, so this asks for a chunk at a time.
    let mut start = SIGNATURE.len();
    while start < LOOK_AHEAD
        && let Some([a, b, c, d, kind @ ..]) = input.peek(start + 8)?.get(start..start + 8)
        && kind != b"IDAT"
    {
        if kind == b"acTL" {
            return Ok(true);
        }
        let length = u32::from_be_bytes([*a, *b, *c, *d]) as usize;
        start = start.saturating_add(length).saturating_add(12);
    }
    Ok(false)
}

/// `None` if the input ends inside the image.
fn decode(input: &mut BufReader<Input>) -> Outcome<Option<Raster>> {
    let is_cut = Cell::new(false);
    let decoded = decode_or(input, |error| {
        Failure::new(match error {
            png::DecodingError::LimitsExceeded => {
                format!("the PNG image's metadata are past the limit of {MAX_METADATA_BYTES} bytes")
            }
            png::DecodingError::IoError(error) => {
                is_cut.set(error.kind() == io::ErrorKind::UnexpectedEof);
                error.to_string()
            }
            _ => format!("the PNG image is damaged: {error}"),
        })
    });
    if is_cut.get() { Ok(None) } else { decoded.map(Some) }
}

fn decode_or(
    input: &mut BufReader<Input>,
    damaged: impl Fn(png::DecodingError) -> Failure + Copy,
) -> Outcome<Raster> {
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
            let Some(next) = decode(&mut self.input).about(&name)? else {
                console::warn(format!("{name}: it ends inside a frame, which is left out"));
                return Ok(false);
            };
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
        self.input.get_ref().path().is_none()
    }
}
