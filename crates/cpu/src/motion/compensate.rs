//! Motion compensation, a row of blocks at a time.

use macroblock_core::memory::{HostPlane, HostPlanes, Planes};
use macroblock_core::motion::Compensation;
use macroblock_core::motion::pass::Vectors;
use macroblock_core::{Element, ElementType, Result};

use super::field::Field;
use super::kernels::{Job, Kernels, dispatch};
use super::padded::Padded;
use crate::Cpu;

/// The widest block, in samples.
const WIDEST: usize = 64;

/// An element that a prediction or a residual is stored as. The value always fits.
trait Stored: Element {
    fn from_value(value: i32) -> Self;
}

macro_rules! stored {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            #[inline(always)]
            fn from_value(value: i32) -> Self {
                value as _
            }
        }
    )*};
}
stored!(u8, u16, i16, i32);

pub(super) fn compensate(
    cpu: &Cpu,
    job: &Compensation<'_>,
    vectors: &Vectors,
    field: Field<'_>,
    (target, slot): (&mut dyn Planes, usize),
) -> Result<()> {
    let element = target.shape().element;
    let target = target.downcast_mut::<HostPlanes>()?.slot_mut(slot);
    match element {
        ElementType::U8 => fill::<u8, u8>(cpu, job, vectors, field, target),
        ElementType::U16 => fill::<u16, u16>(cpu, job, vectors, field, target),
        ElementType::I16 => fill::<u8, i16>(cpu, job, vectors, field, target),
        _ => fill::<u16, i32>(cpu, job, vectors, field, target),
    }
}

fn padded<T: Element>((planes, slot): (&dyn Planes, usize)) -> Result<Padded<'_, T>> {
    Padded::new(planes.downcast::<HostPlanes>()?.slot(slot))
}

fn fill<T: Element, O: Stored>(
    cpu: &Cpu,
    job: &Compensation<'_>,
    vectors: &Vectors,
    field: Field<'_>,
    target: &mut HostPlane,
) -> Result<()> {
    let (reference, current) = (padded::<T>(job.reference)?, job.current.map(padded).transpose()?);
    let (shifts, mut plane) = (job.subsampling.shifts(), target.plane_mut::<O>()?);
    let (width, stride) = (plane.width(), plane.stride());
    let block_height = vectors.grid.block.height() >> shifts.1;
    cpu.threads().for_each_chunk(plane.data_mut(), block_height * stride, |row, target| {
        let blocks =
            BlockRow { reference, current, vectors, field, shifts, row, target, width, stride };
        dispatch(cpu.level(), blocks);
    });
    target.extend_edges();
    Ok(())
}

struct BlockRow<'a, T, O> {
    reference: Padded<'a, T>,
    current: Option<Padded<'a, T>>,
    vectors: &'a Vectors,
    field: Field<'a>,
    shifts: (u32, u32),
    /// Counted from the top of the frame, not of the grid.
    row: usize,
    target: &'a mut [O],
    width: usize,
    stride: usize,
}

impl<T: Element, O: Stored> BlockRow<'_, T, O> {
    /// Works in pieces of `N` samples. The last of a row is cut to fit, if the block is narrower.
    #[inline(always)]
    fn fill<const N: usize>(self) {
        let (grid, bits) = (self.vectors.grid, (2 + self.shifts.0, 2 + self.shifts.1));
        let block_width = grid.block.width() >> self.shifts.0;
        let top = (self.row * (grid.block.height() >> self.shifts.1)) as i32;
        for left in (0..self.width).step_by(N) {
            let column = (left / block_width).wrapping_sub(grid.first_column);
            let row = self.row.wrapping_sub(grid.first_row);
            let inside = column < grid.columns && row < grid.rows;
            let (dx, dy) =
                if inside { self.field.vector(self.vectors, (column, row)) } else { (0, 0) };
            let (right, below) = (dx & ((1 << bits.0) - 1), dy & ((1 << bits.1) - 1));
            let (across, down) = ([(1 << bits.0) - right, right], [(1 << bits.1) - below, below]);
            let source = self.reference.block(left as i32 + (dx >> bits.0), top + (dy >> bits.1));
            let len = N.min(self.width - left);
            for (y, target) in self.target.chunks_mut(self.stride).enumerate() {
                let mut values = [1_i32 << (bits.0 + bits.1 - 1); N];
                for (x, dy) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                    let (samples, weight) = (source.array::<N>(x, y + dy), across[x] * down[dy]);
                    for (value, &sample) in values.iter_mut().zip(samples) {
                        *value = value.wrapping_add(weight.wrapping_mul(sample.into()));
                    }
                }
                for value in &mut values {
                    *value >>= bits.0 + bits.1;
                }
                if let Some(current) = &self.current {
                    let samples = current.block(left as i32, top).array::<N>(0, y);
                    for (value, &sample) in values.iter_mut().zip(samples) {
                        *value = sample.into().wrapping_sub(*value);
                    }
                }
                let mut stored = [O::default(); N];
                for (slot, value) in stored.iter_mut().zip(values) {
                    *slot = O::from_value(value);
                }
                match len == N {
                    true => target[left..][..N].copy_from_slice(&stored),
                    false => target[left..][..len].copy_from_slice(&stored[..len]),
                }
            }
        }
    }
}

impl<T: Element, O: Stored> Job for BlockRow<'_, T, O> {
    #[inline(always)]
    fn run<K: Kernels>(self, _: K) {
        match self.vectors.grid.block.width() >> self.shifts.0 {
            16..=WIDEST => self.fill::<16>(),
            8 => self.fill::<8>(),
            4 => self.fill::<4>(),
            _ => self.fill::<1>(),
        }
    }
}
