//! The caller's strided memory.

use std::ffi::{c_char, c_void};
use std::fmt::Display;
use std::ops::Range;
use std::slice;

use bytemuck::Pod;
use macroblock::{Element, Plane, PlaneMut, Region, Result};

use crate::arguments::{given, invalid};
use crate::status::c_text;

/// The caller's memory for rows of output. The gaps between rows are left alone. It must not
/// overlap the same call's other memory.
#[repr(C)]
pub struct mb_buffer {
    /// The start of the first row.
    data: *mut c_void,
    /// The bytes that may be written from there on. The last row needs no padding.
    size: usize,
    /// Bytes from the start of one row to the start of the next, or 0 for rows with no gap.
    stride: usize,
}

/// A rectangle, in pixels.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct mb_region {
    /// The left edge.
    x: u32,
    /// The top edge.
    y: u32,
    width: u32,
    height: u32,
}

impl mb_region {
    /// cbindgen:ignore
    pub(crate) const NONE: Self = Self { x: 0, y: 0, width: 0, height: 0 };

    pub(crate) fn get(self) -> Option<Region> {
        let [x, y, width, height] = [self.x, self.y, self.width, self.height].map(|n| n as usize);
        (self != Self::NONE).then_some(Region::new(x, y, width, height))
    }
}

/// Rows that lie within the memory that the caller has given.
pub(crate) struct Rows {
    data: *mut u8,
    row_bytes: usize,
    count: usize,
    stride: usize,
    /// Bytes from the first to the last.
    span: usize,
}

impl Rows {
    /// Checks that the memory called `name` holds `rows` of `columns` elements.
    pub(crate) fn new<T>(
        name: &str,
        (data, size, stride): (*const c_void, usize, usize),
        (columns, rows): (usize, usize),
    ) -> Result<Self> {
        let row_bytes = columns.saturating_mul(size_of::<T>());
        let stride = if stride == 0 { row_bytes } else { stride };
        let span = rows.saturating_sub(1).saturating_mul(stride).saturating_add(row_bytes);
        let fault = if data.is_null() {
            "has null data".to_owned()
        } else if row_bytes == 0 || rows == 0 {
            "is empty".to_owned()
        } else if stride > isize::MAX as usize {
            "has a negative stride".to_owned()
        } else if stride < row_bytes {
            format!("has a stride of {stride} bytes, but a row has {row_bytes}")
        } else if span > size.min(isize::MAX as usize) {
            format!(
                "has {size} bytes, but {rows} rows of {row_bytes} at a stride of {stride} need {span}"
            )
        } else if !(data.addr() | stride).is_multiple_of(align_of::<T>()) {
            format!("needs an address and a stride that are multiples of {}", align_of::<T>())
        } else {
            return Ok(Self { data: data.cast_mut().cast(), row_bytes, count: rows, stride, span });
        };
        Err(invalid(format!("`{name}` {fault}")))
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.data.addr()..self.data.addr().saturating_add(self.span)
    }

    /// # Safety
    /// The memory can be read, and nothing writes to it, for `'a`.
    pub(crate) unsafe fn plane<'a, T: Element>(&self) -> Result<Plane<'a, T>> {
        // SAFETY: `new` has checked the span against the caller's size.
        let bytes = unsafe { slice::from_raw_parts(self.data, self.span) };
        Plane::with_stride(bytes, self.row_bytes, self.count, self.stride)?.cast()
    }
}

/// The addresses that a call already uses, which an output must keep clear of.
#[derive(Default)]
pub(crate) struct InUse(Vec<Range<usize>>);

impl InUse {
    pub(crate) fn add(&mut self, addresses: Range<usize>) {
        self.0.push(addresses);
    }

    pub(crate) fn add_slice<T>(&mut self, elements: &[T]) {
        let Range { start, end } = elements.as_ptr_range();
        self.add(start.addr()..end.addr());
    }

    /// The buffer called `name`, as a plane of `shape`: columns and rows.
    pub(crate) fn output<'a, T: Element>(
        &mut self,
        buffer: Option<&'a mb_buffer>,
        name: &str,
        shape: (usize, usize),
    ) -> Result<PlaneMut<'a, T>> {
        let &mb_buffer { data, size, stride } = given(buffer, name)?;
        let rows = Rows::new::<T>(name, (data, size, stride), shape)?;
        let own = rows.addresses();
        if self.0.iter().any(|other| other.start < own.end && own.start < other.end) {
            return Err(invalid(format!("`{name}` overlaps other memory of this call")));
        }
        self.add(own);
        // SAFETY: The caller lends the memory for the call, and no other slice covers the span.
        let bytes = unsafe { slice::from_raw_parts_mut(rows.data, rows.span) };
        PlaneMut::with_stride(bytes, rows.row_bytes, rows.count, rows.stride)?.cast()
    }
}

/// Writes `convert` of each of the `values`, which go row after row, to the buffer called `output`.
pub(crate) fn write_rows<T, U: Pod>(
    output: Option<&mb_buffer>,
    (columns, rows): (usize, usize),
    values: &[T],
    convert: impl Fn(&T) -> U,
) -> Result<()> {
    let shape = (columns * size_of::<U>(), rows);
    let mut plane = InUse::default().output::<u8>(output, "output", shape)?;
    for (row, values) in plane.rows_mut().zip(values.chunks(columns)) {
        for (bytes, value) in row.chunks_exact_mut(size_of::<U>()).zip(values) {
            bytes.copy_from_slice(bytemuck::bytes_of(&convert(value)));
        }
    }
    Ok(())
}

/// The array called `name`, which may be null only if it is empty.
///
/// # Safety
/// `first` is null, or points to `len` elements that nothing changes for `'a`.
pub(crate) unsafe fn array<'a, T>(first: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    given((!first.is_null()).then_some(()), name)?;
    if !first.is_aligned() || len > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format!("`{name}` cannot be an array of {len} elements")));
    }
    // SAFETY: The caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(first, len) })
}

/// Writes `text` and a zero byte to the buffer called `name`.
///
/// # Safety
/// `name` is null, or has room for `size` bytes.
pub(crate) unsafe fn write_name(text: impl Display, name: *mut c_char, size: usize) -> Result<()> {
    let text = c_text(text);
    let needed = text.count_bytes() + 1;
    given((!name.is_null()).then_some(()), "name")?;
    if size < needed {
        return Err(invalid(format!("`name` has {size} bytes, but {needed} are needed")));
    }
    // SAFETY: It fits.
    unsafe { name.copy_from_nonoverlapping(text.as_ptr(), needed) };
    Ok(())
}
