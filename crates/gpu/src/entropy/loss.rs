//! Judges by their sampled MCUs whether frames were reduced too far.

use std::sync::Mutex;

use arrayvec::ArrayVec;
use macroblock_core::picture::{LossMeter, MAX_COMPONENTS};
use macroblock_core::{Plane, Result};

use super::batch::{Batch, BatchFrame, sampled_words};
use super::job::{Job, Verdict};
use crate::lock::lock;

/// Changes the verdict on the frames that lose too much. `state` is the start of the batch's.
pub(super) fn refuse_lossy(job: &mut Job<'_, '_>, batch: &Batch<'_>, state: &[u8]) -> Result<()> {
    if batch.sampled_blocks == 0 {
        return Ok(());
    }
    let (verdicts, outcome) = (Mutex::new(&mut *job.verdicts), Mutex::new(Ok(())));
    (job.spread)(batch.frames.len(), &|number| {
        let frame = &batch.frames[number];
        if lock(&verdicts)[frame.index] == Verdict::Decoded {
            match loses_little(frame, bytemuck::cast_slice(state)) {
                Ok(true) => {}
                Ok(false) => lock(&verdicts)[frame.index] = Verdict::Rough,
                Err(error) => *lock(&outcome) = Err(error),
            }
        }
    });
    lock(&outcome).clone()
}

fn loses_little(frame: &BatchFrame<'_>, state: &[i16]) -> Result<bool> {
    let picture = &frame.coded.picture;
    let Some(mut meter) = LossMeter::new(picture, frame.coded.reshape.as_ref()) else {
        return Ok(true);
    };
    let mcus = meter.mcus();
    for row in 0..mcus.rows {
        let band = picture.components().iter().enumerate().map(|(index, own)| {
            let start = 2 * (frame.sampled_start + sampled_words(frame.coded, index));
            let sampling = own.layout.sampling;
            let (width, height) = (64 * mcus.in_row * sampling.horizontal, sampling.vertical);
            Plane::new(&state[start + row * width * height..], width, height)
        });
        let band = band.collect::<Result<ArrayVec<_, MAX_COMPONENTS>>>()?;
        if !meter.add_band(picture, &band, 0..mcus.in_row) {
            return Ok(false);
        }
    }
    Ok(true)
}
