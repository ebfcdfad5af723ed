//! Motion-JPEG to motion fields.

use macroblock::jpeg::{DecodeOptions, EntropyPath, Output};
use macroblock::{Engine, FrameFormat, MotionOptions, MotionStream, PairMotion, StreamOptions};

use crate::files::{Encoder, patches, torn};
use crate::narrowed;
use crate::{gpus, host};

const SIZE: (usize, usize) = (320, 200);

fn clip(encoder: &Encoder, frames: usize, flags: impl Fn(usize) -> &'static str) -> Vec<Vec<u8>> {
    let frame = |time| encoder.encode(SIZE, |x, y| patches(x + time * time, y + time), flags(time));
    (0..frames).map(frame).collect()
}

fn open(engine: &Engine, delay: usize) -> MotionStream {
    let (format, stream) = (FrameFormat::new(SIZE.0, SIZE.1, 8).unwrap(), StreamOptions::new());
    engine.motion_stream(format, &MotionOptions::new(), &stream.with_delay(delay)).unwrap()
}

/// Each pair, or its error, with the path that its later frame took.
type Results = Vec<Result<(PairMotion, Option<EntropyPath>), String>>;

fn run(
    mut stream: MotionStream,
    frames: usize,
    mut push: impl FnMut(&mut MotionStream, usize),
) -> Results {
    let mut results = Vec::new();
    for frame in 0..frames + stream.delay() {
        let pulled = if frame < frames {
            push(&mut stream, frame);
            stream.pull()
        } else {
            stream.drain()
        };
        let pulled = pulled.map(|pair| pair.cloned()).map_err(|error| error.to_string());
        let path = |frame| stream.jpeg_report(frame).map(|report| report.entropy);
        results.extend(pulled.transpose().map(|pair| {
            pair.map(|pair| (path(pair.current), pair)).map(|(path, pair)| (pair, path))
        }));
    }
    results
}

fn push_decoded(stream: &mut MotionStream, file: &[u8]) {
    let luma = host().decode_jpeg(file, &DecodeOptions::new().with_output(Output::Gray)).unwrap();
    stream.push(&luma.plane()).unwrap();
}

#[test]
fn fields_are_those_of_the_decoded_frames() {
    use EntropyPath::{Device, Host};
    let Some(encoder) = Encoder::find() else { return };
    let mut files =
        clip(&encoder, 9, |time| ["", "-sample 2x1 -restart 1", "", "-progressive"][time % 4]);
    files[4] = torn(&files[4]);
    let host = host();
    let expected = run(open(&host, 0), 9, |stream, frame| push_decoded(stream, &files[frame]));
    let paths = [Device, Device, Host, Host, Device, Device, Host, Device];

    for (engine, is_gpu) in gpus().map(|engine| (engine, true)).chain([(&host, false)]) {
        for delay in [0, 3] {
            let found = run(open(engine, delay), 9, |stream, frame| match frame {
                6 => push_decoded(stream, &files[frame]),
                _ => {
                    // Neither adds a frame.
                    assert!(stream.push_jpeg(&files[0][..200], &DecodeOptions::new()).is_err());
                    let small = macroblock_testkit::flat_jpeg(8, 8, 0);
                    assert!(stream.push_jpeg(&small, &DecodeOptions::new()).is_err());
                    stream.push_jpeg(&files[frame], &DecodeOptions::new()).unwrap();
                }
            });
            assert_eq!(found.len(), 8);
            for ((found, expected), path) in found.into_iter().zip(&expected).zip(paths) {
                let (pair, found_path) = found.unwrap();
                assert!(
                    pair == expected.as_ref().unwrap().0,
                    "pair {} on {}",
                    pair.current,
                    engine.device()
                );
                assert_eq!(
                    found_path,
                    (pair.current != 6).then_some(if is_gpu { path } else { Host })
                );
            }
        }
    }
}

#[test]
fn a_frame_that_strict_mode_refuses_fails_only_its_two_pairs() {
    let Some(encoder) = Encoder::find() else { return };
    let (mut files, strict) = (clip(&encoder, 5, |_| ""), DecodeOptions::new().with_strict(true));
    files[2] = torn(&files[2]);
    for engine in gpus() {
        let found = run(open(engine, 2), 5, |stream, frame| {
            stream.push_jpeg(&files[frame], &strict).unwrap()
        });
        let failed: Vec<_> = found
            .iter()
            .map(|pair| pair.as_ref().is_err_and(|e| e.starts_with("frame 2")))
            .collect();
        assert_eq!(failed, [false, true, true, false]);
    }
}

#[test]
fn little_more_than_the_files_crosses_the_bus() {
    let Some(encoder) = Encoder::find() else { return };
    let (files, options) = (clip(&encoder, 9, |_| "-quality 30"), DecodeOptions::new());
    let file_bytes: usize = files.iter().map(Vec::len).sum();
    for engine in gpus() {
        let (watched, gpu) = narrowed(engine, 64 << 20);
        run(open(&watched, 15), 9, |stream, frame| {
            stream.push_jpeg(&files[frame], &options).unwrap()
        });
        let copied = gpu.bytes_copied();
        assert!(
            (file_bytes / 2..file_bytes + SIZE.0 * SIZE.1).contains(&copied),
            "{copied} of {file_bytes}"
        );
    }
}

#[test]
fn a_window_has_the_decoded_luma() {
    let Some(encoder) = Encoder::find() else { return };
    let (files, host) = (clip(&encoder, 6, |time| ["", "-progressive"][time % 2]), host());
    let gray = DecodeOptions::new().with_output(Output::Gray);
    for engine in gpus().cloned().chain([host.clone()]) {
        let mut stream = open(&engine, 1);
        for (frame, file) in files.iter().enumerate() {
            match frame {
                3 => push_decoded(&mut stream, file),
                _ => stream.push_jpeg(file, &gray).unwrap(),
            }
            let window = stream.pull_window().unwrap();
            assert_eq!(window.is_some(), frame > 1);
            let Some(window) = window else { continue };
            for number in window.frames() {
                let luma = host.decode_jpeg(&files[number as usize], &gray).unwrap();
                assert!(window.plane::<u8>(number, 0).unwrap().rows().eq(luma.plane().rows()));
            }
        }
    }
}
