//! Decoding one JPEG picture.

use std::mem::MaybeUninit;

use macroblock::Result;
use macroblock::frame::Turn;
use macroblock::jpeg::{ColorSpace, Encoded, FieldOrder, Header, Output};

use crate::arguments::{given, invalid};
use crate::engine::mb_engine;
use crate::jpeg_options::{decode_options, mb_decode_options};
use crate::memory::{InUse, array, mb_buffer};
use crate::status::{guard, guard_status, mb_status};

/// The compressed bytes of one picture. For a JPEG file, all but `data` and `size` are 0.
#[repr(C)]
pub struct mb_jpeg {
    data: *const u8,
    size: usize,
    /// In a frame of interlaced Motion-JPEG, the byte at which its second field starts.
    second_field: usize,
    /// Whether the first of those fields lies in rows 1, 3, 5 and so on.
    bottom_field_first: bool,
    /// An Exif orientation from 2 to 8 that a container gives, in the place of the picture's own.
    turn: u16,
}

impl mb_jpeg {
    pub(crate) fn of(picture: Encoded<'_>) -> Self {
        Self {
            data: picture.data().as_ptr(),
            size: picture.data().len(),
            second_field: picture.fields().map_or(0, |fields| fields.0),
            bottom_field_first: matches!(picture.fields(), Some((_, FieldOrder::BottomFirst))),
            turn: if picture.turn() == Turn::NONE { 0 } else { picture.turn().exif() },
        }
    }
}

pub(crate) fn encoded(jpeg: Option<&mb_jpeg>) -> Result<Encoded<'_>> {
    let &mb_jpeg { data, size, second_field, bottom_field_first, turn } = given(jpeg, "jpeg")?;
    // SAFETY: The caller lends the bytes for the call, and so for as long as `jpeg`.
    let data = unsafe { array(data, size, "jpeg->data") }?;
    let order = if bottom_field_first { FieldOrder::BottomFirst } else { FieldOrder::TopFirst };
    let wrong_turn = || invalid(format!("`turn` is {turn}, which is no Exif orientation"));
    let turn = Turn::from_exif(turn.max(1)).ok_or_else(wrong_turn)?;
    Ok(Encoded::from_parts(data, (second_field > 0).then_some((second_field, order)))
        .with_turn(turn))
}

/// What the components of a picture mean, and so what MB_OUTPUT_PLANES gives.
#[repr(u32)]
pub enum mb_color_space {
    Gray = 0,
    Ycbcr = 1,
    Rgb = 2,
    /// Four inks, stored inverted as Adobe's programs write them.
    Cmyk = 3,
    Ycck = 4,
    Other = 5,
}

/// What a picture is, and what it will be decoded to.
#[repr(C)]
pub struct mb_jpeg_header {
    /// The size of the output in pixels, after turning, scaling, cropping and resizing.
    width: u32,
    height: u32,
    /// Bits in a sample of the file: 8 or 12.
    bit_depth: u32,
    color_space: mb_color_space,
    /// The number of output buffers: 1, or one for each component with MB_OUTPUT_PLANES.
    plane_count: usize,
    /// Bytes in a row of each.
    row_bytes: [usize; 4],
    /// The rows of each.
    rows: [usize; 4],
}

/// Says what `options` will decode a picture to. This decodes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_jpeg_read_header(
    jpeg: Option<&mb_jpeg>,
    options: *const mb_decode_options,
    header: Option<&mut MaybeUninit<mb_jpeg_header>>,
) -> mb_status {
    guard(|| {
        // SAFETY: The header describes the options.
        let options = unsafe { decode_options(options) }?;
        let (header, own) = (given(header, "header")?, Header::read(encoded(jpeg)?)?);
        let (sizes, (width, height)) = (own.plane_sizes(&options)?, own.output_size(&options)?);
        let size = |index| sizes.clone().nth(index).unwrap_or_default();
        header.write(mb_jpeg_header {
            width: width as u32,
            height: height as u32,
            bit_depth: own.bit_depth(),
            color_space: match own.color_space() {
                ColorSpace::Gray => mb_color_space::Gray,
                ColorSpace::YCbCr => mb_color_space::Ycbcr,
                ColorSpace::Rgb => mb_color_space::Rgb,
                ColorSpace::Cmyk => mb_color_space::Cmyk,
                ColorSpace::Ycck => mb_color_space::Ycck,
                _ => mb_color_space::Other,
            },
            plane_count: sizes.len(),
            row_bytes: std::array::from_fn(|index| size(index).0),
            rows: std::array::from_fn(|index| size(index).1),
        });
        Ok(())
    })
}

/// Decodes a picture, with the bytes of libjpeg-turbo, into as many `outputs` as mb_jpeg_read_header
/// says. It gives MB_DAMAGED if pixels are lost. After a failure the outputs may have been written to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_decode_jpeg(
    engine: Option<&mb_engine>,
    jpeg: Option<&mb_jpeg>,
    options: *const mb_decode_options,
    outputs: *const mb_buffer,
    output_count: usize,
) -> mb_status {
    guard_status(|| {
        let (engine, picture) = (&given(engine, "engine")?.0, encoded(jpeg)?);
        // SAFETY: The header describes both.
        let (options, outputs) =
            unsafe { (decode_options(options)?, array(outputs, output_count, "outputs")?) };
        let sizes = Header::read(picture)?.plane_sizes(&options)?;
        if sizes.len() != output_count {
            let planes = sizes.len();
            return Err(invalid(format!("`output_count` must be {planes}, not {output_count}")));
        }
        let (mut in_use, mut planes) = (InUse::default(), Vec::new());
        in_use.add_slice(picture.data());
        for (index, (output, size)) in outputs.iter().zip(sizes).enumerate() {
            planes.push(in_use.output(Some(output), &format!("outputs[{index}]"), size)?);
        }
        let report = match options.output() {
            Output::Planes => engine.decode_jpeg_planes_into(picture, &options, &mut planes)?,
            _ => engine.decode_jpeg_into(picture, &options, &mut planes[0])?,
        };
        Ok(match report.warnings.changes_pixels() {
            true => mb_status::MB_DAMAGED
                .because(format!("the picture is damaged: {}", report.warnings)),
            false => mb_status::MB_OK,
        })
    })
}
