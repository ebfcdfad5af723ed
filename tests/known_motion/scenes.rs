//! Parts of the picture move differently, and confidence tells which vectors are right.

use macroblock::{BackendKind, BlockMotion, MotionOptions, MotionVector, PlaneBuf, Preset};
use macroblock_testkit::landscape;

use crate::support::{exhaustive, noisy, search, share_right, view};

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
