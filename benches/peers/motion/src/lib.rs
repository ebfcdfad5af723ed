//! What the comparisons of motion search share.

pub mod clips;
pub mod scenes;
pub mod zoom;

/// A benchmark stops at its first error.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
