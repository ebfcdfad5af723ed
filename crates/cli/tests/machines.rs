//! Machines whose drivers are missing or broken: each gives `scalar`'s result, and says what to do.

#![cfg(all(feature = "opencl", target_os = "linux"))]

mod machine;

use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use machine::*;

#[test]
fn no_opencl_library() {
    let Some(machine) = machine() else { return };
    fs::write(machine.path("libOpenCL.so.1"), "").unwrap();
    let without = || {
        let mut command = macroblock(&machine);
        command.env("LD_LIBRARY_PATH", machine.path(""));
        command
    };
    motion_with(&machine, without()).says(&["no usable OpenCL library", "ocl-icd"]).ran_on("cpu");
    assert_eq!(problems(&devices_with(without())), ["no-library"]);
}

#[test]
fn no_icd_file() {
    let Some(machine) = machine() else { return };
    motion(&machine).says(&["-1001", "no .icd file in", "install the GPU's"]).ran_on("cpu");
    assert_eq!(problems(&devices(&machine)), ["no-driver"]);
    let named = try_motion(&machine, macroblock(&machine), "--backend opencl");
    assert_eq!(
        named.says(&["error: cannot use the opencl backend", "no .icd file"]).status,
        Some(1)
    );
}

#[test]
fn a_damaged_icd_file() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &[]);
    let crlf = format!("{}\r\n", machine.path("Alpha.so").display());
    for (contents, message) in [
        ("", "Alpha.icd is empty; install that driver again"),
        ("libgone.so\n", "Alpha.icd names libgone.so, which does not load"),
        ("libm.so.6\n", "Alpha.icd names libm.so.6, which is not an OpenCL driver"),
        (&crlf, "Alpha.icd has a Windows (CRLF) line ending; leave only the name"),
    ] {
        motion(machine.icd("Alpha", contents)).says(&[message]).ran_on("cpu");
        assert_eq!(problems(&devices(&machine)), ["broken-registration"]);
    }
}

#[test]
fn a_platform_with_no_gpu() {
    let Some(machine) = machine() else { return };
    for (switch, message) in [
        ("list=empty", "the platform Alpha has no GPU"),
        ("list=no-platform", "finds no GPU of its own"),
        ("type=cpu", "opencl finds no GPU, only Alpha"),
    ] {
        motion(machine.driver("Alpha", &[switch])).says(&["no GPU is used", message]).ran_on("cpu");
    }
    assert_eq!(machine.count("Alpha", "context"), 0);
    assert_eq!(problems(&devices(&machine)), ["no-gpu"]);
}

#[test]
fn mesa_is_installed_and_not_enabled() {
    let Some(machine) = machine() else { return };
    machine.driver("Clover", &["list=empty"]).driver("rusticl", &["list=empty"]);
    let ran = motion(&machine);
    ran.says(&["no GPU is used", "set RUSTICL_ENABLE="]).ran_on("cpu");
    assert!(!ran.err.contains("install"), "{}", ran.err);
}

#[test]
fn the_best_device_is_picked_among_bad_ones() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &["type=cpu", "units=99"]).driver("Beta", &["list=error"]);
    machine.driver("Delta", &["info=error"]).driver("Epsilon", &["info=huge"]);
    machine.driver("Eta", &["version=OpenCL 1.1", "units=99"]).driver("Gamma", &[]);
    machine.icd("Twin", &fs::read_to_string(machine.path("vendors/Gamma.icd")).unwrap());
    machine.icd("Zeta", "libgone.so\n");
    motion(&machine).ran_on("opencl (Gamma)").says(&[
        "Beta: clGetDeviceIDs failed with CL_OUT_OF_HOST_MEMORY (-6)",
        "Delta: clGetDeviceInfo failed with CL_INVALID_VALUE (-30)",
        "Epsilon: clGetDeviceInfo claims an answer of",
        "the kernels need OpenCL 1.2",
        "Zeta.icd names libgone.so",
    ]);

    let report = devices(&machine);
    let (software, best) = (device(&report, "Alpha"), device(&report, "Gamma"));
    assert_eq!((&best["index"], &best["status"]), (&report["chosen"], &"chosen".into()));
    assert_eq!(
        (&best["type"], &best["limits"]["group_size"]),
        (&"discrete-gpu".into(), &256.into())
    );
    assert_eq!(software["reason"], "it runs on the processor, where the cpu backend is faster");
    assert_eq!(device(&report, "Eta")["problem"], "unsuitable");
    let text = run(macroblock(&machine), "devices").out;
    assert!(text.contains(&format!("* {}  opencl (Gamma)", best["index"])), "{text}");
    for choice in ["ALPHA", &software["index"].to_string()] {
        try_motion(&machine, macroblock(&machine), &format!("--device {choice}"))
            .ran_on("opencl (Alpha)");
    }
    let unknown = try_motion(&machine, macroblock(&machine), "--device 4090");
    assert_eq!(unknown.says(&["named like \"4090\""]).status, Some(1));
}

#[test]
fn each_call_may_fail_while_devices_are_listed() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &[]);
    let mut named = 0;
    for call in 1.. {
        let failures = machine.count("Alpha", "failed");
        machine.set("Alpha", &["type=cpu", &format!("fail_call={call}")]);
        let ran = try_motion(&machine, macroblock(&machine), "--device nothing");
        assert_eq!(ran.status, Some(1));
        if machine.count("Alpha", "failed") == failures {
            break;
        }
        // Either the device is listed all the same, or the call is named.
        let is_named = ran.err.contains("failed with CL_OUT_OF_RESOURCES (-5)");
        assert!(is_named || ran.err.contains("is opencl (Alpha)"), "{}", ran.err);
        named += usize::from(is_named);
    }
    assert!(named > 20, "{named}");
}

#[test]
fn a_driver_that_crashes_or_exits() {
    for (switch, message) in [
        ("list=crash", "Alpha.so) crashed (signal: 11"),
        ("list=exit", "Alpha.so) ended the process (exit status: 0) while listing"),
        ("build=crash", "the driver Alpha 1.0 crashed (signal: 11"),
        ("build=exit", "Alpha 1.0 ended the process (exit status: 0) while opening"),
    ] {
        let Some(machine) = machine() else { return };
        motion(machine.driver("Alpha", &[switch]))
            .says(&[message, "reinstall that driver"])
            .ran_on("cpu");
        motion(machine.driver("Beta", &["units=1"])).says(&[message]).ran_on("opencl (Beta)");
    }
}

#[test]
fn a_truncated_driver_beside_two_good_ones() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &[]).driver("Beta", &["units=1"]).driver("Gamma", &[]);
    fs::File::options().write(true).open(machine.path("Alpha.so")).unwrap().set_len(5000).unwrap();
    motion(&machine).says(&["Alpha.so) crashed"]).ran_on("opencl (Gamma)");
    let report = devices(&machine);
    assert_eq!(problems(&report), ["driver-crash"]);
    assert_eq!(device(&report, "Beta")["status"], "usable");
}

#[test]
fn a_driver_that_hangs() {
    let Some(machine) = machine() else { return };
    let impatient = |seconds| {
        let mut command = macroblock(&machine);
        command.env("MACROBLOCK_DRIVER_SECONDS", seconds);
        command
    };
    motion_with(machine.driver("Alpha", &["build=hang"]), impatient("1"))
        .says(&["the driver Alpha 1.0 hung for 8 s while opening"])
        .ran_on("cpu");
    machine.driver("Alpha", &["list=hang"]).driver("Beta", &[]);
    motion_with(&machine, impatient("8"))
        .says(&["Alpha.so) hung for 6 s while listing"])
        .ran_on("opencl (Beta)");
}

#[test]
fn a_probe_leaves_standard_input_to_the_driver() {
    let Some(machine) = machine() else { return };
    let mut command = macroblock(machine.driver("Alpha", &["load=read-input"]));
    command.env("MACROBLOCK_DRIVER_SECONDS", "30");
    assert_eq!(device(&devices_with(command), "Alpha")["status"], "chosen");
}

#[test]
fn a_hung_probe_ends_with_its_parent() {
    let Some(machine) = machine() else { return };
    let library = machine.driver("Alpha", &["list=hang"]).path("Alpha.so");
    let is_loaded = || {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let mut maps =
            processes.flat_map(|process| fs::read_to_string(process.path().join("maps")));
        maps.any(|maps| maps.contains(library.to_str().unwrap()))
    };
    let becomes = |wanted: bool| {
        (0..600).any(|_| {
            thread::sleep(Duration::from_millis(100));
            is_loaded() == wanted
        })
    };
    let mut parent = macroblock(&machine).arg("devices").spawn().unwrap();
    let was_loaded = becomes(true);
    parent.kill().and_then(|()| parent.wait()).unwrap();
    assert!(was_loaded && becomes(false));
}

#[cfg(feature = "wgpu")]
#[test]
fn a_vulkan_driver_that_crashes() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &["load=crash"]);
    fs::remove_file(machine.path("vendors/Alpha.icd")).unwrap();
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": {"library_path": machine.path("Alpha.so"), "api_version": "1.3.0"},
    });
    fs::write(machine.path("vulkan/alpha.json"), manifest.to_string()).unwrap();
    motion(machine.driver("Beta", &["type=integrated"]))
        .says(&["alpha.json crashed"])
        .ran_on("opencl (Beta)");
}

#[test]
fn a_kernel_that_does_not_build() {
    let Some(machine) = machine() else { return };
    for (switch, message) in [
        ("build=error", "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)"),
        ("kernel=error", "clCreateKernel failed with CL_INVALID_KERNEL_NAME (-46)"),
    ] {
        machine.driver("Alpha", &[switch, "log=line 7: no such type"]);
        motion(&machine)
            .says(&[message, "line 7: no such type", "update the driver"])
            .ran_on("cpu");
        assert_eq!(device(&devices(&machine), "Alpha")["problem"], "build-failed");
    }
}

#[test]
fn a_driver_that_computes_wrong_answers() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &["answers=wrong"]);
    motion(&machine)
        .says(&["opencl (Alpha) is not used", "failed the known-answer test"])
        .ran_on("cpu");
    assert_eq!(device(&devices(&machine), "Alpha")["problem"], "self-test-failed");
    assert_eq!(try_motion(&machine, macroblock(&machine), "--backend opencl").status, Some(1));
    assert_eq!(run(macroblock(&machine), "verify --backend opencl --quick").status, Some(1));
}

#[test]
fn a_device_node_that_cannot_be_opened() {
    let Some(machine) = machine() else { return };
    let (node, program) = (machine.path("dev/dri/renderD128"), machine.path("macroblock"));
    fs::write(&node, "").unwrap();
    fs::set_permissions(&node, fs::Permissions::from_mode(0o000)).unwrap();
    // Root may open anything, so it runs the program as a user who can reach this folder only.
    fs::set_permissions(machine.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_macroblock"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let ordinary = || {
        let mut command = machine.command(&program);
        command.current_dir(machine.path(""));
        if node.metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        command
    };
    let ran = motion_with(&machine, ordinary());
    ran.says(&["renderD128 exists, but this user has no permission", "join the group"])
        .ran_on("cpu");
    assert_eq!(ran.err.lines().count(), 2, "{}", ran.err);
    assert_eq!(problems(&devices_with(ordinary())), ["no-permission", "no-driver"]);
}

#[test]
fn a_device_that_runs_out_of_memory() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &["largest_buffer=60000"]);
    motion(&machine)
        .says(&["takes over from opencl (Alpha)", "CL_MEM_OBJECT_ALLOCATION_FAILURE"])
        .ran_on("cpu");
}

#[test]
fn a_device_that_is_lost_in_mid_stream() {
    let Some(machine) = machine() else { return };
    motion(machine.driver("Alpha", &[])).ran_on("opencl (Alpha)");
    let opening = machine.count("Alpha", "launch");
    // The second run has no probe, so its launches are those of one process.
    motion(&machine);
    let last = machine.count("Alpha", "launch") - opening;
    machine.set("Alpha", &[&format!("lose_at_launch={last}")]);
    motion(&machine).says(&["takes over from opencl (Alpha)", "CL_OUT_OF_RESOURCES"]).ran_on("cpu");
    assert_eq!(try_motion(&machine, macroblock(&machine), "--backend opencl").status, Some(1));
}

#[test]
fn no_driver_is_loaded_for_the_cpu_or_for_small_work() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &[]);
    for flags in ["--backend cpu", "--device 1", "--frames 2"] {
        let mut command = macroblock(&machine);
        command.arg("--quiet");
        let ran = try_motion(&machine, command, flags);
        assert_eq!((ran.status, &*ran.err), (Some(0), ""));
    }
    clip(&machine, 640, 480);
    run(macroblock(&machine), "motion clip.y4m -o brief.csv --threads 1").ran_on("cpu");
    assert_eq!(run(macroblock(&machine), "devices --backend cpu").status, Some(0));
    assert_eq!(machine.count("Alpha", "loaded"), 0);
    motion(&machine).ran_on("opencl (Alpha)");
}

/// Searches on `Alpha`, and gives the number of processes that loaded it, and of compilations.
fn cost_of_a_run(machine: &Machine) -> (usize, usize) {
    let counts = || (machine.count("Alpha", "loaded"), machine.count("Alpha", "compiled"));
    let before = counts();
    assert_eq!(motion(machine).ran_on("opencl (Alpha)").err.lines().count(), 1);
    (counts().0 - before.0, counts().1 - before.1)
}

#[test]
fn verdicts_and_kernels_are_cached() {
    let Some(machine) = machine() else { return };
    let cold = cost_of_a_run(machine.driver("Alpha", &[]));
    assert!(cold.0 == 3 && cold.1 > 0, "{cold:?}");
    assert_eq!(cost_of_a_run(&machine), (1, 0));

    let cache = machine.path("cache/macroblock");
    for (index, entry) in fs::read_dir(&cache).unwrap().enumerate() {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        bytes[20] ^= 1;
        fs::write(path, &bytes[..[bytes.len(), 3, bytes.len() / 2][index % 3]]).unwrap();
    }
    assert_eq!(cost_of_a_run(&machine), cold, "a damaged cache");
    assert!(cost_of_a_run(machine.set("Alpha", &["binary=error"])).1 > 0, "refused binaries");
    assert_eq!(cost_of_a_run(machine.driver("Alpha", &["driver=2.0"])), cold, "a new driver");

    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "").unwrap();
    assert_eq!(cost_of_a_run(&machine).0, 3, "a cache that cannot be written");
}

#[test]
fn a_good_verdict_does_not_outlive_a_crash() {
    let Some(machine) = machine() else { return };
    motion(machine.driver("Alpha", &[])).ran_on("opencl (Alpha)");
    // Nothing that the verdict rests on has changed, so this run trusts it.
    machine.set("Alpha", &["list=crash"]);
    assert_eq!(try_motion(&machine, macroblock(&machine), "").status, None);
    motion(&machine).says(&["crashed"]).ran_on("cpu");
}

#[test]
fn a_loader_that_cuts_its_list_short_does_not_hide_drivers_from_children() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &["load=cut-list"]);
    let mut command = macroblock(&machine);
    command.env("OCL_ICD_FILENAMES", "first.so:second.so");
    assert_eq!(run(command, "devices").status, Some(0));
    // A probe that lists, the program, and a probe that opens.
    let loads = machine.count("Alpha", "loaded");
    assert!(loads >= 3 && machine.count("Alpha", "list first.so:second.so") == loads, "{loads}");
}

/// The program as users have it, which does not wait for a GPU.
fn as_by_default(machine: &Machine) -> Command {
    let mut command = macroblock(machine);
    command.env_remove("MACROBLOCK_WAIT_FOR_GPU");
    command
}

/// Pipes frames to a search until one more process has loaded `Alpha`.
fn end_while_alpha_loads(machine: &Machine) -> String {
    let loads = machine.count("Alpha", "loaded");
    let mut command = as_by_default(machine);
    command.args(format!("motion - -o - --format csv {SEARCH}").split(' '));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"YUV4MPEG2 W256 H160 F25:1 Cmono\n").unwrap();
    let mut frames = (0..100_000_usize).take_while(|_| machine.count("Alpha", "loaded") == loads);
    let samples = |time| (0..256 * 160).map(move |at: usize| (at * at / 7 + time) as u8);
    let frame = |time| Vec::from_iter(b"FRAME\n".iter().copied().chain(samples(time)));
    frames.try_for_each(|time| input.write_all(&frame(time))).unwrap();
    drop(input);
    let output = child.wait_with_output().unwrap();
    let err = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && machine.count("Alpha", "loaded") > loads, "{err}");
    err
}

#[test]
fn a_job_ends_without_waiting_for_a_driver_that_it_never_used() {
    let Some(machine) = machine() else { return };
    let is_quiet = |err: &str| err.lines().count() == 1 && err.contains(" s on cpu");
    let run_on_alpha = || {
        let command = as_by_default(machine.set("Alpha", &[]));
        try_motion(&machine, command, "--backend opencl").ran_on("opencl (Alpha)");
    };
    // First a probe hangs.
    let err = end_while_alpha_loads(machine.driver("Alpha", &["list=hang"]));
    assert!(is_quiet(&err), "{err}");

    // With a good verdict in the cache there is no probe, and the program's own thread hangs.
    run_on_alpha();
    let err = end_while_alpha_loads(machine.set("Alpha", &["list=hang"]));
    assert!(is_quiet(&err), "{err}");

    // The verdict is still there.
    let loads = machine.count("Alpha", "loaded");
    run_on_alpha();
    assert_eq!(machine.count("Alpha", "loaded"), loads + 1);
}
