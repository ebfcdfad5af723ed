//! What is to be done with a clip, before its frames are known.

use std::path::PathBuf;

use macroblock::analysis::AnalysisOptions;
use macroblock::filter::{self, DenoiseOptions, InterpolateOptions, StabilizeOptions};
use macroblock::video::WriteOptions;
use macroblock::{Direction, FlowOptions, MotionOptions, Region, Search};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::keywords::Keywords;
use crate::{flow, motion, options};

#[derive(Clone)]
pub enum Job {
    Motion(MotionOptions, Direction),
    Flow(FlowOptions, Direction),
    Analysis(Box<Analysis>),
    /// What must be known of each frame to split a video for an analysis.
    Survey(Option<Region>),
    /// Frames, which may be filtered, and may go to a file.
    Frames(Option<Filtering>, Option<Destination>),
}

#[derive(Clone)]
pub struct Analysis {
    pub options: AnalysisOptions,
    /// There is none if only shots are wanted.
    pub search: Option<MotionOptions>,
    pub flow: Option<FlowOptions>,
    pub has_heatmap: bool,
}

#[derive(Clone)]
pub enum Filtering {
    Denoise(DenoiseOptions),
    Interpolate(InterpolateOptions),
    Stabilize(StabilizeOptions),
}

impl From<Filtering> for filter::Job {
    fn from(filtering: Filtering) -> Self {
        match filtering {
            Filtering::Denoise(options) => options.into(),
            Filtering::Interpolate(options) => options.into(),
            Filtering::Stabilize(options) => options.into(),
        }
    }
}

#[derive(Clone)]
pub struct Destination {
    pub path: PathBuf,
    codec: Option<String>,
    quality: Option<f64>,
}

impl Destination {
    fn take(keywords: &mut Keywords<'_>) -> PyResult<Option<Self>> {
        let Some(path) = keywords.object("_output") else { return Ok(None) };
        let (codec, quality) = (keywords.take("codec")?, keywords.take("quality")?);
        if let Some(wrong) = quality.filter(|quality| !(0.0..=63.0).contains(quality)) {
            let message = format!("quality must be from 0, the best, to 63, not {wrong}");
            return Err(PyValueError::new_err(message));
        }
        Ok(Some(Self { path: path.extract()?, codec, quality }))
    }

    /// Adds the codec and the quality.
    pub fn options(&self, options: WriteOptions) -> WriteOptions {
        let options = self.codec.iter().fold(options, WriteOptions::with_codec);
        self.quality.iter().fold(options, |options, &quality| options.with_quality(quality as f32))
    }
}

impl Job {
    /// `name` is that of the call in Python.
    pub fn take(name: &str, keywords: &mut Keywords<'_>) -> PyResult<Self> {
        let filtering = match name {
            "motion_stream" => {
                let direction = options::direction(keywords, Direction::Backward)?;
                return Ok(Self::Motion(options::motion(keywords, Search::Pyramid)?, direction));
            }
            "flow_stream" => {
                let direction = options::direction(keywords, Direction::Forward)?;
                return Ok(Self::Flow(options::flow(keywords)?, direction));
            }
            "analyze" => return Ok(Self::Analysis(Box::new(Analysis::of_pairs(keywords)?))),
            "shots" => return Ok(Self::Analysis(Box::new(Analysis::of_shots(keywords)?))),
            "survey" => return Ok(Self::Survey(keywords.take("region")?)),
            "denoise" => Some(Filtering::Denoise(options::denoise(keywords)?)),
            "interpolate" => Some(Filtering::Interpolate(options::interpolate(keywords)?)),
            "stabilize" => Some(Filtering::Stabilize(options::stabilize(keywords)?)),
            _ => None,
        };
        Ok(Self::Frames(filtering, Destination::take(keywords)?))
    }

    /// About how long a frame takes for each pixel on one core.
    pub fn nanoseconds(&self) -> f64 {
        match self {
            Self::Motion(options, _) => motion::nanoseconds(options),
            Self::Flow(options, _) => flow::nanoseconds(options),
            Self::Analysis(analysis) => {
                let search = analysis.search.as_ref().map_or(1.0, motion::nanoseconds);
                search + analysis.flow.as_ref().map_or(0.0, flow::nanoseconds)
            }
            Self::Frames(Some(_), _) => 200.0,
            _ => 20.0,
        }
    }
}

impl Analysis {
    fn of_pairs(keywords: &mut Keywords<'_>) -> PyResult<Self> {
        let search = options::motion(keywords, Search::Pyramid)?;
        let options = AnalysisOptions::new().with_shots(false).with_fields(true);
        Ok(Self {
            options: keywords
                .set(options, "_levels", AnalysisOptions::with_levels)?
                .with_search(search.clone()),
            search: Some(search),
            flow: options::flow_of_analysis(keywords)?,
            has_heatmap: keywords.flag("heatmap")?,
        })
    }

    fn of_shots(keywords: &mut Keywords<'_>) -> PyResult<Self> {
        let search = keywords.set(MotionOptions::new(), "region", MotionOptions::with_region)?;
        search.validate().or_raise(keywords.py)?;
        let seconds = keywords.take("min_length")?.unwrap_or(0.0);
        if !(0.0..f64::INFINITY).contains(&seconds) {
            let message = format!("min_length must be seconds from 0, not {seconds}");
            return Err(PyValueError::new_err(message));
        }
        let options = AnalysisOptions::new().with_pairs(false).with_search(search);
        Ok(Self {
            options: options.with_min_length(seconds),
            search: None,
            flow: None,
            has_heatmap: false,
        })
    }
}
