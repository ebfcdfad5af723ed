//! The built-in kernel, with the memory that it reads and writes.

use std::ffi::CStr;

use macroblock_core::Result;
use macroblock_core::motion::{Metric, Region, Subpel};

use crate::cl::{Accelerator, Buffer, Image, Kernel, NoBuffer, Program, Queue, sys};
use crate::device::Device;

pub(super) const KERNEL: &CStr = c"block_motion_estimate_intel";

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

pub(super) struct Estimator {
    kernel: Kernel,
    accelerator: Accelerator,
    /// The current frame and the reference.
    pub(super) images: [Image; 2],
    /// One vector for each macroblock of the region.
    pub(super) predictors: Buffer,
    /// One vector for each block of the region, row after row.
    pub(super) vectors: Buffer,
    region: Region,
}

impl Estimator {
    /// `region` is made of whole macroblocks, and lies inside images of the size `image`.
    pub(super) fn new(
        device: &Device,
        settings: Settings,
        image: [usize; 2],
        region: Region,
    ) -> Result<Self> {
        let context = &device.context;
        let vectors =
            |side: usize| device.buffer(4 * (region.width / side) * (region.height / side));
        Ok(Self {
            kernel: Program::built_in(context, KERNEL)?.kernel(KERNEL)?,
            accelerator: Accelerator::new(context, settings.descriptor())?,
            images: [Image::new(context, image)?, Image::new(context, image)?],
            predictors: vectors(16)?,
            vectors: vectors(settings.block)?,
            region,
        })
    }

    pub(super) fn run(&mut self, queue: &Queue) -> Result<()> {
        let Self { kernel, accelerator, images, predictors, vectors, region } = self;
        kernel.enqueue(
            queue,
            Some(&[region.x, region.y]),
            [region.width, region.height],
            None,
            &[accelerator, &images[0], &images[1], predictors, vectors, &NoBuffer],
        )
    }
}
