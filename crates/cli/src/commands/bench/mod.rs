//! `macroblock bench`.

mod operation;
mod report;
mod rounds;
mod workload;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use macroblock::{BackendKind, DeviceInfo, DeviceType, Engine};

use self::operation::{Mode, Operation};
use self::report::{Measured, Missing, Rates};
use self::rounds::{Answer, Round};
use self::workload::Workload;
use crate::console::Progress;
use crate::engine::{EngineArgs, open_within};
use crate::failure::{Failure, Outcome};
use crate::{clip, output};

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

impl From<Failure> for Missing {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.to_string())
    }
}

/// Frames, and what each operation must make of the first.
struct Task {
    workload: Workload,
    expected: Vec<Answer>,
}

impl Task {
    fn new(workload: Workload, judge: BackendKind) -> Outcome<Self> {
        let judge = Engine::builder().require(judge).build()?;
        let answer = |operation: Operation| operation.answer(&judge, &workload);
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
    let source = args.input.as_ref().map(|path| clip::source_of(std::slice::from_ref(path)));
    let source = source.transpose()?;
    let mut output = output::create("-".as_ref(), source.as_slice())?;
    // Some OpenCL loaders cut their list of drivers short, in the environment itself.
    let environment: Vec<_> = std::env::vars_os().collect();
    let ([whole, part], damage) = Workload::whole_and_part(source.as_ref(), engine_args.strict)?;
    // `scalar` would take minutes over whole frames. It vouches for `cpu` on the part.
    let (whole, part) =
        (Task::new(whole, BackendKind::Cpu)?, Task::new(part, BackendKind::Scalar)?);
    let mut devices = engine_args.list()?;
    // If time runs out, it does so on the devices that nobody picks for speed.
    devices.sort_by_key(|(device, _)| {
        (device.device_type == DeviceType::Software, device.backend == BackendKind::Scalar)
    });

    let progress =
        Progress::counting("measurements", Some((devices.len() * Operation::ALL.len()) as u64));
    let mut measured = Vec::new();
    for (device, open) in devices {
        let engine =
            DEADLINE.checked_sub(started.elapsed()).and_then(|left| open_within(left, open));
        let ready = || match &engine {
            Some(Err(error)) => Err(Missing::Failed(error.to_string())),
            Some(Ok(engine)) if started.elapsed() < DEADLINE => Ok(engine),
            _ => Err(Missing::OutOfTime),
        };
        let result = |operation| {
            progress.advance();
            Ok(measure(operation, ready()?, &whole, &part)?)
        };
        let results = Operation::ALL.map(result).into();
        let start_up = ready().and_then(|_| Ok(time_start_up(&device, &environment)?));
        measured.push(Measured { device, start_up, results });
    }
    drop(progress);

    let report = if args.json { report::json } else { report::table };
    output.write_all(report(&whole.workload, &measured).as_bytes())?;
    output.finish()?;
    let has_failed = |device: &&Measured| {
        let results = device.results.iter().map(|result| result.as_ref().err());
        results
            .chain([device.start_up.as_ref().err()])
            .any(|it| matches!(it, Some(Missing::Failed(_))))
    };
    match measured.iter().find(has_failed) {
        Some(Measured { device, .. }) => {
            Err(Failure::new(format!("a benchmark failed on {device}")))
        }
        None => clip::check_damage(whole.workload.name(), damage),
    }
}

fn measure(operation: Operation, engine: &Engine, whole: &Task, part: &Task) -> Outcome<Rates> {
    let time = |task: &Task| -> Outcome<Duration> {
        let mut trial = task.checked(operation, operation.modes()[0], engine, 1)?;
        let started = Instant::now();
        trial()?;
        Ok(started.elapsed())
    };
    let mut frame = time(part)?.mul_f64(whole.workload.area() / part.workload.area());
    // On the part, a GPU's time is nearly all waiting, which does not grow with the frame.
    if frame < 4 * SLOWEST_FRAME {
        frame = time(whole)?;
    }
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
    let mut frames_a_second = [None; 2];
    for &mode in operation.modes() {
        let mut round = task.checked(operation, mode, engine, batch)?;
        let (started, mut frames) = (Instant::now(), 0);
        while started.elapsed() < MEASURING {
            round()?;
            frames += batch;
        }
        frames_a_second[mode as usize] = Some(frames as f64 / started.elapsed().as_secs_f64());
    }
    Ok(Rates { size: task.workload.size(), frames_a_second })
}

/// How long a new process takes to search one tiny pair. In this one the drivers are loaded.
fn time_start_up(device: &DeviceInfo, environment: &[(OsString, OsString)]) -> Outcome<Duration> {
    let mut command = Command::new(std::env::current_exe()?);
    command.env_clear().envs(environment.iter().cloned());
    command.args([
        "motion",
        "-q",
        "-",
        "-o",
        "-",
        "--format",
        "csv",
        "--backend",
        device.backend.name(),
    ]);
    if !matches!(device.backend, BackendKind::Scalar | BackendKind::Cpu) {
        command.arg(format!("--device={}", device.name));
    }
    let started = Instant::now();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let image = [b"P5 32 32 255 ", &[0; 32 * 32][..]].concat();
    // If this fails, so does the child.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(&image.repeat(2)));
    let output = child.wait_with_output()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::new(format!(
            "a new process ended with {}: {}",
            output.status,
            said.trim()
        )));
    }
    Ok(started.elapsed())
}
