//! The calls that put JPEG pictures into a [`Stream`].

use macroblock_core::Result;
use macroblock_jpeg::{DecodeOptions, Encoded, EncodedBuf, Entropy, Output};

use super::running::Stream;
use crate::jpeg::{DecodeReport, check_fit, decodes_entropy};

/// A GPU takes nearly as long to decode fewer frames than this.
const LEAST_BATCH: u64 = 16;

impl<R: 'static> Stream<R> {
    /// Adds the luma of a JPEG picture as the next frame, whatever output `options` name. On a GPU,
    /// only the compressed bytes of a sequential picture cross the bus.
    ///
    /// Frames are decoded in batches, so a GPU gains from a [delay](crate::StreamOptions::with_delay)
    /// of up to about 63. A frame that fails only when it is decoded, as damage does in strict mode,
    /// makes [`pull`](Self::pull) fail once for each of its pairs, and the stream goes on.
    ///
    /// ```
    /// use macroblock::jpeg::{DecodeOptions, MjpegReader};
    /// use macroblock::{Engine, FrameFormat, MotionOptions, StreamOptions};
    ///
    /// # let video = [10, 20, 30].map(|level| macroblock_testkit::flat_jpeg(24, 16, level)).concat();
    /// let (format, options) = (FrameFormat::new(24, 16, 8)?, DecodeOptions::new());
    /// let mut reader = MjpegReader::new(&video[..], &options)?;
    /// let mut stream = Engine::new().motion_stream(format, &MotionOptions::new(), &StreamOptions::new())?;
    /// let mut pairs = 0;
    /// while let Some(frame) = reader.next_frame()? {
    ///     stream.push_jpeg(frame, &options)?;
    ///     pairs += stream.pull()?.iter().count();
    /// }
    /// while stream.drain()?.is_some() {
    ///     pairs += 1;
    /// }
    /// assert_eq!(pairs, 2);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// The picture's headers are damaged, unsupported or past a limit, in which case no frame is
    /// added and the stream can go on; or as for [`push`](Self::push).
    pub fn push_jpeg<'a>(
        &mut self,
        picture: impl Into<Encoded<'a>>,
        options: &DecodeOptions,
    ) -> Result<()> {
        let picture = picture.into();
        let options = self.admit_jpeg(picture, options)?;
        self.add_jpeg(|kept| kept.copy_from(picture), options)
    }

    /// The same without a copy. `picture` is left with the bytes of an earlier one.
    #[cfg(feature = "video")]
    pub(crate) fn swap_in_jpeg(
        &mut self,
        picture: &mut EncodedBuf,
        options: &DecodeOptions,
    ) -> Result<()> {
        let options = self.admit_jpeg(picture.as_encoded(), options)?;
        let swap = |kept: &mut EncodedBuf| {
            std::mem::swap(kept, picture);
            Ok(())
        };
        self.add_jpeg(swap, options)
    }

    /// Checks that `picture` can be the next frame, and gives the options that it is decoded with.
    fn admit_jpeg(
        &mut self,
        picture: Encoded<'_>,
        options: &DecodeOptions,
    ) -> Result<DecodeOptions> {
        let options = options.clone().with_output(Output::Gray);
        self.check_takes_luma::<u8>()?;
        self.free_slot()?;
        picture.check_headers(&options)?;
        check_fit(picture, &options, self.ring.planes(0))?;
        if options.entropy() == Entropy::Device && !decodes_entropy(&*self.ring.backend) {
            // Small frames are searched on the host unless something asks for more.
            let backend = self.engine.shared.selector.resident();
            if decodes_entropy(&*backend) {
                self.move_to(&backend)?;
            }
        }
        Ok(options)
    }

    fn add_jpeg(
        &mut self,
        fill: impl FnOnce(&mut EncodedBuf) -> Result<()>,
        options: DecodeOptions,
    ) -> Result<()> {
        self.compressed.store(&self.ring, fill, options)?;
        self.ring.add(None, &self.predictors);
        self.consider_gpu();
        self.start_early(LEAST_BATCH)
    }

    /// Says that the frames will come like `picture` once a GPU has taken over, and not before. That
    /// GPU is tried on it, and gets at least this `delay`.
    #[cfg(feature = "video")]
    pub(crate) fn expect_jpeg(
        &mut self,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        delay: usize,
    ) {
        if let Some(takeover) = &mut self.takeover {
            takeover.sample = Some(super::sample::Sample::Jpeg(picture.to_buf(), options.clone()));
            takeover.slots = takeover.slots.max(delay + self.description.window_len());
        }
    }

    /// How the decoding of `frame` went, if it came from [`push_jpeg`](Self::push_jpeg). This is
    /// known for the frames of a result that has just been pulled, up to the next push.
    pub fn jpeg_report(&self, frame: u64) -> Option<DecodeReport> {
        self.compressed.outcome(frame)?.as_ref().ok().copied()
    }
}
