//! Camera motion, scene cuts and pictures, on generated frames and on real ones.
//!
//! With `--nocapture` the tests on real frames print their figures.

mod camera;
mod cuts;
mod frames;
mod pictures;
