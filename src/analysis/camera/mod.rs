//! How the camera moves.

mod choice;
mod fit;
mod motion;
mod path;
mod pixels;

pub use self::motion::CameraMotion;
pub use self::path::CameraPath;
