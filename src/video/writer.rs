//! Frames to a file of any kind.

use std::fmt;
use std::path::{Path, PathBuf};

use super::ffmpeg::Encoder;
use super::{About, Numbered, Output, ReadOptions, Reader, WriteOptions};
use crate::formats::still;
use crate::frame::{Channels, FrameLayout};
use crate::{Error, Frame, Result, y4m};

/// Writes frames to a file that is either whole or not there. The name chooses the format:
///
/// | Name | Holds |
/// |---|---|
/// | `.y4m`, or `-` for standard output | Uncompressed frames, at one rate |
/// | `.png`, `.ppm` or `.pgm` with `%04d` | A file for each frame, by the frame's number |
/// | The same without `%04d` | Images one after another; a PNG file takes only one |
/// | Any other | What ffmpeg writes, with each frame's own time where the container can hold it |
///
/// Video has the layout of its first frame, to which later ones are converted.
pub struct Writer {
    path: PathBuf,
    options: WriteOptions,
    state: State,
    written: u64,
}

enum State {
    /// Nothing is known of the frames yet.
    Waiting(Output, Video),
    Y4m(Box<y4m::Writer<Output>>),
    /// The encoder comes first, so that it is stopped before its file is removed.
    Encoding(Box<Encoder>, Output),
    Images(Output, Image),
    /// Where there are earlier files, the output holds the new ones back.
    Numbered(Numbered, Image, Option<Output>),
    Failed,
}

#[derive(Clone, Copy)]
enum Video {
    Y4m,
    Ffmpeg,
}

#[derive(Clone, Copy, PartialEq)]
enum Image {
    Png,
    Ppm,
    Pgm,
}

fn is_y4m(path: &Path) -> bool {
    path.extension().is_none_or(|ending| ending.is_empty() || ending.eq_ignore_ascii_case("y4m"))
}

impl Image {
    fn named(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "png" => Some(Self::Png),
            "ppm" | "pnm" => Some(Self::Ppm),
            "pgm" => Some(Self::Pgm),
            _ => None,
        }
    }

    fn write(self, output: &mut Output, frame: &Frame) -> Result<()> {
        let format = if self == Self::Png { still::Format::Png } else { still::Format::Pnm };
        if self == Self::Pgm && frame.layout().channels != Channels::Gray {
            return format.write(output, &frame.converted(frame.layout().luma())?);
        }
        format.write(output, frame)
    }
}

impl ReadOptions {
    /// Says that the frames will go to a [`Writer`] at `path`. If that can hold a soundtrack, a pipe
    /// or the soundtrack of a URL is recorded in a temporary file beside it, so that it can be kept.
    #[must_use]
    pub fn for_output(mut self, path: impl AsRef<Path>) -> Self {
        let is_for_ffmpeg = |path: &&Path| !is_y4m(path) && Image::named(path).is_none();
        self.output = Some(path.as_ref()).filter(is_for_ffmpeg).map(Path::to_owned);
        self
    }
}

impl WriteOptions {
    /// Video with the rate, audio, subtitles, chapters, tags and HDR mastering data of what
    /// `reader` reads, between its start and its end. An output that would destroy that input is refused.
    pub fn like(reader: &Reader) -> Self {
        let (source, soundtrack) = (Some(reader.source().clone()), reader.soundtrack());
        let (rate, threads) = (reader.frame_rate(), reader.threads());
        Self { rate, threads, source, soundtrack, mastering: reader.mastering(), ..Self::default() }
    }
}

impl Writer {
    /// Opens `path`. Nothing appears under that name until [`finish`](Self::finish), apart from
    /// numbered images where there are no earlier ones.
    ///
    /// # Errors
    /// The file cannot be created, would destroy the input of [`WriteOptions::like`], or needs an
    /// ffmpeg that is not there; or a codec or a quality is set for a format that has none.
    pub fn create(path: impl AsRef<Path>, options: &WriteOptions) -> Result<Self> {
        let path = path.as_ref();
        let (image, is_y4m) = (Image::named(path), is_y4m(path));
        let refuse = |problem: &str| Err(Error::invalid(problem).context(path.display()));
        if (is_y4m || image.is_some()) && (options.codec.is_some() || options.quality.is_some()) {
            return refuse("this format is lossless, and has no codec or quality to choose");
        }
        if !(0.001..=1000.0).contains(&options.slowdown) {
            return refuse("the slowdown must be from 1/1000 to 1000");
        }
        let create = || options.check_output(path).and_then(|()| Output::create(path));
        let state = match (Numbered::parse(path), image) {
            (Some(names), Some(image)) => {
                let holder = names.exists().then(|| Output::create_holder(path)).transpose()?;
                State::Numbered(names, image, holder)
            }
            (Some(_), None) => return refuse("numbered files must be .png, .ppm or .pgm"),
            (None, Some(image)) => State::Images(create()?, image),
            (None, None) if is_y4m => State::Waiting(create()?, Video::Y4m),
            (None, None) => {
                Encoder::check().about(path.display())?;
                State::Waiting(create()?, Video::Ffmpeg)
            }
        };
        Ok(Self { path: path.to_owned(), options: options.clone(), state, written: 0 })
    }

    /// Writes Y4M to `output`, whatever its name.
    #[doc(hidden)]
    pub fn y4m(output: Output, options: &WriteOptions) -> Self {
        let (path, options) = (output.name().into(), options.clone());
        Self { path, options, state: State::Waiting(output, Video::Y4m), written: 0 }
    }

    /// Adds a frame. A frame whose time is not after the one before it is taken to follow at the
    /// usual rate.
    ///
    /// # Errors
    /// Writing or ffmpeg fails, or memory runs out.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        self.state = match std::mem::replace(&mut self.state, State::Failed) {
            State::Waiting(output, Video::Y4m) => {
                State::Y4m(Box::new(y4m::Writer::new(output, &self.y4m_header(frame.layout()))?))
            }
            State::Waiting(output, Video::Ffmpeg) => {
                let encoder = Encoder::start(&output, &self.path, frame, &self.options);
                State::Encoding(Box::new(encoder.about(output.name())?), output)
            }
            started => started,
        };
        self.written += 1;
        match &mut self.state {
            State::Y4m(writer) => writer.write(frame),
            State::Encoding(encoder, output) => encoder.write(frame).about(output.name()),
            State::Images(output, Image::Png) if self.written > 1 && output.folder().is_some() => {
                let advice = "it holds one frame: put %04d in the name for a file each";
                Err(Error::invalid(advice).context(output.name()))
            }
            State::Images(output, image) => {
                image.write(output, frame).and_then(|()| Ok(output.flush_if_live()?))
            }
            State::Numbered(names, image, holder) => {
                let path = names.path(frame.number);
                self.options.check_output(&path)?;
                let mut output = match holder {
                    Some(holder) => holder.create_held(&path),
                    None => Output::create_numbered(path),
                }?;
                image.write(&mut output, frame).and_then(|()| output.finish())
            }
            State::Waiting(..) | State::Failed => Err(self.has_failed()),
        }
    }

    fn y4m_header(&self, layout: &FrameLayout) -> y4m::Header {
        let (frames, seconds) = self.options.rate.terms();
        y4m::Header::for_layout(*layout).with_frame_rate(frames, seconds)
    }

    fn has_failed(&self) -> Error {
        Error::invalid("an earlier frame could not be written").context(self.path.display())
    }

    /// Makes the file appear under its name. A writer that is dropped leaves none.
    ///
    /// # Errors
    /// There was no frame, or writing or ffmpeg fails.
    pub fn finish(self) -> Result<()> {
        self.close()?.map_or(Ok(()), Output::finish)
    }

    /// Ends the video, and gives its output to be [finished](Output::finish) together with others.
    /// Numbered images have none, unless they replace earlier ones.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    #[doc(hidden)]
    pub fn close(self) -> Result<Option<Output>> {
        match self.state {
            State::Failed => Err(self.has_failed()),
            State::Numbered(.., holder) => Ok(holder),
            State::Y4m(writer) => Ok(Some(writer.into_inner())),
            State::Images(output, _) if self.written > 0 => Ok(Some(output)),
            State::Encoding(encoder, output) => {
                encoder.finish(&output).about(output.name()).map(|()| Some(output))
            }
            State::Waiting(output, _) | State::Images(output, _) => {
                Err(Error::invalid("there is no frame to write").context(output.name()))
            }
        }
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Writer({} frames to {})", self.written, self.path.display())
    }
}
