//! The work that is timed.

use macroblock::frame::Ratio;
use macroblock::jpeg::{DecodeOptions, JpegStreamOptions};
use macroblock::{
    Coefficients, DevicePlanes, Engine, Flow, FlowOptions, Frame, MotionField, MotionOptions, Pair,
    PlaneBuf, Stream, StreamOptions, filter,
};

use super::workload::Workload;
use crate::failure::{Failure, Outcome};

const FRAME_RATE: Ratio = Ratio::new(25, 1).unwrap();

/// What an operation made of the first frame or pair.
#[derive(PartialEq)]
pub enum Answer {
    Field(MotionField),
    Flow(Flow),
    Frames(Vec<Frame>),
    Bytes(Vec<u8>),
}

/// Works through one batch of frames.
pub type Round<'a> = Box<dyn FnMut() -> macroblock::Result<()> + 'a>;
pub type Started<'a> = Outcome<(Answer, Round<'a>)>;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub engine: &'a Engine,
    pub workload: &'a Workload,
    pub batch: usize,
}

impl<'a> Job<'a> {
    /// The frames of a batch of pairs, on the device.
    fn resident_frames(self) -> Outcome<DevicePlanes> {
        let (width, height) = self.workload.size();
        let mut frames = self.engine.device_planes(width, height, self.batch + 1)?;
        (0..=self.batch).try_for_each(|slot| frames.upload(slot, &self.workload.luma(slot)))?;
        Ok(frames)
    }

    pub fn resident_search(self, options: &MotionOptions) -> Started<'a> {
        let (Self { engine, workload, batch }, frames) = (self, self.resident_frames()?);
        let pairs: Vec<_> = (0..batch).map(|slot| Pair::new(slot + 1, slot, slot)).collect();
        let mut search = engine.motion_search(workload.format, options, batch + 1, batch)?;
        search.run(&frames, &pairs)?;
        let answer = Answer::Field(search.field(0)?);
        engine.finish()?;
        Ok((answer, Box::new(move || search.run(&frames, &pairs).and_then(|()| engine.finish()))))
    }

    pub fn resident_flow(self) -> Started<'a> {
        let (Self { engine, workload, batch }, frames) = (self, self.resident_frames()?);
        let pairs: Vec<_> = (0..batch).map(|slot| Pair::new(slot, slot + 1, slot)).collect();
        let mut search = engine.flow_search(workload.format, &FlowOptions::new(), batch)?;
        search.run(&frames, &pairs)?;
        let answer = Answer::Flow(search.flow(0)?);
        engine.finish()?;
        Ok((answer, Box::new(move || search.run(&frames, &pairs).and_then(|()| engine.finish()))))
    }

    /// A device that gets one frame in a round must also finish it there.
    fn pacing(self) -> StreamOptions {
        if self.batch == 1 { StreamOptions::new().with_delay(0) } else { StreamOptions::new() }
    }

    pub fn streamed_search(self, options: &MotionOptions) -> Started<'a> {
        let stream = self.engine.motion_stream(self.workload.format, options, &self.pacing())?;
        self.streamed(stream, |pair| Answer::Field(pair.field.clone()))
    }

    pub fn streamed_flow(self) -> Started<'a> {
        let (format, options) = (self.workload.format, FlowOptions::new());
        let stream = self.engine.flow_stream(format, &options, &self.pacing())?;
        self.streamed(stream, |pair| Answer::Flow(pair.flow.clone()))
    }

    /// The stream stays full from round to round: each adds and takes as many frames.
    fn streamed<R: 'static>(self, mut stream: Stream<R>, answer: fn(&R) -> Answer) -> Started<'a> {
        let (Self { workload, batch, .. }, mut time) = (self, 0);
        let answer = loop {
            stream.push(&workload.luma(time))?;
            time += 1;
            if let Some(result) = stream.pull()? {
                break answer(result);
            }
        };
        let step = move || {
            stream.push(&workload.luma(time))?;
            time += 1;
            stream.pull().map(drop)
        };
        Ok((answer, repeated(batch, step)))
    }

    fn filter(self, job: &filter::Job) -> macroblock::Result<filter::Filter> {
        self.engine.filter(
            *self.workload.frame(0).layout(),
            FRAME_RATE,
            job.clone(),
            &self.pacing(),
        )
    }

    /// What a filter makes of a clip of two frames.
    pub fn filtered(self, job: &filter::Job) -> Outcome<Answer> {
        let (mut filter, mut frames) = (self.filter(job)?, Vec::new());
        for time in 0..2 {
            filter.push(self.workload.frame(time))?;
            while let Some(frame) = filter.pull()? {
                frames.push(frame.clone());
            }
        }
        while let Some(frame) = filter.drain()? {
            frames.push(frame.clone());
        }
        Ok(Answer::Frames(frames))
    }

    /// The filter stays full from round to round.
    pub fn streamed_filter(self, job: &filter::Job) -> Started<'a> {
        let (answer, mut filter, mut time) = (self.filtered(job)?, self.filter(job)?, 0);
        let mut has_output = move || -> macroblock::Result<bool> {
            filter.push(self.workload.frame(time))?;
            time += 1;
            let has_output = filter.pull()?.is_some();
            while filter.pull()?.is_some() {}
            Ok(has_output)
        };
        while !has_output()? {}
        Ok((answer, repeated(self.batch, move || has_output().map(drop))))
    }

    fn coefficients(self) -> Outcome<Coefficients<'a>> {
        self.workload
            .coefficients
            .components()
            .next()
            .ok_or_else(|| Failure::new("there is no luma"))
    }

    pub fn resident_idct(self) -> Started<'a> {
        let (Self { engine, batch, .. }, blocks) = (self, self.coefficients()?);
        let mut input = engine.device_planes(blocks.plane().width(), blocks.rows(), batch)?;
        (0..batch).try_for_each(|slot| input.upload(slot, &blocks.plane()))?;
        let mut output = engine.device_planes(8 * blocks.columns(), 8 * blocks.rows(), batch)?;
        input.idct(blocks.quant_table(), &mut output)?;
        let answer = first_plane(&output)?;
        Ok((
            answer,
            Box::new(move || {
                input.idct(blocks.quant_table(), &mut output).and_then(|()| engine.finish())
            }),
        ))
    }

    pub fn host_idct(self) -> Started<'a> {
        let (Self { engine, batch, .. }, blocks) = (self, self.coefficients()?);
        let mut output = PlaneBuf::new(8 * blocks.columns(), 8 * blocks.rows())?;
        engine.idct(&blocks, &mut output.as_plane_mut())?;
        let answer = Answer::Bytes(output.data().to_vec());
        Ok((answer, repeated(batch, move || engine.idct(&blocks, &mut output.as_plane_mut()))))
    }

    pub fn resident_jpeg(self) -> Started<'a> {
        let Self { engine, workload, batch } = self;
        let (width, height) = workload.size();
        let mut output = engine.device_planes(3 * width, height, batch)?;
        let decode = move |output: &mut DevicePlanes| {
            let files = (0..batch).map(|time| workload.jpeg(time));
            let reports = engine.decode_jpeg_resident(files, &DecodeOptions::new(), output, 0)?;
            reports.into_iter().try_for_each(|report| report.map(drop))?;
            engine.finish()
        };
        decode(&mut output)?;
        Ok((first_plane(&output)?, Box::new(move || decode(&mut output))))
    }

    pub fn streamed_jpeg(self) -> Started<'a> {
        let Self { engine, workload, batch } = self;
        let usual = JpegStreamOptions::new();
        let options = if batch == 1 { usual.with_delay(0) } else { usual };
        let (mut stream, mut time) = (engine.jpeg_stream(&DecodeOptions::new(), &options)?, 0);
        let answer = loop {
            stream.push(workload.jpeg(time))?;
            time += 1;
            if let Some(image) = stream.pull()? {
                break Answer::Bytes(image.data().to_vec());
            }
        };
        let step = move || {
            stream.push(workload.jpeg(time))?;
            time += 1;
            stream.pull().map(drop)
        };
        Ok((answer, repeated(batch, step)))
    }
}

fn repeated<'a>(times: usize, mut step: impl FnMut() -> macroblock::Result<()> + 'a) -> Round<'a> {
    Box::new(move || (0..times).try_for_each(|_| step()))
}

fn first_plane(planes: &DevicePlanes) -> Outcome<Answer> {
    let mut copy = PlaneBuf::new(planes.width(), planes.height())?;
    planes.download(0, &mut copy.as_plane_mut())?;
    Ok(Answer::Bytes(copy.into_vec()))
}
