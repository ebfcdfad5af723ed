//! Dense flow between two images, and warping.

use std::sync::{Arc, Weak};

use macroblock::{
    Error, ErrorKind, Flow, FlowOptions, FrameFormat, PlaneBuf, Preset, Result, Sample, Warp,
};
use numpy::{PyArrayDyn, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::arrays::{Array, Rows, lend};
use crate::engine::{Engine, Open};
use crate::errors::{OrRaise, invalid};
use crate::image::{Image, Meaning, by_sample};
use crate::keywords::Keywords;
use crate::options;
use crate::pixels::{AnyArray, by_channel};
use crate::spares::{Buffers, Spares};
use crate::worker::call;

/// About how long flow takes for each pixel on one core.
pub fn nanoseconds(options: &FlowOptions) -> f64 {
    match options.preset() {
        Preset::Fast => 10.0,
        Preset::Balanced => 30.0,
        _ => 150.0,
    }
}

/// Owns the memory of a flow's arrays.
#[pyclass(frozen, module = "macroblock._native")]
struct FlowMemory {
    buffers: Buffers,
    home: Weak<Spares>,
}

impl Drop for FlowMemory {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            home.keep(&mut self.buffers);
        }
    }
}

/// One direction of flow, which becomes a tuple of its vectors, its confidence from 0 to 255, its
/// occlusion and its reverse.
pub struct FlowArrays {
    memory: FlowMemory,
    shape: [usize; 3],
    occlusion: Option<Array<bool>>,
    reverse: Option<Box<Self>>,
}

impl FlowArrays {
    pub fn of(open: &Open, flow: &Flow) -> Result<Self> {
        let (width, height, area) = (flow.width(), flow.height(), flow.vectors().len());
        let spare = open.spares.take();
        let mut buffers = spare.filter(|spare| spare.pixels.len() == area).unwrap_or_default();
        if buffers.pixels.is_empty() {
            let no_room = |_| Error::new(ErrorKind::OutOfMemory, "cannot allocate the flow");
            buffers.pixels = bytemuck::try_zeroed_vec(area).map_err(no_room)?;
            buffers.confidence = bytemuck::try_zeroed_vec(area).map_err(no_room)?;
        }
        open.engine.flow_pixels_into(flow, &mut buffers.pixels)?;
        buffers.confidence.copy_from_slice(flow.confidence_levels());
        let mask =
            |mask: &[u8]| Array(mask.iter().map(|&it| it != 0).collect(), vec![height, width]);
        Ok(Self {
            memory: FlowMemory { buffers, home: Arc::downgrade(&open.spares) },
            shape: [height, width, 2],
            occlusion: flow.occlusion().map(mask),
            reverse: flow.reverse().map(|flow| Self::of(open, flow).map(Box::new)).transpose()?,
        })
    }
}

impl<'py> IntoPyObject<'py> for FlowArrays {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(mut self, py: Python<'py>) -> PyResult<Self::Output> {
        let Buffers { pixels, confidence } = &mut self.memory.buffers;
        let values = (&raw mut *pixels.as_flattened_mut(), &raw mut confidence[..]);
        let owner = Bound::new(py, self.memory)?.into_any();
        #[allow(unsafe_code)]
        // SAFETY: The owner has the values on the heap, and touches them only when it is dropped.
        let (pixels, confidence): (_, Bound<'py, PyArrayDyn<u8>>) = unsafe {
            (lend(values.0, &self.shape, &owner)?, lend(values.1, &self.shape[..2], &owner)?)
        };
        let reverse = self.reverse.map(|reverse| reverse.into_pyobject(py)).transpose()?;
        (pixels, confidence, self.occlusion, reverse).into_pyobject(py)
    }
}

#[pyfunction]
pub fn flow(
    engine: &Engine,
    first: &Bound<'_, PyAny>,
    second: &Bound<'_, PyAny>,
    options: &Bound<'_, PyDict>,
) -> PyResult<FlowArrays> {
    fn find<T: Sample>(open: &Open, images: &[Image; 2], options: &FlowOptions) -> Result<Flow> {
        open.engine.flow(&images[0].luma::<T>()?.plane(), &images[1].luma()?.plane(), options)
    }
    let (py, mut keywords) = (options.py(), Keywords::new(options)?);
    let (options, meaning) = (options::flow(&mut keywords)?, Meaning::take(&mut keywords)?);
    keywords.finish()?;
    let (images, open) =
        (Image::pair([(first, "first"), (second, "second")], meaning)?, engine.get(py)?);
    call(py, open.seconds(images[0].area(), nanoseconds(&options)), move || {
        FlowArrays::of(&open, &by_sample!(images[0].format, find(&open, &images, &options))?)
    })
}

/// The caller's float32 array of shape (height, width, 2).
pub struct GivenFlow {
    rows: Rows<f32>,
    pub size: (usize, usize),
}

impl GivenFlow {
    pub fn new(array: &Bound<'_, PyUntypedArray>) -> PyResult<Self> {
        let &[height, width, 2] = array.shape() else {
            return Err(invalid("flow has the shape (height, width, 2)")).or_raise(array.py());
        };
        Ok(Self { rows: Rows::of(array)?, size: (width, height) })
    }

    pub fn to_flow(&self) -> Result<Flow> {
        let (data, stride) = (self.rows.data(), self.rows.stride);
        Flow::from_fn(self.size.0, self.size.1, |x, y| {
            (data[y * stride + 2 * x], data[y * stride + 2 * x + 1])
        })
    }

    /// Fails unless `image` has its size.
    pub fn check_fits(&self, image: &Image) -> Result<()> {
        let (width, height) = self.size;
        if (image.format.width(), image.format.height()) != self.size {
            let image = image.describe();
            return Err(invalid(format!(
                "image is {image}, but the flow has shape ({height}, {width}, 2)"
            )));
        }
        Ok(())
    }
}

#[derive(FromPyObject)]
pub enum Mapping<'py> {
    Flow(Bound<'py, PyUntypedArray>),
    Matrix([[f64; 3]; 2]),
}

#[pyfunction]
pub fn warp(
    engine: &Engine,
    image: &Bound<'_, PyAny>,
    mapping: Mapping<'_>,
    options: &Bound<'_, PyDict>,
) -> PyResult<AnyArray> {
    fn run<T: Sample>(
        open: &Open,
        image: &Image,
        warp: Warp<'_>,
        size: (usize, usize),
    ) -> Result<AnyArray>
    where
        Array<T>: Into<AnyArray>,
    {
        let make = |index, target: &mut PlaneBuf<T>| {
            open.engine.warp(&image.channel(index)?.plane(), warp, &mut target.as_plane_mut())
        };
        by_channel(image, make, size).map(Into::into)
    }
    let (py, mut keywords) = (options.py(), Keywords::new(options)?);
    let meaning = Meaning { is_bgr: false, bit_depth: keywords.take("bit_depth")? };
    let image = Image::new(image, "image", meaning)?;
    let own_size = (image.format.width(), image.format.height());
    let (flow, matrix, size) = match mapping {
        Mapping::Flow(array) => (Some(GivenFlow::new(&array)?), Default::default(), own_size),
        Mapping::Matrix(matrix) => {
            (None, matrix, keywords.take::<[usize; 2]>("size")?.map_or(own_size, Into::into))
        }
    };
    keywords.finish()?;
    FrameFormat::new(size.0, size.1, 8).or_raise(py)?;
    let open = engine.get(py)?;
    call(py, open.seconds(size.0 * size.1, 20.0), move || {
        let flow =
            flow.map(|flow| flow.check_fits(&image).and_then(|()| flow.to_flow())).transpose()?;
        let warp = flow.as_ref().map_or(Warp::Matrix(matrix), Warp::Flow);
        by_sample!(image.format, run(&open, &image, warp, size))
    })
}
