//! The analyser keeps its order through delays, damage and changes of format.

use macroblock::analysis::{AnalysisOptions, Analyzer};
use macroblock::frame::Channels;
use macroblock::{BackendKind, Engine, FrameFormat, MotionOptions, Region, StreamOptions};

use crate::frames::{analyzed, analyzed_on, engine, pairs, shot, texture, video};

#[test]
fn damaged_frames_are_passed_over_at_any_delay() {
    let mut planes = [shot(1, 6, 2.0), shot(2, 4, 2.0)].concat();
    let damaged = [0, 3, 6, 9];
    damaged.iter().for_each(|&at| planes[at] = texture(192, 120, 10 + at));
    let mut frames = video(&planes);
    damaged.iter().for_each(|&at| frames[at].damaged = true);

    let found @ (pairs, shots) = &analyzed(&frames, &AnalysisOptions::new());
    let summary = pairs
        .iter()
        .map(|pair| (pair.frame, pair.damaged, pair.cut, pair.camera.dx.round() as i32));
    let speeds = (1..).zip([0, 2, 0, 4, 2, 0, 0, 2, 0]);
    assert_eq!(
        Vec::from_iter(summary),
        Vec::from_iter(speeds.map(|(at, dx)| (at, at % 3 == 0, at == 7, dx)))
    );
    assert_eq!(Vec::from_iter(shots.iter().map(|shot| (shot.first, shot.last))), [(0, 6), (7, 9)]);
    let delayed = AnalysisOptions::new().with_stream(StreamOptions::new().with_delay(3));
    assert_eq!(&analyzed(&frames, &delayed), found);
    let threaded = Engine::builder().require(BackendKind::Cpu).threads(3).build().unwrap();
    assert_eq!(&analyzed_on(&threaded, &frames, &delayed), found);
}

#[test]
#[cfg(feature = "opencl")]
fn frames_that_a_gpu_keeps_give_the_same_answers() {
    let Ok(gpu) = Engine::builder().require(BackendKind::OpenCl).build() else {
        return macroblock_testkit::skip("there is no OpenCL device");
    };
    let mut frames = video(&[shot(1, 9, 2.0), shot(2, 5, 1.0)].concat());
    frames[4].damaged = true;
    let options = AnalysisOptions::new().with_stream(StreamOptions::new().with_delay(2));
    let (mut analyzer, mut found, mut kept) = (Analyzer::new(&gpu, &options), Vec::new(), 0);
    for given in &frames {
        let mut frame = given.clone();
        found.extend(analyzer.push_swapping(&mut frame).unwrap().pairs);
        kept += usize::from(frame != *given);
    }
    found.extend(analyzer.finish().unwrap().pairs);
    assert_eq!((found, kept), (analyzed(&frames, &options).0, frames.len() - 2));
}

#[test]
fn each_frame_is_answered_at_once() {
    let mut analyzer = Analyzer::new(&engine(), &AnalysisOptions::new());
    let answers = video(&shot(3, 3, 1.0))
        .iter()
        .map(|frame| analyzer.push(frame).unwrap().pairs.len())
        .collect::<Vec<_>>();
    assert_eq!(answers, [0, 1, 1]);
}

#[test]
fn frames_may_change_in_size_depth_and_channels() {
    let mut frames = video(&[shot(4, 6, 2.0), shot(5, 3, 2.0)].concat());
    for frame in &mut frames[3..6] {
        let layout = frame.layout().with_format(FrameFormat::new(96, 60, 10).unwrap());
        *frame = frame.converted(layout.with_channels(Channels::Rgb)).unwrap();
    }
    let summary = pairs(&frames)
        .iter()
        .map(|pair| (pair.cut, pair.camera.dx.round() as i32))
        .collect::<Vec<_>>();
    assert_eq!(
        summary,
        Vec::from_iter((1..).zip([2, 2, 0, 1, 1, 0, 2, 2]).map(|(at, dx)| (at == 6, dx)))
    );
}

#[test]
fn frames_of_any_shape_get_their_answers() {
    for (width, height) in [(1, 1), (2, 300), (300, 1), (5, 7), (33, 17), (2000, 3), (3, 2000)] {
        let planes = [1, 1, 2, 2, 3, 1, 4].map(|seed| texture(width, height, seed));
        let (pairs, shots) = analyzed(&video(&planes), &AnalysisOptions::new());
        assert_eq!((pairs.len(), shots[0].first, shots[shots.len() - 1].last), (6, 0, 6));
        assert!(pairs.iter().all(|pair| (pair.camera.dx + pair.activity.moving).is_finite()));
    }
}

#[test]
fn a_region_outside_the_frame_is_refused() {
    let options = AnalysisOptions::new()
        .with_search(MotionOptions::new().with_region(Region::new(192, 0, 8, 8)));
    let error = Analyzer::new(&engine(), &options).push(&video(&shot(6, 1, 0.0))[0]).unwrap_err();
    assert!(error.to_string().contains("192,0"), "{error}");
}
