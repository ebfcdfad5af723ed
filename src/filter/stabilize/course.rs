//! What has been decided about a clip. It is on the host, and outlasts a device that fails.

use std::collections::VecDeque;

use macroblock_threads::Threads;

use super::anchor::Anchor;
use super::bars::{Bars, Margin};
use super::path::{Link, Path};
use super::sightings::Sightings;
use super::view::View;

pub(super) struct Course {
    path: Path,
    /// Only a tripod has one.
    pub(super) anchor: Option<Anchor>,
    pub(super) sightings: Sightings,
    /// The number of frames whose link to the one before is known.
    linked: u64,
    /// The views of the frames from `oldest` on.
    views: VecDeque<View>,
    oldest: u64,
    /// The bars of those frames and of all later ones that have been seen, and of the last.
    bars: VecDeque<Bars>,
    latest_bars: Bars,
}

impl Course {
    pub(super) fn new(mut path: Path, threads: &Threads) -> Self {
        path.push(Link::Cut);
        let anchor = path.is_tripod().then(Anchor::default);
        let sightings = Sightings::new(threads);
        Self {
            path,
            anchor,
            sightings,
            linked: 1,
            views: VecDeque::new(),
            oldest: 0,
            bars: VecDeque::new(),
            latest_bars: [0; 2],
        }
    }

    pub(super) fn linked(&self) -> u64 {
        self.linked
    }

    /// The first frame that has not left.
    pub(super) fn oldest(&self) -> u64 {
        self.oldest
    }

    /// Takes the margins of the next frame.
    pub(super) fn push_margins(&mut self, margins: [Margin; 2]) {
        self.latest_bars = std::array::from_fn(|axis| margins[axis].bar(self.latest_bars[axis]));
        self.bars.push_back(self.latest_bars);
    }

    pub(super) fn link(&mut self, link: Link) {
        self.path.push(link);
        self.linked += 1;
    }

    /// Whether the view of `frame` can be planned without the links of more frames.
    pub(super) fn sees_far_enough_for(&self, frame: u64) -> bool {
        self.linked >= frame + self.path.horizon() as u64
    }

    /// The view of a frame that is linked. Unless the course
    /// [sees far enough](Self::sees_far_enough_for), the clip is taken to end with its last link.
    pub(super) fn view(&mut self, frame: u64) -> View {
        let index = (frame - self.oldest) as usize;
        while self.views.len() <= index {
            let bars = self.bars.make_contiguous().get(self.views.len()..).unwrap_or_default();
            self.views.extend(self.path.advance(bars));
        }
        self.views[index]
    }

    /// Forgets the oldest frame, and gives its bars. The only frame of a clip is never looked at.
    pub(super) fn retire(&mut self) -> Bars {
        self.views.pop_front();
        self.oldest += 1;
        self.bars.pop_front().unwrap_or_default()
    }
}
