//! Any bytes as a `.npy` or `.npz` file, through the command line's reader.

#![no_main]
#![allow(dead_code)]

#[path = "../../crates/cli/src/numpy/read.rs"]
mod read;
#[path = "../../crates/cli/src/numpy/zip.rs"]
mod zip;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(mut array) = read::open(std::io::Cursor::new(data.to_vec()), "vectors") else { return };
    // A deflated entry can be a thousand times as long as the file.
    (0..4096).map_while(|_| array.next_value().ok()).for_each(drop);
});
