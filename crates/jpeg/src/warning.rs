//! Damage that a picture was decoded in spite of.

use std::fmt;

/// A kind of damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Warning {
    /// There are bytes that belong to nothing before a marker.
    StrayBytes,
    /// The data end without an end-of-image marker.
    MissingEnd,
    /// A scan's data end early, or a component has no scan. The rest is grey, or lacks detail.
    MissingData,
    /// A scan holds a code that cannot occur.
    BadCode,
    /// A restart marker is lost or out of order.
    BadRestart,
    /// A scan's parameters contradict the frame or the scans before it.
    BadScan,
    /// A segment after the first scan is damaged, so decoding stopped there.
    BadSegment,
    /// The Adobe segment names an unknown colour transform.
    UnknownTransform,
    /// An interlaced frame has only one usable field, which was used for both.
    MissingField,
}

const MESSAGES: [(Warning, &str); 9] = [
    (Warning::StrayBytes, "stray bytes before a marker"),
    (Warning::MissingEnd, "no end-of-image marker"),
    (Warning::MissingData, "part of the picture's data is missing"),
    (Warning::BadCode, "an impossible code in a scan"),
    (Warning::BadRestart, "a restart marker is lost or out of order"),
    (Warning::BadScan, "a scan's parameters are inconsistent"),
    (Warning::BadSegment, "a damaged segment after the first scan"),
    (Warning::UnknownTransform, "an unknown Adobe colour transform"),
    (Warning::MissingField, "one of two fields is missing"),
];

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(MESSAGES[*self as usize].1)
    }
}

/// The kinds of damage in a picture, each once. With none, the picture is clean.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Warnings(u32);

/// A bit beside those of the warnings.
const LOST_SCANS: u32 = 1 << 31;

impl Warnings {
    /// Whether the picture is clean.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether some pixels are lost or guessed. Stray bytes, or a missing end marker after all of
    /// the data, change none.
    pub fn changes_pixels(self) -> bool {
        use Warning::{BadCode, BadRestart, BadSegment, MissingData, MissingField};
        let harmful = [MissingData, BadCode, BadRestart, BadSegment, MissingField];
        self.0 & LOST_SCANS != 0 || harmful.into_iter().any(|warning| self.contains(warning))
    }

    /// Whether `warning` is among them.
    pub fn contains(self, warning: Warning) -> bool {
        self.0 >> warning as u32 & 1 != 0
    }

    /// Each warning, in the order in which [`Warning`] lists them.
    pub fn iter(self) -> impl Iterator<Item = Warning> {
        MESSAGES.into_iter().map(|(warning, _)| warning).filter(move |&one| self.contains(one))
    }

    pub(crate) fn add(&mut self, warning: Warning) {
        self.0 |= 1 << warning as u32;
    }

    /// Notes that a warning, which is harmless elsewhere, has cost a progressive picture scans.
    pub(crate) fn note_lost_scans(&mut self) {
        self.0 |= LOST_SCANS;
    }

    pub(crate) fn merge(&mut self, others: Self) {
        self.0 |= others.0;
    }
}

impl fmt::Debug for Warnings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Display for Warnings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, warning) in self.iter().enumerate() {
            write!(f, "{}{warning}", if index == 0 { "" } else { "; " })?;
        }
        Ok(())
    }
}
