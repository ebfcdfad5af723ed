//! Generated frames, and moving them to and from a device.

use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::{Backend, ElementType, FrameFormat, PlaneBuf, Result};

use crate::random::hash;

/// What a clip shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// Patches of texture that move by different fractional amounts, with a little noise.
    Scene,
    /// The scene at three times the speed and gathering more, behind strokes that stay.
    Captioned,
    /// Unrelated noise in each frame.
    Noise,
    /// Noise of two levels, so that many costs are equal.
    Speckle,
    /// A moving chequerboard, which matches itself at many offsets.
    Periodic,
    /// One grey.
    Flat,
    /// All black, then all white.
    Flash,
    /// Noise in all 16 bits, whatever the stated depth.
    Overflowing,
    /// Faint texture under strong noise. Only its left part moves.
    Grain,
    /// The scene in a small part of the range, which grows with each frame, and a few stuck pixels.
    Dim,
    /// Streaks that are new in each frame and grow denser, on a swell that is new too.
    Rain,
}

/// Smooth 16-bit noise, with knots `1 << bits` apart.
fn smooth(x: i32, y: i32, bits: u32) -> u32 {
    let knot = |dx: i32, dy: i32| hash((x >> bits) + dx, (y >> bits) + dy, bits) >> 16;
    let mix = |a: u32, b: u32, at: i32| {
        let fraction = at as u32 & ((1 << bits) - 1);
        (a * ((1 << bits) - fraction) + b * fraction) >> bits
    };
    mix(mix(knot(0, 0), knot(1, 0), x), mix(knot(0, 1), knot(1, 1), x), y)
}

impl Content {
    fn sample(self, x: i32, y: i32, time: i32, bit_depth: u32) -> u32 {
        let noise = hash(x, y, time as u32) >> 16;
        let full_scale = match self {
            Self::Scene => {
                let motion = hash(x / 44, y / 28, 77) as i32;
                let x = 4 * x + time * (5 + motion % 4 * 11);
                let y = 4 * y + time * (-3 + (motion >> 8) % 3 * 9);
                (40 * smooth(x, y, 6) + 23 * smooth(x, y, 4) + noise) / 64
            }
            Self::Captioned
                if (12..24).contains(&(y % 64)) && hash(x / 2, y / 5, 5).is_multiple_of(3) =>
            {
                0xF000
            }
            Self::Captioned => Self::Scene.sample(x, y, 3 * time + time * time / 3, 16),
            Self::Noise => noise,
            Self::Speckle => 0x8000 + (noise & 1) * 0x100,
            Self::Periodic => ((x + time) / 2 + (y + 3 * time) / 3) as u32 % 2 * 0xC000,
            Self::Flat => 0x7000,
            Self::Flash => time as u32 % 2 * 0xFFFF,
            Self::Grain => {
                let moved = 4 * x + if x < 40 { 3 * time } else { 0 };
                (4 * smooth(moved, 4 * y, 5) + noise) / 8
            }
            Self::Dim if hash(x, y, 99).is_multiple_of(50) => 0xFFFF,
            Self::Dim => 0x1234 + Self::Scene.sample(x, y, time, 16) * (2 + time as u32) / 500,
            Self::Rain if hash(x, y / 6, time as u32) % 24 < time as u32 => 0xD000,
            Self::Rain => smooth(x + 999 * time, y, 3) / 4 + noise / 20,
            Self::Overflowing => return noise,
        };
        full_scale >> (16 - bit_depth)
    }

    /// Puts the first `count` frames of the clip on the backend's device.
    pub(crate) fn upload(
        self,
        backend: &dyn Backend,
        format: FrameFormat,
        count: usize,
    ) -> Result<Box<dyn Planes>> {
        let mut planes = backend.planes(format.into(), count)?;
        let (width, height) = (format.width(), format.height());
        for slot in 0..count {
            let at = |x: usize, y: usize| {
                self.sample(x as i32, y as i32, slot as i32, format.bit_depth())
            };
            if format.element() == ElementType::U8 {
                planes.write(
                    slot,
                    &PlaneBuf::from_fn(width, height, |x, y| at(x, y) as u8)?.as_plane(),
                )?;
            } else {
                planes.write(
                    slot,
                    &PlaneBuf::from_fn(width, height, |x, y| at(x, y) as u16)?.as_plane(),
                )?;
            }
        }
        Ok(planes)
    }
}

/// The bytes of all the planes of a set, one after the other.
pub(crate) fn download(planes: &dyn Planes) -> Result<Vec<u8>> {
    let shape @ PlaneShape { height, .. } = planes.shape();
    let mut plane = PlaneBuf::new(shape.row_bytes(), height)?;
    let mut bytes = Vec::new();
    for slot in 0..planes.count() {
        planes.download(slot, &mut plane.as_plane_mut())?;
        bytes.extend_from_slice(plane.data());
    }
    Ok(bytes)
}
