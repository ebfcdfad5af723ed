//! Motion compensation, sample by sample.

use macroblock_core::memory::{HostPlane, HostPlanes, Planes};
use macroblock_core::motion::pass::Vectors;
use macroblock_core::motion::{Compensation, MotionVector};
use macroblock_core::{Element, ElementType, Result};

use super::matching::ClampedPlane;

pub(super) fn picture(planes: &dyn Planes, slot: usize) -> Result<ClampedPlane> {
    ClampedPlane::from_host(planes.downcast::<HostPlanes>()?.slot(slot), planes.shape().element)
}

pub(super) fn compensate(
    job: &Compensation<'_>,
    vectors: &Vectors,
    words: &[u32],
    target: &mut dyn Planes,
    slot: usize,
) -> Result<()> {
    let reference = picture(job.reference.0, job.reference.1)?;
    let current = job.current.map(|(planes, slot)| picture(planes, slot)).transpose()?;
    let ((across, down), grid) = (job.subsampling.shifts(), vectors.grid);
    let vector_at = |x: usize, y: usize| {
        let column = ((x << across) / grid.block.width()).wrapping_sub(grid.first_column);
        let row = ((y << down) / grid.block.height()).wrapping_sub(grid.first_row);
        if column >= grid.columns || row >= grid.rows {
            return MotionVector::ZERO;
        }
        MotionVector::from_bits(words[vectors.offset + row * grid.columns + column])
    };
    let value = |x: usize, y: usize| {
        let (position, vector) = ((x as i32, y as i32), vector_at(x, y));
        let vector = (vector.x.into(), vector.y.into());
        let predicted = reference.interpolated(position, vector, (2 + across, 2 + down));
        current.as_ref().map_or(predicted, |current| current.at(position.0, position.1) - predicted)
    };
    store(target, slot, value)
}

/// Fills a plane of any type.
pub(super) fn store(
    target: &mut dyn Planes,
    slot: usize,
    value: impl Fn(usize, usize) -> i32,
) -> Result<()> {
    let element = target.shape().element;
    let target = target.downcast_mut::<HostPlanes>()?.slot_mut(slot);
    match element {
        ElementType::U8 => fill(target, |x, y| value(x, y) as u8),
        ElementType::U16 => fill(target, |x, y| value(x, y) as u16),
        ElementType::I16 => fill(target, |x, y| value(x, y) as i16),
        _ => fill(target, value),
    }
}

fn fill<T: Element>(target: &mut HostPlane, value: impl Fn(usize, usize) -> T) -> Result<()> {
    for (y, row) in target.plane_mut()?.rows_mut().enumerate() {
        row.iter_mut().enumerate().for_each(|(x, slot)| *slot = value(x, y));
    }
    Ok(())
}
