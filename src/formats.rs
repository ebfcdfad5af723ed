//! File formats beside [Y4M](crate::y4m) and [JPEG](crate::jpeg): still images, NumPy arrays and
//! optical flow. None of them uses a device.
//!
//! ```
//! use macroblock::formats::still::{Format, Reader};
//! use macroblock::frame::{Channels, FrameLayout, Orientation};
//! use macroblock::{Frame, FrameFormat};
//!
//! let mut frame = Frame::new(FrameLayout::new(FrameFormat::new(1, 1, 8)?, Channels::Gray))?;
//! Reader::new(&b"P2 2 1 255 10 200"[..], Orientation::Upright).read(&mut frame)?;
//! assert_eq!(frame.plane::<u8>(0)?.data(), [10, 200]);
//!
//! let mut file = Vec::new();
//! Format::Png.write(&mut file, &frame)?;
//! assert_eq!(Format::detect(&file), Some(Format::Png));
//! # Ok::<(), macroblock::Error>(())
//! ```

#[doc(inline)]
pub use macroblock_formats::{flo, numpy, still};
