//! Block motion.

use js_sys::{Float32Array, Int16Array, Int32Array, Uint32Array};
use macroblock::{
    DevicePlanes, Element, Error, FrameFormat, Metric, MotionField, MotionOptions, PlaneBuf,
    Result, Search, Subpel,
};
use wasm_bindgen::prelude::*;

use crate::backend::Backend;
use crate::luma::Sources;
use crate::motion_job::{MotionJob, Request, Residual};
use crate::properties::{PRESETS, Properties, set};
use crate::values::{Answer, floats, object};

impl Request {
    fn read(format: FrameFormat, options: &JsValue) -> Result<Self> {
        #[rustfmt::skip]
        let known = [
            "search", "preset", "block", "range", "subpel", "metric", "lambda", "region",
            "consistency", "residual",
        ];
        let given = Properties::of(options, "the options", &known)?;
        let searches = [("pyramid", Search::Pyramid), ("exhaustive", Search::Exhaustive)];
        let steps = [("1", Subpel::Whole), ("2", Subpel::Half), ("4", Subpel::Quarter)];
        let metrics = [("sad", Metric::Sad), ("satd", Metric::Satd)];
        let (search, preset) =
            (given.choice("search", &searches)?, given.choice("preset", PRESETS)?);
        if preset.is_some() && search == Some(Search::Exhaustive) {
            return Err(Error::invalid("`preset` belongs to the pyramid search"));
        }
        let block = given.text("block")?.map(|text| text.parse()).transpose()?;
        let options = MotionOptions::new().with_consistency_check(given.flag("consistency")?);
        let options = set(options, search, MotionOptions::with_search);
        let options = set(options, preset, MotionOptions::with_preset);
        let options = set(options, block, MotionOptions::with_block);
        let options = set(options, given.whole("range")?, MotionOptions::with_range);
        let options = set(options, given.choice("subpel", &steps)?, MotionOptions::with_subpel);
        let options = set(options, given.choice("metric", &metrics)?, MotionOptions::with_metric);
        let options = set(options, given.whole("lambda")?, MotionOptions::with_lambda);
        let options = set(options, given.region("region")?, MotionOptions::with_region);
        options.validate()?;
        Ok(Self { format, options, wants_residual: given.flag("residual")? })
    }
}

fn download<T: Element>(planes: &DevicePlanes<T>) -> Result<PlaneBuf<T>> {
    let mut plane = PlaneBuf::new(planes.width(), planes.height())?;
    planes.download(0, &mut plane.as_plane_mut()).map(|()| plane)
}

fn describe(field: &MotionField, format: FrameFormat) -> Result<JsValue> {
    let (grid, (x, y)) = (field.grid(), field.grid().corner(0, 0));
    let block = [("width", grid.block.width().into()), ("height", grid.block.height().into())];
    let in_pixels = |quarters: &[u32]| floats(quarters.iter().map(|&sum| [sum as f32 / 4.0]));
    Ok(object([
        ("width", format.width().into()),
        ("height", format.height().into()),
        ("columns", grid.columns.into()),
        ("rows", grid.rows.into()),
        ("block", object(block)),
        ("origin", object([("x", x.into()), ("y", y.into())])),
        ("vectors", floats::<2>(field.vectors().iter().map(|vector| vector.to_pixels().into()))?),
        ("cost", Uint32Array::from(field.costs()).into()),
        ("zeroCost", Uint32Array::from(field.zero_costs()).into()),
        ("texture", Uint32Array::from(field.textures()).into()),
        ("confidence", Float32Array::from(&field.confidences()[..]).into()),
        ("inconsistency", field.inconsistencies().map(in_pixels).transpose()?.unwrap_or_default()),
    ]))
}

#[wasm_bindgen]
impl Backend {
    /// Starts to find where the blocks of `current` lie in `reference`.
    #[wasm_bindgen(js_name = startMotion)]
    pub fn start_motion(
        &mut self,
        current: &JsValue,
        reference: &JsValue,
        options: &JsValue,
    ) -> Answer<()> {
        let sources = Sources::read(current, reference)?;
        let request = Request::read(sources.format, options)?;
        let kept = self.motion.take().filter(|job| job.request == request);
        let job = kept.map_or_else(|| MotionJob::open(&self.engine, request), Ok)?;
        Ok(self.motion.insert(job).start(&sources)?)
    }

    /// The field of that search.
    #[wasm_bindgen(js_name = readMotion)]
    pub fn read_motion(&mut self) -> Answer<JsValue> {
        let MotionJob { search, request, .. } = self.motion.as_mut().expect("a search was started");
        Ok(describe(&search.field(0)?, request.format)?)
    }

    /// Its residual, if that was asked for.
    #[wasm_bindgen(js_name = readResidual)]
    pub fn read_residual(&self) -> Answer<JsValue> {
        Ok(match self.motion.as_ref().and_then(|job| job.residual.as_ref()) {
            Some(Residual::Bytes(planes)) => Int16Array::from(download(planes)?.data()).into(),
            Some(Residual::Deep(planes)) => Int32Array::from(download(planes)?.data()).into(),
            None => JsValue::UNDEFINED,
        })
    }
}
