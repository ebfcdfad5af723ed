//! What a caller asks of a search.

use super::{BlockSize, Region};
use crate::limits::{MAX_EXHAUSTIVE_RANGE, MAX_LAMBDA, MAX_MOTION};
use crate::{Error, ErrorKind, Result};

/// How vectors are looked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Search {
    /// Coarse to fine, preferring vectors that agree with their neighbours. It reaches far, and
    /// aims at the real motion rather than at the lowest cost. Its vectors are the same on all
    /// backends, and may improve between releases.
    #[default]
    Pyramid,
    /// Every whole-pixel offset within the range; the lowest cost wins. Its results are fixed for
    /// good.
    Exhaustive,
    /// Intel's motion-estimation hardware, whose ties and filters are its own. Where there is
    /// none, an exhaustive search of the same window.
    Hardware,
}

/// How much time the pyramid search spends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Preset {
    /// Fewer passes and candidates.
    Fast,
    /// A balance of speed, prediction quality and true motion.
    #[default]
    Balanced,
    /// Closest to the true motion, also under noise and changes of light.
    Accurate,
}

/// The precision of vectors. They are always stored in quarter pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subpel {
    /// Whole pixels.
    Whole,
    /// Half pixels.
    Half,
    /// Quarter pixels.
    Quarter,
}

impl Subpel {
    /// The smallest step of a vector, in quarter pixels.
    #[doc(hidden)]
    pub const fn step(self) -> i32 {
        match self {
            Self::Whole => 4,
            Self::Half => 2,
            Self::Quarter => 1,
        }
    }
}

/// How the error of a match is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Metric {
    /// The sum of absolute differences.
    #[default]
    Sad,
    /// Half the sum of the absolute 4x4 Hadamard transforms of the differences.
    Satd,
}

/// The options of a motion search.
///
/// ```
/// # use macroblock_core::motion::{BlockSize, MotionOptions, Search};
/// let options = MotionOptions::new().with_search(Search::Exhaustive).with_block(BlockSize::B8X8);
/// assert_eq!(options.range(), 16);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct MotionOptions {
    search: Search,
    preset: Preset,
    block: BlockSize,
    range: Option<u32>,
    subpel: Option<Subpel>,
    metric: Metric,
    lambda: Option<u32>,
    region: Option<Region>,
    #[cfg_attr(feature = "serde", serde(rename = "consistency"))]
    consistency_check: bool,
}

impl MotionOptions {
    /// The balanced pyramid search: 16x16 blocks, quarter pixels, SAD.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses how vectors are looked for.
    #[must_use]
    pub fn with_search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// Chooses the preset of the pyramid search. The other searches have none.
    #[must_use]
    pub fn with_preset(self, preset: Preset) -> Self {
        Self { preset, ..self }
    }

    /// Sets the size of a block.
    #[must_use]
    pub fn with_block(self, block: BlockSize) -> Self {
        Self { block, ..self }
    }

    /// Sets the range, in pixels each way.
    ///
    /// An exhaustive search tries this far around the predictor: 16 by default, 128 at most. A
    /// pyramid search returns no longer vector: 4096 by default and at most. Hardware search
    /// takes the smallest of its windows (2, 4, or 16 by 12) that is not less, or its largest;
    /// its limit is also 128.
    #[must_use]
    pub fn with_range(self, range: u32) -> Self {
        Self { range: Some(range), ..self }
    }

    /// Sets the precision: by default quarter pixels for the pyramid search, else whole pixels.
    #[must_use]
    pub fn with_subpel(self, subpel: Subpel) -> Self {
        Self { subpel: Some(subpel), ..self }
    }

    /// Chooses how the error of a match is measured.
    #[must_use]
    pub fn with_metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Sets the weight of the penalty on a vector, up to 16,383. Reported costs never include it.
    ///
    /// In an exhaustive search it is the cost of each bit that H.264 would spend on the difference
    /// from the predictor, in 8-bit sample units; the default is 0. In a pyramid search it is the
    /// pull toward the neighbouring vectors, in percent of the preset's; the default is 100.
    #[must_use]
    pub fn with_lambda(self, lambda: u32) -> Self {
        Self { lambda: Some(lambda), ..self }
    }

    /// Searches only for the blocks that touch `region`. Their matches may lie anywhere.
    #[must_use]
    pub fn with_region(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    /// Also searches from the reference back to the current frame, and reports how far the two
    /// disagree at each block. That finds occlusions, and doubles the time.
    #[must_use]
    pub fn with_consistency_check(self, consistency_check: bool) -> Self {
        Self { consistency_check, ..self }
    }

    /// How vectors are looked for.
    pub fn search(&self) -> Search {
        self.search
    }

    /// The preset of the pyramid search.
    pub fn preset(&self) -> Preset {
        self.preset
    }

    /// The size of a block.
    pub fn block(&self) -> BlockSize {
        self.block
    }

    /// The range that was set, or the search's default.
    pub fn range(&self) -> u32 {
        self.range.unwrap_or(self.by_search(MAX_MOTION, 16))
    }

    /// The precision that was set, or the search's default.
    pub fn subpel(&self) -> Subpel {
        self.subpel.unwrap_or(self.by_search(Subpel::Quarter, Subpel::Whole))
    }

    /// How the error of a match is measured.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// The lambda that was set, or the search's default.
    pub fn lambda(&self) -> u32 {
        self.lambda.unwrap_or(self.by_search(100, 0))
    }

    /// The region of interest, if one was set.
    pub fn region(&self) -> Option<Region> {
        self.region
    }

    /// Whether the search is checked against the reverse one.
    pub fn consistency_check(&self) -> bool {
        self.consistency_check
    }

    /// Checks what can be checked without a frame. Every search does this itself.
    ///
    /// # Errors
    /// The range or lambda is past its limit, the region is empty, or the options contradict
    /// each other.
    pub fn validate(&self) -> Result<()> {
        let max_range = self.by_search(MAX_MOTION, MAX_EXHAUSTIVE_RANGE);
        for (name, value, limit) in
            [("range", self.range(), max_range), ("lambda", self.lambda(), MAX_LAMBDA)]
        {
            if value > limit {
                let message = format!("{name} {value} is past this search's limit of {limit}");
                return Err(Error::new(ErrorKind::LimitExceeded, message));
            }
        }
        if self.region.is_some_and(|region| region.width == 0 || region.height == 0) {
            return Err(Error::invalid("the region is empty"));
        }
        let hardware_blocks = [BlockSize::B16X16, BlockSize::B8X8, BlockSize::B4X4];
        if self.search == Search::Hardware && !hardware_blocks.contains(&self.block) {
            let block = self.block;
            return Err(Error::invalid(format!(
                "hardware search has blocks of 16x16, 8x8 and 4x4, not {block}"
            )));
        }
        if self.search == Search::Hardware && self.lambda() != 0 {
            return Err(Error::invalid("hardware search has no lambda"));
        }
        Ok(())
    }

    fn by_search<T>(&self, pyramid: T, others: T) -> T {
        if self.search == Search::Pyramid { pyramid } else { others }
    }
}
