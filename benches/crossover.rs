//! Times work of growing size on the host and on each GPU, for the table by which `auto`
//! chooses between them (`src/select/work.rs`).

use std::time::{Duration, Instant};

use macroblock::jpeg::{DecodeOptions, Entropy};
use macroblock::{
    BackendKind, Coefficients, DeviceType, Engine, MotionField, MotionOptions, PlaneBuf, Result,
    Search, StreamOptions, Subsampling,
};

const SIZES: [(usize, usize); 6] =
    [(160, 120), (320, 240), (640, 480), (1280, 720), (1920, 1080), (3840, 2160)];
const STREAM_FRAMES: u32 = 32;

/// Microseconds for the median of the runs that fit in a moment, after one to warm up.
fn microseconds(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    run()?;
    let (begun, mut times) = (Instant::now(), Vec::new());
    while times.is_empty() || begun.elapsed() < Duration::from_millis(40) {
        let started = Instant::now();
        run()?;
        times.push(started.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e6)
}

/// A pan over smooth texture, with noise.
fn frame((width, height): (usize, usize), time: usize) -> Result<PlaneBuf> {
    PlaneBuf::from_fn(width, height, |x, y| {
        let (u, v) = ((x + 5 * time) as f32, (y + 3 * time) as f32);
        let noise = (x * 7919 + y * 104_729 + time * 31).wrapping_pow(2) >> 7 & 7;
        (124.0 + 60.0 * (u / 9.0 + (v / 23.0).sin()).sin() + 50.0 * (v / 7.0 + u / 41.0).cos())
            as u8
            + noise as u8
    })
}

/// Microseconds for a blocking call, and for a frame of a stream.
fn search(engine: &Engine, frames: &[PlaneBuf; 2], options: &MotionOptions) -> Result<[f64; 2]> {
    let ([first, second], mut field) =
        (frames.each_ref().map(PlaneBuf::as_plane), MotionField::default());
    let call =
        microseconds(|| engine.estimate_motion_into(&second, &first, options, None, &mut field))?;
    let mut stream = engine.motion_stream(first.format()?, options, &StreamOptions::new())?;
    let streamed = microseconds(|| {
        [first, second].iter().cycle().take(STREAM_FRAMES as usize).try_for_each(|frame| {
            stream.push(frame)?;
            stream.pull().map(drop)
        })
    })?;
    Ok([call, streamed / f64::from(STREAM_FRAMES)])
}

fn idct(engine: &Engine, (width, height): (usize, usize)) -> Result<f64> {
    let blocks: Vec<i16> = (0..width * height).map(|at| (at % 7) as i16 - 3).collect();
    let input = Coefficients::new(&blocks, width / 8, height / 8, &[4; 64])?;
    let mut output = PlaneBuf::new(width, height)?;
    microseconds(|| engine.idct(&input, &mut output.as_plane_mut()))
}

fn compensation(engine: &Engine, frames: &[PlaneBuf; 2]) -> Result<f64> {
    let ([first, second], mut moved) =
        (frames.each_ref().map(PlaneBuf::as_plane), frames[0].clone());
    let field = engine.estimate_motion(&second, &first, &MotionOptions::new())?;
    microseconds(|| engine.predict(&first, &field, Subsampling::Full, &mut moved.as_plane_mut()))
}

/// Microseconds for a picture, and for one whose Huffman codes the host decodes.
fn jpeg(engine: &Engine, frame: &PlaneBuf) -> Result<[f64; 2]> {
    let (width, height, mut file) = (frame.width(), frame.height(), Vec::new());
    let colours = frame.data().iter().flat_map(|&level| [level, level / 2, 255 - level]);
    jpeg_encoder::Encoder::new(&mut file, 85)
        .encode(&Vec::from_iter(colours), width as u16, height as u16, jpeg_encoder::ColorType::Rgb)
        .expect("the sizes fit");
    let mut pixels = PlaneBuf::new(3 * width, height)?;
    let mut time = |entropy| {
        let options = DecodeOptions::new().with_entropy(entropy);
        microseconds(|| {
            engine.decode_jpeg_into(&file, &options, &mut pixels.as_plane_mut()).map(drop)
        })
    };
    Ok([time(Entropy::Auto)?, time(Entropy::Host)?])
}

fn main() -> Result<()> {
    let clips = SIZES.map(|size| Ok([frame(size, 0)?, frame(size, 1)?]));
    let clips = clips.into_iter().collect::<Result<Vec<_>>>()?;
    let (cpu, gpus) = (BackendKind::Cpu, [BackendKind::OpenCl, BackendKind::Wgpu]);
    for (backend, threads) in [(cpu, 1), (cpu, 0), (gpus[0], 0), (gpus[1], 0)] {
        let started = Instant::now();
        let engine = Engine::builder().require(backend).threads(threads).build();
        let Some(engine) = engine.ok().filter(|e| e.device().device_type != DeviceType::Software)
        else {
            println!("{backend}: skipped, as there is no GPU");
            continue;
        };
        println!("{} starts in {:.2?}", engine.device(), started.elapsed());
        println!(
            "microseconds  pyramid call    stream  exhaustive call    stream       idct    predict       jpeg  host codes"
        );
        for (size, frames) in SIZES.into_iter().zip(&clips) {
            let [a, b] = search(&engine, frames, &MotionOptions::new())?;
            let [c, d] =
                search(&engine, frames, &MotionOptions::new().with_search(Search::Exhaustive))?;
            let (name, e) = (format!("{}x{}", size.0, size.1), idct(&engine, size)?);
            let (f, [g, h]) = (compensation(&engine, frames)?, jpeg(&engine, &frames[0])?);
            print!("{name:>12} {a:13.0} {b:9.0} {c:16.0} {d:9.0}");
            println!(" {e:10.0} {f:10.0} {g:10.0} {h:11.0}");
        }
    }
    Ok(())
}
