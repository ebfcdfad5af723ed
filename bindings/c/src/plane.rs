//! The caller's frames, and their luma.

use std::ffi::c_void;

use macroblock::frame::PixelOrder;
use macroblock::{FrameFormat, Plane, PlaneBuf, Result, Sample};

use crate::arguments::{given, variant};
use crate::memory::Rows;

/// The samples of a pixel, side by side. There is no default, so that RGB is never taken for luma.
#[repr(u32)]
pub enum mb_color {
    /// Luma alone, which is used as it is.
    Gray = 1,
    /// Motion is measured on the BT.601 luma of this and the others. Alpha is ignored.
    Rgb = 2,
    Bgr = 3,
    Rgba = 4,
    Bgra = 5,
}

/// A frame in the caller's memory.
#[repr(C)]
pub struct mb_plane {
    /// The top left sample.
    data: *const c_void,
    /// The bytes that may be read from there on. The last row needs no padding.
    size: usize,
    /// Bytes from the start of one row to the start of the next, or 0 for rows with no gap.
    stride: usize,
    /// Pixels in a row.
    width: u32,
    /// The number of rows.
    height: u32,
    /// 8 for uint8_t samples, or 9 to 16 for the low bits of uint16_t ones.
    bit_depth: u32,
    /// An mb_color.
    color: u32,
}

/// The caller's own luma, or that of the caller's colour pixels.
pub(crate) enum Luma<'a, T> {
    Lent(Plane<'a, T>),
    Converted(PlaneBuf<T>),
}

impl<'a, T: Sample> Luma<'a, T> {
    fn of(plane: &'a mb_plane, name: &str) -> Result<Self> {
        let &mb_plane { data, size, stride, bit_depth, color, .. } = plane;
        let (width, height) = (plane.width as usize, plane.height as usize);
        let color = variant!(color, mb_color: Gray, Rgb, Bgr, Rgba, Bgra);
        let order = match color.map_err(|error| error.context(format_args!("`{name}.color`")))? {
            mb_color::Gray => None,
            mb_color::Rgb => Some(PixelOrder::Rgb),
            mb_color::Bgr => Some(PixelOrder::Bgr),
            mb_color::Rgba => Some(PixelOrder::Rgba),
            mb_color::Bgra => Some(PixelOrder::Bgra),
        };
        let columns = width * order.map_or(1, PixelOrder::samples);
        let rows = Rows::new::<T>(name, (data, size, stride), (columns, height))?;
        // SAFETY: The caller lends the memory for the call, and so for as long as `plane`.
        let samples = unsafe { rows.plane() }?;
        let Some(order) = order else { return samples.with_bit_depth(bit_depth).map(Self::Lent) };
        let mut luma = PlaneBuf::new(width, height)?.with_bit_depth(bit_depth)?;
        order.luma_into(&samples, &mut luma.as_plane_mut())?;
        Ok(Self::Converted(luma))
    }

    pub(crate) fn plane(&self) -> Plane<'_, T> {
        match self {
            Self::Lent(plane) => *plane,
            Self::Converted(plane) => plane.as_plane(),
        }
    }
}

/// The luma of an [`mb_plane`].
pub(crate) enum Samples<'a> {
    Narrow(Luma<'a, u8>),
    Wide(Luma<'a, u16>),
}

impl<'a> Samples<'a> {
    pub(crate) fn of(plane: Option<&'a mb_plane>, name: &str) -> Result<Self> {
        let plane = given(plane, name)?;
        FrameFormat::new(plane.width as usize, plane.height as usize, plane.bit_depth)
            .map_err(|error| error.context(format_args!("`{name}`")))?;
        match plane.bit_depth {
            8 => Luma::of(plane, name).map(Self::Narrow),
            _ => Luma::of(plane, name).map(Self::Wide),
        }
    }
}

/// Evaluates `$call` with two [`Samples`] as planes of one type, under the same names.
macro_rules! with_pair {
    ($first:ident, $second:ident, $call:expr) => {{
        use $crate::plane::Samples::{self, Narrow, Wide};
        let names = (stringify!($first), stringify!($second));
        match (Samples::of($first, names.0)?, Samples::of($second, names.1)?) {
            (Narrow(first), Narrow(second)) => {
                let ($first, $second) = (first.plane(), second.plane());
                $call
            }
            (Wide(first), Wide(second)) => {
                let ($first, $second) = (first.plane(), second.plane());
                $call
            }
            _ => Err($crate::arguments::invalid("the two frames differ in depth")),
        }
    }};
}
pub(crate) use with_pair;
