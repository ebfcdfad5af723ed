//! Camera motion against known shakes.

use macroblock::analysis::CameraMotion;
use macroblock::{BlockSize, MotionField, PlaneBuf, Sample, Subsampling};

use crate::frames::{CLIPS, engine, field, map, moved, random, real, texture};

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
        let unrelated = measure(&texture(width, height, 3), &texture(width, height, 4));
        assert!(
            unrelated.confidence < 0.3 && (unrelated.dx + unrelated.scale).is_finite(),
            "{unrelated:?}"
        );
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
