//! Shots, camera motion and activity.

use macroblock::analysis::{
    AnalysisOptions, Analyzer, CameraMotion, CameraPath, CutDetector, Shot, Transition,
};
use macroblock::{MotionOptions, Result, StreamOptions};

use super::support::{clip, engine, view};

#[test]
fn a_pan_is_one_shot_in_which_only_the_camera_moves() -> Result<()> {
    let options = AnalysisOptions::new()
        .with_search(MotionOptions::new())
        .with_stream(StreamOptions::new())
        .with_pairs(true)
        .with_shots(true)
        .with_fields(true)
        .with_min_length(0.1);
    let (mut analyzer, mut found) = (Analyzer::new(&engine(), &options), Vec::new());
    for frame in clip(4) {
        found.push(analyzer.push(&frame)?);
    }
    found.push(analyzer.finish()?);

    let mut path = CameraPath::new();
    for (pair, number) in found.iter().flat_map(|found| &found.pairs).zip(1..) {
        assert_eq!((pair.frame, pair.time), (number, number as f64 / 25.0));
        assert!(
            !pair.cut
                && !pair.damaged
                && pair.activity.moving < 0.1
                && pair.activity.boxes.is_empty()
        );
        let field = pair.field.as_ref().unwrap();
        assert!(field.noise() < 1.0 && field.confidences().len() == 6 * 4);
        path.add(&pair.camera);
    }
    assert!((path.travel().dx - 12.0).abs() < 0.5 && path.shake() < 0.5);
    let shots = Vec::from_iter(found.iter().flat_map(|found| found.shots.clone()));
    let [Shot { first: 0, last: 3, start, end, transition: Transition::None, .. }] = shots[..]
    else {
        panic!("{shots:?}");
    };
    assert!(start == 0.0 && (end - 0.16).abs() < 1e-9);
    let heatmap = analyzer.heatmap().unwrap();
    assert_eq!((heatmap.at(48, 32), heatmap.paint()?.width()), (0.0, heatmap.width()));
    Ok(())
}

#[test]
fn a_cut_needs_no_field() -> Result<()> {
    let mut detector = CutDetector::new();
    let cuts = [0, 1, 2, 3, 90].map(|number| detector.push(&view(number).as_plane()).unwrap());
    assert_eq!(cuts, [false, false, false, false, true]);
    Ok(())
}

#[test]
fn a_camera_matrix_leads_to_the_later_frame_and_turns_clockwise() {
    let [across, down] = CameraMotion::new(3.0, -2.0, 90.0, 1.0).matrix(5, 5);
    let right_of_center = [across, down].map(|row| (4.0 * row[0] + 2.0 * row[1] + row[2]).round());
    assert_eq!(right_of_center, [2.0 + 3.0, 4.0 - 2.0]);
}
