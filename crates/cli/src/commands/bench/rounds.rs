//! The work that is timed.

use macroblock::jpeg::{DecodeOptions, JpegStreamOptions};
use macroblock::{
    Coefficients, DevicePlanes, Engine, MotionField, MotionOptions, Pair, PlaneBuf, Search,
    StreamOptions,
};

use super::workload::Workload;
use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy)]
pub enum Operation {
    DefaultSearch,
    ExhaustiveSearch,
    Idct,
    Jpeg,
}

#[derive(Clone, Copy)]
pub enum Mode {
    /// The results stay on the device, and all input but JPEG files is there already.
    Resident,
    HostToHost,
}

impl Mode {
    pub const ALL: [Self; 2] = [Self::Resident, Self::HostToHost];
}

/// What an operation made of the first frame or pair.
#[derive(PartialEq)]
pub enum Answer {
    Field(MotionField),
    Bytes(Vec<u8>),
}

/// Works through one batch of frames.
pub type Round<'a> = Box<dyn FnMut() -> macroblock::Result<()> + 'a>;
type Started<'a> = Outcome<(Answer, Round<'a>)>;

impl Operation {
    pub const ALL: [Self; 4] =
        [Self::DefaultSearch, Self::ExhaustiveSearch, Self::Idct, Self::Jpeg];

    /// A name for programs, and a description.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::DefaultSearch => ("default-search", "default search, 16x16, quarter pixel"),
            Self::ExhaustiveSearch => ("exhaustive-search", "exhaustive search, 16x16, range 16"),
            Self::Idct => ("idct", "IDCT of luma"),
            Self::Jpeg => ("jpeg", "JPEG 4:2:0 to RGB"),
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
        let (job, default) = (Job { engine, workload, batch }, MotionOptions::new());
        let exhaustive = MotionOptions::new().with_search(Search::Exhaustive);
        match (self, mode) {
            (Self::DefaultSearch, Mode::Resident) => job.resident_search(&default),
            (Self::DefaultSearch, Mode::HostToHost) => job.streamed_search(&default),
            (Self::ExhaustiveSearch, Mode::Resident) => job.resident_search(&exhaustive),
            (Self::ExhaustiveSearch, Mode::HostToHost) => job.streamed_search(&exhaustive),
            (Self::Idct, Mode::Resident) => job.resident_idct(),
            (Self::Idct, Mode::HostToHost) => job.host_idct(),
            (Self::Jpeg, Mode::Resident) => job.resident_jpeg(),
            (Self::Jpeg, Mode::HostToHost) => job.streamed_jpeg(),
        }
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    engine: &'a Engine,
    workload: &'a Workload,
    batch: usize,
}

impl<'a> Job<'a> {
    fn resident_search(self, options: &MotionOptions) -> Started<'a> {
        let Self { engine, workload, batch } = self;
        let (width, height) = workload.size();
        let mut frames = engine.device_planes(width, height, batch + 1)?;
        (0..=batch).try_for_each(|slot| frames.upload(slot, &workload.luma(slot)))?;
        let pairs: Vec<_> = (0..batch).map(|slot| Pair::new(slot + 1, slot, slot)).collect();
        let mut search = engine.motion_search(workload.format, options, batch + 1, batch)?;
        search.run(&frames, &pairs)?;
        let answer = Answer::Field(search.field(0)?);
        engine.finish()?;
        Ok((answer, Box::new(move || search.run(&frames, &pairs).and_then(|()| engine.finish()))))
    }

    /// The stream stays full from round to round: each adds and takes as many frames.
    fn streamed_search(self, options: &MotionOptions) -> Started<'a> {
        let Self { engine, workload, batch } = self;
        let pacing =
            if batch == 1 { StreamOptions::new().with_delay(0) } else { StreamOptions::new() };
        let (mut stream, mut time) = (engine.motion_stream(workload.format, options, &pacing)?, 0);
        let answer = loop {
            stream.push(&workload.luma(time))?;
            time += 1;
            if let Some(pair) = stream.pull()? {
                break Answer::Field(pair.field.clone());
            }
        };
        let step = move || {
            stream.push(&workload.luma(time))?;
            time += 1;
            stream.pull().map(drop)
        };
        Ok((answer, repeated(batch, step)))
    }

    fn coefficients(self) -> Outcome<Coefficients<'a>> {
        self.workload
            .coefficients
            .components()
            .next()
            .ok_or_else(|| Failure::new("there is no luma"))
    }

    fn resident_idct(self) -> Started<'a> {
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

    fn host_idct(self) -> Started<'a> {
        let (Self { engine, batch, .. }, blocks) = (self, self.coefficients()?);
        let mut output = PlaneBuf::new(8 * blocks.columns(), 8 * blocks.rows())?;
        engine.idct(&blocks, &mut output.as_plane_mut())?;
        let answer = Answer::Bytes(output.data().to_vec());
        Ok((answer, repeated(batch, move || engine.idct(&blocks, &mut output.as_plane_mut()))))
    }

    fn resident_jpeg(self) -> Started<'a> {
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

    fn streamed_jpeg(self) -> Started<'a> {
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
