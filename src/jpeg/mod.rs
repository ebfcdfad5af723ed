//! JPEG and Motion-JPEG decoding, with the bytes of libjpeg-turbo from every backend.
//!
//! - One picture: [`Engine::decode_jpeg`](crate::Engine::decode_jpeg) and its `_into` forms.
//! - Many, on all cores: [`Engine::decode_jpeg_batch`](crate::Engine::decode_jpeg_batch), or a
//!   [`JpegStream`], which an [`MjpegReader`] can feed.
//! - Into planes on a device: [`Engine::decode_jpeg_resident`](crate::Engine::decode_jpeg_resident),
//!   or [`MotionStream::push_jpeg`](crate::MotionStream::push_jpeg) to search them there.
//! - Into one tensor, at one size: [`Engine::decode_tensor`](crate::Engine::decode_tensor).
//! - Scaled, cropped or resized: any of these, with [`DecodeOptions`].
//! - At 12 bits: [`Engine::decode_frame`](crate::Engine::decode_frame).
//! - No pixels: [`Header::read`] and [`read_coefficients`].
//!
//! A picture is clean, recovered or failed: it decodes with no [`Warnings`], with some, or not at
//! all.
//!
//! ```
//! use macroblock::Engine;
//! use macroblock::jpeg::{DecodeOptions, Header, MjpegReader};
//!
//! # let bytes = macroblock_testkit::flat_jpeg(24, 16, 200);
//! let image = Engine::new().decode_jpeg(&bytes, &DecodeOptions::new())?;
//! assert_eq!((image.width(), image.height()), (24, 16));
//! assert_eq!(image.data()[..3], [200, 200, 200]);
//! assert!(image.warnings().is_empty());
//!
//! let video = bytes.repeat(3);
//! let mut reader = MjpegReader::new(&video[..], &DecodeOptions::new())?;
//! while let Some(frame) = reader.next_frame()? {
//!     assert_eq!(Header::read(frame)?.width(), 24);
//! }
//! # Ok::<(), macroblock::Error>(())
//! ```

mod batch;
mod calls;
mod deep;
mod device;
mod frames;
mod group;
mod image;
mod resident;
mod session;
mod stream;
mod tensor;
mod upright;

pub use calls::read_coefficients;
pub(crate) use device::{check_fit, decodes_entropy};
pub use image::{DecodeReport, EntropyPath, Image};
pub use macroblock_core::picture::{ColorSpace, Fit, Sampling};
pub use macroblock_formats::mjpeg::{Container, MjpegReader, Packet};
pub use macroblock_jpeg::{
    DecodeOptions, Encoded, EncodedBuf, Entropy, FieldOrder, FrameCoefficients, Header, Output,
    Warning, Warnings,
};
pub use stream::{JpegStream, JpegStreamOptions};
pub use tensor::{DeviceTensor, Tensor, TensorInput, TensorOptions, TensorValue};
