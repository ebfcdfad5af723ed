//! The decoded pictures of a JPEG file or a Motion-JPEG stream, with their damage reported.

mod direct;

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::thread;

use macroblock::jpeg::{
    DecodeOptions, Encoded, Entropy, FieldOrder, Header, Image, JpegStream, JpegStreamOptions,
    MjpegReader, Output, Warning, Warnings,
};
use macroblock::{DeviceInfo, Engine, Error, ErrorKind};

use crate::console;
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
use crate::source::jpeg::starts_inside_a_frame;

/// A frame that has left its reader.
struct Owned(Vec<u8>, Option<(usize, FieldOrder)>);

impl Owned {
    fn of(frame: Encoded<'_>) -> Self {
        Self(frame.data().to_vec(), frame.fields())
    }

    fn encoded(&self) -> Encoded<'_> {
        Encoded::from_parts(&self.0, self.1)
    }
}

enum Feed {
    File(Box<MjpegReader<Input>>),
    /// A thread reads, so that finished pictures need not wait for the next frame.
    Live(Receiver<macroblock::Result<Owned>>),
    Ended(Option<Error>),
}

/// What has gone wrong so far. Each kind of damage is mentioned once.
struct Damage {
    name: String,
    /// Whether a frame that fails ends the work.
    strict: bool,
    mentioned: Vec<Warning>,
    /// The first frame that failed, until a good one shows that the input is of some use.
    unreported: Option<Error>,
    failed: u64,
}

impl Damage {
    /// Notes a frame that is left out, unless `error` ends the work.
    fn skip(&mut self, error: Error) -> Outcome {
        use ErrorKind::{InvalidData, LimitExceeded, Unsupported};
        if self.strict || !matches!(error.kind(), InvalidData | Unsupported | LimitExceeded) {
            return Err(error).about(&self.name);
        }
        self.failed += 1;
        if self.failed == 1 {
            self.unreported = Some(error);
        }
        Ok(())
    }

    fn report_skip(&mut self) {
        if let Some(error) = self.unreported.take() {
            console::warn(format!("{}: {error}; the frame is left out", self.name));
        }
    }

    fn report(&mut self, number: u64, warnings: Warnings) {
        self.report_skip();
        for warning in warnings.iter() {
            if !self.mentioned.contains(&warning) {
                self.mentioned.push(warning);
                let frame = if number > 0 { format!("frame {number}: ") } else { String::new() };
                console::warn(format!("{}: {frame}{warning}", self.name));
            }
        }
    }

    fn hopeless(&mut self) -> Failure {
        let cause = self.unreported.take().map(Failure::from);
        cause.unwrap_or_else(|| Failure::new("it holds no picture")).about(&self.name)
    }
}

/// An input that has been read as far as its first usable frame.
pub struct Mjpeg {
    engine: Engine,
    options: DecodeOptions,
    damage: Damage,
    feed: Feed,
    first: Owned,
    first_number: u64,
    stream: Option<JpegStream>,
    frame_rate: Option<(u32, u32)>,
    file_bytes: Option<u64>,
    /// The number in the input of the next picture, and how many have been given out.
    number: u64,
    given: u64,
    /// The numbers of the frames that a motion stream has taken and not yet reported on.
    searching: VecDeque<u64>,
    /// The frames in `stream` that the reader refused, with their numbers.
    refused: VecDeque<(u64, Error)>,
}

impl Mjpeg {
    pub fn open(mut input: Input, engine: &Engine, options: &DecodeOptions) -> Outcome<Self> {
        let (name, file_bytes) = (input.name().to_owned(), input.file_bytes());
        let is_torn = starts_inside_a_frame(&mut input).about(&name)?;
        let mut reader = MjpegReader::seekable(input, options).about(&name)?;
        let strict = options.strict() || options.entropy() == Entropy::Device;
        let frame_rate = reader.frame_rate();
        let mut damage =
            Damage { name, strict, mentioned: Vec::new(), unreported: None, failed: 0 };
        if is_torn {
            damage.skip(Error::new(ErrorKind::InvalidData, "the input starts inside a frame"))?;
        }
        let usable = |frame: Encoded<'_>| {
            Header::read(frame)?.plane_sizes(options).map(|_| Owned::of(frame))
        };
        let first = loop {
            match reader.next_frame().transpose().map(|frame| usable(frame?)) {
                Some(Ok(first)) => break first,
                Some(Err(error)) => damage.skip(error)?,
                None => return Err(damage.hopeless()),
            }
        };
        damage.unreported = damage.unreported.map(|error| error.context("frame 0"));
        let feed =
            if file_bytes.is_some() { Feed::File(Box::new(reader)) } else { listen(reader, 4)? };
        let (engine, options, stream) = (engine.clone(), options.clone(), None);
        let (number, given) = (damage.failed, 0);
        Ok(Self {
            engine,
            options,
            damage,
            feed,
            first,
            first_number: number,
            stream,
            frame_rate,
            file_bytes,
            number,
            given,
            searching: VecDeque::new(),
            refused: VecDeque::new(),
        })
    }

    pub fn name(&self) -> &str {
        &self.damage.name
    }

    pub fn first_header(&self) -> Outcome<Header<'_>> {
        Ok(Header::read(self.first.encoded())?)
    }

    pub fn frame_rate(&self) -> Option<(u32, u32)> {
        self.frame_rate
    }

    /// The number in the input of the picture that has just been given out.
    pub fn last_number(&self) -> u64 {
        self.number - 1
    }

    pub fn is_live(&self) -> bool {
        self.file_bytes.is_none()
    }

    /// How many frames there are, if the others are as long as the first.
    pub fn expected_frames(&self) -> Option<u64> {
        Some(self.file_bytes? / self.first.0.len() as u64)
    }

    pub fn device(&self) -> Outcome<DeviceInfo> {
        Ok(self.engine.jpeg_stream(&self.options, &JpegStreamOptions::new())?.device())
    }

    /// Calls `take` with the input's name and the next picture, or returns false at the end.
    /// `output` is the same on every call.
    pub fn next(
        &mut self,
        output: Output,
        take: impl FnOnce(&str, u64, &Image) -> Outcome,
    ) -> Outcome<bool> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            empty => {
                let options = self.options.clone().with_output(output);
                let numbered = JpegStreamOptions::new().with_first_number(self.number);
                let stream = empty.insert(self.engine.jpeg_stream(&options, &numbered)?);
                stream.push(self.first.encoded())?;
                stream
            }
        };
        loop {
            self.feed.fill(stream, self.number, &mut self.refused);
            let number = self.number;
            self.number += 1;
            match stream.drain() {
                Ok(Some(image)) => {
                    self.damage.report(number, image.warnings());
                    self.given += 1;
                    return take(&self.damage.name, number, image).map(|()| true);
                }
                Ok(None) => return self.end().map(|()| false),
                Err(error) => match self.refused.pop_front_if(|(at, _)| *at == number) {
                    Some((_, cause)) => {
                        self.damage.skip(cause.context(format_args!("frame {number}")))?
                    }
                    None => self.damage.skip(error)?,
                },
            }
        }
    }

    fn end(&mut self) -> Outcome {
        if let Feed::Ended(error) = &mut self.feed
            && let Some(error) = error.take()
        {
            return Err(error).about(self.name());
        } else if self.given == 0 {
            return Err(self.damage.hopeless());
        }
        self.damage.report_skip();
        if let failed @ 2.. = std::mem::take(&mut self.damage.failed) {
            console::warn(format!("{}: {failed} frames in all were left out", self.name()));
        }
        Ok(())
    }
}

/// Reads on a thread of its own, up to `ahead` frames early.
fn listen(mut reader: MjpegReader<Input>, ahead: usize) -> Outcome<Feed> {
    let (sender, frames) = sync_channel(ahead);
    thread::Builder::new().spawn(move || {
        while let Some(frame) = reader.next_frame().transpose() {
            if sender.send(frame.map(Owned::of)).is_err() {
                break;
            }
        }
    })?;
    Ok(Feed::Live(frames))
}

impl Feed {
    /// Pushes the frames that `stream` has room for, whose oldest is frame `oldest`. It waits for a
    /// pipe only if `stream` is empty.
    fn fill(&mut self, stream: &mut JpegStream, oldest: u64, refused: &mut VecDeque<(u64, Error)>) {
        while stream.has_room() {
            let pushed = match self {
                Self::File(reader) => {
                    reader.next_frame().transpose().map(|frame| stream.push(frame?))
                }
                Self::Live(frames) => {
                    let frame = match frames.try_recv() {
                        Err(TryRecvError::Empty) if stream.in_flight() > 0 => break,
                        Err(_) => frames.recv().ok(),
                        Ok(frame) => Some(frame),
                    };
                    frame.map(|frame| stream.push(frame?.encoded()))
                }
                Self::Ended(_) => break,
            };
            let Some(pushed) = pushed else { return *self = Self::Ended(None) };
            // An empty picture holds the place of a frame that was not read, and fails in its turn.
            let held = pushed.or_else(|error| {
                refused.push_back((oldest + stream.in_flight() as u64, error));
                stream.push(&[][..])
            });
            if let Err(error) = held {
                *self = Self::Ended(Some(error));
            }
        }
    }
}
