//! From one layout to another.

use std::borrow::Cow;

use super::matrix::{JPEG_WEIGHTS, Mix, levels, shares_planes};
use super::resample::{SampleGrid, resample};
use super::{Channels, Frame, FrameLayout};
use crate::format::narrow;
use crate::motion::Subsampling;
use crate::{ElementType, Error, FrameFormat, Plane, PlaneBuf, PlaneMut, Result, Sample};

/// The order of the samples of a pixel, where they lie side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelOrder {
    /// Red, green, blue.
    Rgb,
    /// Blue, green, red, as in OpenCV.
    Bgr,
    /// Red, green, blue and a fourth sample, which is ignored.
    Rgba,
    /// Blue, green, red and a fourth sample, which is ignored.
    Bgra,
}

impl PixelOrder {
    /// Samples in a pixel.
    pub const fn samples(self) -> usize {
        if matches!(self, Self::Rgb | Self::Bgr) { 3 } else { 4 }
    }

    fn size_of<T: Sample>(self, pixels: &Plane<'_, T>) -> Result<(usize, usize)> {
        let (width, samples) = (pixels.width(), self.samples());
        if !width.is_multiple_of(samples) {
            return Err(Error::invalid(format!("{width} samples are no pixels of {samples}")));
        }
        Ok((width / samples, pixels.height()))
    }

    /// Where red, green and blue lie in a pixel.
    fn offsets(self) -> [usize; 3] {
        if matches!(self, Self::Rgb | Self::Rgba) { [0, 1, 2] } else { [2, 1, 0] }
    }

    /// Fills `luma` with the full-range BT.601 luma of `pixels`, as JPEG computes it.
    ///
    /// ```
    /// use macroblock_core::{Plane, PlaneBuf, frame::PixelOrder};
    ///
    /// let (pixels, mut luma) = ([255, 0, 0, 9, 9, 9], PlaneBuf::<u8>::new(2, 1)?);
    /// PixelOrder::Bgr.luma_into(&Plane::new(&pixels, 6, 1)?, &mut luma.as_plane_mut())?;
    /// assert_eq!(luma.data(), [29, 9]);
    /// # Ok::<(), macroblock_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// `pixels` does not have one pixel for each sample of `luma`.
    pub fn luma_into<T: Sample>(
        self,
        pixels: &Plane<'_, T>,
        luma: &mut PlaneMut<'_, T>,
    ) -> Result<()> {
        fn fill<T: Sample, const N: usize>(to: &mut [T], from: &[T], red: usize) {
            for (luma, pixel) in to.iter_mut().zip(from.as_chunks::<N>().0) {
                *luma = luma_of([pixel[red], pixel[1], pixel[2 - red]]);
            }
        }
        check_size(luma, self.size_of(pixels)?)?;
        for (to, from) in luma.rows_mut().zip(pixels.rows()) {
            match self {
                Self::Rgb => fill::<T, 3>(to, from, 0),
                Self::Bgr => fill::<T, 3>(to, from, 2),
                Self::Rgba => fill::<T, 4>(to, from, 0),
                Self::Bgra => fill::<T, 4>(to, from, 2),
            }
        }
        Ok(())
    }
}

impl<T: Sample> PlaneBuf<T> {
    /// The full-range BT.601 luma of packed pixels, as JPEG computes it. For rows with gaps between
    /// them, there is [`PixelOrder::luma_into`].
    ///
    /// ```
    /// use macroblock_core::{PlaneBuf, frame::PixelOrder};
    ///
    /// let luma = PlaneBuf::<u8>::luma_of(&[255, 0, 0, 9, 9, 9], 2, 1, PixelOrder::Rgb)?;
    /// assert_eq!(luma.data(), [76, 9]);
    /// # Ok::<(), macroblock_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// The picture is empty, `pixels` does not have exactly its length, or memory ran out.
    pub fn luma_of(pixels: &[T], width: usize, height: usize, order: PixelOrder) -> Result<Self> {
        let row = width.saturating_mul(order.samples());
        if pixels.len() != row.saturating_mul(height) {
            return Err(Error::invalid(format!(
                "{} samples are not {width}x{height} pixels of {}",
                pixels.len(),
                order.samples()
            )));
        }
        let (pixels, mut luma) = (Plane::new(pixels, row, height)?, Self::new(width, height)?);
        order.luma_into(&pixels, &mut luma.as_plane_mut()).map(|()| luma)
    }
}

#[inline]
fn luma_of<T: Sample>(rgb: [T; 3]) -> T {
    let term = |at: usize| JPEG_WEIGHTS[0][at] as u32 * rgb[at].into() as u32;
    narrow(((term(0) + term(1) + term(2) + 32_768) >> 16) as u16)
}

fn check_size<T: Sample>(luma: &PlaneMut<'_, T>, (width, height): (usize, usize)) -> Result<()> {
    if (luma.width(), luma.height()) != (width, height) {
        return Err(Error::invalid(format!("the luma of this picture is {width}x{height}")));
    }
    Ok(())
}

impl Frame {
    /// An RGB frame of `pixels`, with their depth.
    ///
    /// # Errors
    /// A row holds no whole number of pixels, the frame is past the limits, or memory ran out.
    pub fn from_pixels<T: Sample>(pixels: &Plane<'_, T>, order: PixelOrder) -> Result<Self> {
        let (width, height) = order.size_of(pixels)?;
        let depth = pixels.crop(0, 0, 1, 1)?.format()?.bit_depth();
        let layout = FrameLayout::new(FrameFormat::new(width, height, depth)?, Channels::Rgb);
        let mut frame = Self::new(layout.rgb())?;
        for (mut plane, offset) in frame.planes_mut::<T>()?.zip(order.offsets()) {
            for (to, from) in plane.rows_mut().zip(pixels.rows()) {
                let pixels = from.chunks_exact(order.samples());
                to.iter_mut().zip(pixels).for_each(|(sample, pixel)| *sample = pixel[offset]);
            }
        }
        Ok(frame)
    }

    /// The picture as full-range pixels of 8 bits for `u8`, or of 16 bits for `u16`. A fourth
    /// sample is opaque.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn to_pixels<T: Sample>(&self, order: PixelOrder) -> Result<PlaneBuf<T>> {
        let (width, height) = (self.format().width(), self.format().height());
        let format = FrameFormat::new(width, height, 8 * size_of::<T>() as u32)?;
        let rgb = self.converted(self.layout.rgb().with_format(format))?;
        let mut pixels = PlaneBuf::new(width * order.samples(), height)?;
        pixels.data_mut().fill(narrow(u16::MAX >> (16 - format.bit_depth())));
        for (plane, offset) in rgb.planes::<T>()?.iter().zip(order.offsets()) {
            let pixels = pixels.data_mut().chunks_exact_mut(order.samples());
            pixels.zip(plane.data()).for_each(|(pixel, &sample)| pixel[offset] = sample);
        }
        pixels.is_color = true;
        Ok(pixels)
    }

    /// A copy of the frame's luma as it is stored, or for RGB its BT.601 luma, at the frame's depth.
    ///
    /// # Errors
    /// `T` is not the frame's type of sample, or memory ran out.
    pub fn luma<T: Sample>(&self) -> Result<PlaneBuf<T>> {
        let format = self.format();
        let mut luma = PlaneBuf::new(format.width(), format.height())?;
        self.luma_into(&mut luma.as_plane_mut())?;
        luma.with_bit_depth(format.bit_depth())
    }

    /// Like [`luma`](Self::luma), into the caller's plane.
    ///
    /// # Errors
    /// `luma` has another size, or `T` is not the frame's type of sample.
    pub fn luma_into<T: Sample>(&self, luma: &mut PlaneMut<'_, T>) -> Result<()> {
        let (Channels::Rgb, [red, green, blue]) = (self.layout.channels, self.planes::<T>()?)
        else {
            return luma.copy_from(&self.plane(0)?);
        };
        check_size(luma, (red.width(), red.height()))?;
        for (y, row) in luma.rows_mut().enumerate() {
            let [red, green, blue] = [red, green, blue].map(|plane| plane.as_plane().row(y));
            for (((luma, &red), &green), &blue) in row.iter_mut().zip(red).zip(green).zip(blue) {
                *luma = luma_of([red, green, blue]);
            }
        }
        Ok(())
    }

    /// The same picture in another layout. See [`convert_into`](Self::convert_into).
    ///
    /// ```
    /// use macroblock_core::frame::{Channels, Color, Frame, FrameLayout, Matrix, Range};
    /// use macroblock_core::{FrameFormat, motion::Subsampling};
    ///
    /// let video = FrameLayout::new(FrameFormat::new(2, 2, 8)?, Channels::YCbCr(Subsampling::Chroma420));
    /// let mut frame = Frame::new(video.with_color(Color::new(Range::Limited, Matrix::BT709)))?;
    /// for (mut plane, level) in frame.planes_mut::<u8>()?.zip([133, 63, 52]) {
    ///     plane.data_mut().fill(level);
    /// }
    /// let rgb = frame.converted(frame.layout().rgb())?;
    /// assert_eq!(rgb.planes::<u8>()?.iter().map(|plane| plane.data()[0]).collect::<Vec<_>>(), [0, 191, 0]);
    /// # Ok::<(), macroblock_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Memory ran out.
    pub fn converted(&self, layout: FrameLayout) -> Result<Self> {
        let mut target = Self::new(layout)?;
        self.convert_into(&mut target)?;
        Ok(target)
    }

    /// Fills `target` with the same picture in the size, depth, channels, siting, range and matrix
    /// of its layout. The arithmetic is fixed-point, so every machine gives the same bytes.
    /// Transfer and primaries are not converted.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn convert_into(&self, target: &mut Self) -> Result<()> {
        target.copy_details_from(self);
        match (self.format().element(), target.format().element()) {
            (ElementType::U8, ElementType::U8) => self.convert_planes::<u8, u8>(target),
            (ElementType::U8, _) => self.convert_planes::<u8, u16>(target),
            (_, ElementType::U8) => self.convert_planes::<u16, u8>(target),
            _ => self.convert_planes::<u16, u16>(target),
        }
    }

    fn convert_planes<S: Sample, T: Sample>(&self, target: &mut Self) -> Result<()> {
        let (from, to) = (self.layout, target.layout);
        let (mixes, is_shared) = (Mix::between(&from, &to), shares_planes(&from, &to));
        let mut moved = (None, Vec::new());
        for (index, (mut plane, subsampling)) in
            target.planes_mut::<T>()?.zip(to.channels.planes()).enumerate()
        {
            let grid = SampleGrid::new(&to, subsampling);
            if from.channels == Channels::Gray && index > 0 && is_shared {
                plane.data_mut().fill(narrow(levels(&to, index).0 as u16));
            } else if is_shared {
                let (source, mix) = (self.on_grid::<S>(index, grid)?, mixes[index].of_plane(index));
                if mix.is_copy() && S::TYPE == T::TYPE {
                    plane.as_bytes_mut().copy_from(&source.as_plane().as_bytes())?;
                    continue;
                }
                for (sample, &source) in plane.data_mut().iter_mut().zip(source.data()) {
                    *sample = narrow(mix.apply([source.into(), 0, 0]));
                }
            } else {
                if moved.0 != Some(grid) {
                    let planes = (0..from.channels.planes().len()).map(|at| self.on_grid(at, grid));
                    moved = (Some(grid), planes.collect::<Result<Vec<Cow<'_, PlaneBuf<S>>>>>()?);
                }
                mix_planes(&moved.1, &from, mixes[index], plane.data_mut());
            }
        }
        Ok(())
    }

    fn on_grid<T: Sample>(&self, index: usize, grid: SampleGrid) -> Result<Cow<'_, PlaneBuf<T>>> {
        let subsampling = self.layout.channels.planes().nth(index).unwrap_or(Subsampling::Full);
        let (plane, own) =
            (&self.planes::<T>()?[index], SampleGrid::new(&self.layout, subsampling));
        if own == grid {
            return Ok(Cow::Borrowed(plane));
        }
        resample(&plane.as_plane(), own, grid).map(Cow::Owned)
    }
}

fn mix_planes<S: Sample, T: Sample>(
    planes: &[Cow<'_, PlaneBuf<S>>],
    layout: &FrameLayout,
    mix: Mix,
    target: &mut [T],
) {
    let pixels = target.iter_mut().zip(planes[0].data());
    if let [_, second, third] = planes {
        for (((sample, &first), &second), &third) in pixels.zip(second.data()).zip(third.data()) {
            *sample = narrow(mix.apply([first.into(), second.into(), third.into()]));
        }
    } else {
        let neutral = levels(layout, 1).0 as i32;
        pixels.for_each(|(sample, &luma)| {
            *sample = narrow(mix.apply([luma.into(), neutral, neutral]));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Color, Matrix, Range, Siting};

    fn layout(size: (usize, usize), depth: u32, channels: Channels) -> FrameLayout {
        FrameLayout::new(FrameFormat::new(size.0, size.1, depth).unwrap(), channels)
    }

    fn filled(layout: FrameLayout, sample: impl Fn(usize, usize) -> u8) -> Frame {
        let mut frame = Frame::new(layout).unwrap();
        for (index, mut plane) in frame.planes_mut::<u8>().unwrap().enumerate() {
            plane.data_mut().iter_mut().enumerate().for_each(|(at, to)| *to = sample(index, at));
        }
        frame
    }

    fn first_pixel<T: Sample>(frame: &Frame) -> Vec<T> {
        frame.planes::<T>().unwrap().iter().map(|plane| plane.data()[0]).collect()
    }

    #[test]
    fn red_has_the_values_of_the_standards() {
        let red = filled(layout((3, 3), 8, Channels::Rgb), |plane, _| [255, 0, 0][plane]);
        let video = layout((3, 3), 10, Channels::YCbCr(Subsampling::Chroma420));
        for (range, matrix, expected) in [
            (Range::Limited, Matrix::BT601, [326, 361, 960]),
            (Range::Unspecified, Matrix::UNSPECIFIED, [326, 361, 960]),
            (Range::Limited, Matrix::BT709, [250, 409, 960]),
            (Range::Limited, Matrix::BT2020, [294, 387, 960]),
            (Range::Full, Matrix::BT709, [217, 395, 1023]),
            (Range::Full, Matrix::YCGCO, [256, 256, 1023]),
        ] {
            let frame = red.converted(video.with_color(Color::new(range, matrix))).unwrap();
            assert_eq!(first_pixel::<u16>(&frame), expected, "{range:?} {matrix:?}");
        }
    }

    #[test]
    fn every_matrix_gives_rgb_back_from_deep_samples() {
        let noise = |plane: usize, at: usize| (at * at * (plane + 3) / 7 + 90 * plane) as u8;
        let rgb = filled(layout((40, 25), 8, Channels::Rgb), noise);
        let deep = layout((40, 25), 16, Channels::YCbCr(Subsampling::Full));
        for matrix in [1, 2, 4, 5, 7, 8, 9, 10].map(Matrix) {
            for range in [Range::Limited, Range::Full] {
                let there = rgb.converted(deep.with_color(Color::new(range, matrix))).unwrap();
                assert!(there.converted(*rgb.layout()).unwrap() == rgb, "{range:?} {matrix:?}");
            }
        }
        let mut luma = PlaneBuf::<u8>::new(40, 25).unwrap();
        rgb.luma_into(&mut luma.as_plane_mut()).unwrap();
        assert_eq!(rgb.converted(rgb.layout().luma()).unwrap().planes().unwrap(), [luma]);
    }

    #[test]
    fn pixels_keep_their_order() {
        let bgr = Plane::<u8>::new(&[1, 2, 3, 4, 5, 6], 6, 1).unwrap();
        let frame = Frame::from_pixels(&bgr, PixelOrder::Bgr).unwrap();
        let rgba = frame.to_pixels::<u8>(PixelOrder::Rgba).unwrap();
        assert_eq!(rgba.data(), [3, 2, 1, 255, 6, 5, 4, 255]);
        assert!(Frame::from_pixels(&bgr, PixelOrder::Bgra).is_err());
    }

    #[test]
    fn grey_keeps_black_and_white() {
        let video = layout((1, 1), 8, Channels::YCbCr(Subsampling::Full));
        for (full, limited) in [(0, 16), (255, 235)] {
            let grey = filled(layout((1, 1), 8, Channels::Gray), |_, _| full);
            let frame = grey.converted(video).unwrap();
            assert_eq!(first_pixel::<u8>(&frame), [limited, 128, 128]);
            let luma = frame.converted(video.luma()).unwrap();
            assert_eq!(first_pixel::<u8>(&luma), [limited]);
            let deep = luma.converted(layout((1, 1), 16, Channels::Rgb)).unwrap();
            assert_eq!(first_pixel::<u16>(&deep), [u16::from(full) * 257; 3]);
        }
    }

    #[test]
    fn samples_are_moved_by_their_siting_and_size() {
        let mut from = layout((6, 1), 8, Channels::YCbCr(Subsampling::Chroma422));
        let to = from.with_channels(Channels::YCbCr(Subsampling::Full));
        for (siting, expected) in
            [(Siting::Center, [0, 10, 30, 50, 70, 80]), (Siting::Left, [0, 20, 40, 60, 80, 80])]
        {
            from.siting = siting;
            let frame = filled(from, |_, at| 40 * at as u8).converted(to).unwrap();
            assert_eq!(frame.plane::<u8>(1).unwrap().data(), expected);
        }
        let stripes = filled(layout((12, 1), 8, Channels::Gray), |_, at| 200 * (at % 2) as u8);
        let small = stripes.converted(layout((6, 2), 8, Channels::Gray)).unwrap();
        assert_eq!(small.plane::<u8>(0).unwrap().row(1)[1..5], [100; 4]);
    }
}
