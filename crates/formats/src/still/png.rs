//! PNG images.

use std::io::{Cursor, Write};

use macroblock_core::frame::{Frame, Primaries, Ratio, Transfer, Turn};
use macroblock_core::memory::zeroed;
use macroblock_core::{Error, FrameFormat, Result, limits};
use macroblock_jpeg::metadata::Tiff;

use super::raster::{Raster, layout_of, spread_row};
use crate::signature::{MAX_METADATA_BYTES, PNG};
use crate::{cut_short, damaged, past_limit};

/// Whether the PNG file that begins with `start` is an animation, of which a [`Reader`](super::Reader)
/// gives only the first picture. `None` if `start` ends before that can be told.
pub fn is_animated(start: &[u8]) -> Option<bool> {
    let mut rest = start.get(PNG.len()..)?;
    loop {
        let &[a, b, c, d, ref name @ ..] = rest.first_chunk::<8>()?;
        if name == b"IDAT" || name == b"acTL" {
            return Some(name == b"acTL");
        }
        rest = rest.get(12..)?.get(u32::from_be_bytes([a, b, c, d]) as usize..)?;
    }
}

/// Makes `frame` the image in `data`, as it is stored, and returns what brings it upright.
pub(super) fn read(data: &[u8], frame: &mut Frame) -> Result<Turn> {
    let limits = png::Limits { bytes: MAX_METADATA_BYTES };
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(data), limits);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(describe)?.size();
    limits::check_frame_size(width as usize, height as usize)?;
    let mut reader = decoder.read_info().map_err(describe)?;
    let (color, depth) = reader.output_color_type();
    let format = FrameFormat::new(width as usize, height as usize, depth as u32)?;
    let (channels, info) = (color.samples(), reader.info());

    let mut layout = layout_of(format, channels);
    if let Some(density) = info.pixel_dims {
        layout.aspect = Ratio::new(density.yppu, density.xppu);
    }
    if let Some(codes) = info.coding_independent_code_points {
        layout.color.primaries = Primaries(codes.color_primaries);
        layout.color.transfer = Transfer(codes.transfer_function);
    }
    frame.set_layout(layout)?;
    frame.icc_profile = info.icc_profile.as_deref().map(Into::into);

    if info.interlaced {
        let row_bytes = format.width() * channels * format.element().bytes();
        let mut bytes = zeroed(row_bytes * format.height())?;
        reader.next_frame(&mut bytes).map_err(describe)?;
        for (y, row) in bytes.chunks_exact(row_bytes).enumerate() {
            spread_row(row, channels, y, frame)?;
        }
    } else {
        for y in 0..format.height() {
            let row = reader.next_row().map_err(describe)?;
            let row = row.ok_or_else(|| damaged("the PNG image has too few rows"))?;
            spread_row(row.data(), channels, y, frame)?;
        }
        // This checks the sum of the last piece of data.
        reader.next_row().map_err(describe)?;
    }
    // The pixels are whole whatever follows them, but Exif data may be there.
    let _ = reader.finish();
    let exif = reader.info().exif_metadata.as_deref();
    let orientation = exif.and_then(|exif| Tiff(exif).orientation());
    Ok(orientation.and_then(|value| Turn::from_exif(value.into())).unwrap_or_default())
}

pub(super) fn too_much_metadata() -> Error {
    past_limit("the PNG image's metadata", MAX_METADATA_BYTES)
}

fn describe(error: png::DecodingError) -> Error {
    match error {
        png::DecodingError::LimitsExceeded => too_much_metadata(),
        png::DecodingError::IoError(error) => cut_short(error),
        _ => damaged(format!("the PNG image is damaged: {error}")),
    }
}

pub(super) fn write(output: impl Write, raster: &Raster<'_>) -> Result<()> {
    let format = raster.format;
    let mut info = png::Info::with_size(format.width() as u32, format.height() as u32);
    let space: &[u8];
    (info.color_type, space) = match raster.channels {
        1 => (png::ColorType::Grayscale, b"GRAY"),
        _ => (png::ColorType::Rgb, b"RGB "),
    };
    if format.bit_depth() > 8 {
        info.bit_depth = png::BitDepth::Sixteen;
    }
    // A profile for other channels, such as the inks that the pixels were made from, is wrong here.
    let fits = |profile: &&[u8]| {
        let own = profile.get(16..20).unwrap_or_default();
        own == space || !matches!(own, b"GRAY" | b"RGB " | b"CMYK")
    };
    info.icc_profile = raster.icc_profile.filter(fits).map(Into::into);
    info.pixel_dims = raster.aspect.filter(|&aspect| aspect != Ratio::ONE).map(|aspect| {
        let (yppu, xppu) = aspect.terms();
        png::PixelDimensions { xppu, yppu, unit: png::Unit::Unspecified }
    });
    let written = png::Encoder::with_info(output, info).and_then(|mut encoder| {
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&raster.bytes)?;
        writer.finish()
    });
    written.map_err(|error| match error {
        png::EncodingError::IoError(error) => error.into(),
        other => Error::invalid(other.to_string()),
    })
}
