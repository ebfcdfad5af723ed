//! What is measured.

use macroblock::filter::{self, DenoiseOptions, InterpolateOptions, StabilizeOptions};
use macroblock::{Engine, MotionOptions, Search};

use super::rounds::{Answer, Job, Started};
use super::workload::Workload;
use crate::failure::Outcome;

#[derive(Clone, Copy)]
pub enum Operation {
    DefaultSearch,
    ExhaustiveSearch,
    Idct,
    Jpeg,
    Flow,
    Interpolate,
    Denoise,
    Stabilize,
}

#[derive(Clone, Copy)]
pub enum Mode {
    /// The results stay on the device, and all input but JPEG files is there already.
    Resident,
    HostToHost,
}

impl Operation {
    pub const ALL: [Self; 8] = [
        Self::DefaultSearch,
        Self::ExhaustiveSearch,
        Self::Idct,
        Self::Jpeg,
        Self::Flow,
        Self::Interpolate,
        Self::Denoise,
        Self::Stabilize,
    ];

    /// A name for programs, and a description.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::DefaultSearch => ("default-search", "default search, 16x16, quarter pixel"),
            Self::ExhaustiveSearch => ("exhaustive-search", "exhaustive search, 16x16, range 16"),
            Self::Idct => ("idct", "IDCT of luma"),
            Self::Jpeg => ("jpeg", "JPEG 4:2:0 to RGB"),
            Self::Flow => ("flow", "dense flow"),
            Self::Interpolate => ("interpolate", "interpolate 4:2:0, new frames"),
            Self::Denoise => ("denoise", "denoise 4:2:0"),
            Self::Stabilize => ("stabilize", "stabilize 4:2:0"),
        }
    }

    fn filter(self) -> Option<filter::Job> {
        match self {
            Self::Interpolate => Some(InterpolateOptions::new().into()),
            Self::Denoise => Some(DenoiseOptions::new().into()),
            Self::Stabilize => Some(StabilizeOptions::new().into()),
            _ => None,
        }
    }

    /// A filter takes and gives only frames on the host.
    pub fn modes(self) -> &'static [Mode] {
        if self.filter().is_some() {
            &[Mode::HostToHost]
        } else {
            &[Mode::Resident, Mode::HostToHost]
        }
    }

    /// What [`start`](Self::start) must give.
    pub fn answer(self, engine: &Engine, workload: &Workload) -> Outcome<Answer> {
        match self.filter() {
            Some(filter) => Job { engine, workload, batch: 1 }.filtered(&filter),
            None => Ok(self.start(Mode::HostToHost, engine, workload, 1)?.0),
        }
    }

    /// Sets the work up, and does enough of it to give an answer and to be warm.
    pub fn start<'a>(
        self,
        mode: Mode,
        engine: &'a Engine,
        workload: &'a Workload,
        batch: usize,
    ) -> Started<'a> {
        let job = Job { engine, workload, batch };
        if let Some(filter) = self.filter() {
            return job.streamed_filter(&filter);
        }
        let search = match self {
            Self::ExhaustiveSearch => MotionOptions::new().with_search(Search::Exhaustive),
            _ => MotionOptions::new(),
        };
        match (self, mode) {
            (Self::Idct, Mode::Resident) => job.resident_idct(),
            (Self::Idct, Mode::HostToHost) => job.host_idct(),
            (Self::Jpeg, Mode::Resident) => job.resident_jpeg(),
            (Self::Jpeg, Mode::HostToHost) => job.streamed_jpeg(),
            (Self::Flow, Mode::Resident) => job.resident_flow(),
            (Self::Flow, Mode::HostToHost) => job.streamed_flow(),
            (_, Mode::Resident) => job.resident_search(&search),
            (_, Mode::HostToHost) => job.streamed_search(&search),
        }
    }
}
