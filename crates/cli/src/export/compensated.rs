//! The predicted picture and the residual.

use macroblock::y4m::Header;
use macroblock::{Element, ElementType, Engine, PlaneBuf, Sample};

use super::fields::append_frame_numbers;
use super::painted::encode_png;
use super::{Target, mismatch};
use crate::colour;
use crate::failure::Outcome;
use crate::pipeline::Step;

pub(super) fn write_prediction<T: Sample>(
    engine: &Engine,
    clip: &Header,
    step: &Step<'_, T>,
    target: &mut Target,
) -> Outcome {
    let mut planes = clip.new_frame::<T>()?;
    for ((plane, reference), subsampling) in
        planes.iter_mut().zip(step.reference.planes).zip(clip.planes())
    {
        engine.predict(
            &reference.as_plane(),
            step.fields[0],
            subsampling,
            &mut plane.as_plane_mut(),
        )?;
    }
    write_picture(clip, step.current.number, &planes, target)
}

pub(super) fn write_residual<T: Sample>(
    engine: &Engine,
    clip: &Header,
    step: &Step<'_, T>,
    target: &mut Target,
) -> Outcome {
    let mut planes = Vec::new();
    for (index, subsampling) in clip.planes().enumerate() {
        let [current, reference] =
            [&step.current, &step.reference].map(|frame| frame.planes[index].as_plane());
        let mut plane = PlaneBuf::<T::Residual>::new(current.width(), current.height())?;
        engine.residual(
            &current,
            &reference,
            step.fields[0],
            subsampling,
            &mut plane.as_plane_mut(),
        )?;
        planes.push(plane);
    }
    let (number, depth) = (step.current.number, clip.format().bit_depth());
    let around_grey = |value: i32| (value + (1 << (depth - 1))).clamp(0, (1 << depth) - 1);
    match (target, T::TYPE) {
        (Target::Npz(archive), _) => {
            for (name, plane) in ["y", "cb", "cr"].into_iter().zip(&planes) {
                let (shape, values) =
                    ([plane.height(), plane.width()], plane.data().iter().map(|&v| v.into()));
                match T::TYPE {
                    ElementType::U8 => {
                        archive.append(name, &shape, values.map(|v: i32| v as i16))?
                    }
                    _ => archive.append(name, &shape, values)?,
                }
            }
            append_frame_numbers(step, archive)
        }
        (target, ElementType::U8) => {
            write_picture(clip, number, &map(&planes, |v| around_grey(v) as u8)?, target)
        }
        (target, _) => {
            write_picture(clip, number, &map(&planes, |v| around_grey(v) as u16)?, target)
        }
    }
}

fn map<T: Element, U: Element>(
    planes: &[PlaneBuf<T>],
    convert: impl Fn(i32) -> U,
) -> Outcome<Vec<PlaneBuf<U>>> {
    let map = |plane: &PlaneBuf<T>| {
        let values = plane.data().iter().map(|&value| convert(value.into()));
        Ok(PlaneBuf::from_vec(values.collect(), plane.width(), plane.height())?)
    };
    planes.iter().map(map).collect()
}

fn write_picture<T: Sample>(
    clip: &Header,
    number: u64,
    planes: &[PlaneBuf<T>],
    target: &mut Target,
) -> Outcome {
    match target {
        Target::Y4m(writer) => Ok(writer.write_frame(planes)?),
        Target::Png(stills) => stills.write(number, |file| {
            let colour =
                if planes.len() == 3 { png::ColorType::Rgb } else { png::ColorType::Grayscale };
            encode_png(clip.format(), colour, &png_samples(clip, planes), file)
        }),
        _ => mismatch(),
    }
}

/// Grey or RGB, stretched to all of 8 or 16 bits.
fn png_samples<T: Sample>(clip: &Header, planes: &[PlaneBuf<T>]) -> Vec<u8> {
    let (depth, mut bytes) = (clip.format().bit_depth(), Vec::new());
    let mut put = |value: f32| match depth {
        8 => bytes.push((255.0 * value + 0.5) as u8),
        _ => bytes.extend(((65_535.0 * value + 0.5) as u16).to_be_bytes()),
    };
    for (y, row) in planes[0].as_plane().rows().enumerate() {
        for (x, &luma) in row.iter().enumerate() {
            let Some((across, down)) = clip.chroma().map(|chroma| chroma.shifts()) else {
                put(luma.into() as f32 / ((1 << depth) - 1) as f32);
                continue;
            };
            let chroma = |plane: usize| planes[plane].as_plane().row(y >> down)[x >> across].into();
            let rgb = colour::to_rgb([luma.into(), chroma(1), chroma(2)], depth, clip.full_range());
            rgb.into_iter().for_each(&mut put);
        }
    }
    bytes
}
