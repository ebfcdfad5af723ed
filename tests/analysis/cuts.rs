//! Every cut at its frame, and nothing else.

use macroblock::analysis::{AnalysisOptions, CutDetector};
use macroblock::{MotionOptions, PlaneBuf, Region, Sample};

use crate::frames::{
    CLIPS, analyzed, field, map, mixed, noisy, pasted, real, shot, texture, video,
};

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
    if let Some(frames) = real("cockatoo_720p", &format!("trim=start_frame=130,{SMALL}"), 50) {
        assert_eq!(cuts(&frames), []);
    }
}

/// Three shots, with cuts at frames 4 and 8.
#[test]
fn a_change_in_a_thing_the_size_of_a_ball_is_no_cut() {
    let scene = map(&texture(192, 120, 19), |v| (0.2 * v) as u8);
    let frames =
        [17, 17, 18].map(|seed| pasted(&scene, &noisy(&texture(20, 24, seed), 60.0, seed), 80, 40));
    assert_eq!(cuts(&frames), []);
}

fn three_shots() -> Vec<PlaneBuf> {
    [shot(20, 4, 1.5), shot(21, 4, 0.0), shot(22, 4, 3.0)].concat()
}

#[test]
fn what_stays_fixed_hides_no_cut() {
    let (frames, banner, surround) = (three_shots(), texture(192, 50, 23), texture(480, 360, 24));
    assert_eq!(
        cuts(&Vec::from_iter(frames.iter().map(|frame| pasted(frame, &banner, 0, 70)))),
        [4, 8]
    );
    assert_eq!(
        cuts(&Vec::from_iter(frames.iter().map(|frame| pasted(&surround, frame, 250, 30)))),
        [4, 8]
    );
}

#[test]
fn a_round_or_tiny_picture_on_black_has_its_cuts() {
    let black = PlaneBuf::new(192, 120).unwrap();
    let is_in_circle = |x: usize, y: usize| (x as f64 - 96.0).hypot(y as f64 - 60.0) < 36.0;
    let is_in_box = |x: usize, y: usize| (50..78).contains(&x) && (40..55).contains(&y);
    for is_shown in [is_in_circle, is_in_box] {
        let masked = |frame| mixed(&black, frame, |x, y| is_shown(x, y).into());
        assert_eq!(cuts(&Vec::from_iter(three_shots().iter().map(masked))), [4, 8]);
    }
}

#[test]
fn a_large_caption_that_appears_is_no_cut() {
    let scene = texture(192, 120, 27);
    let captioned = pasted(&scene, &map(&texture(192, 52, 28), |v| (0.3 * v) as u8), 0, 68);
    let frames = [vec![scene.clone(); 8], vec![captioned; 8], vec![scene; 2]].concat();
    let (pairs, shots) = analyzed(&video(&frames), &AnalysisOptions::new());
    assert!(shots.len() == 1 && pairs.iter().all(|pair| !pair.cut), "{shots:?}");
}

#[test]
fn a_frame_that_holds_both_shots_makes_one_cut() {
    let frames = three_shots();
    let mixes: [fn(usize, usize) -> f64; 3] = [|_, y| (y % 2) as f64, |_, _| 0.3, |_, _| 0.7];
    for mix in mixes {
        let found =
            cuts(&Vec::from_iter(frames.windows(2).map(|pair| mixed(&pair[0], &pair[1], mix))));
        assert!(matches!(found[..], [3 | 4, 7 | 8]), "{found:?}");
    }
}

#[test]
fn noise_repeats_and_an_unused_range_change_nothing() {
    let frames = three_shots();
    let dark = frames
        .iter()
        .zip(0..)
        .map(|(frame, seed)| noisy(&map(frame, |v| (0.2 * v + 16.0) as u8), 12.0, seed));
    assert_eq!(cuts(&Vec::from_iter(dark)), [4, 8]);
    let grey = PlaneBuf::from_fn(192, 120, |_, _| 30_u8).unwrap();
    assert_eq!(cuts(&Vec::from_iter((0..6).map(|seed| noisy(&grey, 25.0, seed)))), []);
    assert_eq!(cuts(&Vec::from_iter((0..24).map(|time| frames[time / 2].clone()))), [8, 16]);
    assert_eq!(
        cuts(&Vec::from_iter(frames.iter().map(|frame| map(frame, |v| (4.0 * v) as u16)))),
        [4, 8]
    );
}

#[test]
fn a_torn_frame_neither_makes_nor_hides_a_cut() {
    let grey = PlaneBuf::from_fn(192, 100, |_, _| 128_u8).unwrap();
    let band = PlaneBuf::from_fn(192, 60, |_, _| 200_u8).unwrap();
    for rest in [noisy(&grey, 127.0, 0), map(&grey, |_| 75), band, grey] {
        let mut frames = three_shots();
        for torn in [2, 7] {
            frames[torn] = pasted(&frames[torn], &rest, 0, 20);
        }
        assert_eq!(cuts(&frames), [4, 8]);
    }
}

#[test]
fn only_the_region_has_a_say() {
    let (left, right) = (three_shots(), [shot(25, 6, 1.0), shot(26, 6, 1.0)].concat());
    let wide = PlaneBuf::new(384, 120).unwrap();
    let both = left
        .iter()
        .zip(&right)
        .map(|(left, right)| pasted(&pasted(&wide, left, 0, 0), right, 192, 0));
    let frames = video(&Vec::from_iter(both));
    for (x, expected) in [(0, &[4, 8][..]), (192, &[6])] {
        let search = MotionOptions::new().with_region(Region::new(x, 0, 192, 120));
        let (pairs, shots) = analyzed(&frames, &AnalysisOptions::new().with_search(search));
        assert_eq!(
            Vec::from_iter(pairs.iter().filter(|pair| pair.cut).map(|pair| pair.frame)),
            expected
        );
        assert_eq!(Vec::from_iter(shots[1..].iter().map(|shot| shot.first)), expected);
    }
}
