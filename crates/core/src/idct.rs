//! The 8x8 inverse DCT: dequantise, transform, store.
//!
//! The arithmetic is specified for every input in `docs/contract.md`.

use crate::memory::{HostPlanes, Planes};
use crate::{Element, ElementType, Error, ErrorKind, Plane, PlaneMut, Result, limits};

/// The quantiser of each coefficient, in natural (row-major, not zigzag) order.
pub type QuantTable = [u16; 64];

/// How much smaller than its coefficients a picture is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scale {
    /// 8x8 samples from a block.
    #[default]
    Full,
    /// 4x4 samples from a block.
    Half,
    /// 2x2 samples from a block.
    Quarter,
    /// One sample from a block.
    Eighth,
}

impl Scale {
    /// 1, 2, 4 or 8.
    pub const fn divisor(self) -> usize {
        1 << self as usize
    }

    /// Samples across one block.
    pub const fn block_side(self) -> usize {
        8 / self.divisor()
    }

    /// What becomes of a width or a height. It is rounded up.
    pub const fn of(self, len: usize) -> usize {
        len.div_ceil(self.divisor())
    }

    /// The scale with twice as many samples across, or else the full one.
    #[doc(hidden)]
    #[must_use]
    pub const fn finer(self) -> Self {
        match self {
            Self::Eighth => Self::Quarter,
            Self::Quarter => Self::Half,
            _ => Self::Full,
        }
    }
}

/// A borrowed plane of 8x8 coefficient blocks, with their quantisers.
///
/// Each block is 64 consecutive values in natural order, and blocks go row after row.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients<'a> {
    blocks: Plane<'a, i16>,
    quantisers: &'a QuantTable,
}

impl<'a> Coefficients<'a> {
    /// `columns` x `rows` blocks with no gap between rows of blocks.
    ///
    /// # Errors
    /// There are no blocks or too many, or `data` is too short.
    pub fn new(
        data: &'a [i16],
        columns: usize,
        rows: usize,
        quantisers: &'a QuantTable,
    ) -> Result<Self> {
        Self::from_plane(Plane::new(data, columns.saturating_mul(64), rows)?, quantisers)
    }

    /// Blocks from a strided plane, each of whose rows is one row of blocks.
    ///
    /// # Errors
    /// The plane's width is no multiple of 64, or there are too many blocks.
    pub fn from_plane(blocks: Plane<'a, i16>, quantisers: &'a QuantTable) -> Result<Self> {
        check_blocks(blocks.width(), blocks.height())?;
        Ok(Self { blocks, quantisers })
    }

    /// Blocks in a row.
    pub fn columns(&self) -> usize {
        self.blocks.width() / 64
    }

    /// Rows of blocks.
    pub fn rows(&self) -> usize {
        self.blocks.height()
    }

    /// The coefficients, one row of blocks in each row.
    pub fn plane(&self) -> Plane<'a, i16> {
        self.blocks
    }

    /// The quantisers.
    pub fn quant_table(&self) -> &'a QuantTable {
        self.quantisers
    }

    /// Checks that the blocks cover `output` exactly. Its last column and row of blocks may be
    /// partial.
    #[doc(hidden)]
    pub fn check_covers<T: Element>(&self, output: &PlaneMut<'_, T>) -> Result<()> {
        check_output(self.blocks.width(), self.rows(), output.width(), output.height())
    }

    /// The same at a `scale`.
    #[doc(hidden)]
    pub fn check_covers_at(&self, scale: Scale, output: &PlaneMut<'_, u8>) -> Result<()> {
        let (width, height, side) = (output.width(), output.height(), scale.block_side());
        let (needed, own) =
            ((width.div_ceil(side), height.div_ceil(side)), (self.columns(), self.rows()));
        if needed != own {
            return Err(Error::invalid(format!(
                "a {width}x{height} plane at 1/{} needs {}x{} blocks, not {}x{}",
                scale.divisor(),
                needed.0,
                needed.1,
                own.0,
                own.1
            )));
        }
        Ok(())
    }
}

fn check_blocks(row_len: usize, rows: usize) -> Result<()> {
    if !row_len.is_multiple_of(64) {
        return Err(Error::invalid(format!("a row of {row_len} coefficients is not whole blocks")));
    }
    // The last column and row of blocks may hold one sample each.
    limits::check_frame_size(
        (row_len / 8).saturating_sub(7),
        rows.saturating_mul(8).saturating_sub(7),
    )
}

fn check_output(row_len: usize, rows: usize, width: usize, height: usize) -> Result<()> {
    check_blocks(row_len, rows)?;
    let (needed_columns, needed_rows) = (width.div_ceil(8), height.div_ceil(8));
    if (needed_columns, needed_rows) != (row_len / 64, rows) {
        return Err(Error::invalid(format!(
            "a {width}x{height} plane needs {needed_columns}x{needed_rows} blocks, not {}x{rows}",
            row_len / 64
        )));
    }
    Ok(())
}

/// Checks that each plane of `input` can be transformed into the same slot of `output`.
#[doc(hidden)]
pub fn check_resident(input: &dyn Planes, output: &dyn Planes) -> Result<()> {
    let (from, to) = (input.shape(), output.shape());
    if from.element != ElementType::I16
        || !matches!(to.element, ElementType::U8 | ElementType::I16)
        || input.count() != output.count()
    {
        return Err(Error::invalid("planes of i16 are transformed into as many of u8 or i16"));
    }
    check_output(from.width, from.height, to.width, to.height)
}

/// A backend's inverse DCT.
///
/// An engine's blocks always cover the output exactly, though its last column and row of blocks may
/// be partial. So an error means that the device failed. macroblock's own backends refuse other
/// sizes.
pub trait Idct: Send + Sync {
    /// Transforms to samples: 128 is added, and the result saturates to 0..=255.
    fn samples(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, u8>) -> Result<()>;

    /// Transforms to samples at a scale. The default has only [`Scale::Full`].
    fn scaled(
        &self,
        input: &Coefficients<'_>,
        scale: Scale,
        output: &mut PlaneMut<'_, u8>,
    ) -> Result<()> {
        match scale {
            Scale::Full => self.samples(input, output),
            _ => Err(Error::new(ErrorKind::Unsupported, "the backend has no reduced inverse DCT")),
        }
    }

    /// Transforms to signed residuals.
    fn residuals(&self, input: &Coefficients<'_>, output: &mut PlaneMut<'_, i16>) -> Result<()>;

    /// Starts to transform each of the backend's `input` planes, which hold `i16` laid out as in
    /// [`Coefficients::plane`], into the same slot of `output`: to samples if that holds `u8`,
    /// to residuals if `i16`. The default serves backends that use [`HostPlanes`].
    fn resident(
        &self,
        input: &dyn Planes,
        quantisers: &QuantTable,
        output: &mut dyn Planes,
    ) -> Result<()> {
        check_resident(input, output)?;
        let (input, output) =
            (input.downcast::<HostPlanes>()?, output.downcast_mut::<HostPlanes>()?);
        for slot in 0..input.count() {
            let blocks = Coefficients::from_plane(input.slot(slot).plane()?, quantisers)?;
            match output.shape().element {
                ElementType::U8 => {
                    self.samples(&blocks, &mut output.slot_mut(slot).plane_mut()?)?
                }
                _ => self.residuals(&blocks, &mut output.slot_mut(slot).plane_mut()?)?,
            }
            output.slot_mut(slot).extend_edges();
        }
        Ok(())
    }
}
