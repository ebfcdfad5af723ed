//! The hardware's pass, with the kernels that come before and after it.

use std::sync::{Arc, OnceLock};

use macroblock_core::motion::pass::{Vectors, Window};
use macroblock_core::motion::{Plan, Subpel};
use macroblock_core::{Error, ErrorKind, FrameFormat, Result};
use macroblock_gpu::motion::{Array, HardwarePass, HardwareSearch};
use macroblock_gpu::{Binding, Extent, Gpu, Kernel, View, row_pitch};

use super::calibration::Quirks;
use super::estimator::{Estimator, Settings};
use crate::queues::Queues;

/// Repeated edge samples around each image. It keeps the macroblocks aligned.
const MARGIN: usize = 16;

macroblock_gpu::parameters! {
    /// Sizes are in pixels.
    struct Geometry {
        size: [i32; 2],
        pitch: i32,
        image: [i32; 2],
        range: [i32; 2],
        /// The macroblocks, with their predictors.
        macroblocks: Array,
        /// The blocks, with their vectors.
        blocks: Array,
        /// The columns and rows of macroblocks that the hardware searches, from the image's corner.
        searched: [i32; 2],
        block: i32,
        predictor_sign: i32,
        nested_order: bool,
        relative_vectors: bool,
    }
}

/// The three have the same bindings, so that they are compiled together.
const fn kernel(name: &'static str) -> Kernel<Geometry> {
    const BINDINGS: &[Binding] = &[
        Binding::read("current"),
        Binding::read("reference"),
        Binding::write("field"),
        Binding::write("images"),
        Binding::write("given"),
        Binding::read("found"),
    ];
    Kernel::new(name, &[macroblock_kernels::VME], &[])
        .bindings(BINDINGS)
        .group(8, 8)
        .constants(&[("MARGIN", MARGIN as i64)])
}

static PAD: Kernel<Geometry> = kernel("vme_pad");
static PREDICTORS: Kernel<Geometry> = kernel("vme_predictors");
static GATHER: Kernel<Geometry> = kernel("vme_gather");

/// The hardware of a device that advertises it.
pub(crate) struct Vme {
    gpu: Gpu,
    queues: Arc<Queues>,
    /// How it behaves, once it has been tried.
    quirks: OnceLock<Result<Quirks>>,
}

impl Vme {
    pub(crate) fn new(gpu: &Gpu, queues: Arc<Queues>) -> Self {
        Self { gpu: gpu.clone(), queues, quirks: OnceLock::new() }
    }

    fn quirks(&self) -> Result<Quirks> {
        let measure = || Quirks::measure(&self.gpu, &self.queues);
        let quirks = self.quirks.get_or_init(measure).clone();
        quirks.map_err(|error| error.context("its Intel VME does not work"))
    }
}

fn image_size(format: FrameFormat) -> [usize; 2] {
    [format.width(), format.height()].map(|side| side.next_multiple_of(16) + 2 * MARGIN)
}

impl HardwareSearch for Vme {
    fn check(&self, format: Option<FrameFormat>) -> Result<()> {
        let (largest, size) = (self.quirks()?.largest_image, format.map_or([0; 2], image_size));
        if size[0] > largest[0] || size[1] > largest[1] {
            let message = format!("its images of {}x{} are too small", largest[0], largest[1]);
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(())
    }

    fn pass(
        &self,
        plan: &Plan,
        window: &Window,
        subpel: Subpel,
        output: Vectors,
    ) -> Result<HardwarePass> {
        let (quirks, format, predictors) = (self.quirks()?, plan.format(), plan.predictors());
        let (image, block, comparison) =
            (image_size(format), output.grid.block.width(), window.comparison);
        let region = predictors.grid.region();
        let searched =
            [region.x + region.width, region.y + region.height].map(|end| (end + MARGIN) / 16);
        let geometry = Geometry {
            size: [format.width() as i32, format.height() as i32],
            pitch: row_pitch(format.into()) as i32,
            image: image.map(|side| side as i32),
            range: [window.range_x as i32, window.range_y as i32],
            macroblocks: Array::new(Some(predictors), 0),
            blocks: Array::new(Some(output), 0),
            searched: searched.map(|count| count as i32),
            block: block as i32,
            predictor_sign: if comparison.reversed { -1 } else { 1 },
            nested_order: quirks.nested_order,
            relative_vectors: quirks.relative_vectors,
        };
        let settings = Settings { block, subpel, metric: comparison.metric, range: window.range_x };
        let mut estimator = Estimator::new(&self.gpu, &self.queues, settings, image, searched)?;
        let gpu = self.gpu.clone();
        Ok(Box::new(move |views| search(&gpu, &mut estimator, &geometry, views)))
    }
}

fn search(
    gpu: &Gpu,
    own: &mut Estimator,
    geometry: &Geometry,
    mut pair: [View<'_>; 3],
) -> Result<()> {
    pair.swap(0, usize::from(geometry.predictor_sign < 0));
    // There is a work-item for each of so many columns and rows.
    let launch = |own: &Estimator, kernel, [columns, rows]: [i32; 2]| {
        let [images, given, found] =
            [&own.frames, &own.predictors, &own.vectors].map(|slots| slots.only(0));
        let views = [pair[0], pair[1], pair[2], images, given, found];
        let program = gpu.compile(kernel, &[])?;
        let extent = Extent::items(&program, columns as usize, rows as usize);
        gpu.run(|launches| launches.launch(&program, geometry, extent, &views))
    };
    launch(own, &PAD, geometry.image)?;
    launch(own, &PREDICTORS, geometry.macroblocks.count)?;
    own.run()?;
    launch(own, &GATHER, geometry.blocks.count)
}
