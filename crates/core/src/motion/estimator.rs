//! What a backend implements to search for motion.

use std::any::Any;
use std::sync::Arc;

use super::{Plan, Subsampling};
use crate::memory::Planes;
use crate::{Error, ErrorKind, FrameFormat, Result};

/// Two frames to compare, and where the result goes. All three are slot numbers:
/// the first two in a set of planes, and the last among a search's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Pair {
    /// The frame that is cut into blocks.
    pub current: usize,
    /// The frame in which they are looked for.
    pub reference: usize,
    /// The field that is written.
    pub field: usize,
}

impl Pair {
    /// A pair with the given slots.
    pub const fn new(current: usize, reference: usize, field: usize) -> Self {
        Self { current, reference, field }
    }

    /// Whether each slot of `next` is one more, so that one launch can serve both pairs.
    #[doc(hidden)]
    pub fn precedes(&self, next: &Self) -> bool {
        *next == Self::new(self.current + 1, self.reference + 1, self.field + 1)
    }
}

/// One plane to predict from a field of the plan's first output.
///
/// A sample takes the vector of the block that holds its luma position, or zero outside the grid.
/// With `s` halvings a vector counts in `1 / (4 << s)` of a sample. The four samples around the
/// position are weighted bilinearly, and the sum is rounded once, halves up.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Compensation<'a> {
    /// The field's slot.
    pub field: usize,
    /// How much smaller the planes are than the plan's frames.
    pub subsampling: Subsampling,
    /// The plane that is moved, and its slot. It holds `u8` or `u16`.
    pub reference: (&'a dyn Planes, usize),
    /// If given, the result is this plane less the prediction, as `i16` or `i32`.
    pub current: Option<(&'a dyn Planes, usize)>,
}

impl<'a> Compensation<'a> {
    /// A job with the given parts.
    #[doc(hidden)]
    pub fn new(
        field: usize,
        subsampling: Subsampling,
        reference: (&'a dyn Planes, usize),
        current: Option<(&'a dyn Planes, usize)>,
    ) -> Self {
        Self { field, subsampling, reference, current }
    }
}

/// A backend's motion estimation.
pub trait MotionEstimator: Send + Sync {
    /// Gets ready to run `plan` on sets of up to `frames` frames, with room for `fields` times
    /// [`Plan::field_words`], all zero.
    ///
    /// # Errors
    /// The backend cannot run the plan ([`ErrorKind::Unsupported`]), or has no room.
    fn searcher(&self, plan: Arc<Plan>, frames: usize, fields: usize) -> Result<Box<dyn Searcher>>;

    /// Whether the device can run [`Pass::Hardware`](super::pass::Pass::Hardware).
    #[doc(hidden)]
    fn has_hardware_search(&self) -> bool {
        false
    }

    /// Why the hardware search cannot run on 8-bit frames of `format`'s size, if it cannot.
    #[doc(hidden)]
    fn check_hardware_search(&self, format: FrameFormat) -> Result<()> {
        let _ = format;
        let absent = || Error::new(ErrorKind::Unsupported, "it has no Intel VME");
        self.has_hardware_search().then_some(()).ok_or_else(absent)
    }
}

/// The kernels and memory for one [`Plan`].
///
/// As with [`Planes`], calls may return early but take effect in order. Callers pass valid slots,
/// and planes of the right shape that the same backend made. So an error means that the device
/// failed, or that the operation is [`ErrorKind::Unsupported`]. macroblock's own backends refuse
/// other slots and shapes.
pub trait Searcher: Any + Send {
    /// Asks a backend that computes on the host to return early, before its first call. Says
    /// whether it will.
    #[doc(hidden)]
    fn work_in_background(&mut self) -> bool {
        false
    }

    /// Starts the work that is done once for each frame, such as its pyramid, on `slots`, which
    /// are all different. The default does nothing.
    fn prepare(&mut self, frames: &dyn Planes, slots: &[usize]) -> Result<()> {
        let _ = (frames, slots);
        Ok(())
    }

    /// Starts [`Plan::passes`] on prepared frames. No two pairs name the same field.
    fn search(&mut self, frames: &dyn Planes, pairs: &[Pair]) -> Result<()>;

    /// Overwrites words of a field from `offset` on, such as its predictors.
    fn write(&mut self, field: usize, offset: usize, words: &[u32]) -> Result<()>;

    /// Starts to copy the results of `fields` to the host, so that [`read`](Self::read) waits less.
    fn prefetch(&mut self, fields: &[usize]) -> Result<()> {
        let _ = fields;
        Ok(())
    }

    /// Whether [`read`](Self::read) would return at once. This never blocks, and may start the copy.
    #[doc(hidden)]
    fn is_ready(&mut self, field: usize) -> Result<bool> {
        let _ = field;
        Ok(true)
    }

    /// Waits for a field, and returns its first [`Plan::result_words`] words.
    fn read(&mut self, field: usize) -> Result<&[u32]>;

    /// Starts to write a prediction or a residual to `slot` of `target`. The default declines.
    fn compensate(
        &mut self,
        job: &Compensation<'_>,
        target: &mut dyn Planes,
        slot: usize,
    ) -> Result<()> {
        let _ = (job, target, slot);
        Err(Error::new(ErrorKind::Unsupported, "this backend has no motion compensation"))
    }
}
