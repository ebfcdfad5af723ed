//! Finds where the picture goes blank between two shots.

use std::ops::Range;

use super::boundary::{Boundary, Shown, Transition};
use crate::analysis::cuts::comparison::{Comparison, Tone};
use crate::analysis::cuts::history::are_unrelated;
use crate::analysis::cuts::window::window;
use crate::analysis::image::Image;

/// The most frames on each side of the blank one.
const LONGEST_RAMP: usize = 70;
/// A ramp ends where it has flattened to this share of its steepest slope.
const FLATTENED: f32 = 0.12;
/// The blankest frame has less than this share of the contrast of the richer side, and less than
/// the second share of the poorer's.
const BLANK: (f32, f32) = (0.2, 0.6);
/// In this part of the range in use a frame may show a plain scene, and has to be so many times blanker.
const GREY: (Range<f32>, f32) = (0.18..0.7, 3.0);
/// On each side, the brightness moves by this many times the contrast that is lost.
const DEPTH: f32 = 0.6;
/// Frames within this share of the blankest one's brightness are blank too.
const HOLD: f32 = 0.04;
/// A ramp is a switch or a flash if one step makes more than this share of it.
const ABRUPT: f32 = 0.45;
/// Black that lasts this many frames between two cuts is a shot of its own.
const OWN_SHOT: u64 = 4;

/// The fades in some frames, in order.
pub(super) fn find(frames: &[Shown]) -> Vec<Boundary> {
    let means: Vec<f32> = frames.iter().map(|frame| frame.outline.mean()).collect();
    let mut found: Vec<Boundary> = Vec::new();
    for at in 1..frames.len().saturating_sub(1) {
        for sign in [1.0, -1.0] {
            let height = |index: usize| sign * (means[index] - means[at]);
            let mut near = at.saturating_sub(2)..frames.len().min(at + 3);
            let is_new = found.last().is_none_or(|last| at >= last.frames.end);
            if is_new && near.all(|index| height(index) >= 0.0) {
                found.extend(fade_at(frames, at, height));
            }
        }
    }
    found
}

/// The fade whose blankest frame is `at`. `height` says how far a frame's brightness is from that.
fn fade_at(frames: &[Shown], at: usize, height: impl Fn(usize) -> f32) -> Option<Boundary> {
    let level = frames[at].sketch.level();
    let start = ramp_end((0..=at).rev(), &height, level)?;
    let end = ramp_end(at..frames.len(), &height, level)?;
    let [before, blank, after] = [start, at, end].map(|index| &frames[index].sketch);
    let part = window(&blank.swing([before, after]), [before, after]).part;
    let ends = Comparison::within([before, after], part);
    let ([before, after], blank) = (&ends.pictures, blank.thumbnail(part));

    let shrunk =
        |picture: &Image| if picture.width > 48 { picture.cells::<2>() } else { picture.clone() };
    let middle = shrunk(&blank);
    let kept = |side: &Image| {
        let side = shrunk(side);
        let change = side.zip(&middle, |a, b| (a - b).abs());
        let (side, middle) = (Tone::of(&side, &change)?, Tone::of(&middle, &change)?);
        let depth = (side.median - middle.median).abs();
        // A plain grey scene is not blank: black and white lie beyond most of any picture.
        let inside = (middle.median - side.extremes[0]).min(side.extremes[1] - middle.median);
        let is_deep = change.mean() > (DEPTH * side.contrast).max(2.0 * level)
            && depth > 4.0 * middle.contrast
            && inside < 0.15 * depth + level;
        let is_grey = GREY.0.contains(&frames[end].sketch.place_in_range(middle.median));
        let doubt = if is_grey { GREY.1 } else { 1.0 };
        is_deep.then_some(doubt * middle.contrast / side.contrast.max(0.1 * level))
    };
    let (left, right) = (kept(before)?, kept(after)?);
    if left.min(right) > BLANK.0 || left.max(right) > BLANK.1 {
        return None;
    }

    let first_blank = (start..=at).find(|&index| height(index) <= HOLD * height(start))?;
    let last_blank = (at..end).rfind(|&index| height(index) <= HOLD * height(end))?;
    let ramps = [(start..at, start), (at..end, end)].map(|(mut steps, top)| {
        steps.all(|index| (height(index + 1) - height(index)).abs() < ABRUPT * height(top))
    });
    let hold =
        frames[last_blank + 1].moment.number.saturating_sub(frames[first_blank].moment.number);
    let is_own_shot = hold >= OWN_SHOT && frames[start + 1..=end].iter().any(|frame| frame.is_cut);
    let is_new_scene = || are_unrelated(&ends, Some(0.0));
    let transition = match ramps {
        [true, true] => Transition::Fade,
        [false, false] if is_own_shot => return None,
        _ if !is_new_scene() => return None,
        [false, false] => Transition::Cut,
        _ => Transition::Fade,
    };
    Some(Boundary { transition, at: last_blank + 1, frames: start + 1..end })
}

/// The frame on the `way` from a blank one at which the brightness stops moving off.
fn ramp_end(
    way: impl Iterator<Item = usize>,
    height: impl Fn(usize) -> f32,
    level: f32,
) -> Option<usize> {
    let way: Vec<usize> = way.take(LONGEST_RAMP).collect();
    let (mut steepest, mut end) = (0.0_f32, 0);
    for (step, pair) in way.windows(2).enumerate() {
        let rise = height(pair[1]) - height(pair[0]);
        if height(pair[1]) < -0.1 * level {
            break;
        }
        // A frame that repeats in noise is a step without a rise, so two of those are let pass.
        if rise > FLATTENED * steepest {
            (steepest, end) = (steepest.max(rise), step + 1);
        } else if height(way[end]) > level && (step >= end + 2 || rise < -FLATTENED * steepest) {
            break;
        }
    }
    (height(way[end]) > 0.5 * level).then_some(way[end])
}
