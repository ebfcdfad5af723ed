//! Where the shots change.
//!
//! A pair is suspect when its compensated cost, measured against each block's own texture, jumps
//! above that of the recent past. Light can cause such a jump too, so the few suspects are then
//! compared in a way that ignores light.

mod likeness;
mod thumbnail;

use std::collections::VecDeque;

use self::thumbnail::Thumbnail;
use super::{check_frames, sampled_blocks};
use crate::{MotionField, Plane, Result, Sample};

/// The pairs that make up the recent past.
const RECENT: usize = 5;
/// No block counts for more, so that a few hopeless ones do not speak for the frame.
const WORST_MISMATCH: f32 = 4.0;
/// A suspect's mismatch is more than this many times the recent one, plus this much. Even between
/// two pictures of pure noise it is about 0.5.
const JUMP: (f32, f32) = (1.3, 0.3);
/// A pair is also suspect if it has this many times the texture of the last.
const NEW_TEXTURE: f32 = 1.5;
/// The likeness that clears a suspect: from the first in a shot that was already wild, up to the
/// second for a jump of [`OUT_OF_THE_BLUE`] times.
const SAME_SHOT: (f32, f32) = (0.27, 0.38);
const OUT_OF_THE_BLUE: f32 = 8.0;
/// Contrasts, as the standard deviation in 8-bit levels: a blank frame has less than the first, and
/// the first frame of a fade less than the second.
const BLANK: f32 = 3.0;
const FULL_CONTRAST: f32 = 28.0;
/// A blank frame is black, rather than a flash, if it is darker than this.
const BLACK: f32 = 40.0;
/// A picture is fading if it has lost this share of its recent texture.
const FADING: f32 = 0.25;

/// Finds the first frame of each new shot, without looking ahead.
///
/// Flashes, fades, dissolves and changes of exposure are not cuts. A sudden change to or from
/// black is one.
#[derive(Clone, Debug, Default)]
pub struct CutDetector {
    /// The latest pairs of this shot, the oldest first.
    recent: VecDeque<Summary>,
}

/// Means over the blocks of one field.
#[derive(Clone, Copy, Debug)]
struct Summary {
    /// The cost of a block over its texture.
    mismatch: f32,
    texture: f32,
}

impl CutDetector {
    /// A detector at the start of a clip.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether `current` starts a new shot. Give it the backward field of every pair once,
    /// in order.
    ///
    /// # Errors
    /// The frames are not the size that the field was measured on.
    pub fn detect<T: Sample>(
        &mut self,
        field: &MotionField,
        current: &Plane<'_, T>,
        previous: &Plane<'_, T>,
    ) -> Result<bool> {
        let depth = check_frames(field, current, previous)?.bit_depth();
        let now = Summary::of(field, depth);
        let usual = self.usual_mismatch();
        let suspect = now.mismatch > JUMP.0 * usual + JUMP.1 || self.has_new_texture(&now);
        let cut = suspect && {
            let surprise = (now.mismatch / (usual + JUMP.1) / OUT_OF_THE_BLUE).min(1.0);
            let least = SAME_SHOT.0 + (SAME_SHOT.1 - SAME_SHOT.0) * surprise;
            self.differ(&Thumbnail::of(current, depth), &Thumbnail::of(previous, depth), least)
        };
        if cut {
            self.recent.clear();
        } else {
            self.recent.drain(..self.recent.len().saturating_sub(RECENT - 1));
            self.recent.push_back(now);
        }
        Ok(cut)
    }

    /// The second lowest, so that the pairs of a flash do not hide a cut that follows it.
    fn usual_mismatch(&self) -> f32 {
        let mut sorted = [f32::INFINITY; RECENT];
        sorted.iter_mut().zip(&self.recent).for_each(|(slot, pair)| *slot = pair.mismatch);
        sorted.sort_by(f32::total_cmp);
        match self.recent.len() {
            0 => 0.0,
            1..=3 => sorted[0],
            _ => sorted[1],
        }
    }

    fn differ(&self, current: &Thumbnail, previous: &Thumbnail, least_likeness: f32) -> bool {
        let (now, before) = (current.mean_and_contrast(), previous.mean_and_contrast());
        match (now.1 < BLANK, before.1 < BLANK) {
            (false, false) => !likeness::are_alike(current, previous, least_likeness),
            (true, false) => now.0 < BLACK && before.1 > FULL_CONTRAST && !self.was_fading(),
            (false, true) => before.0 < BLACK && now.1 > FULL_CONTRAST,
            (true, true) => false,
        }
    }

    /// A rich picture is never far off against its own texture, so its cost does not stand out
    /// after a plain one that was matched badly.
    fn has_new_texture(&self, now: &Summary) -> bool {
        let is_new = |last: &Summary| now.texture > NEW_TEXTURE * last.texture;
        now.mismatch > JUMP.1 && self.recent.back().is_some_and(is_new)
    }

    fn was_fading(&self) -> bool {
        let most = self.recent.iter().map(|pair| pair.texture).fold(0.0, f32::max);
        self.recent.back().is_some_and(|last| last.texture < (1.0 - FADING) * most)
    }
}

impl Summary {
    fn of(field: &MotionField, depth: u32) -> Self {
        // Texture of under one 8-bit level a pixel is as likely to be noise.
        let noise = (field.grid().block.area() << (depth - 8)) as f32;
        let (mut mismatch, mut texture, mut blocks, mut telling) = (0.0, 0.0, 0.0, 0.0);
        for block in sampled_blocks(field) {
            mismatch += (block.cost as f32 / (block.texture as f32 + noise)).min(WORST_MISMATCH);
            texture += block.texture as f32;
            blocks += 1.0;
            // Black bars say nothing either way.
            telling += if block.cost > 0 || block.texture > 0 { 1.0 } else { 0.0 };
        }
        Self { mismatch: mismatch / f32::max(telling, blocks / 4.0), texture: texture / blocks }
    }
}
