//! Cuts, shots, camera motion, activity and pictures, on generated frames and on real ones.
//!
//! With `--nocapture` the tests on real frames print their figures.

mod activity;
mod analyzer;
mod camera;
mod cuts;
mod frames;
mod pictures;
mod shots;
