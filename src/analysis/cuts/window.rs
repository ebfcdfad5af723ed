//! Finds video that plays in a window of a fixed surround.

use std::ops::Range;

use crate::Region;
use crate::analysis::blobs::blobs;
use crate::analysis::image::{CELL, Image, quantile};
use crate::analysis::sketch::Sketch;

/// The fewest samples along the shorter and the longer side of a window. A fast ball can look
/// like a smaller one.
const SMALLEST: (usize, usize) = (18, 26);
/// The same in a plain surround, where little else can be taken for a window.
const SMALLEST_ALONE: (usize, usize) = (7, 12);
/// A surround is plain if it stays within this many levels.
const PLAIN: f32 = 4.0;
/// A caption or an inset covers less than this share of the frame.
const OVERLAY: f32 = 0.48;
/// A strip that is more than this many times as long as it is wide is a caption.
const LONGEST: usize = 3;
/// What is under the first share of the frame is easily a thing that moves. It must be clear of
/// the corners, and straight along the second share of its sides.
const SMALL: (f32, f32) = (0.04, 0.86);
/// A change of this many levels is strong.
const STRONG: f32 = 20.0;
/// A cell changes if it does so by this share of what the busiest do, and by this many times what
/// the calmest do, which is noise.
const BUSY: f32 = 0.12;
const NOISE: f32 = 2.0;
/// The share of a window that changes, at least.
const FILLED: f32 = 0.55;
/// Inside a window the change is this many times that outside, along the first share of each
/// side and the second of all of them.
const CONFINED: f32 = 2.0;
const STRAIGHT: (f32, f32) = (0.5, 0.76);
/// The step across the border of a window is this many times the steps beside it.
const OUTLINED: f32 = 1.3;

/// Where some frames change.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Extent {
    /// The part that shows video.
    pub(in crate::analysis) part: Region,
    /// Whether all that happens is that a box appears over a picture, or leaves it.
    pub(in crate::analysis) is_overlay: bool,
}

/// The rectangle that `swing` is confined to, if both `ends` show its border, or else the whole
/// frame. Something that appears or moves in a still scene has no such border.
pub(in crate::analysis) fn window(swing: &Image, ends: [&Sketch; 2]) -> Extent {
    let inside = |part: Region| Extent {
        part: Region::new(part.x + 1, part.y + 1, part.width - 2, part.height - 2),
        is_overlay: false,
    };
    let (whole, confined) = (ends[1].whole(), confined(swing, ends[1].level()));
    let outlined = confined.map(|part| ends.map(|frame| is_outlined(frame, &sides(part, swing))));
    if let (Some(part), Some([true, true])) = (confined, outlined)
        && has_shape(part, SMALLEST)
    {
        return inside(part);
    }
    if let Some(part) = alone(ends) {
        return inside(part);
    }
    let is_overlay = confined.zip(outlined).is_some_and(|(part, [first, second])| {
        first != second
            && area(part) < OVERLAY * area(whole)
            && ends
                .iter()
                .all(|frame| content(frame).is_some_and(|all| area(all) > 1.5 * area(part)))
    });
    Extent { part: whole, is_overlay }
}

fn area(part: Region) -> f32 {
    (part.width * part.height) as f32
}

fn has_shape(part: Region, smallest: (usize, usize)) -> bool {
    let (short, long) = (part.width.min(part.height), part.width.max(part.height));
    short >= smallest.0 && long >= smallest.1 && long <= LONGEST * short
}

/// The bounds of a picture of any outline that has a plain surround, in one place at both `ends`.
fn alone(ends: [&Sketch; 2]) -> Option<Region> {
    let first = content(ends[0]).filter(|&part| area(part) < OVERLAY * area(ends[0].whole()))?;
    let second = content(ends[1])?;
    let both = bounds_of(first, second);
    let fills = |part: Region| part.width + 1 >= both.width && part.height + 1 >= both.height;
    (fills(first) && fills(second) && has_shape(both, SMALLEST_ALONE)).then_some(both)
}

/// The bounds of what differs from the frame's corner.
fn content(frame: &Sketch) -> Option<Region> {
    let (corner, least) = (frame.at(0, 0), PLAIN * frame.level());
    let differs = |x: usize, y: usize| (frame.at(x, y) - corner).abs() > least;
    let row = |&y: &usize| (0..frame.width).any(|x| differs(x, y));
    let (top, bottom) = ((0..frame.height).find(row)?, (0..frame.height).rfind(row)?);
    let column = |&x: &usize| (top..=bottom).any(|y| differs(x, y));
    let (left, right) = ((0..frame.width).find(column)?, (0..frame.width).rfind(column)?);
    Some(Region::new(left, top, right + 1 - left, bottom + 1 - top))
}

/// The rectangle with straight sides that `swing` is confined to.
fn confined(swing: &Image, level: f32) -> Option<Region> {
    let find = |swing: &Image| {
        let cells = swing.cells::<CELL>();
        let floor = (NOISE * quantile(cells.samples.iter().copied(), 0.1)).max(level);
        busiest(swing, &cells, floor).map(|part| (part, is_straight(part, swing, floor)))
    };
    match find(swing)? {
        (part, true) => Some(part),
        (part, false) if mean_in(part, swing) > STRONG * level => {
            // A strong change in most of a window hides a slight one in the rest.
            let capped = swing.map(|change| change.min(STRONG * level / 2.0));
            find(&capped).and_then(|(part, is_straight)| is_straight.then_some(part))
        }
        _ => None,
    }
}

fn mean_in(part: Region, swing: &Image) -> f32 {
    let rows = (part.y..part.y + part.height).map(|y| &swing.row(y)[part.x..][..part.width]);
    rows.flatten().sum::<f32>() / area(part)
}

/// Whether the change ends at the sides of `part`. `floor` is what noise makes.
fn is_straight(part: Region, swing: &Image, floor: f32) -> bool {
    if part.width.min(part.height) < SMALLEST.0 {
        return false;
    }
    let least = BUSY * mean_in(part, swing);
    let sides = sides(part, swing);
    let is_small = ((part.width * part.height) as f32) < SMALL.0 * swing.samples.len() as f32;
    if is_small && sides.len() < 3 {
        return false;
    }
    let is_edge = |at: &dyn Fn(isize) -> f32| (at(1) > least + CONFINED * at(-2)).into();
    let straight = || sides.iter().map(|side| side.mean(is_edge, |x, y| swing.at(x, y)));
    let beyond = |side: &Side| side.mean(|at| at(-3), |x, y| swing.at(x, y));
    straight().all(|share| share > STRAIGHT.0)
        && straight().sum::<f32>()
            > if is_small { SMALL.1 } else { STRAIGHT.1 } * sides.len() as f32
        && sides.iter().all(|side| beyond(side) < floor + least / 2.0)
}

/// The bounds of the largest area that changes, if it fills them.
fn busiest(swing: &Image, cells: &Image, floor: f32) -> Option<Region> {
    let least = (BUSY * quantile(cells.samples.iter().copied(), 0.995)).max(floor);
    let marked = cells.samples.iter().map(|&change| change > least).collect();
    // Where two shots happen to be alike, the area that changes falls into parts.
    let mut parts = blobs(marked, cells.width);
    parts.sort_by_key(|blob| std::cmp::Reverse(blob.cells.len()));
    let (mut bounds, mut count) = (parts.first()?.bounds, parts[0].cells.len());
    for part in &parts[1..] {
        let both = bounds_of(bounds, part.bounds);
        let added = both.width * both.height - bounds.width * bounds.height;
        if added <= 3 * part.cells.len() {
            (bounds, count) = (both, count + part.cells.len());
        }
    }
    if (count as f32) < FILLED * (bounds.width * bounds.height) as f32 {
        return None;
    }
    let span =
        |start: usize, cells: usize, most: usize| CELL * start..most.min(CELL * (start + cells));
    let columns = span(bounds.x, bounds.width, swing.width);
    let rows = span(bounds.y, bounds.height, swing.height);
    let across = edges(&columns, swing.width, |x| rows.clone().map(|y| swing.at(x, y)).sum());
    let down = edges(&rows, swing.height, |y| swing.row(y)[columns.clone()].iter().sum());
    Some(Region::new(across.start, down.start, across.len(), down.len()))
}

fn bounds_of(a: Region, b: Region) -> Region {
    let (x, y) = (a.x.min(b.x), a.y.min(b.y));
    let (right, bottom) =
        ((a.x + a.width).max(b.x + b.width), (a.y + a.height).max(b.y + b.height));
    Region::new(x, y, right - x, bottom - y)
}

/// Moves the ends of a span of lines to where their change sets in.
fn edges(rough: &Range<usize>, length: usize, change: impl Fn(usize) -> f32) -> Range<usize> {
    let reach = 3 * CELL;
    let steepest = |at: usize, sign: f32| {
        let rise = |line: usize| sign * (change(line) - change(line - 1));
        let lines = at.saturating_sub(reach).max(1)..length.min(at + reach);
        lines
            .map(|line| (rise(line), line))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(at, |best| best.1)
    };
    // A window may touch the edge of the frame.
    let middle = change((rough.start + rough.end) / 2);
    let open = |line: usize| change(line) > middle / CONFINED;
    let start = if rough.start == 0 && open(0) { 0 } else { steepest(rough.start, 1.0) };
    let end =
        if rough.end == length && open(length - 1) { length } else { steepest(rough.end, -1.0) };
    start..end.max(start)
}

/// One side of a window.
struct Side {
    /// Its first sample, the step to the next, and the step inwards.
    start: (usize, usize),
    along: (usize, usize),
    inwards: (isize, isize),
    length: usize,
}

impl Side {
    /// The mean of `measure` along the side. It can read samples at any depth inside the window.
    fn mean(
        &self,
        measure: impl Fn(&dyn Fn(isize) -> f32) -> f32,
        sample: impl Fn(usize, usize) -> f32,
    ) -> f32 {
        let at = |place: usize, depth: isize| {
            let (x, y) = (self.start.0 + place * self.along.0, self.start.1 + place * self.along.1);
            let (right, down) = (depth * self.inwards.0, depth * self.inwards.1);
            sample(x.wrapping_add_signed(right), y.wrapping_add_signed(down))
        };
        let sum: f32 = (0..self.length).map(|place| measure(&|depth| at(place, depth))).sum();
        sum / self.length as f32
    }
}

/// The sides that have room for a surround beyond them.
fn sides(Region { x, y, width, height, .. }: Region, frame: &Image) -> Vec<Side> {
    let (right, bottom) = (x + width, y + height);
    let upright = |x, inwards| Side { start: (x, y), along: (0, 1), inwards, length: height };
    let level = |y, inwards| Side { start: (x, y), along: (1, 0), inwards, length: width };
    let sides = [
        (x, upright(x, (1, 0))),
        (frame.width - right, upright(right.saturating_sub(1), (-1, 0))),
        (y, level(y, (0, 1))),
        (frame.height - bottom, level(bottom.saturating_sub(1), (0, -1))),
    ];
    sides.into_iter().filter(|(room, _)| *room >= CELL).map(|(_, side)| side).collect()
}

fn is_outlined(frame: &Sketch, sides: &[Side]) -> bool {
    let step = |from: isize, to: isize| -> f32 {
        let of = |side: &Side| side.mean(|at| (at(from) - at(to)).abs(), |x, y| frame.at(x, y));
        sides.iter().map(of).sum()
    };
    step(-2, 0).max(step(-1, 1)) > OUTLINED * (step(-4, -2) + step(1, 3)) / 2.0 + frame.level()
}
