//! Searches of generated scenes whose motion is known, and of costs worked out by hand.
//!
//! Small scenes run on `scalar`. Large ones run on `cpu`, which the conformance cases tie to it.

use macroblock::{
    BackendKind, BlockMotion, BlockSize, Engine, Metric, MotionField, MotionOptions, MotionVector,
    PlaneBuf, Preset, Region, Sample, Search, Subpel, Subsampling,
};
use macroblock_testkit::landscape;

const PRESETS: [Preset; 3] = [Preset::Fast, Preset::Balanced, Preset::Accurate];

fn engine(backend: BackendKind) -> Engine {
    Engine::builder().require(backend).build().unwrap()
}

fn exhaustive() -> MotionOptions {
    MotionOptions::new().with_search(Search::Exhaustive)
}

fn search<T: Sample>(
    on: BackendKind,
    current: &PlaneBuf<T>,
    reference: &PlaneBuf<T>,
    options: &MotionOptions,
) -> MotionField {
    engine(on).estimate_motion(&current.as_plane(), &reference.as_plane(), options).unwrap()
}

/// The landscape, seen from `vector` quarter pixels further on.
fn view((width, height): (usize, usize), vector: (i32, i32)) -> PlaneBuf {
    PlaneBuf::from_fn(width, height, |x, y| {
        landscape(4 * x as i32 + vector.0, 4 * y as i32 + vector.1)
    })
    .unwrap()
}

/// The share of the blocks whose match is in the frame that are within `slack` of `vector`.
fn share_right(field: &MotionField, vector: (i32, i32), slack: i32) -> f64 {
    let format = field.format().unwrap();
    let within = |at: usize, side: usize, by: i32, size: usize| {
        4 * at as i32 + by >= 0 && 4 * (at + side) as i32 + by <= 4 * size as i32
    };
    let visible: Vec<_> = field
        .blocks()
        .filter(|block| within(block.region.x, block.region.width, vector.0.min(0), format.width()))
        .filter(|block| within(block.region.x, block.region.width, vector.0.max(0), format.width()))
        .filter(|block| within(block.region.y, block.region.height, vector.1, format.height()))
        .collect();
    assert!(!visible.is_empty());
    let error = |found: MotionVector| {
        (i32::from(found.x) - vector.0).abs().max((i32::from(found.y) - vector.1).abs())
    };
    visible.iter().filter(|block| error(block.vector) <= slack).count() as f64
        / visible.len() as f64
}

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
fn a_small_fast_object_keeps_its_own_vector() {
    let background = view((960, 544), (0, 0));
    let with_balls = |offset: (i32, i32)| {
        let mut frame = background.clone();
        for ball in 0..12 {
            let center = (130 + ball % 4 * 227 + offset.0, 100 + ball / 4 * 165 + offset.1);
            for (x, y) in (0..48 * 48)
                .map(|i| (i % 48 - 24, i / 48 - 24))
                .filter(|(x, y)| x * x + y * y < 24 * 24)
            {
                let at = (center.1 + y) * 960 + center.0 + x;
                frame.data_mut()[at as usize] =
                    landscape(8 * x + 9000 * (ball + 1), 8 * y) / 2 + 128;
            }
        }
        frame
    };
    let current = with_balls((0, 0));
    for offset in [(27, -18), (-45, 30)] {
        let field = search(BackendKind::Cpu, &current, &with_balls(offset), &MotionOptions::new());
        let vector_at = |x: usize, y: usize| field.get(x / 16, y / 16).unwrap().vector;
        let expected = MotionVector::new(4 * offset.0 as i16, 4 * offset.1 as i16);
        let kept = (0..12)
            .filter(|ball| vector_at(130 + ball % 4 * 227, 100 + ball / 4 * 165) == expected)
            .count();
        assert!(kept >= 10, "{offset:?}: {kept} of 12 balls");
        assert_eq!(vector_at(20, 20), MotionVector::ZERO);
    }
}

#[test]
fn a_flat_patch_moves_with_its_surroundings_and_is_not_trusted() {
    let frame = |shift: i32| {
        let flat = |x: i32, y: i32| (200..360).contains(&x) && (100..260).contains(&y);
        let at = |x: i32, y: i32| if flat(x, y) { 90 } else { landscape(4 * x, 4 * y) };
        PlaneBuf::from_fn(640, 368, |x, y| at(x as i32 + shift, y as i32)).unwrap()
    };
    let field = search(BackendKind::Cpu, &frame(9), &frame(0), &MotionOptions::new());
    assert!(share_right(&field, (36, 0), 8) > 0.99);
    assert_eq!(field.get(17, 11).unwrap().confidence, 0.0);
    assert!(field.get(5, 5).unwrap().confidence > 0.8);
}

/// Adds nearly normal noise of deviation `sigma`, which is different for each `seed`.
fn noisy(plane: &PlaneBuf, sigma: f32, mut seed: u64) -> PlaneBuf {
    let mut uniform = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    PlaneBuf::from_fn(plane.width(), plane.height(), |x, y| {
        let sample = f32::from(plane.as_plane().row(y)[x]);
        (sample + sigma * (uniform() + uniform() + uniform())).round() as u8
    })
    .unwrap()
}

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
fn a_still_block_that_matches_badly_is_not_trusted() {
    // Across a cut, a few sharp blocks lie among smooth ones, and no vector matches them.
    let sharp = |x: i32, y: i32| landscape(if x / 32 % 4 == 0 { 40 * x } else { x }, 4 * y);
    let current = PlaneBuf::from_fn(320, 192, |x, y| sharp(x as i32, y as i32)).unwrap();
    let flat = PlaneBuf::from_fn(320, 192, |_, _| 128).unwrap();
    let field = search(BackendKind::Cpu, &current, &flat, &MotionOptions::new());
    let is_bad =
        |block: &BlockMotion| block.vector == MotionVector::ZERO && block.cost > block.texture;
    assert!(field.blocks().filter(is_bad).count() > field.grid().len() / 2);
    assert_eq!(field.blocks().filter(is_bad).find(|block| block.confidence > 0.5), None);
}

#[test]
fn motion_under_a_pixel_survives_noise() {
    let (current, reference) = (view((320, 192), (2, -2)), view((320, 192), (0, 0)));
    let (current, reference) = (noisy(&current, 3.0, 1), noisy(&reference, 3.0, 2));
    let field = search(BackendKind::Cpu, &current, &reference, &MotionOptions::new());
    assert!(share_right(&field, (2, -2), 1) > 0.95, "{:?}", field.vectors());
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
fn a_zoom_is_followed_out_of_the_frame_and_trusted_only_inside_it() {
    let truth = |x: i32, y: i32| ((x - 320) / 2, (y - 184) / 2);
    let zoomed = |x: usize, y: usize| {
        let (dx, dy) = truth(x as i32, y as i32);
        landscape(4 * x as i32 + dx, 4 * y as i32 + dy)
    };
    let (current, reference) =
        (PlaneBuf::from_fn(640, 368, zoomed).unwrap(), view((640, 368), (0, 0)));
    let field = search(BackendKind::Cpu, &current, &reference, &MotionOptions::new());
    let (mut hidden_errors, mut trusted) = (Vec::new(), 0);
    for block in field.blocks() {
        let (x, y) = (block.center().0 as i32, block.center().1 as i32);
        let ((dx, dy), found) = (truth(x, y), block.vector.to_pixels());
        let error = (found.0 - dx as f32 / 4.0).hypot(found.1 - dy as f32 / 4.0);
        if !(-4..644).contains(&(x + dx / 4)) || !(-4..372).contains(&(y + dy / 4)) {
            hidden_errors.push(error);
            assert_eq!(block.confidence, 0.0, "{block:?}");
        } else if block.confidence > 0.5 {
            trusted += 1;
            assert!(error < 3.0, "{block:?}");
        }
    }
    let mean = hidden_errors.iter().sum::<f32>() / hidden_errors.len() as f32;
    assert!(mean < 4.0 && trusted > field.grid().len() / 2, "{mean} px, {trusted} trusted");
}

/// A guard on the figures of the quality benchmarks, from a scene that needs no files.
#[test]
fn large_motion_of_layers_is_accurate_and_confidence_tells_where() {
    // The camera pans and zooms, three objects cross it, and the light changes.
    let objects = [((150, 90), (132, -46)), ((420, 120), (-170, 30)), ((300, 270), (58, 81))];
    let object_at = |x: i32, y: i32, moved: i32| {
        (1..).zip(objects).find(|(_, (center, vector))| {
            let (x, y) = (x - moved * vector.0 - 4 * center.0, y - moved * vector.1 - 4 * center.1);
            x.abs() < 4 * 56 && y.abs() < 4 * 40
        })
    };
    let ground = |x: i32, y: i32| ((x - 4 * 280) / 16 + 130, (y - 4 * 150) / 24 - 40);
    let truth = |x, y| object_at(x, y, 0).map_or(ground(x, y), |(_, (_, vector))| vector);
    let frame = |moved: i32, seed| {
        let sample = |x: i32, y: i32| match object_at(x, y, moved) {
            Some((n, (_, (dx, dy)))) => landscape(x - moved * dx + 9000 * n, y - moved * dy),
            None if moved == 1 => landscape(x, y),
            None => landscape(x + ground(x, y).0, y + ground(x, y).1),
        };
        let lit =
            |x: usize, y: usize| sample(4 * x as i32, 4 * y as i32).saturating_add(moved as u8);
        noisy(&PlaneBuf::from_fn(640, 368, lit).unwrap(), 0.5, seed)
    };
    let (current, reference) = (frame(0, 1), frame(1, 2));
    for (preset, most_error) in [(Preset::Balanced, 1.6), (Preset::Accurate, 1.5)] {
        let options = MotionOptions::new().with_preset(preset);
        let field = search(BackendKind::Cpu, &current, &reference, &options);
        let (mut total, mut right, mut trusted, mut both) = (0.0, 0, 0, 0);
        for block in field.blocks() {
            let (dx, dy) = truth(4 * block.center().0 as i32, 4 * block.center().1 as i32);
            let (x, y) = block.vector.to_pixels();
            let error = (x - dx as f32 / 4.0).hypot(y - dy as f32 / 4.0);
            let (is_right, is_trusted) = (error <= 3.0, block.confidence > 0.5);
            total += error;
            right += usize::from(is_right);
            trusted += usize::from(is_trusted);
            both += usize::from(is_right && is_trusted);
        }
        let error = total / field.grid().len() as f32;
        let figures =
            format!("{preset:?}: {error} px, {right} right, {trusted} trusted, {both} both");
        assert!(error < most_error && 10 * both >= 9 * trusted && 2 * both >= right, "{figures}");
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
fn ties_go_to_the_shortest_vector_then_up_then_left() {
    let board =
        |phase: usize| PlaneBuf::from_fn(48, 48, |x, y| ((x + y + phase) % 2 * 200) as u8).unwrap();
    let stripes =
        |phase: usize| PlaneBuf::from_fn(48, 48, |x, _| ((x + phase) % 2 * 200) as u8).unwrap();
    let middle = |current, reference| {
        search(BackendKind::Scalar, &current, &reference, &exhaustive().with_range(3)).vectors()[4]
    };
    assert_eq!(middle(board(1), board(0)), MotionVector::new(0, -4));
    assert_eq!(middle(stripes(1), stripes(0)), MotionVector::new(-4, 0));
}

#[test]
fn costs_do_not_overflow_and_edge_blocks_are_scored_whole() {
    let flat = |level: u16| PlaneBuf::from_fn(65, 1, |_, _| level).unwrap();
    let options = exhaustive().with_block(BlockSize::B64X64).with_range(1).with_lambda(16_383);
    for (metric, cost) in [(Metric::Sad, 4096 * 65_535), (Metric::Satd, 2048 * 65_535)] {
        let field = search(
            BackendKind::Scalar,
            &flat(0),
            &flat(65_535),
            &options.clone().with_metric(metric),
        );
        assert_eq!((field.costs(), field.zero_costs()), (&[cost; 2][..], &[cost; 2][..]));
    }
}

#[test]
fn one_bright_sample_has_the_expected_measures() {
    let spike = PlaneBuf::from_fn(8, 8, |x, y| if (x, y) == (2, 5) { 10_u8 } else { 0 }).unwrap();
    let (black, options) = (PlaneBuf::new(8, 8).unwrap(), exhaustive().with_block(BlockSize::B8X8));
    let sad = search(BackendKind::Scalar, &spike, &black, &options);
    assert_eq!((sad.costs(), sad.textures()), (&[10][..], &[40][..]));
    // The spike spreads over all sixteen coefficients of its tile.
    assert_eq!(
        search(BackendKind::Scalar, &spike, &black, &options.with_metric(Metric::Satd)).costs(),
        [80]
    );
}

#[test]
fn lambda_trades_cost_against_the_bits_of_the_vector() {
    // A move of one pixel costs 7 + 1 bits against 1 + 1, and saves a cost of 2 * 30.
    let dot = |at: usize| {
        PlaneBuf::from_fn(16, 16, |x, y| if (x, y) == (at, 8) { 30_u8 } else { 0 }).unwrap()
    };
    let found = |lambda: u32| {
        let field = search(
            BackendKind::Scalar,
            &dot(7),
            &dot(8),
            &exhaustive().with_range(1).with_lambda(lambda),
        );
        (field.vectors()[0], field.costs()[0])
    };
    assert_eq!(found(9), (MotionVector::new(4, 0), 0));
    assert_eq!(found(10), (MotionVector::ZERO, 60));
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
fn a_region_gives_its_part_of_the_whole_field() {
    let (current, reference) = (view((100, 80), (9, 14)), view((100, 80), (0, 0)));
    let whole = search(BackendKind::Scalar, &current, &reference, &exhaustive().with_range(4));
    let options = exhaustive().with_range(4).with_region(Region::new(30, 17, 20, 40));
    let part = search(BackendKind::Scalar, &current, &reference, &options);
    assert_eq!(part.grid().region(), Region::new(16, 16, 48, 48));
    for block in part.blocks() {
        // Confidence also depends on the rest of the field.
        let mut expected = whole.get(block.region.x / 16, block.region.y / 16).unwrap();
        expected.confidence = block.confidence;
        assert_eq!(block, expected);
    }
}

#[test]
fn partitions_equal_separate_searches() {
    let (current, reference) = (view((64, 48), (9, 14)), view((64, 48), (0, 0)));
    let options = exhaustive().with_range(5).with_subpel(Subpel::Quarter).with_lambda(2);
    let found = engine(BackendKind::Cpu)
        .estimate_partitions(&current.as_plane(), &reference.as_plane(), &options)
        .unwrap();
    for field in [found.p16x16, found.p16x8, found.p8x16, found.p8x8] {
        let options = options.clone().with_block(field.grid().block);
        assert_eq!(field, search(BackendKind::Scalar, &current, &reference, &options));
    }
}

#[test]
fn the_consistency_check_marks_what_the_reference_does_not_show() {
    let (size, reference) = ((320, 192), view((320, 192), (0, 0)));
    let at = |x: usize, y: usize| match (128..192).contains(&x) && (64..128).contains(&y) {
        true => landscape(4 * x as i32 + 50_000, 4 * y as i32),
        false => landscape(4 * x as i32 + 20, 4 * y as i32),
    };
    let current = PlaneBuf::from_fn(size.0, size.1, at).unwrap();
    let field =
        search(BackendKind::Cpu, &current, &reference, &exhaustive().with_consistency_check(true));
    assert_eq!(field.get(3, 3).unwrap().inconsistency, Some(0));
    let patch = (0..16).map(|i| field.get(8 + i % 4, 4 + i / 4).unwrap());
    assert!(
        patch.filter(|block| block.inconsistency > Some(8) && block.confidence < 0.2).count() >= 10
    );
    assert_eq!(
        search(BackendKind::Cpu, &current, &reference, &exhaustive()).inconsistencies(),
        None
    );
}

#[test]
fn the_residual_adds_up_to_the_reported_costs() {
    let (current, reference) = (view((96, 64), (13, -7)), view((96, 64), (0, 0)));
    let field = search(BackendKind::Scalar, &current, &reference, &MotionOptions::new());
    let (mut residual, planes) =
        (PlaneBuf::new(96, 64).unwrap(), (current.as_plane(), reference.as_plane()));
    engine(BackendKind::Scalar)
        .residual(&planes.0, &planes.1, &field, Subsampling::Full, &mut residual.as_plane_mut())
        .unwrap();
    let total: u32 = residual.data().iter().map(|value| u32::from(value.unsigned_abs())).sum();
    assert_eq!(total, field.costs().iter().sum());
}

#[test]
fn chroma_moves_in_eighths() {
    let luma = PlaneBuf::<u8>::new(8, 8).unwrap().as_plane().format().unwrap();
    let field =
        MotionField::from_vectors(luma, BlockSize::B8X8, vec![MotionVector::new(3, 8)]).unwrap();
    let (chroma, mut moved) =
        (PlaneBuf::from_fn(4, 4, |x, y| (16 * x + y) as u8).unwrap(), PlaneBuf::new(4, 4).unwrap());
    engine(BackendKind::Scalar)
        .predict(&chroma.as_plane(), &field, Subsampling::Chroma420, &mut moved.as_plane_mut())
        .unwrap();
    assert_eq!(moved.as_plane().row(0), [7, 23, 39, 49]);
}
