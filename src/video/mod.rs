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

mod damage;
mod feed;
mod ffmpeg;
mod input;
mod item;
mod jpeg;
mod numbered;
mod output;
mod pairs;
mod read_options;
mod reader;
mod sequence;
mod source;
mod url;
mod write_options;
mod writer;

pub use damage::Damage;
pub use numbered::Numbered;
pub use output::Output;
pub use pairs::{FramePair, PairedFrame, Pairs};
pub use read_options::{ReadOptions, Samples};
pub use reader::{Details, Picture, Reader};
pub use source::Source;
pub use url::printable_url;
pub use write_options::WriteOptions;
pub use writer::Writer;

use crate::frame::Ratio;
use crate::{Error, ErrorKind};

/// The frame rate of an input that states none.
const USUAL_RATE: Ratio = Ratio::new(25, 1).unwrap();

fn invalid_data(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

/// Whether `error` is the fault of one picture, so that the next may be read.
fn loses_one_picture(error: &Error) -> bool {
    use ErrorKind::{InvalidData, LimitExceeded, Unsupported};
    matches!(error.kind(), InvalidData | Unsupported | LimitExceeded)
}

/// Names the file that an error is about.
trait About<T> {
    fn about(self, subject: impl std::fmt::Display) -> crate::Result<T>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    fn about(self, subject: impl std::fmt::Display) -> crate::Result<T> {
        self.map_err(|error| error.into().context(subject))
    }
}
