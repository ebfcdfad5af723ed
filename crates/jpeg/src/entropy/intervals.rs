//! Cuts a scan's data at its restart markers, and takes the stuffed bytes out.

use macroblock_core::Result;

use crate::marker::{self, RST0, RST7, SOF0};
use crate::parser::Segments;
use crate::{Warning, reserve};

/// Zeros after an interval's bytes, so that the last of them can be loaded as part of a word.
pub(super) const PADDING: usize = 8;

/// Adds about `most` bytes to the padded `buffer`, and moves past them. Returns whether it has
/// come to the next marker first.
pub(super) fn unstuff(input: &mut Segments<'_>, buffer: &mut Vec<u8>, most: usize) -> Result<bool> {
    let data = input.data;
    let end = data.len().min(input.position.saturating_add(most));
    buffer.truncate(buffer.len() - PADDING);
    reserve(buffer, buffer.len() + end - input.position + PADDING)?;
    let is_whole = loop {
        let rest = data.get(input.position..end).unwrap_or_default();
        let plain = memchr::memchr(0xFF, rest).unwrap_or(rest.len());
        buffer.extend_from_slice(&rest[..plain]);
        input.position += plain;
        if plain == rest.len() {
            break input.position == data.len();
        }
        let Some(len) = data[input.position..].iter().position(|&byte| byte != 0xFF) else {
            input.position = data.len();
            break true;
        };
        if data[input.position + len] != 0 {
            // Only the last fill byte is kept, so that a long run is passed once.
            input.position += len - 1;
            break true;
        }
        buffer.push(0xFF);
        input.position += len + 1;
    };
    buffer.extend_from_slice(&[0; PADDING]);
    Ok(is_whole)
}

/// What stands where a restart marker is due.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Restart {
    /// The interval's data follow.
    Found,
    /// The interval is lost, and a later one follows.
    Lost,
    /// The scan is over.
    End,
}

/// Moves past restart marker number `count`, or recovers from its absence as libjpeg does.
pub(super) fn restart(input: &mut Segments<'_>, count: usize) -> Restart {
    loop {
        let Some(found) = marker::find(input.data, input.position, |_| true) else {
            input.position = input.data.len();
            input.warnings.add(Warning::MissingData);
            return Restart::End;
        };
        let ahead = found.code.wrapping_sub(count as u8) % 8;
        let (problem, verdict) = match (found.code, ahead) {
            (RST0..=RST7, 0) => (None, Some(Restart::Found)),
            (RST0..=RST7, 1 | 2) => (Some(Warning::BadRestart), Some(Restart::Lost)),
            (RST0..=RST7, 6 | 7) | (..SOF0, _) => (Some(Warning::BadRestart), None),
            // So far off, the number is more likely damaged than right.
            (RST0..=RST7, _) => (Some(Warning::BadRestart), Some(Restart::Found)),
            _ => (Some(Warning::MissingData), Some(Restart::End)),
        };
        problem.into_iter().for_each(|problem| input.warnings.add(problem));
        let stays = matches!(verdict, Some(Restart::Lost | Restart::End));
        input.position = found.bytes.end - if stays { 2 } else { 0 };
        if let Some(verdict) = verdict {
            return verdict;
        }
    }
}
