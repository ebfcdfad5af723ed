//! Noise is not taken for motion, and does not hide it.

use macroblock::{BackendKind, Metric, MotionOptions, MotionVector, PlaneBuf, Search};
use macroblock_testkit::landscape;

use crate::support::{PRESETS, exhaustive, noisy, search, share_right, view};

#[test]
fn noise_is_measured_and_is_not_motion() {
    // The sky is flat, and the ground has little more contrast than the noise.
    let dusk = |x, y| if y < 96 { 60 } else { 50 + landscape(4 * x as i32, 4 * y as i32) / 8 };
    let scene = PlaneBuf::from_fn(320, 192, dusk).unwrap();
    for sigma in [2.0, 6.0] {
        let (current, reference) = (noisy(&scene, sigma, 1), noisy(&scene, sigma, 2));
        let presets = PRESETS.map(|preset| MotionOptions::new().with_preset(preset));
        for options in
            presets.into_iter().chain([exhaustive().with_metric(Metric::Satd).with_range(2)])
        {
            let field = search(BackendKind::Cpu, &current, &reference, &options);
            assert!((field.noise() / sigma - 1.0).abs() < 0.15, "{sigma}: {}", field.noise());
            let moving = || field.blocks().filter(|block| block.vector != MotionVector::ZERO);
            let is_short = |MotionVector { x, y }| x.abs().max(y.abs()) <= 4;
            assert!(moving().all(|block| is_short(block.vector) || block.confidence < 0.5));
            if options.search() == Search::Pyramid {
                assert_eq!(moving().count(), 0, "{options:?}");
                assert_eq!(field.costs(), field.zero_costs());
            }
        }
    }
    assert_eq!(search(BackendKind::Cpu, &scene, &scene, &MotionOptions::new()).noise(), 0.0);
}

#[test]
fn a_blank_noisy_picture_does_not_move_into_the_margin() {
    let blank = PlaneBuf::from_fn(640, 368, |_, _| 60).unwrap();
    for (sigma, seed) in [(2.0, 1), (2.0, 3), (5.0, 5), (10.0, 7)] {
        let (current, reference) = (noisy(&blank, sigma, seed), noisy(&blank, sigma, seed + 1));
        let field = search(BackendKind::Cpu, &current, &reference, &MotionOptions::new());
        let moving = field.vectors().iter().filter(|&&vector| vector != MotionVector::ZERO);
        assert_eq!(moving.count(), 0, "sigma {sigma}");
    }
}

#[test]
fn motion_under_a_pixel_survives_noise() {
    let (current, reference) = (view((320, 192), (2, -2)), view((320, 192), (0, 0)));
    let (current, reference) = (noisy(&current, 3.0, 1), noisy(&reference, 3.0, 2));
    let field = search(BackendKind::Cpu, &current, &reference, &MotionOptions::new());
    assert!(share_right(&field, (2, -2), 1) > 0.95, "{:?}", field.vectors());
}
