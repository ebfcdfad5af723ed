//! Vectors, blocks and grids of blocks.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// Where a block of the current frame is found in the reference frame, in quarter pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct MotionVector {
    /// Quarter pixels to the right.
    pub x: i16,
    /// Quarter pixels down.
    pub y: i16,
}

impl MotionVector {
    /// No motion.
    pub const ZERO: Self = Self::new(0, 0);

    /// A vector from quarter pixels.
    #[inline]
    pub const fn new(x: i16, y: i16) -> Self {
        Self { x, y }
    }

    /// (x, y) in pixels.
    #[inline]
    pub fn to_pixels(self) -> (f32, f32) {
        (f32::from(self.x) / 4.0, f32::from(self.y) / 4.0)
    }

    /// The vector as a device holds it: x in the low half, y in the high half.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.x as u16 as u32 | (self.y as u16 as u32) << 16
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self::new(bits as i16, (bits >> 16) as i16)
    }
}

/// The size of a block, which [`new`](Self::new) or `parse` gives if it has no name.
///
/// Each side is 4, 8, 16, 32 or 64, and at most twice the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockSize {
    width: u8,
    height: u8,
}

macro_rules! block_sizes {
    ($($name:ident = $width:literal x $height:literal),*) => {$(
        #[doc = concat!($width, " wide and ", $height, " high.")]
        pub const $name: Self = Self { width: $width, height: $height };
    )*};
}

impl BlockSize {
    block_sizes!(
        B4X4 = 4 x 4, B4X8 = 4 x 8, B8X4 = 8 x 4, B8X8 = 8 x 8, B8X16 = 8 x 16, B16X8 = 16 x 8,
        B16X16 = 16 x 16, B32X32 = 32 x 32, B64X64 = 64 x 64
    );

    /// A block of `width` x `height` samples.
    ///
    /// # Errors
    /// That is not a supported size.
    pub fn new(width: usize, height: usize) -> Result<Self> {
        let valid = |side: usize| side.is_power_of_two() && (4..=64).contains(&side);
        if !valid(width) || !valid(height) || width.max(height) > 2 * width.min(height) {
            return Err(Error::invalid(format!(
                "{width}x{height} is not a block size: each side is 4, 8, 16, 32 or 64, \
                 and at most twice the other"
            )));
        }
        Ok(Self { width: width as u8, height: height as u8 })
    }

    /// Samples in a row.
    #[inline]
    pub const fn width(self) -> usize {
        self.width as usize
    }

    /// The number of rows.
    #[inline]
    pub const fn height(self) -> usize {
        self.height as usize
    }

    /// Samples in the block.
    #[inline]
    pub const fn area(self) -> usize {
        self.width() * self.height()
    }
}

impl Default for BlockSize {
    fn default() -> Self {
        Self::B16X16
    }
}

impl fmt::Display for BlockSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// Reads `16` or `16x8`.
impl FromStr for BlockSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
        match (width.parse(), height.parse()) {
            (Ok(width), Ok(height)) => Self::new(width, height),
            _ => Err(Error::invalid(format!("`{text}` is not a block size such as 16 or 16x8"))),
        }
    }
}

/// A rectangle of a frame, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Region {
    /// The left edge.
    pub x: usize,
    /// The top edge.
    pub y: usize,
    /// The width.
    pub width: usize,
    /// The height.
    pub height: usize,
}

impl Region {
    /// The rectangle whose top left corner is (`x`, `y`).
    pub const fn new(x: usize, y: usize, width: usize, height: usize) -> Self {
        Self { x, y, width, height }
    }
}

/// How much smaller a plane is than the luma plane that its motion was measured on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subsampling {
    /// The same size: luma itself, or 4:4:4 chroma.
    #[default]
    Full,
    /// Half the width.
    Chroma422,
    /// Half the width and half the height.
    Chroma420,
    /// Half the height.
    Chroma440,
    /// A quarter of the width.
    Chroma411,
}

impl Subsampling {
    /// How many times the width and the height are halved.
    pub const fn shifts(self) -> (u32, u32) {
        match self {
            Self::Full => (0, 0),
            Self::Chroma422 => (1, 0),
            Self::Chroma420 => (1, 1),
            Self::Chroma440 => (0, 1),
            Self::Chroma411 => (2, 0),
        }
    }

    /// The plane's width and height for a luma plane of this size. Halves round up.
    pub const fn plane_size(self, luma_width: usize, luma_height: usize) -> (usize, usize) {
        let (across, down) = self.shifts();
        (luma_width.div_ceil(1 << across), luma_height.div_ceil(1 << down))
    }
}

/// Blocks side by side, aligned to the frame's top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Grid {
    /// The size of each block.
    pub block: BlockSize,
    /// How many columns of blocks lie left of the grid: 0 unless a region was asked for.
    pub first_column: usize,
    /// How many rows of blocks lie above the grid.
    pub first_row: usize,
    /// Blocks in a row.
    pub columns: usize,
    /// Rows of blocks.
    pub rows: usize,
}

impl Grid {
    /// The blocks that touch `region`.
    pub fn covering(region: Region, block: BlockSize) -> Self {
        let (first_column, first_row) = (region.x / block.width(), region.y / block.height());
        let columns = region.x.saturating_add(region.width).div_ceil(block.width()) - first_column;
        let rows = region.y.saturating_add(region.height).div_ceil(block.height()) - first_row;
        Self { block, first_column, first_row, columns, rows }
    }

    /// The number of blocks.
    #[inline]
    pub fn len(&self) -> usize {
        self.columns.saturating_mul(self.rows)
    }

    /// Whether there are no blocks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The pixels that the blocks cover. Edge blocks may reach past the frame.
    pub fn region(&self) -> Region {
        let (x, y) = self.corner(0, 0);
        Region::new(
            x,
            y,
            self.columns.saturating_mul(self.block.width()),
            self.rows.saturating_mul(self.block.height()),
        )
    }

    /// The top left pixel of a block.
    #[inline]
    pub fn corner(&self, column: usize, row: usize) -> (usize, usize) {
        let x = self.first_column.saturating_add(column).saturating_mul(self.block.width());
        (x, self.first_row.saturating_add(row).saturating_mul(self.block.height()))
    }

    /// The column and row of the block that holds a pixel, or of the nearest block.
    #[inline]
    pub fn cell_at(&self, x: i32, y: i32) -> (usize, usize) {
        let cell = |at: i32, side: usize, first: usize, count: usize| {
            (at.max(0) as usize >> side.ilog2()).saturating_sub(first).min(count.saturating_sub(1))
        };
        (
            cell(x, self.block.width(), self.first_column, self.columns),
            cell(y, self.block.height(), self.first_row, self.rows),
        )
    }
}
