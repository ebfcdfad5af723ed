//! All other video, through an `ffmpeg` child process of version 4.4 or later.

mod clock;
mod codec;
mod decode;
mod encode;
mod length;
mod log;
mod mastering;
mod matroska;
mod open;
mod pixels;
mod program;
mod report;
mod seek;
mod soundtrack;

pub(super) use self::encode::Encoder;
pub(super) use self::mastering::Mastering;
pub(super) use self::open::{open_file, open_url};
pub(super) use self::program::{Running, stop_all};
pub(super) use self::soundtrack::{SoundFile, Soundtrack};
