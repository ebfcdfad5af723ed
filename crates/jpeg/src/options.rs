//! What to decode to, and what to refuse.

use macroblock_core::frame::Orientation;
use macroblock_core::idct::Scale;
use macroblock_core::motion::Region;
use macroblock_core::picture::{Fit, Framing, PixelFormat, Storage};
use macroblock_core::{Error, ErrorKind, Result, limits};

use crate::{Warnings, damaged};

/// What a picture is decoded to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Output {
    /// Three bytes a pixel: red, green, blue.
    #[default]
    Rgb,
    /// Four bytes a pixel: red, green, blue, 255.
    Rgba,
    /// Three bytes a pixel: blue, green, red.
    Bgr,
    /// One byte a pixel. From YCbCr this is the stored luma, and the chroma work is skipped.
    Gray,
    /// A plane for each component, with no upsampling and no colour conversion.
    Planes,
}

impl Output {
    /// The layout of a pixel, unless the output is planar.
    #[doc(hidden)]
    pub fn pixel_format(self) -> Option<PixelFormat> {
        match self {
            Self::Rgb => Some(PixelFormat::Rgb),
            Self::Rgba => Some(PixelFormat::Rgba),
            Self::Bgr => Some(PixelFormat::Bgr),
            Self::Gray => Some(PixelFormat::Gray),
            Self::Planes => None,
        }
    }
}

/// Where a picture's entropy-coded data are decoded. The bytes are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Entropy {
    /// On a GPU backend if the picture is sequential, Huffman-coded and undamaged, and otherwise
    /// on the host.
    #[default]
    Auto,
    /// On the host.
    Host,
    /// On a GPU backend, or not at all.
    Device,
}

/// The options of a JPEG decoder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DecodeOptions {
    output: Output,
    orientation: Orientation,
    framing: Framing,
    entropy: Entropy,
    strict: bool,
    max_pixels: usize,
    max_scans: usize,
    max_frame_bytes: usize,
}

impl Default for DecodeOptions {
    fn default() -> Self {
        Self {
            output: Output::default(),
            orientation: Orientation::default(),
            framing: Framing::default(),
            entropy: Entropy::default(),
            strict: false,
            max_pixels: limits::MAX_FRAME_SAMPLES,
            max_scans: 256,
            max_frame_bytes: 512 << 20,
        }
    }
}

impl DecodeOptions {
    /// Upright RGB, recovering from damage, within the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses what pictures are decoded to.
    #[must_use]
    pub fn with_output(self, output: Output) -> Self {
        Self { output, ..self }
    }

    /// Chooses which way up pixels and planes come out. [`Orientation::Stored`] gives the layout of
    /// `djpeg`. Coefficients are always as stored.
    #[must_use]
    pub fn with_orientation(self, orientation: Orientation) -> Self {
        Self { orientation, ..self }
    }

    /// Decodes at 1/2, 1/4 or 1/8 of the size, rounded up, to the bytes of `djpeg -scale`. A
    /// rectangle is then one of that smaller picture, and resizing starts from it and no other.
    #[must_use]
    pub fn with_scale(self, scale: Scale) -> Self {
        Self { framing: Framing { scale: Some(scale), ..self.framing }, ..self }
    }

    /// Keeps only this rectangle of the upright picture, unless a picture has
    /// [its own](crate::Encoded::with_crop).
    #[must_use]
    pub fn with_crop(self, crop: Region) -> Self {
        Self { framing: Framing { crop: Some(crop), ..self.framing }, ..self }
    }

    /// Resizes the upright picture, or its rectangle, with an antialiased bicubic filter.
    #[must_use]
    pub fn with_resize(self, width: usize, height: usize) -> Self {
        Self { framing: Framing { size: Some((width, height)), ..self.framing }, ..self }
    }

    /// Chooses what resizing does to a picture of another shape. The default stretches it.
    #[must_use]
    pub fn with_fit(self, fit: Fit) -> Self {
        Self { framing: Framing { fit, ..self.framing }, ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_storage(self, storage: Storage) -> Self {
        Self { framing: Framing { storage, ..self.framing }, ..self }
    }

    /// The scale, the rectangle, the size and the storage.
    #[doc(hidden)]
    pub fn framing(&self) -> &Framing {
        &self.framing
    }

    /// Whether pictures are scaled, cropped or resized.
    #[doc(hidden)]
    pub fn changes_size(&self) -> bool {
        !self.framing.is_whole() || self.framing.scale.is_some_and(|scale| scale != Scale::Full)
    }

    /// Refuses what no picture could give, as each call does before any work.
    ///
    /// # Errors
    /// The rectangle is empty, the size is empty or past the [limits], or either is asked of
    /// [`Output::Planes`], as a scale is.
    pub fn validate(&self) -> Result<()> {
        if self.output == Output::Planes && (self.changes_size() || self.framing.is_flipped) {
            return Err(Error::invalid("raw planes cannot be scaled, cropped, resized or flipped"));
        }
        self.framing.check()
    }

    /// These options, with a picture's own rectangle and flip.
    pub(crate) fn of_picture(&self, crop: Option<Region>, is_flipped: bool) -> Self {
        let crop = crop.or(self.framing.crop);
        Self { framing: Framing { crop, is_flipped, ..self.framing }, ..self.clone() }
    }

    /// Chooses where entropy-coded data are decoded.
    #[must_use]
    pub fn with_entropy(self, entropy: Entropy) -> Self {
        Self { entropy, ..self }
    }

    /// Makes every [`Warning`](crate::Warning) an error.
    #[must_use]
    pub fn with_strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Sets the most pixels in a picture. The default is also the greatest value that has an
    /// effect: [`limits::MAX_FRAME_SAMPLES`], or 268 megapixels.
    #[must_use]
    pub fn with_max_pixels(self, max_pixels: usize) -> Self {
        Self { max_pixels, ..self }
    }

    /// Sets the most scans in a picture. The default is 256; encoders write about ten.
    #[must_use]
    pub fn with_max_scans(self, max_scans: usize) -> Self {
        Self { max_scans, ..self }
    }

    /// Sets the most compressed bytes in a picture. The default is 512 MiB.
    #[must_use]
    pub fn with_max_frame_bytes(self, max_frame_bytes: usize) -> Self {
        Self { max_frame_bytes, ..self }
    }

    /// What pictures are decoded to.
    pub fn output(&self) -> Output {
        self.output
    }

    /// Which way up pixels and planes come out.
    pub fn orientation(&self) -> Orientation {
        self.orientation
    }

    /// Where entropy-coded data are decoded.
    pub fn entropy(&self) -> Entropy {
        self.entropy
    }

    /// Whether every warning is an error.
    pub fn strict(&self) -> bool {
        self.strict
    }

    /// The most pixels in a picture.
    pub fn max_pixels(&self) -> usize {
        self.max_pixels.min(limits::MAX_FRAME_SAMPLES)
    }

    /// The most scans in a picture.
    pub fn max_scans(&self) -> usize {
        self.max_scans
    }

    /// The most compressed bytes in a picture.
    pub fn max_frame_bytes(&self) -> usize {
        self.max_frame_bytes
    }

    #[doc(hidden)]
    pub fn check_size(&self, width: usize, height: usize) -> Result<()> {
        if width.saturating_mul(height) > self.max_pixels() {
            let what = format!("a {width}x{height} picture");
            return Err(past_limit(&what, self.max_pixels(), "pixels"));
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn check_bytes(&self, len: usize) -> Result<()> {
        if len > self.max_frame_bytes {
            return Err(past_limit("the picture", self.max_frame_bytes, "bytes"));
        }
        Ok(())
    }

    /// Passes `warnings` on, unless they are errors.
    pub(crate) fn judge(&self, warnings: Warnings) -> Result<Warnings> {
        if self.strict && !warnings.is_empty() {
            return Err(damaged(format!("the picture is damaged: {warnings}")));
        }
        Ok(warnings)
    }
}

pub(crate) fn past_limit(what: &str, limit: usize, unit: &str) -> Error {
    Error::new(ErrorKind::LimitExceeded, format!("{what} is past the limit of {limit} {unit}"))
}
