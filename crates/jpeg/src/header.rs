//! What a picture says about itself before its first scan.

use std::fmt;

use macroblock_core::Result;
use macroblock_core::picture::{ColorSpace, MAX_COMPONENTS, Picture, Sampling};

use crate::frame::Frame;
use crate::marker::{APP1, APP2};
use crate::parser::Segments;
use crate::{DecodeOptions, Encoded, Output};

const ORIENTATION_TAG: usize = 0x0112;

/// The size, colours and metadata of a picture. Reading it decodes nothing.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    data: &'a [u8],
    frame: Frame,
    color: ColorSpace,
    fields: usize,
}

impl<'a> Header<'a> {
    /// Reads the segments before the first scan. No limit applies.
    ///
    /// # Errors
    /// The data are not JPEG, the frame header is missing or damaged, or the picture uses a feature
    /// that the decoder lacks. The message names the feature.
    pub fn read(picture: impl Into<Encoded<'a>>) -> Result<Self> {
        let picture = picture.into();
        let (frame, color, _) = Segments::new(picture.data())?.read_headers(|_, _| Ok(()))?;
        let fields = if picture.fields().is_some() { 2 } else { 1 };
        Ok(Self { data: picture.data(), frame, color, fields })
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.frame.width
    }

    /// Rows of pixels, in both fields if there are two.
    pub fn height(&self) -> usize {
        self.frame.height * self.fields
    }

    /// What the components mean.
    pub fn color_space(&self) -> ColorSpace {
        self.color
    }

    /// The sampling factors of each component.
    pub fn sampling(&self) -> &[Sampling] {
        self.frame.sampling()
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
    /// The picture has more pixels than `options` allow, or pixels are asked of a fractional sampling.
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
        Ok((0..count).map(move |index| match (format, layout.components()[index]) {
            (Some(format), _) => (layout.width() * format.bytes(), layout.height() * fields),
            (None, component) => (component.width, component.height * fields),
        }))
    }

    /// The Exif orientation, 1 to 8. Decoding does not apply it.
    pub fn orientation(&self) -> Option<u8> {
        self.payloads(APP1, b"Exif\0\0").find_map(orientation)
    }

    /// The ICC profile, if all of its parts are there. Decoding does not apply it.
    pub fn icc_profile(&self) -> Option<Vec<u8>> {
        let mut parts: Vec<_> = self.payloads(APP2, b"ICC_PROFILE\0").take(256).collect();
        parts.sort_by_key(|part| part.first());
        let mut profile = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let (numbers, bytes) = part.split_first_chunk::<2>()?;
            if numbers.map(usize::from) != [index + 1, parts.len()] {
                return None;
            }
            profile.extend_from_slice(bytes);
        }
        (!profile.is_empty()).then_some(profile)
    }

    /// What follows `name` in the segments with that name and `code`.
    fn payloads(&self, code: u8, name: &'static [u8]) -> impl Iterator<Item = &'a [u8]> {
        let mut segments = Segments::new(self.data).ok();
        std::iter::from_fn(move || segments.as_mut()?.next().ok()?)
            .take_while(|&(found, _)| found != crate::marker::SOS)
            .filter(move |&(found, _)| found == code)
            .filter_map(move |(_, payload)| payload.strip_prefix(name))
    }
}

impl fmt::Debug for Header<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Header({}x{} {:?})", self.width(), self.height(), self.color)
    }
}

/// Looks for the orientation in the first directory of a TIFF structure.
fn orientation(tiff: &[u8]) -> Option<u8> {
    let little_endian = tiff.starts_with(b"II");
    let number = |at: usize, len: usize| {
        let bytes = tiff.get(at..)?.get(..len)?.iter();
        let append = |value: usize, &byte: &u8| value << 8 | usize::from(byte);
        Some(if little_endian { bytes.rfold(0, append) } else { bytes.fold(0, append) })
    };
    let directory = number(4, 4)?;
    let mut entries = (directory..tiff.len()).skip(2).step_by(12).take(number(directory, 2)?);
    let entry = entries.find(|&entry| number(entry, 2) == Some(ORIENTATION_TAG))?;
    number(entry + 8, 2).filter(|value| (1..=8).contains(value)).map(|value| value as u8)
}
