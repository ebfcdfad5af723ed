//! Cuts a scan's data at its restart markers, and takes the stuffed bytes out.

use macroblock_core::Result;

use crate::marker::{self, RST0, RST7, SOF0};
use crate::parser::Segments;
use crate::{Warning, reserve};

/// Zeros after an interval's bytes, so that the last of them can be loaded as part of a word.
pub(super) const PADDING: usize = 8;

/// Replaces `buffer` with the bytes up to the next marker, and moves to that marker.
pub(super) fn unstuff(input: &mut Segments<'_>, buffer: &mut Vec<u8>) -> Result<()> {
    let data = input.data;
    buffer.clear();
    reserve(buffer, data.len() - input.position + PADDING)?;
    loop {
        let Some(escape) = marker::find_escape(data, input.position) else {
            let rest = &data[input.position..];
            let fill = rest.iter().rev().take_while(|&&byte| byte == 0xFF).count();
            buffer.extend_from_slice(&rest[..rest.len() - fill]);
            input.position = data.len();
            break;
        };
        if escape.code != 0 {
            buffer.extend_from_slice(&data[input.position..escape.bytes.start]);
            // Only the last fill byte is kept, so that a long run is passed once.
            input.position = escape.bytes.end - 2;
            break;
        }
        buffer.extend_from_slice(&data[input.position..=escape.bytes.start]);
        input.position = escape.bytes.end;
    }
    buffer.extend_from_slice(&[0; PADDING]);
    Ok(())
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
