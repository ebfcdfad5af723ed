//! Image files, each of which is one frame.

use std::path::Path;
use std::sync::Arc;

use macroblock_threads::Threads;

use super::file;
use crate::video::item::{Content, Facts, Feed, Item, Opened, Room, time_at};
use crate::video::sequence::Sequence;
use crate::video::source::name_of;
use crate::video::{About, ReadOptions, USUAL_RATE, invalid_data, loses_one_picture};
use crate::{Error, ErrorKind, Result};

struct Images {
    files: Arc<Sequence>,
    /// Whether a file that cannot be read is a failure, rather than a lost frame.
    needs_all: bool,
    options: ReadOptions,
    /// The same, without the choice of frames.
    for_each_file: ReadOptions,
    threads: Threads,
    doubt: Option<String>,
    index: usize,
}

pub(super) fn open(
    files: &Arc<Sequence>,
    needs_all: bool,
    options: &ReadOptions,
    threads: &Threads,
) -> Opened {
    let mut for_each_file = options.clone();
    (for_each_file.start, for_each_file.pair) = (0.0, None);
    let facts =
        Facts { expected_frames: Some(files.len() as u64), is_counted: true, ..Facts::default() };
    let (files, options, doubt) = (Arc::clone(files), options.clone(), files.doubt());
    let threads = threads.clone();
    (Box::new(Images { files, needs_all, options, for_each_file, threads, doubt, index: 0 }), facts)
}

impl Images {
    fn read(&self, path: &Path, room: Room<'_, '_>) -> Result<Content> {
        let (mut feed, _running) = file::open(path, &self.for_each_file, &self.threads)?;
        let (mut picture, mut is_damaged) = (None, false);
        while let Some(item) = feed.next(Room { spare: &mut *room.spare, luma: None })? {
            match item.content {
                Content::Jpeg(..) | Content::Frame(_) if item.is_other_view => {}
                Content::Jpeg(..) | Content::Frame(_) if picture.is_some() => {
                    let message = "it has several frames: give one clip, or still images";
                    return Err(Error::invalid(message));
                }
                content @ (Content::Jpeg(..) | Content::Frame(_)) => picture = Some(content),
                Content::Lost(cause) if picture.is_none() => return Err(cause),
                Content::Incomplete(_) => is_damaged = true,
                _ => {}
            }
        }
        if let Some(Content::Frame(frame)) = &mut picture {
            frame.damaged |= is_damaged;
        }
        picture.ok_or_else(|| invalid_data("it has no frame"))
    }
}

impl Feed for Images {
    fn next(&mut self, room: Room<'_, '_>) -> Result<Option<Item>> {
        let number = self.index as u64;
        if let Some(doubt) = self.doubt.take() {
            return Ok(Some(Item::at_rate(number, USUAL_RATE, Content::Remark(doubt))));
        } else if self.index == self.files.len() {
            return Ok(None);
        }
        let path = self.files.path(self.index);
        self.index += 1;
        let content = match self.options.skips(number, time_at(number, USUAL_RATE)) {
            true => Content::Skipped,
            false => match self.read(&path, room).about(name_of(&path)) {
                Err(cause) if self.needs_all => return Err(cause),
                // A file that is no image at all is offered to ffmpeg, which need not be there.
                Err(cause) if cause.kind() == ErrorKind::Unavailable => {
                    Content::Lost(invalid_data(cause.to_string()))
                }
                Err(cause) if loses_one_picture(&cause) => Content::Lost(cause),
                content => content?,
            },
        };
        Ok(Some(Item::at_rate(number, USUAL_RATE, content)))
    }
}
