//! Steadies shaky video.
//!
//! The device searches each pair of frames. From its vectors the host fits the camera's motion, and
//! plans a view of each frame. The device then warps the frame, which has stayed there meanwhile.
//!
//! A tripod starts each shot with half as much zoom again as its first 48 frames need, and zooms
//! further only if it must. It also measures each frame against an earlier one that it keeps, so
//! that small errors do not add up.

mod anchor;
mod banded;
mod bars;
mod course;
mod options;
mod path;
mod plan;
mod sightings;
mod stream;
mod tracker;
mod view;

pub use options::StabilizeOptions;
