//! Bicubic warping, by flow or by a matrix.

use std::sync::Arc;

use macroblock_core::flow::{FixedMatrix, Flow, Mapping, WarpJob};
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::Subsampling;
use macroblock_core::{Backend, ElementType, Error, Plane, PlaneMut, Result, Sample};

use crate::device_planes::upload;
use crate::idle::Reusable;
use crate::select::{Work, missing, work};
use crate::{DevicePlanes, Engine, Frame};

/// Where each pixel of a warped picture comes from. Outside the source, its edges repeat.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Warp<'a> {
    /// From its own place plus its vector. So the flow from one frame to another, applied to that
    /// other frame, predicts the first.
    Flow(&'a Flow),
    /// From `matrix · (x, y, 1)`, with the centre of the first pixel at (0, 0). This is OpenCV's
    /// `warpAffine` with `WARP_INVERSE_MAP`. The result may have any size.
    Matrix([[f64; 3]; 2]),
}

/// A [`Warp`] of planes that stay on the device.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum DeviceWarp<'a> {
    /// By a slot of [packed](Flow::packed) vectors, for a plane that is so much smaller than they.
    Flow((&'a DevicePlanes<i32>, usize), Subsampling),
    /// By a matrix, in the plane's own samples.
    Matrix([[f64; 3]; 2]),
}

/// How a plane lies in the picture that a [`Warp`] is for.
#[derive(Clone, Copy)]
struct Placing {
    subsampling: Subsampling,
    origin: [f64; 2],
}

/// The source, the target, and the vectors if there are any.
struct WarpSession {
    backend: Arc<dyn Backend>,
    sets: Vec<Box<dyn Planes>>,
}

impl Reusable for WarpSession {}

fn start(
    backend: &dyn Backend,
    job: &WarpJob<'_>,
    target: &mut dyn Planes,
    slot: usize,
) -> Result<()> {
    backend.flow().ok_or_else(|| missing(backend, "warping"))?.warp(job, target, slot)
}

impl Engine {
    /// Fills `target` with samples from other places of `source`, by bicubic interpolation at 64ths
    /// of a pixel.
    ///
    /// ```
    /// use macroblock::{Engine, PlaneBuf, Warp};
    ///
    /// let (ramp, mut moved) = (PlaneBuf::from_fn(8, 4, |x, _| 20 * x as u8)?, PlaneBuf::new(3, 4)?);
    /// let from_the_right = Warp::Matrix([[1.0, 0.0, 2.5], [0.0, 1.0, 0.0]]);
    /// Engine::new().warp(&ramp.as_plane(), from_the_right, &mut moved.as_plane_mut())?;
    /// assert_eq!(moved.as_plane().row(0), [50, 70, 90]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// A plane has another size than the flow, the matrix has a factor past 64 or a shift past
    /// 4,194,304, or the device fails with no fallback.
    pub fn warp<T: Sample>(
        &self,
        source: &Plane<'_, T>,
        warp: Warp<'_>,
        target: &mut PlaneMut<'_, T>,
    ) -> Result<()> {
        let whole = Placing { subsampling: Subsampling::Full, origin: [0.0; 2] };
        self.warp_plane(source, warp, whole, target)
    }

    /// Warps all planes of a frame. `target` takes its layout, number and time.
    ///
    /// ```
    /// use macroblock::frame::{Channels, FrameLayout};
    /// use macroblock::{Engine, Flow, Frame, FrameFormat, Subsampling, Warp};
    ///
    /// let layout = FrameLayout::new(FrameFormat::new(16, 16, 8)?, Channels::YCbCr(Subsampling::Chroma420));
    /// let (mut frame, mut moved) = (Frame::new(layout)?, Frame::new(layout)?);
    /// frame.plane_mut::<u8>(1)?.data_mut()[5] = 200;
    /// let flow = Flow::from_fn(16, 16, |_, _| (4.0, 0.0))?;
    /// Engine::new().warp_frame(&frame, Warp::Flow(&flow), &mut moved)?;
    /// assert_eq!(moved.plane::<u8>(1)?.row(0), [0, 0, 0, 200, 0, 0, 0, 0]);
    /// # Ok::<(), macroblock::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`warp`](Self::warp).
    pub fn warp_frame(&self, source: &Frame, warp: Warp<'_>, target: &mut Frame) -> Result<()> {
        let layout = *source.layout();
        target.set_layout(layout)?;
        target.copy_details_from(source);
        for (index, subsampling) in layout.channels.planes().enumerate() {
            let placing = Placing { subsampling, origin: layout.siting.origin(subsampling) };
            match layout.format.element() {
                ElementType::U8 => {
                    let plane = source.plane::<u8>(index)?;
                    self.warp_plane(&plane, warp, placing, &mut target.plane_mut(index)?)
                }
                _ => {
                    let plane = source.plane::<u16>(index)?;
                    self.warp_plane(&plane, warp, placing, &mut target.plane_mut(index)?)
                }
            }?;
        }
        Ok(())
    }

    /// Starts [`warp`](Self::warp) on the device. Each plane is given as a set and a slot, and
    /// results are limited to `bit_depth` bits. [`FlowSearch`](crate::FlowSearch) has an example.
    ///
    /// # Errors
    /// As for [`warp`](Self::warp); or a slot does not exist, or the planes are on different devices.
    pub fn warp_resident<T: Sample>(
        &self,
        source: (&DevicePlanes<T>, usize),
        bit_depth: u32,
        warp: DeviceWarp<'_>,
        (target, slot): (&mut DevicePlanes<T>, usize),
    ) -> Result<()> {
        let backend = &source.0.backend;
        target.check_backend(backend)?;
        let mapping = match warp {
            DeviceWarp::Flow((vectors, slot), subsampling) => {
                vectors.check_backend(backend)?;
                Mapping::Flow((&*vectors.planes, slot), subsampling)
            }
            DeviceWarp::Matrix(matrix) => {
                Mapping::Matrix(FixedMatrix::new(matrix, Subsampling::Full, [0.0; 2])?)
            }
        };
        self.shared.selector.test(backend, &work::WARP)?;
        let job = WarpJob { source: (&*source.0.planes, source.1), bit_depth, mapping };
        start(&**backend, &job, &mut *target.planes, slot)
    }

    fn warp_plane<T: Sample>(
        &self,
        source: &Plane<'_, T>,
        warp: Warp<'_>,
        Placing { subsampling, origin }: Placing,
        target: &mut PlaneMut<'_, T>,
    ) -> Result<()> {
        let (shared, format) = (&*self.shared, source.format()?);
        let made = PlaneShape::new(target.width(), target.height(), T::TYPE);
        let mut shapes = vec![format.into(), made];
        if let Warp::Flow(flow) = warp {
            shapes.push(PlaneShape::new(flow.width(), flow.height(), ElementType::I32));
        }
        let work = Work::new(&work::WARP, (made.width * made.height) as u64);
        shared.selector.run(work, |backend| {
            let idle = shared.idle.take(|idle: &WarpSession| {
                Arc::ptr_eq(&idle.backend, backend)
                    && idle.sets.iter().map(|set| set.shape()).eq(shapes.iter().copied())
            });
            let mut open = match idle {
                Some(idle) => idle,
                None => {
                    let sets = shapes.iter().map(|&shape| backend.planes(shape, 1));
                    let sets = sets.collect::<Result<_>>()?;
                    Box::new(WarpSession { backend: Arc::clone(backend), sets })
                }
            };
            let [input, output, vectors @ ..] = &mut open.sets[..] else {
                return Err(Error::invalid("a warp needs a source and a target"));
            };
            upload(&shared.threads, &mut **input, 0, source)?;
            let mapping = match warp {
                Warp::Flow(flow) => {
                    upload(&shared.threads, &mut *vectors[0], 0, &flow.packed()?)?;
                    Mapping::Flow((&*vectors[0], 0), subsampling)
                }
                Warp::Matrix(rows) => Mapping::Matrix(FixedMatrix::new(rows, subsampling, origin)?),
            };
            let job = WarpJob { source: (&**input, 0), bit_depth: format.bit_depth(), mapping };
            start(&**backend, &job, &mut **output, 0)?;
            output.download(0, &mut target.as_bytes_mut())?;
            shared.idle.put(open);
            Ok(())
        })
    }
}
