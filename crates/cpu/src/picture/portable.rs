//! Upsampling and colour conversion in plain Rust, shaped so that the compiler vectorises them.

use std::array::from_fn;

use macroblock_core::picture::{MAX_COMPONENTS, PixelFormat, Transform};

/// Bytes before and after each row of samples. Kernels work in whole vectors, and may touch them.
pub(super) const MARGIN: usize = 64;
/// Pixels that are converted together.
const GROUP: usize = 32;

type Channel = [u8; GROUP];

/// Writes each sample `ratio` times.
pub(super) fn repeat(samples: &[u8], ratio: usize, output: &mut [u8]) {
    fn by<const RATIO: usize>(samples: &[u8], output: &mut [u8]) {
        for (pixels, &sample) in output.as_chunks_mut().0.iter_mut().zip(samples) {
            *pixels = [sample; RATIO];
        }
    }
    match ratio {
        2 => by::<2>(samples, output),
        3 => by::<3>(samples, output),
        _ => by::<4>(samples, output),
    }
}

/// Interpolates between the nearer and the farther row.
pub(super) fn blend([near, far]: [&[u8]; 2], bias: u16, output: &mut [u8]) {
    for ((pixel, &near), &far) in output.iter_mut().zip(near).zip(far) {
        *pixel = ((3 * u16::from(near) + u16::from(far) + bias) >> 2) as u8;
    }
}

pub(super) fn widen(rows: [&[u8]; 2], width: usize, bias: [u16; 2], output: &mut [u8]) {
    let [near, far] = rows.map(|row| &row[MARGIN - 1..][..width + 2]);
    let column = |x: usize| 3 * u16::from(near[x]) + u16::from(far[x]);
    for (x, pixels) in output.as_chunks_mut().0[..width].iter_mut().enumerate() {
        let own = 3 * column(x + 1);
        *pixels =
            [own + column(x) + bias[0], own + column(x + 2) + bias[1]].map(|v| (v >> 4) as u8);
    }
}

/// The multipliers are split into a whole part and one that fits 16 bits.
#[inline]
fn from_ycbcr(luma: Channel, cb: Channel, cr: Channel) -> [Channel; 3] {
    let mut rgb = [[0; GROUP]; 3];
    for x in 0..GROUP {
        let (y, b, r) = (i16::from(luma[x]), i16::from(cb[x]) - 128, i16::from(cr[x]) - 128);
        let part = |of_b: i32, of_r: i32| {
            ((of_b * i32::from(b) + of_r * i32::from(r) + 32768) >> 16) as i16
        };
        rgb[0][x] = (y + r + part(0, 26345)).clamp(0, 255) as u8;
        rgb[1][x] = (y - r + part(-22554, 18734)).clamp(0, 255) as u8;
        rgb[2][x] = (y + 2 * b + part(-14942, 0)).clamp(0, 255) as u8;
    }
    rgb
}

#[inline]
fn darken(ink: Channel, black: Channel) -> Channel {
    from_fn(|x| ((u16::from(ink[x]) * u16::from(black[x]) + 127) / 255) as u8)
}

#[inline]
fn store<const BYTES: usize>(output: &mut [u8], pixel: impl Fn(usize) -> [u8; BYTES]) {
    for (x, target) in (0..GROUP).zip(output.as_chunks_mut().0) {
        *target = pixel(x);
    }
}

pub(super) fn convert(
    transform: Transform,
    format: PixelFormat,
    rows: [&[u8]; MAX_COMPONENTS],
    output: &mut [u8],
) {
    for (group, output) in output.chunks_mut(GROUP * format.bytes()).enumerate() {
        let load = |component: usize| rows[component].as_chunks().0[group];
        let [r, g, b] = match transform {
            Transform::Gray => [load(0); 3],
            Transform::YCbCr => from_ycbcr(load(0), load(1), load(2)),
            Transform::Rgb => from_fn(load),
            Transform::Cmyk => from_fn(|ink| darken(load(ink), load(3))),
            Transform::Ycck => from_ycbcr(load(0), load(1), load(2))
                .map(|values| darken(values.map(|value| !value), load(3))),
        };
        match format {
            PixelFormat::Gray => store(output, |x| {
                let [r, g, b] = [r[x], g[x], b[x]].map(u32::from);
                [((19595 * r + 38470 * g + 7471 * b + 32768) >> 16) as u8]
            }),
            PixelFormat::Rgba => store(output, |x| [r[x], g[x], b[x], 255]),
            PixelFormat::Bgr => store(output, |x| [b[x], g[x], r[x]]),
            _ => store(output, |x| [r[x], g[x], b[x]]),
        }
    }
}
