//! A motion field, whose arrays are made when they are asked for.

use std::sync::Arc;

use macroblock::{FrameFormat, Metric, MotionField, MotionVector, Region, limits};
use numpy::{PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::errors::OrRaise;
use crate::options::block_size;

#[pyclass(frozen, module = "macroblock._native")]
pub struct Field {
    pub field: Arc<MotionField>,
    metric: Metric,
}

/// The frames' width, height and depth; a block's size; the first block's corner; and whether the
/// metric is SATD.
type Geometry<Block> = ((usize, usize, u32), Block, (usize, usize), bool);

/// Quarter pixels from an array of (x, y) in pixels.
pub fn quarter_pixels(pixels: &PyReadonlyArray3<'_, f32>) -> PyResult<Vec<MotionVector>> {
    let (limit, pixels) = (limits::MAX_MOTION as f32, pixels.as_slice()?);
    if let Some(wrong) = pixels.iter().find(|pixels| !(-limit..=limit).contains(*pixels)) {
        let message = format!("a vector of {wrong} is not within {limit} pixels");
        return Err(PyValueError::new_err(message));
    }
    let quarters = |pixels: f32| (4.0 * pixels).round() as i16;
    let vector = |&[x, y]: &[f32; 2]| MotionVector::new(quarters(x), quarters(y));
    Ok(pixels.as_chunks().0.iter().map(vector).collect())
}

impl Field {
    pub fn of(field: MotionField, metric: Metric) -> Self {
        Self { field: Arc::new(field), metric }
    }

    pub fn format(&self) -> FrameFormat {
        self.field.format().expect("a field that Python has is never empty")
    }

    fn array<T>(&self, values: Vec<T>) -> Array<T> {
        Array(values, vec![self.field.rows(), self.field.columns()])
    }
}

#[pymethods]
impl Field {
    /// The `measures` are in the order of [`measure`](Self::measure). The last may be left out.
    #[new]
    fn new(
        geometry: Geometry<Bound<'_, PyAny>>,
        vectors: PyReadonlyArray3<'_, f32>,
        measures: Vec<PyReadonlyArray2<'_, u32>>,
    ) -> PyResult<Self> {
        let ((width, height, depth), block, (x, y), is_satd) = geometry;
        let (py, block, shape) = (block.py(), block_size(&block)?, vectors.shape());
        let format = FrameFormat::new(width, height, depth).or_raise(py)?;
        let across = (shape[1] * block.width()).min(width.saturating_sub(x));
        let down = (shape[0] * block.height()).min(height.saturating_sub(y));
        let mut lists: [Vec<u32>; 4] = Default::default();
        for (list, measure) in lists.iter_mut().zip(&measures) {
            *list = measure.as_array().iter().copied().collect();
        }
        let metric = if is_satd { Metric::Satd } else { Metric::Sad };
        let place = (format, Region::new(x, y, across, down), block);
        let field = MotionField::from_parts(place, metric, quarter_pixels(&vectors)?, lists);
        Ok(Self::of(field.or_raise(py)?, metric))
    }

    fn geometry(&self) -> Geometry<(usize, usize)> {
        let (format, grid) = (self.format(), self.field.grid());
        let frame = (format.width(), format.height(), format.bit_depth());
        let block = (grid.block.width(), grid.block.height());
        (frame, block, grid.corner(0, 0), self.metric == Metric::Satd)
    }

    fn vectors(&self) -> Array<f32> {
        let pixels = self.field.vectors().iter().map(|vector| vector.to_pixels().into());
        let pixels = Vec::<[f32; 2]>::from_iter(pixels).into_flattened();
        Array(pixels, vec![self.field.rows(), self.field.columns(), 2])
    }

    /// The costs (0), the zero costs (1), the textures (2), or the inconsistencies in quarter pixels.
    fn measure(&self, index: usize) -> Option<Array<u32>> {
        let field = &self.field;
        let measures = [field.costs(), field.zero_costs(), field.textures()];
        let values = measures.get(index).copied().or(field.inconsistencies())?;
        Some(self.array(values.to_vec()))
    }

    fn confidence(&self, py: Python<'_>) -> Array<f32> {
        py.detach(|| self.array(self.field.confidences()))
    }

    fn noise(&self) -> f32 {
        self.field.noise()
    }
}
