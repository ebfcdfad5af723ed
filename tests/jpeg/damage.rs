//! Odd, damaged and oversized files.

use macroblock::jpeg::{DecodeOptions, Header, Output, Warning, read_coefficients};
use macroblock::{BackendKind, Engine, ErrorKind};
use macroblock_testkit::flat_jpeg;

use crate::support::{
    CPU, Random, assert_equals_djpeg, cjpeg, decode, markers, place, segment, splice, to, warnings,
    with_prefix,
};

const KINDS: [&[&str]; 4] =
    [&["-optimize"], &["-progressive"], &["-arithmetic"], &["-arithmetic", "-progressive"]];

/// A frame as a webcam makes it, with restart markers.
fn webcam_frame() -> Option<Vec<u8>> {
    cjpeg((80, 56), 1, &["-sample", "2x1", "-restart", "3B"])
}

#[test]
fn a_frame_with_no_huffman_tables_uses_the_standard_ones() {
    // Noise at full quality uses the longest codes too.
    let Some(file) = cjpeg((200, 150), 2, &["-quality", "100"]) else { return };
    let tables = place(&file, 0xC4).start..place(&file, 0xDA).start;
    let bare = splice(&file, tables, &[]);
    assert!(markers(&bare).iter().all(|(code, _)| *code != 0xC4));
    assert_eq!(decode(&bare).unwrap(), decode(&file).unwrap());
}

#[test]
fn extra_bytes_and_a_missing_end_leave_the_pixels_alone() {
    let Some(file) = webcam_frame() else { return };
    let (clean, end) = (decode(&file).unwrap(), file.len());
    let before = |code, bytes: &[u8]| {
        let at = place(&file, code).start;
        splice(&file, at..at, bytes)
    };
    for (name, odd, expected) in [
        ("stray bytes before a restart", before(0xD1, &[1; 20]), &[Warning::StrayBytes][..]),
        ("stray bytes between segments", before(0xC0, &[0, 7]), &[Warning::StrayBytes]),
        ("stray bytes before the end", before(0xD9, &[0; 20]), &[Warning::StrayBytes]),
        ("fill bytes before a restart", before(0xD2, &[0xFF; 3]), &[]),
        ("fill bytes before a segment", before(0xDA, &[0xFF; 3]), &[]),
        ("padding", splice(&file, end..end, &[0; 9]), &[]),
        ("data after the end", splice(&file, end..end, &file[..300]), &[]),
        ("no end marker", file[..end - 2].to_vec(), &[Warning::MissingEnd]),
        ("half an end marker", file[..end - 1].to_vec(), &[Warning::MissingEnd]),
    ] {
        let image = decode(&odd).unwrap();
        assert!(image.data() == clean.data(), "{name}");
        assert_eq!(warnings(&image), expected, "{name}");
        let strict = CPU.decode_jpeg(&odd, &DecodeOptions::new().with_strict(true));
        let refusal = strict.err().map(|error| error.kind());
        assert_eq!(refusal, expected.first().map(|_| ErrorKind::InvalidData), "{name}");
    }
}

#[test]
fn lost_and_misnumbered_restarts_are_recovered_from_as_djpeg_does() {
    let Some(file) = webcam_frame() else { return };
    let (second, fourth) = (place(&file, 0xD1), place(&file, 0xD3));
    let mut cases = vec![
        ("a lost marker".to_owned(), splice(&file, second.clone(), &[])),
        ("two lost intervals".to_owned(), splice(&file, second.start..fourth.start, &[])),
    ];
    for code in (0xD0..0xD8).filter(|&code| code != 0xD1) {
        cases.push((format!("marker {code:X}"), splice(&file, second.clone(), &[0xFF, code])));
    }
    let last_rows = |pixels: &[u8]| pixels[3 * 80 * 48..].to_vec();
    for (name, damaged) in cases {
        let Some(found) = assert_equals_djpeg(&damaged, &name) else { return };
        assert!(found.contains(&Warning::BadRestart), "{name}: {found:?}");
        let [damaged, clean] = [&damaged, &file].map(|file| decode(file).unwrap());
        assert!(last_rows(damaged.data()) == last_rows(clean.data()), "{name} stays out of step");
    }
}

#[test]
fn a_cut_file_keeps_what_decodes_as_djpeg_does() {
    for arguments in [&["-restart", "0"], &["-restart", "2B"]] {
        let Some(file) = cjpeg((64, 64), 3, arguments) else { return };
        for len in (place(&file, 0xDA).end..file.len() - 8).step_by(131) {
            let Some(found) = assert_equals_djpeg(&file[..len], &format!("{len} bytes")) else {
                return;
            };
            assert_eq!(found, [Warning::MissingEnd, Warning::MissingData]);
        }
    }
}

#[test]
fn every_cut_fails_before_the_first_scan_and_warns_after_it() {
    for arguments in KINDS {
        let Some(file) = cjpeg((24, 17), 4, arguments) else { return };
        let first_data = place(&file, 0xDA).end;
        for len in 0..file.len() {
            match decode(&file[..len]) {
                Ok(image) => assert!(len >= first_data && !image.warnings().is_empty(), "{len}"),
                Err(error) => assert!(len < first_data && error.kind() == ErrorKind::InvalidData),
            }
        }
    }
}

#[test]
fn mutated_files_give_the_same_from_cpu_and_scalar() {
    let scalar = Engine::builder().require(BackendKind::Scalar).build().unwrap();
    let (mut random, mut decoded) = (Random(5), 0);
    for (arguments, restart) in KINDS.iter().flat_map(|kind| ["0", "2B"].map(|each| (kind, each))) {
        let arguments = [arguments, &["-restart", restart][..]].concat();
        let Some(file) = cjpeg((35, 21), 5, &arguments) else { return };
        for _ in 0..500 {
            let mut mutant = file.clone();
            for _ in 0..1 + random.below(3) {
                let (at, any) = (random.below(file.len()), random.below(256) as u8);
                mutant[at] = random.pick(&[0, 0xFF, any, any, file[at] ^ 1 << (any % 8)]);
            }
            let output = random.pick(&[Output::Rgb, Output::Gray, Output::Planes]);
            let options = to(output).with_max_pixels(20_000);
            let [fast, slow] = [&*CPU, &scalar]
                .map(|engine| engine.decode_jpeg(&mutant, &options).map_err(|error| error.kind()));
            assert_eq!(fast, slow);
            decoded += usize::from(fast.is_ok());
        }
    }
    assert!(decoded > 2000, "only {decoded} mutants reached the decoder");
}

fn with_size(file: &[u8], width: u16, height: u16) -> Vec<u8> {
    let at = place(file, 0xC0).start + 5;
    splice(file, at..at + 4, &[height.to_be_bytes(), width.to_be_bytes()].concat())
}

#[test]
fn limits_refuse_what_is_past_them_and_nothing_else() {
    let (file, options) = (flat_jpeg(40, 30, 9), DecodeOptions::new());
    let refused = |file: &[u8], options: DecodeOptions| {
        let kinds =
            [CPU.decode_jpeg(file, &options).err(), read_coefficients(file, &options).err()];
        let [decoding, reading] = kinds.map(|error| error.map(|error| error.kind()));
        assert!(decoding == reading && matches!(decoding, None | Some(ErrorKind::LimitExceeded)));
        decoding.is_some()
    };
    let huge = with_size(&file, 65_500, 65_500);
    assert!(refused(&huge, options.clone()) && refused(&huge, options.clone().with_max_pixels(!0)));
    assert_eq!(Header::read(&huge).unwrap().width(), 65_500);
    let photo = with_size(&file, 16_320, 12_240);
    assert!(Header::read(&photo).unwrap().plane_sizes(&options).is_ok());

    for (less, expected) in [(0, false), (1, true)] {
        assert_eq!(refused(&file, options.clone().with_max_pixels(1200 - less)), expected);
        assert_eq!(
            refused(&file, options.clone().with_max_frame_bytes(file.len() - less)),
            expected
        );
        let Some(ten_scans) = cjpeg((16, 16), 6, &["-progressive"]) else { continue };
        assert_eq!(refused(&ten_scans, options.clone().with_max_scans(10 - less)), expected);
    }
}

#[test]
fn missing_features_are_named() {
    let file = flat_jpeg(8, 8, 9);
    let frame = place(&file, 0xC0);
    let with_byte =
        |at: usize, byte| splice(&file, frame.start + at..frame.start + at + 1, &[byte]);
    let three = [8, 0, 8, 0, 8, 3, 1, 0x31, 0, 2, 0x21, 0, 3, 0x11, 0];
    for (odd, word) in [
        (with_byte(4, 16), "16-bit"),
        (with_byte(1, 0xC3), "lossless"),
        (with_byte(1, 0xCB), "lossless"),
        (with_byte(1, 0xC5), "hierarchical"),
        (with_prefix(&file, &segment(0xDE, &three)), "hierarchical"),
        (with_byte(1, 0xF7), "JPEG-LS"),
        (splice(&file, frame.clone(), &segment(0xC0, &three)), "fractional"),
    ] {
        let error = decode(&odd).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(word),
            "{error}"
        );
    }
}
