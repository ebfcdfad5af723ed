//! The blocking JPEG calls of an [`Engine`].

use std::fs::File;
use std::io::Read;
use std::path::Path;

use macroblock_core::memory::reserve;
use macroblock_core::{PlaneMut, Result};
use macroblock_jpeg::{DecodeOptions, Decoder, Encoded, Entropy, FrameCoefficients, Output};

use super::session::Session;
use super::{DecodeReport, Image};
use crate::Engine;

/// Reads the quantised coefficients of a JPEG file. [`Engine::idct`] takes each component's.
///
/// ```
/// use macroblock::jpeg::{DecodeOptions, read_coefficients};
///
/// # let bytes = macroblock_testkit::flat_jpeg(24, 16, 200);
/// let frame = read_coefficients(&bytes, &DecodeOptions::new())?;
/// let luma = frame.components().next().unwrap();
/// assert_eq!((luma.columns(), luma.rows()), (3, 2));
/// # Ok::<(), macroblock::Error>(())
/// ```
///
/// # Errors
/// As for [`Engine::decode_jpeg`].
pub fn read_coefficients(data: &[u8], options: &DecodeOptions) -> Result<FrameCoefficients> {
    Decoder::default().coefficients(data, options)
}

/// Reads a file, or enough of it to see that it is past the limit.
pub(super) fn read_file(path: &Path, options: &DecodeOptions) -> Result<Vec<u8>> {
    let (file, mut data) = (File::open(path)?, Vec::new());
    let most = (options.max_frame_bytes() as u64).saturating_add(1);
    reserve(&mut data, file.metadata().map_or(0, |facts| facts.len()).min(most) as usize)?;
    file.take(most).read_to_end(&mut data)?;
    Ok(data)
}

impl Engine {
    /// Decodes a picture: a reference to the bytes of a JPEG file, or a frame from an
    /// [`MjpegReader`](super::MjpegReader).
    ///
    /// ```
    /// use macroblock::Engine;
    /// use macroblock::jpeg::{DecodeOptions, Output};
    ///
    /// # let bytes = macroblock_testkit::flat_jpeg(24, 16, 200);
    /// let image = Engine::new().decode_jpeg(&bytes, &DecodeOptions::new().with_output(Output::Gray))?;
    /// assert_eq!(image.data(), [200; 24 * 16]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The data are not JPEG, or are damaged before the first scan or in strict mode
    /// ([`InvalidData`](crate::ErrorKind::InvalidData)); they use a feature that the decoder lacks
    /// ([`Unsupported`](crate::ErrorKind::Unsupported)); they are past a limit
    /// ([`LimitExceeded`](crate::ErrorKind::LimitExceeded)); or the device fails with no fallback.
    pub fn decode_jpeg<'a>(
        &self,
        picture: impl Into<Encoded<'a>>,
        options: &DecodeOptions,
    ) -> Result<Image> {
        let (picture, mut image) = (picture.into(), Image::empty());
        Session::with(self, |session| session.decode_image(self, picture, options, &mut image))?;
        Ok(image)
    }

    /// Decodes a picture's pixels into the caller's plane, whose width is in bytes.
    ///
    /// ```
    /// use macroblock::jpeg::{DecodeOptions, Header, Output};
    /// use macroblock::{Engine, PlaneMut};
    ///
    /// # let bytes = macroblock_testkit::flat_jpeg(24, 16, 200);
    /// let (header, stride) = (Header::read(&bytes)?, 256);
    /// let mut buffer = vec![0; stride * header.height()];
    /// let mut plane = PlaneMut::with_stride(&mut buffer, 4 * header.width(), header.height(), stride)?;
    /// let options = DecodeOptions::new().with_output(Output::Rgba);
    /// Engine::new().decode_jpeg_into(&bytes, &options, &mut plane)?;
    /// assert_eq!(buffer[stride..][..4], [200, 200, 200, 255]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The plane does not have the picture's size, or as for [`decode_jpeg`](Self::decode_jpeg).
    /// The plane may have been written to.
    pub fn decode_jpeg_into<'a>(
        &self,
        picture: impl Into<Encoded<'a>>,
        options: &DecodeOptions,
        output: &mut PlaneMut<'_>,
    ) -> Result<DecodeReport> {
        let (picture, outputs) = (picture.into(), std::slice::from_mut(output));
        Session::with(self, |session| session.decode(self, picture, options, outputs))
    }

    /// Decodes each component into one of the caller's planes, as [`Output::Planes`] does, whatever
    /// output `options` name. [`Header::plane_sizes`](super::Header::plane_sizes) gives the sizes.
    ///
    /// ```
    /// use macroblock::jpeg::{DecodeOptions, Header, Output};
    /// use macroblock::{Engine, PlaneBuf};
    ///
    /// # let bytes = macroblock_testkit::flat_jpeg(24, 16, 200);
    /// let (options, mut planes) = (DecodeOptions::new().with_output(Output::Planes), Vec::new());
    /// for (width, height) in Header::read(&bytes)?.plane_sizes(&options)? {
    ///     planes.push(PlaneBuf::new(width, height)?);
    /// }
    /// let mut outputs: Vec<_> = planes.iter_mut().map(PlaneBuf::as_plane_mut).collect();
    /// Engine::new().decode_jpeg_planes_into(&bytes, &options, &mut outputs)?;
    /// assert_eq!(planes[0].data()[0], 200);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`decode_jpeg_into`](Self::decode_jpeg_into).
    pub fn decode_jpeg_planes_into<'a>(
        &self,
        picture: impl Into<Encoded<'a>>,
        options: &DecodeOptions,
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<DecodeReport> {
        let (picture, options) = (picture.into(), options.clone().with_output(Output::Planes));
        Session::with(self, |session| session.decode(self, picture, &options, outputs))
    }

    /// Decodes pictures in memory on all of the engine's threads. Each has its own result, in
    /// the same order, and an error starts with the picture's index.
    ///
    /// ```
    /// use macroblock::Engine;
    /// use macroblock::jpeg::DecodeOptions;
    ///
    /// # let bytes = macroblock_testkit::flat_jpeg(24, 16, 200);
    /// let images = Engine::new().decode_jpeg_batch([&bytes[..], b"text"], &DecodeOptions::new());
    /// assert!(images[0].is_ok());
    /// assert!(images[1].as_ref().unwrap_err().to_string().starts_with("picture 1: not a JPEG"));
    /// ```
    pub fn decode_jpeg_batch<'a>(
        &self,
        pictures: impl IntoIterator<Item: Into<Encoded<'a>>>,
        options: &DecodeOptions,
    ) -> Vec<Result<Image>> {
        let pictures: Vec<_> = pictures.into_iter().map(Into::into).collect();
        let decoded = self.decode_on_device(&pictures, options);
        // What the device has refused is not offered again.
        let options = &options.clone().with_entropy(Entropy::Host);
        self.each_image(decoded, |index| {
            let image = self.decode_jpeg(pictures[index], options);
            image.map_err(|error| error.context(format_args!("picture {index}")))
        })
    }

    /// Like [`decode_jpeg_batch`](Self::decode_jpeg_batch), reading the files too. An error starts
    /// with the file's path.
    ///
    /// ```
    /// use macroblock::Engine;
    /// use macroblock::jpeg::DecodeOptions;
    ///
    /// let images = Engine::new().decode_jpeg_files(&["absent.jpg"], &DecodeOptions::new());
    /// assert!(images[0].as_ref().unwrap_err().to_string().starts_with("absent.jpg: "));
    /// ```
    pub fn decode_jpeg_files(
        &self,
        paths: &[impl AsRef<Path> + Sync],
        options: &DecodeOptions,
    ) -> Vec<Result<Image>> {
        self.each_image(vec![None; paths.len()], |index| {
            let path = paths[index].as_ref();
            let image = read_file(path, options).and_then(|data| self.decode_jpeg(&data, options));
            image.map_err(|error| error.context(path.display()))
        })
    }

    /// Decodes the images that have no result yet.
    fn each_image(
        &self,
        mut images: Vec<Option<Result<Image>>>,
        decode: impl Fn(usize) -> Result<Image> + Sync,
    ) -> Vec<Result<Image>> {
        self.shared.threads.for_each_chunk(&mut images, 1, |index, image| {
            image[0].get_or_insert_with(|| decode(index));
        });
        images.into_iter().flatten().collect()
    }
}
