//! Block motion between two images, and what can be done with it.

use std::sync::Arc;

use macroblock::analysis::CameraMotion;
use macroblock::{
    BlockSize, Grid, MotionField, MotionOptions, MotionVector, Partitions, Region, Result, Sample,
    Search, Subsampling,
};
use numpy::{PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Array;
use crate::engine::{Engine, Open};
use crate::field::{Field, quarter_pixels};
use crate::image::{Image, Meaning, by_sample};
use crate::keywords::Keywords;
use crate::options;
use crate::pixels::{AnyArray, by_channel};
use crate::worker::call;

/// About how long a search takes for each pixel on one core.
pub fn nanoseconds(options: &MotionOptions) -> f64 {
    match options.search() {
        Search::Pyramid => 3.0 + 1000.0 / options.block().area() as f64,
        _ => 3.0 + 0.04 * f64::from(2 * options.range() + 1).powi(2),
    }
}

/// The checked arguments of a search.
struct Request {
    open: Open,
    images: [Image; 2],
    options: MotionOptions,
    predictors: Option<Vec<MotionVector>>,
}

impl Request {
    fn new(
        engine: &Engine,
        [current, reference]: [&Bound<'_, PyAny>; 2],
        predictors: Option<PyReadonlyArray3<'_, f32>>,
        (options, usual): (&Bound<'_, PyDict>, Search),
    ) -> PyResult<Self> {
        let mut keywords = Keywords::new(options)?;
        let (options, meaning) =
            (options::motion(&mut keywords, usual)?, Meaning::take(&mut keywords)?);
        keywords.finish()?;
        let images = Image::pair([(current, "current"), (reference, "reference")], meaning)?;
        let read = |predictors: PyReadonlyArray3<'_, f32>| {
            check_predictors(predictors.shape(), &images[0], &options)?;
            quarter_pixels(&predictors)
        };
        let predictors = predictors.map(read).transpose()?;
        Ok(Self { open: engine.get(current.py())?, images, options, predictors })
    }

    fn seconds(&self) -> f64 {
        self.open.seconds(self.images[0].area(), nanoseconds(&self.options))
    }
}

fn check_predictors(shape: &[usize], image: &Image, options: &MotionOptions) -> PyResult<()> {
    let whole = Region::new(0, 0, image.format.width(), image.format.height());
    let is_hardware = options.search() == Search::Hardware;
    let block = if is_hardware { BlockSize::B16X16 } else { options.block() };
    let Grid { rows, columns, .. } = Grid::covering(options.region().unwrap_or(whole), block);
    if shape != [rows, columns, 2] {
        return Err(PyValueError::new_err(format!(
            "predictors has shape ({}, {}, {}), but this search needs ({rows}, {columns}, 2)",
            shape[0], shape[1], shape[2]
        )));
    }
    Ok(())
}

#[pyfunction]
pub fn motion(
    engine: &Engine,
    current: &Bound<'_, PyAny>,
    reference: &Bound<'_, PyAny>,
    predictors: Option<PyReadonlyArray3<'_, f32>>,
    options: &Bound<'_, PyDict>,
) -> PyResult<Field> {
    fn search<T: Sample>(request: &Request) -> Result<Field> {
        let Request { open, images: [current, reference], options, predictors } = request;
        let (current, reference) = (current.luma::<T>()?, reference.luma()?);
        let (planes, mut field) = ([current.plane(), reference.plane()], MotionField::default());
        let predictors = predictors.as_deref();
        open.engine
            .estimate_motion_into(&planes[0], &planes[1], options, predictors, &mut field)?;
        Ok(Field::of(field, options.metric()))
    }
    let request =
        Request::new(engine, [current, reference], predictors, (options, Search::Pyramid))?;
    call(options.py(), request.seconds(), move || {
        by_sample!(request.images[0].format, search(&request))
    })
}

#[pyfunction]
pub fn partitions(
    engine: &Engine,
    current: &Bound<'_, PyAny>,
    reference: &Bound<'_, PyAny>,
    predictors: Option<PyReadonlyArray3<'_, f32>>,
    options: &Bound<'_, PyDict>,
) -> PyResult<[Field; 4]> {
    fn search<T: Sample>(request: &Request) -> Result<[Field; 4]> {
        let Request { open, images: [current, reference], options, predictors } = request;
        let (current, reference) = (current.luma::<T>()?, reference.luma()?);
        let (planes, mut found) = ([current.plane(), reference.plane()], Partitions::default());
        let (engine, predictors) = (&open.engine, predictors.as_deref());
        engine.estimate_partitions_into(&planes[0], &planes[1], options, predictors, &mut found)?;
        let Partitions { p16x16, p16x8, p8x16, p8x8, .. } = found;
        Ok([p16x16, p16x8, p8x16, p8x8].map(|field| Field::of(field, options.metric())))
    }
    let request =
        Request::new(engine, [current, reference], predictors, (options, Search::Exhaustive))?;
    if (request.options.search(), request.options.block())
        != (Search::Exhaustive, BlockSize::B16X16)
    {
        return Err(PyValueError::new_err("partitions are an exhaustive search of 16x16 blocks"));
    }
    call(options.py(), request.seconds(), move || {
        by_sample!(request.images[0].format, search(&request))
    })
}

/// One of the images that a field was measured on, or one of their size.
pub fn image_for(
    field: &Field,
    given: &Bound<'_, PyAny>,
    name: &str,
    is_bgr: bool,
) -> PyResult<Image> {
    let format = field.format();
    let bit_depth = Some(format.bit_depth()).filter(|depth| (9..16).contains(depth));
    let image = Image::new(given, name, Meaning { is_bgr, bit_depth })?;
    if image.format != format {
        let message = format!("{name} is {}, but the field is of {format}", image.describe());
        return Err(PyValueError::new_err(message));
    }
    Ok(image)
}

/// The prediction of each channel or, with `current`, its residual.
#[pyfunction]
pub fn compensate(
    engine: &Engine,
    field: &Field,
    reference: &Bound<'_, PyAny>,
    current: Option<&Bound<'_, PyAny>>,
) -> PyResult<AnyArray> {
    fn run<T: Sample>(
        open: &Open,
        field: &MotionField,
        reference: &Image,
        current: Option<&Image>,
    ) -> Result<AnyArray>
    where
        AnyArray: From<Array<T>> + From<Array<T::Residual>>,
    {
        let (engine, full) = (&open.engine, Subsampling::Full);
        let size = (reference.format.width(), reference.format.height());
        let Some(current) = current else {
            let predict = |index, target: &mut macroblock::PlaneBuf<T>| {
                let source = reference.channel(index)?;
                engine.predict(&source.plane(), field, full, &mut target.as_plane_mut())
            };
            return by_channel(reference, predict, size).map(AnyArray::from);
        };
        let subtract = |index, target: &mut macroblock::PlaneBuf<T::Residual>| {
            let (own, source) = (current.channel::<T>(index)?, reference.channel(index)?);
            engine.residual(&own.plane(), &source.plane(), field, full, &mut target.as_plane_mut())
        };
        by_channel(reference, subtract, size).map(AnyArray::from)
    }
    let (py, reference) = (reference.py(), image_for(field, reference, "reference", false)?);
    let current = current.map(|given| image_for(field, given, "current", false)).transpose()?;
    if let Some(current) = current.as_ref().filter(|it| it.channels != reference.channels) {
        let (current, reference) = (current.describe(), reference.describe());
        let message =
            format!("current is {current} and reference is {reference}, but they must be alike");
        return Err(PyValueError::new_err(message));
    }
    let (open, field) = (engine.get(py)?, Arc::clone(&field.field));
    call(py, open.seconds(reference.area(), 5.0), move || {
        by_sample!(reference.format, run(&open, &field, &reference, current.as_ref()))
    })
}

/// The members of a [`CameraMotion`], in their order.
pub type Camera = (f64, f64, f64, f64, f64, f64);

pub fn camera_tuple(camera: &CameraMotion) -> Camera {
    (camera.dx, camera.dy, camera.rotation, camera.scale, camera.confidence, camera.aspect)
}

#[pyfunction]
pub fn camera(
    py: Python<'_>,
    field: &Field,
    images: Option<(Bound<'_, PyAny>, Bound<'_, PyAny>)>,
    is_bgr: bool,
) -> PyResult<Camera> {
    fn measure<T: Sample>(field: &MotionField, images: &[Image; 2]) -> Result<CameraMotion> {
        CameraMotion::measure(field, &images[0].luma::<T>()?.plane(), &images[1].luma()?.plane())
    }
    let images = match images {
        Some((current, reference)) => Some([
            image_for(field, &current, "current", is_bgr)?,
            image_for(field, &reference, "reference", is_bgr)?,
        ]),
        None => None,
    };
    let field = Arc::clone(&field.field);
    let camera = call(py, 0.0, move || match &images {
        Some(images) => by_sample!(images[0].format, measure(&field, images)),
        None => Ok(CameraMotion::from_field(&field)),
    });
    Ok(camera_tuple(&camera?))
}
