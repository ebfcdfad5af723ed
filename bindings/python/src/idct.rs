//! The inverse transform, and the coefficients of a JPEG file.

use macroblock::{Coefficients, FrameFormat, Plane, PlaneBuf, QuantTable, Scale, jpeg};
use numpy::{PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Array, Rows};
use crate::engine::Engine;
use crate::errors::{OrRaise, invalid};
use crate::jpeg::{File, warn_of_damage};
use crate::keywords::Keywords;
use crate::options;
use crate::pixels::AnyArray;
use crate::worker::call;

/// `blocks` has the shape (rows, columns, 64).
#[pyfunction]
pub fn idct(
    engine: &Engine,
    blocks: &Bound<'_, PyUntypedArray>,
    quantiser: PyReadonlyArray1<'_, u16>,
    options: &Bound<'_, PyDict>,
) -> PyResult<AnyArray> {
    let (py, mut keywords) = (options.py(), Keywords::new(options)?);
    let (scale, is_signed) = (keywords.take("scale")?, keywords.flag("residuals")?);
    keywords.finish()?;
    let (&[rows, columns, 64], Ok(table)) =
        (blocks.shape(), QuantTable::try_from(quantiser.as_slice()?))
    else {
        return Err(invalid("a block and a quantiser have 64 values each")).or_raise(py);
    };
    let scale = scale.unwrap_or(Scale::Full);
    if is_signed && scale != Scale::Full {
        return Err(invalid("residuals cannot be scaled")).or_raise(py);
    }
    FrameFormat::new(columns, rows, 8).or_raise(py)?;
    let (open, blocks) = (engine.get(py)?, Rows::<i16>::of(blocks)?);
    call(py, open.seconds(64 * rows * columns, 1.0), move || {
        let plane = Plane::with_stride(blocks.data(), 64 * columns, rows, blocks.stride)?;
        let input = Coefficients::from_plane(plane, &table)?;
        let [width, height] = [columns, rows].map(|blocks| blocks * scale.block_side());
        if is_signed {
            let mut output = PlaneBuf::new(width, height)?;
            open.engine.idct_residuals(&input, &mut output.as_plane_mut())?;
            return Ok(Array(output.into_vec(), vec![height, width]).into());
        }
        let mut output = PlaneBuf::new(width, height)?;
        match scale {
            Scale::Full => open.engine.idct(&input, &mut output.as_plane_mut()),
            _ => open.engine.idct_scaled(&input, scale, &mut output.as_plane_mut()),
        }?;
        Ok(Array(output.into_vec(), vec![height, width]).into())
    })
}

/// The blocks and the quantiser of each component.
#[pyfunction]
pub fn read_coefficients(
    file: File,
    options: &Bound<'_, PyDict>,
) -> PyResult<Vec<(Array<i16>, Array<u16>)>> {
    let (py, mut keywords) = (options.py(), Keywords::new(options)?);
    let options = options::jpeg_limits(&mut keywords)?;
    keywords.finish()?;
    let file = file.load(py, &options)?;
    call(py, file.data().len() as f64 * 30e-9, move || {
        let found = jpeg::read_coefficients(file.data(), &options).map_err(|it| file.named(it))?;
        warn_of_damage(&file.name(), found.warnings());
        let arrays = |component: Coefficients<'_>| {
            let blocks = Vec::from_iter(component.plane().rows()).concat();
            let shape = vec![component.rows(), component.columns(), 8, 8];
            (Array(blocks, shape), Array(component.quant_table().to_vec(), vec![8, 8]))
        };
        Ok(found.components().map(arrays).collect())
    })
}
