//! The part of a frame that is shown, and the camera's motion that carries it along.
//!
//! Points are complex numbers, measured on the display from the frame's centre, in halves of its
//! diagonal. So nothing here needs an angle, a sine or any other function that differs between
//! platforms.

use super::bars::Bars;
use crate::analysis::Model;

/// The output's point `p` shows the frame's point `(1 - zoom + i turn) p + x + i y`.
pub(super) type View = [f64; 4];
pub(super) const X: usize = 0;
pub(super) const Y: usize = 1;
pub(super) const TURN: usize = 2;
pub(super) const ZOOM: usize = 3;

/// A view's outer samples may lie this many pixels beyond the frame's, which is still within those
/// pixels. So a tremor needs no zoom.
const OVERHANG: f64 = 0.25;

/// What a frame shows at `p`, an earlier one shows at `(1 + scale + i turn) p + x + i y`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Motion {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) turn: f64,
    pub(super) scale: f64,
}

impl Motion {
    /// The view of the earlier frame that shows the same as `view`, but for the scale. Hands hardly
    /// shake that, and what changes it, such as walking, is to be kept.
    pub(super) fn carry(&self, view: &View) -> View {
        let (real, imaginary) = (1.0 + self.scale, self.turn);
        let unit = 1.0 / (real * real + imaginary * imaginary).sqrt();
        let (cosine, sine, size) = (real * unit, imaginary * unit, 1.0 - view[ZOOM]);
        [
            self.x + real * view[X] - imaginary * view[Y],
            self.y + real * view[Y] + imaginary * view[X],
            cosine * view[TURN] + sine * size,
            1.0 - (cosine * size - sine * view[TURN]),
        ]
    }

    /// This motion, and then one to a still earlier frame.
    pub(super) fn then(&self, next: &Self) -> Self {
        let (real, imaginary) = (1.0 + next.scale, next.turn);
        Self {
            x: next.x + real * self.x - imaginary * self.y,
            y: next.y + real * self.y + imaginary * self.x,
            turn: real * self.turn + imaginary * (1.0 + self.scale),
            scale: next.scale + real * self.scale - imaginary * self.turn,
        }
    }

    pub(super) fn inverse(&self) -> Self {
        let real = 1.0 + self.scale;
        let square = real * real + self.turn * self.turn;
        let back = Self { turn: -self.turn / square, scale: real / square - 1.0, x: 0.0, y: 0.0 };
        Self { x: -self.x, y: -self.y, ..Self::default() }.then(&back)
    }

    /// Mixes two motions, as their points would be mixed.
    pub(super) fn plus(&self, share: f64, other: &Self) -> Self {
        Self {
            x: self.x + share * other.x,
            y: self.y + share * other.y,
            turn: self.turn + share * other.turn,
            scale: self.scale + share * other.scale,
        }
    }
}

/// A view is allowed if its product with the first is at most the second.
pub(super) type Limit = (View, f64);
pub(super) const LIMITS: usize = 10;

/// A frame's shape.
#[derive(Clone, Copy, Debug)]
pub(super) struct Screen {
    /// In pixels from the first.
    centre: [f64; 2],
    /// A pixel's width and height.
    pixel: [f64; 2],
}

impl Screen {
    /// `aspect` is a pixel's width over its height.
    pub(super) fn new(width: usize, height: usize, aspect: f64) -> Self {
        let (width, height) = (width as f64, height as f64);
        let unit = 2.0 / (width * aspect * width * aspect + height * height).sqrt();
        Self { centre: [(width - 1.0) / 2.0, (height - 1.0) / 2.0], pixel: [unit * aspect, unit] }
    }

    pub(super) fn aspect(&self) -> f64 {
        self.pixel[X] / self.pixel[Y]
    }

    pub(super) fn motion(&self, &Model { shift, zoom, turn, .. }: &Model) -> Motion {
        Motion { x: shift.0 * self.pixel[X], y: shift.1 * self.pixel[Y], turn, scale: zoom }
    }

    pub(super) fn model(&self, &Motion { x, y, turn, scale }: &Motion) -> Model {
        let shift = (x / self.pixel[X], y / self.pixel[Y]);
        Model { shift, zoom: scale, turn, aspect: self.aspect() }
    }

    /// What keeps each corner of a view inside the frame, or inside any bars up to these, and its
    /// zoom between two values.
    pub(super) fn limits(&self, bars: Bars, (least, most): (f64, f64)) -> [Limit; LIMITS] {
        let reach = [X, Y].map(|axis| self.centre[axis] * self.pixel[axis]);
        let mut limits = [([0.0, 0.0, 0.0, 1.0], most); LIMITS];
        limits[0] = ([0.0, 0.0, 0.0, -1.0], -least);
        for (index, (factors, bound)) in limits[2..].iter_mut().enumerate() {
            let (axis, sign) = (index / 4, |bit: usize| if index & bit == 0 { 1.0 } else { -1.0 });
            (factors[axis], factors[TURN]) = (sign(1), sign(2) * reach[1 - axis]);
            factors[ZOOM] = bars[axis] as f64 * self.pixel[axis] - reach[axis];
            *bound = OVERHANG * self.pixel[axis];
        }
        limits
    }

    /// The view as a [`Warp::Matrix`](crate::Warp::Matrix).
    pub(super) fn matrix(&self, view: &View) -> [[f64; 3]; 2] {
        let (size, aspect) = (1.0 - view[ZOOM], self.aspect());
        let rows = [[size, -view[TURN] / aspect], [view[TURN] * aspect, size]];
        [X, Y].map(|axis| {
            let ([a, b], centre) = (rows[axis], self.centre[axis] + view[axis] / self.pixel[axis]);
            [a, b, centre - a * self.centre[X] - b * self.centre[Y]]
        })
    }
}
