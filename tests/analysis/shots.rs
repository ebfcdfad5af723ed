//! Every kind of transition, found once and named.

use macroblock::PlaneBuf;
use macroblock::analysis::{AnalysisOptions, Shot, Transition};

use crate::frames::{analyzed, map, mixed, shot, texture, video};

fn shots(frames: &[PlaneBuf], min_length: f64) -> Vec<Shot> {
    analyzed(&video(frames), &AnalysisOptions::new().with_pairs(false).with_min_length(min_length))
        .1
}

fn boundaries(frames: &[PlaneBuf]) -> Vec<(u64, Transition)> {
    shots(frames, 0.0)[1..].iter().map(|shot| (shot.first, shot.transition)).collect()
}

#[test]
fn each_transition_between_moving_shots_is_named() {
    type Join = fn(&PlaneBuf, &PlaneBuf, f64) -> PlaneBuf;
    fn fade(old: &PlaneBuf, new: &PlaneBuf, share: f64, blank: f64) -> PlaneBuf {
        map(if share < 0.5 { old } else { new }, |v| {
            (blank + (2.0 * share - 1.0).abs() * (v - blank)) as u8
        })
    }
    let joins: [(Transition, Join); 5] = [
        (Transition::Fade, |old, new, share| fade(old, new, share, 16.0)),
        (Transition::Fade, |old, new, share| fade(old, new, share, 235.0)),
        (Transition::Dissolve, |old, new, share| mixed(old, new, |_, _| share)),
        (Transition::Wipe, |old, new, share| {
            mixed(old, new, |x, _| ((x as f64) < 192.0 * share).into())
        }),
        (Transition::Wipe, |old, new, share| {
            mixed(old, new, |_, y| (y as f64 >= 120.0 * (1.0 - share)).into())
        }),
    ];
    let (old, new) = (shot(1, 24, 1.0), shot(2, 24, 0.5));
    for (transition, join) in joins {
        let frame = |time: usize| {
            join(&old[time], &new[time], ((time as f64 - 6.0) / 12.0).clamp(0.0, 1.0))
        };
        let found = boundaries(&Vec::from_iter((0..24).map(frame)));
        assert!(
            matches!(found[..], [(11..=14, kind)] if kind == transition),
            "{transition}: {found:?}"
        );
    }
}

#[test]
fn a_pan_a_flash_and_a_change_of_exposure_are_no_boundary() {
    assert_eq!(boundaries(&shot(3, 24, 9.0)), []);
    let mut frames = shot(4, 24, 1.0);
    frames[4] = map(&frames[4], |_| 255);
    for (frame, time) in frames.iter_mut().zip(0..).skip(10) {
        *frame = map(frame, |v| (v * (1.0 - 0.06 * f64::from(time - 10)).max(0.4)) as u8);
    }
    assert_eq!(boundaries(&frames), []);
}

#[test]
fn short_shots_join_their_neighbours() {
    let frames = [shot(5, 10, 1.0), shot(6, 4, 1.0), shot(7, 6, 1.0), shot(8, 4, 1.0)].concat();
    let spans = |min_length| {
        Vec::from_iter(shots(&frames, min_length).iter().map(|shot| (shot.first, shot.last)))
    };
    assert_eq!(spans(0.0), [(0, 9), (10, 13), (14, 19), (20, 23)]);
    assert_eq!(spans(1.0), [(0, 9), (10, 23)]);
    assert_eq!(spans(60.0), [(0, 23)]);
    assert_eq!(shots(&[], 0.0), []);
}

#[test]
fn a_long_video_is_covered_without_gaps() {
    let views: Vec<_> = (0..7).map(|seed| texture(64, 48, 30 + seed)).collect();
    // Each frame differs from the last, so that the search keeps them all and has to move on.
    let frame = |time: usize| map(&views[time / 75], |v| (v + 2.0 * (time % 2) as f64) as u8);
    let found = shots(&Vec::from_iter((0..525).map(frame)), 0.0);
    assert_eq!(found.len(), 7);
    for (shot, index) in found.iter().zip(0..) {
        assert_eq!((shot.first, shot.last), (75 * index, 75 * index + 74));
        assert!(
            (shot.start - 7.5 * index as f64).abs() + (shot.end - shot.start - 7.5).abs() < 1e-9
        );
        assert_eq!(shot.transition, if index == 0 { Transition::None } else { Transition::Cut });
    }
}
