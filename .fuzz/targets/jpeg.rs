//! Any bytes as a JPEG file: no panic, and strict decoding refuses exactly what has warnings.

#![no_main]

use macroblock::jpeg::{DecodeOptions, Header, Output};
use macroblock_fuzz::{CPU, OUTPUTS};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(header) = Header::read(data) {
        std::hint::black_box((header.orientation(), header.icc_profile()));
    }
    let output = OUTPUTS[data.len() % OUTPUTS.len()];
    let options = DecodeOptions::new().with_output(output).with_max_pixels(1 << 14);
    let clean = CPU.decode_jpeg(data, &options).is_ok_and(|image| image.warnings().is_empty());
    let passes = CPU.decode_jpeg(data, &options.with_strict(true)).is_ok();
    // Only strict decoding reads the chroma scans that a grey picture does not need.
    assert!(passes == clean || (clean && output == Output::Gray));
});
