//! The view of each frame of a clip, from the camera's motion up to some frames after it.

use std::collections::VecDeque;

use super::bars::Bars;
use super::plan::{Knot, MEMORY, Planner, Prices};
use super::view::{Motion, Screen, View, X, Y, ZOOM};

/// The fewest and the most frames that a plan covers. They are all held in memory.
const HORIZON: (usize, usize) = (12, 48);
/// A plan covers this many smoothing times, and one of this many parts of it is carried out.
const TIMES_AHEAD: f64 = 1.5;
const PARTS: usize = 6;
/// The shortest and the longest smoothing time, in frames.
const TIMES: (f64, f64) = (2.0, 600.0);
/// A tripod starts with this many times the zoom that it sees a need for, so that the zoom seldom
/// has to change.
const HEADROOM: f64 = 1.5;
/// The zoom always has this much room, since a plan must start strictly within its limits.
const PLAY: f64 = 1e-7;

/// How a frame follows the one before it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Link {
    /// It starts a shot.
    Cut,
    /// The motion, if it could be measured, and the number of usual intervals between the frames.
    Moved(Option<Motion>, f64),
}

#[derive(Clone)]
pub(super) struct Path {
    screen: Screen,
    prices: Prices,
    is_tripod: bool,
    most_zoom: f64,
    horizon: usize,
    /// The last frames of this shot that have views, and then those that have none.
    settled: Vec<Knot>,
    waiting: VecDeque<Link>,
    planner: Planner,
}

impl Path {
    /// `time` is the smoothing time in frames, or `None` for a tripod.
    pub(super) fn new(screen: Screen, time: Option<f64>, max_zoom: f64) -> Self {
        let time = time.map(|time| time.clamp(TIMES.0, TIMES.1));
        let ahead = time.map_or(HORIZON.1, |time| (TIMES_AHEAD * time) as usize);
        let horizon = ahead.clamp(HORIZON.0, HORIZON.1);
        Self {
            screen,
            prices: time.map_or(Prices::tripod(horizon as f64 / TIMES_AHEAD), Prices::smooth),
            is_tripod: time.is_none(),
            most_zoom: (1.0 - 1.0 / max_zoom).max(PLAY),
            horizon,
            settled: Vec::new(),
            waiting: VecDeque::new(),
            planner: Planner::default(),
        }
    }

    /// The number of frames that should be waiting when [`advance`](Self::advance) is called. Any
    /// more change nothing, and any fewer mean that the clip ends.
    pub(super) fn horizon(&self) -> usize {
        self.horizon
    }

    pub(super) fn is_tripod(&self) -> bool {
        self.is_tripod
    }

    pub(super) fn push(&mut self, link: Link) {
        self.waiting.push_back(link);
    }

    /// Settles the views of one or more of the frames that are waiting, which have `bars`.
    pub(super) fn advance(&mut self, bars: &[Bars]) -> impl Iterator<Item = View> + use<'_> {
        if let Some(Link::Cut) = self.waiting.front() {
            self.settled.clear();
        }
        self.settled.drain(..self.settled.len().saturating_sub(MEMORY));
        let later = self.waiting.iter().take(self.horizon).skip(1);
        let count = 1 + later.take_while(|link| matches!(link, Link::Moved(..))).count();
        let fixed = self.settled.len();
        for index in 0..count {
            let (motion, intervals) = match self.waiting[index] {
                Link::Cut => (Motion::default(), 1.0),
                Link::Moved(Some(motion), intervals) => (motion, intervals),
                Link::Moved(None, intervals) => (self.guess(index, count, intervals), intervals),
            };
            self.settled.push(Knot { motion, intervals, view: [0.0; 4] });
        }
        let bars =
            [X, Y].map(|axis| bars.iter().take(count).map(|it| it[axis]).fold(0, usize::max));
        let goes_on = count == self.horizon;
        match fixed.checked_sub(1).filter(|_| self.is_tripod) {
            Some(last) => self.plan(fixed, bars, self.settled[last].view[ZOOM]),
            None => self.plan(fixed, bars, 0.0),
        }
        if self.is_tripod && fixed == 0 && goes_on {
            let needed = self.settled.iter().map(|knot| knot.view[ZOOM]).fold(0.0, f64::max);
            self.plan(fixed, bars, HEADROOM * needed);
        }
        let taken = if goes_on { count / PARTS } else { count };
        self.settled.truncate(fixed + taken);
        self.waiting.drain(..taken);
        self.settled[fixed..].iter().map(|knot| knot.view)
    }

    fn plan(&mut self, fixed: usize, bars: Bars, least_zoom: f64) {
        let zooms = (least_zoom.min(self.most_zoom - PLAY), self.most_zoom);
        let start = [0.0, 0.0, 0.0, (zooms.0 + zooms.1) / 2.0];
        self.settled[fixed..].iter_mut().for_each(|knot| knot.view = start);
        self.planner.plan(&mut self.settled, fixed, &self.prices, &self.screen.limits(bars, zooms));
    }

    /// Where the motion is unknown, the camera is taken to go on as it does around that frame. To
    /// take it for still would put a jolt into a pan.
    fn guess(&self, index: usize, count: usize, intervals: f64) -> Motion {
        let before =
            self.settled.iter().rev().take(MEMORY).map(|knot| (knot.motion, knot.intervals));
        let after =
            self.waiting.range(index..count).take(1 + MEMORY).filter_map(|link| match *link {
                Link::Moved(Some(motion), intervals) => Some((motion, intervals)),
                _ => None,
            });
        let add = |(sum, time): (Motion, f64), (motion, intervals): (Motion, f64)| {
            (sum.plus(1.0, &motion), time + intervals)
        };
        let (sum, time) = before.chain(after).fold(Default::default(), add);
        // A tripod has nothing to go on with.
        let share = if self.is_tripod { 0.0 } else { (intervals / time).min(1.0) };
        Motion::default().plus(share, &sum)
    }
}

#[cfg(test)]
mod tests {
    use super::super::view::TURN;
    use super::*;
    use crate::analysis::Model;

    const SIZE: (usize, usize) = (480, 270);

    fn screen() -> Screen {
        Screen::new(SIZE.0, SIZE.1, 1.0)
    }

    /// From -1 to 1.
    fn random(seed: usize) -> f64 {
        let mixed = (seed as u32).wrapping_mul(0x9E37_79B1);
        f64::from((mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D) >> 8) / f64::from(1 << 23) - 1.0
    }

    fn moved(x: f64, y: f64, turn: f64) -> Link {
        let model = Model { shift: (x, y), zoom: 0.0, turn, aspect: 1.0 };
        Link::Moved(Some(screen().motion(&model)), 1.0)
    }

    fn shaken(frame: usize, pan: f64, size: f64) -> Link {
        let step = |part: usize| size * (random(3 * frame + part) - random(3 * frame + part - 3));
        moved(pan + step(X), step(Y), step(TURN) / 500.0)
    }

    /// The views of a clip whose frames from the second on have these links.
    fn views(time: Option<f64>, max_zoom: f64, links: &[Link]) -> Vec<View> {
        let (mut path, mut views) = (Path::new(screen(), time, max_zoom), Vec::new());
        [Link::Cut].iter().chain(links).for_each(|&link| path.push(link));
        while views.len() <= links.len() {
            views.extend(path.advance(&[]));
        }
        views
    }

    /// The furthest that a view takes a corner from its place, in pixels.
    fn largest_change(views: &[View]) -> f64 {
        let changes =
            views.iter().flat_map(|view| corners(view).into_iter().zip(corners(&[0.0; 4])));
        changes.map(|(a, b)| (a[X] - b[X]).abs().max((a[Y] - b[Y]).abs())).fold(0.0, f64::max)
    }

    fn corners(view: &View) -> [[f64; 2]; 4] {
        let (right, bottom) = (SIZE.0 as f64 - 1.0, SIZE.1 as f64 - 1.0);
        let corners = [[0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]];
        corners.map(|[x, y]| screen().matrix(view).map(|[a, b, c]| a * x + b * y + c))
    }

    #[test]
    fn no_view_leaves_its_frame_or_passes_the_zoom() {
        for (time, max_zoom, size) in [
            (Some(15.0), 1.25, 5.0),
            (Some(1e6), 1.02, 20.0),
            (Some(0.01), 4.0, 300.0),
            (Some(15.0), 1.0, 5.0),
            (None, 1.1, 40.0),
        ] {
            let link = |frame| match frame % 11 {
                0 => Link::Moved(None, 3.0),
                _ => shaken(frame, 2.0, size),
            };
            for view in views(time, max_zoom, &Vec::from_iter((1..70).map(link))) {
                assert!(
                    view[ZOOM] >= 0.0 && 1.0 / (1.0 - view[ZOOM]) < max_zoom + 1e-6,
                    "{view:?}"
                );
                let is_inside = |[x, y]: [f64; 2]| {
                    (-0.5..SIZE.0 as f64 - 0.5).contains(&x)
                        && (-0.5..SIZE.1 as f64 - 0.5).contains(&y)
                };
                assert!(corners(&view).into_iter().all(is_inside), "{view:?}");
            }
        }
    }

    #[test]
    fn a_steady_pan_is_left_alone_even_with_frames_missing_or_unknown() {
        for (time, pan) in [(Some(15.0), 0.0), (Some(15.0), 12.0), (None, 0.0)] {
            let mut links = vec![moved(pan, 0.0, 0.0); 40];
            let Link::Moved(triple, _) = moved(3.0 * pan, 0.0, 0.0) else { unreachable!() };
            links[10] = Link::Moved(triple, 3.0);
            links[20..23].fill(Link::Moved(None, 1.0));
            for length in [0, 1, 40] {
                let change = largest_change(&views(time, 1.25, &links[..length]));
                assert!(change < 1.0 / 128.0, "{time:?} {pan} {length}: {change}");
            }
        }
    }

    #[test]
    fn the_zoom_follows_the_shake() {
        let link = |frame| shaken(frame, 0.0, if (60..80).contains(&frame) { 6.0 } else { 0.0 });
        let views = views(Some(15.0), 1.25, &Vec::from_iter((1..160).map(link)));
        assert!(largest_change(&views[..30]) < 0.1 && largest_change(&views[120..]) < 0.3);
        assert!((0.03..0.08).contains(&views[70][ZOOM]), "{:?}", views[70]);
        assert!(views.windows(2).all(|pair| (pair[0][ZOOM] - pair[1][ZOOM]).abs() < 0.005));
    }

    #[test]
    fn a_shot_knows_nothing_of_the_others() {
        let shot = Vec::from_iter((1..30).map(|frame| shaken(frame, 1.0, 4.0)));
        let twice = views(Some(15.0), 1.25, &[&shot, &[Link::Cut][..], &shot].concat());
        assert_eq!(twice, views(Some(15.0), 1.25, &shot).repeat(2));
    }
}
