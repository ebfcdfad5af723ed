//! What the frames of a video usually share.

use std::fmt;

use super::{Color, Matrix, Range};
use crate::FrameFormat;
use crate::motion::Subsampling;

/// Which planes a frame has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channels {
    /// Luma alone.
    Gray,
    /// Luma, then Cb and Cr, which may be smaller.
    YCbCr(Subsampling),
    /// Red, green and blue.
    Rgb,
}

impl Channels {
    /// The subsampling of each plane.
    pub fn planes(self) -> impl ExactSizeIterator<Item = Subsampling> + Clone {
        let (others, count) = match self {
            Self::Gray => (Subsampling::Full, 1),
            Self::YCbCr(chroma) => (chroma, 3),
            Self::Rgb => (Subsampling::Full, 3),
        };
        [Subsampling::Full, others, others].into_iter().take(count)
    }
}

/// Where a chroma sample lies among the luma samples that it covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Siting {
    /// In their middle, as in JPEG.
    #[default]
    Center,
    /// In the first column, between the rows: MPEG-2, H.264 and most other video.
    Left,
    /// On the first sample: BT.2020 and DV.
    TopLeft,
}

impl Siting {
    /// Where the first sample of a plane lies, in luma samples from the first of those.
    pub fn origin(self, plane: Subsampling) -> [f64; 2] {
        let (across, down) = plane.shifts();
        let middle = |shift: u32| f64::from((1 << shift) - 1) / 2.0;
        match self {
            Self::Center => [middle(across), middle(down)],
            Self::Left => [0.0, middle(down)],
            Self::TopLeft => [0.0; 2],
        }
    }
}

/// Whether a frame's rows are two fields, taken one after the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interlacing {
    /// They are not, or the file does not say.
    #[default]
    Progressive,
    /// Rows 0, 2, 4 and so on are the earlier field.
    TopFirst,
    /// Rows 1, 3, 5 and so on are the earlier field.
    BottomFirst,
}

/// A positive fraction in its lowest terms, such as a pixel's aspect or a frame rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ratio(u32, u32);

impl Ratio {
    /// The aspect of square pixels.
    pub const ONE: Self = Self(1, 1);

    /// `None` if either term is 0, which is how files say that they do not know.
    pub const fn new(numerator: u32, denominator: u32) -> Option<Self> {
        if numerator == 0 || denominator == 0 {
            return None;
        }
        let (mut divisor, mut rest) = (numerator, denominator);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Some(Self(numerator / divisor, denominator / divisor))
    }

    /// The numerator and the denominator.
    pub const fn terms(self) -> (u32, u32) {
        (self.0, self.1)
    }

    /// One over this.
    #[must_use]
    pub const fn inverse(self) -> Self {
        Self(self.1, self.0)
    }

    /// The quotient.
    pub fn to_f64(self) -> f64 {
        f64::from(self.0) / f64::from(self.1)
    }
}

/// Everything about a frame but its samples and its place in the video.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FrameLayout {
    /// The size and depth of the first plane.
    pub format: FrameFormat,
    /// Which planes there are.
    pub channels: Channels,
    /// Where subsampled chroma lies.
    pub siting: Siting,
    /// Which colours the samples stand for.
    pub color: Color,
    /// A pixel's width over its height, or `None` if the file does not say.
    pub aspect: Option<Ratio>,
    /// Whether the rows are two fields.
    pub interlacing: Interlacing,
}

impl FrameLayout {
    /// Progressive frames of square pixels, with centred chroma and no colour description.
    pub fn new(format: FrameFormat, channels: Channels) -> Self {
        Self {
            format,
            channels,
            siting: Siting::default(),
            color: Color::default(),
            aspect: Some(Ratio::ONE),
            interlacing: Interlacing::default(),
        }
    }

    /// The same, with another size or depth.
    #[must_use]
    pub fn with_format(self, format: FrameFormat) -> Self {
        Self { format, ..self }
    }

    /// The same, with other planes.
    #[must_use]
    pub fn with_channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// The same, with another colour description.
    #[must_use]
    pub fn with_color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// The same picture in full-range red, green and blue.
    #[must_use]
    pub fn rgb(self) -> Self {
        let color = Color { range: Range::Full, matrix: Matrix::UNSPECIFIED, ..self.color };
        Self { channels: Channels::Rgb, siting: Siting::Center, color, ..self }
    }

    /// The picture's luma alone, in the range that it has.
    #[must_use]
    pub fn luma(self) -> Self {
        let range = if self.is_full_range() { Range::Full } else { Range::Limited };
        Self { channels: Channels::Gray, color: Color { range, ..self.color }, ..self }
    }

    /// The width and height of each plane.
    pub fn plane_sizes(&self) -> impl ExactSizeIterator<Item = (usize, usize)> + Clone + use<> {
        let (width, height) = (self.format.width(), self.format.height());
        self.channels.planes().map(move |plane| plane.plane_size(width, height))
    }

    /// Whether the planes of `other` have the same sizes, depth and roles.
    #[doc(hidden)]
    pub fn has_planes_of(&self, other: &Self) -> bool {
        (self.format, self.channels) == (other.format, other.channels)
    }

    /// Whether samples span their whole range, by the colour description or else by custom.
    pub fn is_full_range(&self) -> bool {
        match self.color.range {
            Range::Unspecified => !matches!(self.channels, Channels::YCbCr(_)),
            range => range == Range::Full,
        }
    }
}

impl fmt::Display for FrameLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let channels = match self.channels {
            Channels::Gray => "grey",
            Channels::Rgb => "RGB",
            Channels::YCbCr(Subsampling::Full) => "4:4:4",
            Channels::YCbCr(Subsampling::Chroma422) => "4:2:2",
            Channels::YCbCr(Subsampling::Chroma420) => "4:2:0",
            Channels::YCbCr(Subsampling::Chroma440) => "4:4:0",
            Channels::YCbCr(Subsampling::Chroma411) => "4:1:1",
        };
        write!(f, "{} in {channels}", self.format)
    }
}
