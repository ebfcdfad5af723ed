//! Searches of generated scenes whose motion is known, and of costs worked out by hand.
//!
//! Small scenes run on `scalar`. Large ones run on `cpu`, which the conformance cases tie to it.

mod noise;
mod rules;
mod scenes;
mod shifts;
mod support;
