//! A generated scene whose motion is known exactly: hills under a flat sky, seen by a panning
//! camera, with a spinning wheel and a thrown ball.

use crate::{PlaneBuf, Result};

type Point = (f32, f32);

/// Positions and speeds are for a picture of this height, and grow with it.
const DESIGN_HEIGHT: f32 = 360.0;

/// A rigid thing, as it moves from one frame to the next.
struct Layer {
    center: Point,
    /// Infinite for the background.
    radius: f32,
    velocity: Point,
    /// Radians, clockwise.
    spin: f32,
    /// The brightness at a point relative to the centre.
    shade: fn(Point) -> f32,
}

/// The nearest first.
const LAYERS: [Layer; 3] = [
    Layer { center: (480.0, 130.0), radius: 58.0, velocity: (-4.5, 5.25), spin: 0.0, shade: ball },
    Layer { center: (215.0, 195.0), radius: 118.0, velocity: (0.0, 0.0), spin: 0.06, shade: wheel },
    Layer { center: (0.0, 0.0), radius: f32::INFINITY, velocity: PAN, spin: 0.0, shade: landscape },
];
const PAN: Point = (2.75, -0.5);

/// The scene, seen in a picture of some size.
#[derive(Clone, Copy, Debug)]
pub struct Scene {
    /// Pixels in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Scene {
    /// The luma of frame number `time`.
    ///
    /// # Errors
    /// The size is past the limits, or memory ran out.
    pub fn frame(&self, time: u32) -> Result<PlaneBuf<u8>> {
        PlaneBuf::from_fn(self.width, self.height, |x, y| {
            let (layer, local) = self.visible((x as f32 + 0.5, y as f32 + 0.5), time);
            (255.0 * (LAYERS[layer].shade)(local)) as u8
        })
    }

    /// How far the background moves in a frame, in pixels.
    pub fn pan(&self) -> Point {
        (PAN.0 * self.zoom(), PAN.1 * self.zoom())
    }

    /// From `point` to where it was a frame earlier; `None` if it could not be seen then.
    pub fn backward_motion(&self, point: Point, time: u32) -> Option<Point> {
        let (layer, local) = self.visible(point, time);
        let (center, turned) = (
            LAYERS[layer].center_at(time - 1),
            rotate(local, LAYERS[layer].spin * (time - 1) as f32),
        );
        let earlier = ((center.0 + turned.0) * self.zoom(), (center.1 + turned.1) * self.zoom());
        let inside = (0.0..self.width as f32).contains(&earlier.0)
            && (0.0..self.height as f32).contains(&earlier.1);
        (inside && self.visible(earlier, time - 1).0 == layer)
            .then_some((earlier.0 - point.0, earlier.1 - point.1))
    }

    fn zoom(&self) -> f32 {
        self.height as f32 / DESIGN_HEIGHT
    }

    /// The layer that is seen at a point of the picture, and where on the layer that is.
    fn visible(&self, point: Point, time: u32) -> (usize, Point) {
        let offset = |layer: &Layer| {
            let center = layer.center_at(time);
            (point.0 / self.zoom() - center.0, point.1 / self.zoom() - center.1)
        };
        let covers = |layer: &Layer| length(offset(layer)) < layer.radius;
        let index = LAYERS.iter().position(covers).unwrap_or(LAYERS.len() - 1);
        (index, rotate(offset(&LAYERS[index]), -LAYERS[index].spin * time as f32))
    }
}

impl Layer {
    fn center_at(&self, time: u32) -> Point {
        let time = time as f32;
        (self.center.0 + self.velocity.0 * time, self.center.1 + self.velocity.1 * time)
    }
}

fn length((x, y): Point) -> f32 {
    (x * x + y * y).sqrt()
}

fn rotate((x, y): Point, angle: f32) -> Point {
    let (sin, cos) = angle.sin_cos();
    (x * cos - y * sin, x * sin + y * cos)
}

fn landscape(point: Point) -> f32 {
    let horizon = 40.0 + 70.0 * noise((point.0, 0.0), 110.0) + 12.0 * noise((point.0, 50.0), 25.0);
    let (sky, ground) = (0.78 + point.1 / 1500.0, 0.12 + 0.5 * grain(point));
    sky + (ground - sky) * (point.1 - horizon).clamp(0.0, 1.0)
}

fn wheel(point: Point) -> f32 {
    let spokes = (8.0 * (6.0 * point.1.atan2(point.0)).sin()).clamp(-1.0, 1.0);
    let rim = (length(point) - 110.0).clamp(0.0, 1.0);
    (0.45 + 0.1 * spokes + 0.45 * grain((point.0 + 900.0, point.1))) * (1.0 - 0.65 * rim)
}

fn ball(point: Point) -> f32 {
    let light = 1.0 - length((point.0 + 20.0, point.1 + 20.0)) / 130.0;
    let rim = (length(point) - 54.0).clamp(0.0, 1.0);
    light * (0.55 + 0.55 * grain((point.0, point.1 + 900.0))) * (1.0 - 0.65 * rim)
}

/// Texture at several scales, from 0 to 1.
fn grain(point: Point) -> f32 {
    0.35 * noise(point, 23.0) + 0.3 * noise(point, 7.3) + 0.35 * noise(point, 2.9)
}

/// Random values from 0 to 1 on a lattice, joined smoothly.
fn noise(point: Point, spacing: f32) -> f32 {
    let split = |at: f32| {
        // The offset keeps the cast from rounding toward zero on both sides of it.
        let at = at / spacing + 1024.0;
        let (cell, fraction) = (at as u32, at - (at as u32) as f32);
        (cell, fraction * fraction * (3.0 - 2.0 * fraction))
    };
    let ((column, across), (row, down)) = (split(point.0), split(point.1));
    let random = |column: u32, row: u32| {
        let mixed = column.wrapping_mul(0x9E37_79B1) ^ row.wrapping_mul(0x85EB_CA77);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D);
        ((mixed ^ mixed >> 13).wrapping_mul(0x297A_2D39) >> 8) as f32 / (1 << 24) as f32
    };
    let along = |row: u32| random(column, row) * (1.0 - across) + random(column + 1, row) * across;
    along(row) * (1.0 - down) + along(row + 1) * down
}
