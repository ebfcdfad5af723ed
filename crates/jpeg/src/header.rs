//! What a picture says about itself before its first scan.

use std::fmt;

use macroblock_core::Result;
use macroblock_core::frame::{Orientation, Turn};
use macroblock_core::idct::Scale;
use macroblock_core::picture::{
    ColorSpace, Framing, MAX_COMPONENTS, Picture, PixelFormat, Sampling,
};

use crate::encoded::View;
use crate::frame::Frame;
use crate::parser::Segments;
use crate::{DecodeOptions, Encoded, Output, Steps, metadata};

/// The size, colours and metadata of a picture. Reading it decodes nothing.
///
/// Sizes and sampling are those of the upright picture, unless
/// [`with_orientation`](Self::with_orientation) says otherwise.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    data: &'a [u8],
    frame: Frame,
    color: ColorSpace,
    fields: usize,
    /// What brings the picture upright, and whether this header describes it so.
    upright: Turn,
    orientation: Orientation,
    view: View,
    /// The factors of the picture on its side.
    transposed: [Sampling; MAX_COMPONENTS],
}

impl<'a> Header<'a> {
    /// Reads the segments before the first scan. No limit applies.
    ///
    /// # Errors
    /// The data are not JPEG, the frame header is missing or damaged, or the picture uses a feature
    /// that the decoder lacks. The message names the feature.
    pub fn read(picture: impl Into<Encoded<'a>>) -> Result<Self> {
        let picture = picture.into();
        let data = picture.data();
        let (frame, color, _) = Segments::new(data)?.read_headers(|_, _| Ok(()))?;
        let fields = if picture.fields().is_some() { 2 } else { 1 };
        let upright = match picture.turn() {
            Turn::NONE => {
                metadata::orientation(data).and_then(|value| Turn::from_exif(value.into()))
            }
            of_container => Some(of_container),
        };
        let mut transposed = [Sampling::default(); MAX_COMPONENTS];
        for (to, from) in transposed.iter_mut().zip(frame.sampling()) {
            *to = Sampling { horizontal: from.vertical, vertical: from.horizontal };
        }
        let (upright, orientation) = (upright.unwrap_or_default(), Orientation::Upright);
        Ok(Self {
            data,
            frame,
            color,
            fields,
            upright,
            orientation,
            view: picture.view(),
            transposed,
        })
    }

    /// The header of the picture as [`DecodeOptions::with_orientation`] gives it.
    #[must_use]
    pub fn with_orientation(self, orientation: Orientation) -> Self {
        Self { orientation, ..self }
    }

    /// What leads from the stored picture to the one that this header describes: the container's
    /// display matrix, or else the Exif orientation.
    pub fn turn(&self) -> Turn {
        if self.orientation == Orientation::Upright { self.upright } else { Turn::NONE }
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.size().0
    }

    /// Rows of pixels, in both fields if there are two.
    pub fn height(&self) -> usize {
        self.size().1
    }

    fn size(&self) -> (usize, usize) {
        self.turn().size(self.frame.width, self.frame.height * self.fields)
    }

    /// Bits in a sample: 8 or 12.
    pub fn bit_depth(&self) -> u32 {
        self.frame.depth
    }

    /// The size as stored, at the scale that `framing` names, and what `options` do to it first.
    fn scaled(&self, framing: &Framing, options: &DecodeOptions) -> ((usize, usize), Turn) {
        let scale = framing.scale.unwrap_or_default();
        let size = (scale.of(self.frame.width), scale.of(self.frame.height) * self.fields);
        (size, self.with_orientation(options.orientation()).turn())
    }

    /// The width and height in pixels that `options` decode the picture to.
    ///
    /// # Errors
    /// The options fail their [check](DecodeOptions::validate), or the rectangle is not inside the
    /// picture.
    pub fn output_size(&self, options: &DecodeOptions) -> Result<(usize, usize)> {
        let options = self.view.over(options);
        let ((width, height), turn) = self.scaled(options.framing(), &options);
        options.validate().and_then(|()| options.framing().output_size(turn.size(width, height)))
    }

    /// The steps to the pixels that `options` ask for, from no smaller scale than `least` unless
    /// they name it. Raw planes need every component, as RGB does, and take no more steps.
    #[doc(hidden)]
    pub fn steps(&self, options: &DecodeOptions, least: Scale) -> Result<Steps> {
        let Some(format) = options.output().pixel_format() else {
            self.output_size(options)?;
            return Ok(Steps { scale: Scale::Full, format: PixelFormat::Rgb, reshape: None });
        };
        let framing = *self.view.over(options).framing();
        // The boxes of two fields overlap, and nothing measures the roughness of deep samples.
        let least = if self.fields == 1 && self.frame.depth == 8 { least } else { Scale::Full };
        Steps::new(self.scaled(&framing, options), &framing, format, least)
    }

    /// What the components mean.
    pub fn color_space(&self) -> ColorSpace {
        self.color
    }

    /// The sampling factors of each component.
    pub fn sampling(&self) -> &[Sampling] {
        let stored = self.frame.sampling();
        if self.turn().swaps_sides() { &self.transposed[..stored.len()] } else { stored }
    }

    /// Whether the picture comes in passes of growing detail.
    pub fn is_progressive(&self) -> bool {
        self.frame.progressive
    }

    /// Whether the picture uses arithmetic coding, and not Huffman coding.
    pub fn is_arithmetic(&self) -> bool {
        self.frame.arithmetic
    }

    /// The width in bytes and the height of each plane that `options` decode the picture to.
    ///
    /// # Errors
    /// The picture has more pixels than `options` allow, pixels are asked of a fractional sampling,
    /// or as for [`output_size`](Self::output_size).
    pub fn plane_sizes(
        &self,
        options: &DecodeOptions,
    ) -> Result<impl ExactSizeIterator<Item = (usize, usize)> + Clone + use<>> {
        options.check_size(self.width(), self.height())?;
        let (layout, fields) = (self.frame.layout()?, self.fields);
        let count = if options.output() == Output::Planes { layout.components().len() } else { 1 };
        let format = options.output().pixel_format();
        if let Some(format) = format {
            let tables = &[[0; 64]; MAX_COMPONENTS][..layout.components().len()];
            Picture::new(&layout, tables, self.color, format)?;
        }
        let turn = self.with_orientation(options.orientation()).turn();
        let (size, storage) = (self.output_size(options)?, options.framing().storage);
        Ok((0..count).map(move |index| match (format, layout.components()[index]) {
            (Some(format), _) => storage.plane_size(size, format.bytes()),
            (None, component) => turn.size(component.width, component.height * fields),
        }))
    }

    /// The Exif orientation, 1 to 8.
    pub fn orientation(&self) -> Option<u8> {
        metadata::orientation(self.data)
    }

    /// The ICC profile, if all of its parts are there. Decoding does not apply it.
    pub fn icc_profile(&self) -> Option<Vec<u8>> {
        metadata::icc_profile(self.data)
    }
}

impl fmt::Debug for Header<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Header({}x{} {:?})", self.width(), self.height(), self.color)
    }
}
