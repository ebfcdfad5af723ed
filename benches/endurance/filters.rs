//! A flow stream and the three filters, on small frames that repeat.

use macroblock::filter::{DenoiseOptions, Filter, InterpolateOptions, Job, StabilizeOptions};
use macroblock::frame::{Channels, FrameLayout, Ratio};
use macroblock::{
    BackendKind, Engine, Flow, FlowOptions, FlowStream, Frame, FrameFormat, Result, StreamOptions,
    Subsampling,
};
use macroblock_testkit::landscape;

/// The frames repeat after so many, which divides no ring's length.
const PERIOD: usize = 7;
const WIDTH: usize = 32;

pub struct Filters {
    frames: Vec<Frame>,
    /// What `scalar` finds from each frame to the next.
    expected: Vec<Flow>,
    flow: FlowStream,
    /// Each with the number of frames that it has given.
    filters: Vec<(Filter, u64)>,
    pushed: usize,
    flows: usize,
}

impl Filters {
    pub fn open(engine: &Engine) -> Result<Self> {
        let format = FrameFormat::new(WIDTH, 16, 8)?;
        let layout = FrameLayout::new(format, Channels::YCbCr(Subsampling::Chroma420));
        let mut frames = vec![Frame::new(layout)?; PERIOD];
        for (time, frame) in (0..).zip(&mut frames) {
            for (at, sample) in (0..).zip(frame.plane_mut::<u8>(0)?.data_mut()) {
                *sample = landscape(at % WIDTH as i32 * 8 + time * time, at / WIDTH as i32 * 8);
            }
        }
        let (scalar, options) =
            (Engine::builder().require(BackendKind::Scalar).build()?, FlowOptions::new());
        let luma = |time: usize| frames[time % PERIOD].plane::<u8>(0);
        let expected =
            (0..PERIOD).map(|time| scalar.flow(&luma(time)?, &luma(time + 1)?, &options));
        let expected = expected.collect::<Result<_>>()?;

        let (rate, pacing) = (Ratio::new(25, 1).unwrap(), StreamOptions::new());
        let jobs: [Job; 3] = [
            DenoiseOptions::new().into(),
            InterpolateOptions::new().into(),
            StabilizeOptions::new().into(),
        ];
        let filters =
            jobs.into_iter().map(|job| Ok((engine.filter(layout, rate, job, &pacing)?, 0)));
        let filters = filters.collect::<Result<_>>()?;
        let flow = engine.flow_stream(format, &options, &pacing)?;
        Ok(Self { frames, expected, flow, filters, pushed: 0, flows: 0 })
    }

    /// Sends `count` more frames through each.
    pub fn run(&mut self, count: usize) -> Result<()> {
        for time in self.pushed..self.pushed + count {
            let frame = &mut self.frames[time % PERIOD];
            frame.number = time as u64;
            self.flow.push(&frame.plane::<u8>(0)?)?;
            while let Some(pair) = self.flow.pull()? {
                assert!(pair.flow == self.expected[self.flows % PERIOD], "pair {}", self.flows);
                self.flows += 1;
            }
            for (filter, given) in &mut self.filters {
                filter.push(frame)?;
                while let Some(made) = filter.pull()? {
                    assert_eq!(made.number, *given);
                    *given += 1;
                }
            }
        }
        self.pushed += count;
        let least = self.filters.iter().map(|it| it.1 as usize).fold(self.flows, usize::min);
        assert!(least + 200 > self.pushed, "only {least} of {} frames came out", self.pushed);
        Ok(())
    }
}
