//! Counting what an input has lost, and saying so once.

use std::fmt;

use super::invalid_data;
use crate::jpeg::Warnings;
use crate::{Error, Result};

/// How many different things are said about one input.
const MOST_MESSAGES: usize = 16;

/// What was lost of the frames that have been read. A stream with no stated length that starts or
/// ends inside a frame has lost nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// Frames that gave no picture.
    pub lost: u64,
    /// Frames in which some samples are guesses.
    pub damaged: u64,
    /// Whether something was lost that cannot be counted, as from a file that is cut short.
    pub is_incomplete: bool,
}

impl Damage {
    /// Whether every frame was whole.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let frames = |count, what| match count {
            0 => None,
            1 => Some(format!("1 frame was {what}")),
            _ => Some(format!("{count} frames were {what}")),
        };
        let rest = self.is_incomplete.then(|| "part of it is missing or unreadable".to_owned());
        let parts = [frames(self.lost, "lost"), frames(self.damaged, "damaged"), rest];
        let parts = Vec::from_iter(parts.into_iter().flatten());
        f.write_str(&if parts.is_empty() { "no damage".to_owned() } else { parts.join("; ") })
    }
}

/// Counts damage and warns of it, or in strict mode fails. Its errors do not name the input.
pub(super) struct Tally {
    name: String,
    is_strict: bool,
    pub damage: Damage,
    has_picture: bool,
    /// The first frame that was lost, until a good one shows that the input is of some use.
    held: Option<(u64, Error)>,
    mentioned: Vec<String>,
}

impl Tally {
    pub fn new(name: String, is_strict: bool) -> Self {
        let (damage, mentioned) = (Damage::default(), Vec::new());
        Self { name, is_strict, damage, has_picture: false, held: None, mentioned }
    }

    /// Warns of `message`, unless something of its `kind` has been said.
    pub fn mention(&mut self, kind: &str, message: impl fmt::Display) {
        if self.mentioned.len() < MOST_MESSAGES && !self.mentioned.iter().any(|said| said == kind) {
            self.mentioned.push(kind.to_owned());
            log::warn!("{}: {message}", self.name);
        }
    }

    /// Notes a frame that gave no picture.
    pub fn lose(&mut self, number: u64, cause: Error, is_cut_off: bool) -> Result<()> {
        if self.is_strict {
            return Err(cause.context(format_args!("frame {number}")));
        }
        self.damage.lost += u64::from(!is_cut_off);
        if !self.has_picture {
            self.held.get_or_insert((number, cause));
        } else if is_cut_off {
            self.mention("cut", format_args!("frame {number}: {cause}; it is left out"));
        } else {
            self.mention("lost", format_args!("frame {number} is lost: {cause}"));
        }
        Ok(())
    }

    /// Notes a frame that gave a picture.
    pub fn picture(&mut self, number: u64, is_damaged: bool, is_cut_off: bool) -> Result<()> {
        if is_damaged && self.is_strict {
            return Err(invalid_data(format!("frame {number} is damaged")));
        }
        self.has_picture = true;
        if let Some((number, cause)) = self.held.take() {
            let kind = if self.damage.lost > 0 { "lost" } else { "joined" };
            self.mention(kind, format_args!("frame {number}: {cause}; it is left out"));
        }
        self.damage.damaged += u64::from(is_damaged && !is_cut_off);
        Ok(())
    }

    /// Notes a JPEG picture, and returns whether it is damaged.
    pub fn jpeg(&mut self, number: u64, warnings: Warnings, is_cut_off: bool) -> Result<bool> {
        let is_damaged = warnings.changes_pixels();
        let noted = self.picture(number, is_damaged, is_cut_off);
        noted.map_err(|error| invalid_data(format!("{error}: {warnings}")))?;
        for warning in warnings.iter() {
            let frame = if number > 0 { format!("frame {number}: ") } else { String::new() };
            self.mention(&warning.to_string(), format_args!("{frame}{warning}"));
        }
        Ok(is_damaged)
    }

    /// Notes a loss that belongs to no one frame.
    pub fn incomplete(&mut self, message: String) -> Result<()> {
        if self.is_strict {
            return Err(invalid_data(message));
        }
        self.damage.is_incomplete = true;
        self.mention(&message, &message);
        Ok(())
    }

    /// Why there was no picture at all, if a frame was lost.
    pub fn first_cause(&mut self) -> Option<Error> {
        self.held.take().map(|(_, cause)| cause)
    }
}
