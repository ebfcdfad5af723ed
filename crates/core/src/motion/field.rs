//! The result of a search.

use super::confidence::{Scale, roughness, row_roughness};
use super::{BlockSize, Grid, Metric, MotionVector, Output, Region};
use crate::memory::{refill, zeroed};
use crate::{Error, FrameFormat, Result};

/// A vector and its measures for each block of a frame, row after row.
///
/// The default is an empty field, for the `_into` calls to fill.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MotionField {
    format: Option<FrameFormat>,
    grid: Grid,
    vectors: Vec<MotionVector>,
    costs: Vec<u32>,
    zero_costs: Vec<u32>,
    textures: Vec<u32>,
    inconsistencies: Vec<u32>,
    scale: Scale,
}

/// All that a field says about one block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlockMotion {
    /// The block's pixels in the current frame. An edge block may reach past the frame.
    pub region: Region,
    /// Where the block is found in the reference frame.
    pub vector: MotionVector,
    /// See [`MotionField::costs`].
    pub cost: u32,
    /// See [`MotionField::zero_costs`].
    pub zero_cost: u32,
    /// See [`MotionField::textures`].
    pub texture: u32,
    /// See [`MotionField::inconsistencies`].
    pub inconsistency: Option<u32>,
    /// How far to trust the vector, from 0 to 1. Above 0.5, about nine in ten are right.
    ///
    /// It is 0 where the block has no more texture than the noise gives it, or its match is outside
    /// the frame. It falls as the cost nears the texture, and as the neighbours or the reverse
    /// search disagree. A release may improve the formula.
    pub confidence: f32,
}

impl BlockMotion {
    /// The block's centre in the current frame, where the frame's top left corner is (0, 0).
    pub fn center(&self) -> (f32, f32) {
        let Region { x, y, width, height } = self.region;
        ((x + width / 2) as f32, (y + height / 2) as f32)
    }
}

impl MotionField {
    /// A field from the caller's own vectors, to compensate with. Its measures are all zero.
    ///
    /// # Errors
    /// There is not exactly one vector for each block of the frame, or memory ran out.
    pub fn from_vectors(
        format: FrameFormat,
        block: BlockSize,
        vectors: Vec<MotionVector>,
    ) -> Result<Self> {
        let grid = Grid::covering(Region::new(0, 0, format.width(), format.height()), block);
        if vectors.len() != grid.len() {
            return Err(Error::invalid(format!(
                "a frame of {format} has {} blocks of {block}, but there are {} vectors",
                grid.len(),
                vectors.len()
            )));
        }
        Ok(Self {
            format: Some(format),
            grid,
            vectors,
            costs: zeroed(grid.len())?,
            zero_costs: zeroed(grid.len())?,
            textures: zeroed(grid.len())?,
            inconsistencies: Vec::new(),
            scale: Scale::default(),
        })
    }

    /// A field that was taken apart to be stored. The `measures` are its costs, zero costs,
    /// textures and inconsistencies, of which the last may be empty.
    ///
    /// # Errors
    /// The region is not inside the frame, or a list has not one item for each of its blocks.
    #[doc(hidden)]
    pub fn from_parts(
        (format, region, block): (FrameFormat, Region, BlockSize),
        metric: Metric,
        vectors: Vec<MotionVector>,
        [costs, zero_costs, textures, inconsistencies]: [Vec<u32>; 4],
    ) -> Result<Self> {
        let fits = |start: usize, length: usize, most: usize| {
            length > 0 && start.saturating_add(length) <= most
        };
        if !fits(region.x, region.width, format.width())
            || !fits(region.y, region.height, format.height())
        {
            return Err(Error::invalid(format!("the field is not inside a frame of {format}")));
        }
        let grid = Grid::covering(region, block);
        if [vectors.len(), costs.len(), zero_costs.len(), textures.len()] != [grid.len(); 4]
            || ![0, grid.len()].contains(&inconsistencies.len())
        {
            let (columns, rows) = (grid.columns, grid.rows);
            return Err(Error::invalid(format!("the field has {rows} rows of {columns} blocks")));
        }
        let (format, scale) =
            (Some(format), Scale::measure(grid, metric, &vectors, [&costs, &textures]));
        Ok(Self { format, grid, vectors, costs, zero_costs, textures, inconsistencies, scale })
    }

    /// Fills the field from the words that a [`Searcher`](super::Searcher) gave back.
    pub(super) fn unpack(
        &mut self,
        format: FrameFormat,
        metric: Metric,
        output: &Output,
        words: &[u32],
    ) -> Result<()> {
        let array = |offset: usize| &words[offset..][..output.vectors.grid.len()];
        let fill = |target: &mut Vec<u32>, offset: Option<usize>| {
            refill(target, offset.map_or(&[][..], array).iter().copied())
        };
        // If memory runs out, the field is left empty rather than half filled.
        let mut field = std::mem::take(self);
        (field.format, field.grid) = (Some(format), output.vectors.grid);
        let vectors = array(output.vectors.offset).iter().map(|&v| MotionVector::from_bits(v));
        refill(&mut field.vectors, vectors)?;
        fill(&mut field.costs, Some(output.costs))?;
        fill(&mut field.zero_costs, Some(output.zero_costs))?;
        fill(&mut field.textures, Some(output.textures))?;
        fill(&mut field.inconsistencies, output.inconsistencies)?;
        let measures = [&field.costs[..], &field.textures];
        field.scale = Scale::measure(field.grid, metric, &field.vectors, measures);
        *self = field;
        Ok(())
    }

    /// The format of the frames that were searched; `None` for an empty field.
    pub fn format(&self) -> Option<FrameFormat> {
        self.format
    }

    /// Where the blocks lie.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Blocks in a row.
    pub fn columns(&self) -> usize {
        self.grid.columns
    }

    /// Rows of blocks.
    pub fn rows(&self) -> usize {
        self.grid.rows
    }

    /// Where each block is found in the reference frame.
    pub fn vectors(&self) -> &[MotionVector] {
        &self.vectors
    }

    /// The vectors, to edit before compensating. The costs do not follow.
    pub fn vectors_mut(&mut self) -> &mut [MotionVector] {
        &mut self.vectors
    }

    /// The error of each match in the search's metric, without any penalty.
    pub fn costs(&self) -> &[u32] {
        &self.costs
    }

    /// The error that each block would have without motion.
    pub fn zero_costs(&self) -> &[u32] {
        &self.zero_costs
    }

    /// The error of each block against itself moved one pixel right, plus the same one pixel
    /// down. It is 0 on a flat block.
    pub fn textures(&self) -> &[u32] {
        &self.textures
    }

    /// With the consistency check: |x| + |y| of each vector plus the reverse vector at its match,
    /// in quarter pixels.
    pub fn inconsistencies(&self) -> Option<&[u32]> {
        (!self.inconsistencies.is_empty()).then_some(&self.inconsistencies)
    }

    /// The standard deviation of the noise in one frame, in the units of its samples.
    ///
    /// It is measured on the blocks that match best, so it also holds any change there that block
    /// motion cannot predict. It is 0 for frames that match exactly, and for a field that no search
    /// made. A release may improve the estimate.
    pub fn noise(&self) -> f32 {
        self.scale.sigma()
    }

    /// One block, or `None` outside the grid.
    pub fn get(&self, column: usize, row: usize) -> Option<BlockMotion> {
        (column < self.columns() && row < self.rows()).then(|| self.block(column, row))
    }

    /// Every block, row after row.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = BlockMotion> + '_ {
        let columns = self.columns();
        (0..self.grid.len()).map(move |index| self.block(index % columns, index / columns))
    }

    /// The [`confidence`](BlockMotion::confidence) of every block, row after row. This is faster
    /// than going through [`blocks`](Self::blocks).
    pub fn confidences(&self) -> Vec<f32> {
        let columns = self.columns();
        let (mut all, mut sums, none) =
            (Vec::with_capacity(self.grid.len()), vec![0; columns], vec![0; columns]);
        for row in 0..self.rows() {
            let (start, end) = (row * columns, (row + 1) * columns);
            all.extend(row_roughness(self.grid, &self.vectors, row, &mut sums));
            let (line, vectors) = (&mut all[start..end], &self.vectors[start..end]);
            let (costs, textures) = (&self.costs[start..end], &self.textures[start..end]);
            let inconsistencies =
                &self.inconsistencies.get(start..end).unwrap_or(&none)[..line.len()];
            // Apart, this loop has no branch, and becomes vector code.
            for (at, value) in line.iter_mut().enumerate() {
                let measures = [costs[at], textures[at], inconsistencies[at]];
                *value = self.scale.confidence(vectors[at], measures, *value);
            }
            for (column, (value, &vector)) in line.iter_mut().zip(vectors).enumerate() {
                if !self.is_seen(column, row, vector) {
                    *value = 0.0;
                }
            }
        }
        all
    }

    #[inline]
    fn block(&self, column: usize, row: usize) -> BlockMotion {
        let index = row * self.columns() + column;
        let ((x, y), size) = (self.grid.corner(column, row), self.grid.block);
        let (vector, cost, texture) =
            (self.vectors[index], self.costs[index], self.textures[index]);
        let inconsistency = self.inconsistencies.get(index).copied();
        let measures = [cost, texture, inconsistency.unwrap_or(0)];
        let roughness = roughness(self.grid, &self.vectors, column, row);
        BlockMotion {
            region: Region::new(x, y, size.width(), size.height()),
            vector,
            cost,
            zero_cost: self.zero_costs[index],
            texture,
            inconsistency,
            confidence: match self.is_seen(column, row, vector) {
                true => self.scale.confidence(vector, measures, roughness),
                false => 0.0,
            },
        }
    }

    /// Whether the match of a block lies in the frame.
    #[inline]
    fn is_seen(&self, column: usize, row: usize, vector: MotionVector) -> bool {
        let ((x, y), size) = (self.grid.corner(column, row), self.grid.block);
        let stays = |corner: usize, block: usize, frame: usize, motion: i16| {
            let middle = (corner + block / 2).min(corner.midpoint(frame));
            middle.wrapping_add_signed(isize::from(motion >> 2)) < frame
        };
        self.format.is_some_and(|format| {
            stays(x, size.width(), format.width(), vector.x)
                && stays(y, size.height(), format.height(), vector.y)
        })
    }
}

/// The best vector of every partition of every 16x16 macroblock.
///
/// Each field covers whole macroblocks, so `p8x8` has twice the columns and rows of `p16x16`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partitions {
    /// Whole macroblocks.
    pub p16x16: MotionField,
    /// Upper and lower halves.
    pub p16x8: MotionField,
    /// Left and right halves.
    pub p8x16: MotionField,
    /// Quarters.
    pub p8x8: MotionField,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_confidences_are_those_of_the_blocks() -> Result<()> {
        for (width, height) in [(4, 4), (4, 20), (20, 4), (90, 50)] {
            let format = FrameFormat::new(width, height, 8)?;
            let count = (width.div_ceil(4) * height.div_ceil(4)) as i16;
            let far = |at: i16| if at % 37 == 36 { i16::MIN } else { at % 5 };
            let vectors = (0..count).map(|at| MotionVector::new(at * 7 % 23 - 3, far(at)));
            let mut field = MotionField::from_vectors(format, BlockSize::B4X4, vectors.collect())?;
            field.textures.fill(500);
            let expected = Vec::from_iter(field.blocks().map(|block| block.confidence));
            assert_eq!(field.confidences(), expected);
            assert!(expected.iter().any(|&confidence| confidence > 0.0));
        }
        assert!(MotionField::default().confidences().is_empty());
        Ok(())
    }
}
