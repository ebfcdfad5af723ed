//! The `motion`, `analyze`, `demo`, `verify` and `bench` commands, run as a user runs them.

mod analyze;
mod denoise;
mod ffmpeg;
mod filters;
mod flow;
mod frames;
mod images;
mod interpolate;
#[cfg(target_os = "linux")]
mod limits;
mod npz;
mod options;
mod others;
mod outputs;
mod pictures;
#[cfg(unix)]
mod safety;
mod shots;
mod stabilize;
mod support;
mod video_damage;
mod video_input;
mod video_library;
mod video_live;
mod video_output;
