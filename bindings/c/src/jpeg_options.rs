//! What to decode a picture to, and what to refuse.

use macroblock::Result;
use macroblock::frame::Orientation;
use macroblock::jpeg::{DecodeOptions, Entropy, Fit, Output};

use crate::arguments::variant;
use crate::idct::scale_of;
use crate::memory::mb_region;
use crate::options::{self, MB_DEFAULT, Options, number};
use crate::status::mb_status;

/// What a picture is decoded to. A 12-bit picture is rounded to 8 bits.
#[repr(u32)]
pub enum mb_output {
    /// Three bytes a pixel: red, green, blue.
    Rgb = 0,
    /// Four bytes a pixel: red, green, blue, 255.
    Rgba = 1,
    /// Three bytes a pixel: blue, green, red.
    Bgr = 2,
    /// One byte a pixel. From YCbCr this is the stored luma.
    Gray = 3,
    /// A plane for each component, with no upsampling and no colour conversion.
    Planes = 4,
}

/// Which way up a picture comes out.
#[repr(u32)]
pub enum mb_orientation {
    /// As a viewer shows it, by its Exif orientation or its container's display matrix.
    Upright = 0,
    /// As the file stores it, and as djpeg gives it.
    Stored = 1,
}

/// What resizing does to a picture of another shape.
#[repr(u32)]
pub enum mb_fit {
    /// It is distorted.
    Stretch = 0,
    /// It fills the size, and what sticks out on both sides is cut off.
    Crop = 1,
    /// It lies whole in the middle, between black bars.
    Pad = 2,
}

/// Where Huffman codes are decoded. The bytes are the same either way.
#[repr(u32)]
pub enum mb_entropy {
    /// On a GPU that can decode the picture, and otherwise on the host.
    Auto = 0,
    /// On the host.
    Host = 1,
    /// On a GPU, or not at all.
    Device = 2,
}

/// The options of the JPEG decoder. The default is upright RGB, recovering from damage.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct mb_decode_options {
    /// mb_decode_options_init sets it.
    struct_size: usize,
    /// An mb_output.
    output: u32,
    /// An mb_orientation.
    orientation: u32,
    /// 1, 2, 4 or 8 divides the size first, with the bytes of `djpeg -scale`. MB_DEFAULT is the full
    /// size, or the scale that suits a resize.
    scale_divisor: i32,
    /// Then only this rectangle is kept. The default, all zeros, keeps everything.
    crop: mb_region,
    /// Then it is resized to this, with an antialiased bicubic filter, unless both are 0.
    resize_width: u32,
    resize_height: u32,
    /// An mb_fit.
    fit: u32,
    /// An mb_entropy.
    entropy: u32,
    /// The most pixels in a picture. MB_DEFAULT is 2^28, and more has no effect.
    max_pixels: i32,
    /// The most scans in a picture. MB_DEFAULT is 256.
    max_scans: i32,
    /// The most compressed bytes in a picture. MB_DEFAULT is 512 MiB.
    max_frame_bytes: i32,
    /// Whether any damage is MB_ERROR_INVALID_DATA.
    strict: bool,
    /// Not in use.
    reserved: [bool; 7],
}

// SAFETY: It starts with its size.
unsafe impl Options for mb_decode_options {
    const NAME: &str = "mb_decode_options";
    const DEFAULT: Self = Self {
        struct_size: size_of::<Self>(),
        output: mb_output::Rgb as u32,
        orientation: mb_orientation::Upright as u32,
        scale_divisor: MB_DEFAULT,
        crop: mb_region::NONE,
        resize_width: 0,
        resize_height: 0,
        fit: mb_fit::Stretch as u32,
        entropy: mb_entropy::Auto as u32,
        max_pixels: MB_DEFAULT,
        max_scans: MB_DEFAULT,
        max_frame_bytes: MB_DEFAULT,
        strict: false,
        reserved: [false; 7],
    };
}

/// # Safety
/// `options` is null, or is as the header describes it.
pub(crate) unsafe fn decode_options(options: *const mb_decode_options) -> Result<DecodeOptions> {
    // SAFETY: The caller promises it.
    let own = unsafe { options::read(options) }?;
    let mut options = DecodeOptions::new()
        .with_output(variant!(own.output, mb_output => Output: Rgb, Rgba, Bgr, Gray, Planes)?)
        .with_orientation(
            variant!(own.orientation, mb_orientation => Orientation: Upright, Stored)?,
        )
        .with_fit(variant!(own.fit, mb_fit => Fit: Stretch, Crop, Pad)?)
        .with_entropy(variant!(own.entropy, mb_entropy => Entropy: Auto, Host, Device)?)
        .with_strict(own.strict);
    if let Some(divisor) = number(own.scale_divisor, "scale_divisor")? {
        options = options.with_scale(scale_of(divisor)?);
    }
    if let Some(crop) = own.crop.get() {
        options = options.with_crop(crop);
    }
    if (own.resize_width, own.resize_height) != (0, 0) {
        options = options.with_resize(own.resize_width as usize, own.resize_height as usize);
    }
    if let Some(pixels) = number(own.max_pixels, "max_pixels")? {
        options = options.with_max_pixels(pixels as usize);
    }
    if let Some(scans) = number(own.max_scans, "max_scans")? {
        options = options.with_max_scans(scans as usize);
    }
    if let Some(bytes) = number(own.max_frame_bytes, "max_frame_bytes")? {
        options = options.with_max_frame_bytes(bytes as usize);
    }
    options.validate().map(|()| options)
}

/// Fills `options`, whose size is `size`, with the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_decode_options_init(
    options: *mut mb_decode_options,
    size: usize,
) -> mb_status {
    // SAFETY: The header asks for that much room.
    unsafe { options::init(options, size) }
}
