//! A filter that moves to another device.

use std::thread;
use std::time::Duration;

use macroblock::filter::StabilizeOptions;
use macroblock::frame::{Channels, FrameLayout, Ratio};
use macroblock::{
    BackendKind, Engine, Event, Frame, FrameFormat, Result, StreamOptions, Subsampling,
};

use crate::alpha::Alpha;
use crate::support::on_alpha;
use crate::takeover::{MOST_FRAMES, engine_on_machine, is_trying_a_gpu};

/// A shaky clip that is longer than the filter's window.
fn stabilized(engine: &Engine) -> Result<Vec<Frame>> {
    let layout = FrameLayout::new(FrameFormat::new(64, 48, 8)?, Channels::Gray);
    stabilized_while(engine, layout, |time| time < 28)
}

/// A clip that lasts for as long as `goes_on` says at each time.
fn stabilized_while(
    engine: &Engine,
    layout: FrameLayout,
    mut goes_on: impl FnMut(i32) -> bool,
) -> Result<Vec<Frame>> {
    let pacing = StreamOptions::new().with_delay(2).with_expected_frames(100_000);
    let (rate, width) = (Ratio::new(5, 1).unwrap(), layout.format.width() as i32);
    let mut filter = engine.filter(layout, rate, StabilizeOptions::new(), &pacing)?;
    let (mut frame, mut frames) = (Frame::new(layout)?, Vec::new());
    for time in (0..).take_while(|&time| goes_on(time)) {
        for (at, sample) in (0..).zip(frame.plane_mut::<u8>(0)?.data_mut()) {
            *sample =
                macroblock_testkit::landscape(at % width * 8 + time * time % 13, at / width * 8);
        }
        filter.push(&frame)?;
        frames.extend(filter.pull()?.cloned());
    }
    while let Some(frame) = filter.drain()? {
        frames.push(frame.clone());
    }
    Ok(frames)
}

#[test]
fn a_lost_device_hands_its_filter_to_the_next() -> Result<()> {
    let test = "filters::a_lost_device_hands_its_filter_to_the_next";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return Ok(()) };
    let expected = stabilized(&on_alpha().0)?;
    let (engine, _) = on_alpha();
    alpha.plan(0, 0, 0);
    stabilized(&engine)?;
    let launches = alpha.launches();
    for launch in [1, launches / 2, 3 * launches / 4, launches - 30, launches - 8] {
        alpha.plan(0, 0, 0);
        let (engine, told) = on_alpha();
        alpha.plan(0, 0, launch);
        assert!(stabilized(&engine)? == expected, "lost at launch {launch} of {launches}");
        assert!(matches!(told.lock().unwrap()[..], [Event::FellBack { .. }]), "{launch}");
    }
    Ok(())
}

#[test]
fn the_trial_of_a_gpu_changes_no_frame() -> Result<()> {
    let test = "filters::the_trial_of_a_gpu_changes_no_frame";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return Ok(()) };
    let Some((engine, _)) = engine_on_machine(test, &[]) else { return Ok(()) };
    let launches = alpha.launches();
    // No GPU is tried for much smaller frames.
    let layout =
        FrameLayout::new(FrameFormat::new(512, 320, 8)?, Channels::YCbCr(Subsampling::Full));
    let (mut was_tried, mut frames_since) = (false, 0);
    let found = stabilized_while(&engine, layout, |time| {
        assert!(time < MOST_FRAMES as i32, "no trial came to an end");
        let is_trying = is_trying_a_gpu();
        // A trial may begin and end between two looks.
        was_tried |= alpha.launches() > launches;
        frames_since += usize::from(was_tried && !is_trying);
        thread::sleep(Duration::from_millis(if is_trying { 500 } else { 0 }));
        frames_since < 5
    })?;
    let cpu = Engine::builder().require(BackendKind::Cpu).threads(1).build()?;
    assert!(found == stabilized_while(&cpu, layout, |time| time < found.len() as i32)?);
    Ok(())
}
