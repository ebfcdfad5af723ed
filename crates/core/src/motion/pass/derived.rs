//! The planes that are made from each frame. They are internal.

/// One of the planes that exist for each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlaneId {
    /// The caller's frame, at its own depth.
    Source,
    /// The 8-bit plane that this entry of [`Plan::derived`](crate::motion::Plan::derived) makes.
    Derived(usize),
}

/// An 8-bit plane made from another plane of the same frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Derived {
    /// The plane that is read. It comes earlier in the plan.
    pub from: PlaneId,
    /// The earlier [`Filter::Range`] plane that narrows the samples of `from`, if they are deep.
    pub range: Option<usize>,
    /// How samples are made.
    pub filter: Filter,
    /// Samples in a row of the result.
    pub width: usize,
    /// Rows of the result.
    pub height: usize,
}

/// How the samples of a [`Derived`] plane are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Half the size: the sum of 2x2 samples, plus 2, shifted right by 2.
    Halve,
    /// The same size with the local brightness removed, and with faint detail raised so that a
    /// few strong edges do not outweigh it.
    ///
    /// The excess is the sum of the sample's differences from those of the square that reaches
    /// [`DETAIL_RADIUS`] each way. The result is 128, plus the excess, plus the excess shifted
    /// right by [`DETAIL_SHIFT`], with both terms limited to [`DETAIL_LIMIT`] each way.
    Detail,
    /// One little-endian word that says which part of its range a deep frame uses: `shift` in the
    /// low byte and `middle` above it. A sample is narrowed to `(sample >> shift) - middle + 128`,
    /// limited to 0..=255.
    ///
    /// There are [`RANGE_PROBES`] probes across and as many down; probe `i` lies at
    /// `(2 * i + 1) * side / (2 * RANGE_PROBES)`. Each takes the median of its sample and those left
    /// and right of it, which ignores a faulty pixel. `shift` is the least that brings the
    /// difference of the extremes under 256, and `middle` is their sum shifted right by one more.
    Range,
}

/// See [`Filter::Detail`].
pub const DETAIL_RADIUS: i32 = 2;
/// See [`Filter::Detail`].
pub const DETAIL_SHIFT: u32 = 3;
/// See [`Filter::Detail`].
pub const DETAIL_LIMIT: i32 = 48;
/// See [`Filter::Range`].
pub const RANGE_PROBES: i32 = 32;
