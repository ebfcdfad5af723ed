//! The conformance cases.

use macroblock::conformance::{Outcome, cases};
use wasm_bindgen::prelude::*;

use crate::backend::Backend;
use crate::values::object;

/// The `name` and the `tier` of every case, in order.
#[wasm_bindgen(js_name = listCases)]
pub fn list_cases() -> Vec<JsValue> {
    let describe =
        |name: &str, tier: String| object([("name", name.into()), ("tier", tier.into())]);
    cases().iter().map(|case| describe(case.name(), format!("{:?}", case.tier()))).collect()
}

#[wasm_bindgen]
impl Backend {
    /// Runs the case at `index` of that list, and gives its `outcome` and perhaps a `message`.
    #[wasm_bindgen(js_name = runCase)]
    pub fn run_case(&self, index: usize) -> JsValue {
        let (outcome, message) = match cases()[index].run(&*self.engine.backend()) {
            Outcome::Passed => ("passed", None),
            Outcome::Unsupported(message) => ("unsupported", Some(message)),
            Outcome::Failed(message) => ("failed", Some(message)),
            other => ("failed", Some(format!("{other:?}"))),
        };
        object([("outcome", outcome.into()), ("message", message.into())])
    }
}
