//! Each call into the driver fails in turn.

use std::collections::BTreeSet;
use std::sync::Arc;

use macroblock::{BackendKind, Engine, ErrorKind, Event, Result, Search};
use macroblock_opencl::OpenCl;

use crate::alpha::Alpha;
use crate::support::{exhaustive, idct, on_alpha, preferring_opencl, scalar, stream};

fn assert_covers(failed: &BTreeSet<String>, calls: &str) {
    let missed: Vec<_> = calls.split(' ').filter(|call| !failed.contains(*call)).collect();
    assert!(missed.is_empty(), "{missed:?} never failed, only {failed:?}");
}

#[test]
fn each_call_may_fail_while_a_device_opens() {
    let test = "calls::each_call_may_fail_while_a_device_opens";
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
    let test = "calls::each_call_may_fail_during_work";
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
    let test = "calls::a_stream_loses_nothing_whichever_call_fails";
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
