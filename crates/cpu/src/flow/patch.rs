//! What the passes over cells have in common: their inputs, and the cost of moving one patch.

use std::ops::Add;

use macroblock_core::flow::constants::{FAINT_COST, FARTHEST, OUTSIDE_COST, STILL_PARENT};

use super::grid::Grid;
use super::pyramid::CONTRAST_BORDER;
use crate::simd::{Ints, Sads};

/// A cell's vector, or a place.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Xy(pub(super) i32, pub(super) i32);

impl Xy {
    pub(super) const ZERO: Self = Self(0, 0);

    #[inline(always)]
    pub(super) fn unpack(word: i32) -> Self {
        Self((word as i16).into(), word >> 16)
    }

    #[inline(always)]
    pub(super) fn pack(self) -> i32 {
        self.0 & 0xffff | self.1 << 16
    }

    #[inline(always)]
    pub(super) fn rounded(self, bits: i32) -> Self {
        Self((self.0 + (1 << bits >> 1)) >> bits, (self.1 + (1 << bits >> 1)) >> bits)
    }

    #[inline(always)]
    pub(super) fn distance(self, other: Self) -> i32 {
        (self.0 - other.0).abs() + (self.1 - other.1).abs()
    }

    /// The distance, as far as smoothness counts it.
    #[inline(always)]
    pub(super) fn roughness(self, other: Self) -> i32 {
        self.distance(other).min(FARTHEST)
    }
}

impl Add<(i32, i32)> for Xy {
    type Output = Self;

    #[inline(always)]
    fn add(self, (x, y): (i32, i32)) -> Self {
        Self(self.0 + x, self.1 + y)
    }
}

impl Grid {
    /// The packed vector of a layer. `x` may lie in the margins, and `y` anywhere.
    #[inline(always)]
    pub(super) fn vector(&self, x: i32, y: i32) -> Xy {
        Xy::unpack(self.data[self.nearest(x, y)])
    }
}

/// All that one side of one level has. A grid that the plan does not use is empty.
#[derive(Default)]
pub(super) struct Side {
    pub(super) samples: Grid<i16>,
    pub(super) contrast: Grid,
    /// Packed matches in whole pixels.
    pub(super) whole: Grid,
    /// Its layers are [`VECTOR`], [`TRUST`] and [`CONFIDENCE`].
    pub(super) verdicts: Grid,
    /// Packed vectors in eighths.
    pub(super) filled: Grid,
    /// The layers of each cell's last vector, in 256ths, and then its [`NOISE`].
    pub(super) chosen: Grid,
    /// A layer for each component.
    pub(super) dense: Grid,
}

/// The packed match in eighths.
pub(super) const VECTOR: usize = 0;
/// The trust in halves, and from bit 8 on the cell's brightness.
pub(super) const TRUST: usize = 1;
pub(super) const CONFIDENCE: usize = 2;
pub(super) const NOISE: usize = 2;

/// What a pass over one side may read.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) own: &'a Side,
    pub(super) other: &'a Side,
    pub(super) parent: Option<&'a Side>,
}

impl Inputs<'_> {
    /// Whether a cell's centre is still among the cells when it is moved by whole pixels.
    #[inline(always)]
    pub(super) fn stays(&self, x: i32, y: i32, vector: Xy) -> bool {
        let Xy(right, bottom) = self.limit();
        ((4 * x + 2 + vector.0) as u32 <= right as u32)
            & ((4 * y + 2 + vector.1) as u32 <= bottom as u32)
    }

    /// The last place where a centre may be.
    #[inline(always)]
    pub(super) fn limit(&self) -> Xy {
        Xy((self.own.samples.width + 3) & !3, (self.own.samples.height + 3) & !3)
    }
}

/// One cell's patch, in registers.
pub(super) struct Patch<'a, S: Sads> {
    pub(super) simd: S,
    words: [S::Raw; 2],
    other: &'a Grid,
    pub(super) centre: Xy,
    pub(super) limit: Xy,
    pub(super) is_still: bool,
    is_top: bool,
}

impl<'a, S: Sads> Patch<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, inputs: &Inputs<'a>, x: i32, y: i32) -> Self {
        let (own, centre) = (&inputs.own.contrast, Xy(4 * x + 2, 4 * y + 2));
        let [top, bottom] = Self::rows::<8>(own, centre);
        let is_still = inputs.parent.is_none_or(
            #[inline(always)]
            |parent| parent.filled.vector(x >> 1, y >> 1).distance(Xy::ZERO) <= STILL_PARENT,
        );
        let words = [simd.load(top, 0).0, simd.load(bottom, 0).0];
        let (other, is_top) = (&inputs.other.contrast, inputs.parent.is_none());
        Self { simd, words, other, centre, limit: inputs.limit(), is_still, is_top }
    }

    /// The words from the corner of the patch around `centre` on.
    #[inline(always)]
    fn rows<const N: usize>(contrast: &Grid, Xy(x, y): Xy) -> [&[i32; N]; 2] {
        let at = contrast.index(x - 4 + CONTRAST_BORDER, y - 4 + CONTRAST_BORDER);
        let row = |at: usize| contrast.data[at..at + N].try_into().expect("the length is N");
        [row(at), row(at + 4 * contrast.stride)]
    }

    /// The moved centre is at most a pixel outside the cells.
    #[inline(always)]
    pub(super) fn sad(&self, vector: Xy) -> i32 {
        self.simd.sad(self.words, Self::rows(self.other, self.centre + (vector.0, vector.1)))
    }

    /// The sums for `vector` and the seven to its right.
    #[inline(always)]
    pub(super) fn eight_sads(&self, vector: Xy) -> Ints<S> {
        let other = Self::rows(self.other, self.centre + (vector.0, vector.1));
        Ints(self.simd.eight_sads(self.words, other), self.simd)
    }

    #[inline(always)]
    pub(super) fn cost(&self, vector: Xy) -> i32 {
        let Xy(x, y) = self.centre + (vector.0, vector.1);
        if (x as u32 > self.limit.0 as u32) | (y as u32 > self.limit.1 as u32) {
            return OUTSIDE_COST;
        }
        let sad = self.sad(vector);
        let faint = if self.is_top { FAINT_COST.min((3 * sad) >> 2) } else { 0 };
        sad - (faint.max(sad >> 2) & -i32::from(self.is_still & (vector == Xy::ZERO)))
    }
}
