//! What a video shows: its cuts and shots, how the camera moved, and what moved by itself.
//!
//! ```
//! use macroblock::analysis::{AnalysisOptions, Analyzer};
//! use macroblock::frame::{Channels, FrameLayout};
//! use macroblock::{Engine, Frame, FrameFormat, PlaneBuf};
//!
//! let mut analyzer = Analyzer::new(&Engine::new(), &AnalysisOptions::new());
//! let mut frame = Frame::new(FrameLayout::new(FrameFormat::new(160, 120, 8)?, Channels::Gray))?;
//! for number in 0..3 {
//!     let left = 40 - 8 * number;
//!     let view = PlaneBuf::from_fn(160, 120, |x, y| (((x + left).pow(2) / 7) ^ (y * y / 5)) as u8)?;
//!     frame.plane_mut(0)?.copy_from(&view.as_plane())?;
//!     frame.number = number as u64;
//!     for pair in analyzer.push(&frame)?.pairs {
//!         assert!((pair.camera.dx - 8.0).abs() < 0.01 && !pair.cut && pair.activity.boxes.is_empty());
//!     }
//! }
//! assert_eq!(analyzer.finish()?.shots[0].last, 2);
//! # Ok::<(), macroblock::Error>(())
//! ```

mod activity;
mod analyzer;
mod blobs;
mod camera;
mod cuts;
pub(crate) mod fields;
mod heatmap;
mod image;
mod moved;
mod options;
mod pairs;
mod shots;
mod sketch;
mod texture;

pub use activity::Activity;
pub use analyzer::{Analyzer, Findings};
pub use camera::{CameraMotion, CameraPath};
pub(crate) use camera::{Model, Track};
pub use cuts::CutDetector;
pub(crate) use cuts::CutQueue;
pub use heatmap::Heatmap;
pub use options::AnalysisOptions;
pub use pairs::PairAnalysis;
pub use shots::{Shot, Transition};
pub(crate) use sketch::Sketch;
pub(crate) use texture::Texture;
