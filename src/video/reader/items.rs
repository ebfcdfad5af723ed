//! From the items of an input to its pictures, and from there to a stream.

use super::Reader;
use crate::frame::Channels;
use crate::jpeg::{Entropy, Output, Warnings};
use crate::video::feed::Supply;
use crate::video::item::{Content, Item, Queued, Room};
use crate::video::{Samples, loses_one_picture};
use crate::{ElementType, Error, Frame, FrameDetails, PlaneMut, Result, Stream};

/// A frame or a batch of JPEG pictures is read during the work on earlier ones, up to so many bytes.
const AHEAD_JPEGS: usize = 32;
const AHEAD_BYTES: usize = 16 << 20;

/// A frame that has gone to a stream.
#[derive(Clone, Copy)]
pub(in crate::video) struct Pushed {
    pub details: FrameDetails,
    /// It is still compressed, so its damage is not known yet.
    pub is_compressed: bool,
    is_cut_off: bool,
}

impl Item {
    fn details(&self) -> FrameDetails {
        let Self { number, time, is_other_view, .. } = *self;
        FrameDetails { number, time, damaged: false, is_other_view }
    }
}

impl Reader {
    /// Queues the next item that is wanted, or returns false at the end.
    fn enqueue(&mut self, mut luma: Option<&mut PlaneMut<'_, u8>>) -> bool {
        let item = loop {
            let room = Room { spare: &mut self.spare, luma: luma.as_deref_mut() };
            let item = match self.supply.next(room) {
                Ok(Some(item)) => item,
                Ok(None) => return false,
                Err(error) => break Err(error),
            };
            if self.options.ends_before(item.number, item.time) {
                self.supply = Supply::Ended;
                return false;
            }
            // A file that is cut short before the start is still worth a word.
            let is_notice = matches!(item.content, Content::Remark(_) | Content::Incomplete(_));
            if is_notice || !self.options.skips(item.number, item.time) {
                break Ok(item);
            } else if let Content::Frame(frame) = item.content {
                self.spare = Some(frame);
            }
        };
        self.queue.push_back(Queued { item, is_started: false, is_counted: false });
        true
    }

    fn start_decoding(&mut self, index: usize) -> Result<()> {
        let queued = &mut self.queue[index];
        if let (Ok(Item { content: Content::Jpeg(picture, _), .. }), false) =
            (&queued.item, queued.is_started)
        {
            queued.is_started = self.jpeg.start(picture.as_encoded())?;
        }
        Ok(())
    }

    /// The next item. It waits for a pipe only if nothing else is at hand.
    fn dequeue(&mut self, luma: Option<&mut PlaneMut<'_, u8>>) -> Result<Option<Queued>> {
        if self.queue.is_empty() && !self.enqueue(luma) {
            return Ok(None);
        }
        if self.queue.len() == 1 {
            self.start_decoding(0)?;
        }
        while self.decodes_ahead
            && self.queue.back().is_some_and(|last| last.is_started)
            && self.jpeg.has_room()
            && self.supply.is_ready()
            && self.enqueue(None)
        {
            self.start_decoding(self.queue.len() - 1)?;
        }
        Ok(self.queue.pop_front())
    }

    /// Makes the next picture the latest, or returns false at the end. A feed may put the picture
    /// in `luma` instead.
    pub(super) fn read_picture(&mut self, mut luma: Option<&mut PlaneMut<'_, u8>>) -> Result<bool> {
        while let Some(Queued { item, is_started, is_counted }) =
            self.dequeue(luma.as_deref_mut())?
        {
            let item = item?;
            let (mut details, is_cut_off) = (item.details(), item.is_cut_off);
            let cause = match item.content {
                Content::Jpeg(picture, aspect) => {
                    match self.jpeg.finish(picture.as_encoded(), aspect, is_started) {
                        Ok(()) => {
                            self.jpeg.encoded = picture;
                            let warnings = self.jpeg.image.warnings();
                            details.damaged = self.tally.jpeg(item.number, warnings, is_cut_off)?;
                            (self.is_in_image, self.is_in_frame) = (true, false);
                            None
                        }
                        Err(cause) => Some(cause),
                    }
                }
                Content::Frame(frame) => {
                    let frame = self.jpeg.reframe(frame)?;
                    details.damaged = frame.damaged;
                    self.tally.picture(item.number, frame.damaged, is_cut_off || is_counted)?;
                    self.spare = Some(std::mem::replace(&mut self.frame, frame));
                    (self.is_in_image, self.is_in_frame) = (false, true);
                    None
                }
                Content::Placed => None,
                Content::Lost(cause) => Some(cause),
                Content::Skipped => continue,
                Content::Incomplete(message) => {
                    self.tally.incomplete(message)?;
                    continue;
                }
                Content::Remark(message) => {
                    self.tally.mention(&message, &message);
                    continue;
                }
            };
            if let Some(cause) = cause {
                self.lose(item.number, cause, is_cut_off)?;
                if is_cut_off || !self.options.repeats || self.options.pair.is_some() {
                    continue;
                } else if !self.is_in_frame && !self.is_in_image {
                    self.owed += 1;
                    continue;
                }
                details.damaged = true;
            }
            self.details = details;
            return Ok(true);
        }
        Ok(false)
    }

    fn lose(&mut self, number: u64, cause: Error, is_cut_off: bool) -> Result<()> {
        let options = &self.jpeg.options;
        if options.strict() || options.entropy() == Entropy::Device || !loses_one_picture(&cause) {
            return Err(cause.context(format_args!("frame {number}")));
        }
        self.tally.lose(number, cause, is_cut_off)
    }

    /// Moves on to the next picture that is given out, or returns false at the end.
    pub(super) fn advance(&mut self, luma: Option<&mut PlaneMut<'_, u8>>) -> Result<bool> {
        if self.has_given_all() {
            return Ok(false);
        }
        if let Some(first) = self.first {
            self.details = first;
            self.details.number -= self.owed;
            self.details.time -= self.owed as f64 / self.facts.rate.to_f64();
            self.details.damaged |= self.owed > 0;
            self.first = self.first.filter(|_| self.owed > 0);
            self.owed = self.owed.saturating_sub(1);
        } else {
            // JPEG pictures already decode on other threads, and are quick to read.
            if luma.is_none() && !self.is_in_image && self.threads() > 1 {
                self.read_ahead()?;
            }
            let found = self.read_picture(luma);
            if !matches!(found, Ok(true)) {
                (self.supply, self.facts.places_luma) = (Supply::Ended, false);
                self.queue.clear();
                return found;
            }
        }
        self.given += 1;
        Ok(true)
    }

    fn has_given_all(&self) -> bool {
        self.options.frames.is_some_and(|most| self.given >= most)
    }

    /// Makes all frames alike, with a plane of luma, as a stream needs them.
    pub(in crate::video) fn prepare_for_luma(&mut self) {
        self.options.own_sizes = false;
        if self.layout.channels == Channels::Rgb {
            self.options.samples = Samples::YCbCr;
            self.layout = Samples::YCbCr.of(self.layout);
        }
    }

    /// Whether the frames are JPEG, of which only luma is wanted.
    pub(in crate::video) fn can_stay_compressed(&self) -> bool {
        self.is_in_image && self.jpeg.image.output() == Output::Gray && !self.options.repeats
    }

    /// Tells `stream` what it will get on a GPU, and with what `delay`.
    pub(in crate::video) fn announce_compressed<R: 'static>(
        &self,
        stream: &mut Stream<R>,
        delay: usize,
    ) {
        stream.expect_jpeg(self.jpeg.encoded.as_encoded(), &self.jpeg.options, delay);
    }

    /// Makes [`push_next`](Self::push_next) send JPEG pictures as they are.
    pub(in crate::video) fn stay_compressed(&mut self) -> Result<()> {
        self.decodes_ahead = false;
        self.read_ahead()
    }

    /// Leaves the reading of a file to another thread, from its second frame on.
    fn read_ahead(&mut self) -> Result<()> {
        let is_decided = std::mem::replace(&mut self.is_paced, true);
        if is_decided || self.facts.is_live || self.queue.is_empty() && !self.enqueue(None) {
            return Ok(());
        }
        let (most, bytes) = match self.queue[0].item.as_ref().map(|item| &item.content) {
            Ok(Content::Jpeg(next, _)) => (AHEAD_JPEGS, next.as_encoded().data().len()),
            Ok(Content::Frame(next)) => (1, next.bytes().map(|plane| plane.data().len()).sum()),
            _ => return Ok(()),
        };
        match most.min(AHEAD_BYTES / bytes.max(1)) {
            0 => Ok(()),
            ahead => {
                self.facts.places_luma = false;
                self.supply.read_ahead(ahead, None)
            }
        }
    }

    /// Pushes the luma of the next frame by the shortest way, unless the input has ended. `prepare`
    /// runs once a frame is at hand. With `keeps`, [`take_latest`](Self::take_latest) gives all of the frame.
    pub(in crate::video) fn push_next<R: 'static>(
        &mut self,
        stream: &mut Stream<R>,
        keeps: bool,
        prepare: &mut dyn FnMut(&mut Stream<R>) -> Result<()>,
    ) -> Result<Option<Pushed>> {
        if !self.decodes_ahead
            && let Some(pushed) = self.push_compressed(stream, prepare)?
        {
            return Ok(Some(pushed));
        }
        let is_direct = self.facts.places_luma && !keeps && self.first.is_none();
        let found = match (is_direct, self.layout.format.element()) {
            (false, _) => self.advance(None),
            (true, ElementType::U8) => self.advance(Some(&mut stream.input_buffer::<u8>()?)),
            (true, _) => self.advance(Some(&mut stream.input_buffer::<u16>()?.into_bytes())),
        };
        if !found.map_err(|error| self.named(error))? {
            return Ok(None);
        }
        prepare(stream)?;
        let pushed = match is_direct {
            true => stream.submit(),
            false => self.fill_frame(true).and_then(|()| stream.push_frame(&self.frame)),
        };
        pushed.map_err(|error| self.named(error))?;
        Ok(Some(Pushed { details: self.details, is_compressed: false, is_cut_off: false }))
    }

    /// Pushes the next item if it is a JPEG picture that fits the stream.
    fn push_compressed<R: 'static>(
        &mut self,
        stream: &mut Stream<R>,
        prepare: &mut dyn FnMut(&mut Stream<R>) -> Result<()>,
    ) -> Result<Option<Pushed>> {
        if self.first.is_some() || self.has_given_all() {
            return Ok(None);
        } else if self.queue.is_empty() {
            self.enqueue(None);
        }
        let Some(Queued { item: Ok(item), is_started: false, .. }) = self.queue.front_mut() else {
            return Ok(None);
        };
        let (details, is_cut_off) = (item.details(), item.is_cut_off);
        let Content::Jpeg(bytes, _) = &mut item.content else { return Ok(None) };
        let (picture, options) = (bytes.as_encoded(), &self.jpeg.options);
        let fits = self.jpeg.plan(picture).is_ok_and(|plan| plan.0.format == self.layout.format);
        if !fits || picture.check_headers(options).is_err() {
            return Ok(None);
        }
        prepare(stream)?;
        stream.swap_in_jpeg(bytes, options).map_err(|error| self.named(error))?;
        self.queue.pop_front();
        self.given += 1;
        Ok(Some(Pushed { details, is_compressed: true, is_cut_off }))
    }

    /// Counts the damage of a frame that a stream has now decoded.
    pub(in crate::video) fn settle(
        &mut self,
        frame: &mut Pushed,
        warnings: Warnings,
    ) -> Result<()> {
        let damaged = self.tally.jpeg(frame.details.number, warnings, frame.is_cut_off);
        frame.details.damaged = damaged.map_err(|error| self.named(error))?;
        frame.is_compressed = false;
        Ok(())
    }

    /// Puts the frame that was just pushed in `spare`, whose memory is then used for a later one.
    pub(in crate::video) fn take_latest(&mut self, spare: &mut Frame) -> Result<()> {
        if self.options.repeats {
            return spare.copy_from(&self.frame);
        }
        std::mem::swap(&mut self.frame, spare);
        Ok(())
    }
}
