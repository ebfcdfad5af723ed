//! Cuts, shots, camera motion and activity.

use std::collections::VecDeque;

use macroblock::analysis::{
    Analyzer, CameraMotion, CameraPath, CutDetector, Findings, PairAnalysis, Shot,
};
use macroblock::frame::{FrameLayout, Ratio};
use macroblock::{
    Direction, Frame, FrameFormat, Metric, PairFlow, Region, Result, Sample, StreamOptions,
};
use pyo3::prelude::*;

use super::job::Analysis;
use super::pairs::Pairs;
use super::{Item, Stage, fact, item};
use crate::arrays::Array;
use crate::engine::Open;
use crate::errors::invalid;
use crate::field::Field;
use crate::flow::FlowArrays;
use crate::image::{Image, by_sample};
use crate::motion::{Camera, camera_tuple};
use crate::pictures::picture_array;

type Flows = Pairs<PairFlow, Box<dyn Fn(&PairFlow) -> Result<FlowArrays> + Send>>;

pub struct Analyzing {
    analyzer: Analyzer,
    flows: Option<Flows>,
    /// What has been found and not given out. A pair waits here for its flow.
    pairs: VecDeque<PairAnalysis>,
    shots: VecDeque<Shot>,
    metric: Metric,
    rate: Ratio,
    owes_heatmap: bool,
    is_finished: bool,
    spare: Option<Frame>,
}

impl Analyzing {
    pub fn new(
        open: &Open,
        job: Analysis,
        (format, rate): (FrameFormat, Ratio),
        stream: &StreamOptions,
    ) -> Result<Self> {
        let (mut options, mut flows) = (job.options, None);
        match job.flow {
            // The analysis then answers at once, so that only its small results ever wait.
            Some(flow) => {
                let (stream, own) = (open.engine.flow_stream(format, &flow, stream)?, open.clone());
                let convert = move |pair: &PairFlow| FlowArrays::of(&own, &pair.flow);
                flows = Some(Flows::new(stream, Direction::Forward, Box::new(convert)));
            }
            None => options = options.with_stream(stream.clone()),
        }
        Ok(Self {
            analyzer: Analyzer::new(&open.engine, &options),
            flows,
            pairs: VecDeque::new(),
            shots: VecDeque::new(),
            metric: job.search.map_or(Metric::Sad, |search| search.metric()),
            rate,
            owes_heatmap: job.has_heatmap,
            is_finished: false,
            spare: None,
        })
    }

    fn keep(&mut self, found: Findings) {
        self.pairs.extend(found.pairs);
        self.shots.extend(found.shots);
    }

    fn next_pair(&mut self, has_ended: bool) -> Result<Option<Item>> {
        let flow = match &mut self.flows {
            Some(flows) => match flows.next(has_ended)? {
                Some((_, flow)) => Some(flow),
                None => return Ok(None),
            },
            None => None,
        };
        let Some(pair) = self.pairs.pop_front() else { return Ok(None) };
        let PairAnalysis { frame, time, damaged, cut, camera, activity, field, .. } = pair;
        let boxes =
            Vec::from_iter(activity.boxes.iter().map(|it| (it.x, it.y, it.width, it.height)));
        let (camera, field) = (camera_tuple(&camera), field.map(|it| Field::of(it, self.metric)));
        Ok(Some(item((frame, time, damaged, cut, camera, activity.moving, boxes, field, flow))))
    }

    fn next_shot(&mut self) -> Option<Item> {
        let Shot { first, last, start, end, transition, .. } = self.shots.pop_front()?;
        // The frames of a video show how long they last, but a lone one does not.
        let end = if end > start { end } else { start + self.rate.inverse().to_f64() };
        Some(item((first, last, start, end, transition.to_string())))
    }

    fn heatmap(&self) -> Result<Option<Item>> {
        let Some(map) = self.analyzer.heatmap() else { return Ok(None) };
        let places = (0..map.height()).flat_map(|y| (0..map.width()).map(move |x| (x, y)));
        let shares =
            Array(places.map(|(x, y)| map.at(x, y)).collect(), vec![map.height(), map.width()]);
        Ok(Some(fact("heatmap", (shares, picture_array(&map.paint()?)))))
    }
}

impl Stage for Analyzing {
    fn push(&mut self, frame: &mut Frame) -> Result<()> {
        self.flows.iter_mut().try_for_each(|flows| flows.push_frame(frame))?;
        self.analyzer.push_swapping(frame).map(|found| self.keep(found))
    }

    fn push_image(&mut self, image: &Image, place: (u64, f64)) -> Result<()> {
        let mut frame = image.luma_frame(self.spare.take())?;
        (frame.number, frame.time) = place;
        self.push(&mut frame).map(|()| self.spare = Some(frame))
    }

    fn pull(&mut self, has_ended: bool) -> Result<Option<Item>> {
        if has_ended && !std::mem::replace(&mut self.is_finished, true) {
            self.analyzer.finish().map(|found| self.keep(found))?;
        }
        match self.next_pair(has_ended)?.or_else(|| self.next_shot()) {
            None if has_ended && std::mem::take(&mut self.owes_heatmap) => self.heatmap(),
            found => Ok(found),
        }
    }
}

/// Gives each frame's number, its time, whether it is a cut, and the levels so far. A frame that is
/// damaged or unlike the first is an error, since a piece that began there would see another video.
pub struct Survey {
    detector: CutDetector,
    layout: FrameLayout,
    region: Option<Region>,
    latest: Option<Item>,
}

impl Survey {
    pub fn new(layout: FrameLayout, region: Option<Region>) -> Self {
        Self { detector: CutDetector::new(), layout, region, latest: None }
    }
}

impl Stage for Survey {
    fn push(&mut self, frame: &mut Frame) -> Result<()> {
        fn judge<T: Sample>(survey: &mut Survey, frame: &Frame) -> Result<bool> {
            let luma = frame.plane::<T>(0)?;
            let part = survey.region.unwrap_or(Region::new(0, 0, luma.width(), luma.height()));
            survey.detector.push(&luma.crop(part.x, part.y, part.width, part.height)?)
        }
        if frame.damaged || *frame.layout() != self.layout {
            return Err(invalid(format!("frame {} is damaged, or unlike the first", frame.number)));
        }
        let is_cut = by_sample!(frame.format(), judge(self, frame))?;
        self.latest = Some(item((frame.number, frame.time, is_cut, self.detector.levels())));
        Ok(())
    }

    fn push_image(&mut self, _: &Image, _: (u64, f64)) -> Result<()> {
        Err(invalid("only a file can be split"))
    }

    fn pull(&mut self, _: bool) -> Result<Option<Item>> {
        Ok(self.latest.take())
    }
}

fn camera_of((dx, dy, rotation, scale, confidence, aspect): Camera) -> CameraMotion {
    let mut camera = CameraMotion::new(dx, dy, rotation, scale).with_aspect(aspect);
    camera.confidence = confidence;
    camera
}

#[pyfunction]
pub fn camera_matrix(camera: Camera, width: usize, height: usize) -> [[f64; 3]; 2] {
    camera_of(camera).matrix(width, height)
}

/// The travel and the shake.
#[pyfunction]
pub fn camera_path(cameras: Vec<Camera>) -> (Camera, f64) {
    let mut path = CameraPath::new();
    cameras.into_iter().for_each(|camera| path.add(&camera_of(camera)));
    (camera_tuple(&path.travel()), path.shake())
}
