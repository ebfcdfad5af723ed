//! Any bytes as a JPEG file: no panic, and strict decoding refuses exactly what has warnings.
//! A tensor holds what the picture decodes to alone, at any scale, rectangle and size.

#![no_main]

use macroblock::jpeg::{DecodeOptions, Header, Output, TensorOptions};
use macroblock_fuzz::{CPU, OUTPUTS, framed};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(header) = Header::read(data) {
        std::hint::black_box((header.orientation(), header.icc_profile()));
    }
    let output = OUTPUTS[data.len() % OUTPUTS.len()];
    let options = DecodeOptions::new().with_output(output).with_max_pixels(1 << 14);
    let part = framed(&options, data);
    let _ = std::hint::black_box(CPU.decode_frame(data, &part));
    if let Ok(tensor) = CPU.decode_tensor::<u8>([data], &TensorOptions::new(part.clone()))
        && let Ok(image) = CPU.decode_jpeg(data, &part)
    {
        assert!(tensor.data() == image.data());
    }
    let clean = CPU.decode_jpeg(data, &options).is_ok_and(|image| image.warnings().is_empty());
    let passes = CPU.decode_jpeg(data, &options.with_strict(true)).is_ok();
    // Only strict decoding reads the chroma scans that a grey picture does not need.
    assert!(passes == clean || (clean && output == Output::Gray));
});
