//! A warm stream on `cpu` allocates nothing of its own for a frame.

use macroblock::jpeg::{DecodeOptions, JpegStreamOptions, MjpegReader, Output};
use macroblock::{
    BackendKind, BlockSize, Engine, Metric, MotionOptions, MotionVector, PlaneBuf, Preset, Search,
    StreamOptions, Subpel,
};
use macroblock_testkit::{Counting, alone, filter};

const STRETCH: usize = 252;

/// What rayon allocates for so many jobs: a box for each, and a block of its queue for every 63.
fn for_jobs(threads: usize, jobs: usize) -> usize {
    if threads > 1 { jobs + jobs.div_ceil(63) } else { 0 }
}

/// The fewest allocations in a stretch of frames. When a stream is warm depends on when each of its
/// threads first gets work, so there are several tries to reach `allowed`.
fn allocations(allowed: usize, mut frame: impl FnMut()) -> usize {
    (0..40).for_each(|_| frame());
    let mut fewest = usize::MAX;
    for _ in 0..5 {
        let before = Counting::allocations();
        (0..STRETCH).for_each(|_| frame());
        fewest = fewest.min(Counting::allocations() - before);
        if fewest <= allowed {
            break;
        }
    }
    fewest
}

fn engine(threads: usize) -> Engine {
    Engine::builder().require(BackendKind::Cpu).threads(threads).build().unwrap()
}

fn motion(threads: usize) {
    let frame = |time| PlaneBuf::from_fn(64, 48, |x, y| ((x + time) * y / 3) as u8).unwrap();
    let (frames, engine, base) = ([0, 2, 7].map(frame), engine(threads), MotionOptions::new);
    let exhaustive = || base().with_search(Search::Exhaustive).with_range(4);
    let searches = [
        ("default", base(), false),
        ("accurate", base().with_preset(Preset::Accurate).with_consistency_check(true), false),
        ("exhaustive", exhaustive(), false),
        ("4x4", exhaustive().with_block(BlockSize::B4X4), false),
        ("predicted", exhaustive().with_metric(Metric::Satd).with_subpel(Subpel::Half), true),
    ];
    // Each pair is a job.
    let allowed = for_jobs(threads, STRETCH);
    let counts = searches.map(|(name, options, predicted)| {
        let format = frames[0].as_plane().format().unwrap();
        let mut stream = engine.motion_stream(format, &options, &StreamOptions::new()).unwrap();
        let mut frames = frames.iter().cycle();
        let count = allocations(allowed, || {
            stream.set_predictors(predicted.then_some(&[MotionVector::new(4, 0); 12])).unwrap();
            stream.push(&frames.next().unwrap().as_plane()).unwrap();
            stream.pull().unwrap();
        });
        (name, count)
    });
    assert!(counts.iter().all(|count| count.1 <= allowed), "in {STRETCH} frames: {counts:?}");
}

#[test]
fn a_motion_stream_on_one_thread() {
    alone(|| motion(1));
}

#[test]
fn a_motion_stream_on_several_threads() {
    alone(|| motion(4));
}

/// Repeats its bytes without end.
struct Loop<'a>(&'a [u8], &'a [u8]);

impl std::io::Read for Loop<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.1.is_empty() {
            self.1 = self.0;
        }
        self.1.read(buffer)
    }
}

fn jpeg(threads: usize) {
    let pixels = (0..3 * 40 * 24).map(|at: usize| (at * at / 97) as u8);
    let image = Vec::from_iter(b"P6 40 24 255\n".iter().copied().chain(pixels));
    let codings = [&["-baseline"][..], &["-progressive"], &["-arithmetic"], &["-restart", "1"]];
    let clip = codings.iter().map(|flags| Some(filter("cjpeg", flags, &image)?.stdout));
    let Some(clip) = clip.collect::<Option<Vec<_>>>().map(|frames| frames.concat()) else { return };
    let allowed = for_jobs(threads, STRETCH);
    let counts = [Output::Rgb, Output::Gray, Output::Planes].map(|output| {
        let options = DecodeOptions::new().with_output(output);
        let mut reader = MjpegReader::new(Loop(&clip, &[]), &options).unwrap();
        let mut stream = engine(threads).jpeg_stream(&options, &JpegStreamOptions::new()).unwrap();
        let count = allocations(allowed, || {
            stream.push(reader.next_frame().unwrap().unwrap()).unwrap();
            stream.pull().unwrap();
        });
        (output, count)
    });
    assert!(counts.iter().all(|count| count.1 <= allowed), "in {STRETCH} frames: {counts:?}");
}

#[test]
fn a_jpeg_stream_on_one_thread() {
    alone(|| jpeg(1));
}

#[test]
fn a_jpeg_stream_on_several_threads() {
    alone(|| jpeg(4));
}

#[test]
fn an_allocation_would_show() {
    alone(|| assert_eq!(allocations(0, || drop(std::hint::black_box(Box::new(1)))), STRETCH));
}
