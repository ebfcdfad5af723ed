//! Where a frame's blocks lie.

use crate::idct::{Coefficients, QuantTable};
use crate::{Error, Plane, Result, limits};

/// The most components in a frame.
pub const MAX_COMPONENTS: usize = 4;

/// A component's sampling factors, each 1 to 4. Larger factors mean more samples.
///
/// The default, with zeros, stands for no component.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    /// Blocks across a minimum coded unit (MCU).
    pub horizontal: usize,
    /// Blocks down an MCU.
    pub vertical: usize,
}

/// The samples and blocks of one component.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentLayout {
    /// Its blocks in an MCU.
    pub sampling: Sampling,
    /// Samples in a row, without padding.
    pub width: usize,
    /// Rows of samples, without padding.
    pub height: usize,
    /// Blocks in a row, padded to whole MCUs.
    pub columns: usize,
    /// Rows of blocks, padded to whole MCUs.
    pub rows: usize,
    /// How many blocks the components before it have.
    pub first_block: usize,
}

impl ComponentLayout {
    /// One past its last block.
    pub fn end_block(&self) -> usize {
        self.first_block + self.columns * self.rows
    }

    /// The blocks that hold its samples, without those that only fill MCUs.
    ///
    /// # Errors
    /// `frame` is too short.
    pub fn blocks<'a>(
        &self,
        frame: &'a [i16],
        quantisers: &'a QuantTable,
    ) -> Result<Coefficients<'a>> {
        let own = frame.get(64 * self.first_block..).unwrap_or_default();
        let (columns, rows) = (self.width.div_ceil(8), self.height.div_ceil(8));
        Coefficients::from_plane(
            Plane::with_stride(own, 64 * columns, rows, 64 * self.columns)?,
            quantisers,
        )
    }

    /// Its blocks in row `index` of MCUs, out of a frame's coefficients.
    ///
    /// # Errors
    /// `frame` is too short.
    pub fn band<'a>(&self, frame: &'a [i16], index: usize) -> Result<Plane<'a, i16>> {
        let first = self.first_block + index * self.sampling.vertical * self.columns;
        let blocks = frame.get(64 * first..).unwrap_or_default();
        Plane::new(blocks, 64 * self.columns, self.sampling.vertical)
    }
}

/// The geometry of a frame.
///
/// A frame's coefficients are one slice of blocks, each 64 values in natural order. Block (x, y)
/// of a component is number `first_block + y * columns + x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    width: usize,
    height: usize,
    mcu: Sampling,
    components: [ComponentLayout; MAX_COMPONENTS],
    count: usize,
}

impl Layout {
    /// Lays out a frame. A lone component counts as 1x1, whatever its factors say.
    ///
    /// # Errors
    /// The frame is empty or past the [limits], or the components or factors are out of range.
    pub fn new(width: usize, height: usize, sampling: &[Sampling]) -> Result<Self> {
        limits::check_frame_size(width, height)?;
        let count = sampling.len();
        let valid = |s: &Sampling| (1..=4).contains(&s.horizontal) && (1..=4).contains(&s.vertical);
        if !(1..=MAX_COMPONENTS).contains(&count) || !sampling.iter().all(valid) {
            return Err(Error::invalid("a frame has 1 to 4 components, with factors of 1 to 4"));
        }
        let lone = [Sampling { horizontal: 1, vertical: 1 }];
        let sampling = if count == 1 { &lone } else { sampling };
        let mcu = Sampling {
            horizontal: sampling.iter().fold(1, |most, s| most.max(s.horizontal)),
            vertical: sampling.iter().fold(1, |most, s| most.max(s.vertical)),
        };
        let mut layout = Self { width, height, mcu, components: Default::default(), count };
        let mut first_block = 0;
        for (index, &sampling) in sampling.iter().enumerate() {
            layout.components[index] = ComponentLayout {
                sampling,
                width: (width * sampling.horizontal).div_ceil(mcu.horizontal),
                height: (height * sampling.vertical).div_ceil(mcu.vertical),
                columns: layout.mcu_columns() * sampling.horizontal,
                rows: layout.mcu_rows() * sampling.vertical,
                first_block,
            };
            first_block = layout.components[index].end_block();
        }
        Ok(layout)
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Rows of pixels.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The largest factors: an MCU covers eight times as many pixels each way.
    pub fn mcu(&self) -> Sampling {
        self.mcu
    }

    /// MCUs in a row.
    pub fn mcu_columns(&self) -> usize {
        self.width.div_ceil(8 * self.mcu.horizontal)
    }

    /// Rows of MCUs, which are also called bands.
    pub fn mcu_rows(&self) -> usize {
        self.height.div_ceil(8 * self.mcu.vertical)
    }

    /// The components, in the frame's order.
    pub fn components(&self) -> &[ComponentLayout] {
        &self.components[..self.count]
    }

    /// Blocks in all components together.
    pub fn blocks(&self) -> usize {
        self.components[self.count - 1].end_block()
    }
}
