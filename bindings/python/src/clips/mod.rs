//! Work on the frames of a clip, which come from a file ([`Feed`]) or from Python ([`Pusher`]).
//!
//! Both give items of three sorts: a number of frames that were read, a dictionary of facts about
//! the clip, and results.

mod analysis;
mod feed;
mod frames;
mod job;
mod pairs;
mod pusher;

pub use analysis::{camera_matrix, camera_path};
pub use feed::{Feed, discard_unfinished};
pub use frames::Unfinished;
use macroblock::{Frame, Result};
pub use pusher::Pusher;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::image::Image;

/// A value that was made without the GIL, and becomes an object with it.
type Item = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;

fn item<T: for<'py> IntoPyObject<'py> + Send + 'static>(value: T) -> Item {
    Box::new(|py| value.into_py_any(py))
}

/// A fact about the clip, which Python's stream keeps under its name.
fn fact<T: for<'py> IntoPyObject<'py> + Send + 'static>(name: &'static str, value: T) -> Item {
    item(std::collections::BTreeMap::from([(name, value)]))
}

/// Takes frames, and gives items in order. After each frame, pull until there is nothing.
trait Stage: Send {
    /// It may keep the frame, and leave another in its place.
    fn push(&mut self, frame: &mut Frame) -> Result<()>;

    /// The same for one of the caller's images, with its number and its time.
    fn push_image(&mut self, image: &Image, place: (u64, f64)) -> Result<()>;

    /// With `has_ended`, no frame will follow, and all that is left comes out.
    fn pull(&mut self, has_ended: bool) -> Result<Option<Item>>;
}
