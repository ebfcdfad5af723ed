//! `interpolate`, on scenes that can be drawn at any moment.

use macroblock::filter::InterpolateOptions;
use macroblock::frame::{Channels, FrameLayout, Ratio};
use macroblock::video::Reader;
use macroblock::{Engine, ErrorKind, Frame, FrameFormat, PlaneBuf, StreamOptions};
use macroblock_testkit::landscape;

use crate::support::{Folder, ffmpeg, grey_clip, with_colour_clip, y4m};
use crate::video_output::probe;

const SIZE: (usize, usize) = (256, 160);
/// What enters the frame is not judged.
const RIM: usize = 24;

/// The grey level at (x, y), at a time in frames.
trait Scene: Fn(f64, f64, f64) -> u8 {}
impl<F: Fn(f64, f64, f64) -> u8> Scene for F {}

fn texture(x: f64, y: f64) -> u8 {
    landscape((4.0 * x).round() as i32, (4.0 * y).round() as i32)
}

fn pan(x: f64, y: f64, time: f64) -> u8 {
    texture(x + 10.0 * time, y - 5.0 * time)
}

fn picture(scene: &impl Scene, time: f64) -> PlaneBuf {
    PlaneBuf::from_fn(SIZE.0, SIZE.1, |x, y| scene(x as f64, y as f64, time)).unwrap()
}

/// The root mean square error of a frame of `scene`, over the pixels that `counts` accepts.
fn error(frame: &Frame, scene: &impl Scene, time: f64, counts: impl Fn(f64, f64) -> bool) -> f64 {
    let plane = frame.plane::<u8>(0).unwrap();
    let pixels = (RIM..SIZE.1 - RIM).flat_map(|y| (RIM..SIZE.0 - RIM).map(move |x| (x, y)));
    let errors = pixels
        .filter(|&(x, y)| counts(x as f64, y as f64))
        .map(|(x, y)| f64::from(plane.row(y)[x].abs_diff(scene(x as f64, y as f64, time))).powi(2));
    let errors = Vec::from_iter(errors);
    (errors.iter().sum::<f64>() / errors.len() as f64).sqrt()
}

fn frames_of(folder: &Folder, command: &str) -> Vec<Frame> {
    folder.run(&format!("interpolate in.y4m -o out.y4m {command}")).succeeds();
    Reader::open(folder.path("out.y4m")).unwrap().map(Result::unwrap).collect()
}

/// Films `scene` at 24 frames a second, and runs the command on it.
fn interpolated(scene: &impl Scene, frames: usize, flags: &str) -> Vec<Frame> {
    let (folder, tags) = (Folder::new(), format!("W{} H{} F24:1 Cmono", SIZE.0, SIZE.1));
    folder.write(
        "in.y4m",
        y4m(&tags, (0..frames).map(|time| picture(scene, time as f64).into_vec())),
    );
    frames_of(&folder, flags)
}

#[test]
fn any_rate_shows_the_scene_at_its_time_and_keeps_the_originals() {
    for preset in ["fast", "balanced", "accurate"] {
        let made = interpolated(&pan, 6, &format!("--fps 60 --preset {preset}"));
        assert_eq!(made.len(), 15);
        for (number, frame) in made.iter().enumerate() {
            assert!((frame.time - number as f64 / 60.0).abs() < 1e-9);
            // The last frame stays for as long as it lasted.
            let time = (0.4 * number as f64).min(5.0);
            let error = error(frame, &pan, time, |_, _| true);
            assert!(error < 1.0, "{preset}, frame {number}: {error}");
            let is_original = frame.plane::<u8>(0).unwrap().data() == picture(&pan, time).data();
            assert!(is_original || number % 5 != 0 && time < 5.0, "{preset}, frame {number}");
        }
    }
}

#[test]
fn factors_slowdowns_and_lower_rates_keep_the_length() {
    let folder = Folder::new();
    folder.write("in.y4m", y4m("W16 H16 F30000:1001 Cmono", vec![vec![90; 256]; 12]));
    for (flags, frames, rate) in [
        ("", 24, "F60000:1001"),
        ("--factor 2.5", 30, "F75000:1001"),
        ("--factor 1", 12, "F30000:1001"),
        ("--fps 23.976", 10, "F24000:1001"),
        ("--fps 5", 2, "F5:1"),
        ("--slow 64", 768, "F30000:1001"),
        ("--slow 1.5", 18, "F30000:1001"),
        ("--slow 0.25", 3, "F30000:1001"),
    ] {
        assert_eq!(frames_of(&folder, flags).len(), frames, "{flags}");
        assert!(
            folder.read("out.y4m").split(|&byte| byte == b' ').any(|tag| tag == rate.as_bytes()),
            "{flags}"
        );
    }
}

#[test]
fn uneven_times_are_followed() {
    let layout = FrameLayout::new(FrameFormat::new(SIZE.0, SIZE.1, 8).unwrap(), Channels::Gray);
    let rate = Ratio::new(10, 1).unwrap();
    let options = InterpolateOptions::new();
    for (options, count) in
        [(options.clone(), 14), (options.with_fps(Ratio::new(30, 1).unwrap()), 21)]
    {
        let mut filter =
            Engine::new().filter(layout, rate, options, &StreamOptions::new()).unwrap();
        let (mut frame, mut made) = (Frame::new(layout).unwrap(), Vec::new());
        for time in [0.0, 1.2, 2.0, 4.0, 4.8, 6.0] {
            frame.plane_mut::<u8>(0).unwrap().copy_from(&picture(&pan, time).as_plane()).unwrap();
            frame.time = 7.0 + time / 10.0;
            filter.push(&frame).unwrap();
            made.extend(std::iter::from_fn(|| filter.pull().unwrap().cloned()));
        }
        made.extend(std::iter::from_fn(|| filter.drain().unwrap().cloned()));
        assert_eq!((made.len(), made[0].time), (count, 7.0));
        for frame in made {
            let error = error(&frame, &pan, (10.0 * (frame.time - 7.0)).min(6.0), |_, _| true);
            assert!(error < 2.5, "at {}: {error}", frame.time);
        }
    }
}

#[test]
fn frames_must_be_pulled_before_the_next_push() {
    let layout = FrameLayout::new(FrameFormat::new(8, 8, 8).unwrap(), Channels::Gray);
    let (frame, pacing) = (Frame::new(layout).unwrap(), StreamOptions::new().with_delay(0));
    let mut filter =
        Engine::new().filter(layout, Ratio::ONE, InterpolateOptions::new(), &pacing).unwrap();
    (0..3).for_each(|_| filter.push(&frame).unwrap());
    for time in [0.0, 0.5] {
        assert_eq!(filter.push(&frame).unwrap_err().kind(), ErrorKind::InvalidArgument);
        assert_eq!(filter.pull().unwrap().unwrap().time, time);
    }
    assert!(filter.pull().unwrap().is_none());
    filter.push(&frame).unwrap();
}

#[test]
fn motion_that_gathers_speed_takes_a_curved_path() {
    let fall = |x, y: f64, time: f64| texture(x, y - 2.0 * time * (time + 2.0));
    let straight = |x, y: f64, time: f64| fall(x, y - 0.5, time);
    let made = interpolated(&fall, 5, "");
    for (frame, time) in [(&made[3], 1.5), (&made[5], 2.5)] {
        let errors =
            [error(frame, &fall, time, |_, _| true), error(frame, &straight, time, |_, _| true)];
        assert!(2.0 * errors[0] < errors[1], "{errors:?}");
    }
}

#[test]
fn what_is_covered_or_uncovered_comes_from_the_frame_that_shows_it() {
    let past_edge = |x: f64, time: f64| x - 30.0 - 28.0 * time;
    let curtain = |x, y, time| match past_edge(x, time) {
        past if past < 0.0 => 128 + texture(past, y + 900.0) / 2,
        _ => texture(x, y) / 2,
    };
    let backwards = |x, y, time: f64| curtain(x, y, 5.0 - time);
    // This strip is behind the curtain in one of the two frames. Their mean is wrong by 64 there.
    let strip = |x, _| (7.0..14.0).contains(&past_edge(x, 2.5));
    let errors = [
        error(&interpolated(&curtain, 6, "")[5], &curtain, 2.5, strip),
        error(&interpolated(&backwards, 6, "")[5], &backwards, 2.5, strip),
    ];
    assert!(errors.iter().all(|&error| error < 30.0), "{errors:?}");
}

#[test]
fn a_ball_that_moves_further_than_its_width_is_drawn_once() {
    let on_ball = |x: f64, time: f64| x - 50.0 - 30.0 * time;
    let scene = |x, y: f64, time| match on_ball(x, time).hypot(y - 80.0) < 14.0 {
        true => 128 + texture(3.0 * on_ball(x, time), 3.0 * y) / 2,
        false => texture(x, y) / 2,
    };
    let frame = &interpolated(&scene, 6, "")[5];
    for time in [2.0, 2.5, 3.0] {
        let error = error(frame, &scene, 2.5, |x, y| on_ball(x, time).hypot(y - 80.0) < 5.0);
        // A ghost of half its strength would be wrong by 64.
        assert!(error < 25.0, "where the ball is at {time}: {error}");
    }
}

#[test]
fn fixed_text_stays_still_over_a_pan() {
    let is_ink = |x: f64, y: f64| {
        (70.0..84.0).contains(&y)
            && texture(40.0 * (x / 2.0).floor(), 40.0 * (y / 5.0).floor()) > 140
    };
    let scene = |x, y, time| if is_ink(x, y) { 250 } else { pan(x, y, time) / 4 * 3 };
    for (number, frame) in interpolated(&scene, 5, "--factor 3").iter().enumerate().take(12) {
        let time = number as f64 / 3.0;
        let on_text = error(frame, &scene, time, is_ink);
        let away = error(frame, &scene, time, |_, y| (y - 77.0).abs() > 36.0);
        assert!(on_text < 2.0 && away < 2.0, "frame {number}: {on_text}, {away}");
    }
}

#[test]
fn flat_colours_that_move_against_a_pan_are_not_taken_for_fixed() {
    let from_centre = |x: f64, y: f64, time: f64| (x - 90.0 - 16.0 * time).hypot(y - 80.0);
    let scene = |x, y, time| match from_centre(x, y, time) as u32 {
        17..26 => 240,
        0..44 => 70,
        _ => pan(x, y, time),
    };
    let frame = &interpolated(&scene, 6, "")[5];
    let error = error(frame, &scene, 2.5, |x, y| from_centre(x, y, 2.5) < 32.0);
    assert!(error < 15.0, "{error}");
}

#[test]
fn a_repeated_frame_stays_as_it_is() {
    let on_twos = |x, y, time: f64| pan(x, y, (time / 2.0).floor());
    let made = interpolated(&on_twos, 6, "");
    assert_eq!(error(&made[5], &on_twos, 2.0, |_, _| true), 0.0);
}

#[test]
fn a_change_that_is_no_motion_is_faded() {
    let dawn = |x, y, time: f64| texture(x, y) / 2 + (8.0 * time) as u8;
    for (number, frame) in interpolated(&dawn, 4, "--factor 4").iter().enumerate().take(12) {
        let error = error(frame, &dawn, number as f64 / 4.0, |_, _| true);
        assert!(error < 2.5, "frame {number}: {error}");
    }
}

#[test]
fn ten_bits_in_a_file_of_sixteen_move_as_in_one_of_ten() {
    let samples = |depth: u32| {
        let deepen = |level: u8| (4 * u16::from(level)).to_le_bytes();
        let frame =
            |time| picture(&pan, f64::from(time)).into_vec().into_iter().flat_map(deepen).collect();
        let (folder, tags) = (Folder::new(), format!("W{} H{} F24:1 Cmono{depth}", SIZE.0, SIZE.1));
        folder.write("in.y4m", y4m(&tags, (0..3).map(frame)));
        frames_of(&folder, "")[1].plane::<u16>(0).unwrap().data().to_vec()
    };
    assert!(samples(16) == samples(10));
}

#[test]
fn slow_motion_stretches_the_audio_and_keeps_its_pitch() {
    let folder = with_colour_clip(25);
    if !ffmpeg(&folder, "-i clip.y4m -f lavfi -i sine=500:d=1 -c:v ffv1 -c:a flac in.mkv") {
        return;
    }
    folder.run("interpolate in.mkv -o out.mkv --codec ffv1 --slow 3").succeeds();
    let times = probe(&folder, "out.mkv", "v", "packet=pts_time");
    // The audio encoder's lead-in shifts all times alike.
    let [first, last] = [0, 74].map(|frame| times[frame].parse::<f64>().unwrap());
    assert!(times.len() == 75 && (last - first - 2.96).abs() < 0.002, "{times:?}");
    ffmpeg(&folder, "-i out.mkv -ar 8000 -f s8 sound");
    let sound = Vec::from_iter(folder.read("sound").into_iter().map(u8::cast_signed));
    assert!(sound.len().abs_diff(24_000) < 1200, "{}", sound.len());
    let waves = sound[12_000..20_000].windows(2).filter(|pair| pair[0] < 0 && pair[1] >= 0);
    assert!(waves.count().abs_diff(500) < 5);
}

#[test]
fn bad_flags_are_named() {
    let folder = Folder::new();
    folder.write("in.y4m", grey_clip(16, 16, 2));
    for (flags, status, word) in [
        ("--fps 60 --factor 2", 2, "--factor"),
        ("--slow 2 --fps 60", 2, "--slow"),
        ("--fps 0", 2, "frames a second"),
        ("--factor nan", 2, "factor"),
        ("--factor 1001", 2, "1000"),
        ("--slow 0", 2, "slowdown"),
        ("--fps 1000000", 1, "in.y4m"),
    ] {
        folder.run(&format!("interpolate in.y4m -o out.y4m {flags}")).fails(status, &[word]);
        assert_eq!(folder.names(), ["in.y4m"]);
    }
}
