//! `cpu` gives what `scalar` gives: for a JPEG file, and for other bytes as the options, sizes and
//! samples of a motion search and its compensation.

#![no_main]

use std::fmt::Debug;

use arbitrary::{Result, Unstructured};
use macroblock::jpeg::DecodeOptions;
use macroblock::{
    BlockSize, Engine, Metric, MotionField, MotionOptions, MotionVector, Plane, PlaneBuf, Preset,
    Region, Sample, Search, Subpel, Subsampling,
};
use macroblock_fuzz::{CPU, OUTPUTS, SCALAR, framed};

const SUBSAMPLINGS: [Subsampling; 5] = {
    use Subsampling::*;
    [Full, Chroma422, Chroma420, Chroma440, Chroma411]
};

/// The result on which both backends agree, unless they agree on an error.
fn agreed<T: PartialEq + Debug>(call: impl Fn(&Engine) -> macroblock::Result<T>) -> Option<T> {
    let [cpu, scalar] = [&*CPU, &*SCALAR].map(|engine| call(engine).map_err(|error| error.kind()));
    assert_eq!(cpu, scalar);
    cpu.ok()
}

fn options(u: &mut Unstructured, width: usize, height: usize) -> Result<MotionOptions> {
    let search = *u.choose(&[Search::Pyramid, Search::Exhaustive])?;
    let mut side = || u.int_in_range(0..=4).map(|shift| 4_usize << shift);
    let block = BlockSize::new(side()?, side()?).unwrap_or_default();
    let mut options = MotionOptions::new()
        .with_search(search)
        .with_block(block)
        .with_preset(*u.choose(&[Preset::Fast, Preset::Balanced, Preset::Accurate])?)
        .with_subpel(*u.choose(&[Subpel::Whole, Subpel::Half, Subpel::Quarter])?)
        .with_metric(*u.choose(&[Metric::Sad, Metric::Satd])?)
        .with_consistency_check(u.ratio(1, 8)?);
    // Small frames can afford the longest ranges on `scalar`.
    let area = width.next_multiple_of(block.width()) * height.next_multiple_of(block.height());
    let exhaustive_range = (500 / area.isqrt() as u32).min(128);
    let longest = if search == Search::Pyramid { 4096 } else { exhaustive_range };
    options = options.with_range(u.int_in_range(0..=longest)?);
    if u.arbitrary()? {
        options = options.with_lambda(u.int_in_range(0..=16_383)?);
    }
    if u.ratio(1, 4)? {
        let (x, y) = (u.int_in_range(0..=width - 1)?, u.int_in_range(0..=height - 1)?);
        let size = (u.int_in_range(1..=width - x)?, u.int_in_range(1..=height - y)?);
        options = options.with_region(Region::new(x, y, size.0, size.1));
    }
    Ok(options)
}

fn motion<T>(u: &mut Unstructured, depth: u32, sample: impl Fn(u16) -> T) -> Result<()>
where
    T: Sample + PartialEq,
{
    let width: usize = u.int_in_range(1..=160)?;
    let height = u.int_in_range(1..=(4096 / width).min(160))?;
    let options = options(u, width, height)?;
    let (gap, period, shift) = u.arbitrary::<(u8, u8, u8)>()?;
    let (partitions, predicted, reach) = (u.ratio(1, 8)?, u.ratio(1, 4)?, u.int_in_range(0..=12)?);
    let subsampling = *u.choose(&SUBSAMPLINGS)?;

    // The rest repeats as a texture, so that short inputs have ties and long ones have detail.
    let texture = u.bytes(u.len())?;
    let byte = |at: usize| texture.get(at % texture.len().max(1)).copied().unwrap_or(0);
    let word = |at: usize| u16::from_be_bytes([byte(at), byte(at + 1)]);
    let stride = width + usize::from(gap % 8);
    let frames = [0, usize::from(shift)].map(|start| {
        let position = |at: usize| start + at % stride + at / stride * usize::from(period);
        let len = (height - 1) * stride + width;
        Vec::from_iter((0..len).map(|at| sample(word(position(at)) >> (16 - depth))))
    });
    let [current, reference] = frames.each_ref().map(|samples| {
        Plane::with_stride(samples, width, height, stride).unwrap().with_bit_depth(depth).unwrap()
    });

    if partitions {
        let options = options.clone().with_range(options.range() % 6);
        agreed(|engine| engine.estimate_partitions(&current, &reference, &options));
        return Ok(());
    }
    let search = |engine: &Engine, predictors: Option<&[MotionVector]>| {
        let mut field = MotionField::default();
        engine.estimate_motion_into(&current, &reference, &options, predictors, &mut field)?;
        Ok(field)
    };
    let Some(mut field) = agreed(|engine| search(engine, None)) else { return Ok(()) };
    if predicted {
        let component = |at: usize| word(at) as i16 >> (1 + reach);
        for (at, vector) in field.vectors_mut().iter_mut().enumerate() {
            *vector = MotionVector::new(component(4 * at), component(4 * at + 2));
        }
        agreed(|engine| search(engine, Some(field.vectors())));
    }
    let (width, height) = subsampling.plane_size(width, height);
    agreed(|engine| {
        let (part, mut moved) =
            (reference.crop(0, 0, width, height)?, PlaneBuf::new(width, height)?);
        engine.predict(&part, &field, subsampling, &mut moved.as_plane_mut())?;
        Ok(moved)
    });
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = match data {
        [0xFF, 0xD8, ..] => {
            let output = OUTPUTS[data.len() % OUTPUTS.len()];
            let options = DecodeOptions::new().with_output(output).with_max_pixels(1 << 13);
            let whole = agreed(|engine| engine.decode_jpeg(data, &options));
            // Only `cpu` leaves out what lies around a rectangle, so the two may meet other damage.
            if whole.is_some_and(|image| image.warnings().is_empty()) {
                let part = framed(&options, data);
                agreed(|engine| engine.decode_jpeg(data, &part));
            }
            return;
        }
        [depth @ 9..=16, rest @ ..] => {
            motion(&mut Unstructured::new(rest), (*depth).into(), |sample| sample)
        }
        _ => motion(&mut Unstructured::new(data), 8, |sample| sample as u8),
    };
});
