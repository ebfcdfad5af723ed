//! Any bytes as PNG, PGM or PPM images: no panic, and the same frames however the bytes arrive.

#![no_main]

use std::io::Read;

use macroblock::formats::still::Reader;
use macroblock::frame::{Channels, FrameLayout, Orientation};
use macroblock::{ErrorKind, Frame, FrameFormat};
use macroblock_fuzz::Trickle;

/// Each small frame, or what went wrong with it. A large one's memory is never touched.
fn frames(input: impl Read, most: usize) -> Vec<Result<Option<Frame>, ErrorKind>> {
    let layout = FrameLayout::new(FrameFormat::new(1, 1, 8).unwrap(), Channels::Gray);
    let (mut reader, mut found) = (Reader::new(input, Orientation::Upright), Vec::new());
    loop {
        let mut frame = Frame::new(layout).unwrap();
        let read = reader.read(&mut frame).map_err(|error| error.kind());
        if read == Ok(false) {
            return found;
        }
        let is_small = frame.format().width() * frame.format().height() <= 1 << 16;
        found.push(read.map(|_| is_small.then_some(frame)));
        assert!(found.len() <= most, "the stream gives more images than it has bytes");
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    assert_eq!(frames(data, data.len()), frames(Trickle(data), data.len()));
});
