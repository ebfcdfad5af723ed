//! `macroblock bench`.

mod report;
mod rounds;
mod workload;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use macroblock::{BackendKind, DeviceInfo, DeviceType, Engine};

use self::rounds::{Answer, Mode, Operation, Round};
use self::workload::Workload;
use crate::console::Progress;
use crate::engine::EngineArgs;
use crate::failure::{Failure, Outcome};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  macroblock bench
  macroblock bench clip.mp4 --threads 1
  macroblock bench --backend opencl --json";

/// How long each figure is measured for.
const MEASURING: Duration = Duration::from_millis(400);
/// A device that would take longer over a whole frame is measured on a part of it.
const SLOWEST_FRAME: Duration = Duration::from_millis(250);
/// Nothing more is started after this, so that a run ends within a minute.
const DEADLINE: Duration = Duration::from_secs(48);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A video whose first frames are used [default: a generated 1080p scene]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    input: Option<PathBuf>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

/// What was measured on one device.
struct Measured {
    device: DeviceInfo,
    start_up: Option<Duration>,
    /// For each of [`Operation::ALL`].
    results: Vec<Result<Rates, Missing>>,
}

/// Frames of `size` a second, in each of [`Mode::ALL`].
struct Rates {
    size: (usize, usize),
    frames_a_second: [f64; 2],
}

enum Missing {
    OutOfTime,
    Failed(String),
}

/// Frames, and what each operation must make of the first.
struct Task {
    workload: Workload,
    expected: Vec<Answer>,
}

impl Task {
    fn new(workload: Workload, judge: BackendKind) -> Outcome<Self> {
        let judge = Engine::builder().require(judge).build()?;
        let answer =
            |operation: Operation| Ok(operation.start(Mode::HostToHost, &judge, &workload, 1)?.0);
        let expected = Operation::ALL.into_iter().map(answer).collect::<Outcome<_>>()?;
        Ok(Self { workload, expected })
    }

    /// Runs one round, and hands it over only if its result was right.
    fn checked<'a>(
        &'a self,
        operation: Operation,
        mode: Mode,
        engine: &'a Engine,
        batch: usize,
    ) -> Outcome<Round<'a>> {
        let (answer, round) = operation.start(mode, engine, &self.workload, batch)?;
        if answer != self.expected[operation as usize] {
            return Err(Failure::new("the result is wrong: run `macroblock verify`"));
        }
        Ok(round)
    }
}

pub fn run(args: &Args, engine_args: &EngineArgs) -> Outcome {
    let started = Instant::now();
    let mut output = Output::create("-".as_ref(), args.input.as_deref().as_slice())?;
    let [whole, part] = Workload::whole_and_part(args.input.as_deref())?;
    // `scalar` would take minutes over whole frames. It vouches for `cpu` on the part.
    let (whole, part) =
        (Task::new(whole, BackendKind::Cpu)?, Task::new(part, BackendKind::Scalar)?);
    let mut devices = engine_args.try_each()?;
    // If time runs out, it does so on the devices that nobody picks for speed.
    devices.sort_by_key(|(device, _)| {
        (device.device_type == DeviceType::Software, device.backend == BackendKind::Scalar)
    });

    let progress =
        Progress::counting("measurements", Some((devices.len() * Operation::ALL.len()) as u64));
    let in_time = || started.elapsed() < DEADLINE;
    let mut measured = Vec::new();
    for (device, engine) in devices {
        let result = |operation| {
            progress.advance();
            let engine = engine.as_ref().map_err(|error| Missing::Failed(error.to_string()))?;
            let rates = in_time().then(|| measure(operation, engine, &whole, &part));
            rates.ok_or(Missing::OutOfTime)?.map_err(|failure| Missing::Failed(failure.to_string()))
        };
        let results = Operation::ALL.map(result).into();
        let start_up = (engine.is_ok() && in_time()).then(|| time_start_up(&device)).flatten();
        measured.push(Measured { device, start_up, results });
    }
    drop(progress);

    let report = if args.json { report::json } else { report::table };
    output.write_all(report(&whole.workload, &measured).as_bytes())?;
    output.finish()?;
    let has_failed =
        |device: &&Measured| device.results.iter().any(|r| matches!(r, Err(Missing::Failed(_))));
    match measured.iter().find(has_failed) {
        Some(Measured { device, .. }) => {
            Err(Failure::new(format!("a benchmark failed on {device}")))
        }
        None => Ok(()),
    }
}

fn measure(operation: Operation, engine: &Engine, whole: &Task, part: &Task) -> Outcome<Rates> {
    let mut trial = part.checked(operation, Mode::Resident, engine, 1)?;
    let started = Instant::now();
    trial()?;
    let frame = started.elapsed().mul_f64(whole.workload.area() / part.workload.area());
    // A GPU needs many frames in flight, and the host enough for its threads.
    let most = match engine.device().device_type {
        DeviceType::Cpu | DeviceType::Software => 16,
        _ => 64,
    };
    let most = most.min(whole.workload.most_in_memory());
    let (task, batch) = match SLOWEST_FRAME.div_duration_f64(frame) as usize {
        0 => (part, 1),
        affordable => (whole, affordable.min(most)),
    };
    let mut frames_a_second = [0.0; 2];
    for (rate, mode) in frames_a_second.iter_mut().zip(Mode::ALL) {
        let mut round = task.checked(operation, mode, engine, batch)?;
        let (started, mut frames) = (Instant::now(), 0);
        while started.elapsed() < MEASURING {
            round()?;
            frames += batch;
        }
        *rate = frames as f64 / started.elapsed().as_secs_f64();
    }
    Ok(Rates { size: task.workload.size(), frames_a_second })
}

/// How long a new process takes to search one tiny pair. In this one the drivers are loaded.
fn time_start_up(device: &DeviceInfo) -> Option<Duration> {
    let mut command = Command::new(std::env::current_exe().ok()?);
    command.args(["motion", "-", "-o", "-", "--format", "csv", "--backend", device.backend.name()]);
    if !matches!(device.backend, BackendKind::Scalar | BackendKind::Cpu) {
        command.arg(format!("--device={}", device.name));
    }
    let started = Instant::now();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    let image = [b"P5 32 32 255 ", &[0; 32 * 32][..]].concat();
    // If this fails, so does the child.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(&image.repeat(2)));
    child.wait().ok()?.success().then(|| started.elapsed())
}
