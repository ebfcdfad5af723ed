//! Rectangles of samples in host memory.

use std::fmt;

use crate::memory::zeroed;
use crate::{Element, ElementType, Error, FrameFormat, Result, Sample};

/// Checks a layout, and returns how many elements it spans.
fn span(len: usize, width: usize, height: usize, stride: usize) -> Result<usize> {
    if width == 0 || height == 0 {
        return Err(Error::invalid(format!("a {width}x{height} plane has no samples")));
    }
    if stride < width {
        return Err(Error::invalid(format!("stride {stride} is less than width {width}")));
    }
    let needed = (height - 1).saturating_mul(stride).saturating_add(width);
    if needed > len {
        return Err(Error::invalid(format!(
            "a {width}x{height} plane with stride {stride} needs {needed} elements, \
             but the slice has {len}"
        )));
    }
    Ok(needed)
}

/// Refuses samples that have just the length of RGB or RGBA pixels of this size.
fn check_not_pixels<T: Element>(len: usize, width: usize, height: usize) -> Result<()> {
    let area = width.saturating_mul(height);
    let is_samples = matches!(T::TYPE, ElementType::U8 | ElementType::U16);
    if is_samples && area > 0 && len.is_multiple_of(area) && matches!(len / area, 3 | 4) {
        return Err(Error::invalid(format!(
            "{len} samples are {} for each of {width}x{height} pixels, as in an RGB picture, but a \
             plane has one: get the luma with `PlaneBuf::luma_of`, or pass only the first {area}",
            len / area
        )));
    }
    Ok(())
}

/// A borrowed rectangle of elements, row after row.
///
/// Motion is measured on a plane of luma. [`PlaneBuf::luma_of`] makes one from RGB pixels.
///
/// ```
/// # use macroblock_core::Plane;
/// let bytes = [1, 2, 0, 3, 4];
/// let plane = Plane::<u8>::with_stride(&bytes, 2, 2, 3)?;
/// assert_eq!(plane.row(1), [3, 4]);
/// # Ok::<(), macroblock_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Plane<'a, T = u8> {
    data: &'a [T],
    width: usize,
    height: usize,
    stride: usize,
    bit_depth: u32,
    /// Whether it is known to hold packed pixels or one colour of a picture, and so no luma.
    is_color: bool,
}

impl<'a, T: Element> Plane<'a, T> {
    /// A plane with no gap between its rows.
    ///
    /// # Errors
    /// The plane is empty, or `data` is too short. Or it has exactly three or four `u8` or `u16`
    /// samples for each pixel, as an RGB picture has.
    pub fn new(data: &'a [T], width: usize, height: usize) -> Result<Self> {
        check_not_pixels::<T>(data.len(), width, height)?;
        Self::with_stride(data, width, height, width)
    }

    /// A plane whose rows start `stride` elements apart. The last row needs no padding.
    ///
    /// # Errors
    /// The plane is empty, `stride` is less than `width`, or `data` is too short.
    pub fn with_stride(data: &'a [T], width: usize, height: usize, stride: usize) -> Result<Self> {
        let data = &data[..span(data.len(), width, height, stride)?];
        let stride = if height == 1 { width } else { stride };
        Ok(Self {
            data,
            width,
            height,
            stride,
            bit_depth: 8 * size_of::<T>() as u32,
            is_color: false,
        })
    }

    /// Elements in a row.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> usize {
        self.height
    }

    /// Elements from the start of one row to the start of the next.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Everything from the first element to the last, with the gaps between rows.
    #[inline]
    pub fn data(&self) -> &'a [T] {
        self.data
    }

    /// Row `y`.
    ///
    /// # Panics
    /// `y` is not less than the height.
    #[inline]
    pub fn row(&self, y: usize) -> &'a [T] {
        &self.data[y * self.stride..][..self.width]
    }

    /// The rows, from the top.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &'a [T]> + use<'a, T> {
        let width = self.width;
        self.data.chunks(self.stride).map(move |row| &row[..width])
    }

    /// The element at (`x`, `y`), or the nearest one where that is outside the plane.
    #[inline]
    pub fn clamped(&self, x: i32, y: i32) -> T {
        let x = (x.max(0) as usize).min(self.width - 1);
        let y = (y.max(0) as usize).min(self.height - 1);
        self.data[y * self.stride + x]
    }

    /// The part of the plane whose top left corner is (`x`, `y`).
    ///
    /// # Errors
    /// The part is empty, or reaches outside the plane.
    pub fn crop(&self, x: usize, y: usize, width: usize, height: usize) -> Result<Self> {
        if x.saturating_add(width.max(1)) > self.width
            || y.saturating_add(height.max(1)) > self.height
        {
            return Err(Error::invalid(format!(
                "{width}x{height} at ({x}, {y}) reaches outside a {}x{} plane",
                self.width, self.height
            )));
        }
        let part =
            Self::with_stride(&self.data[y * self.stride + x..], width, height, self.stride)?;
        Ok(Self { bit_depth: self.bit_depth, is_color: self.is_color, ..part })
    }

    /// Says whether the plane holds packed pixels or one colour of a picture.
    #[doc(hidden)]
    #[must_use]
    pub fn with_is_color(self, is_color: bool) -> Self {
        Self { is_color, ..self }
    }

    /// Refuses a plane that is known to hold no luma.
    #[doc(hidden)]
    pub fn check_luma(&self) -> Result<()> {
        if self.is_color {
            return Err(Error::invalid(
                "the plane is part of an RGB picture, but luma is wanted: use `Frame::luma` or \
                 `PlaneBuf::luma_of`, or decode to `Output::Gray`",
            ));
        }
        Ok(())
    }

    /// The same memory as bytes: width and stride grow by the size of an element.
    pub fn as_bytes(&self) -> Plane<'a, u8> {
        Plane {
            data: bytemuck::cast_slice(self.data),
            width: self.width * size_of::<T>(),
            height: self.height,
            stride: self.stride * size_of::<T>(),
            bit_depth: 8,
            is_color: self.is_color,
        }
    }
}

impl<'a> Plane<'a, u8> {
    /// The same memory as wider elements.
    ///
    /// # Errors
    /// The address, the width or the stride is no multiple of the element's size.
    pub fn cast<T: Element>(self) -> Result<Plane<'a, T>> {
        let size = size_of::<T>();
        match bytemuck::try_cast_slice(self.data) {
            Ok(data) if self.width.is_multiple_of(size) && self.stride.is_multiple_of(size) => {
                Plane::with_stride(data, self.width / size, self.height, self.stride / size)
            }
            _ => Err(Error::invalid(format!("the plane is not aligned to {size} bytes"))),
        }
    }
}

impl<T: Sample> Plane<'_, T> {
    /// Says how many low bits of each sample are in use. Without this, all of them are: 10-bit
    /// frames would be searched as very dark 16-bit ones. Samples above the depth are not refused,
    /// and are searched as they are.
    ///
    /// # Errors
    /// The depth is not 8 for `u8`, or 9 to 16 for `u16`.
    pub fn with_bit_depth(self, bit_depth: u32) -> Result<Self> {
        FrameFormat::new(1, 1, bit_depth)?.check_sample::<T>()?;
        Ok(Self { bit_depth, ..self })
    }

    /// The plane's size and depth.
    ///
    /// # Errors
    /// The plane is past the [limits](crate::limits) for a frame.
    pub fn format(&self) -> Result<FrameFormat> {
        FrameFormat::new(self.width, self.height, self.bit_depth)
    }
}

impl<T> fmt::Debug for Plane<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plane({}x{}, stride {})", self.width, self.height, self.stride)
    }
}

/// A borrowed rectangle of elements to write to. The gaps between its rows are left alone.
pub struct PlaneMut<'a, T = u8> {
    data: &'a mut [T],
    width: usize,
    height: usize,
    stride: usize,
}

impl<'a, T: Element> PlaneMut<'a, T> {
    /// A plane with no gap between its rows.
    ///
    /// # Errors
    /// The plane is empty, or `data` is too short.
    pub fn new(data: &'a mut [T], width: usize, height: usize) -> Result<Self> {
        Self::with_stride(data, width, height, width)
    }

    /// A plane whose rows start `stride` elements apart. The last row needs no padding.
    ///
    /// # Errors
    /// The plane is empty, `stride` is less than `width`, or `data` is too short.
    pub fn with_stride(
        data: &'a mut [T],
        width: usize,
        height: usize,
        stride: usize,
    ) -> Result<Self> {
        let len = span(data.len(), width, height, stride)?;
        let stride = if height == 1 { width } else { stride };
        Ok(Self { data: &mut data[..len], width, height, stride })
    }

    /// Elements in a row.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> usize {
        self.height
    }

    /// Elements from the start of one row to the start of the next.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Everything from the first element to the last, with the gaps between rows.
    #[inline]
    pub fn data_mut(&mut self) -> &mut [T] {
        self.data
    }

    /// Row `y`.
    ///
    /// # Panics
    /// `y` is not less than the height.
    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.data[y * self.stride..][..self.width]
    }

    /// The rows, from the top.
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> {
        let width = self.width;
        self.data.chunks_mut(self.stride).map(move |row| &mut row[..width])
    }

    /// The same rectangle, for reading, with all of its bits in use.
    pub fn as_plane(&self) -> Plane<'_, T> {
        let (width, height, stride) = (self.width, self.height, self.stride);
        Plane {
            data: self.data,
            width,
            height,
            stride,
            bit_depth: 8 * size_of::<T>() as u32,
            is_color: false,
        }
    }

    /// The same rectangle, borrowed for a shorter time.
    pub fn reborrow(&mut self) -> PlaneMut<'_, T> {
        PlaneMut { data: self.data, width: self.width, height: self.height, stride: self.stride }
    }

    /// The same memory as bytes: width and stride grow by the size of an element.
    pub fn as_bytes_mut(&mut self) -> PlaneMut<'_, u8> {
        self.reborrow().into_bytes()
    }

    /// As [`as_bytes_mut`](Self::as_bytes_mut), for as long as the memory is borrowed.
    pub fn into_bytes(self) -> PlaneMut<'a, u8> {
        PlaneMut {
            data: bytemuck::cast_slice_mut(self.data),
            width: self.width * size_of::<T>(),
            height: self.height,
            stride: self.stride * size_of::<T>(),
        }
    }

    /// Copies a plane of the same size into this one.
    ///
    /// # Errors
    /// The sizes differ.
    pub fn copy_from(&mut self, source: &Plane<'_, T>) -> Result<()> {
        if (source.width, source.height) != (self.width, self.height) {
            return Err(Error::invalid(format!(
                "a {}x{} plane cannot be copied to a {}x{} one",
                source.width, source.height, self.width, self.height
            )));
        }
        self.rows_mut().zip(source.rows()).for_each(|(to, from)| to.copy_from_slice(from));
        Ok(())
    }
}

impl<'a> PlaneMut<'a, u8> {
    /// The same memory as wider elements.
    ///
    /// # Errors
    /// The address, the width or the stride is no multiple of the element's size.
    pub fn cast<T: Element>(self) -> Result<PlaneMut<'a, T>> {
        let size = size_of::<T>();
        match bytemuck::try_cast_slice_mut(self.data) {
            Ok(data) if self.width.is_multiple_of(size) && self.stride.is_multiple_of(size) => {
                PlaneMut::with_stride(data, self.width / size, self.height, self.stride / size)
            }
            _ => Err(Error::invalid(format!("the plane is not aligned to {size} bytes"))),
        }
    }
}

impl<T> fmt::Debug for PlaneMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PlaneMut({}x{}, stride {})", self.width, self.height, self.stride)
    }
}

/// A plane that owns its elements, with no gap between rows.
#[derive(Clone, Eq)]
pub struct PlaneBuf<T = u8> {
    data: Vec<T>,
    width: usize,
    height: usize,
    bit_depth: u32,
    /// As in a [`Plane`].
    pub(crate) is_color: bool,
}

impl<T: PartialEq> PartialEq for PlaneBuf<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.width, self.bit_depth, &self.data) == (other.width, other.bit_depth, &other.data)
    }
}

impl<T: Element> PlaneBuf<T> {
    /// A plane of zeros.
    ///
    /// # Errors
    /// The plane is empty, or memory ran out.
    pub fn new(width: usize, height: usize) -> Result<Self> {
        Self::from_vec(zeroed(width.saturating_mul(height))?, width, height)
    }

    /// Takes the first `width * height` elements of `data`.
    ///
    /// # Errors
    /// As for [`Plane::new`].
    pub fn from_vec(mut data: Vec<T>, width: usize, height: usize) -> Result<Self> {
        check_not_pixels::<T>(data.len(), width, height)?;
        data.truncate(span(data.len(), width, height, width)?);
        Ok(Self { data, width, height, bit_depth: 8 * size_of::<T>() as u32, is_color: false })
    }

    /// A plane whose element at (x, y) is `element(x, y)`.
    ///
    /// # Errors
    /// The plane is empty, or memory ran out.
    pub fn from_fn(
        width: usize,
        height: usize,
        mut element: impl FnMut(usize, usize) -> T,
    ) -> Result<Self> {
        let mut plane = Self::new(width, height)?;
        for (y, row) in plane.data.chunks_mut(width).enumerate() {
            row.iter_mut().enumerate().for_each(|(x, slot)| *slot = element(x, y));
        }
        Ok(plane)
    }

    /// Elements in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The elements, row after row.
    pub fn data(&self) -> &[T] {
        &self.data
    }

    /// The elements, row after row.
    pub fn data_mut(&mut self) -> &mut [T] {
        &mut self.data
    }

    /// Gives up the elements.
    pub fn into_vec(self) -> Vec<T> {
        self.data
    }

    /// Borrows the plane for reading.
    pub fn as_plane(&self) -> Plane<'_, T> {
        let Self { width, height, bit_depth, is_color, .. } = *self;
        Plane { data: &self.data, width, height, stride: width, bit_depth, is_color }
    }

    /// Borrows the plane for writing.
    pub fn as_plane_mut(&mut self) -> PlaneMut<'_, T> {
        PlaneMut {
            data: &mut self.data,
            width: self.width,
            height: self.height,
            stride: self.width,
        }
    }
}

impl<T: Sample> PlaneBuf<T> {
    /// As [`Plane::with_bit_depth`]. [`as_plane`](Self::as_plane) passes the depth on.
    ///
    /// # Errors
    /// The depth is not 8 for `u8`, or 9 to 16 for `u16`.
    pub fn with_bit_depth(self, bit_depth: u32) -> Result<Self> {
        FrameFormat::new(1, 1, bit_depth)?.check_sample::<T>()?;
        Ok(Self { bit_depth, ..self })
    }
}

impl<T> fmt::Debug for PlaneBuf<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PlaneBuf({}x{})", self.width, self.height)
    }
}

impl FrameFormat {
    /// Checks that `plane` has this depth, unless it was never told one.
    #[doc(hidden)]
    pub fn check_depth<T: Sample>(self, plane: &Plane<'_, T>) -> Result<()> {
        self.check_sample::<T>()?;
        let (own, given) = (self.bit_depth(), plane.format()?.bit_depth());
        if given != own && given != 16 {
            return Err(Error::invalid(format!(
                "a {given}-bit plane is no part of a {own}-bit clip"
            )));
        }
        Ok(())
    }
}
