//! Frames to test on, and ways to move them.

use std::process::Command;

use macroblock::analysis::{AnalysisOptions, Analyzer, CameraMotion, PairAnalysis, Shot};
use macroblock::frame::{Channels, FrameLayout};
use macroblock::y4m::Reader;
use macroblock::{BackendKind, Engine, Frame, MotionField, MotionOptions, PlaneBuf, Sample};
use macroblock_testkit::{program, shared};

pub const CLIPS: [&str; 6] =
    ["bigbuckbunny", "car_detection", "cockatoo_720p", "dashcam_540p", "dog_720p", "juggle_720p"];

/// Luma of a shared clip after an ffmpeg `filter`, or `None` if the test is skipped.
pub fn real(clip: &str, filter: &str, frames: usize) -> Option<Vec<PlaneBuf>> {
    let (ffmpeg, path) = (program("ffmpeg")?, shared(&format!("clips/{clip}.mp4"))?);
    let mut command = Command::new(ffmpeg);
    command
        .args(["-v", "error", "-i"])
        .arg(path)
        .args(["-vf", &format!("extractplanes=y,{filter},setpts=PTS-STARTPTS")]);
    let output = command
        .args(["-frames:v", &frames.to_string(), "-f", "yuv4mpegpipe", "-"])
        .output()
        .unwrap();
    let mut reader = Reader::new(&output.stdout[..]).unwrap();
    let next = |_| {
        let mut frame = reader.header().new_frame().unwrap();
        assert!(reader.read_frame(&mut frame).unwrap());
        frame.remove(0)
    };
    Some((0..frames).map(next).collect())
}

/// A number from -1 to 1 that depends only on `seed`.
pub fn random(seed: usize) -> f64 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    ((mixed ^ mixed >> 29) as u32 as f64) / f64::from(1_u32 << 31) - 1.0
}

/// Smooth random texture at three scales.
pub fn texture(width: usize, height: usize, seed: usize) -> PlaneBuf {
    let octave = |x: usize, y: usize, side: usize| {
        let (across, down) = ((x % side) as f64 / side as f64, (y % side) as f64 / side as f64);
        let corner =
            |column: usize, row: usize| random(((seed * 64 + side) * 1024 + row) * 1024 + column);
        let along =
            |row| corner(x / side, row) * (1.0 - across) + corner(x / side + 1, row) * across;
        along(y / side) * (1.0 - down) + along(y / side + 1) * down
    };
    let sample =
        |x, y| 125.0 + 50.0 * octave(x, y, 29) + 40.0 * octave(x, y, 9) + 25.0 * octave(x, y, 3);
    PlaneBuf::from_fn(width, height, |x, y| sample(x, y) as u8).unwrap()
}

/// The middle of `source` after `motion`, interpolated with a cubic filter.
pub fn moved(source: &PlaneBuf, motion: &CameraMotion, width: usize, height: usize) -> PlaneBuf {
    let (sin, cos) = motion.rotation.to_radians().sin_cos();
    let taps = |at: f64| {
        let t = at.fract();
        let weights = [
            ((2.0 - t) * t - 1.0) * t,
            (3.0 * t - 5.0) * t * t + 2.0,
            ((4.0 - 3.0 * t) * t + 1.0) * t,
            (t - 1.0) * t * t,
        ];
        (at as usize - 1, weights)
    };
    let (samples, stride) = (source.data(), source.width());
    let sample = |x: usize, y: usize| {
        let x = (x as f64 + 0.5 - width as f64 / 2.0 - motion.dx) / motion.scale;
        let y = (y as f64 + 0.5 - height as f64 / 2.0 - motion.dy) / motion.scale;
        let (left, across) = taps(x * cos + y * sin + stride as f64 / 2.0 - 0.5);
        let (top, down) = taps(y * cos - x * sin + source.height() as f64 / 2.0 - 0.5);
        let row = |row: usize| {
            let at = (top + row) * stride + left;
            let [a, b, c, d] = [samples[at], samples[at + 1], samples[at + 2], samples[at + 3]];
            down[row]
                * (across[0] * a as f64
                    + across[1] * b as f64
                    + across[2] * c as f64
                    + across[3] * d as f64)
        };
        ((row(0) + row(1) + row(2) + row(3)) / 4.0 + 0.5) as u8
    };
    PlaneBuf::from_fn(width, height, sample).unwrap()
}

pub fn map<T: Sample>(frame: &PlaneBuf, change: impl Fn(f64) -> T) -> PlaneBuf<T> {
    let table: Vec<T> = (0..256).map(|level| change(level.into())).collect();
    let samples = frame.data().iter().map(|&sample| table[usize::from(sample)]).collect();
    PlaneBuf::from_vec(samples, frame.width(), frame.height()).unwrap()
}

pub fn engine() -> Engine {
    Engine::builder().require(BackendKind::Cpu).threads(1).build().unwrap()
}

pub fn field<T: Sample>(current: &PlaneBuf<T>, previous: &PlaneBuf<T>) -> MotionField {
    engine()
        .estimate_motion(&current.as_plane(), &previous.as_plane(), &MotionOptions::new())
        .unwrap()
}

/// A pan over generated texture, at `speed` pixels a frame.
pub fn shot(seed: usize, frames: usize, speed: f64) -> Vec<PlaneBuf> {
    let source = texture(200 + (speed.abs() * frames as f64) as usize, 128, seed);
    let at =
        |time: usize| CameraMotion::new(speed * (time as f64 - frames as f64 / 2.0), 0.0, 0.0, 1.0);
    (0..frames).map(|time| moved(&source, &at(time), 192, 120)).collect()
}

/// Adds even noise of up to `size` levels each way.
pub fn noisy(frame: &PlaneBuf, size: f64, seed: usize) -> PlaneBuf {
    let first = (seed + 1) << 24;
    let samples = frame
        .data()
        .iter()
        .zip(first..)
        .map(|(&v, at)| (f64::from(v) + 0.5 + size * random(at)) as u8);
    PlaneBuf::from_vec(samples.collect(), frame.width(), frame.height()).unwrap()
}

/// Each pixel goes its `share` of the way from `first` to `second`.
pub fn mixed(first: &PlaneBuf, second: &PlaneBuf, share: impl Fn(usize, usize) -> f64) -> PlaneBuf {
    let (width, ours, theirs) = (first.width(), first.data(), second.data());
    let sample = |x: usize, y: usize| {
        let (from, to) = (f64::from(ours[y * width + x]), f64::from(theirs[y * width + x]));
        (from + share(x, y) * (to - from) + 0.5) as u8
    };
    PlaneBuf::from_fn(width, first.height(), sample).unwrap()
}

pub fn pasted(under: &PlaneBuf, over: &PlaneBuf, x: usize, y: usize) -> PlaneBuf {
    let mut result = under.clone();
    for (target, row) in result.as_plane_mut().rows_mut().skip(y).zip(over.as_plane().rows()) {
        target[x..][..row.len()].copy_from_slice(row);
    }
    result
}

/// Grey frames, ten to a second.
pub fn video(planes: &[PlaneBuf]) -> Vec<Frame> {
    let frame = |(plane, number): (&PlaneBuf, u64)| {
        let layout = FrameLayout::new(plane.as_plane().format().unwrap(), Channels::Gray);
        let mut frame = Frame::new(layout).unwrap();
        frame.plane_mut(0).unwrap().copy_from(&plane.as_plane()).unwrap();
        (frame.number, frame.time) = (number, number as f64 / 10.0);
        frame
    };
    planes.iter().zip(0..).map(frame).collect()
}

pub fn analyzed(frames: &[Frame], options: &AnalysisOptions) -> (Vec<PairAnalysis>, Vec<Shot>) {
    analyzed_on(&engine(), frames, options)
}

pub fn analyzed_on(
    engine: &Engine,
    frames: &[Frame],
    options: &AnalysisOptions,
) -> (Vec<PairAnalysis>, Vec<Shot>) {
    let mut analyzer = Analyzer::new(engine, options);
    let mut all: Vec<_> = frames.iter().map(|frame| analyzer.push(frame).unwrap()).collect();
    all.push(analyzer.finish().unwrap());
    let shots = all.iter().flat_map(|found| found.shots.clone()).collect();
    (all.into_iter().flat_map(|found| found.pairs).collect(), shots)
}

pub fn pairs(frames: &[Frame]) -> Vec<PairAnalysis> {
    analyzed(frames, &AnalysisOptions::new().with_shots(false)).0
}
