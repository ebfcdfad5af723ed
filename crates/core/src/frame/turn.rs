//! Turning pictures upright.

use super::{Channels, Frame, FrameLayout, Interlacing, Ratio, Siting};
use crate::motion::Subsampling;
use crate::{Element, ElementType, Error, FrameFormat, Plane, PlaneBuf, PlaneMut, Result, Sample};

/// Which way up pixels come out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Orientation {
    /// As a viewer shows them, by the file's Exif orientation or display matrix.
    #[default]
    Upright,
    /// As the file stores them.
    Stored,
}

/// What brings a stored picture upright: one of Exif's eight orientations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Turn {
    /// Rows become columns. This comes first.
    transposes: bool,
    /// Left and right change places.
    mirrors: bool,
    /// Top and bottom change places.
    flips: bool,
}

impl Turn {
    /// The picture is stored upright.
    pub const NONE: Self = Self { transposes: false, mirrors: false, flips: false };

    /// The turn for an Exif orientation, or `None` if `value` is not 1 to 8.
    pub fn from_exif(value: u16) -> Option<Self> {
        let index = value.checked_sub(1).filter(|&index| index < 8)?;
        Some(Self {
            transposes: index >= 4,
            mirrors: matches!(index % 4, 1 | 2),
            flips: index % 4 >= 2,
        })
    }

    /// The Exif orientation, from 1 to 8.
    pub fn exif(self) -> u16 {
        let Self { transposes, mirrors, flips } = self;
        1 + 4 * u16::from(transposes) + 2 * u16::from(flips) + u16::from(mirrors != flips)
    }

    /// The nearest turn to a QuickTime display matrix, which shows the stored point (x, y) at
    /// (a x + c y, b x + d y).
    #[doc(hidden)]
    pub fn from_matrix([a, b, c, d]: [i32; 4]) -> Self {
        let size = |first: i32, second: i32| i64::from(first).abs() + i64::from(second).abs();
        let transposes = size(b, c) > size(a, d);
        let (across, down) = if transposes { (c, b) } else { (a, d) };
        Self { transposes, mirrors: across < 0, flips: down < 0 }
    }

    /// This turn, followed by `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        let (mirrors, flips) = next.size(self.mirrors, self.flips);
        Self {
            transposes: self.transposes != next.transposes,
            mirrors: mirrors != next.mirrors,
            flips: flips != next.flips,
        }
    }

    /// Whether the width and the height change places.
    pub fn swaps_sides(self) -> bool {
        self.transposes
    }

    /// The width and height of the turned picture.
    pub fn size<T>(self, width: T, height: T) -> (T, T) {
        if self.transposes { (height, width) } else { (width, height) }
    }

    /// Where a point of the turned picture lies in the stored one, which has this `size`.
    #[doc(hidden)]
    pub fn stored_point(self, (x, y): (isize, isize), size: (usize, usize)) -> (isize, isize) {
        let (width, height) = self.size(size.0 as isize, size.1 as isize);
        self.size(
            if self.mirrors { width - 1 - x } else { x },
            if self.flips { height - 1 - y } else { y },
        )
    }

    /// Turns `source` into `target`. A pixel is 1 to 4 `channels`, side by side in a row.
    ///
    /// # Errors
    /// `target` does not have the turned size, or `channels` does not divide a row.
    pub fn apply<T: Element>(
        self,
        source: &Plane<'_, T>,
        channels: usize,
        target: &mut PlaneMut<'_, T>,
    ) -> Result<()> {
        if !(1..=4).contains(&channels) || !source.width().is_multiple_of(channels) {
            let width = source.width();
            return Err(Error::invalid(format!("{width} samples are no pixels of {channels}")));
        }
        let (width, height) = self.size(source.width() / channels, source.height());
        if (target.width(), target.height()) != (width * channels, height) {
            return Err(Error::invalid(format!("the turned picture is {width}x{height}")));
        }
        match channels {
            1 => self.move_pixels::<T, 1>(source, target),
            2 => self.move_pixels::<T, 2>(source, target),
            3 => self.move_pixels::<T, 3>(source, target),
            _ => self.move_pixels::<T, 4>(source, target),
        }
        Ok(())
    }

    fn move_pixels<T: Element, const N: usize>(
        self,
        source: &Plane<'_, T>,
        target: &mut PlaneMut<'_, T>,
    ) {
        /// Source rows that are read side by side, few enough to stay in the cache.
        const BAND: usize = 32;
        let (width, height) = (target.width() / N, target.height());
        let flipped = |y: usize| if self.flips { height - 1 - y } else { y };
        let source_row = |y: usize| source.row(y).as_chunks::<N>().0;
        if !self.transposes {
            for (y, row) in target.rows_mut().enumerate() {
                row.copy_from_slice(source.row(flipped(y)));
                if self.mirrors {
                    row.as_chunks_mut::<N>().0.reverse();
                }
            }
            return;
        }
        for left in (0..width).step_by(BAND) {
            let band: [_; BAND] = std::array::from_fn(|offset| {
                let x = (left + offset).min(width - 1);
                source_row(if self.mirrors { width - 1 - x } else { x })
            });
            for (y, row) in target.rows_mut().enumerate() {
                let (pixels, column) = (&mut row.as_chunks_mut::<N>().0[left..], flipped(y));
                pixels.iter_mut().zip(band).for_each(|(pixel, from)| *pixel = from[column]);
            }
        }
    }
}

impl FrameLayout {
    /// The layout after `turn`. 4:1:1 on its side has no name, and becomes 4:4:4.
    #[must_use]
    pub fn turned(self, turn: Turn) -> Self {
        use Subsampling::{Chroma411, Chroma422, Chroma440, Full};
        let (width, height) = turn.size(self.format.width(), self.format.height());
        let channels = match self.channels {
            Channels::YCbCr(Chroma422) if turn.transposes => Channels::YCbCr(Chroma440),
            Channels::YCbCr(Chroma440) if turn.transposes => Channels::YCbCr(Chroma422),
            Channels::YCbCr(Chroma411) if turn.transposes => Channels::YCbCr(Full),
            same => same,
        };
        let swaps_fields = turn.flips && height.is_multiple_of(2);
        let interlacing = match self.interlacing {
            _ if turn.transposes => Interlacing::Progressive,
            Interlacing::TopFirst if swaps_fields => Interlacing::BottomFirst,
            Interlacing::BottomFirst if swaps_fields => Interlacing::TopFirst,
            same => same,
        };
        let siting = match self.siting {
            _ if turn.mirrors => Siting::Center,
            Siting::Left if turn.transposes => Siting::Center,
            Siting::TopLeft if turn.flips => Siting::Left,
            same => same,
        };
        Self {
            // The limits are the same for both sides.
            format: FrameFormat::new(width, height, self.format.bit_depth()).unwrap_or(self.format),
            aspect: if turn.transposes { self.aspect.map(Ratio::inverse) } else { self.aspect },
            color: self.color,
            channels,
            siting,
            interlacing,
        }
    }
}

impl Frame {
    /// Makes `target` this frame after `turn`.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn turn_into(&self, turn: Turn, target: &mut Self) -> Result<()> {
        target.set_layout(self.layout.turned(turn))?;
        target.copy_details_from(self);
        match self.format().element() {
            ElementType::U8 => self.turn_planes::<u8>(turn, target),
            _ => self.turn_planes::<u16>(turn, target),
        }
    }

    fn turn_planes<T: Sample>(&self, turn: Turn, target: &mut Self) -> Result<()> {
        for (from, mut to) in self.planes::<T>()?.iter().zip(target.planes_mut()?) {
            let (from, (width, height)) = (from.as_plane(), turn.size(to.width(), to.height()));
            if width == from.width() {
                turn.apply(&from, 1, &mut to)?;
            } else {
                let widened = PlaneBuf::from_fn(width, height, |x, y| from.row(y)[x / 4])?;
                turn.apply(&widened.as_plane(), 1, &mut to)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turned(turn: Turn, source: &PlaneBuf) -> PlaneBuf {
        let (width, height) = turn.size(source.width(), source.height());
        let mut target = PlaneBuf::new(width, height).unwrap();
        turn.apply(&source.as_plane(), 1, &mut target.as_plane_mut()).unwrap();
        target
    }

    #[test]
    fn the_eight_orientations_are_those_of_exif() {
        let stored = PlaneBuf::from_vec(b"abcdef".to_vec(), 3, 2).unwrap();
        let upright =
            ["abcdef", "cbafed", "fedcba", "defabc", "adbecf", "daebfc", "fcebda", "cfbead"];
        for (value, upright) in (1..).zip(upright) {
            let turn = Turn::from_exif(value).unwrap();
            assert_eq!((turned(turn, &stored).data(), turn.exif()), (upright.as_bytes(), value));
        }
        assert_eq!((Turn::from_exif(0), Turn::from_exif(9)), (None, None));
        // A phone that is held upright writes this matrix.
        assert_eq!(Turn::from_matrix([0, 65_536, -65_536, 0]).exif(), 6);
    }

    #[test]
    fn two_turns_make_one() {
        let stored = PlaneBuf::from_fn(70, 33, |x, y| (x * 7 + y * 31) as u8).unwrap();
        let turns = || (1..=8).filter_map(Turn::from_exif);
        for (first, next) in turns().flat_map(|first| turns().map(move |next| (first, next))) {
            assert_eq!(turned(first.then(next), &stored), turned(next, &turned(first, &stored)));
        }
    }

    #[test]
    fn chroma_and_aspect_turn_with_the_frame() {
        use Subsampling::{Chroma411, Chroma422, Chroma440, Full};
        for (stored, upright) in [(Chroma422, Chroma440), (Chroma411, Full)] {
            let format = FrameFormat::new(7, 2, 10).unwrap();
            let mut layout = FrameLayout::new(format, Channels::YCbCr(stored));
            layout.aspect = Ratio::new(8, 6);
            let mut frame = Frame::new(layout).unwrap();
            frame.plane_mut::<u16>(1).unwrap().row_mut(1)[0] = 700;
            let mut target = frame.clone();
            frame.turn_into(Turn::from_exif(6).unwrap(), &mut target).unwrap();
            assert_eq!(target.layout().channels, Channels::YCbCr(upright));
            assert_eq!(target.layout().aspect.map(Ratio::terms), Some((3, 4)));
            assert_eq!(target.plane::<u16>(1).unwrap().row(0), [700, 0]);
        }
    }
}
