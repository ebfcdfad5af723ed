//! JPEG.

use js_sys::{Array, Uint8Array, Uint8ClampedArray};
use macroblock::frame::Orientation;
use macroblock::jpeg::{DecodeOptions, Entropy, Fit, Output};
use macroblock::{BackendKind, Result, Scale};
use macroblock_core::memory::zeroed;
use wasm_bindgen::prelude::*;

use crate::backend::Backend;
use crate::properties::{Properties, set};
use crate::values::{Answer, object};

const COLORS: &[(&str, Output)] =
    &[("rgba", Output::Rgba), ("rgb", Output::Rgb), ("bgr", Output::Bgr), ("gray", Output::Gray)];
const SCALES: &[(&str, Scale)] =
    &[("1", Scale::Full), ("0.5", Scale::Half), ("0.25", Scale::Quarter), ("0.125", Scale::Eighth)];
const ORIENTATIONS: &[(&str, Orientation)] =
    &[("upright", Orientation::Upright), ("stored", Orientation::Stored)];
const FITS: &[(&str, Fit)] = &[("stretch", Fit::Stretch), ("crop", Fit::Crop), ("pad", Fit::Pad)];

fn read_options(options: &JsValue) -> Result<DecodeOptions> {
    let known = ["color", "orientation", "scale", "crop", "resize", "fit", "strict", "maxPixels"];
    let given = Properties::of(options, "the options", &known)?;
    let output = given.choice("color", COLORS)?.unwrap_or(Output::Rgba);
    let (orientation, most) =
        (given.choice("orientation", ORIENTATIONS)?, given.whole("maxPixels")?);
    let options = DecodeOptions::new().with_output(output).with_strict(given.flag("strict")?);
    let options = set(options, orientation, DecodeOptions::with_orientation);
    let options = set(options, given.choice("scale", SCALES)?, DecodeOptions::with_scale);
    let options = set(options, given.region("crop")?, DecodeOptions::with_crop);
    let options = set(options, given.choice("fit", FITS)?, DecodeOptions::with_fit);
    let options = set(options, most.map(|most| most as usize), DecodeOptions::with_max_pixels);
    match given.nested("resize", &["width", "height"])? {
        Some(size) => Ok(options.with_resize(size.size("width")?, size.size("height")?)),
        None => Ok(options),
    }
}

#[wasm_bindgen]
impl Backend {
    /// Decodes a JPEG file. WebGPU refuses one whose Huffman codes it cannot decode, since the host
    /// then finishes it sooner than it could send the coefficients.
    pub fn decode(&self, file: &Uint8Array, options: &JsValue) -> Answer<JsValue> {
        let is_gpu = self.engine.device().backend == BackendKind::Wgpu;
        let entropy = if is_gpu { Entropy::Device } else { Entropy::Host };
        let options = read_options(options)?.with_entropy(entropy);
        options.check_bytes(file.length() as usize)?;
        // `to_vec` would abort where there is no room.
        let mut bytes = zeroed(file.length() as usize)?;
        file.copy_to(&mut bytes);
        let image = self.engine.decode_jpeg(&bytes, &options)?;
        let format = COLORS.iter().find(|format| format.1 == image.output());
        let warnings = image.warnings().iter().map(|warning| JsValue::from(warning.to_string()));
        Ok(object([
            ("data", Uint8ClampedArray::from(image.data()).into()),
            ("width", image.width().into()),
            ("height", image.height().into()),
            ("color", format.map(|format| format.0).into()),
            ("warnings", Array::from_iter(warnings).into()),
            ("damaged", image.warnings().changes_pixels().into()),
        ]))
    }
}
