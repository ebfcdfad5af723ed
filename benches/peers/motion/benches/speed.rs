//! Times the `cpu` backend beside FFmpeg's exhaustive search and zoomvtools, on the benchmark clip.
//!
//! Rounds alternate between the contenders, and each one's best round counts, so that a busy
//! machine slows them alike. An argument keeps only the groups whose name contains it.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use macroblock::{
    BackendKind, BlockSize, Engine, Metric, MotionOptions, PlaneBuf, Preset, Sample, Search,
    StreamOptions,
};
use macroblock_peers_motion::zoom::Zoom;
use macroblock_peers_motion::{Result, clips};
use macroblock_testkit::program;

const ROUNDS: usize = 5;

/// Runs once, and returns the seconds for one field.
type Contender<'a> = (String, Box<dyn FnMut() -> Result<f64> + 'a>);

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// From host frames to host fields, through a stream that goes through the clip once a thread.
fn stream<T: Sample>(
    frames: &[PlaneBuf<T>],
    options: MotionOptions,
    threads: usize,
) -> macroblock::Result<(String, impl FnMut() -> macroblock::Result<f64> + Send)> {
    let engine = Engine::builder().require(BackendKind::Cpu).threads(threads).build()?;
    let mut stream =
        engine.motion_stream(frames[0].as_plane().format()?, &options, &StreamOptions::new())?;
    // Back and forth, so that a round never starts with a cut.
    let mut order = (0..frames.len()).chain((1..frames.len() - 1).rev()).cycle();
    stream.push(&frames[order.next().unwrap_or(0)].as_plane())?;
    let fields = (frames.len() - 1) * threads;
    let run = move || {
        let start = Instant::now();
        for index in order.by_ref().take(fields) {
            stream.push(&frames[index].as_plane())?;
            stream.pull()?;
        }
        while stream.drain()?.is_some() {}
        Ok(start.elapsed().as_secs_f64() / fields as f64)
    };
    Ok((engine.device().name, run))
}

fn ours<'a, T: Sample>(
    name: &str,
    frames: &'a [PlaneBuf<T>],
    options: MotionOptions,
    threads: usize,
) -> Result<Contender<'a>> {
    let (device, mut run) = stream(frames, options, threads)?;
    Ok((format!("macroblock {name}, {device}"), Box::new(move || Ok(run()?))))
}

/// What the machine allows threads to gain: a stream on each core, with nothing shared.
fn separate_streams(frames: &[PlaneBuf]) -> Result<Contender<'_>> {
    let open = |_| stream(frames, MotionOptions::new(), 1).map(|(_, run)| run);
    let mut runs = (0..cores()).map(open).collect::<macroblock::Result<Vec<_>>>()?;
    let run = move || {
        std::thread::scope(|scope| {
            let threads: Vec<_> = runs.iter_mut().map(|run| scope.spawn(run)).collect();
            let mut rate = 0.0;
            for thread in threads {
                rate += 1.0 / thread.join().map_err(|_| "a stream panicked")??;
            }
            Ok(1.0 / rate)
        })
    };
    Ok((format!("{} separate one-thread streams", cores()), Box::new(run)))
}

fn zoomvtools(frames: &[PlaneBuf], block: usize, truemotion: bool) -> Result<Contender<'_>> {
    let mut zoom = Zoom::new(&frames[0], block, truemotion)?;
    let run = move || {
        zoom.push(&frames[0])?;
        let start = Instant::now();
        for frame in &frames[1..] {
            zoom.push(frame)?;
            std::hint::black_box(zoom.search()?);
        }
        Ok(start.elapsed().as_secs_f64() / (frames.len() - 1) as f64)
    };
    Ok((format!("zoomvtools, truemotion {truemotion}"), Box::new(run)))
}

/// Three frames give two frames of output, each with a forward and a backward field. The first
/// frame's backward field compares it with itself and ends at once, which leaves three.
fn ffmpeg(clip: &Path) -> Contender<'_> {
    let time = move |filter: &str| -> Result<f64> {
        let start = Instant::now();
        let status = Command::new("ffmpeg")
            .args(["-v", "error", "-threads", "1", "-filter_threads", "1", "-i"])
            .arg(clip)
            .args(["-vf", &format!("trim=end_frame=3,{filter}"), "-f", "null", "-"])
            .status()?;
        if status.success() {
            Ok(start.elapsed().as_secs_f64())
        } else {
            Err("ffmpeg failed".into())
        }
    };
    let run = move || Ok((time("mestimate=esa:mb_size=16:search_param=16")? - time("null")?) / 3.0);
    ("FFmpeg mestimate=esa".to_owned(), Box::new(run))
}

/// The first contender is the one that the others are measured against.
fn race(title: &str, mut contenders: Vec<Contender<'_>>) -> Result<()> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    if wanted.is_some_and(|wanted| !title.contains(&wanted)) {
        return Ok(());
    }
    let mut best = vec![f64::INFINITY; contenders.len()];
    for _ in 0..ROUNDS {
        for ((_, run), best) in contenders.iter_mut().zip(&mut best) {
            *best = best.min(run()?);
        }
    }
    println!("\n| {title} | ms a field | times the first |\n|---|---|---|");
    for ((name, _), seconds) in contenders.iter().zip(&best) {
        println!("| {name} | {:.2} | {:.2} |", 1000.0 * seconds, best[0] / seconds);
        macroblock_testkit::record(title, name, (1.0 / seconds, "fields"), None);
    }
    Ok(())
}

fn main() -> Result<()> {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let clip =
        macroblock_testkit::benchmark_clip(scratch).ok_or("the benchmark clip is missing")?;
    let frames = clips::y4m_luma(&clip, 33)?;
    let mut state = 1_u32;
    let mut random = |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    };
    let noise = (0..9)
        .map(|_| PlaneBuf::from_fn(1920, 1080, &mut random))
        .collect::<macroblock::Result<Vec<_>>>()?;

    let exhaustive = || MotionOptions::new().with_search(Search::Exhaustive);
    let mut contenders = Vec::from_iter(program("ffmpeg").map(|_| ffmpeg(&clip)));
    contenders.extend([
        ours("exhaustive", &frames, exhaustive(), 1)?,
        ours("exhaustive", &frames, exhaustive(), cores())?,
        ours("exhaustive on noise", &noise, exhaustive(), 1)?,
    ]);
    race("Exhaustive, 16x16, range 16", contenders)?;
    race(
        "Other windows",
        vec![
            ours("16x16, range 16", &frames, exhaustive(), 1)?,
            ours("8x8, range 16", &frames, exhaustive().with_block(BlockSize::B8X8), 1)?,
            ours("16x16, range 32", &frames, exhaustive().with_range(32), 1)?,
        ],
    )?;
    let ten_bits = |frame: &PlaneBuf| {
        let samples = frame.data().iter().map(|&sample| 4 * u16::from(sample)).collect();
        PlaneBuf::from_vec(samples, frame.width(), frame.height())
    };
    let deep = noise[..3].iter().map(ten_bits).collect::<macroblock::Result<Vec<_>>>()?;
    let satd = || exhaustive().with_metric(Metric::Satd);
    race(
        "Other costs, on noise",
        vec![
            ours("SAD", &noise[..3], exhaustive(), 1)?,
            ours("SAD of 10 bits", &deep, exhaustive(), 1)?,
            ours("SATD", &noise[..3], satd(), 1)?,
            ours("SATD", &noise, satd(), cores())?,
        ],
    )?;
    for block in [BlockSize::B16X16, BlockSize::B8X8] {
        let pyramid = |preset: Preset| MotionOptions::new().with_block(block).with_preset(preset);
        race(
            &format!("Pyramid, {block}, quarter pixels"),
            vec![
                zoomvtools(&frames, block.width(), true)?,
                zoomvtools(&frames, block.width(), false)?,
                ours("balanced", &frames, pyramid(Preset::Balanced), 1)?,
                ours("fast", &frames, pyramid(Preset::Fast), 1)?,
                ours("accurate", &frames, pyramid(Preset::Accurate), 1)?,
            ],
        )?;
    }
    let mut counts = vec![1, 2.min(cores()), cores()];
    counts.dedup();
    let default = |threads| ours("balanced", &frames, MotionOptions::new(), threads);
    let mut contenders = counts.into_iter().map(default).collect::<Result<Vec<_>>>()?;
    contenders.push(separate_streams(&frames)?);
    race("Threads, default search", contenders)
}
