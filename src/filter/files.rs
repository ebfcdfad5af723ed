//! Filters from one file to another.

use std::path::Path;

use super::running::Filter;
use super::stage::Job;
use crate::video::{Damage, ReadOptions, Reader, Source, WriteOptions, Writer};
use crate::{Engine, Error, Result, StreamOptions};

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
        WriteOptions::like(reader).with_frame_rate(self.frame_rate()).with_slowdown(self.slowdown())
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
        mut progress: impl FnMut() -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(frame) = reader.next_frame()? {
            self.push(frame).map_err(|error| error.context(reader.source()))?;
            while let Some(frame) = self.pull()? {
                writer.write(frame)?;
            }
            progress()?;
        }
        while let Some(frame) = self.drain()? {
            writer.write(frame)?;
        }
        Ok(())
    }
}
