//! What `denoise` makes of generated scenes whose clean frames are known.

use macroblock::filter::DenoiseOptions;
use macroblock::frame::{Channels, FrameLayout, Ratio};
use macroblock::{BackendKind, Engine, Frame, FrameFormat, Preset, StreamOptions, Subsampling};
use macroblock_testkit::landscape;

use crate::support::{Folder, y4m};

const WIDTH: usize = 160;
const HEIGHT: usize = 96;
const FRAMES: usize = 7;

/// A sample of a plane, in 8-bit levels.
#[derive(Clone, Copy)]
struct At {
    plane: usize,
    time: usize,
    x: usize,
    y: usize,
}

/// A landscape that pans by a fraction of a pixel.
fn scene(At { plane, time, x, y }: At) -> f64 {
    let [plane, time, x, y] = [plane, time, x, y].map(|number| number as i32);
    landscape(4 * x + 5 * time + 9000 * plane, 4 * y - 3 * time).into()
}

/// Nearly Gaussian noise with a deviation of 1.
fn noise(At { plane, time, x, y }: At) -> f64 {
    let mut state = ((plane << 30) + (time << 20) + (y << 10) + x) as u64;
    for _ in 0..3 {
        state = (state ^ state >> 31).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }
    (state.to_le_bytes().map(f64::from).iter().sum::<f64>() - 1020.0) / 209.0
}

fn noisy(sigma: f64) -> impl Fn(At) -> f64 + Copy {
    move |at| scene(at) + sigma * noise(at)
}

struct Clip {
    frames: Vec<Frame>,
}

impl Clip {
    fn with(channels: Channels, depth: u32, sample: impl Fn(At) -> f64) -> Self {
        let layout = FrameLayout::new(FrameFormat::new(WIDTH, HEIGHT, depth).unwrap(), channels);
        let frame = |time| {
            let mut frame = Frame::new(layout).unwrap();
            for (plane, mut bytes) in frame.bytes_mut().enumerate() {
                for (index, held) in
                    bytes.data_mut().chunks_mut(depth.div_ceil(8) as usize).enumerate()
                {
                    let level = sample(At { plane, time, x: index % WIDTH, y: index / WIDTH })
                        .clamp(0.0, 255.0);
                    let value = (level * f64::from(1 << (depth - 8))).round() as u16;
                    held.copy_from_slice(&value.to_le_bytes()[..held.len()]);
                }
            }
            frame
        };
        Self { frames: (0..FRAMES).map(frame).collect() }
    }

    fn grey(sample: impl Fn(At) -> f64) -> Self {
        Self::with(Channels::Gray, 8, sample)
    }

    fn through(&self, options: DenoiseOptions, stream: &StreamOptions) -> Self {
        let engine = Engine::builder().require(BackendKind::Cpu).threads(1).build().unwrap();
        let (layout, rate) = (*self.frames[0].layout(), Ratio::new(25, 1).unwrap());
        let (mut filter, mut frames) =
            (engine.filter(layout, rate, options, stream).unwrap(), Vec::new());
        for frame in &self.frames {
            filter.push(frame).unwrap();
            while let Some(frame) = filter.pull().unwrap() {
                frames.push(frame.clone());
            }
        }
        while let Some(frame) = filter.drain().unwrap() {
            frames.push(frame.clone());
        }
        Self { frames }
    }

    fn denoised_by(&self, options: DenoiseOptions) -> Self {
        self.through(options, &StreamOptions::new())
    }

    fn denoised(&self) -> Self {
        self.denoised_by(DenoiseOptions::new())
    }

    fn bytes(&self) -> Vec<Vec<u8>> {
        let of = |frame: &Frame| frame.bytes().flat_map(|plane| plane.data().to_vec()).collect();
        self.frames.iter().map(of).collect()
    }

    /// The root mean square of the middle frame's errors, at the places that count.
    fn error_in(&self, truth: impl Fn(At) -> f64, counts: impl Fn(At) -> bool) -> f64 {
        let (time, mut squares) = (self.frames.len() / 2, Vec::new());
        let depth = self.frames[time].format().bit_depth();
        for (plane, bytes) in self.frames[time].bytes().enumerate() {
            for (index, held) in bytes.data().chunks(depth.div_ceil(8) as usize).enumerate() {
                let at = At { plane, time, x: index % WIDTH, y: index / WIDTH };
                let value =
                    held.iter().rev().fold(0.0, |high, &byte| 256.0 * high + f64::from(byte));
                squares.extend(
                    counts(at).then(|| (value / f64::from(1 << (depth - 8)) - truth(at)).powi(2)),
                );
            }
        }
        (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
    }

    fn error(&self) -> f64 {
        self.error_in(scene, |_| true)
    }
}

#[track_caller]
fn assert_below(error: f64, limit: f64) {
    assert!(error < limit, "an error of {error:.2} is not below {limit:.2}");
}

#[test]
fn noise_is_removed_as_well_as_if_its_level_were_given() {
    for (sigma, left) in [(3.0, 0.45), (10.0, 0.28), (25.0, 0.23)] {
        let clip = Clip::grey(noisy(sigma));
        let measured = clip.denoised().error();
        assert_below(measured, left * sigma);
        assert_below(
            measured,
            1.05 * clip.denoised_by(DenoiseOptions::new().with_sigma(sigma)).error(),
        );
    }
}

#[test]
fn more_frames_and_more_time_leave_less_noise() {
    let (clip, options) = (Clip::grey(noisy(10.0)), DenoiseOptions::new);
    let by_radius = [3, 1, 0].map(|radius| clip.denoised_by(options().with_radius(radius)).error());
    let presets = [Preset::Accurate, Preset::Balanced, Preset::Fast];
    let by_preset = presets.map(|preset| clip.denoised_by(options().with_preset(preset)).error());
    let by_strength = [100.0, 70.0, 40.0]
        .map(|percent| clip.denoised_by(options().with_strength(percent)).error());
    for [best, middle, worst] in [by_radius, by_preset, by_strength] {
        assert_below(best, middle);
        assert_below(middle, worst);
    }
    assert_below(by_radius[2], 4.5);
}

#[test]
fn each_plane_has_its_own_noise() {
    let sigmas = [2.0, 20.0, 0.0];
    let clip = Clip::with(Channels::YCbCr(Subsampling::Full), 8, |at| noisy(sigmas[at.plane])(at))
        .denoised();
    for (plane, limit) in [1.1, 4.2, 0.7].into_iter().enumerate() {
        assert_below(clip.error_in(scene, |at| at.plane == plane), limit);
    }
}

#[test]
fn noise_that_depends_on_the_brightness_is_followed() {
    let is_dark = |at: At| at.y < HEIGHT / 2;
    let truth = |at| scene(at) / 2.0 + if is_dark(at) { 0.0 } else { 128.0 };
    let clip = Clip::grey(|at| truth(at) + noise(at) * if is_dark(at) { 12.0 } else { 4.0 });
    let measured = clip.denoised();
    for (rows, sigma) in [(0..40, 12.0), (56..HEIGHT, 4.0)] {
        let error = |clip: &Clip| clip.error_in(truth, |at| rows.contains(&at.y));
        let told = clip.denoised_by(DenoiseOptions::new().with_sigma(sigma));
        assert_below(error(&measured), 1.25 * error(&told));
    }
}

#[test]
fn smeared_noise_is_found_and_removed() {
    // The sum of 3x3 neighbours has almost none of the finest noise, and a deviation of 3.
    let smeared =
        |at: At| (0..9).map(|k| noise(At { x: at.x + k % 3, y: at.y + k / 3, ..at })).sum::<f64>();
    assert_below(Clip::grey(|at| scene(at) + 2.0 * smeared(at)).denoised().error(), 3.6);
}

#[test]
fn a_frame_that_a_codec_left_with_specks_of_noise_is_cleaned_too() {
    let is_left = |at: At| at.time != FRAMES / 2 || (at.x / 8 + at.y / 8).is_multiple_of(3);
    let truth = |at| scene(at) / 4.0 + 90.0;
    let clip = Clip::grey(|at| truth(at) + noise(at) * if is_left(at) { 8.0 } else { 2.0 });
    assert_below(clip.denoised().error_in(truth, |_| true), 0.5 * clip.error_in(truth, |_| true));
}

#[test]
fn repeated_frames_and_black_bars_do_not_hide_the_noise() {
    let twice = |at: At| At { time: at.time / 2, ..at };
    assert_below(
        Clip::grey(|at| noisy(10.0)(twice(at)))
            .denoised()
            .error_in(|at| scene(twice(at)), |_| true),
        3.3,
    );
    let is_picture = |at: At| (48..112).contains(&at.x);
    let dark = |at| scene(at) / 4.0;
    let clip = Clip::grey(|at| if is_picture(at) { dark(at) + 5.0 * noise(at) } else { 16.0 });
    assert_below(clip.denoised().error_in(dark, is_picture), 1.5);
}

#[test]
fn clean_video_is_left_alone() {
    assert_below(Clip::grey(scene).denoised().error(), 0.7);
    let still = Clip::grey(|at| noisy(30.0)(At { time: 0, ..at }));
    assert!(still.denoised().bytes() == still.bytes());
    let deep = Clip::with(Channels::Gray, 16, noisy(10.0));
    assert!(deep.denoised_by(DenoiseOptions::new().with_strength(0.0)).bytes() == deep.bytes());
}

/// Waves that are new in each frame.
fn water(at: At) -> f64 {
    landscape(3 * at.x as i32 + 7000 * at.time as i32, 5 * at.y as i32).into()
}

#[test]
fn detail_that_changes_at_random_is_not_taken_for_noise() {
    let is_marked = |at: At, (across, down): (usize, usize), rarity: f64| {
        noise(At { x: at.x / across, y: at.y / down, ..at }) > rarity
    };
    let cells = |at| if is_marked(at, (1, 1), 0.7) { 255.0 } else { 0.0 };
    let rain = |at| scene(at) / 4.0 + if is_marked(at, (1, 12), 1.0) { 120.0 } else { 60.0 };
    let confetti =
        |at| if is_marked(at, (3, 3), 0.8) { water(at) } else { 150.0 + scene(at) / 4.0 };
    let kinds: [(_, &dyn Fn(At) -> f64); _] =
        [("cells", &cells), ("rain", &rain), ("confetti", &confetti), ("water", &water)];
    for (kind, truth) in kinds {
        // An error of 1.43 levels is 45 dB.
        let error = Clip::grey(truth).denoised().error_in(truth, |_| true);
        assert!(error < 1.43, "{kind}: {error}");
    }
    let lone = Clip::grey(cells).denoised_by(DenoiseOptions::new().with_radius(0));
    assert_below(lone.error_in(cells, |_| true), 1.43);
}

#[test]
fn noise_is_still_found_on_water_and_on_clipped_black() {
    let clip = Clip::grey(|at| water(at) + 8.0 * noise(at));
    assert_below(clip.denoised().error_in(water, |_| true), 6.5);
    // Half of the samples are 0, and their mean is 4.
    assert_below(Clip::grey(|at| 10.0 * noise(at)).denoised().error_in(|_| 4.0, |_| true), 1.5);
}

#[test]
fn a_faint_thing_that_is_too_fast_to_follow_leaves_no_ghost_and_does_not_fade() {
    let is_at = |at: At, time: usize| {
        (at.x.wrapping_sub(4 + 23 * time) | at.y.wrapping_sub(20 + 41 * (time % 2))) < 8
    };
    let truth =
        |at| scene(At { time: 0, ..at }) / 8.0 + if is_at(at, at.time) { 130.0 } else { 100.0 };
    let clip = Clip::grey(|at| truth(at) + 8.0 * noise(at)).denoised();
    assert_below(
        clip.error_in(truth, |at| (0..FRAMES).any(|time| time != at.time && is_at(at, time))),
        1.8,
    );
    assert_below(clip.error_in(truth, |at| is_at(at, at.time)), 8.0);
}

#[test]
fn deep_samples_gain_as_much_even_in_the_low_bits_of_a_file() {
    let usual = Clip::grey(noisy(6.0)).denoised().error();
    for (depth, scale) in [(10, 1.0), (16, 1.0), (16, 64.0)] {
        let clip = Clip::with(Channels::Gray, depth, |at| noisy(6.0)(at) / scale).denoised();
        assert_below(scale * clip.error_in(|at| scene(at) / scale, |_| true), 1.05 * usual);
    }
}

#[test]
fn a_frame_depends_only_on_its_window() {
    let (clip, options) =
        (Clip::grey(noisy(10.0)), DenoiseOptions::new().with_radius(1).with_preset(Preset::Fast));
    let expected = clip.denoised_by(options.clone()).bytes();
    for delay in [1, 2, 5, 20] {
        assert!(
            clip.through(options.clone(), &StreamOptions::new().with_delay(delay)).bytes()
                == expected,
            "{delay}"
        );
    }
    let part = Clip { frames: clip.frames[3..6].to_vec() };
    assert!(part.denoised_by(options).bytes()[1] == expected[4]);
}

#[test]
fn the_flags_reach_the_filter_and_wrong_ones_are_refused() {
    let (folder, clip) = (Folder::new(), Clip::grey(noisy(10.0)));
    folder.write("in.y4m", y4m(&format!("W{WIDTH} H{HEIGHT} F25:1 Cmono"), clip.bytes()));
    folder
        .run("denoise in.y4m -o out.y4m --sigma 7.5 --strength 120% --radius 2 --preset fast")
        .succeeds();
    let options = DenoiseOptions::new()
        .with_sigma(7.5)
        .with_strength(120.0)
        .with_radius(2)
        .with_preset(Preset::Fast);
    assert!(folder.read("out.y4m").ends_with(&clip.denoised_by(options).bytes()[FRAMES - 1]));
    for (flags, word) in [
        ("--sigma -1", "sigma"),
        ("--sigma nan", "sigma"),
        ("--sigma 128", "127"),
        ("--strength 401", "400"),
        ("--strength much", "a number"),
        ("--radius 9", "radius"),
    ] {
        folder.run(&format!("denoise in.y4m -o other.y4m {flags}")).fails(2, &[word]);
    }
}
