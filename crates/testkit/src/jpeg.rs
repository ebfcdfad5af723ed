//! JPEG files for tests and benchmarks.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::{benchmark_clip, program};

/// A grey baseline JPEG file in which every pixel is `level`. It needs no encoder.
pub fn flat_jpeg(width: u16, height: u16, level: u8) -> Vec<u8> {
    let mut file = vec![0xFF, 0xD8];
    let mut segment = |code: u8, parts: &[&[u8]]| {
        let payload = parts.concat();
        file.extend(
            [&[0xFF, code], &(payload.len() as u16 + 2).to_be_bytes(), &payload[..]].concat(),
        );
    };
    segment(0xDB, &[&[0], &[8; 64]]);
    segment(0xC0, &[&[8], &height.to_be_bytes(), &width.to_be_bytes(), &[1, 1, 0x11, 0]]);
    // The DC code for a size is that size in 4 bits. The one AC code, 0000, ends a block.
    segment(0xC4, &[&[0x00, 0, 0, 0, 9], &[0; 12], &[0, 1, 2, 3, 4, 5, 6, 7, 8]]);
    segment(0xC4, &[&[0x10, 0, 0, 0, 1], &[0; 12], &[0]]);
    segment(0xDA, &[&[1, 1, 0x00, 0, 63, 0]]);

    let dc = i32::from(level) - 128;
    let size = 32 - dc.unsigned_abs().leading_zeros() as usize;
    let value = (dc - i32::from(dc < 0)) as usize & ((1 << size) - 1);
    let mut bits: Vec<_> =
        (0..size + 4).rev().map(|bit| (size << size | value) >> bit & 1).collect();
    let blocks = usize::from(width).div_ceil(8) * usize::from(height).div_ceil(8);
    bits.resize(size + 8 * blocks, 0);
    bits.resize(bits.len().next_multiple_of(8), 1);
    for byte in bits.chunks(8).map(|bits| bits.iter().fold(0, |byte, &bit| byte << 1 | bit as u8)) {
        file.extend(if byte == 0xFF { vec![0xFF, 0] } else { vec![byte] });
    }
    file.extend([0xFF, 0xD9]);
    file
}

/// Runs the [`program`] `name` with `input` on its standard input.
///
/// # Panics
/// The program is there, but does not start.
pub fn filter(name: &str, arguments: &[&str], input: &[u8]) -> Option<Output> {
    let mut command = Command::new(program(name)?);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the program starts");
    let mut stdin = child.stdin.take().expect("standard input is a pipe");
    std::thread::scope(|scope| {
        // A program may stop reading early.
        scope.spawn(move || stdin.write_all(input));
        Some(child.wait_with_output().expect("the program ends"))
    })
}

/// The arguments of `cjpeg` for the frames of [`benchmark_mjpeg`].
pub const USUAL_JPEG: &[&str] = &["-quality", "85", "-sample", "2x2"];

/// The frames of the [`benchmark_clip`] as JPEG: those of the file that `MACROBLOCK_BENCH_MJPEG`
/// names, or else of `benchmark.mjpeg`, which is made in `scratch`.
///
/// # Panics
/// That file cannot be read.
pub fn benchmark_mjpeg(scratch: &Path) -> Option<Vec<Vec<u8>>> {
    let named = std::env::var_os("MACROBLOCK_BENCH_MJPEG").map(PathBuf::from);
    let path = named.clone().unwrap_or_else(|| scratch.join("benchmark.mjpeg"));
    if named.is_none() && !path.exists() {
        let partial = path.with_extension("partial");
        fs::write(
            &partial,
            encode_clip(scratch, ("trim=end_frame=64", FULL_HD), USUAL_JPEG)?.concat(),
        )
        .ok()?;
        fs::rename(partial, &path).ok()?;
    }
    let clip = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    // `cjpeg` writes no thumbnail, so a frame ends at the first end-of-image marker.
    let (mut rest, mut files) = (&clip[..], Vec::new());
    while let Some(at) = rest.windows(2).position(|pair| pair == [0xFF, 0xD9]) {
        files.push(rest[..at + 2].to_vec());
        rest = &rest[at + 2..];
    }
    Some(files)
}

/// Every eighth frame of the [`benchmark_clip`], as `cjpeg` encodes it with `arguments`.
pub fn benchmark_jpegs(scratch: &Path, arguments: &[&str]) -> Option<Vec<Vec<u8>>> {
    if arguments == USUAL_JPEG {
        return Some(benchmark_mjpeg(scratch)?.into_iter().step_by(8).collect());
    }
    encode_clip(scratch, ("framestep=8", FULL_HD), arguments)
}

/// A folder of photos at quality 90 that are cut from the [`benchmark_clip`]: 64 of 500x375, or
/// with `is_large` 2 of 4000x3000, each of nine frames. It is made in `scratch`, unless it is there.
pub fn benchmark_photos(scratch: &Path, is_large: bool) -> Option<PathBuf> {
    let (choice, (width, height)) = match is_large {
        true => ("framestep=3,trim=end_frame=18,tile=3x3,crop=4000:3000", (4000, 3000)),
        false => (
            "trim=end_frame=64,format=rgb24,crop=500:375:'mod(n*379,1420)':'mod(n*233,705)'",
            (500, 375),
        ),
    };
    let (folder, partial) =
        (scratch.join(format!("photos-{width}x{height}")), scratch.join("photos-partial"));
    if !folder.exists() {
        fs::create_dir_all(&partial).ok()?;
        let files =
            encode_clip(scratch, (choice, (width, height)), &["-quality", "90", "-sample", "2x2"])?;
        for (number, file) in files.iter().enumerate() {
            fs::write(partial.join(format!("{number:02}.jpg")), file).ok()?;
        }
        fs::rename(partial, &folder).ok()?;
    }
    Some(folder)
}

const FULL_HD: (usize, usize) = (1920, 1080);

/// The frames of this size that FFmpeg's filter `choice` makes.
fn encode_clip(
    scratch: &Path,
    (choice, (width, height)): (&str, (usize, usize)),
    arguments: &[&str],
) -> Option<Vec<Vec<u8>>> {
    let header = format!("P6\n{width} {height}\n255\n");
    let mut ffmpeg = Command::new(program("ffmpeg")?);
    ffmpeg.args(["-v", "error", "-nostdin", "-i"]).arg(benchmark_clip(scratch)?);
    ffmpeg.args(["-vf", choice, "-c:v", "ppm", "-f", "image2pipe", "-"]);
    let frames = ffmpeg.output().ok()?.stdout;
    let encode = |frame| Some(filter("cjpeg", arguments, frame)?.stdout);
    frames.chunks_exact(header.len() + 3 * width * height).map(encode).collect()
}
