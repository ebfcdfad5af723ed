//! Decoding to RGB on one thread beside the peers, and a stream on two threads beside one.
//!
//! An argument keeps the comparisons whose title contains it.

use std::hint::black_box;
use std::path::Path;

use macroblock::jpeg::{DecodeOptions, Header, JpegStreamOptions};
use macroblock::{BackendKind, Engine, PlaneMut};
use macroblock_peers_jpeg::turbo::Turbo;
use macroblock_peers_jpeg::{Contestant, race, report};
use macroblock_testkit::{USUAL_JPEG, benchmark_jpegs, shared};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

const ROUNDS: usize = 25;
/// Long enough that filling and emptying a stream hardly count.
const STREAM_FRAMES: usize = 45;

fn engine(threads: usize) -> Engine {
    Engine::builder().require(BackendKind::Cpu).threads(threads).build().unwrap()
}

fn one_thread(title: &str, files: &[Vec<u8>], turbos: &[Turbo]) {
    let (engine, options, header) = (engine(1), DecodeOptions::new(), Header::read(&files[0]));
    let (width, height) = header.map(|header| (header.width(), header.height())).unwrap();
    let buffer = || vec![0; 3 * width * height];
    for (file, turbo) in files.iter().flat_map(|file| turbos.iter().map(move |one| (file, one))) {
        let mut expected = buffer();
        turbo.decode(file, width, &mut expected);
        let image = engine.decode_jpeg(file, &options).unwrap();
        assert!(image.data() == expected, "the result differs from that of {}", turbo.name);
    }

    let (mut ours, mut theirs) = (buffer(), buffer());
    let ours = move |index: usize| {
        let mut plane = PlaneMut::new(&mut ours, 3 * width, height).unwrap();
        engine.decode_jpeg_into(&files[index], &options, &mut plane).unwrap();
    };
    let zune = move |index: usize| {
        JpegDecoder::new(ZCursor::new(&files[index])).decode_into(&mut theirs).unwrap();
    };
    let mut contestants: Vec<Contestant<'_>> =
        vec![("macroblock".into(), Box::new(ours)), ("zune-jpeg".into(), Box::new(zune))];
    for turbo in turbos {
        let mut rgb = buffer();
        let decode = move |index: usize| turbo.decode(&files[index], width, &mut rgb);
        contestants.push((turbo.name.clone(), Box::new(decode)));
    }
    let seconds = race(&mut contestants, files.len(), ROUNDS);
    let kilobytes = files.concat().len() / files.len() / 1000;
    let title = format!("{title}: {width}x{height}, {kilobytes} kB");
    report(&title, &contestants, &seconds, (1, "frames"));
}

fn streams(title: &str, files: &[Vec<u8>]) {
    let mut contestants = [2, 1].map(|threads| -> Contestant<'_> {
        let mut stream =
            engine(threads).jpeg_stream(&DecodeOptions::new(), &JpegStreamOptions::new()).unwrap();
        let run = move |_| {
            for file in files.iter().cycle().take(STREAM_FRAMES) {
                stream.push(file).unwrap();
                black_box(stream.pull().unwrap());
            }
            while stream.drain().unwrap().is_some() {}
        };
        (format!("macroblock, threads: {threads}"), Box::new(run))
    });
    let seconds = race(&mut contestants, 1, ROUNDS);
    report(title, &contestants, &seconds, (STREAM_FRAMES, "frames"));
}

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let clip = |arguments| benchmark_jpegs(Path::new(env!("CARGO_TARGET_TMPDIR")), arguments);
    let photo = |name| Some(vec![std::fs::read(shared(name)?).unwrap()]);
    let turbos = Turbo::all();
    let compare = |title: &str, files: &dyn Fn() -> Option<Vec<Vec<u8>>>| match title
        .contains(&filter)
        .then(files)
        .flatten()
    {
        Some(files) if title.starts_with("stream") => streams(title, &files),
        Some(files) => one_thread(title, &files, &turbos),
        None => {}
    };
    compare("sequential 4:2:0 clip", &|| clip(USUAL_JPEG));
    compare("sequential 4:2:2 clip with restarts", &|| {
        clip(&["-quality", "85", "-sample", "2x1", "-restart", "1"])
    });
    compare("sequential 4:4:4 clip at quality 98", &|| clip(&["-quality", "98", "-sample", "1x1"]));
    compare("sequential photo", &|| photo("jpeg/jpeg-decoder/benches/tower.jpg"));
    compare("progressive clip", &|| clip(&["-quality", "85", "-sample", "2x2", "-progressive"]));
    compare("progressive photo", &|| photo("jpeg/jpeg-decoder/benches/tower_progressive.jpg"));
    compare("stream of the 4:2:0 clip", &|| clip(USUAL_JPEG));
}
