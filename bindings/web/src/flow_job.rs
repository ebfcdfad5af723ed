//! A search for flow that is kept from call to call.

use macroblock::{Engine, Flow, FlowOptions, FlowSearch, FrameFormat, Pair, Result};

use crate::luma::{Frames, Sources};

pub(crate) struct FlowJob {
    pub(crate) request: (FrameFormat, FlowOptions),
    frames: Frames,
    pub(crate) search: FlowSearch,
    pub(crate) flow: Flow,
}

impl FlowJob {
    pub(crate) fn open(engine: &Engine, request: (FrameFormat, FlowOptions)) -> Result<Self> {
        Ok(Self {
            search: engine.flow_search(request.0, &request.1, 1)?,
            frames: Frames::new(engine, request.0)?,
            flow: Flow::default(),
            request,
        })
    }

    pub(crate) fn start(&mut self, sources: &Sources) -> Result<()> {
        self.frames.upload(sources)?;
        match &self.frames {
            Frames::Bytes(planes, _) => self.search.run(planes, &[Pair::new(0, 1, 0)]),
            Frames::Deep(planes, _) => self.search.run(planes, &[Pair::new(0, 1, 0)]),
        }
    }
}
