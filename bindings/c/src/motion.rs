//! The search of one pair of frames, and its options.

use macroblock::{
    BlockSize, Metric, MotionOptions, MotionVector, Partitions, Preset, Result, Search, Subpel,
};

use crate::arguments::{given, invalid, variant};
use crate::engine::mb_engine;
use crate::memory::{array, mb_region};
use crate::motion_field::mb_field;
use crate::options::{self, MB_DEFAULT, Options, number};
use crate::plane::{mb_plane, with_pair};
use crate::status::{guard, mb_status};

/// Where a block of the current frame is found in the reference frame.
#[repr(C)]
pub struct mb_vector {
    /// Quarter pixels to the right.
    x: i16,
    /// Quarter pixels down.
    y: i16,
}

/// How vectors are looked for.
#[repr(u32)]
pub enum mb_search {
    /// Coarse to fine. It reaches far, and aims at the real motion. A release may improve it.
    Pyramid = 0,
    /// Every offset within the range; the lowest cost wins. Its results are fixed for good.
    Exhaustive = 1,
    /// Intel's motion-estimation hardware, or else an exhaustive search of the same window.
    Hardware = 2,
}

/// How much time the pyramid search or flow spends.
#[repr(u32)]
pub enum mb_preset {
    Fast = 0,
    Balanced = 1,
    Accurate = 2,
}

pub(crate) fn preset(value: u32) -> Result<Preset> {
    variant!(value, mb_preset => Preset: Fast, Balanced, Accurate)
}

/// How the error of a match is measured.
#[repr(u32)]
pub enum mb_metric {
    /// The sum of absolute differences.
    Sad = 0,
    /// Half the sum of the absolute 4x4 Hadamard transforms of the differences.
    Satd = 1,
}

/// The options of a search. The default is the balanced pyramid search of 16x16 blocks with SAD.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct mb_motion_options {
    /// mb_motion_options_init sets it.
    struct_size: usize,
    /// An mb_search.
    search: u32,
    /// An mb_preset.
    preset: u32,
    /// Each side of a block is 4, 8, 16, 32 or 64, and at most twice the other.
    block_width: u32,
    block_height: u32,
    /// The longest motion in pixels each way: at most 4096 for the pyramid search, else 128.
    /// MB_DEFAULT is 4096, else 16.
    range: i32,
    /// Steps in a pixel: 1, 2 or 4. MB_DEFAULT is 4 for the pyramid search, else 1.
    subpel: i32,
    /// An mb_metric.
    metric: u32,
    /// The pyramid search's smoothness in percent of the preset's, or the cost of each bit of a
    /// vector in an exhaustive search. MB_DEFAULT is 100, else 0.
    lambda: i32,
    /// Only the blocks that touch it are searched for. The default, all zeros, is the whole frame.
    region: mb_region,
    /// Whether to search the other way too, and measure how far the two disagree.
    consistency: bool,
    /// Not in use.
    reserved: [bool; 7],
}

// SAFETY: It starts with its size.
unsafe impl Options for mb_motion_options {
    const NAME: &str = "mb_motion_options";
    const DEFAULT: Self = Self {
        struct_size: size_of::<Self>(),
        search: mb_search::Pyramid as u32,
        preset: mb_preset::Balanced as u32,
        block_width: 16,
        block_height: 16,
        range: MB_DEFAULT,
        subpel: MB_DEFAULT,
        metric: mb_metric::Sad as u32,
        lambda: MB_DEFAULT,
        region: mb_region::NONE,
        consistency: false,
        reserved: [false; 7],
    };
}

/// # Safety
/// `options` is null, or is as the header describes it.
pub(crate) unsafe fn motion_options(options: *const mb_motion_options) -> Result<MotionOptions> {
    // SAFETY: The caller promises it.
    let own = unsafe { options::read(options) }?;
    let subpel = match own.subpel {
        MB_DEFAULT => None,
        1 => Some(Subpel::Whole),
        2 => Some(Subpel::Half),
        4 => Some(Subpel::Quarter),
        other => return Err(invalid(format!("`subpel` is 1, 2, 4 or MB_DEFAULT, not {other}"))),
    };
    let mut options = MotionOptions::new()
        .with_search(variant!(own.search, mb_search => Search: Pyramid, Exhaustive, Hardware)?)
        .with_preset(preset(own.preset)?)
        .with_block(BlockSize::new(own.block_width as usize, own.block_height as usize)?)
        .with_metric(variant!(own.metric, mb_metric => Metric: Sad, Satd)?)
        .with_consistency_check(own.consistency);
    options = subpel.into_iter().fold(options, MotionOptions::with_subpel);
    options = number(own.range, "range")?.into_iter().fold(options, MotionOptions::with_range);
    options = number(own.lambda, "lambda")?.into_iter().fold(options, MotionOptions::with_lambda);
    Ok(own.region.get().into_iter().fold(options, MotionOptions::with_region))
}

/// # Safety
/// `first` is null, or points to `count` vectors for `'a`.
pub(crate) unsafe fn vectors<'a>(
    first: *const mb_vector,
    count: usize,
) -> Result<Option<&'a [MotionVector]>> {
    // SAFETY: The caller promises it, and both types are two `i16` in C's layout.
    let vectors = unsafe { array(first.cast::<MotionVector>(), count, "predictors") }?;
    Ok((!first.is_null()).then_some(vectors))
}

/// Fills `options`, whose size is `size`, with the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_motion_options_init(
    options: *mut mb_motion_options,
    size: usize,
) -> mb_status {
    // SAFETY: The header asks for that much room.
    unsafe { options::init(options, size) }
}

/// Finds where each block of `current` lies in `reference`, and puts that in `field`. So with an
/// earlier reference, a vector points against the motion.
///
/// `predictors` is NULL with a count of 0, or has a vector for each block; in a hardware search, for
/// each 16x16 macroblock. It is the centre of a window, and a candidate in a pyramid search.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_estimate_motion(
    engine: Option<&mb_engine>,
    current: Option<&mb_plane>,
    reference: Option<&mb_plane>,
    options: *const mb_motion_options,
    predictors: *const mb_vector,
    predictor_count: usize,
    field: Option<&mut mb_field>,
) -> mb_status {
    guard(|| {
        let (engine, field) = (&given(engine, "engine")?.0, &mut given(field, "field")?.0);
        // SAFETY: The header describes both.
        let (options, predictors) =
            unsafe { (motion_options(options)?, vectors(predictors, predictor_count)?) };
        with_pair!(current, reference, {
            engine.estimate_motion_into(&current, &reference, &options, predictors, field)
        })
    })
}

/// Finds the best vector of every 16x16, 16x8, 8x16 and 8x8 partition in one exhaustive pass.
/// `fields` has four handles, which get those in that order. The options' search and block size do
/// not matter, and a predictor is for a macroblock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_estimate_partitions(
    engine: Option<&mb_engine>,
    current: Option<&mb_plane>,
    reference: Option<&mb_plane>,
    options: *const mb_motion_options,
    predictors: *const mb_vector,
    predictor_count: usize,
    fields: *const *mut mb_field,
) -> mb_status {
    guard(|| {
        let (engine, mut found) = (&given(engine, "engine")?.0, Partitions::default());
        // SAFETY: The header describes all three.
        let (options, predictors, fields) = unsafe {
            let predictors = vectors(predictors, predictor_count)?;
            (motion_options(options)?, predictors, array(fields, 4, "fields")?)
        };
        if (0..4).any(|at| fields[at].is_null() || fields[..at].contains(&fields[at])) {
            return Err(invalid("`fields` needs four different handles, none of them null"));
        }
        with_pair!(current, reference, {
            engine.estimate_partitions_into(&current, &reference, &options, predictors, &mut found)
        })?;
        for (&field, own) in fields.iter().zip([found.p16x16, found.p16x8, found.p8x16, found.p8x8])
        {
            // SAFETY: It is a handle, which this call has for itself.
            unsafe { (*field).0 = own };
        }
        Ok(())
    })
}
