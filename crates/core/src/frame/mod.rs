//! Pictures that know what their samples mean.
//!
//! A [`Frame`] has a [`FrameLayout`]: its size, depth, [`Channels`] and [`Color`].
//! [`Frame::from_pixels`] and [`Frame::to_pixels`] go from and to packed RGB, [`Frame::luma`] gives
//! what motion is measured on, and [`Frame::converted`] gives any other layout.

mod color;
mod convert;
mod layout;
mod matrix;
mod resample;
mod turn;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use self::color::{Color, Matrix, Primaries, Range, Transfer};
pub use self::convert::PixelOrder;
pub use self::layout::{Channels, FrameLayout, Interlacing, Ratio, Siting};
pub use self::turn::{Orientation, Turn};
use crate::{ElementType, Error, FrameFormat, Plane, PlaneBuf, PlaneMut, Result, Sample};

/// Planes, what they mean, and where they stand in their video.
///
/// ```
/// use macroblock_core::frame::{Channels, Frame, FrameLayout};
/// use macroblock_core::{FrameFormat, motion::Subsampling};
///
/// let channels = Channels::YCbCr(Subsampling::Chroma420);
/// let mut frame = Frame::new(FrameLayout::new(FrameFormat::new(6, 4, 10)?, channels))?;
/// frame.plane_mut::<u16>(0)?.row_mut(1).fill(940);
/// assert_eq!(frame.planes::<u16>()?[1].width(), 3);
/// # Ok::<(), macroblock_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Frame {
    layout: FrameLayout,
    samples: Samples,
    /// Its place in the video, from 0. Frames that were lost or passed over count too.
    pub number: u64,
    /// Seconds from the video's first frame.
    pub time: f64,
    /// Whether part of it was lost, so that some samples are guesses.
    pub damaged: bool,
    /// Whether its file has an alpha channel, which frames do not hold, that made part of it
    /// transparent. A reader that is asked only for luma may not look.
    pub transparent: bool,
    /// The ICC profile that came with it.
    pub icc_profile: Option<Arc<[u8]>>,
}

#[derive(Clone, PartialEq)]
enum Samples {
    Narrow(Vec<PlaneBuf<u8>>),
    Deep(Vec<PlaneBuf<u16>>),
}

impl Samples {
    fn new(layout: &FrameLayout) -> Result<Self> {
        fn planes<T: Sample>(layout: &FrameLayout) -> Result<Vec<PlaneBuf<T>>> {
            let depth = layout.format.bit_depth();
            let plane = |(width, height)| {
                let mut plane = PlaneBuf::new(width, height)?;
                plane.is_color = layout.channels == Channels::Rgb;
                plane.with_bit_depth(depth)
            };
            layout.plane_sizes().map(plane).collect()
        }
        Ok(match layout.format.element() {
            ElementType::U8 => Self::Narrow(planes(layout)?),
            _ => Self::Deep(planes(layout)?),
        })
    }
}

impl Frame {
    /// Frame 0 of a video, with every sample 0.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn new(layout: FrameLayout) -> Result<Self> {
        let samples = Samples::new(&layout)?;
        let (damaged, transparent) = (false, false);
        Ok(Self { layout, samples, number: 0, time: 0.0, damaged, transparent, icc_profile: None })
    }

    /// The frame's size, planes and colour.
    pub fn layout(&self) -> &FrameLayout {
        &self.layout
    }

    /// The size and depth of the first plane.
    pub fn format(&self) -> FrameFormat {
        self.layout.format
    }

    /// Gives the frame another layout. Its samples stay if the format and the channels do, and
    /// otherwise are 0. So a reader can fill one frame again and again without allocating.
    ///
    /// # Errors
    /// Memory ran out, in which case the frame is as it was.
    pub fn set_layout(&mut self, layout: FrameLayout) -> Result<()> {
        if !layout.has_planes_of(&self.layout) {
            self.samples = Samples::new(&layout)?;
        }
        self.layout = layout;
        Ok(())
    }

    /// Takes the number, time, damage, transparency and profile of `other`.
    pub fn copy_details_from(&mut self, other: &Self) {
        (self.number, self.time, self.damaged) = (other.number, other.time, other.damaged);
        self.transparent = other.transparent;
        self.icc_profile.clone_from(&other.icc_profile);
    }

    /// Becomes a copy of `other`, in its own memory where that fits.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        self.set_layout(other.layout)?;
        self.copy_details_from(other);
        self.bytes_mut().zip(other.bytes()).try_for_each(|(mut to, from)| to.copy_from(&from))
    }

    /// The planes, in the order of the [`Channels`].
    ///
    /// # Errors
    /// `T` is not `u8` for an 8-bit frame, or `u16` for a deeper one.
    pub fn planes<T: Sample>(&self) -> Result<&[PlaneBuf<T>]> {
        self.format().check_sample::<T>()?;
        let planes: &dyn Any = match &self.samples {
            Samples::Narrow(planes) => planes,
            Samples::Deep(planes) => planes,
        };
        Ok(planes.downcast_ref::<Vec<PlaneBuf<T>>>().map_or(&[], Vec::as_slice))
    }

    /// The planes, to write to.
    ///
    /// # Errors
    /// As for [`planes`](Self::planes).
    pub fn planes_mut<T: Sample>(&mut self) -> Result<impl Iterator<Item = PlaneMut<'_, T>>> {
        self.format().check_sample::<T>()?;
        let planes: &mut dyn Any = match &mut self.samples {
            Samples::Narrow(planes) => planes,
            Samples::Deep(planes) => planes,
        };
        let planes = planes.downcast_mut::<Vec<PlaneBuf<T>>>();
        Ok(planes.into_iter().flatten().map(PlaneBuf::as_plane_mut))
    }

    /// One plane. The first is luma unless the frame is RGB, for which there is [`luma`](Self::luma).
    ///
    /// # Errors
    /// There is no such plane, or as for [`planes`](Self::planes).
    pub fn plane<T: Sample>(&self, index: usize) -> Result<Plane<'_, T>> {
        self.planes()?.get(index).map(PlaneBuf::as_plane).ok_or_else(|| no_plane(index))
    }

    /// One plane, to write to.
    ///
    /// # Errors
    /// As for [`plane`](Self::plane).
    pub fn plane_mut<T: Sample>(&mut self, index: usize) -> Result<PlaneMut<'_, T>> {
        self.planes_mut()?.nth(index).ok_or_else(|| no_plane(index))
    }

    /// The planes as bytes, with no gap between rows. Deep samples are in the host's byte order.
    pub fn bytes(&self) -> impl Iterator<Item = Plane<'_, u8>> + Clone {
        let (narrow, deep): (&[_], &[_]) = match &self.samples {
            Samples::Narrow(planes) => (planes, &[]),
            Samples::Deep(planes) => (&[], planes),
        };
        narrow.iter().map(PlaneBuf::as_plane).chain(deep.iter().map(|p| p.as_plane().as_bytes()))
    }

    /// The same bytes, to write to.
    pub fn bytes_mut(&mut self) -> impl Iterator<Item = PlaneMut<'_, u8>> {
        let (narrow, deep): (&mut [_], &mut [_]) = match &mut self.samples {
            Samples::Narrow(planes) => (planes, &mut []),
            Samples::Deep(planes) => (&mut [], planes),
        };
        let deep = deep.iter_mut().map(|plane| plane.as_plane_mut().into_bytes());
        narrow.iter_mut().map(PlaneBuf::as_plane_mut).chain(deep)
    }
}

fn no_plane(index: usize) -> Error {
    Error::invalid(format!("the frame has no plane {index}"))
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let damaged = if self.damaged { ", damaged" } else { "" };
        write!(f, "Frame({} at {} s, {}{damaged})", self.number, self.time, self.layout)
    }
}
