//! How the camera moves.
//!
//! 1. About 1,000 blocks, spread evenly, vote. A block has a vote if it is confident, or if its
//!    faint texture matches almost exactly. No block has more than one, so area wins over contrast.
//! 2. 64 guesses, each from two blocks picked by a fixed sequence, are scored. The best is refitted
//!    by least squares with Tukey's weights, which leave out whatever moves by itself.
//!    `CameraMotion::from_field` stops here, and needs no frames.
//! 3. That motion, the best one of the remaining blocks, and no motion are tried on the pixels,
//!    where a faint place counts as much as a vivid one. The one that holds all over the picture
//!    wins, so a subject does not take the camera across a faint background. If none holds, the
//!    frames are unrelated: there is no motion, and the confidence is 0.
//! 4. A plain shift rounds every vector the same way, by up to an eighth of a pixel. So
//!    `CameraMotion::measure` ends with one Lucas-Kanade step on 24 to 96 patches of the blocks
//!    that agree, or up to three times as many in a faint picture. Brightness and contrast may
//!    change.

mod choice;
mod fit;
mod motion;
mod path;
mod pixels;
mod track;

pub(crate) use self::fit::Model;
pub use self::motion::CameraMotion;
pub use self::path::CameraPath;
pub(crate) use self::track::Track;
