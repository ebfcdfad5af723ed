//! Photos to a 224x224 tensor on the host: one thread beside OpenCV and Pillow, and each GPU
//! backend beside torchvision.
//!
//! The peers run in `python3`, which `MACROBLOCK_BENCH_PYTHON` may replace. The photos are made in
//! the target folder, or are in the one that `MACROBLOCK_BENCH_PHOTOS` names.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use macroblock::jpeg::{DecodeOptions, Encoded, EntropyPath, TensorOptions, TensorValue};
use macroblock::{BackendKind, DeviceType, Engine, Region};
use macroblock_testkit::{benchmark_photos, record, skip};

const SIDE: usize = 224;
const ROUNDS: usize = 9;
/// Pictures in a batch for a GPU.
const BATCH: usize = 1024;

/// `peers/tensor.py`, which times one job for each line that it reads.
struct Peers(Child, Lines<BufReader<ChildStdout>>);

impl Peers {
    fn start(folder: &Path) -> Option<Self> {
        let mut command =
            Command::new(env::var_os("MACROBLOCK_BENCH_PYTHON").unwrap_or("python3".into()));
        command.args(["-c", include_str!("peers/tensor.py")]).arg(folder);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let answers = BufReader::new(child.stdout.take()?).lines();
        Some(Self(child, answers))
    }

    /// The seconds that a peer takes, unless it is missing.
    fn time(&mut self, peer: &str, number: usize) -> Option<f64> {
        writeln!(self.0.stdin.as_ref()?, "{number} {peer}").ok()?;
        self.1.next()?.ok()?.parse().ok()
    }
}

impl Drop for Peers {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn report(work: &str, who: &str, each: f64) {
    if !each.is_finite() {
        return skip(&format!("{who}: Python does not have it"));
    }
    println!(
        "  {:10.1} pictures a second {:10.2?}  {who}",
        1.0 / each,
        Duration::from_secs_f64(each)
    );
    record(work, who, (1.0 / each, "pictures"), None);
}

fn options() -> TensorOptions {
    TensorOptions::new(DecodeOptions::new().with_resize(SIDE, SIDE))
}

/// The contestants take turns on each picture, and the best of each one's rounds counts.
fn one_thread(work: &str, files: &[Vec<u8>], peers: &mut Option<Peers>) {
    let engine = Engine::builder().require(BackendKind::Cpu).threads(1).build().unwrap();
    let names = ["macroblock", "OpenCV, area", "OpenCV, linear with no antialiasing", "Pillow"];
    let mut least = vec![[f64::INFINITY; 4]; files.len()];
    for index in (0..ROUNDS).flat_map(|_| 0..files.len()) {
        for (name, least) in names.into_iter().zip(&mut least[index]) {
            // Each runs twice, so that all find their tables in the cache.
            for _ in 0..2 {
                let time = match name {
                    "macroblock" => Some(seconds(|| {
                        drop(engine.decode_tensor::<u8>([&files[index]], &options()).unwrap())
                    })),
                    _ => peers.as_mut().and_then(|peers| peers.time(name, index)),
                };
                *least = least.min(time.unwrap_or(f64::INFINITY));
            }
        }
    }
    for (place, name) in names.into_iter().enumerate() {
        report(
            work,
            name,
            least.iter().map(|times| times[place]).sum::<f64>() / files.len() as f64,
        );
    }
}

/// The median seconds for a picture of a batch, once it is warm.
fn median(mut batch: impl FnMut() -> f64) -> f64 {
    let mut times = Vec::from_iter((0..2 + ROUNDS).map(|_| batch()).skip(2));
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2] / BATCH as f64
}

/// Times a batch into memory that is used again, and checks it against `cpu`.
fn batch_time<T: TensorValue + PartialEq>(
    engine: &Engine,
    pictures: &[Encoded<'_>],
    options: &TensorOptions,
) -> f64 {
    let cpu = Engine::builder().require(BackendKind::Cpu).build().unwrap();
    let expected = cpu.decode_tensor::<T>(pictures.iter().copied(), options).unwrap();
    let mut found = vec![T::zeroed(); expected.data().len()];
    let is_gpu = engine.device().device_type != DeviceType::Cpu;
    let each = median(|| {
        seconds(|| {
            let reports =
                engine.decode_tensor_into(pictures.iter().copied(), options, &mut found).unwrap();
            assert!(
                reports
                    .into_iter()
                    .all(|report| (report.unwrap().entropy == EntropyPath::Device) == is_gpu)
            );
        })
    });
    assert!(found == expected.data(), "{} differs from cpu", engine.device());
    each
}

fn batches(work: &str, files: &[Vec<u8>], peers: &mut Option<Peers>) {
    let pictures = Vec::from_iter(files.iter().cycle().take(BATCH).map(Encoded::from));
    let augmented = Vec::from_iter(pictures.iter().enumerate().map(|(n, picture)| {
        picture
            .with_crop(Region::new(n % 97, n % 61, 230 + n % 173, 200 + n % 113))
            .with_flip(n % 2 == 0)
    }));
    for backend in [BackendKind::Cpu, BackendKind::OpenCl, BackendKind::Wgpu] {
        let opened = Engine::builder().require(backend).build().ok();
        let Some(engine) =
            opened.filter(|engine| engine.device().device_type != DeviceType::Software)
        else {
            skip(&format!("{backend}: there is no GPU"));
            continue;
        };
        let who = |way: &str| format!("macroblock on {backend}{way}");
        report(work, &who(""), batch_time::<u8>(&engine, &pictures, &options()));
        let tensor = || engine.decode_tensor::<u8>(pictures.iter().copied(), &options()).unwrap();
        report(work, &who(", to a new tensor"), median(|| seconds(|| drop(tensor()))));
        // Values that are taken out of their tensor do not go back to the engine.
        let fresh = median(|| seconds(|| drop(tensor().into_vec())));
        report(work, &who(", to new memory"), fresh);
        report(
            work,
            &who(", with rectangles and flips"),
            batch_time::<u8>(&engine, &augmented, &options()),
        );
        let planar = options().with_channels_first(true);
        report(work, &who(", as floats"), batch_time::<f32>(&engine, &pictures, &planar));
        let mut tensor = engine.device_tensor::<f32>(BATCH, &planar).unwrap();
        let resident = median(|| {
            seconds(|| {
                engine.decode_tensor_resident(pictures.iter().copied(), &mut tensor).unwrap();
                engine.finish().unwrap();
            })
        });
        report(work, &who(", as floats on the device"), resident);
    }
    let theirs = median(|| {
        peers.as_mut().and_then(|peers| peers.time("torchvision", BATCH)).unwrap_or(f64::INFINITY)
    });
    report(work, "torchvision", theirs);
}

fn main() {
    let filter = env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let scratch = env::var_os("MACROBLOCK_BENCH_PHOTOS")
        .map_or(env!("CARGO_TARGET_TMPDIR").into(), PathBuf::from);
    for (work, is_large) in [
        ("one thread, 500x375", false),
        ("one thread, 4000x3000", true),
        ("batches, 500x375", false),
    ] {
        let Some(folder) =
            work.contains(&filter).then(|| benchmark_photos(&scratch, is_large)).flatten()
        else {
            continue;
        };
        let mut paths =
            Vec::from_iter(fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
        paths.sort();
        let files = Vec::from_iter(paths.iter().map(|path| fs::read(path).unwrap()));
        let title = format!("tensor: {work}, {} kB", files.concat().len() / files.len() / 1000);
        println!("{title}");
        let compare = if work.starts_with("batches") { batches } else { one_thread };
        compare(&title, &files, &mut Peers::start(&folder));
    }
}
