//! The library on a wgpu device that is lost, or whose cache is damaged: no panic, no lost frame.

#![cfg(feature = "wgpu")]

use std::fs;
use std::sync::{Arc, Mutex};

use macroblock::filter::InterpolateOptions;
use macroblock::frame::{Channels, FrameLayout, Ratio};
use macroblock::{
    BackendKind, Engine, Event, Frame, FrameFormat, MotionOptions, PairMotion, PlaneBuf, Result,
    Search, StreamOptions,
};
use macroblock_gpu::GpuBackend;

const FRAMES: usize = 8;

/// The fields of a stream, which calls `before` with the number of each frame.
fn stream(engine: &Engine, before: impl Fn(usize)) -> Result<Vec<PairMotion>> {
    let frame = |time| PlaneBuf::from_fn(40, 24, |x, y| ((x + time * time % 7) * (y + 3)) as u8);
    let options = MotionOptions::new().with_search(Search::Exhaustive).with_range(4);
    let (format, pacing) = (frame(0)?.as_plane().format()?, StreamOptions::new().with_delay(3));
    let (mut stream, mut pairs) = (engine.motion_stream(format, &options, &pacing)?, Vec::new());
    for time in 0..FRAMES {
        before(time);
        stream.push(&frame(time)?.as_plane())?;
        pairs.extend(stream.pull()?.cloned());
    }
    before(FRAMES);
    while let Some(pair) = stream.drain()? {
        pairs.push(pair.clone());
    }
    Ok(pairs)
}

#[test]
fn a_lost_device_hands_its_stream_to_the_next() -> Result<()> {
    let expected = stream(&Engine::builder().require(BackendKind::Scalar).build()?, |_| ())?;
    // With frames in flight, and when only draining is left.
    for lost_at in [5, FRAMES] {
        let told = Arc::new(Mutex::new(Vec::new()));
        let list = Arc::clone(&told);
        let engine = Engine::builder()
            .prefer(BackendKind::Wgpu)
            .exclude(BackendKind::OpenCl)
            .on_event(move |event| list.lock().unwrap().push(event.clone()))
            .build()?;
        if engine.device().backend != BackendKind::Wgpu {
            macroblock_testkit::skip("there is no wgpu adapter");
            return Ok(());
        }
        let backend = engine.backend();
        let device = macroblock_wgpu::sharing::device_of(GpuBackend::gpu_of(&*backend).unwrap())?;
        let found = stream(&engine, |time| {
            if time == lost_at {
                device.destroy();
            }
        })?;
        assert!(found == expected, "lost at frame {lost_at}");
        let told = told.lock().unwrap();
        let left_wgpu = |event: &Event| matches!(event, Event::FellBack { from, .. } if from.backend == BackendKind::Wgpu);
        assert!(told.iter().any(left_wgpu), "{told:?}");
    }
    Ok(())
}

/// The frames of a clip at five times its rate. `after` is called with the number that have come out.
fn interpolated(engine: &Engine, after: impl Fn(usize)) -> Result<Vec<Frame>> {
    let layout = FrameLayout::new(FrameFormat::new(40, 24, 8)?, Channels::Gray);
    let (options, pacing) =
        (InterpolateOptions::new().with_factor(5.0), StreamOptions::new().with_delay(1));
    let mut filter = engine.filter(layout, Ratio::ONE, options, &pacing)?;
    let (mut frame, mut made) = (Frame::new(layout)?, Vec::new());
    for time in 0..=FRAMES as i32 {
        let view = |x, y| macroblock_testkit::landscape(4 * x as i32 + time * time, 4 * y as i32);
        frame.plane_mut::<u8>(0)?.copy_from(&PlaneBuf::from_fn(40, 24, view)?.as_plane())?;
        filter.push(&frame)?;
        while let Some(frame) =
            if time < FRAMES as i32 { filter.pull()? } else { filter.drain()? }
        {
            made.push(frame.clone());
            after(made.len());
        }
    }
    Ok(made)
}

#[test]
fn a_device_may_be_lost_between_the_frames_of_one_pair() -> Result<()> {
    let expected = interpolated(&Engine::builder().require(BackendKind::Cpu).build()?, |_| ())?;
    let engine =
        Engine::builder().prefer(BackendKind::Wgpu).exclude(BackendKind::OpenCl).build()?;
    if engine.device().backend != BackendKind::Wgpu {
        macroblock_testkit::skip("there is no wgpu adapter");
        return Ok(());
    }
    let backend = engine.backend();
    let device = macroblock_wgpu::sharing::device_of(GpuBackend::gpu_of(&*backend).unwrap())?;
    let found = interpolated(&engine, |made| {
        if made == 12 {
            device.destroy();
        }
    })?;
    assert!(found == expected);
    assert_ne!(engine.device().backend, BackendKind::Wgpu);
    Ok(())
}

#[test]
fn pipelines_are_kept_in_the_cache_and_damage_there_only_costs_time() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let open = || Engine::builder().require(BackendKind::Wgpu).cache(folder.path()).build();
    if !open().is_ok_and(|engine| engine.device().driver.starts_with("Vulkan")) {
        macroblock_testkit::skip("there is no Vulkan adapter");
        return Ok(());
    }
    let files: Vec<_> = fs::read_dir(folder.path())?.flatten().map(|file| file.path()).collect();
    assert!(files.len() > 1, "{files:?}");
    fs::write(&files[0], "damaged")?;
    // Opening runs the known-answer test.
    open()?;
    assert_ne!(fs::read(&files[0])?, b"damaged");
    assert_eq!(fs::read_dir(folder.path())?.count(), files.len());
    Ok(())
}
