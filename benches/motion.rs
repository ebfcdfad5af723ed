//! Motion search on every backend and device of this machine, in pairs of frames a second.
//!
//! Names are `SEARCH/SIZE/MODE/DEVICE`, so `cargo bench --bench motion -- 1080p/resident` picks
//! some. The modes:
//!
//! - `resident`: frames and fields stay on the device. Building the pyramids is included.
//! - `stream`: host frames to host fields, through a `MotionStream`.
//! - `pair`: one blocking call, host to host.

use std::cell::{LazyCell, OnceCell};
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use criterion::{Bencher, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use macroblock::{
    BackendKind, BlockSize, DeviceInfo, DeviceType, Engine, MotionField, MotionOptions, Pair,
    PlaneBuf, Search, StreamOptions, y4m,
};

const SIZES: [(&str, usize, usize); 3] =
    [("480p", 854, 480), ("1080p", 1920, 1080), ("4k", 3840, 2160)];
/// The most frames that are read from the clip.
const CLIP_FRAMES: usize = 65;

fn searches() -> [(&'static str, MotionOptions); 4] {
    let exhaustive = MotionOptions::new().with_search(Search::Exhaustive);
    [
        ("default", MotionOptions::new()),
        ("exhaustive", exhaustive.clone()),
        ("exhaustive-8x8", exhaustive.clone().with_block(BlockSize::B8X8)),
        ("exhaustive-range-32", exhaustive.with_range(32)),
    ]
}

/// The luma of the benchmark clip, or else of a generated scene.
fn source_frames() -> Vec<PlaneBuf> {
    let Some(path) = macroblock_testkit::benchmark_clip(Path::new(env!("CARGO_TARGET_TMPDIR")))
    else {
        eprintln!("frames: a generated scene, since there is no benchmark clip");
        let texture = |x: usize, y: usize| ((x * x / 97) ^ (y * y / 61) ^ (x * y / 211)) as u8;
        let frame =
            |time: usize| PlaneBuf::from_fn(1920, 1080, |x, y| texture(x + 5 * time, y + 2 * time));
        return (0..9).map(|time| frame(time).unwrap()).collect();
    };
    let mut reader = y4m::Reader::new(File::open(&path).unwrap()).unwrap();
    let (mut planes, mut frames) = (reader.header().new_frame().unwrap(), Vec::new());
    while frames.len() < CLIP_FRAMES && reader.read_frame(&mut planes).unwrap() {
        frames.push(planes[0].clone());
    }
    eprintln!("frames: {} of {}", frames.len(), path.display());
    frames
}

/// Counts up to `count - 1`, back down to 0, and so on.
fn to_and_fro(index: usize, count: usize) -> usize {
    let phase = index % (2 * count - 2);
    phase.min(2 * count - 2 - phase)
}

/// `count` frames of the given size. The source is cropped or mirrored, in space and in time.
fn resized(source: &[PlaneBuf], width: usize, height: usize, count: usize) -> Vec<PlaneBuf> {
    let frame = |time| {
        let from = source[to_and_fro(time, source.len())].as_plane();
        let sample = |x, y| from.row(to_and_fro(y, from.height()))[to_and_fro(x, from.width())];
        PlaneBuf::from_fn(width, height, sample).unwrap()
    };
    (0..count).map(frame).collect()
}

/// The field of frame 1 against frame 0, from `cpu`. `scalar` would take minutes for that, so it
/// vouches for `cpu` on a corner.
fn expected_field(frames: &[PlaneBuf], options: &MotionOptions) -> MotionField {
    let [cpu, scalar] = [BackendKind::Cpu, BackendKind::Scalar]
        .map(|backend| Engine::builder().require(backend).build().unwrap());
    let whole = [&frames[1], &frames[0]].map(PlaneBuf::as_plane);
    let corner = whole.map(|frame| frame.crop(0, 0, 160, 96).unwrap());
    let [fast, slow] = [&cpu, &scalar]
        .map(|engine| engine.estimate_motion(&corner[0], &corner[1], options).unwrap());
    assert!(fast == slow, "cpu differs from scalar");
    cpu.estimate_motion(&whole[0], &whole[1], options).unwrap()
}

/// One search of some frames on one engine.
struct Job<'a> {
    engine: &'a Engine,
    frames: &'a [PlaneBuf],
    options: &'a MotionOptions,
    expected: &'a MotionField,
}

/// Does the timed work once.
type Round<'a> = Box<dyn FnMut() + 'a>;

impl<'a> Job<'a> {
    fn check(&self, field: &MotionField) {
        assert!(field == self.expected, "{} gives a wrong field", self.engine.device());
    }

    fn resident(self) -> Round<'a> {
        let (format, count) = (self.frames[0].as_plane().format().unwrap(), self.frames.len());
        let mut planes = self.engine.device_planes(format.width(), format.height(), count).unwrap();
        for (slot, frame) in self.frames.iter().enumerate() {
            planes.upload(slot, &frame.as_plane()).unwrap();
        }
        let pairs: Vec<_> = (1..count).map(|slot| Pair::new(slot, slot - 1, slot - 1)).collect();
        let mut search =
            self.engine.motion_search(format, self.options, count, pairs.len()).unwrap();
        search.run(&planes, &pairs).unwrap();
        self.check(&search.field(0).unwrap());
        Box::new(move || {
            search.run(&planes, &pairs).unwrap();
            self.engine.finish().unwrap();
        })
    }

    /// The stream stays full from round to round, and each round adds and takes as many frames.
    fn stream(self) -> Round<'a> {
        let format = self.frames[0].as_plane().format().unwrap();
        let mut stream =
            self.engine.motion_stream(format, self.options, &StreamOptions::new()).unwrap();
        for frame in &self.frames[..2] {
            stream.push(&frame.as_plane()).unwrap();
            if let Some(pair) = stream.pull().unwrap() {
                self.check(&pair.field);
            }
        }
        if let Some(pair) = stream.drain().unwrap() {
            self.check(&pair.field);
        }
        let (filling, mut time) = (stream.delay(), 1);
        let mut advance = move |frames: usize| {
            for _ in 0..frames {
                time += 1;
                stream.push(&self.frames[to_and_fro(time, self.frames.len())].as_plane()).unwrap();
                std::hint::black_box(stream.pull().unwrap());
            }
        };
        advance(filling);
        Box::new(move || advance(self.frames.len() - 1))
    }

    fn pair(self) -> Round<'a> {
        let Self { engine, options, .. } = self;
        let [current, reference] = [&self.frames[1], &self.frames[0]].map(PlaneBuf::as_plane);
        let mut field = engine.estimate_motion(&current, &reference, options).unwrap();
        self.check(&field);
        Box::new(move || {
            engine.estimate_motion_into(&current, &reference, options, None, &mut field).unwrap();
        })
    }
}

/// Pairs in a round, or `None` where a device would take minutes.
fn pairs_for(device: &DeviceInfo, height: usize) -> Option<usize> {
    match (device.backend, device.device_type) {
        (BackendKind::Scalar, _) | (_, DeviceType::Software) => (height <= 480).then_some(1),
        (BackendKind::Cpu, _) => Some(16),
        _ => Some(CLIP_FRAMES - 1),
    }
}

fn motion(criterion: &mut Criterion) {
    let mut engines = Vec::new();
    for (device, engine) in Engine::builder().build_each() {
        match engine {
            Ok(engine) => engines.push((format!("{} {}", engines.len(), device), device, engine)),
            Err(error) => eprintln!("{device} is left out: {error}"),
        }
    }
    // Nothing is read, checked or uploaded for the benchmarks that a filter leaves out.
    let source = LazyCell::new(source_frames);
    for (size, width, height) in SIZES {
        let frames = LazyCell::new(|| resized(&source, width, height, CLIP_FRAMES));
        for (search, options) in &searches() {
            let expected = LazyCell::new(|| expected_field(&frames, options));
            for mode in ["resident", "stream", "pair"] {
                let mut group = criterion.benchmark_group(format!("{search}/{size}/{mode}"));
                group.sampling_mode(SamplingMode::Flat);
                for (name, device, engine) in &engines {
                    let Some(pairs) = pairs_for(device, height) else { continue };
                    let start = || {
                        let job =
                            Job { engine, frames: &frames[..=pairs], options, expected: &expected };
                        match mode {
                            "resident" => job.resident(),
                            "stream" => job.stream(),
                            _ => job.pair(),
                        }
                    };
                    let mut round = OnceCell::new();
                    group.throughput(Throughput::Elements(if mode == "pair" {
                        1
                    } else {
                        pairs as u64
                    }));
                    group.bench_function(name, |bencher: &mut Bencher<'_>| {
                        round.get_or_init(start);
                        bencher.iter(round.get_mut().unwrap());
                    });
                }
                group.finish();
            }
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = motion
}
criterion_main!(benches);
