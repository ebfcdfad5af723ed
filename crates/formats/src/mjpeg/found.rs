//! What the readers of all containers find, and how they say what went wrong.

use macroblock_core::frame::{Ratio, Turn};
use macroblock_core::{Error, Result};
use macroblock_jpeg::FieldOrder;

use crate::{damaged, past_limit, unsupported};

/// What a container says about its video.
#[derive(Clone, Copy, Default)]
pub(super) struct Track {
    pub(super) height: usize,
    pub(super) rate: Option<Ratio>,
    pub(super) aspect: Option<Ratio>,
    pub(super) turn: Turn,
    /// The order of a frame's fields, if frames are known to have two.
    pub(super) order: Option<FieldOrder>,
    /// Whether the lower field comes first where nothing says which does.
    pub(super) is_lower_first_by_custom: bool,
}

impl Track {
    pub(super) fn usual_order(&self) -> FieldOrder {
        if self.is_lower_first_by_custom { FieldOrder::BottomFirst } else { FieldOrder::TopFirst }
    }
}

/// A frame at the start of the input's window.
#[derive(Clone, Copy)]
pub(super) struct FrameSpan {
    pub(super) len: usize,
    pub(super) fields: Option<(usize, FieldOrder)>,
}

/// The next frame, as a container's format finds it.
pub(super) struct Found {
    pub(super) span: Result<FrameSpan>,
    /// Seconds on the container's own clock.
    pub(super) time: Option<f64>,
    pub(super) is_cut_off: bool,
    pub(super) is_other_view: bool,
}

impl Found {
    pub(super) fn new(span: Result<FrameSpan>, time: Option<f64>) -> Self {
        Self { span, time, is_cut_off: false, is_other_view: false }
    }
}

pub(super) fn frame_too_long(limit: usize) -> Error {
    past_limit("a frame", limit)
}

pub(super) fn frame_lost() -> Error {
    damaged("the frame is lost")
}

pub(super) fn not_jpeg(codec: &[u8]) -> Error {
    unsupported(format!("the video is \"{}\", not Motion-JPEG", codec.escape_ascii()))
}

/// How many frames of about `usual` bytes a gap has held.
pub(super) fn frames_in(gap: u64, usual: usize) -> u64 {
    let usual = usual.max(64) as u64;
    (gap + usual / 2) / usual
}
