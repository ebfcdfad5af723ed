//! A JPEG frame's pixels, one at a time.

use macroblock_core::idct::Idct;
use macroblock_core::picture::{
    Component, MAX_COMPONENTS, Picture, Pictures, PixelFormat, Renderer, Transform, Upsampling,
};
use macroblock_core::{Plane, PlaneBuf, PlaneMut, Result};

use super::Scalar;

/// A component's value at pixel (`x`, `y`).
fn upsample(component: &Component, samples: &Plane<'_>, x: i32, y: i32) -> i32 {
    let (column, row) = (x / component.x_ratio as i32, y / component.y_ratio as i32);
    let at = |dx, dy| i32::from(samples.clamped(column + dx, row + dy));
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

fn from_ycbcr(y: i32, cb: i32, cr: i32) -> [i32; 3] {
    let (b, r) = (cb - 128, cr - 128);
    [91881 * r, -22554 * b - 46802 * r, 116130 * b]
        .map(|difference| (y + ((difference + 32768) >> 16)).clamp(0, 255))
}

fn to_rgb(transform: Transform, [a, b, c, black]: [i32; MAX_COMPONENTS]) -> [i32; 3] {
    let darken = |ink: i32| (ink * black + 127) / 255;
    match transform {
        Transform::Gray => [a; 3],
        Transform::YCbCr => from_ycbcr(a, b, c),
        Transform::Rgb => [a, b, c],
        Transform::Cmyk => [a, b, c].map(darken),
        Transform::Ycck => from_ycbcr(a, b, c).map(|value| darken(255 - value)),
    }
}

fn store(format: PixelFormat, [r, g, b]: [i32; 3], pixel: &mut [u8]) {
    let values = match format {
        PixelFormat::Gray => [(19595 * r + 38470 * g + 7471 * b + 32768) >> 16; 4],
        PixelFormat::Bgr => [b, g, r, 255],
        _ => [r, g, b, 255],
    };
    pixel.iter_mut().zip(values).for_each(|(byte, value)| *byte = value as u8);
}

impl Pictures for Scalar {
    fn renderer(&self) -> Result<Box<dyn Renderer>> {
        Ok(Box::new(self.clone()))
    }
}

impl Renderer for Scalar {
    fn render(
        &mut self,
        picture: &Picture,
        coefficients: &[i16],
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        let mut planes = Vec::new();
        for component in picture.components() {
            let mut plane = PlaneBuf::new(component.layout.width, component.layout.height)?;
            self.samples(&component.blocks(coefficients)?, &mut plane.as_plane_mut())?;
            planes.push(plane);
        }
        for (y, row) in output.rows_mut().enumerate() {
            for (x, pixel) in row.chunks_mut(picture.format().bytes()).enumerate() {
                let mut values = [0; MAX_COMPONENTS];
                for (index, component) in picture.components().iter().enumerate() {
                    values[index] =
                        upsample(component, &planes[index].as_plane(), x as i32, y as i32);
                }
                store(picture.format(), to_rgb(picture.transform(), values), pixel);
            }
        }
        Ok(())
    }
}
