//! A settings page: it lists devices, lets the user choose one, and checks it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use macroblock::conformance::{Case, Outcome, Tier, cases, self_test};
use macroblock::{
    Backend, BackendKind, DeviceChoice, DeviceInfo, DeviceLimits, DeviceReport, DeviceStatus,
    DeviceType, Engine, EngineBuilder, ErrorKind, Event, Isolation, MotionOptions, Problem,
    ProblemKind, Report, Result, Search,
};

use super::support::view;

fn hosts() -> EngineBuilder {
    Engine::builder().exclude(BackendKind::OpenCl).exclude(DeviceChoice::Backend(BackendKind::Wgpu))
}

fn advice(Problem { kind, reason, remedy, .. }: &Problem) -> String {
    format!("{}: {reason}; {remedy}", kind.name())
}

#[test]
fn it_lists_the_devices() {
    let report: Report = EngineBuilder::default().require(BackendKind::Cpu).report();
    let DeviceReport {
        index, info, platform, limits, hardware_search, status, reason, remedy, ..
    } = report.chosen().unwrap().clone();
    assert_eq!((index, status, hardware_search), (1_usize, DeviceStatus::Chosen, false));
    assert!(platform.is_empty() && remedy.is_empty() && !reason.is_empty());
    let DeviceInfo { backend, name, device_type, driver, .. } = &info;
    assert_eq!((*backend, *device_type), (BackendKind::Cpu, DeviceType::Cpu));
    assert!(info.to_string().contains(name.as_str()));
    let DeviceLimits { memory_bytes, buffer_bytes, local_bytes, group_size, compute_units, .. } =
        limits;
    let _: (&String, [u64; 5]) =
        (driver, [memory_bytes, buffer_bytes, local_bytes, group_size, compute_units]);

    let scalar = &report.devices[0];
    assert_eq!((scalar.info.backend, scalar.status), (BackendKind::Scalar, DeviceStatus::Excluded));
    let everything = Engine::new().report();
    assert_eq!(everything.devices[0].status, DeviceStatus::Usable);
    assert_ne!(everything.chosen().unwrap().info.device_type, DeviceType::Software);
    for (backend, problem) in &everything.problems {
        assert!(*backend != BackendKind::Cpu && advice(problem).contains(&problem.remedy));
    }
}

#[test]
fn it_chooses_by_backend_index_or_name() -> Result<()> {
    let choices = [BackendKind::Scalar.into(), 0.into(), "SCALAR".into(), "scal".to_owned().into()];
    for choice in
        [DeviceChoice::Index(0), DeviceChoice::Name("scalar".into())].into_iter().chain(choices)
    {
        let (required, preferred) = (hosts().require(choice.clone()), hosts().prefer(choice));
        for builder in [required.threads(2), preferred] {
            assert_eq!(builder.build()?.device().backend, BackendKind::Scalar);
        }
    }
    assert_eq!(hosts().require("no such card").build().unwrap_err().kind(), ErrorKind::Unavailable);
    let each: Vec<(DeviceInfo, Result<Engine>)> = hosts().build_each();
    assert!(
        each.len() == 2 && each.into_iter().all(|(info, engine)| engine.unwrap().device() == info)
    );
    Ok(())
}

#[test]
fn it_hears_what_the_engine_works_around() -> Result<()> {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&heard);
    let listener = move |event: &Event| {
        log.lock().unwrap().push(match event {
            Event::DriverSkipped { backend, problem, .. } => format!("{backend}: {problem}"),
            Event::DeviceSkipped { device, problem, .. } => format!("{device}: {problem}"),
            Event::NoGpu { problem, .. } => advice(problem),
            Event::FellBack { from, to, reason, .. } => format!("{from} to {to}: {reason}"),
            Event::NoHardwareSearch { device, reason, .. } if !reason.is_empty() => {
                format!("no VME on {}", device.backend)
            }
            other => other.to_string(),
        })
    };
    let engine = hosts().on_event(listener).build()?;
    assert_eq!(engine.last_device(), None);
    let (frame, options) = (view(32, 32, 0, 0), MotionOptions::new().with_search(Search::Hardware));
    engine.estimate_motion(&frame.as_plane(), &frame.as_plane(), &options)?;
    assert!(heard.lock().unwrap().contains(&"no VME on cpu".to_owned()));
    assert_eq!(engine.last_device().unwrap().backend, BackendKind::Cpu);
    Ok(())
}

/// With no GPU backend in use, no child process starts.
#[test]
fn it_asks_for_isolation_and_a_cache() -> Result<()> {
    let isolation: Isolation = Isolation::of_this_program().with_deadline(Duration::from_secs(5));
    let builder = hosts().isolate(isolation).cache(env!("CARGO_TARGET_TMPDIR"));
    assert_eq!(builder.build()?.device().backend, BackendKind::Cpu);
    Ok(())
}

#[test]
fn it_checks_the_chosen_device() -> Result<()> {
    let backend: Arc<dyn Backend> = hosts().build()?.backend();
    self_test(&*backend)?;
    assert!(
        Tier::SelfTest < Tier::Tiny && Tier::Tiny < Tier::Standard && Tier::Standard < Tier::Large
    );
    let all: Vec<Case> = cases();
    let case = all.iter().find(|case| case.name().starts_with("idct") && case.tier() <= Tier::Tiny);
    match case.unwrap().run(&*backend) {
        Outcome::Passed => Ok(()),
        Outcome::Unsupported(reason) | Outcome::Failed(reason) => panic!("{}", reason.as_str()),
        other => panic!("{other:?}"),
    }
}

#[test]
fn it_stores_names() {
    use BackendKind::{Cpu, External, OpenCl, Scalar, Wgpu};
    let backends = [Scalar, Cpu, OpenCl, Wgpu, External];
    assert_eq!(backends.map(BackendKind::name), ["scalar", "cpu", "opencl", "wgpu", "external"]);
    for (kind, name) in [
        (DeviceType::Cpu, "cpu"),
        (DeviceType::DiscreteGpu, "discrete-gpu"),
        (DeviceType::IntegratedGpu, "integrated-gpu"),
        (DeviceType::Software, "software"),
        (DeviceType::Other, "other"),
    ] {
        assert_eq!(kind.name(), name);
    }
    for (kind, name) in [
        (ProblemKind::NotBuilt, "not-built"),
        (ProblemKind::NoLibrary, "no-library"),
        (ProblemKind::NoDriver, "no-driver"),
        (ProblemKind::BrokenRegistration, "broken-registration"),
        (ProblemKind::NoGpu, "no-gpu"),
        (ProblemKind::NoPermission, "no-permission"),
        (ProblemKind::Unsuitable, "unsuitable"),
        (ProblemKind::DriverError, "driver-error"),
        (ProblemKind::DriverCrash, "driver-crash"),
        (ProblemKind::BuildFailed, "build-failed"),
        (ProblemKind::SelfTestFailed, "self-test-failed"),
    ] {
        assert!(
            matches!(DeviceStatus::Failed(kind), DeviceStatus::Failed(why) if why.name() == name)
        );
    }
}
