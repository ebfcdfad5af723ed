//! From a caller's options to a [`Plan`].

use super::{BlockSize, Grid, MotionOptions, Plan, Region, Search, schedule};
use crate::{Error, FrameFormat, Result};

impl Plan {
    /// Plans a search. `hardware` says whether the backend can run [`Pass::Hardware`].
    ///
    /// # Errors
    /// The options are not valid, or not for this format.
    #[doc(hidden)]
    pub fn new(format: FrameFormat, options: &MotionOptions, hardware: bool) -> Result<Self> {
        let grid = Grid::covering(checked_region(format, options)?, options.block());
        // The hardware takes one predictor a macroblock, whatever the size of its blocks.
        let predictor_grid = match options.search() {
            Search::Hardware => Grid::covering(grid.region(), BlockSize::B16X16),
            _ => grid,
        };
        let mut plan = Self::empty(format, &[grid], predictor_grid, options);
        schedule::search(&mut plan, options, hardware && format.bit_depth() == 8);
        Ok(plan)
    }

    /// Plans an exhaustive search of every partition of each macroblock. The options' search and
    /// block size do not matter.
    ///
    /// # Errors
    /// The options are not valid for an exhaustive search, or not for this format.
    #[doc(hidden)]
    pub fn partitions(format: FrameFormat, options: &MotionOptions) -> Result<Self> {
        let options = options.clone().with_search(Search::Exhaustive);
        let macroblocks = Grid::covering(checked_region(format, &options)?, BlockSize::B16X16);
        let grids = [BlockSize::B16X16, BlockSize::B16X8, BlockSize::B8X16, BlockSize::B8X8]
            .map(|block| Grid::covering(macroblocks.region(), block));
        let mut plan = Self::empty(format, &grids, macroblocks, &options);
        schedule::partitions(&mut plan, &options);
        Ok(plan)
    }
}

/// Validates the options, and returns the part of the frame that they ask for.
fn checked_region(format: FrameFormat, options: &MotionOptions) -> Result<Region> {
    options.validate()?;
    let frame = Region::new(0, 0, format.width(), format.height());
    let region @ Region { x, y, width, height } = options.region().unwrap_or(frame);
    if x.saturating_add(width) > frame.width || y.saturating_add(height) > frame.height {
        return Err(Error::invalid(format!(
            "the region {width}x{height} at ({x}, {y}) reaches outside the {}x{} frame",
            frame.width, frame.height
        )));
    }
    Ok(region)
}
