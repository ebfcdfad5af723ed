//! Measures the camera's motion between the frames of a ring.

use std::mem::replace;
use std::ops::Range;
use std::sync::Arc;

use macroblock_threads::Threads;

use super::course::Course;
use super::path::Link;
use super::view::Screen;
use crate::analysis::{Features, Track};
use crate::frame::Ratio;
use crate::motion::session::{Session, plan_for};
use crate::stream::{Direction, Ring};
use crate::{
    Backend, ElementType, Engine, Error, FrameFormat, MotionField, MotionOptions, Pair, Plane,
    Preset, Result, Sample,
};

/// The device searches up to this many pairs while the host fits as many earlier ones.
pub(super) const PAIRS: usize = 8;
const FIELDS: usize = 2 * PAIRS;

pub(super) struct Tracker {
    session: Session,
    threads: Threads,
    format: FrameFormat,
    rate: Ratio,
    screen: Screen,
    /// The later frames of the pairs whose search is under way.
    searching: Range<u64>,
    fields: [MotionField; PAIRS],
}

fn field_of(frame: u64) -> usize {
    (frame % FIELDS as u64) as usize
}

fn luma<T: Sample>(ring: &Ring, frame: u64) -> Result<Plane<'_, T>> {
    let bytes = ring.planes(0).staged(ring.slot(frame));
    bytes.ok_or_else(|| Error::invalid("the frame is not on the host"))?.cast()
}

impl Tracker {
    pub(super) fn open(
        engine: &Engine,
        backend: &Arc<dyn Backend>,
        (format, rate): (FrameFormat, Ratio),
        screen: Screen,
        slots: usize,
    ) -> Result<Self> {
        // The fit is refined on the pixels, so the vectors need not be the best.
        let options = MotionOptions::new().with_preset(Preset::Fast);
        let plan = plan_for(engine, &**backend, format, &options)?;
        Ok(Self {
            session: Session::open(backend, plan, slots, FIELDS)?,
            threads: engine.shared.threads.clone(),
            format,
            rate,
            screen,
            searching: 0..0,
            fields: Default::default(),
        })
    }

    /// Starts the searches of the frames before `end`, and links all but the last few.
    pub(super) fn follow(&mut self, ring: &Ring, end: u64, course: &mut Course) -> Result<()> {
        for first in (self.searching.end.max(course.linked())..end).step_by(PAIRS) {
            let frames = first..end.min(first + PAIRS as u64);
            let unprepared = self.searching.end.max(first - 1)..frames.end;
            let pairs = Vec::from_iter(frames.clone().map(|frame| {
                let Pair { current, reference, .. } = ring.pair(frame - 1, Direction::Backward);
                Pair::new(current, reference, field_of(frame))
            }));
            let searcher = &mut self.session.searcher;
            searcher.prepare(ring.planes(0), &Vec::from_iter(ring.slots(unprepared)))?;
            searcher.search(ring.planes(0), &pairs)?;
            searcher.prefetch(&Vec::from_iter(frames.clone().map(field_of)))?;
            match self.format.element() {
                ElementType::U8 => self.shrink::<u8>(ring, frames.end, course),
                _ => self.shrink::<u16>(ring, frames.end, course),
            }?;
            let earlier = replace(&mut self.searching, frames);
            self.link(ring, earlier, course)?;
        }
        Ok(())
    }

    /// Links those last few.
    pub(super) fn catch_up(&mut self, ring: &Ring, course: &mut Course) -> Result<()> {
        let frames = replace(&mut self.searching.start, self.searching.end)..self.searching.end;
        self.link(ring, frames, course)
    }

    fn link(&mut self, ring: &Ring, frames: Range<u64>, course: &mut Course) -> Result<()> {
        let Session { plan, searcher, .. } = &mut self.session;
        for (frame, field) in frames.clone().zip(&mut self.fields) {
            plan.unpack(searcher.read(field_of(frame))?, field)?;
        }
        match self.format.element() {
            _ if frames.is_empty() => Ok(()),
            ElementType::U8 => self.fit::<u8>(ring, frames, course),
            _ => self.fit::<u16>(ring, frames, course),
        }
    }

    fn shrink<T: Sample>(&self, ring: &Ring, end: u64, course: &mut Course) -> Result<()> {
        let (format, unseen) = (self.format, course.sightings.count()..end);
        let mut frames = Vec::from_iter(unseen.map(|frame| (frame, None)));
        self.threads.try_for_each(&mut frames, |(frame, features)| {
            luma::<T>(ring, *frame).map(|luma| *features = Some(Features::of(&luma, format)))
        })?;
        for (frame, features) in frames.into_iter().filter_map(|(frame, it)| Some((frame, it?))) {
            course.sightings.push(features, ring.place(frame).damaged);
        }
        Ok(())
    }

    fn fit<T: Sample>(&self, ring: &Ring, frames: Range<u64>, course: &mut Course) -> Result<()> {
        let (format, aspect, fields) = (self.format, self.screen.aspect(), &self.fields);
        let (features, luma) = (&course.sightings.features, |frame| luma::<T>(ring, frame));
        let mut tracks = Vec::from_iter(frames.enumerate().map(|pair| (pair, None)));
        self.threads.try_for_each(&mut tracks, |&mut ((index, frame), ref mut track)| {
            let now = (&luma(frame)?, &*features[index + 1]);
            let before = (&luma(frame - 1)?, &*features[index]);
            *track = Track::measure(&fields[index], format, now, before, aspect);
            Ok(())
        })?;

        for ((_, frame), track) in tracks {
            let is_cut = course.sightings.is_cut_next();
            let track = track.filter(|_| !is_cut);
            let mut motion = track.as_ref().map(|track| self.screen.motion(&track.model()));
            if let Some(anchor) = &mut course.anchor {
                let frames = [luma(frame)?, luma(frame - 1)?];
                motion = anchor.steady(track.as_ref(), frames, &self.screen)?;
            }
            // Containers round times, so only a gap of whole frames counts.
            let seconds = ring.place(frame).time - ring.place(frame - 1).time;
            let intervals = (seconds * self.rate.to_f64()).round().clamp(1.0, 1000.0);
            course.link(if is_cut { Link::Cut } else { Link::Moved(motion, intervals) });
        }
        Ok(())
    }
}
