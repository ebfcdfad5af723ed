//! What is done to each frame of a clip.

use super::constants::{GRID_OFFSETS, MEASURED_BLOCKS, MOST_NOISE};
use crate::flow::FlowOptions;
use crate::frame::Channels;
use crate::limits::check_slot;
use crate::memory::{PlaneShape, Planes};
use crate::motion::{Preset, Subsampling};
use crate::{ElementType, Error, FrameFormat, Result};

/// How many frames before a frame, and how many after it, are averaged with it.
pub type Reach = [usize; 2];

/// All that a backend needs to know to denoise frames of one layout.
///
/// Each plane goes through up to three passes over grids of 8x8 blocks. Pass 0 averages the frames,
/// pass 1 drops weak coefficients, and pass 2 shrinks them again, guided by the result of pass 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DenoisePlan {
    format: FrameFormat,
    channels: Channels,
    radius: usize,
    preset: Preset,
    noise: Option<i32>,
    strength: i32,
}

impl DenoisePlan {
    /// The most frames on each side. With more, the sums would pass 32 bits.
    pub const MAX_RADIUS: usize = 8;
    /// The highest strength, in 256ths.
    pub const MAX_STRENGTH: i32 = 1024;

    /// The plan for noise of a known level, or else one that is measured, times `strength` 256ths.
    ///
    /// # Errors
    /// A number is out of its range.
    pub fn new(
        (format, channels): (FrameFormat, Channels),
        preset: Preset,
        radius: usize,
        noise: Option<i32>,
        strength: i32,
    ) -> Result<Self> {
        let plan = Self { format, channels, radius, preset, noise, strength };
        let is_valid = radius <= Self::MAX_RADIUS
            && noise.is_none_or(|level| (0..=MOST_NOISE).contains(&level))
            && (0..=Self::MAX_STRENGTH).contains(&strength);
        if is_valid { Ok(plan) } else { Err(Error::invalid(format!("{plan:?} is out of range"))) }
    }

    /// The size and depth of luma.
    pub fn format(&self) -> FrameFormat {
        self.format
    }

    /// Each plane's subsampling. Plane 0 is luma.
    pub fn planes(&self) -> impl ExactSizeIterator<Item = Subsampling> + use<> {
        self.channels.planes()
    }

    /// The width and height of a plane.
    pub fn size(&self, plane: Subsampling) -> (usize, usize) {
        plane.plane_size(self.format.width(), self.format.height())
    }

    /// The cells across and down.
    pub fn cells(&self) -> (usize, usize) {
        (self.format.width().div_ceil(4), self.format.height().div_ceil(4))
    }

    /// The most frames on each side that are averaged.
    pub fn radius(&self) -> usize {
        self.radius
    }

    /// How many frames a session keeps.
    pub fn places(&self) -> usize {
        2 * self.radius + 1
    }

    /// Where it keeps frame `number`.
    pub fn place(&self, number: u64) -> usize {
        (number % self.places() as u64) as usize
    }

    /// The level of white noise, if it is not to be measured.
    pub fn noise(&self) -> Option<i32> {
        self.noise
    }

    /// What the noise is multiplied by, in 256ths.
    pub fn strength(&self) -> i32 {
        self.strength
    }

    /// The flow between neighbouring frames. The accurate preset of flow would follow the noise.
    pub fn flow_options(&self) -> FlowOptions {
        let preset = if self.preset == Preset::Fast { Preset::Fast } else { Preset::Balanced };
        FlowOptions::new().with_preset(preset).with_both_directions(true)
    }

    /// The number of passes.
    pub fn passes(&self) -> usize {
        if self.preset == Preset::Fast { 2 } else { 3 }
    }

    /// How far left and up each grid of a pass is moved.
    pub fn grids(&self, pass: usize) -> impl ExactSizeIterator<Item = [i32; 2]> + Clone + use<> {
        let counts = match self.preset {
            Preset::Fast => [2, 4, 0],
            Preset::Balanced => [4, 8, 8],
            Preset::Accurate => [8, 16, 16],
        };
        // The guide's errors count less on other grids than those that made it.
        let shift = i32::from(pass == 2);
        GRID_OFFSETS[..counts[pass]].iter().map(move |grid| grid.map(|side| (side + shift) % 8))
    }

    /// The blocks across and down in which a plane's noise is measured, and the pixels from one of
    /// their rows to the next.
    pub fn measured_blocks(&self, plane: Subsampling) -> ([usize; 2], usize) {
        let [across, down] = <[usize; 2]>::from(self.size(plane)).map(|side| (side / 8).max(1));
        let step = (across * down).div_ceil(MEASURED_BLOCKS as usize);
        ([across, down.div_ceil(step)], 8 * step)
    }

    /// Checks that `sets` hold a frame in `slot`.
    ///
    /// # Errors
    /// They do not.
    pub fn check_frame(&self, sets: &[Box<dyn Planes>], slot: usize) -> Result<()> {
        let shapes = self.planes().map(|plane| self.size(plane));
        let shapes =
            shapes.map(|(width, height)| PlaneShape::new(width, height, self.format.element()));
        if !sets.iter().map(|set| set.shape()).eq(shapes) {
            return Err(Error::invalid(format!("{sets:?} do not hold frames of {}", self.format)));
        }
        sets.iter().try_for_each(|set| check_slot("frame", slot, set.count()))
    }

    /// Checks that `vectors` hold both directions of a flow as `result`.
    ///
    /// # Errors
    /// They do not.
    pub fn check_flow(&self, vectors: &dyn Planes, result: usize) -> Result<()> {
        let (width, height) = (self.format.width(), self.format.height());
        if vectors.shape() != PlaneShape::new(width, height, ElementType::I32) {
            return Err(Error::invalid(format!("{vectors:?} hold no flow for {}", self.format)));
        }
        check_slot("flow", result, vectors.count() / 2)
    }

    /// Checks that a session keeps as many frames as `reach` names.
    ///
    /// # Errors
    /// It does not.
    pub fn check_reach(&self, reach: Reach) -> Result<()> {
        reach.iter().try_for_each(|&frames| check_slot("neighbour", frames, self.radius + 1))
    }
}
