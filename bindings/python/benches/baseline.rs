//! The Rust side of `overhead.py`, which starts it: `baseline FOLDER BACKEND THREADS`.
//!
//! For each line `WORK COUNT` of its input, it does that work so many times, and prints the seconds
//! of each run. The two sides can so take turns.

use std::error::Error;
use std::hint::black_box;
use std::io::stdin;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use macroblock::analysis::{AnalysisOptions, Analyzer};
use macroblock::filter::DenoiseOptions;
use macroblock::frame::PixelOrder;
use macroblock::jpeg::{DecodeOptions, Fit, TensorOptions};
use macroblock::video::{ReadOptions, Reader, Samples, Source};
use macroblock::{
    Coefficients, Engine, FlowOptions, Frame, MotionOptions, Plane, PlaneBuf, StreamOptions,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const SMALL: usize = 64;
const PHOTOS: usize = 512;

struct Bench {
    engine: Engine,
    folder: PathBuf,
    frames: Vec<Frame>,
    small_jpeg: Vec<u8>,
    photos: Vec<PathBuf>,
    floats: Vec<[f32; 2]>,
}

fn main() -> Outcome {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [folder, backend, threads] = &arguments[..] else {
        println!("run bindings/python/benches/overhead.py, which starts this");
        return Ok(());
    };
    let engine = Engine::builder().user_settings(None).require(&**backend);
    let mut bench = Bench::new(engine.threads(threads.parse()?).build()?, folder.into())?;
    println!("ready");
    for line in stdin().lines() {
        let line = line?;
        let (work, count) = line.split_once(' ').ok_or("expected WORK COUNT")?;
        let time = |_| {
            let started = Instant::now();
            bench.run(work).map(|()| started.elapsed().as_secs_f64().to_string())
        };
        println!("{}", (0..count.parse()?).map(time).collect::<Outcome<Vec<_>>>()?.join(" "));
    }
    Ok(())
}

fn write_jpeg(path: &Path, pixels: &Plane<'_>) -> Outcome {
    let (width, height) = ((pixels.width() / 3).try_into()?, pixels.height().try_into()?);
    let (encoder, rows) =
        (jpeg_encoder::Encoder::new_file(path, 85)?, Vec::from_iter(pixels.rows()));
    Ok(encoder.encode(&rows.concat(), width, height, jpeg_encoder::ColorType::Rgb)?)
}

impl Bench {
    /// Also cuts JPEG files from the clip, which both sides then read.
    fn new(engine: Engine, folder: PathBuf) -> Outcome<Self> {
        let frames = Reader::open(folder.join("short.y4m"))?.collect::<Result<Vec<_>, _>>()?;
        let photos = Vec::from_iter((0..PHOTOS).map(|at| folder.join(format!("{at:03}.jpg"))));
        let small = folder.join("small.jpeg");
        if !small.exists() {
            let pixels = frames[0].to_pixels(PixelOrder::Rgb)?;
            for (at, path) in photos.iter().enumerate() {
                write_jpeg(
                    path,
                    &pixels.as_plane().crop(3 * (at % 32 * 40), at / 32 * 40, 1500, 375)?,
                )?;
            }
            write_jpeg(&small, &pixels.as_plane().crop(0, 0, 3 * SMALL, SMALL)?)?;
        }
        Ok(Self {
            engine,
            folder,
            frames,
            small_jpeg: fs::read(small)?,
            photos,
            floats: Vec::new(),
        })
    }

    fn reader(&self) -> Outcome<Reader> {
        let luma = ReadOptions::new().with_samples(Samples::Luma);
        Ok(Reader::new(&Source::new(self.folder.join("long.y4m"))?, &self.engine, &luma)?)
    }

    fn run(&mut self, work: &str) -> Outcome {
        let (engine, motion, flow) = (&self.engine, MotionOptions::new(), FlowOptions::new());
        let [first, second] = [self.frames[0].plane::<u8>(0)?, self.frames[1].plane(0)?];
        let small = [first.crop(0, 0, SMALL, SMALL)?, second.crop(0, 0, SMALL, SMALL)?];
        match work {
            "small-motion" => {
                drop(black_box(engine.estimate_motion(&small[0], &small[1], &motion)?))
            }
            "small-flow" => drop(black_box(engine.flow(&small[0], &small[1], &flow)?)),
            "small-decode" => {
                drop(black_box(engine.decode_jpeg(&self.small_jpeg, &DecodeOptions::new())?))
            }
            "small-idct" => {
                let mut samples = PlaneBuf::new(SMALL, SMALL)?;
                let blocks =
                    Coefficients::new(&[1; SMALL * SMALL], SMALL / 8, SMALL / 8, &[2; 64])?;
                engine.idct(&blocks, &mut black_box(&mut samples).as_plane_mut())?;
            }
            "motion" => drop(black_box(engine.estimate_motion(&first, &second, &motion)?)),
            "batch" => {
                let options = DecodeOptions::new().with_resize(224, 224).with_fit(Fit::Crop);
                black_box(
                    engine.decode_tensor_files::<u8>(&self.photos, &TensorOptions::new(options))?,
                );
            }
            "motion-file" => {
                let mut reader = self.reader()?;
                let pairs =
                    reader.pairs(|format, pacing| engine.motion_stream(format, &motion, pacing));
                let mut pairs = pairs?.without_luma();
                while black_box(pairs.next_pair()?).is_some() {}
            }
            "motion-arrays" => {
                let count = self.reader()?.expected_frames().unwrap_or(0);
                let mut stream =
                    engine.motion_stream(first.format()?, &motion, &StreamOptions::new())?;
                for frame in self.frames.iter().cycle().take(count as usize) {
                    stream.push(&frame.plane::<u8>(0)?)?;
                    black_box(stream.pull()?);
                }
                while black_box(stream.drain()?).is_some() {}
            }
            "flow-file" | "flow-file-fixed-point" => {
                let mut reader = self.reader()?;
                let pairs =
                    reader.pairs(|format, pacing| engine.flow_stream(format, &flow, pacing));
                let mut pairs = pairs?.without_luma();
                self.floats.resize(first.width() * first.height(), [0.0; 2]);
                while let Some(pair) = black_box(pairs.next_pair()?) {
                    if work == "flow-file" {
                        engine.flow_pixels_into(&pair.result.flow, &mut self.floats)?;
                    }
                }
            }
            "analyze-file" => {
                let options =
                    AnalysisOptions::new().with_shots(false).with_stream(StreamOptions::new());
                let (mut reader, mut analyzer) = (self.reader()?, Analyzer::new(engine, &options));
                let mut frame = Frame::new(*reader.layout())?;
                while reader.next_frame_into(&mut frame)? {
                    black_box(analyzer.push_swapping(&mut frame)?);
                }
                analyzer.finish()?;
            }
            "denoise-file" => {
                let [from, to] = ["short.y4m", "out.y4m"].map(|name| self.folder.join(name));
                engine.filter_file(from, to, DenoiseOptions::new())?;
            }
            _ => return Err(format!("there is no work {work}").into()),
        }
        Ok(())
    }
}
