//! One launch of a search, ready for any pairs.

use macroblock_core::Result;
use macroblock_core::motion::Metric;
use macroblock_core::motion::pass::PlaneId;

use crate::executor::{Extent, Launches};
use crate::kernel::Parameter;
use crate::planes::Image;
use crate::programs::Program;
use crate::slots::View;

/// The work of one difference where samples are not packed. The tiled search takes one unit.
pub(super) const UNPACKED_WORK: u64 = 16;

/// Whether samples can be compared four to a word.
pub(super) fn is_packed(plane: &Image, metric: Metric) -> bool {
    plane.depth == 8 && metric == Metric::Sad
}

type Record = dyn Fn(&mut Launches<'_>, usize, &[View<'_>]) -> Result<()> + Send;

/// A program with its parameters. Its bindings are a plane of two frames, and what it writes.
pub(super) struct Stage {
    /// Adds the launch, for so many slots.
    pub(super) record: Box<Record>,
    /// The plane that is read.
    pub(super) plane: PlaneId,
    /// Whether the current and the reference frame change places.
    pub(super) reversed: bool,
}

impl Stage {
    pub(super) fn new<P: Parameter + Send + 'static>(
        program: Program<P>,
        parameters: P,
        extent: Extent,
        plane: PlaneId,
        reversed: bool,
    ) -> Self {
        let record = move |launches: &mut Launches<'_>, slots, views: &[View<'_>]| {
            launches.launch(&program, &parameters, extent.slots(slots), views)
        };
        Self { record: Box::new(record), plane, reversed }
    }
}
