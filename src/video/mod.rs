//! Frames from any video, and frames to any video.
//!
//! A [`Reader`] opens a file, a pipe, a folder of images or a URL, and gives upright
//! [`Frame`](crate::Frame)s that know their number, time and colour. A [`Writer`] writes them. Y4M,
//! PNG, PGM, PPM, JPEG and Motion-JPEG need nothing else; other formats need `ffmpeg` on the `PATH`.
//!
//! ```no_run
//! use macroblock::video::{Reader, WriteOptions, Writer};
//!
//! let mut reader = Reader::open("holiday.mov")?;
//! let mut writer = Writer::create("copy.mp4", &WriteOptions::like(&reader))?;
//! while let Some(frame) = reader.next_frame()? {
//!     println!("frame {} at {:.3} s", frame.number, frame.time);
//!     writer.write(frame)?;
//! }
//! writer.finish()?;
//! assert!(reader.damage().is_empty());
//! # Ok::<(), macroblock::Error>(())
//! ```
//!
//! Errors name their file. Warnings go to the `log` crate, each kind once.

mod count;
mod damage;
mod errors;
mod feed;
mod ffmpeg;
mod input;
mod item;
mod jpeg;
mod numbered;
mod output;
mod pairs;
mod rate;
mod read_options;
mod reader;
mod recording;
mod regular;
mod sequence;
mod source;
mod staged;
mod url;
mod write_options;
mod writer;

pub use damage::Damage;
#[doc(hidden)]
pub use numbered::Numbered;
#[doc(hidden)]
pub use output::Output;
pub use pairs::{FramePair, PairedFrame, Pairs};
#[doc(hidden)]
pub use rate::parse_frame_rate;
pub use read_options::{ReadOptions, Samples};
#[doc(hidden)]
pub use reader::Picture;
pub use reader::Reader;
pub use source::Source;
#[doc(hidden)]
pub use url::printable_url;
pub use write_options::WriteOptions;
pub use writer::Writer;

use errors::{About, invalid_data, loses_one_picture};
use item::USUAL_RATE;
