//! The compressed bytes of one picture.

use std::fmt;

use macroblock_core::Result;
use macroblock_core::frame::Turn;
use macroblock_core::memory::refill;
use macroblock_core::motion::Region;
use macroblock_core::picture::Framing;

use crate::DecodeOptions;

/// Where the first of an interlaced frame's two fields lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldOrder {
    /// In rows 0, 2, 4 and so on.
    TopFirst,
    /// In rows 1, 3, 5 and so on.
    BottomFirst,
}

/// The compressed bytes of one picture: a JPEG file, or two that are the fields of a frame.
///
/// Calls that take one also take a reference to the bytes of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Encoded<'a> {
    data: &'a [u8],
    fields: Option<(usize, FieldOrder)>,
    view: View,
}

/// How a picture is to be shown, apart from what its bytes and the options say.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct View {
    turn: Turn,
    /// It is narrow, since every frame of a video carries it. A value that is cut is still outside.
    crop: Option<[u32; 4]>,
    is_flipped: bool,
}

impl View {
    /// `options` with this rectangle and flip.
    pub(crate) fn over(&self, options: &DecodeOptions) -> DecodeOptions {
        let crop = self.crop.map(|crop| crop.map(|value| value as usize));
        options.of_picture(
            crop.map(|[x, y, width, height]| Region::new(x, y, width, height)),
            self.is_flipped,
        )
    }
}

impl<'a> Encoded<'a> {
    /// The picture that has these [`data`](Self::data) and [`fields`](Self::fields).
    pub fn from_parts(data: &'a [u8], fields: Option<(usize, FieldOrder)>) -> Self {
        let fields = fields.map(|(second, order)| (second.min(data.len()), order));
        Self { data, fields, view: View::default() }
    }

    /// Sets what brings the picture upright, as a container's display matrix does. Unless that is
    /// [`Turn::NONE`], it takes the place of the Exif orientation.
    #[must_use]
    pub fn with_turn(self, turn: Turn) -> Self {
        Self { view: View { turn, ..self.view }, ..self }
    }

    /// Keeps only this rectangle of the upright picture, in the place of the options' one.
    #[must_use]
    pub fn with_crop(self, crop: Region) -> Self {
        let crop = [crop.x, crop.y, crop.width, crop.height]
            .map(|value| value.try_into().unwrap_or(u32::MAX));
        Self { view: View { crop: Some(crop), ..self.view }, ..self }
    }

    /// Makes left and right change places, after all other steps.
    #[must_use]
    pub fn with_flip(self, is_flipped: bool) -> Self {
        Self { view: View { is_flipped, ..self.view }, ..self }
    }

    /// What `options` ask of this picture, with its own rectangle and flip.
    #[doc(hidden)]
    pub fn framing(&self, options: &DecodeOptions) -> Framing {
        *self.view.over(options).framing()
    }

    pub(crate) fn view(&self) -> View {
        self.view
    }

    /// What [`with_turn`](Self::with_turn) has set.
    pub fn turn(&self) -> Turn {
        self.view.turn
    }

    /// A copy that owns its bytes, as of a frame that a reader only lends.
    pub fn to_buf(&self) -> EncodedBuf {
        EncodedBuf { data: self.data.to_vec(), fields: self.fields, view: self.view }
    }

    /// An interlaced frame: two JPEG files of half its height, the second from byte `second` on.
    pub fn interlaced(data: &'a [u8], second: usize, order: FieldOrder) -> Self {
        Self::from_parts(data, Some((second, order)))
    }

    /// All of the bytes.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// Where the second field starts, and the order of the two, if the picture is interlaced.
    pub fn fields(&self) -> Option<(usize, FieldOrder)> {
        self.fields
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Encoded<'a> {
    fn from(data: &'a T) -> Self {
        Self::from_parts(data.as_ref(), None)
    }
}

impl fmt::Debug for Encoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoded({} bytes, fields {:?})", self.data.len(), self.fields)
    }
}

/// An [`Encoded`] picture that owns its bytes.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct EncodedBuf {
    data: Vec<u8>,
    fields: Option<(usize, FieldOrder)>,
    view: View,
}

impl EncodedBuf {
    /// Lends the picture.
    pub fn as_encoded(&self) -> Encoded<'_> {
        Encoded { data: &self.data, fields: self.fields, view: self.view }
    }

    /// Becomes a copy of `picture`, in its own memory where that fits.
    ///
    /// # Errors
    /// Memory ran out, which leaves it empty.
    pub fn copy_from(&mut self, picture: Encoded<'_>) -> Result<()> {
        self.fields = None;
        refill(&mut self.data, picture.data.iter().copied())?;
        (self.fields, self.view) = (picture.fields, picture.view);
        Ok(())
    }
}

impl<'a> From<&'a EncodedBuf> for Encoded<'a> {
    fn from(picture: &'a EncodedBuf) -> Self {
        picture.as_encoded()
    }
}

impl fmt::Debug for EncodedBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_encoded().fmt(f)
    }
}
