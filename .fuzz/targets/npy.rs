//! Any bytes as a `.npy`, `.npz` or `.flo` file.

#![no_main]

use macroblock::formats::{flo, numpy};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok((width, height, vectors)) = flo::read(data) {
        assert_eq!(vectors.len(), width * height);
    }
    let Ok(mut array) = numpy::open(std::io::Cursor::new(data.to_vec()), "vectors") else { return };
    // A deflated entry can be a thousand times as long as the file.
    (0..4096).map_while(|_| array.next_value().ok()).for_each(drop);
});
