//! What planes hold, and the format of a frame.

use std::fmt;

use crate::{Error, Result, limits};

mod sealed {
    /// Its supertrait is for macroblock's own code, and is no part of the API.
    pub trait Sealed: bytemuck::Pod {}
}

/// The type of a plane's elements, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// 8-bit samples.
    U8,
    /// 9- to 16-bit samples.
    U16,
    /// Coefficients, and residuals of 8-bit samples.
    I16,
    /// Residuals of 9- to 16-bit samples.
    I32,
}

impl ElementType {
    /// Bytes in one element.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::I32 => 4,
        }
    }
}

/// What a plane can hold: `u8`, `u16`, `i16` or `i32`. No other crate can implement this.
pub trait Element:
    sealed::Sealed + Copy + Default + Eq + fmt::Debug + Into<i32> + Send + Sync + 'static
{
    /// This type, as a value.
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($type:ty => $variant:ident),*) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const TYPE: ElementType = ElementType::$variant;
        }
    )*};
}
elements!(u8 => U8, u16 => U16, i16 => I16, i32 => I32);

/// What a picture is made of: `u8`, or `u16` for 9 to 16 bits.
pub trait Sample: Element {
    /// Holds the difference of any two samples.
    type Residual: Element;
}

impl Sample for u8 {
    type Residual = i16;
}

impl Sample for u16 {
    type Residual = i32;
}

/// `value` as a sample. The caller has checked that it fits.
#[inline]
pub(crate) fn narrow<T: Sample>(value: u16) -> T {
    match T::TYPE {
        ElementType::U8 => bytemuck::cast(value as u8),
        _ => bytemuck::cast(value),
    }
}

/// The size and depth of the frames of a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameFormat {
    width: usize,
    height: usize,
    bit_depth: u32,
}

impl FrameFormat {
    /// A depth of 8 means `u8` samples; 9 to 16 mean the low bits of `u16` samples.
    ///
    /// # Errors
    /// The frame is empty or past the [limits], or the depth is not 8 to 16.
    pub fn new(width: usize, height: usize, bit_depth: u32) -> Result<Self> {
        limits::check_frame_size(width, height)?;
        if !(8..=16).contains(&bit_depth) {
            return Err(Error::invalid(format!("samples have 8 to 16 bits, not {bit_depth}")));
        }
        Ok(Self { width, height, bit_depth })
    }

    /// Samples in a row.
    pub fn width(self) -> usize {
        self.width
    }

    /// Rows in a frame.
    pub fn height(self) -> usize {
        self.height
    }

    /// Bits in a sample.
    pub fn bit_depth(self) -> u32 {
        self.bit_depth
    }

    /// How a sample is stored.
    pub fn element(self) -> ElementType {
        if self.bit_depth == 8 { ElementType::U8 } else { ElementType::U16 }
    }

    /// Checks that samples of this depth are stored as `T`.
    #[doc(hidden)]
    pub fn check_sample<T: Sample>(self) -> Result<()> {
        if T::TYPE != self.element() {
            let (depth, sample) = (self.bit_depth, std::any::type_name::<T>());
            return Err(Error::invalid(format!("{depth}-bit samples are not stored as {sample}")));
        }
        Ok(())
    }
}

impl fmt::Display for FrameFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{} at {} bits", self.width, self.height, self.bit_depth)
    }
}
