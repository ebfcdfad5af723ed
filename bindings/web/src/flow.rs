//! Dense flow.

use js_sys::Uint8Array;
use macroblock::{Flow, FlowOptions, Result};
use wasm_bindgen::prelude::*;

use crate::backend::Backend;
use crate::flow_job::FlowJob;
use crate::luma::Sources;
use crate::properties::{PRESETS, Properties, set};
use crate::values::{Answer, floats, object};

fn read_options(options: &JsValue) -> Result<FlowOptions> {
    let given = Properties::of(options, "the options", &["preset", "bothDirections"])?;
    let options = FlowOptions::new().with_both_directions(given.flag("bothDirections")?);
    Ok(set(options, given.choice("preset", PRESETS)?, FlowOptions::with_preset))
}

fn describe(flow: &Flow) -> Result<JsValue> {
    Ok(object([
        ("width", flow.width().into()),
        ("height", flow.height().into()),
        ("vectors", floats(flow.pixels())?),
        ("confidence", floats(flow.confidences().map(|confidence| [confidence]))?),
        ("occlusion", flow.occlusion().map(Uint8Array::from).into()),
        ("reverse", flow.reverse().map(describe).transpose()?.unwrap_or_default()),
    ]))
}

#[wasm_bindgen]
impl Backend {
    /// Starts to find where the pixels of `first` lie in `second`.
    #[wasm_bindgen(js_name = startFlow)]
    pub fn start_flow(
        &mut self,
        first: &JsValue,
        second: &JsValue,
        options: &JsValue,
    ) -> Answer<()> {
        let sources = Sources::read(first, second)?;
        let request = (sources.format, read_options(options)?);
        let kept = self.flow.take().filter(|job| job.request == request);
        let job = kept.map_or_else(|| FlowJob::open(&self.engine, request), Ok)?;
        Ok(self.flow.insert(job).start(&sources)?)
    }

    /// The result of that.
    #[wasm_bindgen(js_name = readFlow)]
    pub fn read_flow(&mut self) -> Answer<JsValue> {
        let FlowJob { search, flow, .. } = self.flow.as_mut().expect("a search was started");
        search.flow_into(0, flow)?;
        Ok(describe(flow)?)
    }
}
