//! Takes an input apart into items.

mod file;
mod images;
mod live;
mod mjpeg;
mod stills;
mod y4m;

use macroblock_threads::Threads;

use super::item::{Facts, Feed, Item, Room};
use super::source::{Place, Source};
use super::{ReadOptions, ffmpeg};
use crate::Result;

/// An open input.
pub(super) enum Supply {
    Direct(Box<dyn Feed>),
    /// A thread reads, so that finished pictures need not wait for the next frame.
    Threaded(Box<live::Listener>),
    Ended,
}

impl Supply {
    pub fn open(
        source: &Source,
        options: &ReadOptions,
        threads: &Threads,
    ) -> Result<(Self, Facts)> {
        let (feed, mut facts) = match &source.place {
            Place::File(path) => file::open(path, options, threads)?,
            Place::Url(url) => ffmpeg::open_url(url, options, threads.count())?,
            Place::Images(files) => images::open(files, false, options, threads),
            Place::Pair(files) => images::open(files, true, options, threads),
        };
        let mut supply = Self::Direct(feed);
        if facts.is_live {
            facts.places_luma = false;
            supply.read_ahead(live::AHEAD, Some(options))?;
        }
        Ok((supply, facts))
    }

    /// Leaves the reading to another thread, up to `ahead` items early. `live` can stop it.
    pub fn read_ahead(&mut self, ahead: usize, live: Option<&ReadOptions>) -> Result<()> {
        *self = match std::mem::replace(self, Self::Ended) {
            Self::Direct(feed) => {
                Self::Threaded(Box::new(live::Listener::start(feed, ahead, live)?))
            }
            other => other,
        };
        Ok(())
    }

    /// Whether [`next`](Self::next) would not have to wait for another program.
    pub fn is_ready(&mut self) -> bool {
        match self {
            Self::Direct(_) => true,
            Self::Threaded(listener) => listener.is_ready(),
            Self::Ended => false,
        }
    }

    pub fn next(&mut self, room: Room<'_, '_>) -> Result<Option<Item>> {
        let item = match self {
            Self::Direct(feed) => feed.next(room),
            Self::Threaded(listener) => listener.next(room),
            Self::Ended => Ok(None),
        };
        if !matches!(item, Ok(Some(_))) {
            *self = Self::Ended;
        }
        item
    }
}
