//! A validated search, as passes and the memory that they share.

use super::pass::{Derived, Filter, Output, Pass, PlaneId, Vectors};
use super::{Grid, Metric, MotionField, MotionOptions, MotionVector, Partitions};
use crate::limits::MAX_MOTION;
use crate::memory::{PlaneShape, refill};
use crate::{ElementType, Error, ErrorKind, FrameFormat, Result};

/// Everything that a backend needs to know to search frames of one format.
///
/// Each field is a row of 32-bit words: first the outputs, then the predictors, then the arrays
/// between passes. No pass reads a word that it writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    format: FrameFormat,
    metric: Metric,
    derived: Vec<Derived>,
    passes: Vec<Pass>,
    outputs: Vec<Output>,
    predictors: Vectors,
    field_words: usize,
}

impl Plan {
    /// A plan with no passes, whose output holds the vectors of `field` to compensate with.
    ///
    /// # Errors
    /// The field is empty.
    #[doc(hidden)]
    pub fn holding(field: &MotionField) -> Result<Self> {
        let format = field.format().ok_or_else(|| Error::invalid("the motion field is empty"))?;
        Ok(Self::empty(format, &[field.grid()], field.grid(), &MotionOptions::new()))
    }

    /// The same memory with nothing to run, for compensating with vectors from elsewhere.
    #[must_use]
    #[doc(hidden)]
    pub fn without_passes(self) -> Self {
        Self { derived: Vec::new(), passes: Vec::new(), ..self }
    }

    pub(super) fn empty(
        format: FrameFormat,
        grids: &[Grid],
        predictors: Grid,
        options: &MotionOptions,
    ) -> Self {
        let mut plan = Self {
            format,
            metric: options.metric(),
            derived: Vec::new(),
            passes: Vec::new(),
            outputs: Vec::new(),
            predictors: Vectors { offset: 0, grid: predictors, level: 0 },
            field_words: 0,
        };
        for &grid in grids {
            let mut array = || plan.add_vectors(grid, 0);
            let output = Output {
                vectors: array(),
                costs: array().offset,
                zero_costs: array().offset,
                textures: array().offset,
                inconsistencies: options.consistency_check().then(|| array().offset),
            };
            plan.outputs.push(output);
        }
        plan.predictors = plan.add_vectors(predictors, 0);
        plan
    }

    pub(super) fn add_vectors(&mut self, grid: Grid, level: u32) -> Vectors {
        let offset = self.field_words;
        self.field_words += grid.len();
        Vectors { offset, grid, level }
    }

    /// Adds a derived plane, unless the plan has it already.
    pub(super) fn derive(&mut self, from: PlaneId, filter: Filter) -> PlaneId {
        PlaneId::Derived(self.derive_at(from, filter))
    }

    /// The same, which gives its place in [`derived`](Self::derived).
    fn derive_at(&mut self, from: PlaneId, filter: Filter) -> usize {
        let PlaneShape { width, height, .. } = self.shape(from);
        let (width, height) = match filter {
            Filter::Halve => (width.div_ceil(2), height.div_ceil(2)),
            Filter::Detail => (width, height),
            Filter::Range => (size_of::<u32>(), 1),
        };
        let is_deep = from == PlaneId::Source && self.format.bit_depth() > 8;
        let range =
            (is_deep && filter != Filter::Range).then(|| self.derive_at(from, Filter::Range));
        let plane = Derived { from, range, filter, width, height };
        let known = self.derived.iter().position(|other| *other == plane);
        known.unwrap_or_else(|| {
            self.derived.push(plane);
            self.derived.len() - 1
        })
    }

    pub(super) fn add_pass(&mut self, pass: Pass) {
        self.passes.push(pass);
    }

    /// The format of the frames.
    pub fn format(&self) -> FrameFormat {
        self.format
    }

    /// The planes to make for each frame, in order.
    #[doc(hidden)]
    pub fn derived(&self) -> &[Derived] {
        &self.derived
    }

    /// The shape of one of a frame's planes.
    #[doc(hidden)]
    pub fn shape(&self, plane: PlaneId) -> PlaneShape {
        match plane {
            PlaneId::Source => self.format.into(),
            PlaneId::Derived(index) => {
                let Derived { width, height, .. } = self.derived[index];
                PlaneShape::new(width, height, ElementType::U8)
            }
        }
    }

    /// The passes to run for each pair, in order.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// The results: one, or four for partitions.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// Where the caller's predictors go.
    pub fn predictors(&self) -> Vectors {
        self.predictors
    }

    /// Words to keep for each field.
    pub fn field_words(&self) -> usize {
        self.field_words
    }

    /// How many words at the start of a field hold its outputs.
    pub fn result_words(&self) -> usize {
        self.predictors.offset
    }

    /// Checks the caller's predictors, and packs them into `words`.
    ///
    /// # Errors
    /// Their number is not that of the blocks, or one is too long.
    #[doc(hidden)]
    pub fn pack_predictors(&self, predictors: &[MotionVector], words: &mut Vec<u32>) -> Result<()> {
        let Grid { columns, rows, block, .. } = self.predictors.grid;
        if predictors.len() != columns * rows {
            return Err(Error::invalid(format!(
                "the search needs a predictor for each of {columns}x{rows} blocks of {block}, \
                 but there are {}",
                predictors.len()
            )));
        }
        let length = |v: &MotionVector| u32::from(v.x.unsigned_abs().max(v.y.unsigned_abs()));
        if let Some(index) = predictors.iter().position(|v| length(v) > 4 * MAX_MOTION) {
            let message = format!("predictor {index} is past the limit of {MAX_MOTION} pixels");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        refill(words, predictors.iter().map(|vector| vector.to_bits()))
    }

    /// Fills `field` from the first output in the words that a searcher read.
    #[doc(hidden)]
    pub fn unpack(&self, words: &[u32], field: &mut MotionField) -> Result<()> {
        field.unpack(self.format, self.metric, &self.outputs[0], words)
    }

    /// Fills `partitions` from the words that a searcher of [`Plan::partitions`] read.
    #[doc(hidden)]
    pub fn unpack_partitions(&self, words: &[u32], partitions: &mut Partitions) -> Result<()> {
        let Partitions { p16x16, p16x8, p8x16, p8x8 } = partitions;
        for (field, output) in [p16x16, p16x8, p8x16, p8x8].into_iter().zip(&self.outputs) {
            field.unpack(self.format, self.metric, output, words)?;
        }
        Ok(())
    }
}
