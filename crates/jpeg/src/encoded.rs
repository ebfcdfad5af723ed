//! The compressed bytes of one picture.

use std::fmt;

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
}

impl<'a> Encoded<'a> {
    /// The picture that has these [`data`](Self::data) and [`fields`](Self::fields), such as a copy
    /// of a frame that a reader only lends.
    pub fn from_parts(data: &'a [u8], fields: Option<(usize, FieldOrder)>) -> Self {
        Self { data, fields: fields.map(|(second, order)| (second.min(data.len()), order)) }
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
        Self { data: data.as_ref(), fields: None }
    }
}

impl fmt::Debug for Encoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoded({} bytes, fields {:?})", self.data.len(), self.fields)
    }
}
