//! One module for each command.

mod analyze;
mod bench;
mod completions;
mod decode;
mod demo;
mod denoise;
mod devices;
mod flow;
mod interpolate;
mod motion;
mod shots;
mod stabilize;
mod verify;

use crate::engine::EngineArgs;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Search a generated scene with known motion, and draw the result
    Demo(demo::Args),
    /// Find the motion in a video or between two images
    Motion(Box<motion::Args>),
    /// Find dense optical flow: a vector for every pixel
    Flow(flow::Args),
    /// Decode a JPEG file or a Motion-JPEG stream
    Decode(decode::Args),
    /// Report camera motion, cuts and what moves by itself
    Analyze(analyze::Args),
    /// List the shots of a video, and how each begins
    Shots(shots::Args),
    /// Remove noise from a video
    Denoise(denoise::Args),
    /// Steady a shaky video
    Stabilize(stabilize::Args),
    /// Change the frame rate of a video, or slow it down
    Interpolate(interpolate::Args),
    /// List every device found or missed, with reasons
    Devices(devices::Args),
    /// Run the conformance cases on every device
    Verify(verify::Args),
    /// Compare the speed of the devices
    Bench(bench::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    /// `program` describes the whole command line.
    pub fn run(self, engine: &EngineArgs, program: fn() -> clap::Command) -> Outcome {
        match self {
            Self::Demo(args) => demo::run(&args, engine),
            Self::Motion(args) => motion::run(&args, engine),
            Self::Flow(args) => flow::run(&args, engine),
            Self::Decode(args) => decode::run(&args, engine),
            Self::Analyze(args) => analyze::run(&args, engine),
            Self::Shots(args) => shots::run(&args, engine),
            Self::Denoise(args) => denoise::run(&args, engine),
            Self::Stabilize(args) => stabilize::run(&args, engine),
            Self::Interpolate(args) => interpolate::run(&args, engine),
            Self::Devices(args) => devices::run(&args, engine),
            Self::Verify(args) => verify::run(&args, engine),
            Self::Bench(args) => bench::run(&args, engine),
            Self::Completions(args) => completions::run(&args, program()),
        }
    }
}
