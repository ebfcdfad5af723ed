//! Settles what the extension's text leaves open, by searching images whose motion is known.

use std::sync::Arc;

use macroblock_core::discovery::{Problem, ProblemKind};
use macroblock_core::motion::{Metric, MotionVector, Subpel};
use macroblock_core::{ErrorKind, Result};
use macroblock_gpu::Gpu;

use super::estimator::{Estimator, Settings};
use crate::cl::sys;
use crate::queues::Queues;

const SIDE: i32 = 64;
/// The columns and rows that are searched. Only the last macroblock is looked at.
const MACROBLOCKS: [usize; 2] = [3, 2];
/// Its predictor, in pixels, which takes the window across the image's upper edge.
const PREDICTOR: (i32, i32) = (-10, -18);

/// Where drivers may differ.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    /// The 4x4 blocks of a macroblock come in nested Z order, not row after row.
    pub(super) nested_order: bool,
    /// Vectors are measured from the predictor, not from the block.
    pub(super) relative_vectors: bool,
    pub(super) largest_image: [usize; 2],
}

/// Noise, in which a block matches at one place only. Its edges repeat.
fn reference(x: i32, y: i32) -> u8 {
    let place = (y.clamp(0, SIDE - 1) * SIDE + x.clamp(0, SIDE - 1)) as u32;
    let mixed = place.wrapping_mul(0x9E37_79B1);
    ((mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B) >> 24) as u8
}

/// The motion of the block in a column and row of the macroblock. Each has its own, inside even a
/// half-open window, and the first row's match lies partly above the image.
fn motion(column: i32, row: i32) -> (i32, i32) {
    (PREDICTOR.0 + 2 * column - 3, PREDICTOR.1 + row)
}

/// The hardware's vectors for the macroblock, when it is cut into blocks of side `block`.
fn search(gpu: &Gpu, queues: &Arc<Queues>, block: i32) -> Result<Vec<MotionVector>> {
    let settings =
        Settings { block: block as usize, subpel: Subpel::Whole, metric: Metric::Sad, range: 4 };
    let mut estimator = Estimator::new(gpu, queues, settings, [SIDE as usize; 2], MACROBLOCKS)?;
    let current = |x: i32, y: i32| {
        let (dx, dy) = motion(x % 16 / block, y % 16 / block);
        reference(x + dx, y + dy)
    };
    let places = || (0..SIDE * SIDE).map(|at| (at % SIDE, at / SIDE));
    let frames = places().map(|(x, y)| current(x, y)).chain(places().map(|(x, y)| reference(x, y)));
    let mut predictors = [0; MACROBLOCKS[0] * MACROBLOCKS[1]];
    predictors[predictors.len() - 1] = quarters(PREDICTOR).to_bits();
    let (frames, predictors) = (Vec::from_iter(frames), bytemuck::cast_slice(&predictors));
    for (slots, bytes) in [(&estimator.frames, &frames[..]), (&estimator.predictors, predictors)] {
        gpu.write(&mut None, bytes, slots.only(0).part(0..bytes.len()))?;
    }
    estimator.run()?;
    let (mut ticket, across) = (gpu.download([estimator.vectors.only(0)])?, (16 / block) as usize);
    let rows = bytemuck::cast_slice(ticket.bytes()?).chunks(MACROBLOCKS[0] * across);
    let own = rows
        .skip((MACROBLOCKS[1] - 1) * across)
        .take(across)
        .flat_map(|row| &row[row.len() - across..]);
    Ok(own.copied().map(MotionVector::from_bits).collect())
}

fn quarters((x, y): (i32, i32)) -> MotionVector {
    MotionVector::new(4 * x as i16, 4 * y as i16)
}

impl Quirks {
    pub(super) fn measure(gpu: &Gpu, queues: &Arc<Queues>) -> Result<Self> {
        let limit = |name| queues.context.device.number(name).map(|side| side as usize);
        let largest_image =
            [limit(sys::CL_DEVICE_IMAGE2D_MAX_WIDTH)?, limit(sys::CL_DEVICE_IMAGE2D_MAX_HEIGHT)?];
        let found = [search(gpu, queues, 16)?, search(gpu, queues, 8)?, search(gpu, queues, 4)?];
        let mut theories = [(false, false), (true, false), (false, true), (true, true)]
            .map(|(nested_order, relative_vectors)| Self {
                nested_order,
                relative_vectors,
                largest_image,
            })
            .into_iter();
        theories.find(|theory| found == [1, 2, 4].map(|across| theory.expected(across))).ok_or_else(|| {
            let (found, expected) = (found[0][0], quarters(motion(0, 0)));
            let reason = format!(
                "it does not find known motion (the first vector is ({}, {}), and should be ({}, {}))",
                found.x, found.y, expected.x, expected.y
            );
            let remedy = "report this message, with what `macroblock devices` prints";
            Problem::new(ProblemKind::SelfTestFailed, reason, remedy).into_error(ErrorKind::Device)
        })
    }

    /// What a driver with these quirks writes for `across` by `across` blocks.
    fn expected(self, across: i32) -> Vec<MotionVector> {
        let origin = if self.relative_vectors { PREDICTOR } else { (0, 0) };
        let vector = |k: i32| {
            let (x, y) = match self.nested_order && across == 4 {
                true => motion((k & 1) + 2 * ((k >> 2) & 1), ((k >> 1) & 1) + 2 * (k >> 3)),
                false => motion(k % across, k / across),
            };
            quarters((x - origin.0, y - origin.1))
        };
        (0..across * across).map(vector).collect()
    }
}
