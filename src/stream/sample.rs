//! The frames on which a GPU is timed. Flat ones would flatter it.

use macroblock_core::{Error, PlaneBuf, Result};
#[cfg(feature = "jpeg")]
use macroblock_jpeg::{DecodeOptions, EncodedBuf};

use super::ring::Ring;

#[derive(Clone)]
pub(super) enum Sample {
    /// The bytes of each plane of two neighbouring frames.
    Frames([Vec<PlaneBuf>; 2]),
    #[cfg(feature = "jpeg")]
    Jpeg(EncodedBuf, DecodeOptions),
}

impl Sample {
    /// The latest two frames of a ring that has had as many.
    pub(super) fn latest(ring: &Ring) -> Result<Self> {
        let copy = |frame| {
            let planes = ring.planes.iter().map(|set| {
                let plane = set.staged(ring.slot(frame));
                let plane = plane.ok_or_else(|| Error::invalid("the frame is not on the host"))?;
                let mut copy = PlaneBuf::new(plane.width(), plane.height())?;
                copy.as_plane_mut().copy_from(&plane).map(|()| copy)
            });
            planes.collect::<Result<_>>()
        };
        Ok(Self::Frames([copy(ring.pushed - 2)?, copy(ring.pushed - 1)?]))
    }
}
