//! Pairs with known motion, made by warping real frames with a cubic filter.

use macroblock::{Plane, PlaneBuf};

use crate::Result;

type Point = (f32, f32);

/// The kinds of scene, in the order of the table.
pub const KINDS: [&str; 9] =
    ["pan", "zoom", "rotation", "layers", "jump", "noise", "brightness", "crowd", "driving"];

/// Real content is kept around each scene, for the motion to bring in.
const BORDER: (usize, usize) = (104, 72);

/// An ellipse cut from another picture, which moves by itself.
struct Layer {
    center: Point,
    radii: Point,
    motion: Point,
}

impl Layer {
    fn covers(&self, (x, y): Point) -> bool {
        ((x - self.center.0) / self.radii.0).hypot((y - self.center.1) / self.radii.1) < 1.0
    }
}

/// How the current frame maps to the reference.
#[derive(Default)]
struct Motion {
    middle: Point,
    shift: Point,
    zoom: f32,
    degrees: f32,
    /// More zoom for each pixel below the middle, as on a road.
    ground: f32,
    /// The height of a slow ripple, in pixels.
    ripple: f32,
    /// The front one first.
    layers: Vec<Layer>,
}

impl Motion {
    fn background(&self, (x, y): Point) -> Point {
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        let (x, y) = (x - self.middle.0, y - self.middle.1);
        let scale = 1.0 + self.zoom - self.ground * y.max(0.0);
        let (dx, dy) = (scale * (cos * x - sin * y) - x, scale * (sin * x + cos * y) - y);
        let ripple = (self.ripple * (y / 31.0).sin(), self.ripple * (x / 43.0).cos());
        (dx + self.shift.0 + ripple.0, dy + self.shift.1 + ripple.1)
    }

    fn layer(&self, at: Point) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.covers(at))
    }
}

/// Two frames, and the true vector of each point of the current one.
pub struct Scene {
    /// The frame that is cut into blocks.
    pub current: PlaneBuf,
    /// The frame in which they are looked for.
    pub reference: PlaneBuf,
    motion: Motion,
}

/// The Catmull-Rom interpolation of `plane`, which neither search uses.
fn cubic(plane: &Plane<'_>, (x, y): Point) -> f32 {
    let weights = |t: f32| {
        let u = 1.0 - t;
        [
            -0.5 * t * u * u,
            1.0 + t * t * (1.5 * t - 2.5),
            1.0 + u * u * (1.5 * u - 2.5),
            -0.5 * t * t * u,
        ]
    };
    let (left, top) = (x.floor(), y.floor());
    let (across, down) = (weights(x - left), weights(y - top));
    let row = |y: i32| -> f32 {
        (left as i32 - 1..)
            .zip(across)
            .map(|(x, weight)| weight * f32::from(plane.clamped(x, y)))
            .sum()
    };
    (top as i32 - 1..).zip(down).map(|(y, weight)| weight * row(y)).sum()
}

/// Nearly normal noise with a deviation of 1.
fn noise(state: &mut u64) -> f32 {
    let mut uniform = || {
        *state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (*state >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    uniform() + uniform() + uniform()
}

impl Scene {
    /// A scene of one of the [`KINDS`]. Amounts and directions vary with `variant`.
    pub fn new(kind: &str, picture: &PlaneBuf, other: &PlaneBuf, variant: usize) -> Result<Self> {
        let width = (picture.width() - 2 * BORDER.0) / 16 * 16;
        let height = (picture.height() - 2 * BORDER.1) / 16 * 16;
        let (w, h, step) = (width as f32, height as f32, (variant % 6) as f32);
        let sign = if variant.is_multiple_of(2) { 1.0 } else { -1.0 };
        let toward = |length: f32, turn: f32| {
            let angle = 0.5 + 2.4 * variant as f32 + turn;
            (length * angle.cos(), length * angle.sin())
        };
        let mut motion = Motion {
            middle: (w / 2.0, h / 2.0),
            shift: toward(0.7 + 1.3 * step, 0.0),
            ..Motion::default()
        };
        let (mut grain, mut gain) = (0.0, 1.0);
        match kind {
            "zoom" => motion.zoom = sign * (0.01 + 0.01 * step),
            "rotation" => motion.degrees = sign * (0.5 + 0.5 * step),
            "layers" => {
                motion.layers = vec![
                    Layer {
                        center: (0.5 * w, 0.3 * h),
                        radii: (20.0, 20.0),
                        motion: toward(40.0, 1.0),
                    },
                    Layer {
                        center: (0.3 * w, 0.55 * h),
                        radii: (0.13 * w, 0.3 * h),
                        motion: toward(15.0, 2.5),
                    },
                    Layer {
                        center: (0.7 * w, 0.6 * h),
                        radii: (0.18 * w, 0.16 * h),
                        motion: toward(24.0, 4.0),
                    },
                ];
            }
            "jump" => {
                motion.shift = (sign * 100.0 * (0.13 * step).cos(), 100.0 * (0.13 * step).sin())
            }
            "noise" => (grain, motion.zoom) = (3.0 + step, 0.01),
            "brightness" => (gain, motion.zoom) = (1.0 - sign * 0.2, 0.01),
            "crowd" => {
                let person = |index: u8| {
                    let index = f32::from(index);
                    let spread = |ratio: f32| (index * ratio + 0.1 * step).fract();
                    Layer {
                        center: (w * spread(0.755), h * spread(0.57)),
                        radii: (12.0 + 40.0 * spread(0.414), 12.0 + 70.0 * spread(0.732)),
                        motion: toward(2.0 + 50.0 * spread(0.236).powi(2), 1.9 * index),
                    }
                };
                (motion.layers, motion.ripple, grain) = ((1..=20).map(person).collect(), 3.0, 1.0);
            }
            "driving" => {
                (motion.zoom, motion.ground, grain) = (-0.01, (0.12 + 0.03 * step) / h, 1.0)
            }
            _ => {}
        }

        let (picture, other, mut state) = (picture.as_plane(), other.as_plane(), variant as u64);
        let background =
            |(x, y): Point| cubic(&picture, (x + BORDER.0 as f32, y + BORDER.1 as f32));
        let cutout = |layer: &Layer, (x, y): Point| {
            let middle = (other.width() as f32 / 2.0, other.height() as f32 / 2.0);
            cubic(&other, (x - layer.center.0 + middle.0, y - layer.center.1 + middle.1))
        };
        let mut frame = |value: &dyn Fn(Point) -> f32| {
            PlaneBuf::from_fn(width, height, |x, y| {
                (value((x as f32, y as f32)) + grain * noise(&mut state)).round() as u8
            })
        };
        let current = frame(&|at| match motion.layer(at) {
            Some(layer) => gain * cutout(layer, at),
            None => {
                let (dx, dy) = motion.background(at);
                gain * background((at.0 + dx, at.1 + dy))
            }
        })?;
        let reference = frame(&|at| {
            let before = |layer: &Layer| (at.0 - layer.motion.0, at.1 - layer.motion.1);
            let layer = motion.layers.iter().find(|layer| layer.covers(before(layer)));
            layer.map_or_else(|| background(at), |layer| cutout(layer, before(layer)))
        })?;
        Ok(Self { current, reference, motion })
    }

    /// The true vector at a point of the current frame, in pixels.
    pub fn truth(&self, at: Point) -> Point {
        self.motion.layer(at).map_or_else(|| self.motion.background(at), |layer| layer.motion)
    }
}
