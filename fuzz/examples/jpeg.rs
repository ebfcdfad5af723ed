//! Any bytes as a JPEG file: no panic, and the same result from `cpu` and `scalar`.

#![no_main]

use std::sync::LazyLock;

use macroblock::jpeg::{DecodeOptions, Header, Output};
use macroblock::{BackendKind, Engine};

const OUTPUTS: [Output; 5] = [Output::Rgb, Output::Rgba, Output::Bgr, Output::Gray, Output::Planes];

static ENGINES: LazyLock<[Engine; 2]> = LazyLock::new(|| {
    [BackendKind::Cpu, BackendKind::Scalar]
        .map(|backend| Engine::builder().require(backend).threads(1).build().unwrap())
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(header) = Header::read(data) {
        std::hint::black_box((header.orientation(), header.icc_profile()));
    }
    let output = OUTPUTS[data.len() % OUTPUTS.len()];
    let options = DecodeOptions::new().with_output(output).with_max_pixels(4096);
    let decode = |engine: &Engine| engine.decode_jpeg(data, &options).map_err(|error| error.kind());
    assert_eq!(decode(&ENGINES[0]), decode(&ENGINES[1]));
});
