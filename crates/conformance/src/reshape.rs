//! Cases for scaling, cropping, resizing, turning and storing pictures.

use macroblock_core::frame::Turn;
use macroblock_core::idct::Scale;
use macroblock_core::motion::Region;
use macroblock_core::picture::{ColorSpace, Fit, Framing, Picture, PixelFormat, Reshape, Storage};
use macroblock_core::{Backend, PlaneBuf, Result};

use crate::case::{Case, Tier, wrong};
use crate::idct::guarded;
use crate::picture::{Frame, renderer_of};
use crate::random::Random;

const FORMATS: [PixelFormat; 3] = [PixelFormat::Rgb, PixelFormat::Rgba, PixelFormat::Gray];

/// Any of the things that can be asked of an upright picture of this `size`.
fn any_framing(random: &mut Random, size: (usize, usize), longest: i32) -> Framing {
    let scale =
        random.pick(&[Scale::Full, Scale::Full, Scale::Half, Scale::Quarter, Scale::Eighth]);
    let [(x, width), (y, height)] = [size.0, size.1].map(|side| {
        let side = scale.of(side) as i32;
        let start = random.between(0, side / 2);
        (start as usize, random.between(1, side - start) as usize)
    });
    let goal = (random.between(1, longest) as usize, random.between(1, longest) as usize);
    let floats = [[0.485_f32, 0.229], [0.456, 0.224], [0.406, 0.225], [0.0, 1.0]];
    let floats = floats.map(|pair| pair.map(f32::to_bits));
    Framing {
        scale: Some(scale),
        crop: random.pick(&[None, Some(Region::new(x, y, width, height))]),
        size: random.pick(&[None, Some(goal), Some(goal), Some((width, goal.1))]),
        fit: random.pick(&[Fit::Stretch, Fit::Crop, Fit::Pad]),
        is_flipped: random.pick(&[false, true]),
        storage: Storage {
            is_planar: random.pick(&[false, true]),
            normalization: random.pick(&[None, None, Some(floats)]),
        },
    }
}

/// The part of `picture` that a random framing needs, and the steps that follow.
pub(crate) fn any_plan(
    random: &mut Random,
    picture: &Picture,
    longest: i32,
) -> Result<(Picture, Reshape)> {
    let turn = Turn::from_exif(random.between(1, 8) as u16).unwrap_or_default();
    let (width, height) = (picture.width(), picture.height());
    let framing = any_framing(random, turn.size(width, height), longest);
    let scale = framing.scale.unwrap_or_default();
    let stored = (scale.of(width), scale.of(height));
    let mut plan = framing.reshape((stored, turn), Scale::Full, picture.format().bytes())?;
    Ok((picture.clone().reduced(scale, Some(&mut plan))?, plan))
}

/// Renders and reshapes frames in random ways, all with one renderer.
fn random_case(factors: &'static [usize], size: (usize, usize), count: u64, tier: Tier) -> Case {
    let name = format!("reshape {}x{} {factors:?} in {count} ways", size.0, size.1);
    Case::same_as_scalar(name, tier, move |backend| {
        let (mut renderer, mut bytes) = (renderer_of(backend)?, Vec::new());
        let mut random = Random::new(size.0 as u64);
        for seed in 0..count {
            let (whole, mut coefficients) = Frame::new(size, ColorSpace::YCbCr, factors)
                .make(FORMATS[seed as usize % 3], seed)?;
            let (picture, plan) = any_plan(&mut random, &whole, size.0.min(90) as i32)?;
            picture.gather(&mut coefficients);
            bytes.extend(guarded(plan.plane_size(), 4, 0xA5, |output| {
                renderer.render_reshaped((&picture, &coefficients), &plan, output).map(drop)
            })?);
        }
        Ok(bytes)
    })
}

/// Resizes noise from each size to the next.
fn sizes_case(from: (usize, usize), to: (usize, usize)) -> Case {
    let name = format!("reshape noise from {}x{} to {}x{}", from.0, from.1, to.0, to.1);
    Case::same_as_scalar(name, Tier::Standard, move |backend| {
        let (mut renderer, mut bytes, mut random) =
            (renderer_of(backend)?, Vec::new(), Random::new(7));
        for channels in [1, 3, 4] {
            let pixels =
                PlaneBuf::from_fn(from.0 * channels, from.1, |_, _| random.pick(&[0, 0, 97, 255]))?;
            let plan = Framing { size: Some(to), ..Framing::default() }.reshape(
                (from, Turn::NONE),
                Scale::Full,
                channels,
            )?;
            bytes.extend(guarded(plan.plane_size(), 1, 0xA5, |output| {
                renderer.reshape(&pixels.as_plane(), &plan, output).map(drop)
            })?);
        }
        Ok(bytes)
    })
}

/// Stripes one pixel wide have the same second difference at every probe.
fn known_roughness(backend: &dyn Backend) -> Result<()> {
    let framing = Framing { size: Some((3, 2)), ..Framing::default() };
    let mut plan = framing.reshape(((18, 14), Turn::NONE), Scale::Half, 3)?;
    let pixels = PlaneBuf::from_fn(3 * 9, 7, |x, y| (x / 3 % 2 * (x % 3) + 5 * (y % 2)) as u8)?;
    let roughness = macroblock_core::picture::PROBES as u32 * (2 * 2 + 4 * 4 + 3 * 10 * 10);
    let (mut renderer, mut output) = (renderer_of(backend)?, PlaneBuf::new(9, 2)?);
    for limit in [roughness - 1, roughness] {
        plan.roughness_limit = Some(limit);
        if renderer.reshape(&pixels.as_plane(), &plan, &mut output.as_plane_mut())?
            != (limit == roughness)
        {
            return Err(wrong(format!("a roughness of {roughness} was misjudged against {limit}")));
        }
    }
    Ok(())
}

pub(crate) fn add_cases(cases: &mut Vec<Case>) {
    cases.push(random_case(&[22, 11, 11], (21, 19), 3, Tier::SelfTest));
    cases.push(Case::checked("reshape known roughness", Tier::SelfTest, known_roughness));
    cases.push(random_case(&[21, 11, 11], (9, 10), 4, Tier::Tiny));
    let samplings: [&[usize]; 6] =
        [&[11; 3], &[21, 11, 11], &[12, 11, 11], &[22, 11, 11], &[42, 11, 22], &[44, 22, 11]];
    for (number, factors) in samplings.into_iter().enumerate() {
        cases.push(random_case(factors, (83 + number, 70), 24, Tier::Standard));
    }
    // Around a vector and a work-group, and with more and fewer results than a register can hold.
    for (from, to) in [
        ((1, 1), (65, 5)),
        ((500, 37), (224, 33)),
        ((300, 9), (63, 64)),
        ((331, 70), (16, 3)),
        ((2000, 300), (1, 1)),
    ] {
        cases.push(sizes_case(from, to));
    }
}
