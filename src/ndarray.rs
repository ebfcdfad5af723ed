//! Arrays of the `ndarray` crate, version 0.17, to and from planes, fields, flow and tensors. Their
//! shapes and units are those of the Python package: rows come first, and vectors are (x, y) in
//! pixels.
//!
//! ```
//! use macroblock::ndarray::{from_flow, plane};
//! use macroblock::{Engine, FlowOptions};
//!
//! let (first, second) = (ndarray::Array2::<u8>::zeros((48, 64)), ndarray::Array2::zeros((48, 64)));
//! let flow = Engine::new().flow(&plane(first.view())?, &plane(second.view())?, &FlowOptions::new())?;
//! assert_eq!(from_flow(&flow)?.dim(), (48, 64, 2));
//! # Ok::<(), macroblock::Error>(())
//! ```

use macroblock_core::memory::zeroed;
use ndarray::{Array3, ArrayView2, ArrayView3, ShapeBuilder};

use crate::frame::PixelOrder;
use crate::{Element, Error, Flow, MotionField, Plane, PlaneBuf, Result, Sample};

/// Borrows an array of `[height, width]`. One in colour does not compile, and needs [`luma`].
///
/// # Errors
/// The array is empty, or is not in the standard layout.
pub fn plane<T: Element>(array: ArrayView2<'_, T>) -> Result<Plane<'_, T>> {
    let (height, width) = array.dim();
    let samples = array.to_slice().ok_or_else(|| {
        Error::invalid("the array has gaps or is not in rows: call `as_standard_layout` first")
    })?;
    Plane::new(samples, width, height)
}

/// The BT.601 luma of an array of `[height, width, channels]`, with any strides.
///
/// # Errors
/// The array is empty or does not have the channels of `order`, or memory ran out.
pub fn luma<T: Sample>(pixels: ArrayView3<'_, T>, order: PixelOrder) -> Result<PlaneBuf<T>> {
    let (height, width, _) = pixels.dim();
    check_last_axis(pixels.dim(), order.samples())?;
    PlaneBuf::luma_of(
        pixels.as_standard_layout().as_slice().unwrap_or_default(),
        width,
        height,
        order,
    )
}

/// Flow from an array of `[height, width, 2]`, for warping.
///
/// # Errors
/// The array has another shape, or as for [`Flow::from_fn`].
pub fn flow(vectors: ArrayView3<'_, f32>) -> Result<Flow> {
    let (height, width, _) = vectors.dim();
    check_last_axis(vectors.dim(), 2)?;
    Flow::from_fn(width, height, |x, y| (vectors[[y, x, 0]], vectors[[y, x, 1]]))
}

/// Borrows a plane as `[height, width]`.
pub fn from_plane<'a, T: Element>(plane: &Plane<'a, T>) -> ArrayView2<'a, T> {
    let shape = (plane.height(), plane.width()).strides((plane.stride(), 1));
    ArrayView2::from_shape(shape, plane.data()).expect("a plane's rows lie within its data")
}

/// The vectors of flow, as `[height, width, 2]`.
///
/// # Errors
/// Memory ran out.
pub fn from_flow(flow: &Flow) -> Result<Array3<f32>> {
    vectors((flow.height(), flow.width()), flow.pixels())
}

/// The vectors of a field, as `[rows, columns, 2]`.
///
/// # Errors
/// Memory ran out.
pub fn from_field(field: &MotionField) -> Result<Array3<f32>> {
    let pixels = field.vectors().iter().map(|vector| vector.to_pixels().into());
    vectors((field.rows(), field.columns()), pixels)
}

/// Borrows a tensor, in its [shape](crate::jpeg::Tensor::shape).
#[cfg(feature = "jpeg")]
pub fn from_tensor<T: crate::jpeg::TensorValue>(
    tensor: &crate::jpeg::Tensor<T>,
) -> ndarray::ArrayView4<'_, T> {
    ndarray::ArrayView4::from_shape(tensor.shape(), tensor.data()).expect("a tensor has its shape")
}

fn check_last_axis(shape: (usize, usize, usize), len: usize) -> Result<()> {
    if shape.2 != len {
        let message = format!("the array has shape {shape:?}, but must be (height, width, {len})");
        return Err(Error::invalid(message));
    }
    Ok(())
}

fn vectors(
    (rows, columns): (usize, usize),
    pixels: impl Iterator<Item = [f32; 2]>,
) -> Result<Array3<f32>> {
    let mut values = zeroed::<f32>(2 * rows * columns)?;
    values.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(slot, vector)| *slot = vector);
    Ok(Array3::from_shape_vec((rows, columns, 2), values).expect("there are so many values"))
}
