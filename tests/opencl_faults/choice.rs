//! Which device gets the work.

use macroblock::{BackendKind, Engine, EngineBuilder, ErrorKind, Event, PlaneBuf, Result};

use crate::alpha::Alpha;
use crate::support::{exhaustive, frame, idct, listening, on_alpha, scalar};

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
    let test = "choice::each_operation_is_tested_on_its_first_use";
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

    let test = "choice::large_compensation_and_jpeg_go_to_a_running_gpu_unasked";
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
fn devices_are_preferred_required_and_excluded() {
    let test = "choice::devices_are_preferred_required_and_excluded";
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

#[test]
#[allow(unsafe_code)]
fn a_loader_that_cuts_its_list_short_leaves_it_whole_for_the_program() {
    use macroblock_testkit::Machine;

    let test = "choice::a_loader_that_cuts_its_list_short_leaves_it_whole_for_the_program";
    if Machine::around_this_process().is_none() {
        let Some(machine) = Machine::new(env!("CARGO_TARGET_TMPDIR")) else { return };
        machine.driver("Alpha", &["load=cut-list"]).run_test(test);
        return assert_eq!(machine.count("Alpha", "list first.so:second.so"), 1);
    }
    // SAFETY: This process runs no other test.
    unsafe { std::env::set_var("OCL_ICD_FILENAMES", "first.so:second.so") };
    assert_eq!(on_alpha().0.device().name, "Alpha");
    assert_eq!(std::env::var("OCL_ICD_FILENAMES").unwrap(), "first.so:second.so");
}
