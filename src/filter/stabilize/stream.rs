//! Keeps frames on the device until their views are planned, and warps them there.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use macroblock_core::flow::{FixedMatrix, Mapping, WarpJob};

use super::bars;
use super::course::Course;
use super::path::Path;
use super::tracker::{self, Tracker, staged};
use super::view::Screen;
use crate::filter::outputs::Outputs;
use crate::filter::stage::{Clip, Filtered};
use crate::frame::FrameLayout;
use crate::select::{Work, missing, work};
use crate::stream::{Batch, Description, Operation, Ring};
use crate::{Backend, Engine, Result, Stream};

pub(super) fn open(
    engine: &Engine,
    clip: &Clip,
    screen: Screen,
    path: Path,
) -> Result<Stream<Filtered>> {
    let (layout, rate) = (clip.layout, clip.rate);
    let samples = layout.plane_sizes().map(|(width, height)| (width * height) as u64).sum();
    // The searches run a little ahead of the plans, so that no plan waits for the device.
    let defers = clip.lag > 0;
    let after = path.horizon() - 1 + tracker::lead(defers);
    let description = Description {
        channels: layout.channels,
        after,
        every_frame: true,
        ..Description::pairs(layout.format, Work::new(&work::STABILIZE, samples))
    };
    let course = Arc::new(Mutex::new(Course::new(path.clone(), &engine.shared.threads)));
    engine.stream(description, &clip.stream, move |engine, backend, slots| {
        Ok(Box::new(Stabilizer {
            backend: Arc::clone(backend),
            layout,
            screen,
            course: Arc::clone(&course),
            trial: Some(Course::new(path.clone(), &engine.shared.threads)),
            tracker: Tracker::open(engine, backend, (layout.format, rate), screen, slots, defers)?,
            outputs: Outputs::new(engine, &**backend, &layout, slots - after)?,
            waiting: 0..0,
        }))
    })
}

struct Stabilizer {
    backend: Arc<dyn Backend>,
    layout: FrameLayout,
    screen: Screen,
    /// The operation on the next backend goes on with it.
    course: Arc<Mutex<Course>>,
    /// It takes the place of that one in the trial of a GPU, whose frames are not the clip's.
    trial: Option<Course>,
    tracker: Tracker,
    outputs: Outputs,
    /// The frames that are due, and not yet warped.
    waiting: Range<u64>,
}

fn lock(course: &Mutex<Course>) -> MutexGuard<'_, Course> {
    course.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stabilizer {
    /// Starts the warps that there is room for. At the end of a clip, a whole window is waiting.
    fn warp(&mut self, ring: &Ring, course: &mut Course) -> Result<()> {
        let warper = self.backend.flow().ok_or_else(|| missing(&*self.backend, "warping"))?;
        let room = course.oldest() + self.outputs.planes[0].count() as u64;
        for frame in self.waiting.start.max(course.oldest())..self.waiting.end.min(room) {
            if !course.sees_far_enough_for(frame) {
                self.tracker.catch_up(ring, course)?;
            }
            let (matrix, slot) =
                (self.screen.matrix(&course.view(frame)), self.outputs.slot(frame));
            for (index, subsampling) in self.layout.channels.planes().enumerate() {
                let origin = self.layout.siting.origin(subsampling);
                let job = WarpJob {
                    source: (ring.planes(index), ring.slot(frame)),
                    bit_depth: self.layout.format.bit_depth(),
                    mapping: Mapping::Matrix(FixedMatrix::new(matrix, subsampling, origin)?),
                };
                warper.warp(&job, &mut *self.outputs.planes[index], slot)?;
            }
            self.outputs.prefetch(slot)?;
            self.waiting.start = frame + 1;
        }
        Ok(())
    }
}

impl Operation<Filtered> for Stabilizer {
    fn start(&mut self, Batch { ring, frames, results }: &Batch<'_>) -> Result<()> {
        if let Some(trial) = self.trial.take().filter(|_| ring.details(frames.start).is_none()) {
            self.course = Arc::new(Mutex::new(trial));
        }
        let shared = Arc::clone(&self.course);
        let course = &mut *lock(&shared);
        self.tracker.follow(ring, frames.end, course)?;
        self.waiting.end = results.end;
        self.warp(ring, course)
    }

    fn read(&mut self, ring: &Ring, number: u64, result: &mut Filtered) -> Result<()> {
        let shared = Arc::clone(&self.course);
        let course = &mut *lock(&shared);
        self.warp(ring, course)?;
        let frame = result.frame(number, self.layout)?;
        self.outputs.collect(self.outputs.slot(number), frame)?;
        let ([across, down], size) = (course.retire(), self.layout.format.element().bytes());
        let planes = self.layout.channels.planes().zip(frame.bytes_mut()).enumerate();
        for (index, (subsampling, mut target)) in planes.filter(|_| across + down > 0) {
            let (halved_x, halved_y) = subsampling.shifts();
            let bars = [(across >> halved_x) * size, down >> halved_y];
            bars::restore(bars, &staged(ring, index, number)?, &mut target);
        }
        Ok(())
    }
}
