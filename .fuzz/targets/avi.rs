//! Any bytes as an AVI file.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use macroblock::jpeg::Container;
use macroblock_fuzz::check_container;

fuzz_target!(|data: &[u8]| -> Corpus { check_container(data, &[Container::Avi]) });
