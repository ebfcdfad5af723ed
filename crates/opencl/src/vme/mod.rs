//! Motion estimation on Intel's fixed-function hardware: `cl_intel_motion_estimation`.
//!
//! Only the vectors are taken from it. Its residuals have a scale that differs between drivers, so
//! the plan's ordinary last pass measures the costs.

mod calibration;
mod estimator;

use bytemuck::{Pod, Zeroable};
use macroblock_core::motion::pass::{Pass, Vectors, Window};
use macroblock_core::motion::{Pair, Plan, Subpel};
use macroblock_core::{Error, ErrorKind, FrameFormat, Result};

pub(crate) use calibration::Quirks;
use estimator::{Estimator, KERNEL, Settings};

use crate::cl::{Buffer, DeviceId, Kernel, Value, sys};
use crate::device::Device;
use crate::planes::ClPlanes;

/// Repeated edge samples around each image. It keeps the macroblocks aligned.
const MARGIN: usize = 16;
const GROUP: [usize; 2] = [8, 8];

/// Whether the device lists both the extension and its kernel. `cl_intel_accelerator` proves
/// nothing: drivers that have dropped the hardware still list it.
pub(crate) fn is_advertised(device: DeviceId) -> bool {
    let lists = |query, wanted: &[u8]| {
        let names = device.text(query).unwrap_or_default();
        names.split([' ', ';']).any(|name| name.as_bytes() == wanted)
    };
    lists(sys::CL_DEVICE_EXTENSIONS, b"cl_intel_motion_estimation")
        && lists(sys::CL_DEVICE_BUILT_IN_KERNELS, KERNEL.to_bytes())
}

/// How the device's hardware behaves, or why it cannot be used. The first call tries it out.
pub(crate) fn quirks(device: &Device) -> Result<Quirks> {
    if !device.advertises_vme {
        return Err(Error::new(ErrorKind::Unsupported, "it has no Intel VME"));
    }
    let measure = || Quirks::measure(device).map_err(|e| e.context("its Intel VME does not work"));
    device.vme.get_or_init(measure).clone()
}

/// Checks that the hardware works, and that frames of `format` fit its images.
pub(crate) fn check(device: &Device, format: FrameFormat) -> Result<()> {
    let (largest, size) = (quirks(device)?.largest_image, image_size(format));
    if size[0] > largest[0] || size[1] > largest[1] {
        let message = format!("its images of {}x{} are too small", largest[0], largest[1]);
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

fn image_size(format: FrameFormat) -> [usize; 2] {
    [format.width(), format.height()].map(|side| side.next_multiple_of(16) + 2 * MARGIN)
}

/// Mirrors `Geometry` in `vme.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Geometry {
    size: [i32; 2],
    pitch: i32,
    image: [i32; 2],
    range: [i32; 2],
    macroblocks: [i32; 4],
    blocks: [i32; 4],
    block: i32,
    predictor_sign: i32,
    nested_order: i32,
    relative_vectors: i32,
}

/// One [`Pass::Hardware`], ready to run.
pub(crate) struct HardwarePass {
    estimator: Estimator,
    geometry: Geometry,
    /// A padded frame on its way into an image.
    padded: Buffer,
    pad: Kernel,
    place_predictors: Kernel,
    gather: Kernel,
    /// Where the predictors and the output start in a field, and the length of one, in words.
    words: [usize; 3],
    reversed: bool,
}

impl HardwarePass {
    /// One for each of the plan's passes that is for the hardware, and `None` for the others.
    pub(crate) fn for_each_pass(device: &Device, plan: &Plan) -> Result<Vec<Option<Self>>> {
        let prepare = |pass: &Pass| match pass {
            Pass::Hardware(window, subpel, output) => {
                Self::new(device, plan, window, *subpel, *output).map(Some)
            }
            _ => Ok(None),
        };
        plan.passes().iter().map(prepare).collect()
    }

    fn new(
        device: &Device,
        plan: &Plan,
        window: &Window,
        subpel: Subpel,
        output: Vectors,
    ) -> Result<Self> {
        let (quirks, format, predictors) = (quirks(device)?, plan.format(), plan.predictors());
        let (image, block, reversed) =
            (image_size(format), output.grid.block.width(), window.comparison.reversed);
        let place = |Vectors { grid, .. }| {
            [grid.first_column, grid.first_row, grid.columns, grid.rows].map(|cells| cells as i32)
        };
        let geometry = Geometry {
            size: [format.width() as i32, format.height() as i32],
            pitch: 0,
            image: image.map(|side| side as i32),
            range: [window.range_x as i32, window.range_y as i32],
            macroblocks: place(predictors),
            blocks: place(output),
            block: block as i32,
            predictor_sign: if reversed { -1 } else { 1 },
            nested_order: quirks.nested_order.into(),
            relative_vectors: quirks.relative_vectors.into(),
        };
        let settings =
            Settings { block, subpel, metric: window.comparison.metric, range: window.range_x };
        let mut region = predictors.grid.region();
        (region.x, region.y) = (region.x + MARGIN, region.y + MARGIN);
        let kernel =
            |name| device.kernel(&[macroblock_kernels::VME], &[("MARGIN", MARGIN as i64)], name);
        Ok(Self {
            estimator: Estimator::new(device, settings, image, region)?,
            geometry,
            padded: device.buffer(image[0] * image[1])?,
            pad: kernel(c"vme_pad")?,
            place_predictors: kernel(c"vme_predictors")?,
            gather: kernel(c"vme_gather")?,
            words: [predictors.offset, output.offset, plan.field_words()],
            reversed,
        })
    }

    /// Starts the search of one pair, inside [`ClPlanes::using`]. `fields` holds every field.
    pub(crate) fn run(
        &mut self,
        device: &Device,
        frames: &ClPlanes,
        pair: Pair,
        fields: &Buffer,
    ) -> Result<()> {
        self.geometry.pitch = frames.row_pitch() as i32;
        let (queue, geometry) = (&device.compute, Value(&self.geometry));
        let groups = |size: &[i32]| [0, 1].map(|axis| (size[axis] as usize).div_ceil(GROUP[axis]));
        let slots = [pair.current, pair.reference];
        let mut starts = slots.map(|slot| (slot * frames.slot_pitch()) as u64);
        if self.reversed {
            starts.reverse();
        }
        for (start, image) in starts.iter().zip(&self.estimator.images) {
            let groups = groups(&self.geometry.image);
            self.pad.launch(
                queue,
                groups,
                GROUP,
                &[frames.buffer(), start, &geometry, &self.padded],
            )?;
            image.fill(queue, &self.padded)?;
        }
        let [predictors, output, field_words] = self.words;
        let [predictors, output] =
            [predictors, output].map(|at| (pair.field * field_words + at) as u64);
        self.place_predictors.launch(
            queue,
            groups(&self.geometry.macroblocks[2..]),
            GROUP,
            &[fields, &predictors, &geometry, &self.estimator.predictors],
        )?;
        self.estimator.run(queue)?;
        let (found, [current, reference]) = (&self.estimator.vectors, &starts);
        self.gather.launch(
            queue,
            groups(&self.geometry.blocks[2..]),
            GROUP,
            &[found, frames.buffer(), current, reference, &geometry, fields, &predictors, &output],
        )
    }
}
