//! The formats in which results for pairs of frames are written.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use clap::ValueEnum;
use macroblock::Frame;
use macroblock::Subsampling::{Chroma420, Full};
use macroblock::formats::numpy::Archive;
use macroblock::formats::still;
use macroblock::frame::{Channels, Color, Matrix, Range};
use macroblock::video::{Output, Reader, Source, Writer};

use super::{Files, VideoArgs};
use crate::failure::{About, Failure, Outcome};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Npz,
    Csv,
    Flo,
    Png,
    Y4m,
    /// What ffmpeg writes, which only a file's name can choose.
    #[value(skip)]
    Video,
}

impl Format {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Option<Self> {
        let video = super::is_video(path).then_some(Self::Video);
        Self::from_str(path.extension()?.to_str()?, true).ok().or(video)
    }

    pub fn is_picture(self) -> bool {
        matches!(self, Self::Png | Self::Y4m | Self::Video)
    }
}

/// An open output of one format.
pub enum Target {
    Npz(Archive, Output),
    Csv { output: Output, started: bool },
    Flo(Files),
    Png(Files),
    Video { writer: Box<Writer>, is_y4m: bool, latest: Option<Frame> },
}

impl Target {
    /// `path` must not be one of `inputs`. Video gets the rate and the soundtrack of `reader`.
    pub fn open(
        path: &Path,
        format: Format,
        inputs: &[Source],
        reader: &Reader,
        video: &VideoArgs,
    ) -> Outcome<Self> {
        Ok(match format {
            Format::Npz => {
                let output = super::create_binary(path, inputs)?;
                // A pipe gets a copy of the finished archive, as its readers need each array's size
                // before its values.
                let file = output.file().map_or_else(tempfile::tempfile, File::try_clone);
                let folder = output.folder().map_or_else(std::env::temp_dir, ToOwned::to_owned);
                let file = file.about(format_args!("cannot write in {}", folder.display()))?;
                let pairs = reader.counted_frames().map(|frames| frames.saturating_sub(1));
                Self::Npz(Archive::new(file, folder, pairs), output)
            }
            Format::Csv => Self::Csv { output: super::create(path, inputs)?, started: false },
            Format::Flo => Self::Flo(Files::new(path, inputs, true)?),
            Format::Png => Self::Png(Files::new(path, inputs, true)?),
            Format::Y4m | Format::Video => {
                let is_y4m = format == Format::Y4m;
                let writer = Box::new(video.create(path, is_y4m, inputs, reader)?);
                Self::Video { writer, is_y4m, latest: None }
            }
        })
    }

    pub fn is_on_terminal(&self) -> bool {
        matches!(self, Self::Csv { output, .. } if output.is_terminal())
    }

    /// Writes the picture of a pair, which has the number and the time of its current frame. In
    /// video, the picture before stands in for those of frames that were lost.
    pub fn write_picture(&mut self, mut frame: Frame) -> Outcome {
        let (writer, is_y4m, latest) = match self {
            Self::Png(files) => {
                return files
                    .write(frame.number, |file| Ok(still::Format::Png.write(file, &frame)?));
            }
            Self::Video { writer, is_y4m, latest } => (writer, *is_y4m, latest),
            _ => return Err(Failure::new("this output holds no pictures")),
        };
        if frame.layout().channels == Channels::Rgb {
            // Thin coloured lines need whole chroma, but many players take only 4:2:0.
            let (chroma, matrix) =
                if is_y4m { (Full, Matrix::BT601) } else { (Chroma420, Matrix::BT709) };
            let layout = frame.layout().with_channels(Channels::YCbCr(chroma));
            frame = frame.converted(layout.with_color(Color::new(Range::Limited, matrix)))?;
        }
        if let Some(before) = latest {
            let steps = frame.number.saturating_sub(before.number);
            let step = (frame.time - before.time) / steps as f64;
            for _ in 1..steps {
                before.time += step;
                writer.write(before)?;
            }
        }
        Ok(writer.write(latest.insert(frame))?)
    }

    fn close(self) -> Outcome<Option<Output>> {
        Ok(match self {
            Self::Npz(archive, mut output) => {
                let mut file = archive.finish().about(output.name())?;
                if output.file().is_none() {
                    file.rewind().and_then(|()| io::copy(&mut file, &mut output))?;
                }
                Some(output)
            }
            Self::Csv { output, .. } => Some(output),
            Self::Flo(files) | Self::Png(files) => files.close(),
            Self::Video { writer, .. } => writer.close()?,
        })
    }

    /// Ends the run that had this `outcome`. The files appear only if it succeeded.
    pub fn finish_all<R>(targets: Vec<Self>, outcome: Outcome<R>) -> Outcome<R> {
        let several = targets.len() > 1;
        let closers = targets.into_iter().map(|target| || target.close());
        super::finish_all(outcome, closers).map_err(|failure| match failure {
            Failure::ClosedPipe if several => {
                Failure::new("a pipe was closed early, so the other outputs were not finished")
            }
            failure => failure,
        })
    }
}
