//! Between RGB and YCbCr, with the BT.601 weights that JPEG uses.

/// Y, Cb and Cr from red, green and blue, in 65,536ths.
const WEIGHTS: [[i64; 3]; 3] =
    [[19_595, 38_470, 7_471], [-11_059, -21_709, 32_768], [32_768, -27_439, -5_329]];

/// The full-range sample of `plane`: 0 for Y, 1 for Cb, 2 for Cr.
#[inline]
pub fn from_rgb(rgb: [u16; 3], plane: usize, depth: u32) -> u16 {
    let ([red, green, blue], weights) = (rgb.map(i64::from), WEIGHTS[plane]);
    let value = (weights[0] * red + weights[1] * green + weights[2] * blue + 32_768) >> 16;
    let offset = if plane == 0 { 0 } else { 1 << (depth - 1) };
    (value + offset).clamp(0, (1 << depth) - 1) as u16
}

/// Squeezes a full-range 8-bit sample of `plane` into the range that players assume.
#[inline]
pub fn to_video_range(sample: u16, plane: usize) -> u8 {
    (16 + (sample * if plane == 0 { 219 } else { 224 } + 127) / 255) as u8
}

/// Red, green and blue, from 0 to about 1.
pub fn to_rgb(ycbcr: [i32; 3], depth: u32, full_range: bool) -> [f32; 3] {
    let (unit, peak) = ((1 << (depth - 8)) as f32, ((1 << depth) - 1) as f32);
    let (black, luma_span, chroma_span) =
        if full_range { (0.0, peak, peak) } else { (16.0 * unit, 219.0 * unit, 224.0 * unit) };
    let y = (ycbcr[0] as f32 - black) / luma_span;
    let [cb, cr] = [1, 2].map(|plane| (ycbcr[plane] as f32 - 128.0 * unit) / chroma_span);
    [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
}
