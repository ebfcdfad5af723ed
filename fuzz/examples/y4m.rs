//! Any bytes as Y4M: no panic.

#![no_main]

use macroblock::y4m::Reader;
use macroblock::{Result, Sample};

fn read_all<T: Sample>(mut reader: Reader<&[u8]>) -> Result<()> {
    let mut frame = reader.header().new_frame::<T>()?;
    while reader.read_frame(&mut frame)? {}
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(reader) = Reader::new(data) else { return };
    let format = reader.header().format();
    if format.width() * format.height() <= 1 << 16 {
        drop(if format.bit_depth() == 8 {
            read_all::<u8>(reader)
        } else {
            read_all::<u16>(reader)
        });
    }
});
