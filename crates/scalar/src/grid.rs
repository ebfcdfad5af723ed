//! Points, and rectangles of values that repeat their edges for ever.

use std::iter::Sum;
use std::ops::{Add, Mul, Shr, Sub};

use macroblock_core::memory::{HostPlane, HostPlanes, Planes};
use macroblock_core::{Element, ElementType, Result};

/// A place, or the way from one to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Vector {
    pub(crate) x: i32,
    pub(crate) y: i32,
}

pub(crate) const fn xy(x: i32, y: i32) -> Vector {
    Vector { x, y }
}

pub(crate) const ZERO: Vector = xy(0, 0);

/// The points of a rectangle, row after row.
pub(crate) fn points(first: Vector, last: Vector) -> impl Iterator<Item = Vector> + Clone {
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| xy(x, y)))
}

pub(crate) fn neighbours() -> [Vector; 8] {
    macroblock_core::flow::constants::NEIGHBOURS.map(|(x, y)| xy(x, y))
}

/// `value` over 2 to the `bits`, with halves rounded up.
pub(crate) fn rounded(value: i32, bits: usize) -> i32 {
    (value + (1 << bits >> 1)) >> bits
}

impl Vector {
    /// The sum of the components' sizes.
    pub(crate) fn length(self) -> i32 {
        self.x.abs() + self.y.abs()
    }

    pub(crate) fn map(self, change: impl Fn(i32) -> i32) -> Self {
        xy(change(self.x), change(self.y))
    }

    pub(crate) fn rounded(self, bits: usize) -> Self {
        self.map(|component| rounded(component, bits))
    }

    pub(crate) fn limited(self, limit: i32) -> Self {
        self.map(|component| component.clamp(-limit, limit))
    }

    pub(crate) fn dot(self, other: Self) -> i32 {
        self.x * other.x + self.y * other.y
    }

    pub(crate) fn is_within(self, first: Self, last: Self) -> bool {
        (first.x..=last.x).contains(&self.x) && (first.y..=last.y).contains(&self.y)
    }

    pub(crate) fn packed(self) -> i32 {
        self.x & 0xffff | self.y << 16
    }

    pub(crate) fn unpacked(word: i32) -> Self {
        xy((word as i16).into(), word >> 16)
    }
}

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        xy(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        xy(self.x - other.x, self.y - other.y)
    }
}

impl Mul<i32> for Vector {
    type Output = Self;

    fn mul(self, factor: i32) -> Self {
        self.map(|component| component * factor)
    }
}

impl Shr<usize> for Vector {
    type Output = Self;

    fn shr(self, bits: usize) -> Self {
        self.map(|component| component >> bits)
    }
}

impl Sum for Vector {
    fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
        vectors.fold(ZERO, Add::add)
    }
}

/// A value for each point from `first` to `last`.
#[derive(Clone, Default)]
pub(crate) struct Grid<T> {
    first: Vector,
    pub(crate) last: Vector,
    values: Vec<T>,
}

impl<T: Copy> Grid<T> {
    pub(crate) fn new(first: Vector, last: Vector, value: impl Fn(Vector) -> T) -> Self {
        Self { first, last, values: points(first, last).map(value).collect() }
    }

    pub(crate) fn sized((width, height): (usize, usize), value: impl Fn(Vector) -> T) -> Self {
        Self::new(ZERO, xy(width as i32 - 1, height as i32 - 1), value)
    }

    pub(crate) fn map<U: Copy>(&self, value: impl Fn(Vector, T) -> U) -> Grid<U> {
        Grid::new(self.first, self.last, |at| value(at, self.at(at)))
    }

    pub(crate) fn contains(&self, at: Vector) -> bool {
        at.is_within(self.first, self.last)
    }

    /// The value at the nearest point.
    pub(crate) fn at(&self, at: Vector) -> T {
        let (first, last) = (self.first, self.last);
        let (x, y) = (at.x.min(last.x).max(first.x), at.y.min(last.y).max(first.y));
        self.values[((y - first.y) * (last.x - first.x + 1) + x - first.x) as usize]
    }

    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    /// The four values around `position`, which has `bits` fraction bits.
    pub(crate) fn corners(&self, position: Vector, bits: usize) -> [T; 4] {
        [xy(0, 0), xy(1, 0), xy(0, 1), xy(1, 1)].map(|corner| self.at((position >> bits) + corner))
    }
}

impl<T: Copy + Add<Output = T> + Mul<i32, Output = T>> Grid<T> {
    /// Bilinear interpolation, with twice `bits` more fraction bits than the values have.
    pub(crate) fn bilinear(&self, position: Vector, bits: usize) -> T {
        let far = position.map(|component| component & ((1 << bits) - 1));
        let near = far.map(|weight| (1 << bits) - weight);
        let [a, b, c, d] = self.corners(position, bits);
        (a * near.x + b * far.x) * near.y + (c * near.x + d * far.x) * far.y
    }

    /// The value at a point of a grid that is `1 << shift` times as fine, with `2 * shift + 2` more
    /// fraction bits.
    pub(crate) fn enlarged(&self, shift: usize, at: Vector) -> T {
        self.bilinear(coarse_position(shift, at), shift + 1)
    }
}

/// Where a point's centre lies in a grid `1 << shift` times as coarse, with `shift + 1` fraction bits.
pub(crate) fn coarse_position(shift: usize, at: Vector) -> Vector {
    at.map(|component| 2 * component + 1 - (1 << shift))
}

impl Grid<i32> {
    pub(crate) fn read(planes: &dyn Planes, slot: usize) -> Result<Self> {
        fn widen<T: Element>(plane: &HostPlane) -> Result<Grid<i32>> {
            let plane = plane.plane::<T>()?;
            Ok(Grid::sized((plane.width(), plane.height()), |at| plane.clamped(at.x, at.y).into()))
        }
        let plane = planes.downcast::<HostPlanes>()?.slot(slot);
        match planes.shape().element {
            ElementType::U8 => widen::<u8>(plane),
            ElementType::U16 => widen::<u16>(plane),
            _ => widen::<i32>(plane),
        }
    }

    pub(crate) fn write(&self, planes: &mut dyn Planes, slot: usize) -> Result<()> {
        let value = |x: usize, y: usize| self.at(xy(x as i32, y as i32));
        crate::compensate::store(planes, slot, value)
    }
}
