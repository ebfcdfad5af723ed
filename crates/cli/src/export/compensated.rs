//! The predicted picture and the residual.

use macroblock::formats::numpy::Archive;
use macroblock::{ElementType, Engine, Frame, PlaneBuf, Result, Sample};

use super::fields::append_frame_numbers;
use crate::failure::Outcome;
use crate::step::Step;

/// A frame of zeros that stands in the place of `current`.
fn blank_for(current: &Frame) -> Outcome<Frame> {
    let mut frame = Frame::new(*current.layout())?;
    frame.copy_details_from(current);
    Ok(frame)
}

pub(super) fn prediction<T: Sample>(engine: &Engine, step: &Step<'_, T>) -> Outcome<Frame> {
    let (mut frame, reference) = (blank_for(step.current.frame()?)?, step.reference.frame()?);
    let sources = reference.planes::<T>()?.iter().zip(reference.layout().channels.planes());
    for (mut plane, (source, subsampling)) in frame.planes_mut()?.zip(sources) {
        engine.predict(&source.as_plane(), step.fields[0], subsampling, &mut plane)?;
    }
    Ok(frame)
}

pub(super) fn residual<T: Sample>(
    engine: &Engine,
    step: &Step<'_, T>,
) -> Outcome<Vec<PlaneBuf<T::Residual>>> {
    let (current, reference) = (step.current.frame()?, step.reference.frame()?);
    let mut planes = Vec::new();
    for (index, subsampling) in current.layout().channels.planes().enumerate() {
        let (current, reference) = (current.plane::<T>(index)?, reference.plane(index)?);
        let mut plane = PlaneBuf::<T::Residual>::new(current.width(), current.height())?;
        let residual = &mut plane.as_plane_mut();
        engine.residual(&current, &reference, step.fields[0], subsampling, residual)?;
        planes.push(plane);
    }
    Ok(planes)
}

pub(super) fn write_residual<T: Sample>(
    step: &Step<'_, T>,
    planes: &[PlaneBuf<T::Residual>],
    archive: &mut Archive,
) -> Result<()> {
    for (name, plane) in ["y", "cb", "cr"].into_iter().zip(planes) {
        let (shape, values) = ([plane.height(), plane.width()], plane.data());
        let wide = |value: T::Residual| -> i32 { value.into() };
        match T::TYPE {
            ElementType::U8 => archive.append_converted(name, &shape, values, |v| wide(v) as i16),
            _ => archive.append_converted(name, &shape, values, wide),
        }?;
    }
    append_frame_numbers(step, archive)
}

/// The residual around mid grey, clipped.
pub(super) fn residual_picture<T: Sample>(engine: &Engine, step: &Step<'_, T>) -> Outcome<Frame> {
    let (current, planes) = (step.current.frame()?, residual(engine, step)?);
    let (mut frame, depth) = (blank_for(current)?, current.format().bit_depth());
    let around_grey = |value: i32| (value + (1 << (depth - 1))).clamp(0, (1 << depth) - 1);
    for (mut bytes, plane) in frame.bytes_mut().zip(&planes) {
        for (sample, &value) in bytes.data_mut().chunks_exact_mut(size_of::<T>()).zip(plane.data())
        {
            match sample {
                [byte] => *byte = around_grey(value.into()) as u8,
                _ => sample.copy_from_slice(&(around_grey(value.into()) as u16).to_ne_bytes()),
            }
        }
    }
    Ok(frame)
}
