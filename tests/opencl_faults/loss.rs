//! A device is lost in the middle of its work.

use macroblock::{
    BackendKind, DeviceStatus, Engine, ErrorKind, Event, FrameFormat, PairMotion, Result,
    StreamOptions,
};

use crate::alpha::{Alpha, OUT_OF_RESOURCES};
use crate::support::{
    exhaustive, frame, idct, listening, on_alpha, preferring_opencl, scalar, stream,
};

#[test]
fn a_lost_device_hands_its_stream_to_the_next() {
    let test = "loss::a_lost_device_hands_its_stream_to_the_next";
    let drivers: [(&str, &[&str]); 2] = [("Alpha", &[]), ("Beta", &["type=integrated"])];
    let Some(alpha) = Alpha::on_machine(test, &drivers) else { return };
    let expected = stream(&scalar(), &exhaustive(), 12).unwrap();
    stream(&on_alpha().0, &exhaustive(), 2).unwrap();
    for launch in 1.. {
        alpha.plan(0, 0, 0);
        let (engine, told) = on_alpha();
        alpha.plan(0, 0, launch);
        assert_eq!(stream(&engine, &exhaustive(), 12).unwrap(), expected);
        if alpha.launches() < launch {
            assert!(launch > 8, "the stream makes only {launch} launches");
            break;
        }
        let told = told.lock().unwrap().clone();
        let [Event::FellBack { from, to, .. }] = &told[..] else { panic!("{told:?}") };
        assert_eq!([&from.name, &to.name, &engine.device().name], ["Alpha", "Beta", "Beta"]);
        let report = engine.report();
        let lost = report.devices.iter().find(|device| device.info.name == "Alpha").unwrap();
        assert!(matches!(lost.status, DeviceStatus::Failed(_)), "{lost:?}");
        drop(engine);
        assert_eq!(alpha.handles(), 0);
    }
}

#[test]
fn a_frame_that_waits_in_the_input_buffer_outlives_a_lost_device() -> Result<()> {
    let test = "loss::a_frame_that_waits_in_the_input_buffer_outlives_a_lost_device";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return Ok(()) };
    let (expected, (engine, _)) = (stream(&scalar(), &exhaustive(), 3)?, preferring_opencl());
    let options = StreamOptions::new().with_delay(4);
    let mut stream = engine.motion_stream(FrameFormat::new(40, 24, 8)?, &exhaustive(), &options)?;
    (0..2).try_for_each(|time| stream.push(&frame(time).as_plane()))?;
    stream.input_buffer()?.copy_from(&frame(2).as_plane())?;
    assert_eq!(stream.device().name, "Alpha");
    alpha.plan(0, 0, 1);
    assert_eq!(stream.drain()?, Some(&expected[0]));
    assert_eq!(stream.device().backend, BackendKind::Cpu);
    stream.submit()?;
    assert_eq!(stream.drain()?, Some(&expected[1]));
    Ok(())
}

/// Flat frames of different levels, so that each pair's cost says which two it was made of.
#[cfg(feature = "jpeg")]
fn jpeg_stream(engine: &Engine) -> Result<Vec<PairMotion>> {
    let (format, options) = (FrameFormat::new(40, 24, 8)?, StreamOptions::new().with_delay(2));
    let (mut stream, mut pairs) =
        (engine.motion_stream(format, &exhaustive(), &options)?, Vec::new());
    for time in 0..9 {
        let file = macroblock_testkit::flat_jpeg(40, 24, 3 * time * time);
        stream.push_jpeg(&file, &Default::default())?;
        pairs.extend(stream.pull()?.cloned());
    }
    while let Some(pair) = stream.drain()? {
        pairs.push(pair.clone());
    }
    Ok(pairs)
}

#[cfg(feature = "jpeg")]
#[test]
fn compressed_frames_outlive_a_lost_device() {
    let test = "loss::compressed_frames_outlive_a_lost_device";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    let expected = jpeg_stream(&scalar()).unwrap();
    jpeg_stream(&on_alpha().0).unwrap();
    for launch in (1..).step_by(3) {
        alpha.plan(0, 0, 0);
        let (engine, told) = on_alpha();
        alpha.plan(0, 0, launch);
        assert_eq!(jpeg_stream(&engine).unwrap(), expected);
        if alpha.launches() < launch {
            assert!(launch > 18, "the stream makes only {launch} launches");
            break;
        }
        assert!(matches!(told.lock().unwrap()[..], [Event::FellBack { .. }]));
        drop(engine);
        assert_eq!(alpha.handles(), 0);
    }
}

#[test]
fn finishing_reports_the_device_that_took_resident_data_with_it() {
    let test = "loss::finishing_reports_the_device_that_took_resident_data_with_it";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    let (engine, _) = preferring_opencl();
    let _planes = engine.device_planes::<u8>(8, 8, 1).unwrap();
    engine.finish().unwrap();
    alpha.plan(0, OUT_OF_RESOURCES, 1);
    idct(&engine).unwrap();
    assert_eq!(engine.finish().unwrap_err().kind(), ErrorKind::Device);
    engine.finish().unwrap();
}

#[test]
fn a_required_device_does_not_fall_back() {
    let test = "loss::a_required_device_does_not_fall_back";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    let (engine, told) = listening(Engine::builder().require("alpha"));
    alpha.plan(0, 0, 1);
    let error = idct(&engine).unwrap_err().to_string();
    assert!(
        error.contains("clEnqueueNDRangeKernel failed with CL_OUT_OF_RESOURCES (-5)"),
        "{error}"
    );
    assert_eq!(*told.lock().unwrap(), []);
}

#[test]
fn a_stream_loses_nothing_when_a_watchdog_ends_work_in_silence() {
    let test = "loss::a_stream_loses_nothing_when_a_watchdog_ends_work_in_silence";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &["platform=Apple", "loss=silent"])])
    else {
        return;
    };
    let expected = stream(&scalar(), &exhaustive(), 6).unwrap();
    for launch in 1..=6 {
        alpha.plan(0, 0, 0);
        let (engine, told) = preferring_opencl();
        assert_eq!(stream(&engine, &exhaustive(), 2).unwrap(), expected[..1]);
        alpha.plan(0, 0, launch);
        assert_eq!(stream(&engine, &exhaustive(), 6).unwrap(), expected);
        let told = told.lock().unwrap();
        assert!(told.len() == 1 && told[0].to_string().contains("stopped the device"), "{told:?}");
    }
}
