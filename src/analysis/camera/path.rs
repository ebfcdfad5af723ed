//! The camera's motion over many frames.

use super::motion::CameraMotion;

/// A pair with less confidence than this counts as still.
const TRUSTED: f64 = 0.15;
/// A frame repeats the last if it moves by less than this share of what that one did.
const REPEAT: f64 = 0.1;
/// After this many repeats it is the camera that stands still.
const MOST_REPEATS: u32 = 5;

/// Adds up the motion of a shot.
///
/// ```
/// use macroblock::analysis::{CameraMotion, CameraPath};
///
/// // A steady pan, in which every frame is shown twice.
/// let mut path = CameraPath::new();
/// for dx in [4.0, 0.0, 4.0, 0.0, 4.0] {
///     path.add(&CameraMotion::new(dx, 0.0, 0.0, 1.0));
/// }
/// assert_eq!((path.travel().dx, path.shake()), (12.0, 0.0));
/// ```
#[derive(Clone, Debug, Default)]
pub struct CameraPath {
    travel: CameraMotion,
    /// The last shift that was no repeat, and the number of frames that it took.
    last: Option<(f64, f64, f64)>,
    repeats: u32,
    /// The sum of the changes of speed, and their number.
    changes: (f64, u64),
    /// The same for the confidences.
    confidences: (f64, u64),
}

impl CameraPath {
    /// A path that has not moved.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the motion of the next pair. With a confidence under 0.15 it counts as still.
    pub fn add(&mut self, motion: &CameraMotion) {
        self.confidences = (self.confidences.0 + motion.confidence, self.confidences.1 + 1);
        if motion.confidence < TRUSTED {
            (self.last, self.repeats) = (None, 0);
            return;
        }
        self.travel = self.travel.then(motion);
        let (dx, dy, frames) = (motion.dx, motion.dy, f64::from(self.repeats + 1));
        if let Some((last_dx, last_dy, last_frames)) = self.last {
            if dx.hypot(dy) < REPEAT * last_dx.hypot(last_dy) && self.repeats < MOST_REPEATS {
                self.repeats += 1;
                return;
            }
            // Repeats either pad a lower frame rate, or stand for frames that were dropped.
            let padded = (dx - last_dx).hypot(dy - last_dy);
            let dropped =
                (dx / frames - last_dx / last_frames).hypot(dy / frames - last_dy / last_frames);
            let change = if frames == last_frames { padded } else { padded.min(dropped) };
            self.changes = (self.changes.0 + change, self.changes.1 + 1);
        }
        // A shot may begin with repeats, which cannot be known for what they are until it moves.
        let has_moved = self.last.is_some()
            || dx.hypot(dy) > REPEAT
            || self.confidences.1 > MOST_REPEATS.into();
        (self.last, self.repeats) = (has_moved.then_some((dx, dy, frames)), 0);
    }

    /// All the motion so far, with the mean confidence of the pairs.
    pub fn travel(&self) -> CameraMotion {
        CameraMotion {
            confidence: self.confidences.0 / self.confidences.1.max(1) as f64,
            ..self.travel
        }
    }

    /// The mean change of the picture's speed from one frame to the next, in pixels. Frames that
    /// repeat the one before are left out.
    pub fn shake(&self) -> f64 {
        self.changes.0 / self.changes.1.max(1) as f64
    }
}
