//! `stabilize`, on clips whose chroma says which point of the scene each pixel shows.

use macroblock::filter::StabilizeOptions;
use macroblock::{Engine, Frame};

use crate::filters::filtered;
use crate::support::{Folder, grey_clip, luma, y4m};

type Point = [f64; 2];

const SIZE: (usize, usize) = (160, 96);
/// The levels of chroma for a pixel of the scene, and the level at the scene's origin.
const CODE: (f64, f64) = (100.0, 20_000.0);

/// Smooth texture, from 0 to 255.
fn scenery([x, y]: Point) -> f64 {
    let split = |at: f64| {
        let (at, cell) = (at / 3.0 + 200.0, (at / 3.0 + 200.0).floor());
        (cell as usize, (at - cell) * (at - cell) * (3.0 - 2.0 * (at - cell)))
    };
    let ((x, across), (y, down)) = (split(x), split(y));
    let at = |x: usize, y: usize| f64::from(luma(2 * x, 2 * y, 0));
    let row = |y: usize| at(x, y) * (1.0 - across) + at(x + 1, y) * across;
    row(y) * (1.0 - down) + row(y + 1) * down
}

/// A camera that shakes by a few pixels.
#[derive(Clone, Copy)]
struct Camera {
    /// In pixels a frame.
    pan: f64,
    aspect: (u32, u32),
    /// Whether something richly textured crosses the scene.
    has_subject: bool,
}

const HAND_HELD: Camera = Camera { pan: 0.0, aspect: (1, 1), has_subject: false };

impl Camera {
    /// The point of the scene that a pixel shows.
    fn sees(&self, time: usize, [x, y]: Point) -> Point {
        let (time, aspect) = (time as f64, f64::from(self.aspect.0) / f64::from(self.aspect.1));
        let wave = |speed: f64| (speed * time).sin() + 0.5 * (2.3 * speed * time + 1.0).sin();
        let (sin, cos) = (0.008 * wave(1.1)).sin_cos();
        let (x, y) = ((x - SIZE.0 as f64 / 2.0) * aspect, y - SIZE.1 as f64 / 2.0);
        [cos * x - sin * y + 2.0 * wave(0.9) + self.pan * time, sin * x + cos * y + 1.5 * wave(0.7)]
    }

    /// 16-bit frames in 4:2:2 with centred chroma, at ten a second.
    fn film(&self, frames: usize) -> Vec<u8> {
        let frame = |time: usize| {
            let plane = |step: usize| {
                let (width, offset) = (SIZE.0 / step, (step - 1) as f64 / 2.0);
                let place = move |at| [(at % width * step) as f64 + offset, (at / width) as f64];
                (0..width * SIZE.1).map(move |at| self.sees(time, place(at)))
            };
            let brightness = plane(1).map(|[x, y]| {
                let x_on_subject = x + 60.0 - 3.0 * time as f64;
                match self.has_subject && x_on_subject.abs() < 22.0 && y.abs() < 30.0 {
                    true => 250.0 * scenery([x_on_subject, y + 300.0]),
                    false => 180.0 * scenery([x, y]),
                }
            });
            let codes = (0..2).flat_map(|axis| plane(2).map(move |at| CODE.1 + CODE.0 * at[axis]));
            brightness.chain(codes).flat_map(|level| (level.round() as u16).to_le_bytes()).collect()
        };
        let ((width, height), (across, down)) = (SIZE, self.aspect);
        y4m(&format!("W{width} H{height} F10:1 A{across}:{down} C422p16"), (0..frames).map(frame))
    }
}

/// The point of the scene at a chroma sample.
fn shown(frame: &Frame, (x, y): (usize, usize)) -> Point {
    [1, 2].map(|plane| (f64::from(frame.plane::<u16>(plane).unwrap().row(y)[x]) - CODE.1) / CODE.0)
}

/// The same, near each corner.
fn corners(frame: &Frame) -> [Point; 4] {
    let (right, bottom) = (SIZE.0 / 2 - 3, SIZE.1 - 3);
    [(2, 2), (right, 2), (2, bottom), (right, bottom)].map(|place| shown(frame, place))
}

/// The mean length of the corners' sums over neighbouring frames, with these weights.
fn mean_of(frames: &[Frame], weights: &[f64]) -> f64 {
    let length = |frames: &[Frame], corner: usize| {
        let terms = |axis| {
            frames.iter().zip(weights).map(move |(it, weight)| weight * corners(it)[corner][axis])
        };
        terms(0).sum::<f64>().hypot(terms(1).sum())
    };
    let lengths = Vec::from_iter(
        frames.windows(weights.len()).flat_map(|near| [0, 1, 2, 3].map(|at| length(near, at))),
    );
    lengths.iter().sum::<f64>() / lengths.len() as f64
}

fn jitter(frames: &[Frame]) -> f64 {
    mean_of(frames, &[1.0, -2.0, 1.0])
}

fn zoom(frame: &Frame) -> f64 {
    let [top, _, bottom, _] = corners(frame);
    (SIZE.1 - 5) as f64 / (bottom[0] - top[0]).hypot(bottom[1] - top[1])
}

/// Beyond a frame its edge would repeat, so the outermost samples would be out of line.
fn assert_no_border(frame: &Frame) {
    let (right, bottom) = (SIZE.0 / 2 - 1, SIZE.1 - 1);
    for (xs, ys) in [[0, 4, 8], [right, right - 4, right - 8]]
        .into_iter()
        .flat_map(|xs| [[0, 4, 8], [bottom, bottom - 4, bottom - 8]].map(|ys| (xs, ys)))
    {
        let [outer, near, far] = [0, 1, 2].map(|step| shown(frame, (xs[step], ys[step])));
        let bend = |axis: usize| (outer[axis] - 2.0 * near[axis] + far[axis]).abs();
        assert!(bend(0) < 1.5 && bend(1) < 0.5, "{frame:?}: {} {}", bend(0), bend(1));
    }
}

#[test]
fn shake_goes_and_a_pan_stays() {
    let panning = Camera { pan: 2.0, ..HAND_HELD };
    let (wide, crossed) =
        (Camera { aspect: (2, 1), ..panning }, Camera { has_subject: true, ..HAND_HELD });
    for camera in [panning, wide, crossed] {
        let frames = filtered("stabilize", &camera.film(30));
        assert!(jitter(&frames) < 0.15, "{}", jitter(&frames));
        let centre = |frame| shown(frame, (SIZE.0 / 4, SIZE.1 / 2))[0];
        let speed = (centre(&frames[29]) - centre(&frames[0])) / 29.0;
        assert!((speed - camera.pan).abs() < 0.15, "{speed}");
        for frame in &frames {
            assert_no_border(frame);
            assert!(zoom(frame) < 1.1, "{}", zoom(frame));
        }
        // Luma is sharp, and lies where its chroma does.
        let (frame, row) = (&frames[15], 4);
        let errors = (2..SIZE.0 / 2 - 2).map(|x| {
            let (here, next) = (shown(frame, (x, row)), shown(frame, (x + 1, row)));
            let expected = scenery([0, 1].map(|axis| 0.75 * here[axis] + 0.25 * next[axis]));
            (f64::from(frame.plane::<u16>(0).unwrap().row(row)[2 * x + 1]) / 180.0 - expected).abs()
        });
        let error = errors.sum::<f64>() / (SIZE.0 / 2 - 4) as f64;
        assert!(camera.aspect != (1, 1) || error < 0.6, "{error}");
    }
}

#[test]
fn black_bars_and_what_is_written_in_them_stay_in_place() {
    let (width, height) = SIZE;
    for [across, down] in [[0, 12], [40, 0]] {
        let is_inside =
            |(x, y)| (across..width - across).contains(&x) && (down..height - down).contains(&y);
        let bar = |(x, y)| if y > height - 8 && (70..90).contains(&x) { 200 } else { 16 };
        let places = || (0..width * height).map(|at| (at % width, at / width));
        let frame = |time| {
            let scene = |(x, y)| 60.0 + 0.7 * scenery(HAND_HELD.sees(time, [x as f64, y as f64]));
            places().map(|at| if is_inside(at) { scene(at) as u8 } else { bar(at) }).collect()
        };
        let clip = y4m(&format!("W{width} H{height} F10:1 Cmono"), (0..30).map(frame));
        let frames = filtered("stabilize", &clip);
        let level = |frame: &Frame, (x, y): (usize, usize)| frame.plane::<u8>(0).unwrap().row(y)[x];
        for (made, at) in frames.iter().flat_map(|made| places().map(move |at| (made, at))) {
            let found = level(made, at);
            assert!(if is_inside(at) { found > 40 } else { found == bar(at) }, "{made:?} {at:?}");
        }
        let change =
            |at: (usize, usize)| u32::from(level(&frames[14], at).abs_diff(level(&frames[15], at)));
        let (before, after): (Vec<u8>, Vec<u8>) = (frame(14), frame(15));
        let shake: u32 = before.iter().zip(after).map(|(a, b)| u32::from(a.abs_diff(b))).sum();
        assert!(4 * places().map(change).sum::<u32>() < shake);
    }
}

#[test]
fn a_tripod_holds_the_view_even_against_a_slow_pan() {
    let frames = filtered("stabilize --tripod", &Camera { pan: 0.1, ..HAND_HELD }.film(90));
    let centre = |frame| shown(frame, (SIZE.0 / 4, SIZE.1 / 2));
    for frame in &frames {
        assert_no_border(frame);
        let ([x, y], [first_x, first_y]) = (centre(frame), centre(&frames[0]));
        assert!((x - first_x).hypot(y - first_y) < 0.15, "{frame:?}: {x} {y}");
    }
    // Only the last frames need more than the zoom that it started with.
    for frame in &frames[..30] {
        let distance = mean_of(&[frames[0].clone(), frame.clone()], &[1.0, -1.0]);
        assert!(distance < 0.1, "{frame:?}: {distance}");
    }
}

#[test]
fn the_flags_trade_steadiness_for_zoom() {
    let clip = HAND_HELD.film(20);
    let [usual, tight, quick] = ["", "--max-zoom 1.02", "--smooth 0.2"]
        .map(|flags| filtered(&format!("stabilize {flags}"), &clip));
    tight.iter().for_each(assert_no_border);
    assert!(tight.iter().all(|frame| zoom(frame) < 1.021));
    for other in [tight, quick] {
        assert!(jitter(&other) > 2.0 * jitter(&usual) && zoom(&other[10]) < zoom(&usual[10]));
    }
    let folder = Folder::with_clip();
    for (flags, word) in [
        ("--max-zoom 0.9", "zoom"),
        ("--max-zoom 20", "factor"),
        ("--max-zoom nan", "zoom"),
        ("--smooth 0", "smoothing"),
        ("--smooth 2 --tripod", "--tripod"),
    ] {
        folder.run(&format!("stabilize clip.y4m -o out.y4m {flags}")).fails(2, &[word]);
    }
}

#[test]
fn the_library_leaves_a_steady_pan_as_it_is() {
    let (folder, clip) = (Folder::new(), grey_clip(128, 96, 12));
    folder.write("in.y4m", &clip);
    let (input, output) = (folder.path("in.y4m"), folder.path("out.y4m"));
    assert!(Engine::new().filter_file(input, output, StabilizeOptions::new()).unwrap().is_empty());
    assert!(folder.read("out.y4m").ends_with(&clip[clip.len() - 12 * (6 + 128 * 96)..]));
}
