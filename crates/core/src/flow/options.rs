//! What a caller may say about flow.

use crate::motion::Preset;

/// The options of dense optical flow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct FlowOptions {
    preset: Preset,
    both_directions: bool,
}

impl FlowOptions {
    /// The balanced preset, in one direction.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses how much time is spent. The presets work down to a quarter, a half and all of the
    /// frame's width.
    #[must_use]
    pub fn with_preset(self, preset: Preset) -> Self {
        Self { preset, ..self }
    }

    /// Also asks for the [reverse](super::Flow::reverse) flow, and for the
    /// [occlusion](super::Flow::occlusion) of both. It costs less than a second run.
    #[must_use]
    pub fn with_both_directions(self, both_directions: bool) -> Self {
        Self { both_directions, ..self }
    }

    /// See [`with_preset`](Self::with_preset).
    pub fn preset(&self) -> Preset {
        self.preset
    }

    /// See [`with_both_directions`](Self::with_both_directions).
    pub fn both_directions(&self) -> bool {
        self.both_directions
    }
}
