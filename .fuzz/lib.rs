//! What several fuzz targets share.

use std::io::{self, Cursor, Read};
use std::sync::LazyLock;

use libfuzzer_sys::Corpus;
use macroblock::jpeg::{Container, DecodeOptions, Fit, MjpegReader, Output};
use macroblock::{BackendKind, Engine, ErrorKind, Region, Result, Scale};

pub static CPU: LazyLock<Engine> = LazyLock::new(|| engine(BackendKind::Cpu));
pub static SCALAR: LazyLock<Engine> = LazyLock::new(|| engine(BackendKind::Scalar));

pub const OUTPUTS: [Output; 5] =
    [Output::Rgb, Output::Rgba, Output::Bgr, Output::Gray, Output::Planes];

/// `options` with a scale, a rectangle and a size that the bytes near the end of `data` choose.
pub fn framed(options: &DecodeOptions, data: &[u8]) -> DecodeOptions {
    let byte = |place: usize| usize::from(data.iter().nth_back(2 + place).copied().unwrap_or(0));
    let (choice, mut options) =
        (byte(0), options.clone().with_fit([Fit::Stretch, Fit::Crop, Fit::Pad][byte(1) % 3]));
    if choice & 1 != 0 {
        options = options
            .with_scale([Scale::Full, Scale::Half, Scale::Quarter, Scale::Eighth][choice / 8 % 4]);
    }
    if choice & 2 != 0 {
        let side = |place: usize| byte(place) >> (choice / 32);
        options = options.with_crop(Region::new(side(2), side(3), 1 + side(4), 1 + side(5)));
    }
    if choice & 4 != 0 {
        options = options.with_resize(1 + byte(6) % 40, 1 + byte(7) % 40);
    }
    options
}

fn engine(backend: BackendKind) -> Engine {
    Engine::builder().require(backend).threads(1).build().unwrap()
}

/// Gives a few bytes at a time, as a pipe may.
pub struct Trickle<'a>(pub &'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(1 + self.0.len() % 23);
        self.0.read(&mut buffer[..len])
    }
}

/// Reads `data` as a file and as a pipe, unless it is another kind than `wanted`. It must give no
/// more than it holds, and the same frames however its bytes arrive.
pub fn check_container(data: &[u8], wanted: &[Container]) -> Corpus {
    if !wanted.contains(&Container::detect(data).unwrap_or(Container::Raw)) {
        return Corpus::Reject;
    }
    let options = DecodeOptions::new().with_max_frame_bytes([40, 700, 1 << 20][data.len() % 3]);
    // A lost frame counts as one byte, and may be listed in bytes that are also a frame's.
    let most = 2 * data.len() + 1;
    // In a file, an edit list may show frames again, up to 64 times.
    frames(MjpegReader::seekable(Cursor::new(data), &options), 65 * most);
    let at_once = frames(MjpegReader::new(data, &options), most);
    assert_eq!(at_once, frames(MjpegReader::new(Trickle(data), &options), most));
    Corpus::Keep
}

/// The length of each frame, or what went wrong with it.
fn frames(
    reader: Result<MjpegReader<impl Read>>,
    mut bytes_left: usize,
) -> Vec<std::result::Result<usize, ErrorKind>> {
    let mut reader = match reader {
        Ok(reader) => reader,
        Err(error) => return vec![Err(error.kind())],
    };
    let mut found = Vec::new();
    while let Some(frame) = reader.next_frame().transpose() {
        let len = frame.map(|frame| frame.data().len()).map_err(|error| error.kind());
        let used = len.unwrap_or(0).max(1);
        bytes_left = bytes_left.checked_sub(used).expect("the stream gives more than it holds");
        found.push(len);
    }
    found
}
