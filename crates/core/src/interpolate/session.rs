//! What a backend implements for interpolation.

use super::plan::InterpolationPlan;
use crate::Result;
use crate::memory::Planes;

/// A backend's interpolation. As with [`Planes`], calls may return early but take effect in order.
pub trait Interpolator: Send + Sync {
    /// Gets ready to keep the matches of so many pairs.
    ///
    /// # Errors
    /// The device has no room, or fails.
    fn session(
        &self,
        plan: &InterpolationPlan,
        slots: usize,
    ) -> Result<Box<dyn InterpolationSession>>;
}

/// Proof that [`Interpolation`](super::Interpolation) has checked all that a kernel relies on to
/// stay inside its memory.
#[derive(Clone, Copy, Debug)]
pub struct Checked(pub(super) ());

/// Two neighbouring frames. Side 0 is the earlier one and its motion, and side 1 the later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// The slot of each side's frame.
    pub frames: [usize; 2],
    /// Where the pair's matches are kept.
    pub slot: usize,
    /// How many bits of the luma are in use.
    pub bits: u32,
}

impl Link {
    /// Where the small copy of a side's luma lies in `small`.
    pub fn small_slot(&self, small: &dyn Planes, side: usize) -> usize {
        side * small.count() / 2 + self.slot
    }
}

/// The pair that shares one side's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outer {
    /// Its [`Link::slot`].
    pub slot: usize,
    /// What its vectors are multiplied by to last as long as the inner pair, in 256ths.
    pub stretch: i32,
    /// What then makes a difference of vectors the change of speed within the inner pair, in 256ths.
    pub scale: i32,
}

impl Outer {
    /// The pair in `slot`, if the inner one lasts `ratio` times as long. A pair that is far longer
    /// or shorter says nothing about it.
    pub fn new(slot: usize, ratio: f64) -> Option<Self> {
        let stretch = (256.0 * ratio).round() as i32;
        (64..=1024).contains(&stretch).then(|| Self {
            slot,
            stretch,
            scale: 512 * stretch / (256 + stretch),
        })
    }
}

/// Pairs that are tracked together.
#[derive(Debug)]
pub struct Batch<'a> {
    /// The pairs.
    pub links: &'a [Link],
    /// The small copies.
    pub small: &'a mut dyn Planes,
}

/// One frame to make.
#[derive(Debug)]
pub struct Drawing<'a> {
    /// The pair that was selected last.
    pub link: Link,
    /// Whether it has both of its outer pairs.
    pub has_both_outers: bool,
    /// Where the frame lies in it: more than 0, and less than
    /// [`WHOLE_PHASE`](super::constants::WHOLE_PHASE).
    pub phase: i32,
    /// The small copies.
    pub small: &'a dyn Planes,
    /// A set for each plane of the frames.
    pub frames: &'a [Box<dyn Planes>],
    /// The same for the result.
    pub targets: &'a mut [Box<dyn Planes>],
    /// The result's slot.
    pub slot: usize,
}

/// The kernels and working memory for one plan. Each method fails only if the device does.
pub trait InterpolationSession: Send {
    /// Makes the small copies of both sides of each link.
    fn shrink(&mut self, _: Checked, luma: &dyn Planes, batch: Batch<'_>) -> Result<()>;

    /// Matches the cells of each link, starting from the result of `flow` that has its index.
    fn track(&mut self, _: Checked, flow: &dyn Planes, batch: Batch<'_>) -> Result<()>;

    /// Works out the course of each cell of the pair in `slot`, for the frames that are drawn next.
    fn select(&mut self, _: Checked, slot: usize, outers: [Option<Outer>; 2]) -> Result<()>;

    /// Chooses what each cell of a new frame shows, and blends the cells into its planes.
    fn draw(&mut self, _: Checked, drawing: Drawing<'_>) -> Result<()>;
}
