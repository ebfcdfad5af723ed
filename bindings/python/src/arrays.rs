//! Memory that crosses between NumPy and Rust with no copy.

#![allow(unsafe_code)]

use numpy::ndarray::{ArrayD, ArrayViewD};
use numpy::{Element, IntoPyArray, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Values that become a NumPy array of a shape.
pub struct Array<T>(pub Vec<T>, pub Vec<usize>);

impl<'py, T: Element> IntoPyObject<'py> for Array<T> {
    type Target = PyArrayDyn<T>;
    type Output = Bound<'py, PyArrayDyn<T>>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(ArrayD::from_shape_vec(self.1, self.0).map_err(misshapen)?.into_pyarray(py))
    }
}

fn misshapen(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// An array of `values`, which live on the heap for as long as `owner` does.
///
/// # Safety
/// Rust must not touch the values again until `owner` is dropped.
pub unsafe fn lend<'py, T: Element>(
    values: *mut [T],
    shape: &[usize],
    owner: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArrayDyn<T>>> {
    if values.len() != shape.iter().product::<usize>() {
        return Err(misshapen("the values do not fill the shape"));
    }
    // SAFETY: The shape covers the values exactly, and the array keeps their owner alive.
    unsafe {
        let view = ArrayViewD::from_shape_ptr(shape, values.cast::<T>().cast_const());
        Ok(PyArrayDyn::borrow_from_array(&view, owner.clone()))
    }
}

/// The rows of a NumPy array, to be read on any thread. A row is all that follows the first axis.
pub struct Rows<T> {
    _array: Py<PyArrayDyn<T>>,
    first: *const T,
    /// Elements from the first to the last.
    span: usize,
    /// Elements from one row to the next.
    pub stride: usize,
}

// SAFETY: The elements are only read, and the array that keeps them alive may go to any thread.
unsafe impl<T: Sync> Send for Rows<T> {}
// SAFETY: As above.
unsafe impl<T: Sync> Sync for Rows<T> {}

impl<T: Element> Rows<T> {
    /// Copies the array only if its rows have gaps, overlap, run backward or are not aligned.
    pub fn of(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Some(rows) = array.cast().ok().and_then(Self::in_place) {
            return Ok(rows);
        }
        let py = array.py();
        let copy = py.import("numpy")?.call_method1("require", (array, T::get_dtype(py), "CA"))?;
        Self::in_place(copy.cast()?).ok_or_else(|| misshapen("the array is empty"))
    }

    fn in_place(array: &Bound<'_, PyArrayDyn<T>>) -> Option<Self> {
        let (size, first) = (size_of::<T>(), array.data().cast_const());
        let (&count, sides) = array.shape().split_first()?;
        let mut row = 1;
        for (&side, &stride) in sides.iter().zip(&array.strides()[1..]).rev() {
            (side == 1 || usize::try_from(stride) == Ok(row * size)).then_some(())?;
            row *= side;
        }
        let bytes = if count == 1 { row * size } else { array.strides()[0].try_into().ok()? };
        let stride = bytes / size;
        (count > 0 && row > 0 && stride >= row && bytes % size == 0 && first.is_aligned()).then(
            || Self {
                _array: array.clone().unbind(),
                first,
                span: (count - 1) * stride + row,
                stride,
            },
        )
    }

    /// All from the first element to the last, with the gaps between rows.
    pub fn data(&self) -> &[T] {
        // SAFETY: The span lies in one allocation, which the array keeps alive and, being
        // referenced, cannot resize. As with NumPy's own calls, a thread that writes to it meanwhile
        // spoils the result.
        unsafe { std::slice::from_raw_parts(self.first, self.span) }
    }
}
