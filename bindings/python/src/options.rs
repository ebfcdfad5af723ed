//! The library's options from keywords, which have the names of the command's flags.

use macroblock::filter::{DenoiseOptions, InterpolateOptions, StabilizeOptions};
use macroblock::frame::Orientation;
use macroblock::jpeg::{DecodeOptions, Entropy, Fit};
use macroblock::video::ReadOptions;
use macroblock::{
    BlockSize, Direction, FlowOptions, Metric, MotionOptions, Preset, Search, Subpel,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::keywords::{Keywords, refusal};

const PRESETS: &[(&str, Preset)] =
    &[("fast", Preset::Fast), ("balanced", Preset::Balanced), ("accurate", Preset::Accurate)];
const SEARCHES: &[(&str, Search)] = &[
    ("pyramid", Search::Pyramid),
    ("exhaustive", Search::Exhaustive),
    ("hardware", Search::Hardware),
];

fn preset(keywords: &mut Keywords<'_>) -> PyResult<Preset> {
    Ok(keywords.choice("preset", PRESETS)?.unwrap_or(Preset::Balanced))
}

fn orientation(keywords: &mut Keywords<'_>) -> PyResult<Orientation> {
    let choices = [("upright", Orientation::Upright), ("stored", Orientation::Stored)];
    Ok(keywords.choice("orientation", &choices)?.unwrap_or(Orientation::Upright))
}

pub fn direction(keywords: &mut Keywords<'_>, usual: Direction) -> PyResult<Direction> {
    let choices = [("backward", Direction::Backward), ("forward", Direction::Forward)];
    Ok(keywords.choice("direction", &choices)?.unwrap_or(usual))
}

pub fn block_size(value: &Bound<'_, PyAny>) -> PyResult<BlockSize> {
    let sides = value.extract().map(|side| [side; 2]).or_else(|_| value.extract::<[usize; 2]>());
    let [width, height] =
        sides.map_err(|_| refusal("block", "a side or (width, height)", value))?;
    BlockSize::new(width, height).or_raise(value.py())
}

/// `usual` is the search if none is named.
pub fn motion(keywords: &mut Keywords<'_>, usual: Search) -> PyResult<MotionOptions> {
    let search = keywords.choice("search", SEARCHES)?.unwrap_or(usual);
    let mut options = MotionOptions::new().with_search(search);
    if let Some(preset) = keywords.choice("preset", PRESETS)? {
        if search != Search::Pyramid {
            return Err(PyValueError::new_err("preset belongs to the pyramid search"));
        }
        options = options.with_preset(preset);
    }
    if let Some(block) = keywords.object("block") {
        options = options.with_block(block_size(&block)?);
    }
    let steps = [("1", Subpel::Whole), ("2", Subpel::Half), ("4", Subpel::Quarter)];
    let metrics = [("sad", Metric::Sad), ("satd", Metric::Satd)];
    options =
        keywords.choice("subpel", &steps)?.into_iter().fold(options, MotionOptions::with_subpel);
    options =
        keywords.choice("metric", &metrics)?.into_iter().fold(options, MotionOptions::with_metric);
    options = keywords.set(options, "range", MotionOptions::with_range)?;
    options = keywords.set(options, "lambda_", MotionOptions::with_lambda)?;
    options = keywords.set(options, "region", MotionOptions::with_region)?;
    options = keywords.set(options, "consistency", MotionOptions::with_consistency_check)?;
    options.validate().or_raise(keywords.py).map(|()| options)
}

pub fn flow(keywords: &mut Keywords<'_>) -> PyResult<FlowOptions> {
    let options = FlowOptions::new().with_preset(preset(keywords)?);
    keywords.set(options, "both_directions", FlowOptions::with_both_directions)
}

/// The flow that goes with an analysis: `True`, or the name of a preset.
pub fn flow_of_analysis(keywords: &mut Keywords<'_>) -> PyResult<Option<FlowOptions>> {
    let Some(value) = keywords.object("flow") else { return Ok(None) };
    if let Ok(is_wanted) = value.extract::<bool>() {
        return Ok(is_wanted.then(FlowOptions::new));
    }
    let preset = PRESETS.iter().find(|preset| value.eq(preset.0).unwrap_or(false));
    let preset = preset.ok_or_else(|| refusal("flow", "True, False or a preset", &value))?;
    Ok(Some(FlowOptions::new().with_preset(preset.1)))
}

/// What every way of reading a JPEG file takes.
pub fn jpeg_limits(keywords: &mut Keywords<'_>) -> PyResult<DecodeOptions> {
    let mut options = DecodeOptions::new().with_strict(keywords.flag("strict")?);
    options = keywords.set(options, "max_pixels", DecodeOptions::with_max_pixels)?;
    options = keywords.set(options, "max_scans", DecodeOptions::with_max_scans)?;
    keywords.set(options, "max_frame_bytes", DecodeOptions::with_max_frame_bytes)
}

/// Adds the scale, the rectangle and the size.
pub fn framing(keywords: &mut Keywords<'_>, mut options: DecodeOptions) -> PyResult<DecodeOptions> {
    options = keywords.set(options, "scale", DecodeOptions::with_scale)?;
    options = keywords.set(options, "crop", DecodeOptions::with_crop)?;
    let fits = [("stretch", Fit::Stretch), ("crop", Fit::Crop), ("pad", Fit::Pad)];
    match (keywords.take::<[usize; 2]>("size")?, keywords.choice("fit", &fits)?) {
        (Some([width, height]), fit) => {
            options = options.with_resize(width, height).with_fit(fit.unwrap_or(Fit::Stretch));
        }
        (None, Some(_)) => return Err(PyValueError::new_err("fit needs a size")),
        (None, None) => {}
    }
    options.validate().or_raise(keywords.py).map(|()| options)
}

pub fn decode(keywords: &mut Keywords<'_>) -> PyResult<DecodeOptions> {
    let places = [("auto", Entropy::Auto), ("host", Entropy::Host), ("device", Entropy::Device)];
    let entropy = keywords.choice("entropy", &places)?.unwrap_or(Entropy::Auto);
    let options = jpeg_limits(keywords)?.with_orientation(orientation(keywords)?);
    framing(keywords, options.with_entropy(entropy))
}

pub fn read(keywords: &mut Keywords<'_>) -> PyResult<ReadOptions> {
    let mut options = ReadOptions::new().with_orientation(orientation(keywords)?);
    options = keywords.set(options, "start", ReadOptions::with_start)?;
    options = keywords.set(options, "end", ReadOptions::with_end)?;
    options = keywords.set(options, "frames", ReadOptions::with_frames)?;
    keywords.set(options, "strict", ReadOptions::with_strict)
}

pub fn denoise(keywords: &mut Keywords<'_>) -> PyResult<DenoiseOptions> {
    let mut options = DenoiseOptions::new().with_preset(preset(keywords)?);
    options = keywords.set(options, "strength", DenoiseOptions::with_strength)?;
    options = keywords.set(options, "sigma", DenoiseOptions::with_sigma)?;
    options = keywords.set(options, "radius", DenoiseOptions::with_radius)?;
    options.validate().or_raise(keywords.py).map(|()| options)
}

pub fn interpolate(keywords: &mut Keywords<'_>) -> PyResult<InterpolateOptions> {
    let options = InterpolateOptions::new().with_preset(preset(keywords)?);
    let options = match (keywords.take("fps")?, keywords.take("factor")?, keywords.take("slow")?) {
        (None, None, None) => options,
        (Some(rate), None, None) => options.with_fps(rate),
        (None, Some(factor), None) => options.with_factor(factor),
        (None, None, Some(factor)) => options.with_slow(factor),
        _ => return Err(PyValueError::new_err("give only one of fps, factor and slow")),
    };
    options.validate().or_raise(keywords.py).map(|()| options)
}

pub fn stabilize(keywords: &mut Keywords<'_>) -> PyResult<StabilizeOptions> {
    let mut options = match (keywords.flag("tripod")?, keywords.take("smooth")?) {
        (true, Some(_)) => return Err(PyValueError::new_err("a tripod takes no smooth")),
        (false, Some(seconds)) => StabilizeOptions::new().with_smooth(seconds),
        (tripod, None) => StabilizeOptions::new().with_tripod(tripod),
    };
    options = keywords.set(options, "max_zoom", StabilizeOptions::with_max_zoom)?;
    options.validate().or_raise(keywords.py).map(|()| options)
}
