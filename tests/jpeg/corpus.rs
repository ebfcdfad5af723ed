//! The public test files.

use std::fs::{self, File};

use macroblock::Engine;
use macroblock::ErrorKind;
use macroblock::jpeg::{DecodeOptions, JpegStreamOptions, MjpegReader};
use macroblock_testkit::{filter, shared};

use crate::support::{CPU, assert_equals_djpeg, decode, djpeg, engines};

/// A row of the index.
struct Entry {
    name: String,
    verdict: String,
    notes: String,
}

fn index() -> Vec<Entry> {
    let Some(path) = shared("jpeg/index.tsv") else { return Vec::new() };
    let entry = |line: &str| {
        let cells: Vec<_> = line.split('\t').map(str::to_owned).collect();
        let name = format!("jpeg/{}", cells[0]);
        Entry { name, verdict: cells[8].clone(), notes: cells[12].clone() }
    };
    let entries: Vec<_> = fs::read_to_string(path).unwrap().lines().skip(1).map(entry).collect();
    assert!(entries.len() > 300);
    entries
}

fn read(entry: &Entry) -> Vec<u8> {
    fs::read(shared(&entry.name).unwrap()).unwrap()
}

#[test]
fn pictures_equal_djpeg_and_warn_where_it_does() {
    let Some(version) = filter("djpeg", &["-version"], &[]) else { return };
    let same_smoothing = String::from_utf8_lossy(&version.stderr).contains("version 2.1.");
    for entry in index().iter().filter(|e| e.verdict != "error" && !e.notes.starts_with("video")) {
        let warned = if entry.notes.contains("smoothing") && !same_smoothing {
            !decode(&read(entry)).unwrap().warnings().is_empty()
        } else {
            !assert_equals_djpeg(&read(entry), &entry.name).unwrap().is_empty()
        };
        assert_eq!(warned, entry.verdict == "warning", "{}", entry.name);
        let strict = CPU.decode_jpeg(&read(entry), &DecodeOptions::new().with_strict(true));
        assert_eq!(strict.is_err(), warned, "{}", entry.name);
    }
}

#[test]
fn refusals_name_the_feature() {
    for entry in index().iter().filter(|entry| entry.verdict == "error") {
        let (kind, word) = match &entry.notes {
            notes if notes.contains("precision 12") || notes.contains("DNL") => continue,
            notes if notes.contains("0xc3") => (ErrorKind::Unsupported, "lossless"),
            _ => (ErrorKind::InvalidData, "not a JPEG"),
        };
        let error = decode(&read(entry)).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(word),
            "{}: {error}",
            entry.name
        );
    }
}

#[test]
fn every_frame_of_the_videos_equals_djpeg() {
    let options = DecodeOptions::new().with_strict(true);
    for entry in index().iter().filter(|entry| entry.notes.starts_with("video")) {
        let file = File::open(shared(&entry.name).unwrap()).unwrap();
        let mut reader = MjpegReader::seekable(file, &options).unwrap();
        let open =
            |engine: &Engine| engine.jpeg_stream(&options, &JpegStreamOptions::new()).unwrap();
        let mut streams: Vec<_> = engines().map(open).collect();
        let mut count = 0;
        while let Some(frame) = reader.next_frame().unwrap() {
            let Some(expected) = djpeg(frame.data(), &[]) else { return };
            for stream in &mut streams {
                stream.push(frame).unwrap();
                let same = stream.drain().unwrap().unwrap().data() == expected;
                assert!(same, "frame {count} of {} differs on {}", entry.name, stream.device());
            }
            count += 1;
        }
        assert!(entry.notes.starts_with(&format!("video: {count} frames")), "{}", entry.name);
    }
}
