//! A JPEG frame's pixels, one at a time.

use macroblock_core::idct::Idct;
use macroblock_core::picture::{
    Component, MAX_COMPONENTS, Picture, Pictures, PixelFormat, Renderer, Reshape, Transform,
    Upsampling,
};
use macroblock_core::{Plane, PlaneBuf, PlaneMut, Result, Sample};

use super::Scalar;
use crate::idct::deep_samples;

/// A component's value at pixel (`x`, `y`).
fn upsample<T: Sample>(component: &Component, samples: &Plane<'_, T>, x: i32, y: i32) -> i32 {
    let (column, row) = (x / component.x_ratio as i32, y / component.y_ratio as i32);
    let at = |dx, dy| -> i32 { samples.clamped(column + dx, row + dy).into() };
    let (dx, dy) = (2 * (x % 2) - 1, 2 * (y % 2) - 1);
    match component.upsampling {
        Upsampling::Nearest => at(0, 0),
        Upsampling::Horizontal => (3 * at(0, 0) + at(dx, 0) + 1 + x % 2) >> 2,
        Upsampling::Vertical => (3 * at(0, 0) + at(0, dy) + 1 + y % 2) >> 2,
        Upsampling::Both => {
            (9 * at(0, 0) + 3 * at(dx, 0) + 3 * at(0, dy) + at(dx, dy) + 8 - x % 2) >> 4
        }
    }
}

fn from_ycbcr([y, cb, cr]: [i32; 3], peak: i32) -> [i32; 3] {
    let (b, r) = (cb - (peak + 1) / 2, cr - (peak + 1) / 2);
    [91881 * r, -22554 * b - 46802 * r, 116130 * b]
        .map(|difference| (y + ((difference + 32768) >> 16)).clamp(0, peak))
}

fn to_rgb(transform: Transform, [a, b, c, black]: [i32; MAX_COMPONENTS], peak: i32) -> [i32; 3] {
    let darken = |ink: i32| (ink * black + peak / 2) / peak;
    match transform {
        Transform::Gray => [a; 3],
        Transform::YCbCr => from_ycbcr([a, b, c], peak),
        Transform::Rgb => [a, b, c],
        Transform::Cmyk => [a, b, c].map(darken),
        Transform::Ycck => from_ycbcr([a, b, c], peak).map(|value| darken(peak - value)),
    }
}

/// Fills `output` with the pixels of `planes`, whose samples go up to `peak`.
fn convert<T: Sample>(
    picture: &Picture,
    planes: &[PlaneBuf<T>],
    (peak, narrow): (i32, fn(i32) -> T),
    output: &mut PlaneMut<'_, T>,
) {
    for (y, row) in output.rows_mut().enumerate() {
        for (x, pixel) in row.chunks_mut(picture.format().bytes()).enumerate() {
            let mut values = [0; MAX_COMPONENTS];
            for (index, component) in picture.components().iter().enumerate() {
                values[index] = upsample(component, &planes[index].as_plane(), x as i32, y as i32);
            }
            let [r, g, b] = to_rgb(picture.transform(), values, peak);
            let values = match picture.format() {
                PixelFormat::Gray => [(19595 * r + 38470 * g + 7471 * b + 32768) >> 16; 4],
                PixelFormat::Bgr => [b, g, r, peak],
                _ => [r, g, b, peak],
            };
            pixel.iter_mut().zip(values).for_each(|(sample, value)| *sample = narrow(value));
        }
    }
}

/// The samples of each component of a 12-bit picture.
pub fn deep_planes(picture: &Picture, coefficients: &[i16]) -> Result<Vec<PlaneBuf<u16>>> {
    let samples = |component: &Component| {
        let (mut plane, size) =
            (PlaneBuf::new(component.width, component.height)?, component.scale.block_side());
        let bands = plane.data_mut().chunks_mut(size * component.width);
        for (band, blocks) in bands.zip(component.blocks(coefficients)?.plane().rows()) {
            for (column, block) in blocks.chunks(64).enumerate() {
                let values = deep_samples(block, &component.quantisers, size);
                for (row, values) in band.chunks_mut(component.width).zip(values) {
                    row[column * size..]
                        .iter_mut()
                        .zip(&values[..size])
                        .for_each(|(to, value)| *to = *value);
                }
            }
        }
        Ok(plane)
    };
    picture.components().iter().map(samples).collect()
}

/// The pixels of a 12-bit picture. No other backend makes them.
pub fn deep_pixels(picture: &Picture, coefficients: &[i16]) -> Result<PlaneBuf<u16>> {
    let (planes, mut pixels) = (
        deep_planes(picture, coefficients)?,
        PlaneBuf::new(picture.row_bytes(), picture.height())?,
    );
    convert(picture, &planes, (4095, |value| value as u16), &mut pixels.as_plane_mut());
    Ok(pixels)
}

impl Pictures for Scalar {
    fn renderer(&self) -> Result<Box<dyn Renderer>> {
        Ok(Box::new(self.clone()))
    }
}

impl Renderer for Scalar {
    fn reshape(
        &mut self,
        pixels: &Plane<'_>,
        plan: &Reshape,
        output: &mut PlaneMut<'_>,
    ) -> Result<bool> {
        crate::reshape::reshape(pixels, plan, output)
    }

    fn render(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        let mut planes = Vec::new();
        for component in picture.components() {
            let mut plane = PlaneBuf::new(component.width, component.height)?;
            self.scaled(
                &component.blocks(coefficients)?,
                component.scale,
                &mut plane.as_plane_mut(),
            )?;
            planes.push(plane);
        }
        convert(picture, &planes, (255, |value| value as u8), output);
        Ok(())
    }
}
