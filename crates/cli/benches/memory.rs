//! The peak memory of 1080p streams on `cpu`, in the library and in the program, for 300 and 3,000
//! frames. It fails past 200 MB, or 400 MB for a filter,
//! or if the longer run takes a tenth more. A folder of 100,000 small
//! images may take only their names more than one of 1,000. Linux only.
//!
//! `cargo bench -p macroblock-cli --bench memory`

#![allow(unsafe_code)]

use std::error::Error;
use std::fs::File;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use macroblock::jpeg::{DecodeOptions, JpegStreamOptions, MjpegReader};
use macroblock::{BackendKind, Engine, MotionOptions, StreamOptions, y4m};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;
const LENGTHS: [usize; 2] = [300, 3000];
const MOST_MEGABYTES: f64 = 200.0;
const MOST_FILTER_MEGABYTES: f64 = 400.0;
const IMAGES: [usize; 2] = [1000, 100_000];
const MOST_BYTES_FOR_AN_IMAGE: f64 = 48.0;

/// Whether it is the program's, and its arguments.
const JOBS: [(bool, &str); 7] = [
    (false, "motion-stream FRAMES.y4m"),
    (false, "jpeg-stream FRAMES.mjpeg"),
    (true, "motion FRAMES.y4m -o out.npz"),
    (true, "motion FRAMES.mjpeg -o out.npz"),
    (true, "analyze FRAMES.y4m"),
    (true, "shots FRAMES.y4m"),
    (true, "decode FRAMES.mjpeg -o - --format raw"),
];

/// These hold many frames. Their limit is for one thread.
const FILTERS: [&str; 3] = [
    "denoise FRAMES.y4m -o -",
    "interpolate FRAMES.y4m -o -",
    "stabilize FRAMES.y4m -o - --tripod",
];

fn texture(len: usize, width: usize, time: usize) -> Vec<u8> {
    let sample = |x: usize, y: usize| ((x * x / 900) ^ (y * y / 500)) as u8;
    (0..len).map(|at| sample(at % width + 3 * time, at / width)).collect()
}

/// Only a strip of each Y4M frame has a picture, so that the rest can be a hole in the file.
fn make_clips() -> Outcome {
    let strips = Vec::from_iter((0..10).map(|time| texture(64 * WIDTH, WIDTH, time)));
    let mut pictures = vec![Vec::new(); 10];
    for (time, picture) in pictures.iter_mut().enumerate() {
        let pixels = texture(3 * WIDTH * HEIGHT, 3 * WIDTH, 3 * time);
        let (width, height) = (WIDTH as u16, HEIGHT as u16);
        jpeg_encoder::Encoder::new(picture, 40).encode(
            &pixels,
            width,
            height,
            jpeg_encoder::ColorType::Rgb,
        )?;
    }
    for frames in LENGTHS {
        let mut y4m = File::create(format!("{frames}.y4m"))?;
        let mut mjpeg = File::create(format!("{frames}.mjpeg"))?;
        writeln!(y4m, "YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 C420")?;
        for (strip, picture) in strips.iter().zip(&pictures).cycle().take(frames) {
            y4m.write_all(b"FRAME\n")?;
            y4m.write_all(strip)?;
            y4m.seek_relative((WIDTH * HEIGHT * 3 / 2 - strip.len() - 1) as i64)?;
            y4m.write_all(&[0])?;
            mjpeg.write_all(picture)?;
        }
    }
    for images in IMAGES {
        std::fs::create_dir(images.to_string())?;
        for time in 0..images {
            let image = [b"P5 32 32 255\n", &texture(32 * 32, 32, time % 100)[..]].concat();
            std::fs::write(format!("{images}/frame{time:06}.pgm"), image)?;
        }
    }
    Ok(())
}

fn motion_stream(engine: &Engine, clip: File) -> Outcome {
    let mut reader = y4m::Reader::new(clip)?;
    let (format, mut frame) = (reader.header().format(), reader.header().new_frame::<u8>()?);
    let mut stream = engine.motion_stream(format, &MotionOptions::new(), &StreamOptions::new())?;
    while reader.read_frame(&mut frame)? {
        stream.push(&frame[0].as_plane())?;
        stream.pull()?;
    }
    while stream.drain()?.is_some() {}
    Ok(())
}

fn jpeg_stream(engine: &Engine, clip: File) -> Outcome {
    let mut reader = MjpegReader::new(clip, &DecodeOptions::new())?;
    let mut stream = engine.jpeg_stream(&DecodeOptions::new(), &JpegStreamOptions::new())?;
    while let Some(frame) = reader.next_frame()? {
        stream.push(frame)?;
        stream.pull()?;
    }
    while stream.drain()?.is_some() {}
    Ok(())
}

/// Runs `command` to its end, and returns the most resident memory that it had.
#[cfg(target_os = "linux")]
fn peak_megabytes(command: &mut Command) -> Outcome<f64> {
    let id = command.stdout(Stdio::null()).spawn()?.id() as libc::pid_t;
    // SAFETY: Zeros are a valid `rusage`, and the call only fills in the two values.
    let (waited, status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        (libc::wait4(id, &mut status, 0, &mut usage), status, usage)
    };
    assert_eq!((waited, status), (id, 0), "{command:?}");
    Ok(usage.ru_maxrss as f64 * 1024e-6)
}

#[cfg(not(target_os = "linux"))]
fn peak_megabytes(command: &mut Command) -> Outcome<f64> {
    Err(format!("only Linux can measure {:?}", command.stdout(Stdio::null())).into())
}

fn compare() -> Outcome {
    let (folder, this) =
        (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?, std::env::current_exe()?);
    // A child's peak starts at its parent's, so this process must stay small.
    peak_megabytes(Command::new(&this).arg("make-clips").current_dir(&folder))?;
    println!("{:<50} threads  MB for 300  for 3,000", "");
    let mut missed = Vec::new();
    let jobs =
        JOBS.into_iter().flat_map(|job| ["1", "16"].map(|threads| (job, threads, MOST_MEGABYTES)));
    let filters = FILTERS.map(|line| ((true, line), "1", MOST_FILTER_MEGABYTES));
    for ((is_program, line), threads, most) in jobs.chain(filters) {
        let [short, long] = LENGTHS.map(|frames| {
            let program = env!("CARGO_BIN_EXE_macroblock").as_ref();
            let mut command = Command::new(if is_program { program } else { this.as_path() });
            command.args(line.replace("FRAMES", &frames.to_string()).split(' '));
            peak_megabytes(
                command.args(["--threads", threads, "--backend", "cpu", "-q"]).current_dir(&folder),
            )
        });
        let (short, long, who) = (short?, long?, if is_program { "macroblock" } else { "library" });
        println!("{who:<11} {line:<38} {threads:>7} {short:>11.1} {long:>10.1}");
        missed.extend((long > 1.1 * short || long.max(short) >= most).then_some((line, threads)));
    }
    let [few, many] = IMAGES.map(|images| {
        let line = format!("motion {images} -o out.npz --threads 1 --backend cpu -q");
        let mut command = Command::new(env!("CARGO_BIN_EXE_macroblock"));
        peak_megabytes(command.args(line.split(' ')).current_dir(&folder))
    });
    let (few, many) = (few?, many?);
    println!("macroblock motion FOLDER: {few:.1} MB for 1,000 images, {many:.1} for 100,000");
    let each = (many - few) * 1e6 / IMAGES[1] as f64;
    missed.extend((each > MOST_BYTES_FOR_AN_IMAGE).then_some(("motion FOLDER", "1")));
    assert!(missed.is_empty(), "too much memory: {missed:?}");
    Ok(())
}

fn main() -> Outcome {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["make-clips"] => make_clips(),
        [job, clip, "--threads", threads, ..] => {
            let engine =
                Engine::builder().require(BackendKind::Cpu).threads(threads.parse()?).build()?;
            let run = if job == "motion-stream" { motion_stream } else { jpeg_stream };
            run(&engine, File::open(clip)?)
        }
        _ => compare(),
    }
}
