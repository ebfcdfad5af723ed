//! Motion through a clip: frames go in, fields come out in order.

use macroblock_core::motion::{MotionField, MotionOptions, MotionVector, Pair};
use macroblock_core::{FrameFormat, Result};

use super::session::{Session, plan_for, search_work};
use crate::Engine;
use crate::stream::{Batch, Description, Direction, Operation, Ring, Stream, StreamOptions};

/// The longest delays that are chosen unasked. The upper levels of a pyramid fill a GPU only with
/// sixteen pairs at a time, and on the host small frames keep 64 threads busy.
const GPU_DELAY: usize = 31;
const HOST_DELAY: usize = 79;

/// The motion between two neighbouring frames of a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PairMotion {
    /// The frame that was cut into blocks, counted from 0.
    pub current: u64,
    /// The frame in which they were looked for.
    pub reference: u64,
    /// The result.
    pub field: MotionField,
}

/// Searches each pair of neighbouring frames. Each frame's pyramid is built once.
///
/// ```
/// use macroblock::{Engine, FrameFormat, MotionOptions, PlaneBuf, StreamOptions};
///
/// let format = FrameFormat::new(64, 48, 8)?;
/// let mut stream = Engine::new().motion_stream(format, &MotionOptions::new(), &StreamOptions::new())?;
/// let mut seen = Vec::new();
/// for time in 0..4 {
///     stream.push(&PlaneBuf::from_fn(64, 48, |x, y| ((x + time) * y) as u8)?.as_plane())?;
///     if let Some(pair) = stream.pull()? {
///         seen.push(pair.current);
///     }
/// }
/// while let Some(pair) = stream.drain()? {
///     seen.push(pair.current);
/// }
/// assert_eq!(seen, [1, 2, 3]);
/// # Ok::<(), macroblock::Error>(())
/// ```
pub type MotionStream = Stream<PairMotion>;

impl Engine {
    /// Opens a [`MotionStream`] for frames of `format`. Its page has an example.
    ///
    /// # Errors
    /// The options are not valid, the delay plus 2 is past [`MAX_SLOTS`](crate::limits::MAX_SLOTS),
    /// or the device fails with no fallback.
    pub fn motion_stream(
        &self,
        format: FrameFormat,
        options: &MotionOptions,
        stream: &StreamOptions,
    ) -> Result<MotionStream> {
        options.validate()?;
        let mut description = Description::pairs(format, search_work(format, options));
        (description.default_delay, description.host_delay) = (GPU_DELAY, Some(HOST_DELAY));
        let (options, direction) = (options.clone(), stream.direction.unwrap_or_default());
        self.stream(description, stream, move |engine, backend, slots| {
            let plan = plan_for(engine, &**backend, format, &options)?;
            Ok(Box::new(PairSearch {
                session: Session::open(backend, plan, slots, slots)?,
                direction,
                slots: Vec::with_capacity(slots),
                pairs: Vec::with_capacity(slots),
            }))
        })
    }
}

impl MotionStream {
    /// Sets the predictors of the pairs that later frames complete; `None` means all zero.
    /// See [`Engine::estimate_motion_into`].
    ///
    /// # Errors
    /// The predictors are too few, too many or too long.
    pub fn set_predictors(&mut self, predictors: Option<&[MotionVector]>) -> Result<()> {
        let (search, words) = self.predictors_mut::<PairSearch>();
        let Some(predictors) = predictors else {
            words.clear();
            return Ok(());
        };
        search.session.plan.pack_predictors(predictors, words)
    }
}

struct PairSearch {
    session: Session,
    direction: Direction,
    /// Scratch lists, kept so that a batch allocates nothing.
    slots: Vec<usize>,
    pairs: Vec<Pair>,
}

impl Operation<PairMotion> for PairSearch {
    fn work_in_background(&mut self) -> bool {
        self.session.searcher.work_in_background()
    }

    fn start(&mut self, Batch { ring, frames, results }: &Batch<'_>) -> Result<()> {
        self.slots.clear();
        self.slots.extend(ring.slots(frames.clone()));
        self.session.searcher.prepare(ring.planes(0), &self.slots)?;

        self.slots.clear();
        self.pairs.clear();
        for earlier in results.clone() {
            let pair = ring.pair(earlier, self.direction);
            self.session.set_predictors(pair.field, ring.predictors(earlier + 1))?;
            self.slots.push(pair.field);
            self.pairs.push(pair);
        }
        self.session.searcher.search(ring.planes(0), &self.pairs)?;
        self.session.searcher.prefetch(&self.slots)
    }

    fn read(&mut self, ring: &Ring, number: u64, result: &mut PairMotion) -> Result<()> {
        (result.current, result.reference) = self.direction.frames(number);
        let Session { plan, searcher, .. } = &mut self.session;
        plan.unpack(searcher.read(ring.slot(number))?, &mut result.field)
    }
}
