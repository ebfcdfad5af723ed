//! One plane to warp, as a backend gets it.

use crate::limits::{check_frame_size, check_slot};
use crate::memory::Planes;
use crate::motion::Subsampling;
use crate::{ElementType, Error, FrameFormat, Result};

/// An affine map in fixed point. Each row gives a coordinate in 64ths of a pixel, as
/// `high · (x, y, 1) + (low · (x, y, 1) >> 14)`. In two halves it is precise across any frame, and
/// no sum passes 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedMatrix {
    high: [[i32; 3]; 2],
    low: [[i32; 3]; 2],
}

impl FixedMatrix {
    /// The bits of [`low`](Self::low).
    pub const LOW_BITS: u32 = 14;
    const MAX_FACTOR: f64 = 64.0;
    const MAX_SHIFT: f64 = (1 << 22) as f64;

    /// The map for a plane that is `subsampling` smaller than the one which `matrix` is for, and
    /// whose first sample lies at `origin` in that one.
    ///
    /// # Errors
    /// An entry is not a number, or is too large.
    pub fn new(matrix: [[f64; 3]; 2], subsampling: Subsampling, origin: [f64; 2]) -> Result<Self> {
        let fits = |&[a, b, c]: &[f64; 3]| {
            a.abs() <= Self::MAX_FACTOR && b.abs() <= Self::MAX_FACTOR && c.abs() <= Self::MAX_SHIFT
        };
        if !matrix.iter().all(fits) {
            return Err(Error::invalid(format!(
                "the matrix {matrix:?} needs factors within {} and shifts within {}",
                Self::MAX_FACTOR,
                Self::MAX_SHIFT
            )));
        }
        let scale = <[u32; 2]>::from(subsampling.shifts()).map(|shift| f64::from(1 << shift));
        let rows = [0, 1].map(|axis| {
            let [a, b, c] = matrix[axis];
            let shift = a * origin[0] + b * origin[1] + c - origin[axis];
            // Half a unit more makes the position round to the nearest one.
            [
                a * scale[0] / scale[axis],
                b * scale[1] / scale[axis],
                shift / scale[axis] + 0.5 / 64.0,
            ]
            .map(|entry| (entry * f64::from(64 << Self::LOW_BITS)).round() as i64)
        });
        Ok(Self {
            high: rows.map(|row| row.map(|entry| (entry >> Self::LOW_BITS) as i32)),
            low: rows.map(|row| row.map(|entry| (entry & ((1 << Self::LOW_BITS) - 1)) as i32)),
        })
    }

    /// The whole 64ths of each entry.
    pub fn high(&self) -> [[i32; 3]; 2] {
        self.high
    }

    /// The rest of each entry, which is not negative.
    pub fn low(&self) -> [[i32; 3]; 2] {
        self.low
    }
}

/// Where each sample of a warped plane comes from.
#[derive(Clone, Copy, Debug)]
pub enum Mapping<'a> {
    /// From its own place plus the vector of its first luma pixel, scaled down to the plane and
    /// rounded to 64ths. The vectors are a slot of [packed](super::Flow::packed) ones.
    Flow((&'a dyn Planes, usize), Subsampling),
    /// From where the map takes its place.
    Matrix(FixedMatrix),
}

/// One plane to warp. Positions are moved into the source, which repeats its edges.
#[derive(Clone, Copy, Debug)]
pub struct WarpJob<'a> {
    /// The plane, and its slot.
    pub source: (&'a dyn Planes, usize),
    /// Results are limited to this many bits.
    pub bit_depth: u32,
    /// Where samples come from.
    pub mapping: Mapping<'a>,
}

impl WarpJob<'_> {
    /// Checks all that a kernel relies on to stay inside its memory.
    ///
    /// # Errors
    /// The planes do not hold samples of the depth, or do not fit the flow, or a slot does not exist.
    pub fn check(&self, target: &dyn Planes, slot: usize) -> Result<()> {
        let shapes = [self.source.0.shape(), target.shape()];
        check_slot("plane", self.source.1, self.source.0.count())?;
        check_slot("plane", slot, target.count())?;
        for shape in shapes {
            if FrameFormat::new(shape.width, shape.height, self.bit_depth)?.element()
                != shape.element
            {
                let message = format!("{shape:?} does not hold {}-bit samples", self.bit_depth);
                return Err(Error::invalid(message));
            }
        }
        let Mapping::Flow((vectors, slot), subsampling) = self.mapping else { return Ok(()) };
        let flow = vectors.shape();
        check_slot("flow", slot, vectors.count())?;
        check_frame_size(flow.width, flow.height)?;
        let size = subsampling.plane_size(flow.width, flow.height);
        if flow.element != ElementType::I32 {
            return Err(Error::invalid(format!("{vectors:?} holds no flow")));
        }
        match shapes.iter().find(|shape| (shape.width, shape.height) != size) {
            Some(shape) => Err(Error::invalid(format!(
                "a {}x{} plane does not fit flow for one of {}x{}",
                shape.width, shape.height, size.0, size.1
            ))),
            None => Ok(()),
        }
    }
}
