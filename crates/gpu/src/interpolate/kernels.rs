//! The declarations of the interpolation kernels, and the layout of their memory.
//!
//! Matches and courses are layers, each with a word for each cell. Vectors are packed.

use macroblock_core::interpolate::constants::{self, CANDIDATES};
use macroblock_kernels::interpolate as opencl;
use macroblock_shaders::interpolate as wgsl;

use crate::kernel::{Binding, Kernel};
use crate::planes::Image;

/// A side of a pair has two layers of guesses, and then its vectors, its costs, and its gains with
/// the evidence for something fixed in the high half.
pub(super) const MATCH_LAYERS: usize = 5;
/// A side of the selected pair has vectors, changes, gains with the priority in the high half, and
/// the costs of hidden cells. One layer of evidence follows both sides.
pub(super) const COURSE_LAYERS: usize = 4;
/// A cell has a list of offsets and weights for each side. A weight of 0 ends one that is not full.
pub(super) const TAP_WORDS: usize = 4 * CANDIDATES as usize;

crate::parameters! {
    /// What a kernel on the cells is told. Each reads only the fields of its step.
    #[derive(Default)]
    pub(super) struct Pass {
        small: Image,
        cells: [i32; 2],
        /// Words in a row of the flow.
        flow_pitch: i32,
        side: i32,
        /// The layer that has the latest guesses.
        guesses: i32,
        distance: i32,
        /// Those of the pairs before and after, or 0 where there is none.
        stretches: [i32; 2],
        scales: [i32; 2],
        has_both_outers: bool,
        phase: i32,
    }

    pub(super) struct Shrink {
        frame: Image,
        small: Image,
        halvings: u32,
        /// What takes the sum of a square to 8 bits.
        shift: u32,
    }

    pub(super) struct Blend {
        plane: Image,
        cells: [i32; 2],
        halvings: u32,
        /// How many times the plane was halved across and down.
        shifts: [u32; 2],
    }
}

const LAYOUT: [(&str, i64); 10] = [
    ("MATCH_LAYERS", MATCH_LAYERS as i64),
    ("VECTOR_LAYER", 2),
    ("COST_LAYER", 3),
    ("SURVEY_LAYER", 4),
    ("COURSE_LAYERS", COURSE_LAYERS as i64),
    ("CHANGE_LAYER", 1),
    ("RANK_LAYER", 2),
    ("ALONE_LAYER", 3),
    ("FIXED_LAYER", 2 * COURSE_LAYERS as i64),
    ("TAP_WORDS", TAP_WORDS as i64),
];

/// Those, and the algorithm's.
static CONSTANTS: [(&str, i64); constants::ALL.len() + LAYOUT.len()] = {
    let mut all = [("", 0); _];
    let (algorithm, layout) = all.split_at_mut(constants::ALL.len());
    algorithm.copy_from_slice(constants::ALL);
    layout.copy_from_slice(&LAYOUT);
    all
};

macro_rules! kernels {
    ($($kernel:ident: $parameters:ty = $name:literal in $files:ident, $($read:literal),* => $written:literal, $width:literal x $height:literal;)*) => {$(
        pub(super) static $kernel: Kernel<$parameters> = Kernel::new($name, opencl::$files, wgsl::$files)
            .bindings(&[$(Binding::read($read),)* Binding::write($written)])
            .group($width, $height)
            .constants(&CONSTANTS)
            .trusted();
    )*};
}

// There are few cells, so small groups spread them over more of a GPU.
kernels! {
    SHRINK: Shrink = "shrink" in SHRINK, "frames" => "targets", 32 x 4;
    TAKE_FLOW: Pass = "take_flow" in TRACK, "own", "other", "flow" => "matches", 16 x 4;
    IMPROVE: Pass = "improve" in TRACK, "own", "other", "flow" => "matches", 16 x 4;
    SETTLE: Pass = "settle" in TRACK, "own", "other", "flow" => "matches", 16 x 4;
    SURVEY: Pass = "survey" in TRACK, "own", "other", "flow" => "matches", 16 x 4;
    FOLLOW: Pass = "follow" in COURSE, "matches", "before", "after" => "courses", 16 x 4;
    CHOOSE: Pass = "choose_taps" in CHOOSE, "own", "other", "courses" => "taps", 16 x 4;
    BLEND: Blend = "blend" in BLEND, "earlier", "later", "taps" => "targets", 16 x 4;
}
