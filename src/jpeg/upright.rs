//! Raw planes that are stored turned or mirrored are decoded as they are, and then brought upright.

use macroblock_core::frame::{Orientation, Turn};
use macroblock_core::{PlaneMut, Result};
use macroblock_jpeg::{DecodeOptions, Encoded, Header, Output};

use super::session::Session;
use super::{DecodeReport, Image};

/// What `options` ask to be done to the stored planes. Pixels are turned as they are made.
fn turn_of(picture: Encoded<'_>, options: &DecodeOptions) -> Turn {
    let header = (options.output() == Output::Planes).then(|| Header::read(picture).ok()).flatten();
    header.map_or(Turn::NONE, |header| header.with_orientation(options.orientation()).turn())
}

/// Whether there is such a turn.
pub(super) fn is_turned_later(picture: Encoded<'_>, options: &DecodeOptions) -> bool {
    turn_of(picture, options) != Turn::NONE
}

/// The options that describe what comes before that turn.
pub(super) fn before_turn(options: &DecodeOptions) -> DecodeOptions {
    let orientation = if options.output() == Output::Planes {
        Orientation::Stored
    } else {
        options.orientation()
    };
    options.clone().with_orientation(orientation)
}

impl Image {
    fn turn_into(&self, turn: Turn, outputs: &mut [PlaneMut<'_>]) -> Result<()> {
        self.planes().zip(outputs).try_for_each(|(from, to)| turn.apply(&from, 1, to))
    }

    /// What `options` ask for, from this image of `picture` as it is stored.
    pub(super) fn upright(self, picture: Encoded<'_>, options: &DecodeOptions) -> Result<Self> {
        let turn = turn_of(picture, options);
        if turn == Turn::NONE {
            return Ok(self);
        }
        let mut upright = Self::empty();
        upright.report = self.report;
        let fill = |outputs: &mut [PlaneMut<'_>]| self.turn_into(turn, outputs);
        upright.refill(&Header::read(picture)?, options, fill).map(|()| upright)
    }
}

impl Session {
    /// Fills `outputs` as `options` say, by way of `decode`, which gives the stored layout.
    pub(super) fn upright(
        &mut self,
        picture: Encoded<'_>,
        options: &DecodeOptions,
        outputs: &mut [PlaneMut<'_>],
        decode: impl FnOnce(&mut Self, &mut [PlaneMut<'_>]) -> Result<DecodeReport>,
    ) -> Result<DecodeReport> {
        let turn = turn_of(picture, options);
        if turn == Turn::NONE {
            return decode(self, outputs);
        }
        let mut stored = self.stored.take().unwrap_or_else(Image::empty);
        let header = Header::read(picture)?;
        let report =
            stored.refill(&header, &before_turn(options), |planes| decode(self, planes))?;
        stored.turn_into(turn, outputs)?;
        self.stored = Some(stored);
        Ok(report)
    }
}
