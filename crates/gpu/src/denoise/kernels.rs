//! The declarations of the denoising kernels.

use macroblock_core::denoise::constants::{self, BLUR_LOSS, CLASSES};
use macroblock_kernels::denoise as opencl;
use macroblock_shaders::denoise as wgsl;

use crate::kernel::{Binding, Element, Kernel};
use crate::planes::Image;

crate::parameters! {
    /// What a kernel is told. Each reads only the fields of its step.
    #[derive(Default)]
    pub(super) struct Step {
        /// The plane or the flow that comes in, or the plane that goes out.
        frame: Image,
        size: [i32; 2],
        /// How many times the plane was halved across and down.
        shifts: [u32; 2],
        cells: [i32; 2],
        /// Words in a row of a kept plane.
        pitch: i32,
        /// Where the frame is kept, and how many are.
        place: i32,
        places: i32,
        reach: [i32; 2],
        /// The layer of cells or of working memory that is written, or that goes out.
        layer: i32,
        /// Which grid of how many this is, and how far left and up it is moved.
        grid: i32,
        grids: i32,
        offset: [i32; 2],
        /// The blocks in which noise is measured, and the pixels between their rows.
        blocks_across: i32,
        row_step: i32,
        /// The noise, or -1 if it is measured.
        level: i32,
        strength: i32,
    }
}

const LOSSES: [&str; BLUR_LOSS.len()] = ["LOSS_0", "LOSS_1", "LOSS_2", "LOSS_3", "LOSS_4"];

static CONSTANTS: [(&str, i64); constants::ALL.len() + LOSSES.len()] = {
    let (mut all, mut band) = ([("", 0); _], 0);
    let (plain, losses) = all.split_at_mut(constants::ALL.len());
    plain.copy_from_slice(constants::ALL);
    while band < LOSSES.len() {
        losses[band] = (LOSSES[band], BLUR_LOSS[band] as i64);
        band += 1;
    }
    all
};

const fn copying(name: &'static str) -> Kernel<Step> {
    const BINDINGS: &[Binding] = &[Binding::read("sources"), Binding::write("targets")];
    Kernel::new(name, opencl::KEPT, wgsl::KEPT)
        .bindings(BINDINGS)
        .group(32, 4)
        .constants(&CONSTANTS)
        .trusted()
}

const FRAMES: Binding = Binding::read("frames");
const CELLS: Binding = Binding::read("cells");

const fn measuring(name: &'static str) -> Kernel<Step> {
    const BINDINGS: &[Binding] = &[FRAMES, CELLS, Binding::write("noise").of(Element::Atomic)];
    Kernel::new(name, opencl::NOISE, wgsl::NOISE)
        .bindings(BINDINGS)
        .group(CLASSES as usize, 1)
        .constants(&CONSTANTS)
        .trusted()
}

/// Eight work-items share a block, and a group has a row of blocks.
const fn cleaning(name: &'static str) -> Kernel<Step> {
    const BINDINGS: &[Binding] = &[FRAMES, CELLS, Binding::read("noise"), Binding::write("work")];
    Kernel::new(name, opencl::PASSES, wgsl::PASSES)
        .bindings(BINDINGS)
        .constants(&CONSTANTS)
        .trusted()
}

pub(super) static KEEP_PLANE: Kernel<Step> = copying("keep_plane");
pub(super) static NOTE_BRIGHTNESS: Kernel<Step> = copying("note_brightness");
pub(super) static NOTE_MOTION: Kernel<Step> = copying("note_motion");
pub(super) static STORE_PLANE: Kernel<Step> = copying("store_plane");
pub(super) static TALLY_NOISE: Kernel<Step> = measuring("tally_noise");
pub(super) static SUM_UP_NOISE: Kernel<Step> = measuring("sum_up_noise");
pub(super) static PASSES: [Kernel<Step>; 3] =
    [cleaning("merge"), cleaning("drop_weak"), cleaning("shrink_by_guide")];
