//! 12-bit pictures, whose pixels the host makes.

use macroblock_core::idct::Scale;
use macroblock_core::picture::{Picture, Renderer};
use macroblock_core::{Error, ErrorKind, PlaneBuf, PlaneMut, Result};
use macroblock_jpeg::{DecodeOptions, Decoder, Encoded, Header, Output, Steps, Warnings};
use macroblock_scalar::{deep_pixels, deep_planes, reshaped};

const PEAK: u16 = 4095;

fn read<'a>(
    decoder: &'a mut Decoder,
    picture: Encoded<'_>,
    options: &DecodeOptions,
    steps: &Steps,
) -> Result<(Picture, &'a [i16], Warnings)> {
    if picture.fields().is_some() {
        return Err(Error::new(ErrorKind::Unsupported, "interlaced 12-bit JPEG is not supported"));
    }
    decoder.unrendered(picture.data(), options, steps)
}

/// The pixels that `options` ask for, at 12 bits.
pub(super) fn pixels(
    decoder: &mut Decoder,
    (picture, header): (Encoded<'_>, &Header<'_>),
    options: &DecodeOptions,
) -> Result<(PlaneBuf<u16>, Warnings)> {
    let steps = header.steps(options, Scale::Full)?;
    let (plan, coefficients, warnings) = read(decoder, picture, options, &steps)?;
    let mut pixels = deep_pixels(&plan, coefficients)?;
    if let Some(reshape) = &steps.reshape {
        pixels = reshaped(&pixels.as_plane(), reshape, PEAK)?;
    }
    Ok((pixels.with_bit_depth(12)?, warnings))
}

/// Fills `outputs` as for an 8-bit picture, with each sample rounded to the nearest level.
pub(super) fn narrowed(
    decoder: &mut Decoder,
    (picture, header): (Encoded<'_>, &Header<'_>),
    options: &DecodeOptions,
    renderer: &mut dyn Renderer,
    outputs: &mut [PlaneMut<'_>],
) -> Result<Warnings> {
    let steps = header.steps(options, Scale::Full)?;
    let (plan, coefficients, warnings) = read(decoder, picture, options, &steps)?;
    let planes = match options.output() {
        Output::Planes => deep_planes(&plan, coefficients)?,
        _ => vec![deep_pixels(&plan, coefficients)?],
    };
    for (deep, output) in planes.iter().map(PlaneBuf::as_plane).zip(outputs) {
        let level = |x, y| {
            ((255 * u32::from(deep.row(y)[x]) + u32::from(PEAK / 2)) / u32::from(PEAK)) as u8
        };
        let narrow = PlaneBuf::from_fn(deep.width(), deep.height(), level)?;
        match &steps.reshape {
            Some(reshape) => renderer.reshape(&narrow.as_plane(), reshape, output).map(drop)?,
            None => output.copy_from(&narrow.as_plane())?,
        }
    }
    Ok(warnings)
}
