//! The IDCT of luma, JPEG to RGB, and Motion-JPEG to the default search's fields. The modes:
//!
//! - `resident`: results stay on the device, and the IDCT's input is there already. No cache holds
//!   a round's data. `resident-singly` waits for each frame.
//! - `stream`: host to host, through a stream. `stream-63` has that delay.
//! - `call`: one blocking call, host to host.

use macroblock::jpeg::{DecodeOptions, JpegStreamOptions, Output, read_coefficients};
use macroblock::{DevicePlanes, MotionOptions, MotionStream, PlaneBuf, Result};

use crate::ceilings::Ceiling;
use crate::motion::{check_field, streamed};
use crate::{Benchmark, Job, Round};

pub fn benchmarks() -> Vec<Benchmark> {
    vec![
        Benchmark::new(("idct", "resident"), 128, resident_idct).bound_by(Ceiling::Copy, 3),
        Benchmark::new(("idct", "call"), 1, idct_call),
        Benchmark::new(("jpeg", "resident"), 256, resident),
        Benchmark::new(("jpeg", "resident-singly"), 1, resident),
        Benchmark::new(("jpeg", "stream"), 64, stream),
        Benchmark::new(("jpeg", "call"), 1, call),
        Benchmark::new(("jpeg-to-fields", "stream"), 64, |job| to_fields(job, None)),
        Benchmark::new(("jpeg-to-fields", "stream-63"), 64, |job| to_fields(job, Some(63))),
    ]
}

/// What the judge decodes at `time`.
fn expected(job: Job<'_>, time: usize, output: Output) -> Result<PlaneBuf> {
    let options = DecodeOptions::new().with_output(output);
    let image = job.judge.decode_jpeg(job.clip.jpeg(time), &options)?;
    let (width, height) = (image.plane().width(), image.height());
    PlaneBuf::from_vec(image.into_vec(), width, height)
}

fn check(job: Job<'_>, found: &[u8], time: usize, output: Output) -> Result<()> {
    assert!(found == expected(job, time, output)?.data(), "wrong samples");
    Ok(())
}

fn last_plane(planes: &DevicePlanes) -> Result<Vec<u8>> {
    let mut copy = PlaneBuf::new(planes.width(), planes.height())?;
    planes.download(planes.slots() - 1, &mut copy.as_plane_mut())?;
    Ok(copy.into_vec())
}

fn resident_idct(job: Job<'_>) -> Result<Round<'_>> {
    let Job { engine, clip, frames, .. } = job;
    let coefficients = read_coefficients(clip.jpeg(0), &DecodeOptions::new())?;
    let luma = coefficients.components().next().expect("a frame has a component");
    let mut input = engine.device_planes(luma.plane().width(), luma.rows(), frames)?;
    (0..frames).try_for_each(|slot| input.upload(slot, &luma.plane()))?;
    let (table, mut output) =
        (*luma.quant_table(), engine.device_planes(clip.size.0, clip.size.1, frames)?);
    input.idct(&table, &mut output)?;
    check(job, &last_plane(&output)?, 0, Output::Gray)?;
    Ok(Box::new(move || input.idct(&table, &mut output)))
}

fn idct_call(job: Job<'_>) -> Result<Round<'_>> {
    let coefficients = read_coefficients(job.clip.jpeg(0), &DecodeOptions::new())?;
    let run = move |output: &mut PlaneBuf| {
        let luma = coefficients.components().next().expect("a frame has a component");
        job.engine.idct(&luma, &mut output.as_plane_mut())
    };
    let mut output = PlaneBuf::new(job.clip.size.0, job.clip.size.1)?;
    run(&mut output)?;
    check(job, output.data(), 0, Output::Gray)?;
    Ok(Box::new(move || run(&mut output)))
}

fn resident(job: Job<'_>) -> Result<Round<'_>> {
    let Job { engine, clip, frames, .. } = job;
    let (mut output, mut times) =
        (engine.device_planes(3 * clip.size.0, clip.size.1, frames)?, 0..);
    let mut run = move |output: &mut DevicePlanes| {
        let files = times.by_ref().take(frames).map(|time| clip.jpeg(time));
        let reports = engine.decode_jpeg_resident(files, &DecodeOptions::new(), output, 0)?;
        reports.into_iter().try_for_each(|report| report.map(drop))?;
        engine.finish()
    };
    run(&mut output)?;
    check(job, &last_plane(&output)?, frames - 1, Output::Rgb)?;
    Ok(Box::new(move || run(&mut output)))
}

/// The stream stays full from round to round.
fn stream(job: Job<'_>) -> Result<Round<'_>> {
    let usual = JpegStreamOptions::new();
    let pacing = if job.frames == 1 { usual.with_delay(0) } else { usual };
    let (mut stream, mut time) = (job.engine.jpeg_stream(&DecodeOptions::new(), &pacing)?, 0);
    let mut step = move |is_checked: bool| {
        while stream.has_room() {
            stream.push(job.clip.jpeg(time))?;
            time += 1;
        }
        let image = stream.drain()?.expect("the stream is full");
        if is_checked { check(job, image.data(), 0, Output::Rgb) } else { Ok(()) }
    };
    step(true)?;
    Ok(Box::new(move || (0..job.frames).try_for_each(|_| step(false))))
}

fn call(job: Job<'_>) -> Result<Round<'_>> {
    let mut times = 0..;
    let mut run = move |output: &mut PlaneBuf| {
        let file = job.clip.jpeg(times.next().unwrap_or(0));
        job.engine
            .decode_jpeg_into(file, &DecodeOptions::new(), &mut output.as_plane_mut())
            .map(drop)
    };
    let mut output = PlaneBuf::new(3 * job.clip.size.0, job.clip.size.1)?;
    run(&mut output)?;
    check(job, output.data(), 0, Output::Rgb)?;
    Ok(Box::new(move || run(&mut output)))
}

fn to_fields(job: Job<'_>, delay: Option<usize>) -> Result<Round<'_>> {
    let push = move |stream: &mut MotionStream, time| {
        stream.push_jpeg(job.clip.jpeg(time), &DecodeOptions::new())
    };
    let (first, round) = streamed(job, &MotionOptions::new(), delay, push)?;
    let lumas = [expected(job, 1, Output::Gray)?, expected(job, 0, Output::Gray)?];
    check_field(job, &first, lumas.each_ref().map(PlaneBuf::as_plane), &MotionOptions::new())?;
    Ok(round)
}
