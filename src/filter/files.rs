//! Filters from one file to another.

use std::path::Path;
use std::sync::mpsc::{channel, sync_channel};
use std::{panic, thread};

use super::running::Filter;
use super::stage::Job;
use crate::video::{Damage, ReadOptions, Reader, Source, WriteOptions, Writer};
use crate::{Engine, Error, ErrorKind, Frame, Result, StreamOptions};

/// A GPU gives its frames in bursts. So many may wait to be written, with no more bytes than this.
const WAITING_FRAMES: usize = 4;
const WAITING_BYTES: usize = 16 << 20;

impl Engine {
    /// Filters anything that a [`Reader`] opens into anything that a [`Writer`] creates, and says
    /// what was lost of the input. The soundtrack, times, depth, colour and aspect are kept. After
    /// an error, an earlier file of the output's name is as it was.
    ///
    /// For other options or for progress, use [`filter_for`](Self::filter_for) and [`Filter::run`].
    ///
    /// # Errors
    /// As for [`Reader::new`], [`filter`](Self::filter), [`Writer::create`] and [`Filter::run`].
    pub fn filter_file(
        &self,
        input: impl AsRef<Path>,
        output: impl AsRef<Path>,
        job: impl Into<Job>,
    ) -> Result<Damage> {
        let options = ReadOptions::new().with_repeats(true).for_output(output.as_ref());
        let mut reader = Reader::new(&Source::new(input)?, self, &options)?;
        let mut filter = self.filter_for(&reader, job)?;
        let mut writer = Writer::create(output, &filter.write_options(&reader))?;
        filter.run(&mut reader, &mut writer, || Ok::<_, Error>(()))?;
        writer.finish().map(|()| reader.damage())
    }

    /// Opens a [`Filter`] for the frames of `reader`. That should give
    /// [repeats](ReadOptions::with_repeats) for lost frames, unless the output holds times.
    ///
    /// # Errors
    /// As for [`filter`](Self::filter).
    pub fn filter_for(&self, reader: &Reader, job: impl Into<Job>) -> Result<Filter> {
        let stream = reader.expected_frames().into_iter();
        let stream = stream.fold(StreamOptions::new(), StreamOptions::with_expected_frames);
        let filter = self.filter(*reader.layout(), reader.frame_rate(), job, &stream);
        filter.map_err(|error| error.context(reader.source()))
    }
}

impl Filter {
    /// Video [like](WriteOptions::like) that of `reader`, at the filter's rate and speed.
    pub fn write_options(&self, reader: &Reader) -> WriteOptions {
        WriteOptions::like(reader).with_frame_rate(self.frame_rate()).with_slow(self.slow())
    }

    /// Filters all that is left of `reader` into `writer`, which the caller then finishes.
    /// `progress` is called for each frame that is read, and can stop the run with an error.
    ///
    /// # Errors
    /// Reading, filtering, writing or `progress` fails.
    pub fn run<E: From<Error>>(
        &mut self,
        reader: &mut Reader,
        writer: &mut Writer,
        progress: impl FnMut() -> Result<(), E>,
    ) -> Result<(), E> {
        if self.threads.count() == 1 {
            return self.feed(reader, |frame| writer.write(frame), progress);
        }
        let bytes: usize = self.output.bytes().map(|plane| plane.data().len()).sum();
        let (made, waiting) = sync_channel(WAITING_FRAMES.min(WAITING_BYTES / bytes));
        let (written, spares) = channel();
        // The thread is not the pool's, since it may wait for a disk or for ffmpeg.
        let write = move || {
            waiting.into_iter().try_for_each(|frame: Frame| {
                writer.write(&frame).map(|()| drop(written.send(frame)))
            })
        };
        let hand_over = move |frame: &mut Frame| {
            let spare = spares.try_recv().or_else(|_| Frame::new(*frame.layout()))?;
            let stopped = |_| Error::new(ErrorKind::Io, "the writer has stopped");
            made.send(std::mem::replace(frame, spare)).map_err(stopped)
        };
        thread::scope(|scope| {
            let builder = thread::Builder::new().name("macroblock-output".to_owned());
            let writing = builder.spawn_scoped(scope, write).map_err(Error::from)?;
            let fed = self.feed(reader, hand_over, progress);
            // A failure to write came first, as it is about an earlier frame.
            writing.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            fed
        })
    }

    /// Gives each frame that comes out to `write`, which may swap it for another of its layout.
    fn feed<E: From<Error>>(
        &mut self,
        reader: &mut Reader,
        mut write: impl FnMut(&mut Frame) -> Result<()>,
        mut progress: impl FnMut() -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(frame) = reader.next_frame()? {
            self.push(frame).map_err(|error| error.context(reader.source()))?;
            while self.pull()?.is_some() {
                write(&mut self.output)?;
            }
            progress()?;
        }
        while self.drain()?.is_some() {
            write(&mut self.output)?;
        }
        Ok(())
    }
}
