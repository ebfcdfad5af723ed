//! Work that begins on the host moves to a GPU that is faster, and only to such a one.

use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use macroblock::video::{ReadOptions, Reader, Samples, Source};
use macroblock::{
    BackendKind, Engine, Event, FrameFormat, MotionField, MotionOptions, PlaneBuf, Result, Search,
    StreamOptions,
};
use macroblock_testkit::{Machine, flat_jpeg};

use crate::support::Told;

/// A caller that pauses so long between frames makes any GPU look fast enough.
const PAUSE: Duration = Duration::from_millis(200);
pub const MOST_FRAMES: usize = 1500;

/// Gives an engine in a process whose GPU has these switches. Outside one, runs `test` in one.
pub fn engine_on_machine(test: &str, switches: &[&str]) -> Option<(Engine, Told)> {
    if Machine::around_this_process().is_none() {
        Machine::new(env!("CARGO_TARGET_TMPDIR"))?.driver("Alpha", switches).run_test(test);
        return None;
    }
    let told = Told::default();
    let list = Arc::clone(&told);
    let builder = Engine::builder().threads(2).exclude(BackendKind::Wgpu);
    let engine =
        builder.on_event(move |event| list.lock().unwrap().push(event.clone())).build().unwrap();
    // Once a GPU runs, it is tried even for these small frames.
    assert_eq!(engine.device().name, "Alpha");
    Some((engine, told))
}

fn options() -> MotionOptions {
    MotionOptions::new().with_search(Search::Exhaustive)
}

fn frame(time: usize) -> PlaneBuf {
    PlaneBuf::from_fn(128, 96, |x, y| ((x + time * time % 11) * (y + 3) / 5) as u8).unwrap()
}

fn on_cpu(current: &PlaneBuf, reference: &PlaneBuf) -> Result<MotionField> {
    let cpu = Engine::builder().require(BackendKind::Cpu).threads(1).build()?;
    cpu.estimate_motion(&current.as_plane(), &reference.as_plane(), &options())
}

pub fn is_trying_a_gpu() -> bool {
    let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    let mut names = threads.flat_map(|thread| fs::read_to_string(thread.path().join("comm")));
    names.any(|name| name.starts_with("macroblock-gpu"))
}

/// Runs a stream until a GPU has been tried, and some way on. Checks every result, and gives the
/// backend that the stream ended on.
fn run_past_the_trial(
    (engine, told): (&Engine, &Told),
    delay: usize,
    pause: Duration,
) -> Result<BackendKind> {
    let pacing = StreamOptions::new().with_delay(delay);
    let mut stream = engine.motion_stream(FrameFormat::new(128, 96, 8)?, &options(), &pacing)?;
    assert_eq!(stream.device().backend, BackendKind::Cpu);
    let (mut was_tried, mut frames_since, mut time) = (false, 0, 0);
    while frames_since < 12 {
        stream.push(&frame(time).as_plane())?;
        let window = stream.pull_window()?;
        assert_eq!(window.is_some(), time > delay);
        if let Some(window) = window {
            let (number, current) = (time - delay, frame(time - delay));
            assert_eq!(window.result.field, on_cpu(&current, &frame(number - 1))?);
            assert_eq!(window.plane::<u8>(number as u64, 0)?.row(7), current.as_plane().row(7));
        }
        let is_trying = is_trying_a_gpu();
        // A trial may begin and end between two looks, and then shows only in what came of it.
        let has_moved = stream.device().backend != BackendKind::Cpu;
        was_tried |= is_trying || has_moved || !told.lock().unwrap().is_empty();
        frames_since += usize::from(was_tried && !is_trying);
        thread::sleep(if frames_since == 0 { pause } else { Duration::ZERO });
        time += 1;
        assert!(pause * (time as u32) < PAUSE * MOST_FRAMES as u32, "no trial came to an end");
    }
    Ok(stream.device().backend)
}

#[test]
fn a_stream_moves_to_a_faster_gpu_and_the_next_opens_there() -> Result<()> {
    let test = "takeover::a_stream_moves_to_a_faster_gpu_and_the_next_opens_there";
    let Some((engine, told)) = engine_on_machine(test, &[]) else { return Ok(()) };
    assert_eq!(run_past_the_trial((&engine, &told), 3, PAUSE)?, BackendKind::OpenCl);
    let next =
        engine.motion_stream(FrameFormat::new(128, 96, 8)?, &options(), &StreamOptions::new())?;
    assert_eq!((&*next.device().name, &told.lock().unwrap()[..]), ("Alpha", &[][..]));
    Ok(())
}

#[test]
fn a_stream_stays_away_from_a_slower_gpu() -> Result<()> {
    let test = "takeover::a_stream_stays_away_from_a_slower_gpu";
    let Some((engine, told)) = engine_on_machine(test, &["launch=slow"]) else { return Ok(()) };
    assert_eq!(
        run_past_the_trial((&engine, &told), 0, Duration::from_millis(1))?,
        BackendKind::Cpu
    );
    assert_eq!(*told.lock().unwrap(), []);
    Ok(())
}

#[test]
fn a_gpu_that_fails_its_trial_is_reported() -> Result<()> {
    let test = "takeover::a_gpu_that_fails_its_trial_is_reported";
    let Some((engine, told)) = engine_on_machine(test, &["largest_buffer=1000000"]) else {
        return Ok(());
    };
    assert_eq!(
        run_past_the_trial((&engine, &told), 99, Duration::from_millis(5))?,
        BackendKind::Cpu
    );
    let told = told.lock().unwrap();
    assert!(
        matches!(&told[..], [Event::FellBack { from, .. }] if from.name == "Alpha"),
        "{told:?}"
    );
    Ok(())
}

#[test]
fn motion_jpeg_moves_with_a_longer_delay_and_loses_no_pair() -> Result<()> {
    let test = "takeover::motion_jpeg_moves_with_a_longer_delay_and_loses_no_pair";
    let Some((engine, _)) = engine_on_machine(test, &[]) else { return Ok(()) };
    let level = |number: u64| (number * number % 251) as u8;
    let path = Machine::around_this_process().unwrap().join("clip.mjpeg");
    let pictures = (0..MOST_FRAMES as u64).flat_map(|number| flat_jpeg(128, 96, level(number)));
    fs::write(&path, Vec::from_iter(pictures))?;
    let luma = ReadOptions::new().with_samples(Samples::Luma);
    let mut reader = Reader::new(&Source::new(&path)?, &engine, &luma)?;
    let mut pairs =
        reader.pairs(|format, pacing| engine.motion_stream(format, &options(), pacing))?;
    assert_eq!(pairs.device().backend, BackendKind::Cpu);
    let (mut number, mut on_gpu) = (0, 0);
    while on_gpu < 80 {
        let mut delay = 0;
        let pair = pairs.next_pair_with(|stream| {
            delay = stream.delay();
            Ok(())
        });
        let pair = pair?.expect("the clip ended on the host");
        number += 1;
        let [earlier, later] =
            [pair.earlier, pair.later].map(|it| it.luma::<u8>().unwrap().row(0)[0]);
        assert!(pair.later.details.number == number && later.abs_diff(level(number)) <= 1);
        assert_eq!(pair.result.field.costs()[0], 256 * u32::from(later.abs_diff(earlier)));
        match pairs.device().backend {
            BackendKind::Cpu => thread::sleep(PAUSE),
            _ => on_gpu += usize::from(delay == 63),
        }
    }
    Ok(())
}
