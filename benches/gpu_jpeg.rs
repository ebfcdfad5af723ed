//! JPEG decoding and the resident IDCT on each GPU, with the output checked before it is timed.
//!
//! `benches/peers/nvjpeg/run` runs this beside nvJPEG. `MACROBLOCK_BENCH_MJPEG` names the clip:
//! frames of one size, one after another.

use std::time::{Duration, Instant};

use macroblock::jpeg::{DecodeOptions, Entropy, Image, MjpegReader, read_coefficients};
use macroblock::{
    BackendKind, Engine, FrameFormat, MotionOptions, PlaneBuf, Result, StreamOptions,
};

const DURATION: Duration = Duration::from_millis(500);
const HOST_THREADS: usize = 4;
const BATCH: usize = 256;
/// 1080p planes whose coefficients are several times larger than any GPU's cache.
const IDCT_PLANES: usize = 128;

/// Calls of `work` a second, after two to warm up.
fn rate(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    work()?;
    let (start, mut calls) = (Instant::now(), 0);
    while start.elapsed() < DURATION {
        work()?;
        calls += 1;
    }
    Ok(f64::from(calls) / start.elapsed().as_secs_f64())
}

fn on_device() -> DecodeOptions {
    DecodeOptions::new().with_entropy(Entropy::Device)
}

/// Frames a second, from host bytes to RGB on the device.
fn to_rgb(engine: &Engine, files: &[Vec<u8>], expected: &[Image], batch: usize) -> Result<f64> {
    let (width, height) = (3 * expected[0].width(), expected[0].height());
    let (mut planes, mut copy) =
        (engine.device_planes(width, height, batch)?, PlaneBuf::new(width, height)?);
    engine.decode_jpeg_resident(files.iter().take(batch), &on_device(), &mut planes, 0)?;
    for (slot, image) in expected.iter().enumerate().take(batch) {
        planes.download(slot, &mut copy.as_plane_mut())?;
        assert!(copy.data() == image.data(), "frame {slot} differs from the host's");
    }
    let mut next = files.iter().cycle();
    let batches = rate(|| {
        let reports =
            engine.decode_jpeg_resident(next.by_ref().take(batch), &on_device(), &mut planes, 0)?;
        reports.into_iter().try_for_each(|report| report.map(drop))?;
        engine.finish()
    });
    Ok(batches? * batch as f64)
}

/// Frames a second, from host bytes to the default search's fields on the host.
fn to_fields(
    engine: &Engine,
    host: &Engine,
    files: &[Vec<u8>],
    format: FrameFormat,
    stream: &StreamOptions,
) -> Result<f64> {
    let open = |engine: &Engine| engine.motion_stream(format, &MotionOptions::new(), stream);
    let (mut stream, mut reference) = (open(engine)?, open(host)?);
    for file in &files[..2] {
        stream.push_jpeg(file, &on_device())?;
        reference.push_jpeg(file, &DecodeOptions::new())?;
    }
    assert!(stream.drain()? == reference.drain()?, "the field differs from the host's");
    // There and back, so that no cut lies between two rounds.
    let rounds = rate(|| {
        for file in files.iter().chain(files.iter().rev()) {
            stream.push_jpeg(file, &on_device())?;
            stream.pull()?;
        }
        Ok(())
    });
    Ok(rounds? * 2.0 * files.len() as f64)
}

/// Bytes a second that the resident IDCT reads and writes.
fn idct(engine: &Engine, host: &Engine, file: &[u8], format: FrameFormat) -> Result<f64> {
    let frame = read_coefficients(file, &DecodeOptions::new())?;
    let luma = frame.components().next().expect("a frame has a component");
    let (width, height) = (format.width(), format.height());
    let mut input = engine.device_planes(luma.plane().width(), luma.rows(), IDCT_PLANES)?;
    (0..IDCT_PLANES).try_for_each(|slot| input.upload(slot, &luma.plane()))?;
    let mut output = engine.device_planes::<u8>(width, height, IDCT_PLANES)?;
    let (mut found, mut expected) = (PlaneBuf::new(width, height)?, PlaneBuf::new(width, height)?);
    input.idct(luma.quant_table(), &mut output)?;
    output.download(IDCT_PLANES - 1, &mut found.as_plane_mut())?;
    host.idct(&luma, &mut expected.as_plane_mut())?;
    assert!(found == expected, "the samples differ from the host's");
    let rounds = rate(|| {
        (0..8).try_for_each(|_| input.idct(luma.quant_table(), &mut output))?;
        engine.finish()
    });
    Ok(rounds? * (8 * IDCT_PLANES * 192 * luma.columns() * luma.rows()) as f64)
}

fn main() -> Result<()> {
    let Some(path) = std::env::var_os("MACROBLOCK_BENCH_MJPEG") else {
        macroblock_testkit::skip("MACROBLOCK_BENCH_MJPEG is not set: use benches/peers/nvjpeg/run");
        return Ok(());
    };
    let (mut reader, mut files) =
        (MjpegReader::new(std::fs::File::open(path)?, &DecodeOptions::new())?, Vec::new());
    while let Some(frame) = reader.next_frame()? {
        files.push(frame.data().to_vec());
    }
    let host = Engine::builder().require(BackendKind::Cpu).build()?;
    let expected = host.decode_jpeg_batch(&files, &DecodeOptions::new());
    let expected = expected.into_iter().collect::<Result<Vec<_>>>()?;
    let format = FrameFormat::new(expected[0].width(), expected[0].height(), 8)?;

    for backend in [BackendKind::OpenCl, BackendKind::Wgpu] {
        let engine = match Engine::builder().require(backend).threads(HOST_THREADS).build() {
            Ok(engine) => engine,
            Err(error) => {
                macroblock_testkit::skip(&error.to_string());
                continue;
            }
        };
        println!("{}, {HOST_THREADS} host threads", engine.device());
        for batch in [BATCH, 1] {
            println!(
                "  to RGB, batches of {batch}: {:.0} frames/s",
                to_rgb(&engine, &files, &expected, batch)?
            );
        }
        println!("  resident IDCT: {:.0} GB/s", idct(&engine, &host, &files[0], format)? / 1e9);
        for (name, stream) in [
            ("the default delay", StreamOptions::new()),
            ("a delay of 63", StreamOptions::new().with_delay(63)),
        ] {
            let rate = to_fields(&engine, &host, &files, format, &stream)?;
            println!("  to motion fields, with {name}: {rate:.0} frames/s");
        }
    }
    Ok(())
}
