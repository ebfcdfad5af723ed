//! Frames that enter a [`MotionStream`] as JPEG, and are decoded where they are searched.

use arrayvec::ArrayVec;
use macroblock_core::Result;
use macroblock_core::memory::refill;
use macroblock_jpeg::{DecodeOptions, Encoded, Entropy, FieldOrder, Output};

use super::MotionStream;
use crate::jpeg::{DecodeReport, check_fit, decodes_entropy};

/// A GPU takes nearly as long to decode fewer frames than this.
const LEAST_BATCH: usize = 16;
/// No more frames than this are decoded at once, so that their lists fit on the stack.
const MOST_BATCH: usize = 128;

/// The compressed frame of one slot. It is kept so that another backend can decode it again.
#[derive(Default)]
pub(super) struct Compressed {
    /// The frame's number. A slot whose frame came as samples has an older one, or none.
    frame: Option<u64>,
    data: Vec<u8>,
    fields: Option<(usize, FieldOrder)>,
    options: DecodeOptions,
    outcome: Option<Result<DecodeReport>>,
}

impl Compressed {
    fn picture(&self) -> Encoded<'_> {
        Encoded::from_parts(&self.data, self.fields)
    }
}

impl MotionStream {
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
        let (picture, options) = (picture.into(), options.clone().with_output(Output::Gray));
        self.format.check_sample::<u8>()?;
        let slot = self.free_slot()?;
        picture.check_headers(&options)?;
        check_fit(picture, &options, &*self.ring.frames)?;
        if options.entropy() == Entropy::Device && !decodes_entropy(&*self.ring.session.backend) {
            // Small frames are searched on the host unless something asks for more.
            let backend = self.engine.shared.selector.resident();
            if decodes_entropy(&*backend) {
                self.move_to(&backend, self.pushed)?;
            }
        }
        self.compressed.resize_with(self.ring.frames.count(), Compressed::default);
        let kept = &mut self.compressed[slot];
        refill(&mut kept.data, picture.data().iter().copied())?;
        (kept.frame, kept.fields) = (Some(self.pushed), picture.fields());
        (kept.options, kept.outcome) = (options, None);
        self.count_frame();
        self.launch_early(LEAST_BATCH)
    }

    /// How the decoding of `frame` went, if it came from [`push_jpeg`](Self::push_jpeg). This is
    /// known for both frames of a pair that has just been pulled, up to the next push.
    pub fn jpeg_report(&self, frame: u64) -> Option<DecodeReport> {
        self.compressed(frame)?.outcome.as_ref()?.as_ref().ok().copied()
    }

    fn compressed(&self, frame: u64) -> Option<&Compressed> {
        self.compressed.get(self.ring.slot(frame)).filter(|kept| kept.frame == Some(frame))
    }

    /// Decodes the compressed frames among those that are about to be prepared.
    pub(super) fn decode_waiting(&mut self) -> Result<()> {
        let mut next = self.ring.prepared;
        while next < self.pushed {
            let alike = |frame: &u64| {
                let options = |frame| self.compressed(frame).map(|kept| &kept.options);
                options(*frame).is_some() && options(*frame) == options(next)
            };
            let frames = (next..self.pushed).take(MOST_BATCH).take_while(alike);
            let slots: ArrayVec<_, MOST_BATCH> =
                frames.map(|frame| self.ring.slot(frame)).collect();
            if !slots.is_empty() {
                self.decode_slots(&slots)?;
            }
            next += slots.len().max(1) as u64;
        }
        Ok(())
    }

    /// Decodes frames that have the same options.
    fn decode_slots(&mut self, slots: &[usize]) -> Result<()> {
        let (kept, ring) = (&mut self.compressed, &mut self.ring);
        let mut outcomes: ArrayVec<_, MOST_BATCH> = slots.iter().map(|_| None).collect();
        let pictures: ArrayVec<_, MOST_BATCH> =
            slots.iter().map(|&slot| kept[slot].picture()).collect();
        let (options, target) = (&kept[slots[0]].options, (&mut *ring.frames, slots));
        self.engine.decode_to_slots(
            &ring.session.backend,
            &pictures,
            options,
            target,
            &mut outcomes,
        )?;
        drop(pictures);
        slots.iter().zip(outcomes).for_each(|(&slot, outcome)| kept[slot].outcome = outcome);
        Ok(())
    }

    /// Fails if the decoding of `frame` did.
    pub(super) fn check_decoded(&self, frame: u64) -> Result<()> {
        match self.compressed(frame).and_then(|kept| kept.outcome.as_ref()) {
            Some(Err(error)) => Err(error.clone().context(format_args!("frame {frame}"))),
            _ => Ok(()),
        }
    }
}
