//! Flow through a clip: frames go in, and the flow of each pair comes out in order.

use macroblock_core::flow::plan::FlowPlan;
use macroblock_core::flow::{Flow, FlowOptions};
use macroblock_core::motion::Pair;
use macroblock_core::{FrameFormat, Result};

use super::resident::{FlowSearch, flow_work};
use crate::Engine;
use crate::stream::{Batch, Description, Direction, Operation, Ring, Stream, StreamOptions};

/// The default delay holds no more than this many pixels of flow, which is seven 1080p results.
const DELAYED_PIXELS: usize = 15_000_000;

/// The flow between two neighbouring frames of a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PairFlow {
    /// The frame whose pixels have the vectors, counted from 0.
    pub current: u64,
    /// The frame that the vectors point into.
    pub reference: u64,
    /// The result.
    pub flow: Flow,
}

/// Finds the flow of each pair of neighbouring frames. It points forward, unless the
/// [options](StreamOptions::with_direction) say otherwise.
///
/// ```
/// use macroblock::{Engine, FlowOptions, FrameFormat, PlaneBuf, StreamOptions};
///
/// let format = FrameFormat::new(64, 48, 8)?;
/// let mut stream = Engine::new().flow_stream(format, &FlowOptions::new(), &StreamOptions::new())?;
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
/// assert_eq!(seen, [0, 1, 2]);
/// # Ok::<(), macroblock::Error>(())
/// ```
pub type FlowStream = Stream<PairFlow>;

impl Engine {
    /// Opens a [`FlowStream`] for frames of `format`. Its page has an example.
    ///
    /// # Errors
    /// The delay is past the [limits](crate::limits::MAX_SLOTS), memory ran out, or the device
    /// fails with no fallback.
    pub fn flow_stream(
        &self,
        format: FrameFormat,
        options: &FlowOptions,
        stream: &StreamOptions,
    ) -> Result<FlowStream> {
        let plan = FlowPlan::new(format, options);
        let mut description = Description::pairs(format, flow_work(format, options));
        let pixels = plan.sides * format.width() * format.height();
        description.default_delay = (DELAYED_PIXELS / pixels).clamp(1, description.default_delay);
        let direction = stream.direction.unwrap_or(Direction::Forward);
        self.stream(description, stream, move |engine, backend, slots| {
            let search = FlowSearch::open(engine, backend, plan.clone(), slots, slots / 2)?;
            Ok(Box::new(FlowOfPairs { search, direction, pairs: Vec::with_capacity(slots) }))
        })
    }
}

struct FlowOfPairs {
    search: FlowSearch,
    direction: Direction,
    /// A scratch list, kept so that a batch allocates nothing.
    pairs: Vec<Pair>,
}

impl Operation<PairFlow> for FlowOfPairs {
    fn start(&mut self, Batch { ring, results, .. }: &Batch<'_>) -> Result<()> {
        self.pairs.clear();
        self.pairs.extend(results.clone().map(|earlier| ring.pair(earlier, self.direction)));
        self.search.start(ring.planes(0), &self.pairs)?;
        self.pairs.iter().try_for_each(|pair| self.search.prefetch(pair.field))
    }

    fn read(&mut self, ring: &Ring, number: u64, result: &mut PairFlow) -> Result<()> {
        (result.current, result.reference) = self.direction.frames(number);
        self.search.collect(ring.slot(number), &mut result.flow)
    }
}
