//! Each operation on every backend and device of this machine, in frames a second.
//!
//! Names are `WORK/SIZE/MODE/DEVICE`, so `cargo bench -- 1080p/resident` picks some. Each checks
//! its output before it is timed. At the end, the ceilings of the devices that ran are measured,
//! and a table gives each figure with its share of them. `cpu` skips most of an exhaustive
//! search's differences on real video, so its share of the SAD rate may be above 100%.
//!
//! `scalar` and software devices would take hours. Unless `MACROBLOCK_BENCH_SLOW` is set, they run
//! only at 480p, and only the plain one of the exhaustive searches.

mod analysis;
mod ceilings;
mod clip;
mod filters;
mod flow;
mod jpeg;
mod motion;

use std::cell::{LazyCell, OnceCell};
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use macroblock::{BackendKind, DeviceType, Engine, Result};
use macroblock_testkit::record;

use crate::ceilings::{Ceiling, Ceilings};
use crate::clip::{Clip, Size, Source};

const SIZES: [(&str, Size); 3] =
    [("480p", (854, 480)), ("1080p", (1920, 1080)), ("4k", (3840, 2160))];
const SAMPLES: usize = 10;
/// A stream starts up to this many frames at once. A round of fewer could time no work at all.
const STREAM_BATCH: usize = 32;

/// What a benchmark works on.
#[derive(Clone, Copy)]
struct Job<'a> {
    engine: &'a Engine,
    /// Another backend, whose results are expected.
    judge: &'a Engine,
    clip: &'a Clip<'a>,
    /// In a round.
    frames: usize,
}

/// Starts the timed work once.
type Round<'a> = Box<dyn FnMut() -> Result<()> + 'a>;
/// Sets the work up, does it once, and checks its output.
type Start = Box<dyn for<'a> Fn(Job<'a>) -> Result<Round<'a>>>;

struct Benchmark {
    work: &'static str,
    mode: &'static str,
    /// How many 1080p frames a GPU gets in a round, or 1 for one frame of any size.
    batch: usize,
    /// What bounds it, and how much of that each pixel takes.
    demand: Option<(Ceiling, usize)>,
    start: Start,
}

impl Benchmark {
    fn new(
        (work, mode): (&'static str, &'static str),
        batch: usize,
        start: impl for<'a> Fn(Job<'a>) -> Result<Round<'a>> + 'static,
    ) -> Self {
        Self { work, mode, batch, demand: None, start: Box::new(start) }
    }

    fn bound_by(self, ceiling: Ceiling, for_each_pixel: usize) -> Self {
        Self { demand: Some((ceiling, for_each_pixel)), ..self }
    }

    fn frames(&self, device: &Device, (width, height): Size) -> usize {
        let on_gpu = self.batch * 1920 * 1080 / (width * height);
        let frames = match device.engine.device().backend {
            _ if self.batch == 1 || device.is_slow => return 1,
            BackendKind::Cpu => on_gpu / 4,
            _ => on_gpu,
        };
        if self.mode.starts_with("stream") { frames.next_multiple_of(STREAM_BATCH) } else { frames }
    }
}

struct Device {
    name: String,
    engine: Engine,
    is_slow: bool,
}

fn devices() -> Vec<Device> {
    let mut devices: Vec<Device> = Vec::new();
    for (info, engine) in Engine::builder().build_each() {
        let is_software = info.device_type == DeviceType::Software;
        let mut name = if is_software { format!("software {info}") } else { info.to_string() };
        if devices.iter().any(|other| other.name == name) {
            name += &format!(" {}", devices.len());
        }
        let is_slow = is_software || info.backend == BackendKind::Scalar;
        match engine {
            Ok(engine) => devices.push(Device { name, engine, is_slow }),
            Err(error) => macroblock_testkit::skip(&format!("{info}: {error}")),
        }
    }
    devices
}

/// What a benchmark gave on one device.
struct Figure<'a> {
    name: String,
    device: &'a Device,
    frames_a_second: f64,
    /// As in [`Benchmark`], for a frame.
    demand: Option<(Ceiling, usize)>,
}

/// Lets criterion time `job`, and returns its median rate unless a filter leaves it out.
fn time<'a>(
    criterion: &mut Criterion,
    (group, device): (&str, &str),
    (engine, frames): (&Engine, usize),
    start: impl Fn() -> Result<Round<'a>>,
) -> Option<f64> {
    let (mut group, mut round, mut rates) = (criterion.benchmark_group(group), None, Vec::new());
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(frames as u64));
    group.bench_function(device, |bencher| {
        let round = round.get_or_insert_with(|| start().unwrap());
        bencher.iter_custom(|rounds| {
            engine.finish().unwrap();
            let started = Instant::now();
            (0..rounds).try_for_each(|_| round()).and_then(|()| engine.finish()).unwrap();
            let elapsed = started.elapsed();
            rates.push(rounds as f64 * frames as f64 / elapsed.as_secs_f64());
            elapsed
        });
    });
    group.finish();
    // The ones before these warmed up.
    let mut rates = rates.split_off(rates.len().saturating_sub(SAMPLES));
    rates.sort_by(f64::total_cmp);
    rates.get(rates.len() / 2).copied()
}

fn summarise(device: &Device, figures: &[Figure<'_>]) {
    let who = format!("macroblock {}", device.name);
    let ceilings = OnceCell::new();
    for figure in figures.iter().filter(|figure| std::ptr::eq(figure.device, device)) {
        let ceilings = ceilings.get_or_init(|| {
            println!("\n{}", device.name);
            Ceilings::measure(&device.engine.device()).report(&device.name)
        });
        let Figure { name, frames_a_second: rate, demand, .. } = figure;
        let share = demand.map(|(kind, each)| (rate * each as f64 / ceilings.rate(kind), kind));
        let note = share.map(|(share, kind)| format!("{:6.1}% of {}", 100.0 * share, kind.name()));
        println!("  {name:40}{rate:12.1} frames a second{}", note.unwrap_or_default());
        record(name, &who, (*rate, "frames"), share.map(|share| share.0));
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(SAMPLES)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let is_patient = std::env::var_os("MACROBLOCK_BENCH_SLOW").is_some();
    let [scalar, cpu] = [BackendKind::Scalar, BackendKind::Cpu]
        .map(|backend| Engine::builder().require(backend).build().unwrap());
    let benchmarks = [
        motion::benchmarks(),
        flow::benchmarks(),
        analysis::benchmarks(),
        filters::benchmarks(),
        jpeg::benchmarks(),
    ];
    let benchmarks = Vec::from_iter(benchmarks.into_iter().flatten());
    let (devices, source, mut figures) = (devices(), Source::new(&cpu), Vec::new());
    for (size_name, size) in SIZES {
        // Nothing is read, checked or uploaded for the benchmarks that a filter leaves out.
        let clip = LazyCell::new(|| Clip::new(&source, size));
        for (benchmark, device) in
            benchmarks.iter().flat_map(|b| devices.iter().map(move |d| (b, d)))
        {
            let Benchmark { work, mode, demand, start, .. } = benchmark;
            if device.is_slow && (work.starts_with("exhaustive-") || size.1 > 480) && !is_patient {
                continue;
            }
            let (name, engine) = (format!("{work}/{size_name}/{mode}"), &device.engine);
            let judge = if engine.device().backend == BackendKind::Cpu { &scalar } else { &cpu };
            let frames = benchmark.frames(device, size);
            let start = || start(Job { engine, judge, clip: &clip, frames });
            let rate = time(&mut criterion, (&name, &device.name), (engine, frames), start);
            let demand = demand.map(|(ceiling, each)| (ceiling, each * size.0 * size.1));
            figures.extend(rate.map(|frames_a_second| Figure {
                name,
                device,
                frames_a_second,
                demand,
            }));
        }
    }
    devices.iter().for_each(|device| summarise(device, &figures));
}
