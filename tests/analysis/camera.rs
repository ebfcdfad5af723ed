//! Camera motion against known shakes.

use macroblock::analysis::{CameraMotion, CameraPath};
use macroblock::frame::Ratio;
use macroblock::{BlockSize, MotionField, PlaneBuf, Sample, Subsampling};

use crate::frames::{
    CLIPS, engine, field, map, moved, noisy, pairs, pasted, random, real, texture, video,
};

fn measure<T: Sample>(current: &PlaneBuf<T>, previous: &PlaneBuf<T>) -> CameraMotion {
    CameraMotion::measure(&field(current, previous), &current.as_plane(), &previous.as_plane())
        .unwrap()
}

fn distance(found: &CameraMotion, truth: &CameraMotion) -> f64 {
    (found.dx - truth.dx).hypot(found.dy - truth.dy)
}

#[track_caller]
fn assert_near(found: &CameraMotion, truth: &CameraMotion, pixels: f64) {
    // At 100 pixels from the centre.
    let turn = (found.rotation - truth.rotation).to_radians().hypot(found.scale - truth.scale);
    assert!(distance(found, truth) <= pixels && 100.0 * turn <= pixels, "{found:?} {truth:?}");
}

/// Covers a quarter of `frame` with a part of `subject` that starts at `offset`.
fn cover_a_quarter(frame: &mut PlaneBuf, subject: &PlaneBuf, offset: usize) {
    let (width, height) = (frame.width(), frame.height());
    for (y, row) in frame.as_plane_mut().rows_mut().skip(height / 4).take(height / 2).enumerate() {
        row[width / 8..][..width / 2]
            .copy_from_slice(&subject.as_plane().row(y + 9)[offset..][..width / 2]);
    }
}

#[test]
fn real_frames_are_followed_to_a_twentieth_of_a_pixel() {
    let (subject, mut errors) = (texture(700, 360, 1), [Vec::new(), Vec::new()]);
    for (index, clip) in CLIPS.into_iter().enumerate() {
        let Some(source) = real(clip, "trim=start_frame=70", 1) else { return };
        let (width, height) = (source[0].width().min(960) - 96, source[0].height().min(540) - 96);
        let mut still = moved(&source[0], &CameraMotion::default(), width, height);
        cover_a_quarter(&mut still, &subject, 0);
        for trial in 0..4 {
            let [dx, dy, turn, zoom] = [0, 1, 2, 3].map(|n| random(100 * index + 4 * trial + n));
            // Plain shifts are the harder half: every vector rounds the same way.
            let wild = (trial % 2) as f64;
            let truth =
                CameraMotion::new(20.0 * dx, 20.0 * dy, wild * turn, 1.0 + wild * 0.02 * zoom);
            let mut shaken = moved(&source[0], &truth, width, height);
            cover_a_quarter(&mut shaken, &subject, 5 + 7 * trial);
            let found = measure(&shaken, &still);
            assert_near(&found, &truth, 0.3);
            errors[trial % 2].push(distance(&found, &truth));
        }
    }
    for (errors, kind) in errors.iter().zip(["plain shifts", "shifts with rotation and zoom"]) {
        let mean = errors.iter().sum::<f64>() / errors.len() as f64;
        println!(
            "{kind}: mean error {mean:.4} px, worst {:.4}",
            errors.iter().fold(0.0, |a, &b| b.max(a))
        );
        assert!(mean <= 0.05, "{kind}: {errors:?}");
    }
}

#[test]
fn signs_and_units_are_as_documented_at_any_depth_and_light() {
    let source = texture(400, 300, 2);
    let truth = CameraMotion::new(6.37, -3.62, 0.8, 1.015);
    let (before, after) =
        (moved(&source, &CameraMotion::default(), 320, 240), moved(&source, &truth, 320, 240));
    let found = measure(&after, &before);
    assert_near(&found, &truth, 0.03);
    assert!(found.confidence > 0.8 && found == measure(&after, &before));
    assert_near(&CameraMotion::from_field(&field(&after, &before)), &truth, 0.1);
    assert_near(&measure(&map(&after, |v| (0.9 * v + 16.0) as u8), &before), &truth, 0.03);
    let deep = |frame| map(frame, |v| (257.0 * v) as u16);
    assert_near(&measure(&deep(&after), &deep(&before)), &truth, 0.03);
}

#[test]
fn no_evidence_gives_no_confidence() {
    for (width, height) in [(1, 1), (7, 40), (160, 120)] {
        let flat = PlaneBuf::<u8>::new(width, height).unwrap();
        assert_eq!(measure(&flat, &flat), CameraMotion::default());
        let (first, second) = (texture(width, height, 3), texture(width, height, 4));
        assert_eq!(measure(&first, &second), CameraMotion::default());
        assert_eq!(CameraMotion::from_field(&field(&first, &second)), CameraMotion::default());
    }
    assert_eq!(CameraMotion::from_field(&MotionField::default()), CameraMotion::default());
    let (large, small) = (texture(32, 32, 0), texture(16, 16, 0));
    assert!(
        CameraMotion::measure(&field(&large, &large), &large.as_plane(), &small.as_plane())
            .is_err()
    );
}

#[test]
fn motions_compose_invert_and_move_pictures() {
    let (first, second) =
        (CameraMotion::new(5.0, -2.0, 1.5, 1.02), CameraMotion::new(-1.25, 4.0, -0.5, 0.99));
    assert_near(&first.then(&first.inverse()), &CameraMotion::default(), 1e-9);
    assert_near(&first.times(0.5).then(&first.times(0.5)), &first, 0.05);
    let start = texture(240, 180, 5);
    let end = [first, second].iter().fold(start.clone(), |frame, motion| {
        let field = motion.to_field(frame.as_plane().format().unwrap(), BlockSize::B4X4).unwrap();
        let mut next = frame.clone();
        engine()
            .predict(&frame.as_plane(), &field, Subsampling::Full, &mut next.as_plane_mut())
            .unwrap();
        next
    });
    assert_near(&measure(&end, &start), &first.then(&second), 0.05);
}

#[test]
fn unrelated_real_frames_give_no_motion() {
    let frames: Option<Vec<_>> = CLIPS.iter().map(|clip| real(clip, "scale=480:270", 1)).collect();
    let Some(frames) = frames.map(|frames| frames.concat()) else { return };
    for (first, second) in (0..6).flat_map(|first| (0..6).map(move |second| (first, second))) {
        let (current, previous) = (&frames[first], &frames[second]);
        let found =
            [measure(current, previous), CameraMotion::from_field(&field(current, previous))];
        assert_eq!(
            found == [CameraMotion::default(); 2],
            first != second,
            "{first} {second} {found:?}"
        );
    }
}

#[test]
fn a_subject_does_not_take_the_camera_across_a_faint_background() {
    let (faint, subject) =
        (map(&texture(400, 300, 6), |v| (100.0 + 0.04 * v) as u8), texture(130, 110, 7));
    for pan in [0.0, -3.0] {
        let frame = |time: usize| {
            let view =
                moved(&faint, &CameraMotion::new(pan * time as f64, 0.0, 0.0, 1.0), 320, 240);
            noisy(&pasted(&view, &subject, 60 + 11 * time, 70), 1.0, time)
        };
        let found = measure(&frame(1), &frame(0));
        assert_near(&found, &CameraMotion::new(pan, 0.0, 0.0, 1.0), 0.4);
        assert!(found.confidence > 0.15, "{found:?}");
    }
    let flat = map(&faint, |_| 100);
    let [before, after] = [60, 71].map(|x| pasted(&flat, &subject, x, 70));
    assert_eq!(measure(&after, &before), CameraMotion::default());
}

#[test]
fn a_slow_pan_is_followed() {
    let source = texture(240, 180, 8);
    let [before, after] =
        [0.0, 0.1].map(|dx| moved(&source, &CameraMotion::new(dx, 0.0, 0.0, 1.0), 200, 150));
    assert_near(&measure(&after, &before), &CameraMotion::new(0.1, 0.0, 0.0, 1.0), 0.03);
}

#[test]
fn wide_pixels_turn_as_they_are_shown_and_the_matrix_follows_them() {
    let (source, truth) = (texture(400, 300, 9), CameraMotion::new(4.0, 1.0, 2.0, 1.01));
    let squeezed = [CameraMotion::default(), truth].map(|motion| {
        let shown = moved(&source, &motion, 320, 180);
        let samples = shown.data().chunks(2).map(|pair| pair[0].midpoint(pair[1]));
        PlaneBuf::from_vec(samples.collect(), 160, 180).unwrap()
    });
    let mut frames = video(&squeezed);
    for frame in &mut frames {
        let mut layout = *frame.layout();
        layout.aspect = Ratio::new(2, 1);
        frame.set_layout(layout).unwrap();
    }
    let found = pairs(&frames)[0].camera;
    assert_near(&found, &CameraMotion::new(2.0, 1.0, 2.0, 1.01), 0.06);
    assert_near(&found.then(&found.inverse()), &CameraMotion::default(), 1e-9);

    // The first pixel is 159 to the left of the centre on the display, and 89.5 above it.
    let ((sin, cos), [[.., x], [.., y]]) = (2.0_f64.to_radians().sin_cos(), found.matrix(160, 180));
    let shown = (1.01 * (89.5 * sin - 159.0 * cos) + 4.0, 1.01 * (-159.0 * sin - 89.5 * cos) + 1.0);
    assert!((x - 79.5 - shown.0 / 2.0).hypot(y - 89.5 - shown.1) < 0.15, "{x} {y}");
}

#[test]
fn repeated_frames_are_not_shake() {
    let shake = |speeds: &[f64]| {
        let mut path = CameraPath::new();
        speeds.iter().for_each(|&dx| path.add(&CameraMotion::new(dx, 0.0, 0.0, 1.0)));
        assert_eq!(path.travel().dx, speeds.iter().sum::<f64>());
        path.shake()
    };
    assert_eq!(shake(&[0.0, 0.0, 6.0, 0.0, 0.0, 6.0, 0.0, 0.0, 6.0]), 0.0);
    assert_eq!(shake(&[3.0, 3.0, 0.0, 3.0, 3.0, 0.0, 0.0, 9.0, 3.0]), 0.0);
    assert_eq!(shake(&[2.0, -2.0, 2.0]), 4.0);
    assert!(shake(&[2.0, 0.0, -2.0, 0.0, 2.0]) > 3.0);
}
