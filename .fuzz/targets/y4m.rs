//! Any bytes as Y4M: no panic, and the same luma whether chroma is read, skipped or sought past.

#![no_main]

use std::io::{Cursor, Read};

use macroblock::y4m::Reader;
use macroblock::{PlaneBuf, Result, Sample};
use macroblock_fuzz::Trickle;

/// The luma of each frame before the end or an error, when the first `planes` are asked for.
fn lumas<T: Sample>(reader: Result<Reader<impl Read>>, planes: usize) -> Vec<PlaneBuf<T>> {
    let (mut reader, mut found) = (reader.unwrap(), Vec::new());
    let mut frame = reader.header().new_frame::<T>().unwrap();
    frame.truncate(planes);
    while let Ok(true) = reader.read_frame(&mut frame) {
        found.push(frame[0].clone());
    }
    found
}

fn check<T: Sample + PartialEq>(data: &[u8]) {
    let expected = lumas::<T>(Reader::new(data), 3);
    assert_eq!(lumas(Reader::new(Trickle(data)), 1), expected);
    assert_eq!(lumas(Reader::seekable(Cursor::new(data)), 1), expected);
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(reader) = Reader::new(data) else { return };
    let format = reader.header().format();
    match (format.width() * format.height(), format.bit_depth()) {
        (65_536.., _) => {}
        (_, 8) => check::<u8>(data),
        _ => check::<u16>(data),
    }
});
