//! Measures the camera's motion between the frames of a ring.
//!
//! Batches of pairs go through three steps at once: the device searches one, the pool fits the
//! vectors of the one before, and the fits before that are refined on the pixels and linked.

use std::ops::Range;
use std::sync::Arc;

use macroblock_threads::{Job, Queue, Threads};

use super::bars::Margin;
use super::course::Course;
use super::path::Link;
use super::view::Screen;
use crate::analysis::{Sketch, Texture, Track};
use crate::frame::Ratio;
use crate::motion::session::{Session, plan_for};
use crate::stream::{Direction, Ring};
use crate::{
    Backend, ElementType, Engine, Error, FrameFormat, MotionField, MotionOptions, Pair, Plane,
    Preset, Result, Sample,
};

/// The most pairs in a batch.
const PAIRS: usize = 8;
const FIELDS: usize = 2 * PAIRS;

pub(super) struct Tracker {
    session: Session,
    threads: Threads,
    format: FrameFormat,
    rate: Ratio,
    screen: Screen,
    /// The later frames of the pairs whose search is under way.
    searching: Range<u64>,
    /// The pairs before those that have not been linked.
    fitting: Queue<Fitting>,
    /// Whether they stay there until the next batch.
    defers: bool,
    spare_fields: Vec<MotionField>,
}

/// The pair that ends at `frame`, as a job for the pool.
struct Fitting {
    frame: u64,
    field: MotionField,
    textures: [Arc<Texture>; 2],
    format: FrameFormat,
    aspect: f64,
    track: Option<Track>,
}

impl Job for Fitting {
    fn run(&mut self) {
        let textures = self.textures.each_ref().map(Arc::as_ref);
        self.track = Track::choose(&self.field, self.format, textures, self.aspect);
    }
}

/// Work that borrows the ring's frames. The caller waits for it, so all of it is done at once.
enum Reading<'a> {
    Shrink(u64, Option<(Sketch, [Margin; 2])>),
    Refine(&'a mut Fitting),
}

/// How many frames the links may be behind the searches, if a tracker `defers` or not.
pub(super) fn lead(defers: bool) -> usize {
    if defers { 2 * PAIRS } else { PAIRS }
}

fn field_of(frame: u64) -> usize {
    (frame % FIELDS as u64) as usize
}

/// The host's copy of a plane of `frame`, as bytes.
pub(super) fn staged(ring: &Ring, plane: usize, frame: u64) -> Result<Plane<'_, u8>> {
    let bytes = ring.planes(plane).staged(ring.slot(frame));
    bytes.ok_or_else(|| Error::invalid("the frame is not on the host"))
}

impl Tracker {
    pub(super) fn open(
        engine: &Engine,
        backend: &Arc<dyn Backend>,
        (format, rate): (FrameFormat, Ratio),
        screen: Screen,
        slots: usize,
        defers: bool,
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
            fitting: Queue::parallel(&engine.shared.threads),
            defers,
            spare_fields: Vec::new(),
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
            if self.searching.is_empty() {
                self.searching.start = first;
            }
            self.link(ring, frames.end, course)?;
            self.searching.end = frames.end;
            self.fit(first, course)?;
            if !self.defers {
                self.link(ring, frames.end, course)?;
            }
        }
        Ok(())
    }

    /// Links those last few.
    pub(super) fn catch_up(&mut self, ring: &Ring, course: &mut Course) -> Result<()> {
        self.fit(self.searching.end, course)?;
        self.link(ring, self.searching.end, course)
    }

    /// Waits for the searches of the frames before `end`, and starts their fits.
    fn fit(&mut self, end: u64, course: &mut Course) -> Result<()> {
        let (format, aspect) = (self.format, self.screen.aspect());
        for frame in self.searching.start..end {
            let mut field = self.spare_fields.pop().unwrap_or_default();
            self.session.plan.unpack(self.session.searcher.read(field_of(frame))?, &mut field)?;
            let textures = [frame, frame - 1].map(|frame| course.sightings.texture(frame));
            self.fitting.push(Fitting { frame, field, textures, format, aspect, track: None });
            self.searching.start = frame + 1;
        }
        Ok(())
    }

    /// Links the frames of all fits that were started, and shrinks the frames before `end`.
    fn link(&mut self, ring: &Ring, end: u64, course: &mut Course) -> Result<()> {
        match self.format.element() {
            ElementType::U8 => self.link_with::<u8>(ring, end, course),
            _ => self.link_with::<u16>(ring, end, course),
        }
    }

    fn link_with<T: Sample>(&mut self, ring: &Ring, end: u64, course: &mut Course) -> Result<()> {
        let (depth, alone) = (self.format.bit_depth(), &Threads::new(1));
        let luma = |frame| staged(ring, 0, frame)?.cast::<T>()?.with_bit_depth(depth);
        let mut fits = Vec::from_iter(std::iter::from_fn(|| self.fitting.pop()));
        let unseen = (course.sightings.count()..end).map(|frame| Reading::Shrink(frame, None));
        let mut readings = Vec::from_iter(unseen.chain(fits.iter_mut().map(Reading::Refine)));
        self.threads.try_for_each(&mut readings, |reading| {
            match reading {
                Reading::Shrink(frame, sketch) => {
                    let luma = luma(*frame)?;
                    *sketch = Some((Sketch::whole_frame(alone, &luma)?, Margin::of(&luma, depth)));
                }
                Reading::Refine(Fitting { frame, track: Some(track), .. }) => {
                    track.settle(&luma(*frame)?, &luma(*frame - 1)?);
                }
                Reading::Refine(_) => {}
            }
            Ok(())
        })?;
        for reading in readings {
            if let Reading::Shrink(frame, Some((sketch, margins))) = reading {
                course.push_margins(margins);
                course.sightings.push(sketch, ring.place(frame).damaged);
            }
        }

        for Fitting { frame, field, track, .. } in fits {
            self.spare_fields.push(field);
            let is_cut = course.sightings.pop();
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
