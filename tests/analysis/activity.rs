//! What moves by itself is found, and nothing else.

use macroblock::analysis::{AnalysisOptions, Analyzer};
use macroblock::{MotionOptions, PlaneBuf, Region};

use crate::frames::{analyzed, engine, map, noisy, pairs, pasted, real, shot, texture, video};

/// `subject` crosses the frames from (40, 50), at 5 pixels a frame.
fn crossed(frames: &[PlaneBuf], subject: &PlaneBuf) -> Vec<PlaneBuf> {
    frames.iter().zip(0..).map(|(frame, time)| pasted(frame, subject, 40 + 5 * time, 50)).collect()
}

/// Checks that `found` is the subject's place, give or take its step and a cell or two.
#[track_caller]
fn assert_boxes(found: &[Region], time: u64) {
    let [Region { x, y, width, height, .. }] = *found else { panic!("{found:?}") };
    let left = 40 + 5 * time as usize;
    let sides = [(x, left), (x + width, left + 48), (y, 50), (y + height, 82)];
    assert!(sides.iter().all(|&(found, truth)| found.abs_diff(truth) <= 12), "{found:?} at {time}");
}

#[test]
fn a_subject_is_boxed_whatever_the_camera_does() {
    let plain = PlaneBuf::from_fn(48, 32, |_, _| 250_u8).unwrap();
    for (pan, subject) in [(0.0, &plain), (0.0, &texture(48, 32, 2)), (-2.3, &texture(48, 32, 2))] {
        for pair in pairs(&video(&crossed(&shot(1, 4, pan), subject))) {
            assert_boxes(&pair.activity.boxes, pair.frame);
            // It covers a fifteenth of the frame.
            assert!((0.05..0.12).contains(&pair.activity.moving), "{pair:?}");
        }
    }
}

#[test]
fn noise_light_pans_and_graphics_are_still() {
    let (frames, banner) = (shot(3, 5, 2.7), texture(192, 30, 4));
    type Change<'a> = &'a dyn Fn(&PlaneBuf, usize) -> PlaneBuf;
    let changes: [Change<'_>; 3] = [
        &|frame, time| noisy(frame, 25.0, time),
        &|frame, time| map(frame, |v| if time % 2 == 0 { v } else { 0.7 * v + 50.0 } as u8),
        &|frame, _| pasted(frame, &banner, 0, 90),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let changed = frames.iter().zip(0..).map(|(frame, time)| change(frame, time));
        for pair in pairs(&video(&Vec::from_iter(changed))) {
            assert_eq!(pair.activity, Default::default(), "change {index}: {pair:?}");
        }
    }
}

#[test]
fn a_region_limits_the_boxes_and_leaves_them_in_the_frames_pixels() {
    let frames = video(&crossed(&shot(5, 2, 0.0), &texture(48, 32, 6)));
    let boxes = |region| {
        let options = AnalysisOptions::new().with_search(MotionOptions::new().with_region(region));
        analyzed(&frames, &options).0.remove(0).activity.boxes
    };
    assert_boxes(&boxes(Region::new(20, 16, 150, 100)), 1);
    assert_eq!(boxes(Region::new(112, 0, 80, 120)), []);
}

#[test]
fn the_heatmap_is_hot_along_the_way_and_has_a_legend() {
    let (ground, subject) = (texture(320, 180, 7), texture(48, 32, 8));
    let mut analyzer = Analyzer::new(&engine(), &AnalysisOptions::new());
    assert!(analyzer.heatmap().is_none());
    for frame in video(&crossed(&vec![ground; 5], &subject)) {
        analyzer.push(&frame).unwrap();
    }
    let heatmap = analyzer.heatmap().unwrap();
    assert!(heatmap.at(74, 66) > 0.9 && heatmap.at(200, 66) == 0.0 && heatmap.at(999, 0) == 0.0);
    let picture = heatmap.paint().unwrap();
    let red = |x: usize, y: usize| picture.pixels()[y * 320 + x][0];
    assert!(red(74, 66) > 200 && red(200, 66) < 110);
    assert!((150..175).any(|y| (10..150).any(|x| red(x, y) > 250)));
}

#[test]
fn a_real_car_is_one_box_and_leaves_the_camera_where_it_is() {
    let Some(frames) = real("car_detection", "trim=start_frame=78", 6) else { return };
    for pair in pairs(&video(&frames)) {
        let [car] = pair.activity.boxes[..] else { panic!("{pair:?}") };
        assert!((240..290).contains(&car.x) && (140..230).contains(&car.width), "{pair:?}");
        assert!(pair.camera.dx.hypot(pair.camera.dy) < 0.5, "{pair:?}");
    }
}
