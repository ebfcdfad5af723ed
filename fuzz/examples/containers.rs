//! Any bytes as Motion-JPEG: no panic, and no more frames or bytes than the stream holds.

#![no_main]

use std::io::{Cursor, Read};

use macroblock::Result;
use macroblock::jpeg::{DecodeOptions, MjpegReader};

fn read_all(reader: Result<MjpegReader<impl Read>>, mut left: usize) {
    let Ok(mut reader) = reader else { return };
    while let Some(frame) = reader.next_frame().transpose() {
        let len = frame.map_or(0, |frame| frame.data().len());
        left = left.checked_sub(len.max(1)).expect("the stream gives more than it holds");
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let options = DecodeOptions::new().with_max_frame_bytes([40, 700, 1 << 20][data.len() % 3]);
    // An error counts as one byte, and one may follow frames that cover the whole stream.
    read_all(MjpegReader::new(data, &options), data.len() + 1);
    read_all(MjpegReader::seekable(Cursor::new(data), &options), data.len() + 1);
});
