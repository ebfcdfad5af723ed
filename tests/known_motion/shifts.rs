//! The whole picture moves by one vector.

use macroblock::{
    BackendKind, BlockSize, MotionField, MotionOptions, MotionVector, PlaneBuf, Subpel,
};
use macroblock_testkit::landscape;

use crate::support::{PRESETS, engine, exhaustive, search, share_right, view};

#[test]
fn exhaustive_search_finds_a_shift_with_its_sign() {
    let size = (128, 128);
    for block in
        [BlockSize::B8X8, BlockSize::B16X8, BlockSize::B16X16, BlockSize::B32X32, BlockSize::B64X64]
    {
        for vector in [(20, -12), (-24, 24)] {
            let options = exhaustive().with_block(block).with_range(6);
            let field =
                search(BackendKind::Scalar, &view(size, vector), &view(size, (0, 0)), &options);
            assert_eq!(share_right(&field, vector, 0), 1.0, "{block} {vector:?}");
        }
    }
}

#[test]
fn refinement_finds_every_fraction() {
    let (size, reference) = ((64, 64), view((64, 64), (0, 0)));
    for vector in (0..16).map(|fraction| (4 + fraction % 4, -8 + fraction / 4)) {
        for options in
            [exhaustive().with_range(3).with_subpel(Subpel::Quarter), MotionOptions::new()]
        {
            let field = search(BackendKind::Scalar, &view(size, vector), &reference, &options);
            assert!(share_right(&field, vector, 0) > 0.7, "{vector:?}: {:?}", field.vectors());
            assert_eq!(share_right(&field, vector, 1), 1.0, "{vector:?}: {:?}", field.vectors());
        }
    }
}

#[test]
fn a_shift_by_whole_pixels_is_found_exactly() {
    let size = (160, 96);
    // Its finest detail is a pixel wide, which the half-size level cannot show.
    let sharp = |(dx, dy): (i32, i32)| {
        let at = |x: i32, y: i32| landscape(12 * (x + dx), 12 * (y + dy));
        PlaneBuf::from_fn(size.0, size.1, |x, y| at(x as i32, y as i32)).unwrap()
    };
    let reference = sharp((0, 0));
    for block in [BlockSize::B16X16, BlockSize::B8X8] {
        for (dx, dy) in [(-3, -1), (1, 3), (13, -5), (-7, 4), (2, -1)] {
            let options = MotionOptions::new().with_block(block);
            let field = search(BackendKind::Cpu, &sharp((dx, dy)), &reference, &options);
            assert_eq!(share_right(&field, (4 * dx, 4 * dy), 0), 1.0, "{block} ({dx}, {dy})");
        }
    }
}

#[test]
fn vectors_keep_to_the_precision_and_the_range() {
    let (current, reference) = (view((96, 64), (37, -21)), view((96, 64), (0, 0)));
    for preset in PRESETS {
        for subpel in [Subpel::Whole, Subpel::Half] {
            let options =
                MotionOptions::new().with_preset(preset).with_subpel(subpel).with_range(7);
            let field = search(BackendKind::Cpu, &current, &reference, &options);
            let components: Vec<_> =
                field.vectors().iter().flat_map(|v| [v.x, v.y]).map(i32::from).collect();
            assert!(
                components.iter().all(|v| v % subpel.step() == 0 && v.abs() <= 28),
                "{components:?}"
            );
        }
    }
}

#[test]
fn the_default_search_follows_long_motion_at_1080p() {
    let (size, reference) = ((1920, 1080), view((1920, 1080), (0, 0)));
    for vector in [(4 * 128, -4 * 128), (-4 * 200 + 1, 4 * 37 + 2)] {
        let current = view(size, vector);
        for preset in PRESETS {
            let field = search(
                BackendKind::Cpu,
                &current,
                &reference,
                &MotionOptions::new().with_preset(preset),
            );
            let share = share_right(&field, vector, 1);
            assert!(share > 0.97, "{preset:?} {vector:?}: {share}");
        }
    }
}

#[test]
fn slow_motion_of_slanted_edges_is_predicted_as_well_as_by_the_best_fraction() {
    let frame = |(dx, dy): (i32, i32)| {
        let at = |x: i32, y: i32| landscape(x + y, (x - y) / 4);
        PlaneBuf::from_fn(320, 192, |x, y| at(4 * x as i32 + dx, 4 * y as i32 + dy)).unwrap()
    };
    let total = |field: MotionField| f64::from(field.costs().iter().sum::<u32>());
    for vector in [(3, -2), (1, 2), (-2, -3)] {
        let (current, reference) = (frame(vector), frame((0, 0)));
        let (planes, mut best) =
            ((current.as_plane(), reference.as_plane()), MotionField::default());
        let truth = [MotionVector::new(vector.0 as i16, vector.1 as i16); 20 * 12];
        let around = exhaustive().with_range(0).with_subpel(Subpel::Quarter);
        engine(BackendKind::Cpu)
            .estimate_motion_into(&planes.0, &planes.1, &around, Some(&truth), &mut best)
            .unwrap();
        let found = search(BackendKind::Cpu, &current, &reference, &MotionOptions::new());
        let ratio = total(found) / total(best);
        assert!(ratio < 1.25, "{vector:?}: {ratio}");
    }
}

#[test]
fn deep_samples_may_use_any_part_of_their_range() {
    let (size, vector) = ((480, 272), (-4 * 45, 4 * 21 + 2));
    for (gain, offset) in [(257, 0), (4, 0), (1, 0), (2, 30_000)] {
        let [current, reference] = [vector, (0, 0)].map(|vector| {
            let bytes = view(size, vector);
            let deep = |x: usize, y: usize| match (x % 100, y % 60) {
                (7, 4) => u16::MAX,
                _ => offset + gain * u16::from(bytes.as_plane().row(y)[x]),
            };
            PlaneBuf::from_fn(size.0, size.1, deep).unwrap()
        });
        let field = search(BackendKind::Cpu, &current, &reference, &MotionOptions::new());
        let trusted = field.blocks().filter(|block| block.confidence > 0.5).count();
        let share = share_right(&field, vector, 1);
        assert!(share > 0.85 && trusted > field.grid().len() / 2, "{gain}: {share}, {trusted}");
    }
}

#[test]
fn deep_samples_move_as_their_top_bits_do() {
    let deep = |plane: &PlaneBuf| {
        PlaneBuf::from_fn(160, 96, |x, y| u16::from(plane.data()[160 * y + x]) << 2).unwrap()
    };
    let (current, reference) = (deep(&view((160, 96), (-70, 33))), deep(&view((160, 96), (0, 0))));
    let [current, reference] =
        [&current, &reference].map(|plane| plane.as_plane().with_bit_depth(10).unwrap());
    let field = engine(BackendKind::Scalar)
        .estimate_motion(&current, &reference, &MotionOptions::new())
        .unwrap();
    assert!(share_right(&field, (-70, 33), 1) > 0.95);
}

#[test]
fn flat_and_identical_frames_give_zero_vectors() {
    let flat = |level: u8| PlaneBuf::from_fn(70, 37, |_, _| level).unwrap();
    let textured = view((70, 37), (0, 0));
    let pyramids = PRESETS.map(|preset| MotionOptions::new().with_preset(preset));
    for options in pyramids.into_iter().chain([exhaustive().with_subpel(Subpel::Quarter)]) {
        for (current, reference) in
            [(&flat(16), &flat(16)), (&flat(0), &flat(255)), (&textured, &textured)]
        {
            let field = search(BackendKind::Scalar, current, reference, &options);
            assert_eq!(field.vectors(), [MotionVector::ZERO; 5 * 3], "{options:?}");
        }
    }
}

#[test]
fn predictors_carry_both_searches_past_their_reach() {
    let (size, vector) = ((2000, 16), MotionVector::new(4 * 900, 0));
    let (current, reference) = (view(size, (4 * 900, 0)), view(size, (0, 0)));
    for (options, near) in [(exhaustive().with_range(4), 4 * 897), (MotionOptions::new(), 4 * 900)]
    {
        let (predictors, mut field) = ([MotionVector::new(near, 0); 125], MotionField::default());
        let (engine, planes) =
            (engine(BackendKind::Cpu), (current.as_plane(), reference.as_plane()));
        engine
            .estimate_motion_into(&planes.0, &planes.1, &options, Some(&predictors), &mut field)
            .unwrap();
        assert_eq!(field.vectors()[..60], [vector; 60]);
        engine.estimate_motion_into(&planes.0, &planes.1, &options, None, &mut field).unwrap();
        assert!(!field.vectors().contains(&vector), "the predictors outlived their call");
    }
}
