//! What the finders of boundaries take, and what they give.

use std::fmt;
use std::ops::Range;

use crate::Region;
use crate::analysis::image::Image;
use crate::analysis::sketch::Sketch;

/// How a shot begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Transition {
    /// It is the first of the video.
    #[default]
    None,
    /// From one frame to the next.
    Cut,
    /// Through black or white. The shot begins as the picture returns.
    Fade,
    /// The two shots are mixed for a while. The new one begins halfway.
    Dissolve,
    /// An edge sweeps the old shot away. The new one begins halfway.
    Wipe,
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::Cut => "cut",
            Self::Fade => "fade",
            Self::Dissolve => "dissolve",
            Self::Wipe => "wipe",
        })
    }
}

/// When a frame is shown.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::analysis) struct Moment {
    pub(in crate::analysis) number: u64,
    pub(in crate::analysis) time: f64,
}

/// A frame, as the search holds it.
#[derive(Debug)]
pub(super) struct Shown {
    pub(super) moment: Moment,
    pub(super) sketch: Sketch,
    /// The whole frame, shrunk until noise hardly shows.
    pub(super) outline: Image,
    pub(super) is_cut: bool,
    /// What motion does not explain since the frame before, and the part that it was measured in.
    pub(super) residual: Option<(Region, Image)>,
}

/// Where one shot gives way to the next, in places among the frames that were searched.
pub(super) struct Boundary {
    pub(super) transition: Transition,
    /// The first frame of the new shot.
    pub(super) at: usize,
    /// The frames that belong to neither shot alone.
    pub(super) frames: Range<usize>,
}
