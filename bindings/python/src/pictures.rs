//! Fields and flow as pictures.

use std::sync::Arc;

use macroblock::draw::{PaintOptions, Painter, Picture, Style};
use macroblock::formats::still;
use macroblock::{Direction, Flow, MotionField, Plane, Result, Sample};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Array, Rows};
use crate::engine::Engine;
use crate::field::Field;
use crate::flow::GivenFlow;
use crate::image::{Image, Meaning, by_sample};
use crate::keywords::Keywords;
use crate::motion::image_for;
use crate::options;
use crate::worker::{call, call_here};

const STYLES: &[(&str, Style)] = &[
    ("arrows", Style::Arrows),
    ("color", Style::Color),
    ("cost", Style::Cost),
    ("residual", Style::Residual),
];
/// About how long painting takes for each pixel.
const NANOSECONDS: f64 = 30.0;

pub fn picture_array(picture: &Picture) -> Array<u8> {
    Array(picture.pixels().as_flattened().to_vec(), vec![picture.height(), picture.width(), 3])
}

fn paint_options(keywords: &mut Keywords<'_>, usual: Direction) -> PyResult<PaintOptions> {
    let options = PaintOptions::new().with_direction(options::direction(keywords, usual)?);
    keywords.set(options, "scale", |options, scale: f64| options.with_scale(scale as f32))
}

#[pyfunction]
pub fn paint_field(
    engine: &Engine,
    field: &Field,
    current: &Bound<'_, PyAny>,
    reference: &Bound<'_, PyAny>,
    options: &Bound<'_, PyDict>,
) -> PyResult<Array<u8>> {
    fn paint<T: Sample>(
        mut painter: Painter,
        field: &MotionField,
        images: &[Image; 2],
    ) -> Result<Array<u8>> {
        let (current, reference) = (images[0].luma::<T>()?, images[1].luma()?);
        painter.paint(field, &current.plane(), &reference.plane()).map(picture_array)
    }
    let (py, mut keywords) = (options.py(), Keywords::new(options)?);
    let options = paint_options(&mut keywords, Direction::Backward)?;
    let options = options.with_style(keywords.choice("style", STYLES)?.unwrap_or(Style::Arrows));
    let is_bgr = Meaning::take(&mut keywords)?.is_bgr;
    keywords.finish()?;
    let images = [
        image_for(field, current, "current", is_bgr)?,
        image_for(field, reference, "reference", is_bgr)?,
    ];
    let (open, field) = (engine.get(py)?, Arc::clone(&field.field));
    call(py, open.seconds(images[0].area(), NANOSECONDS), move || {
        by_sample!(images[0].format, paint(Painter::new(&open.engine, &options), &field, &images))
    })
}

/// `confidence` has a level from 0 to 255 for each pixel.
#[pyfunction]
pub fn paint_flow(
    engine: &Engine,
    flow: &Bound<'_, PyUntypedArray>,
    confidence: &Bound<'_, PyUntypedArray>,
    image: &Bound<'_, PyAny>,
    options: &Bound<'_, PyDict>,
) -> PyResult<Array<u8>> {
    fn paint<T: Sample>(mut painter: Painter, flow: &Flow, image: &Image) -> Result<Array<u8>> {
        painter.paint_flow(flow, &image.luma::<T>()?.plane()).map(picture_array)
    }
    let (py, mut keywords) = (options.py(), Keywords::new(options)?);
    let options = paint_options(&mut keywords, Direction::Forward)?;
    let image = Image::new(image, "image", Meaning::take(&mut keywords)?)?;
    keywords.finish()?;
    let (open, given, levels) =
        (engine.get(py)?, GivenFlow::new(flow)?, Rows::<u8>::of(confidence)?);
    call(py, open.seconds(image.area(), NANOSECONDS), move || {
        given.check_fits(&image)?;
        let (mut flow, (width, height)) = (given.to_flow()?, given.size);
        let levels = Plane::with_stride(levels.data(), width, height, levels.stride)?;
        // The vectors stay as they are, since the size does.
        flow.fill(given.size, false, |_, part, plane| match part {
            1 => plane.copy_from(&levels),
            _ => Ok(()),
        })?;
        by_sample!(image.format, paint(Painter::new(&open.engine, &options), &flow, &image))
    })
}

#[pyfunction]
pub fn encode_png(image: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    let py = image.py();
    let image = Image::new(image, "image", Meaning { is_bgr: false, bit_depth: None })?;
    call_here(py, || {
        let mut file = Vec::new();
        still::Format::Png.write(&mut file, &image.frame(None)?).map(|()| file)
    })
}
