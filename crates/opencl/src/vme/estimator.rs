//! The built-in kernel, with the memory that it reads and writes.

use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use macroblock_core::Result;
use macroblock_core::motion::{Metric, Subpel};
use macroblock_gpu::{Gpu, Slots, lock};

use crate::cl::{Accelerator, Argument, DeviceId, Image, Kernel, Program, sys};
use crate::queues::{ClBuffer, Queues};

const KERNEL: &str = "block_motion_estimate_intel";
const PROGRAM: &CStr = c"block_motion_estimate_intel";

/// Whether the device lists both the extension and its kernel. `cl_intel_accelerator` proves
/// nothing: drivers that have dropped the hardware still list it.
pub(crate) fn is_advertised(device: DeviceId) -> bool {
    let lists = |query, wanted: &str| {
        device.text(query).unwrap_or_default().split([' ', ';']).any(|name| name == wanted)
    };
    lists(sys::CL_DEVICE_EXTENSIONS, "cl_intel_motion_estimation")
        && lists(sys::CL_DEVICE_BUILT_IN_KERNELS, KERNEL)
}

/// What the hardware searches for.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// The side of a block: 16, 8 or 4.
    pub(super) block: usize,
    pub(super) subpel: Subpel,
    pub(super) metric: Metric,
    /// The horizontal range: 2, 4 or 16.
    pub(super) range: u32,
}

impl Settings {
    fn descriptor(self) -> [u32; 4] {
        let block = match self.block {
            16 => sys::CL_ME_MB_TYPE_16x16_INTEL,
            8 => sys::CL_ME_MB_TYPE_8x8_INTEL,
            _ => sys::CL_ME_MB_TYPE_4x4_INTEL,
        };
        let subpel = match self.subpel {
            Subpel::Whole => sys::CL_ME_SUBPIXEL_MODE_INTEGER_INTEL,
            Subpel::Half => sys::CL_ME_SUBPIXEL_MODE_HPEL_INTEL,
            _ => sys::CL_ME_SUBPIXEL_MODE_QPEL_INTEL,
        };
        let adjustment = match self.metric {
            Metric::Sad => sys::CL_ME_SAD_ADJUST_MODE_NONE_INTEL,
            _ => sys::CL_ME_SAD_ADJUST_MODE_HAAR_INTEL,
        };
        let path = match self.range {
            2 => sys::CL_ME_SEARCH_PATH_RADIUS_2_2_INTEL,
            4 => sys::CL_ME_SEARCH_PATH_RADIUS_4_4_INTEL,
            _ => sys::CL_ME_SEARCH_PATH_RADIUS_16_12_INTEL,
        };
        [block, subpel, adjustment, path]
    }
}

/// It searches all macroblocks up to some column and row. Beignet ignores the offset of a launch,
/// so they start at the corner of the images.
pub(super) struct Estimator {
    /// The current frame and then the reference, with no gaps between rows.
    pub(super) frames: Slots,
    /// One vector for each macroblock.
    pub(super) predictors: Slots,
    /// One vector for each block, row after row.
    pub(super) vectors: Slots,
    macroblocks: [usize; 2],
    images: [Image; 2],
    image_bytes: usize,
    accelerator: Accelerator,
    kernel: Kernel,
    queues: Arc<Queues>,
}

impl Estimator {
    /// The columns and rows of `macroblocks` lie inside images of the size `image`.
    pub(super) fn new(
        gpu: &Gpu,
        queues: &Arc<Queues>,
        settings: Settings,
        image: [usize; 2],
        macroblocks: [usize; 2],
    ) -> Result<Self> {
        let (context, image_bytes) = (&queues.context, image[0] * image[1]);
        let vectors =
            |side: usize| gpu.slots(4 * macroblocks[0] * macroblocks[1] * (16 / side).pow(2), 1);
        Ok(Self {
            kernel: Program::built_in(context, PROGRAM)?.kernel(KERNEL)?,
            accelerator: Accelerator::new(context, settings.descriptor())?,
            images: [Image::new(context, image)?, Image::new(context, image)?],
            image_bytes,
            frames: gpu.slots(2 * image_bytes, 1)?,
            predictors: vectors(16)?,
            vectors: vectors(settings.block)?,
            macroblocks,
            queues: Arc::clone(queues),
        })
    }

    pub(super) fn run(&mut self) -> Result<()> {
        /// Intel's driver keeps one set of this kernel's arguments for a device, whichever kernel
        /// object or context they are given to.
        static ARGUMENTS: Mutex<()> = Mutex::new(());

        let [frames, predictors, vectors] =
            [&self.frames, &self.predictors, &self.vectors].map(|slots| slots.only(0).span());
        let spans @ [frames, predictors, vectors] = [frames?, predictors?, vectors?];
        let ([current, reference], items) =
            (&self.images, self.macroblocks.map(|count| 16 * count));
        let arguments = [
            self.accelerator.argument(),
            current.argument(),
            reference.argument(),
            ClBuffer::of(predictors)?.argument(),
            ClBuffer::of(vectors)?.argument(),
            Argument::NoBuffer,
        ];
        self.queues.compute(spans, |queue| {
            current.fill(queue, ClBuffer::of(frames)?, 0)?;
            reference.fill(queue, ClBuffer::of(frames)?, self.image_bytes)?;
            let _alone = lock(&ARGUMENTS);
            self.kernel.enqueue(queue, items, None, &arguments)
        })
    }
}
