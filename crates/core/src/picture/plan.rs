//! Which steps turn a frame's coefficients into pixels.

use super::{ComponentLayout, Layout, MAX_COMPONENTS, Reshape, Sampling};
use crate::idct::{Coefficients, QuantTable, Scale};
use crate::memory::Planes;
use crate::{Error, ErrorKind, Result, limits};

/// What a frame's components mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// Brightness alone.
    Gray,
    /// Brightness and two colour differences, over the full range.
    YCbCr,
    /// Red, green and blue.
    Rgb,
    /// Four inks, stored inverted as Adobe's programs write them.
    Cmyk,
    /// The first three inks as YCbCr, and black.
    Ycck,
}

/// The bytes of a pixel, in memory order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelFormat {
    /// Red, green, blue.
    #[default]
    Rgb,
    /// Red, green, blue, 255.
    Rgba,
    /// Blue, green, red.
    Bgr,
    /// Brightness: the stored luma, or else `(19595 R + 38470 G + 7471 B + 32768) >> 16`.
    Gray,
}

impl PixelFormat {
    /// Bytes in one pixel.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Gray => 1,
            Self::Rgb | Self::Bgr => 3,
            Self::Rgba => 4,
        }
    }
}

/// How a component is brought to the frame's size.
///
/// `c` is the sample under the pixel. `h` is its left neighbour at even x and its right one at odd
/// x, `v` likewise above or below, and `g` the diagonal one. Neighbours are clamped to the
/// component's width and height, so block padding is never read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Upsampling {
    /// `c`, at any ratio. This includes components that have the frame's size already.
    #[default]
    Nearest,
    /// Twice as wide: `(3c + h + 1 + x % 2) >> 2`.
    Horizontal,
    /// Twice as high: `(3c + v + 1 + y % 2) >> 2`.
    Vertical,
    /// Twice as wide and high: `(9c + 3h + 3v + g + 8 - x % 2) >> 4`.
    Both,
}

/// How upsampled components become red, green and blue. Every result is clamped to 0..=255.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transform {
    /// One component, which gives all three.
    Gray,
    /// With b = Cb - 128 and r = Cr - 128: `Y + ((91881 r + 32768) >> 16)`,
    /// `Y + ((-22554 b - 46802 r + 32768) >> 16)` and `Y + ((116130 b + 32768) >> 16)`.
    YCbCr,
    /// Three components, as they are.
    Rgb,
    /// `(C * K + 127) / 255`, and likewise from M and Y.
    Cmyk,
    /// C, M and Y are 255 minus the result of [`YCbCr`](Self::YCbCr); then as [`Cmyk`](Self::Cmyk).
    Ycck,
}

/// One component of a [`Picture`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Component {
    /// Where its blocks lie.
    pub layout: ComponentLayout,
    /// The scale of its inverse DCT. Subsampled chroma is reduced less than the picture is.
    pub scale: Scale,
    /// Samples in a row, at that scale.
    pub width: usize,
    /// Rows of samples, at that scale.
    pub height: usize,
    /// Its quantisers.
    pub quantisers: QuantTable,
    /// Pixels across one sample, 1 to 4.
    pub x_ratio: usize,
    /// Pixels down one sample, 1 to 4.
    pub y_ratio: usize,
    /// How its samples become pixels.
    pub upsampling: Upsampling,
}

impl Component {
    /// The blocks that hold its samples, without those that only fill MCUs.
    ///
    /// # Errors
    /// `frame` is too short.
    pub fn blocks<'a>(&'a self, frame: &'a [i16]) -> Result<Coefficients<'a>> {
        self.layout.blocks(frame, &self.quantisers)
    }
}

/// Everything that a backend needs, besides the coefficients, to make a frame's pixels.
///
/// It may stand for some of the frame's MCUs, and then its coefficients are only those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    layout: Layout,
    /// The whole frame, and the column and row of MCUs at which `layout` starts in it.
    frame: Layout,
    first_mcu: (usize, usize),
    scale: Scale,
    components: [Component; MAX_COMPONENTS],
    count: usize,
    transform: Transform,
    format: PixelFormat,
}

impl Picture {
    /// Chooses the steps as libjpeg-turbo does. `quantisers` has a table for each component.
    ///
    /// # Errors
    /// The components do not fit `color`, or one that is needed has a fractional ratio.
    pub fn new(
        layout: &Layout,
        quantisers: &[QuantTable],
        color: ColorSpace,
        format: PixelFormat,
    ) -> Result<Self> {
        let (stored, transform) = match color {
            ColorSpace::Gray => (1, Transform::Gray),
            ColorSpace::YCbCr if format == PixelFormat::Gray => (3, Transform::Gray),
            ColorSpace::YCbCr => (3, Transform::YCbCr),
            ColorSpace::Rgb => (3, Transform::Rgb),
            ColorSpace::Cmyk => (4, Transform::Cmyk),
            ColorSpace::Ycck => (4, Transform::Ycck),
        };
        if layout.components().len() != stored || quantisers.len() != stored {
            return Err(Error::invalid(format!("{color:?} needs {stored} components and tables")));
        }
        let count = if transform == Transform::Gray { 1 } else { stored };
        let (frame, first_mcu, scale) = (*layout, (0, 0), Scale::Full);
        let mut components = [component(layout, 0, &quantisers[0], scale)?; MAX_COMPONENTS];
        for index in 1..count {
            components[index] = component(layout, index, &quantisers[index], scale)?;
        }
        Ok(Self { layout: frame, frame, first_mcu, scale, components, count, transform, format })
    }

    /// The whole frame at `scale`, and then only the MCUs that `reshape` needs. Its window is moved
    /// to count from their corner.
    pub fn reduced(mut self, scale: Scale, reshape: Option<&mut Reshape>) -> Result<Self> {
        (self.layout, self.first_mcu, self.scale) = (self.frame, (0, 0), scale);
        for (index, own) in self.components[..self.count].iter_mut().enumerate() {
            *own = component(&self.frame, index, &own.quantisers, scale)?;
        }
        let Some(Reshape { window, .. }) = reshape else { return Ok(self) };
        // Interpolation reads the sample beside a pixel's own, which may be in the next MCU.
        let has = |kinds: [Upsampling; 2]| {
            self.components().iter().any(|own| kinds.contains(&own.upsampling))
        };
        let cut = |start: &mut usize, len: usize, (factor, whole): (usize, usize), kind| {
            let (side, reach) =
                (factor * scale.block_side(), usize::from(has([kind, Upsampling::Both])));
            let (first, end) =
                (start.saturating_sub(reach) / side, (*start + len + reach).div_ceil(side));
            *start -= first * side;
            (first, whole.min(8 * factor * end).saturating_sub(8 * factor * first))
        };
        let (frame, mcu) = (self.frame, self.frame.mcu());
        let (column, width) = cut(
            &mut window.x,
            window.width,
            (mcu.horizontal, frame.width()),
            Upsampling::Horizontal,
        );
        let (row, height) =
            cut(&mut window.y, window.height, (mcu.vertical, frame.height()), Upsampling::Vertical);
        let mut sampling = [Sampling::default(); MAX_COMPONENTS];
        sampling.iter_mut().zip(frame.components()).for_each(|(to, own)| *to = own.sampling);
        self.layout = Layout::new(width, height, &sampling[..frame.components().len()])?;
        self.first_mcu = (column, row);
        for (own, &layout) in self.components[..self.count].iter_mut().zip(self.layout.components())
        {
            (own.layout, own.width, own.height) =
                (layout, own.scale.of(layout.width), own.scale.of(layout.height));
        }
        if window.x + window.width > self.width() || window.y + window.height > self.height() {
            return Err(Error::invalid("the window is not inside the picture"));
        }
        Ok(self)
    }

    /// The whole frame's geometry.
    pub fn frame(&self) -> &Layout {
        &self.frame
    }

    /// The column and row of the frame's MCUs at which the picture starts.
    pub fn first_mcu(&self) -> (usize, usize) {
        self.first_mcu
    }

    /// How much smaller the pixels are than [`layout`](Self::layout) says.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// Rows of pixels in a row of MCUs.
    pub fn band_rows(&self) -> usize {
        self.scale.block_side() * self.layout.mcu().vertical
    }

    /// Moves the picture's own blocks to the start of the whole frame's `coefficients`.
    pub fn gather(&self, coefficients: &mut [i16]) {
        let parts = self.components().iter().zip(self.frame.components());
        for (Component { layout: own, .. }, whole) in parts.filter(|_| self.layout != self.frame) {
            let (x, y) = (
                self.first_mcu.0 * own.sampling.horizontal,
                self.first_mcu.1 * own.sampling.vertical,
            );
            for row in 0..own.rows {
                let from = 64 * (whole.first_block + (y + row) * whole.columns + x);
                let to = 64 * (own.first_block + row * own.columns);
                coefficients.copy_within(from..from + 64 * own.columns, to);
            }
        }
    }

    /// The picture's geometry at full scale, with every component that the frame stores.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.scale.of(self.layout.width())
    }

    /// Rows of pixels.
    pub fn height(&self) -> usize {
        self.scale.of(self.layout.height())
    }

    /// Bytes in a row of the output.
    pub fn row_bytes(&self) -> usize {
        self.width() * self.format.bytes()
    }

    /// The components that the output depends on. Grey from YCbCr has only the first.
    pub fn components(&self) -> &[Component] {
        &self.components[..self.count]
    }

    /// How many coefficients those components have. They come first in the frame's slice.
    pub fn coefficients(&self) -> usize {
        64 * self.components[self.count - 1].layout.end_block()
    }

    /// How the components become red, green and blue.
    pub fn transform(&self) -> Transform {
        self.transform
    }

    /// How a pixel is stored.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// Checks the size of an output, whose width is in bytes.
    pub fn check_output(&self, row_bytes: usize, rows: usize) -> Result<()> {
        if (row_bytes, rows) != (self.row_bytes(), self.height()) {
            return Err(Error::invalid(format!(
                "the picture needs {} rows of {} bytes, not {rows} of {row_bytes}",
                self.height(),
                self.row_bytes()
            )));
        }
        Ok(())
    }

    /// Checks that `slot` of `planes` exists, and has the size of the output.
    pub fn check_slot(&self, planes: &dyn Planes, slot: usize) -> Result<()> {
        limits::check_slot("plane", slot, planes.count())?;
        self.check_output(planes.shape().row_bytes(), planes.shape().height)
    }
}

fn component(
    frame: &Layout,
    index: usize,
    quantisers: &QuantTable,
    scale: Scale,
) -> Result<Component> {
    let (layout, mcu) = (frame.components()[index], frame.mcu());
    let own = layout.sampling;
    if !mcu.horizontal.is_multiple_of(own.horizontal) || !mcu.vertical.is_multiple_of(own.vertical)
    {
        let message = format!(
            "fractional sampling ({}x{} beside {}x{}) is not supported",
            own.horizontal, own.vertical, mcu.horizontal, mcu.vertical
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let (mut x_ratio, mut y_ratio) = (mcu.horizontal / own.horizontal, mcu.vertical / own.vertical);
    // A larger transform takes the place of upsampling, where it can in both directions.
    let mut own_scale = scale;
    while own_scale != Scale::Full && (x_ratio | y_ratio).is_multiple_of(2) {
        own_scale = own_scale.finer();
        (x_ratio, y_ratio) = (x_ratio / 2, y_ratio / 2);
    }
    let (width, height) = (own_scale.of(layout.width), own_scale.of(layout.height));
    let upsampling = match (x_ratio, y_ratio) {
        _ if scale == Scale::Eighth => Upsampling::Nearest,
        (2, 1) if width > 2 => Upsampling::Horizontal,
        (2, 2) if width > 2 => Upsampling::Both,
        (1, 2) => Upsampling::Vertical,
        _ => Upsampling::Nearest,
    };
    let (scale, quantisers) = (own_scale, *quantisers);
    Ok(Component { layout, scale, width, height, quantisers, x_ratio, y_ratio, upsampling })
}
