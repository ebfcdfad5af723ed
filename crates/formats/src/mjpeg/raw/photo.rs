//! What a photo says about the pictures that follow it in its file.

use arrayvec::ArrayVec;
use macroblock_jpeg::marker::{APP1, APP2};
use macroblock_jpeg::metadata::{Tiff, segments};
use memchr::memmem;

const XMP: &[u8] = b"http://ns.adobe.com/";
/// The tag of the Multi-Picture Format's list of pictures.
const PICTURE_LIST: usize = 0xB002;
/// The classes of that list for previews and for gain maps.
const ATTACHED_CLASSES: [usize; 2] = [1, 5];
/// A listed length may include so much padding.
const PADDING_BYTES: usize = 512;

/// What a picture is to the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Frame,
    /// Another view of the same scene.
    View,
    /// A preview, a gain map or a depth map.
    Attachment,
}

/// The metadata of a picture that bear on what follows it.
#[derive(Default)]
pub(super) struct Photo {
    /// Its width and height.
    pub(super) size: Option<(usize, usize)>,
    has_exif: bool,
    /// Whether it has a segment of the Multi-Picture Format.
    has_companions: bool,
    /// Whether it lists the pictures of its file, and so is the first of them.
    has_list: bool,
    /// Whether it says that it is a gain map or a depth map.
    is_map: bool,
    /// The length of each listed picture, and whether it is known to be no view.
    listed: ArrayVec<(usize, bool), 16>,
}

impl Photo {
    pub(super) fn read(data: &[u8], size: Option<(usize, usize)>) -> Self {
        let mut photo = Self { size, ..Self::default() };
        for (code, payload) in segments(data) {
            match code {
                APP1 if payload.starts_with(b"Exif\0") => photo.has_exif = true,
                APP1 if payload.starts_with(XMP) => photo.read_xmp(payload),
                APP2 if payload.starts_with(b"urn:iso:std:iso:ts:21496") => photo.is_map = true,
                APP2 if payload.starts_with(b"MPF\0") => {
                    photo.has_companions = true;
                    photo.read_list(Tiff(&payload[4..]));
                }
                _ => {}
            }
        }
        photo
    }

    fn read_list(&mut self, tiff: Tiff<'_>) -> Option<()> {
        let entry = tiff.entry(PICTURE_LIST)?;
        let (len, start) = (tiff.number(entry + 4, 4)?, tiff.number(entry + 8, 4)?);
        self.has_list = true;
        for at in (start..start.saturating_add(len)).step_by(16).skip(1) {
            let class = tiff.number(at, 4)? >> 16 & 0xFF;
            let listed = (tiff.number(at + 4, 4)?, ATTACHED_CLASSES.contains(&class));
            self.listed.try_push(listed).ok()?;
        }
        Some(())
    }

    /// Google's container directory gives the length of each item that is appended.
    fn read_xmp(&mut self, text: &[u8]) {
        let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
        self.is_map |= ["hdrgm:", "HDRGainMap", "AuxiliaryImageType"].into_iter().any(has);
        if !has("Item:Mime") {
            return;
        }
        self.has_list = true;
        let name = "Item:Length";
        for at in memmem::find_iter(text, name) {
            let value =
                text[at + name.len()..].iter().take(16).skip_while(|b| b"=\"'>".contains(b));
            let len = value.map_while(|&byte| char::from(byte).to_digit(10));
            let len = len
                .fold(0_usize, |len, digit| len.saturating_mul(10).saturating_add(digit as usize));
            self.listed.extend((len > 0 && !self.listed.is_full()).then_some((len, true)));
        }
    }

    /// Whether it looks like the start of a camera's file.
    pub(super) fn is_photo(&self) -> bool {
        self.has_exif || self.has_list
    }

    /// What `next`, which is `len` bytes long, is to this picture.
    pub(super) fn role_of(&self, next: &Self, len: usize) -> Role {
        if next.has_list || !(self.has_companions || self.has_list) {
            return Role::Frame;
        }
        // An editor may drop the pictures and keep their list, so the lengths must agree.
        let listings =
            || self.listed.iter().filter(|own| (len..len + PADDING_BYTES).contains(&own.0));
        let area = |photo: &Self| photo.size.map(|(width, height)| width * height);
        let is_smaller = next.size.is_some() && area(next) < area(self);
        if next.is_map || listings().any(|&(_, is_attached)| is_attached) {
            Role::Attachment
        } else if self.has_companions && next.size == self.size {
            Role::View
        } else if is_smaller && (!next.has_exif || !self.has_list || listings().next().is_some()) {
            Role::Attachment
        } else {
            Role::Frame
        }
    }
}
