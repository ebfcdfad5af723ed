//! Frames that go to a motion stream compressed, and are decoded on its device.

use macroblock::jpeg::{Header, Output};
use macroblock::{FrameFormat, MotionStream};

use super::{Feed, Mjpeg, listen};
use crate::failure::Outcome;
use crate::source::jpeg::check_dimensions;

/// A batch of frames is read while the device works, unless it has more than so many bytes.
const AHEAD_FRAMES: usize = 32;
const AHEAD_BYTES: usize = 16 << 20;

impl Mjpeg {
    /// Leaves the reading and splitting of a file to another thread from now on.
    pub fn read_ahead(&mut self) -> Outcome {
        self.feed = match std::mem::replace(&mut self.feed, Feed::Ended(None)) {
            Feed::File(reader) => {
                listen(*reader, AHEAD_FRAMES.min(AHEAD_BYTES / self.first.0.len()))?
            }
            other => other,
        };
        Ok(())
    }

    /// Pushes the next usable frame, or returns false at the end. `prepare` runs once a frame is
    /// at hand. This replaces [`next`](Self::next).
    pub fn push_next(
        &mut self,
        stream: &mut MotionStream,
        format: FrameFormat,
        prepare: impl FnOnce(&mut MotionStream) -> Outcome,
    ) -> Outcome<bool> {
        let (options, mut prepare) =
            (self.options.clone().with_output(Output::Gray), Some(prepare));
        let mut received;
        loop {
            let frame = match &mut self.feed {
                _ if self.number == self.first_number => Some(Ok(self.first.encoded())),
                Feed::File(reader) => reader.next_frame().transpose(),
                Feed::Live(frames) => {
                    received = frames.recv().ok();
                    received
                        .as_ref()
                        .map(|frame| Ok(frame.as_ref().map_err(Clone::clone)?.encoded()))
                }
                Feed::Ended(_) => None,
            };
            let Some(frame) = frame else { return self.end().map(|()| false) };
            let number = self.number;
            self.number += 1;
            let checked = frame.and_then(|frame| {
                let header = Header::read(frame)?;
                header.plane_sizes(&options).map(|_| (frame, (header.width(), header.height())))
            });
            let pushed = match checked {
                Ok((frame, size)) => {
                    check_dimensions(
                        &self.damage.name,
                        number,
                        size,
                        (format.width(), format.height()),
                    )?;
                    prepare.take().map_or(Ok(()), |prepare| prepare(stream))?;
                    stream.push_jpeg(frame, &options)
                }
                Err(error) => Err(error),
            };
            match pushed {
                Ok(()) => {
                    self.searching.push_back(number);
                    self.given += 1;
                    return Ok(true);
                }
                Err(error) => self.damage.skip(error.context(format_args!("frame {number}")))?,
            }
        }
    }

    /// Mentions the damage in the frames that `stream` has decoded since the last call.
    pub fn report_damage(&mut self, stream: &MotionStream) {
        while let Some(report) = stream.jpeg_report(self.given - self.searching.len() as u64)
            && let Some(number) = self.searching.pop_front()
        {
            self.damage.report(number, report.warnings);
        }
    }
}
