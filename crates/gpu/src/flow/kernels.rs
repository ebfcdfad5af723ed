//! The declarations of the flow kernels.

use macroblock_core::flow::constants::{self, RAY_STEPS};
use macroblock_kernels::flow as opencl;
use macroblock_shaders::flow as wgsl;

use super::layout::{BIT_UNIONS, Level};
use crate::kernel::{Binding, Element, Kernel};
use crate::planes::Image;

crate::parameters! {
    /// What a kernel on the working memory is told. Each reads only the fields of its step.
    #[derive(Default)]
    pub(super) struct Pass {
        level: Level,
        /// The level below for halving, the last matched one for refining and finishing, and
        /// otherwise the one above.
        related: Level,
        frame: Image,
        has_parent: bool,
        side_words: usize,
        first_side: usize,
        both_sides: bool,
        /// A seed starts from this level's vectors, or also from its parent's match.
        from_own: bool,
        with_match: bool,
        pull: i32,
        distance: i32,
        weak: bool,
        brightness: i32,
        /// How many times the frame was halved to make the level.
        halvings: usize,
        /// How many times the pixels that are written were halved to make the related cells.
        cell_shift: usize,
        /// Words in a row of the resulting vectors, and of their confidence.
        pitches: [i32; 2],
    }

    pub(super) struct Occlude {
        flow: Image,
        mask_pitch: i32,
    }
}

/// The rows of the tile that a group relaxes, with its rim.
pub(super) const RELAXED_HEIGHT: usize = 48;
/// The side of the square that a group gives contrast or equations.
pub(super) const SQUARE: usize = 32;

/// Five steps of a ray, in six bits each.
const fn five_steps(first: usize) -> i64 {
    let (mut bits, mut step) = (0, 0);
    while step < 5 {
        bits |= (RAY_STEPS[first + step] as i64) << (6 * step);
        step += 1;
    }
    bits
}

const OWN_CONSTANTS: [(&str, i64); 6] = [
    ("BIT_UNIONS", BIT_UNIONS as i64),
    ("RELAXED_HEIGHT", RELAXED_HEIGHT as i64),
    ("RAY_LENGTH", RAY_STEPS.len() as i64),
    ("NEAR_STEPS", five_steps(0)),
    ("FAR_STEPS", five_steps(5)),
    ("LAST_STEP", RAY_STEPS[10] as i64),
];

/// Those, and the algorithm's.
static CONSTANTS: [(&str, i64); constants::ALL.len() + OWN_CONSTANTS.len()] = {
    let mut all = [("", 0); _];
    let (algorithm, own) = all.split_at_mut(constants::ALL.len());
    algorithm.copy_from_slice(constants::ALL);
    own.copy_from_slice(&OWN_CONSTANTS);
    all
};

const WORK: Binding = Binding::write("work");
const FROM_FRAMES: &[Binding] = &[WORK, Binding::read("frames")];
const WITH_EQUATIONS: &[Binding] = &[WORK, Binding::write("equations")];
const TO_RESULTS: &[Binding] =
    &[WORK, Binding::write("vectors").of(Element::Quad), Binding::write("confidences")];

macro_rules! kernels {
    ($($kernel:ident = $name:literal in $files:ident, $bindings:expr, $width:literal x $height:literal;)*) => {$(
        pub(super) static $kernel: Kernel<Pass> = Kernel::new($name, opencl::$files, wgsl::$files)
            .bindings($bindings)
            .group($width, $height)
            .constants(&CONSTANTS)
            .trusted();
    )*};
}

kernels! {
    UNITE_BITS = "unite_bits" in PYRAMID, FROM_FRAMES, 32 x 8;
    COUNT_BITS = "count_bits" in PYRAMID, FROM_FRAMES, 32 x 8;
    COPY_FRAME = "copy_frame" in PYRAMID, FROM_FRAMES, 32 x 8;
    HALVE_FRAME = "halve_frame" in PYRAMID, FROM_FRAMES, 32 x 8;
    HALVE_LEVEL = "halve_level" in PYRAMID, FROM_FRAMES, 32 x 8;
    CONTRAST = "contrast" in PYRAMID, FROM_FRAMES, 32 x 8;
    SEED = "seed" in SEED, &[WORK], 16 x 4;
    SPREAD = "spread" in SPREAD, &[WORK], 16 x 4;
    JUDGE = "judge" in TRUST, &[WORK], 16 x 16;
    FILL = "fill" in FILL, &[WORK], 16 x 8;
    CHOOSE = "choose" in DENSE, &[WORK], 32 x 4;
    DENSIFY = "densify" in DENSE, &[WORK], 32 x 4;
    ENLARGE = "enlarge" in DENSE, &[WORK], 32 x 4;
    POSE = "pose" in EQUATIONS, WITH_EQUATIONS, 32 x 8;
    RELAX = "relax" in RELAX, WITH_EQUATIONS, 32 x 8;
    FINISH = "finish" in FINISH, TO_RESULTS, 32 x 4;
}

pub(super) static OCCLUDE: Kernel<Occlude> =
    Kernel::new("occlude", opencl::OCCLUSION, wgsl::OCCLUSION)
        .bindings(&[Binding::read("vectors"), Binding::read("reverses"), Binding::write("masks")])
        .group(32, 4)
        .constants(&CONSTANTS)
        .trusted();
