//! Every cut at its frame, and nothing else.

use macroblock::analysis::{CameraMotion, CutDetector};
use macroblock::{PlaneBuf, Sample};

use crate::frames::{CLIPS, field, map, moved, real, texture};

const SMALL: &str = "scale=320:180:flags=area";

fn cuts<T: Sample>(frames: &[PlaneBuf<T>]) -> Vec<usize> {
    let mut detector = CutDetector::new();
    let is_cut = |&number: &usize| {
        let (current, previous) = (&frames[number], &frames[number - 1]);
        detector
            .detect(&field(current, previous), &current.as_plane(), &previous.as_plane())
            .unwrap()
    };
    (1..frames.len()).filter(is_cut).collect()
}

/// A pan over generated texture, at `speed` pixels a frame.
fn shot(seed: usize, frames: usize, speed: f64) -> Vec<PlaneBuf> {
    let source = texture(200 + (speed * frames as f64) as usize, 128, seed);
    let at =
        |time: usize| CameraMotion::new(speed * (time as f64 - frames as f64 / 2.0), 0.0, 0.0, 1.0);
    (0..frames).map(|time| moved(&source, &at(time), 192, 120)).collect()
}

/// Applies a gain and an offset to each frame, over and over.
fn lit(frames: &[PlaneBuf], lights: &[(f64, f64)]) -> Vec<PlaneBuf> {
    let relit =
        |(frame, &(gain, offset)): (_, &(f64, f64))| map(frame, |v| (gain * v + offset) as u8);
    frames.iter().zip(lights.iter().cycle()).map(relit).collect()
}

const PLAIN: (f64, f64) = (1.0, 0.0);
#[rustfmt::skip]
const FLASHES: [(f64, f64); 12] = [
    PLAIN, PLAIN, (1.0, 90.0), PLAIN, PLAIN, (0.0, 255.0), (1.5, 60.0), PLAIN, PLAIN, (0.4, 0.0), (0.4, 0.0), (2.0, 0.0),
];
#[rustfmt::skip]
const FADES: [(f64, f64); 12] = [
    PLAIN, (0.75, 0.0), (0.5, 0.0), (0.25, 0.0), (0.0, 0.0), (0.0, 0.0), (0.25, 0.0), (0.5, 0.0), PLAIN, (0.5, 128.0), (0.0, 255.0), (0.5, 128.0),
];

#[test]
fn shots_as_short_as_one_frame_are_told_apart_at_any_depth() {
    let frames = [shot(1, 1, 0.0), shot(2, 4, 20.0), shot(3, 1, 0.0), shot(4, 3, 1.3)].concat();
    assert_eq!(cuts(&frames), [1, 5, 6]);
    assert_eq!(
        cuts(&Vec::from_iter(frames.iter().map(|frame| map(frame, |v| (257.0 * v) as u16)))),
        [1, 5, 6]
    );
}

#[test]
fn light_and_fast_pans_are_not_cuts() {
    let frames = shot(5, 12, 2.5);
    assert_eq!(cuts(&lit(&frames, &FLASHES)), []);
    assert_eq!(cuts(&lit(&frames, &FADES)), []);
    let pan = shot(6, 6, 16.0);
    assert_eq!(cuts(&[0, 0, 0, 1, 3, 5, 5].map(|time| pan[time].clone())), []);
}

#[test]
fn a_cut_is_found_after_a_flash_between_bars_and_to_black() {
    let flashed = lit(&shot(7, 6, 1.0), &[PLAIN, PLAIN, PLAIN, PLAIN, (1.0, 90.0), PLAIN]);
    assert_eq!(cuts(&[flashed, shot(8, 2, 1.0)].concat()), [6]);

    let mut barred = [shot(9, 3, 1.0), shot(10, 3, 1.0)].concat();
    for row in barred.iter_mut().flat_map(|frame| frame.data_mut().chunks_mut(192)) {
        row[..60].fill(16);
        row[132..].fill(16);
    }
    assert_eq!(cuts(&barred), [3]);

    let vivid = (1.5, -60.0);
    assert_eq!(
        cuts(&lit(&shot(11, 6, 1.0), &[vivid, vivid, (0.0, 16.0), (0.0, 16.0), vivid, vivid])),
        [2, 4]
    );
}

#[test]
fn a_cut_is_found_after_a_plain_shot_whose_exposure_drifts() {
    let drifting =
        lit(&shot(12, 5, 0.0), &[60.0, 66.0, 72.0, 78.0, 84.0].map(|level| (0.15, level)));
    assert_eq!(cuts(&[drifting, shot(13, 2, 1.0)].concat()), [5]);
}

#[test]
fn tiny_frames_do_no_harm() {
    for (width, height) in [(1, 1), (3, 200), (300, 2), (17, 17)] {
        let frames = [1, 1, 2, 2].map(|seed| texture(width, height, seed));
        assert!(cuts(&frames).iter().all(|&frame| frame == 2));
    }
}

#[test]
fn the_real_clips_spliced_in_every_order_and_relit() {
    let clips: Option<Vec<_>> =
        CLIPS.iter().map(|clip| real(clip, &format!("trim=start_frame=60,{SMALL}"), 30)).collect();
    let Some(clips) = clips else { return };
    let (mut frames, mut expected) = (Vec::new(), Vec::new());
    for (first, second) in
        (0..6).flat_map(|first| (first + 1..6).map(move |second| (first, second)))
    {
        for (clip, start) in [(second, 5 * first), (first, 5 * second)] {
            expected.push(frames.len());
            frames.extend_from_slice(&clips[clip][start..start + 4]);
        }
    }
    assert_eq!(cuts(&frames), expected[1..]);
    for (clip, name) in clips.iter().zip(CLIPS) {
        assert_eq!(cuts(&lit(&clip[..24], &[FLASHES, FADES].concat())), [], "{name}");
    }
}

#[test]
fn the_cockatoos_fast_motion_is_not_a_cut() {
    if let Some(frames) = real("cockatoo_720p", SMALL, 280) {
        assert_eq!(cuts(&frames), []);
    }
}
