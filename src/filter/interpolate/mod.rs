//! Frames between those of a clip, for another rate or for slow motion.

mod clock;
mod operation;
mod options;
mod stage;

pub use options::InterpolateOptions;
