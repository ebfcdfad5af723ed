//! How the camera moves.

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
