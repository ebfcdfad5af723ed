//! The library on a driver that fails: no panic, no leaked handle, no lost frame.

#![cfg(feature = "opencl")]
#![allow(unsafe_code)]

mod filters;
#[cfg(feature = "video")]
mod takeover;

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_long};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use libloading::Library;
use macroblock::{
    BackendKind, Coefficients, DeviceStatus, Engine, EngineBuilder, ErrorKind, Event, FrameFormat,
    MotionOptions, PairMotion, PlaneBuf, Result, Search, StreamOptions,
};
use macroblock_opencl::OpenCl;
use macroblock_testkit::Machine;

const OUT_OF_RESOURCES: c_long = -5;
const ALLOCATION_FAILURE: c_long = -4;

/// The controls of the driver called `Alpha`.
struct Alpha(Library);

impl Alpha {
    /// Gives the controls in a process on a machine with these drivers. Outside one, runs the
    /// test called `test` in one and gives nothing.
    fn on_machine(test: &str, drivers: &[(&str, &[&str])]) -> Option<Self> {
        if let Some(folder) = Machine::around_this_process() {
            // SAFETY: It is the test's own driver.
            return Some(Self(unsafe { Library::new(folder.join("Alpha.so")) }.unwrap()));
        }
        let machine = Machine::new(env!("CARGO_TARGET_TMPDIR"))?;
        drivers.iter().for_each(|(name, switches)| _ = machine.driver(name, switches));
        machine.run_test(test);
        None
    }

    fn get<T>(&self, name: &str) -> T {
        // SAFETY: Each caller names the type that the function in `control.c` returns.
        unsafe { self.0.get::<extern "C" fn() -> T>(name.as_bytes()).unwrap()() }
    }

    /// Fails one call with `code`, or loses the device at a launch. Both count from 1, from now.
    fn plan(&self, call: c_long, code: c_long, launch: c_long) {
        type Plan = extern "C" fn(c_long, c_long, c_long);
        // SAFETY: That is its type in `control.c`.
        unsafe { self.0.get::<Plan>(b"test_driver_plan").unwrap()(call, code, launch) }
    }

    fn handles(&self) -> c_long {
        self.get("test_driver_handles")
    }

    fn launches(&self) -> c_long {
        self.get("test_driver_launches")
    }

    fn failed_call(&self) -> Option<String> {
        let name: *const c_char = self.get("test_driver_failed_call");
        // SAFETY: It is null or a string literal.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_str().unwrap().to_owned())
    }

    /// Runs `work` once for each of its calls, with that call failing. Gives the calls' names.
    fn fail_each_call(&self, mut work: impl FnMut(&dyn Fn())) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for call in 1.. {
            self.plan(0, 0, 0);
            work(&|| self.plan(call, [OUT_OF_RESOURCES, ALLOCATION_FAILURE][call as usize % 2], 0));
            let Some(name) = self.failed_call() else { break };
            assert_eq!(self.handles(), 0, "leaked when call {call}, {name}, failed");
            names.insert(name);
        }
        names
    }
}

type Told = Arc<Mutex<Vec<Event>>>;

fn listening(builder: EngineBuilder) -> (Engine, Told) {
    let told = Told::default();
    let list = Arc::clone(&told);
    let builder =
        builder.threads(1).on_event(move |event| list.lock().unwrap().push(event.clone()));
    (builder.exclude(BackendKind::Wgpu).build().unwrap(), told)
}

fn preferring_opencl() -> (Engine, Told) {
    listening(Engine::builder().prefer(BackendKind::OpenCl))
}

/// An engine on `Alpha`. Its tests are remembered, so that the faults that follow hit real work.
fn on_alpha() -> (Engine, Told) {
    let cache = Machine::around_this_process().unwrap().join("cache");
    let (engine, told) =
        listening(Engine::builder().prefer("Alpha").prefer(BackendKind::OpenCl).cache(cache));
    assert_eq!(engine.device().name, "Alpha");
    (engine, told)
}

fn scalar() -> Engine {
    Engine::builder().require(BackendKind::Scalar).build().unwrap()
}

fn exhaustive() -> MotionOptions {
    MotionOptions::new().with_search(Search::Exhaustive).with_range(4)
}

fn frame(time: usize) -> PlaneBuf {
    PlaneBuf::from_fn(40, 24, |x, y| ((x + time * time % 7) * (y + 3) * 5) as u8).unwrap()
}

fn stream(engine: &Engine, options: &MotionOptions, frames: usize) -> Result<Vec<PairMotion>> {
    let format = FrameFormat::new(40, 24, 8)?;
    let mut stream = engine.motion_stream(format, options, &StreamOptions::new().with_delay(2))?;
    let mut pairs = Vec::new();
    for time in 0..frames {
        stream.push(&frame(time).as_plane())?;
        pairs.extend(stream.pull()?.cloned());
    }
    while let Some(pair) = stream.drain()? {
        pairs.push(pair.clone());
    }
    Ok(pairs)
}

fn idct(engine: &Engine) -> Result<Vec<u8>> {
    let blocks: Vec<i16> = (0..6 * 64).map(|at| at * 37 % 23 - 11).collect();
    let mut samples = PlaneBuf::new(21, 13)?;
    engine.idct(&Coefficients::new(&blocks, 3, 2, &[3; 64])?, &mut samples.as_plane_mut())?;
    Ok(samples.into_vec())
}

fn assert_covers(failed: &BTreeSet<String>, calls: &str) {
    let missed: Vec<_> = calls.split(' ').filter(|call| !failed.contains(*call)).collect();
    assert!(missed.is_empty(), "{missed:?} never failed, only {failed:?}");
}

#[test]
fn each_call_may_fail_while_a_device_opens() {
    let test = "each_call_may_fail_while_a_device_opens";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    macroblock_opencl::discover(&[]);
    let failed = alpha.fail_each_call(|arm| {
        arm();
        let (engine, told) = preferring_opencl();
        match (engine.device().backend, &told.lock().unwrap()[..]) {
            (BackendKind::OpenCl, []) => {}
            (BackendKind::Cpu, [Event::DeviceSkipped { problem, .. }]) => {
                let expected = format!("{} failed with CL_", alpha.failed_call().unwrap());
                assert!(problem.reason.contains(&expected), "{problem}");
            }
            other => panic!("{other:?}"),
        }
    });
    assert_covers(&failed, "clCreateContext clBuildProgram clCreateKernel clReleaseContext");
}

#[test]
fn each_call_may_fail_during_work() {
    let test = "each_call_may_fail_during_work";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &["vme=on"])]) else { return };
    let hardware = exhaustive().with_search(Search::Hardware);
    let work = |engine: &Engine| {
        let on_hardware = stream(engine, &hardware, 2)?.len();
        Ok((stream(engine, &exhaustive(), 5)?, idct(engine)?, on_hardware))
    };
    let expected: Result<_> = work(&scalar());
    let failed = alpha.fail_each_call(|arm| {
        let engine = Engine::from_backend(Arc::new(OpenCl::open(0, None).unwrap()));
        arm();
        match work(&engine) {
            Ok(found) => assert_eq!(&found, expected.as_ref().unwrap()),
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::Device | ErrorKind::OutOfMemory));
                let call = alpha.failed_call().unwrap();
                assert!(error.to_string().contains(&call), "{call}: {error}");
            }
        }
    });
    assert_covers(
        &failed,
        "clCreateAcceleratorINTEL clCreateImage clEnqueueMapBuffer clWaitForEvents",
    );
}

#[test]
fn a_stream_loses_nothing_whichever_call_fails() {
    let test = "a_stream_loses_nothing_whichever_call_fails";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    let expected = stream(&scalar(), &exhaustive(), 6).unwrap();
    stream(&on_alpha().0, &exhaustive(), 2).unwrap();
    let mut fallbacks = 0;
    let failed = alpha.fail_each_call(|arm| {
        let (engine, told) = on_alpha();
        arm();
        assert_eq!(stream(&engine, &exhaustive(), 6).unwrap(), expected);
        for event in &*told.lock().unwrap() {
            let text = event.to_string();
            assert!(matches!(event, Event::FellBack { .. }), "{text}");
            assert!(text.contains(&alpha.failed_call().unwrap()), "{text}");
            // A device that only ran out of memory is tried again.
            assert_eq!(engine.device().name == "Alpha", text.contains("ALLOCATION_FAILURE"));
            fallbacks += 1;
        }
    });
    assert_covers(&failed, "clEnqueueWriteBuffer clEnqueueNDRangeKernel clEnqueueReadBuffer");
    assert!(fallbacks > 50, "{fallbacks}");
}

#[test]
fn a_lost_device_hands_its_stream_to_the_next() {
    let test = "a_lost_device_hands_its_stream_to_the_next";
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
    let test = "a_frame_that_waits_in_the_input_buffer_outlives_a_lost_device";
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
    let test = "compressed_frames_outlive_a_lost_device";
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
    let test = "finishing_reports_the_device_that_took_resident_data_with_it";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    let (engine, _) = preferring_opencl();
    let _planes = engine.device_planes::<u8>(8, 8, 1).unwrap();
    engine.finish().unwrap();
    alpha.plan(0, OUT_OF_RESOURCES, 1);
    idct(&engine).unwrap();
    assert_eq!(engine.finish().unwrap_err().kind(), ErrorKind::Device);
    engine.finish().unwrap();
}

#[cfg(feature = "jpeg")]
#[test]
fn each_operation_is_tested_on_its_first_use() {
    use macroblock::Subsampling;
    use macroblock::jpeg::{DecodeOptions, Entropy};

    fn predict(engine: &Engine) -> Result<Vec<u8>> {
        let (first, second, mut moved) = (frame(0), frame(1), frame(2));
        let field =
            scalar().estimate_motion(&second.as_plane(), &first.as_plane(), &exhaustive())?;
        engine.predict(&first.as_plane(), &field, Subsampling::Full, &mut moved.as_plane_mut())?;
        Ok(moved.into_vec())
    }
    fn decode(engine: &Engine, entropy: Entropy) -> Result<Vec<u8>> {
        let options = DecodeOptions::new().with_entropy(entropy);
        Ok(engine.decode_jpeg(&macroblock_testkit::flat_jpeg(24, 16, 200), &options)?.into_vec())
    }
    let test = "each_operation_is_tested_on_its_first_use";
    let drivers: [(&str, &[&str]); 4] = [
        ("Alpha", &[]),
        ("Beta", &["skip_kernel=compensate"]),
        ("Gamma", &["skip_kernel=jpeg_blocks"]),
        ("Delta", &["skip_kernel=jpeg_pixels"]),
    ];
    let Some(alpha) = Alpha::on_machine(test, &drivers) else { return };
    type Call = fn(&Engine) -> Result<Vec<u8>>;
    let calls: [(_, Call); 3] = [
        ("Beta", predict),
        ("Gamma", |engine| decode(engine, Entropy::Auto)),
        ("Delta", |engine| decode(engine, Entropy::Host)),
    ];
    for (broken, call) in calls {
        let (engine, told) = listening(Engine::builder().prefer(broken));
        idct(&engine).unwrap();
        assert_eq!(engine.last_device().unwrap().name, broken);
        assert_eq!(call(&engine).unwrap(), call(&scalar()).unwrap());
        let told = told.lock().unwrap();
        let [Event::FellBack { reason, .. }] = &told[..] else { panic!("{told:?}") };
        assert!(reason.contains("failed the known-answer test"), "{reason}");

        // A later engine finds the verdict in the cache.
        let launches = [0, 1].map(|_| {
            let (engine, _) = on_alpha();
            alpha.plan(0, 0, 0);
            call(&engine).unwrap();
            alpha.launches()
        });
        assert!(0 < launches[1] && launches[1] < launches[0], "{launches:?}");
    }
}

#[cfg(feature = "jpeg")]
#[test]
fn large_compensation_and_jpeg_go_to_a_running_gpu_unasked() -> Result<()> {
    use macroblock::jpeg::{DecodeOptions, JpegStreamOptions};
    use macroblock::{BlockSize, MotionField, MotionVector, Subsampling};

    let test = "large_compensation_and_jpeg_go_to_a_running_gpu_unasked";
    let Some(_alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return Ok(()) };
    let (engine, _) = listening(Engine::builder());
    assert_eq!(engine.device().name, "Alpha");
    let mut stream = engine.jpeg_stream(&DecodeOptions::new(), &JpegStreamOptions::new())?;
    for (side, backend) in [(64, BackendKind::Cpu), (1024, BackendKind::OpenCl)] {
        let (frame, mut moved) = (PlaneBuf::<u8>::new(side, side)?, PlaneBuf::new(side, side)?);
        let vectors = vec![MotionVector::new(1, 2); (side / 16).pow(2)];
        let field =
            MotionField::from_vectors(frame.as_plane().format()?, BlockSize::B16X16, vectors)?;
        engine.predict(&frame.as_plane(), &field, Subsampling::Full, &mut moved.as_plane_mut())?;
        assert_eq!(engine.last_device().unwrap().backend, backend);

        stream.push(&macroblock_testkit::flat_jpeg(side as _, side as _, 200))?;
        assert_eq!(stream.drain()?.unwrap().data()[0], 200);
        assert_eq!(stream.device().backend, backend);
    }
    Ok(())
}

#[test]
fn a_required_device_does_not_fall_back() {
    let test = "a_required_device_does_not_fall_back";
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
fn many_threads_may_start_at_once() {
    let test = "many_threads_may_start_at_once";
    let Some(alpha) = Alpha::on_machine(test, &[("Alpha", &[])]) else { return };
    let (start, (shared, _)) = (Barrier::new(8), preferring_opencl());
    let expected = stream(&scalar(), &exhaustive(), 4).unwrap();
    let run = |own: bool| {
        let engine = if own { preferring_opencl().0 } else { shared.clone() };
        start.wait();
        assert_eq!(stream(&engine, &exhaustive(), 4).unwrap(), expected);
        assert_eq!(engine.last_device().unwrap().name, "Alpha");
    };
    thread::scope(|scope| (0..8).for_each(|index| _ = scope.spawn(move || run(index % 2 == 0))));
    assert!(alpha.handles() > 0);
    drop(shared);
    assert_eq!(alpha.handles(), 0);
}

#[test]
fn threads_do_not_swap_the_images_of_the_hardware_search() {
    let test = "threads_do_not_swap_the_images_of_the_hardware_search";
    let switches = ["vme=on", "vme_arguments=slow"];
    let Some(_alpha) = Alpha::on_machine(test, &[("Alpha", &switches)]) else { return };
    let (start, hardware) = (Barrier::new(3), exhaustive().with_search(Search::Hardware));
    let open = || Engine::from_backend(Arc::new(OpenCl::open(0, None).unwrap()));
    let expected = stream(&open(), &hardware, 5).unwrap();
    let run = || {
        let engine = open();
        start.wait();
        assert_eq!(stream(&engine, &hardware, 5).unwrap(), expected);
    };
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(run)));
}

#[test]
fn a_stream_loses_nothing_when_a_watchdog_ends_work_in_silence() {
    let test = "a_stream_loses_nothing_when_a_watchdog_ends_work_in_silence";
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

#[test]
fn devices_are_preferred_required_and_excluded() {
    let test = "devices_are_preferred_required_and_excluded";
    let drivers: [(&str, &[&str]); 4] = [
        ("Alpha", &["type=cpu", "units=64"]),
        ("Beta", &["type=integrated", "units=32"]),
        ("Delta", &["units=2"]),
        ("Gamma", &["units=4"]),
    ];
    let Some(_alpha) = Alpha::on_machine(test, &drivers) else { return };
    let any = || Engine::builder().exclude(BackendKind::Wgpu);
    let chosen = |builder: EngineBuilder| builder.build().unwrap().device().name;
    let report = any().report();
    let beta = report.devices.iter().find(|device| device.info.name == "Beta").unwrap().index;

    assert_eq!(chosen(any()), "Gamma");
    assert_eq!(chosen(any().exclude("gamma")), "Delta");
    assert_eq!(chosen(any().exclude("gamma").exclude("DELTA")), "Beta");
    assert_eq!(chosen(any().prefer("nothing").prefer("alpha").prefer(beta)), "Alpha");
    assert_eq!(chosen(any().require(beta)), "Beta");
    assert_eq!(chosen(any().require(BackendKind::OpenCl).prefer("delta")), "Delta");
    assert_eq!(chosen(any().exclude(BackendKind::Cpu).exclude(BackendKind::Scalar)), "Gamma");
    let software_left = any().exclude("gamma").exclude("delta").exclude(beta).build().unwrap();
    assert_eq!(software_left.device().backend, BackendKind::Cpu);

    let error = any().require(BackendKind::Cpu).require(beta).build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.to_string().contains(&format!("{beta} is opencl (Beta)")), "{error}");
    assert_eq!(any().require(BackendKind::OpenCl).build_each().len(), 4);
}
