//! The sizes and the passes that every backend uses for frames of one layout.

use crate::flow::FlowOptions;
use crate::flow::plan::FlowPlan;
use crate::frame::Channels;
use crate::memory::PlaneShape;
use crate::motion::Preset;
use crate::{FrameFormat, Result};

/// This many bring the largest frame down to a quarter of a million pixels.
const MOST_HALVINGS: u32 = 5;

/// All that a backend needs to know to make frames of one layout.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InterpolationPlan {
    /// The size and depth of the luma.
    pub format: FrameFormat,
    /// The planes.
    pub channels: Channels,
    /// How many times the luma is halved to make its small copy.
    pub halvings: u32,
    /// The flow between two such copies.
    pub flow: FlowPlan,
    /// For each pass that improves the matches, how many cells away it takes vectors from, and by
    /// how many pixels it varies them.
    pub distances: &'static [i32],
}

impl InterpolationPlan {
    /// The plan that `preset` stands for.
    ///
    /// # Errors
    /// As for [`halved`](Self::halved).
    pub fn new(format: FrameFormat, channels: Channels, preset: Preset) -> Result<Self> {
        let most_pixels = match preset {
            Preset::Fast => 250_000,
            Preset::Balanced => 600_000,
            Preset::Accurate => 1_000_000,
        };
        let pixels = format.width() * format.height();
        let halvings = (0..).take_while(|halvings| pixels >> (2 * halvings) > most_pixels).count();
        Self::halved(format, channels, preset, halvings as u32)
    }

    /// The same, with a chosen number of [`halvings`](Self::halvings).
    ///
    /// # Errors
    /// The small copy would be no valid frame.
    pub fn halved(
        format: FrameFormat,
        channels: Channels,
        preset: Preset,
        halvings: u32,
    ) -> Result<Self> {
        let halvings = halvings.min(MOST_HALVINGS);
        let [width, height] =
            [format.width(), format.height()].map(|it| it.div_ceil(1 << halvings));
        // Finer flow is nearer the truth, but makes no better frames.
        let options = FlowOptions::new().with_preset(Preset::Fast).with_both_directions(true);
        let flow = FlowPlan::new(FrameFormat::new(width, height, 8)?, &options);
        let distances: &[i32] = match preset {
            Preset::Fast => &[2, 1],
            Preset::Balanced => &[8, 4, 2, 1],
            Preset::Accurate => &[8, 8, 4, 2, 1, 1],
        };
        Ok(Self { format, channels, halvings, flow, distances })
    }

    /// The shape of the luma's small copy.
    pub fn small(&self) -> PlaneShape {
        self.flow.format.into()
    }

    /// The cells across and down. The first and the last lie on or past the frame's edges.
    pub fn cells(&self) -> (usize, usize) {
        (self.small().width.div_ceil(8) + 1, self.small().height.div_ceil(8) + 1)
    }

    /// The shape of each plane of a frame, and how many times it was halved across and down.
    pub fn planes(&self) -> impl ExactSizeIterator<Item = (PlaneShape, [u32; 2])> + use<> {
        let format = self.format;
        self.channels.planes().map(move |plane| {
            let (width, height) = plane.plane_size(format.width(), format.height());
            (PlaneShape::new(width, height, format.element()), plane.shifts().into())
        })
    }
}
