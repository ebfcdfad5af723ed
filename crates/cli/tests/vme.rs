//! Hardware search, against a driver that imitates Intel's.

#![cfg(all(feature = "opencl", target_os = "linux"))]

mod machine;

use machine::*;

fn verify(machine: &Machine, only: &str) -> Ran {
    let mut command = macroblock(machine);
    command.args(["verify", "--only", only]);
    run(command, "--backend opencl")
}

fn search(machine: &Machine, flags: &str) -> Ran {
    clip(machine, 71, 41);
    let ran = run(
        macroblock(machine),
        &format!("motion clip.y4m -o - --format csv --search hardware {flags}"),
    );
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    ran
}

#[test]
fn every_mode_passes_however_the_unknowns_turn_out() {
    let unusual = [
        "vme=on",
        "vme_range=half-open",
        "vme_ties=corner",
        "vme_order=nested",
        "vme_rows=any",
        "vme_filter=four-tap",
        "vme_vectors=relative",
        "vme_residual_scale=2",
        "vme_offset=ignored",
    ];
    for switches in [&unusual[..1], &unusual] {
        let Some(machine) = machine() else { return };
        let ran = verify(machine.driver("Intel", switches), "vme");
        assert!(ran.out.contains("72 passed, 0 failed, 0 not supported"), "{}{}", ran.out, ran.err);
        for mode in 0..54 {
            let (block, subpel, haar, path) =
                (mode % 3, mode / 3 % 3, mode / 9 % 2, [0, 1, 5][mode / 18]);
            assert!(
                machine.count("Intel", &format!("accelerator {block} {subpel} {haar} {path}")) > 0
            );
        }
    }
    for switch in &unusual[1..] {
        let Some(machine) = machine() else { return };
        let ran = verify(machine.driver("Intel", &["vme=on", switch]), "vme 4x4 range 4");
        assert!(ran.out.contains("11 passed, 0 failed"), "{switch}: {}{}", ran.out, ran.err);
    }
}

#[test]
fn the_kernels_around_the_hardware_are_clean_under_oclgrind() {
    let (Some(machine), Some(oclgrind)) = (machine(), macroblock_testkit::oclgrind_driver()) else {
        return;
    };
    let forward = format!("forward={}", oclgrind.display());
    let mut command =
        macroblock(machine.driver("Intel", &["vme=on", "vme_order=nested", &forward]));
    command.env("OCLGRIND_LOG", machine.path("findings"));
    // The optimiser makes instructions that the simulator lacks.
    command.env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable");
    command.envs(["OCLGRIND_DATA_RACES", "OCLGRIND_UNIFORM_WRITES"].map(|name| (name, "1")));
    command.args(["verify", "--only", "vme 4x4 range 4 whole sad region"]);
    let ran = run(command, "--backend opencl");
    assert!(ran.out.contains("1 passed, 0 failed"), "{}{}", ran.out, ran.err);
    // The file exists only if the simulator was loaded.
    assert_eq!(std::fs::read_to_string(machine.path("findings")).unwrap(), "");
}

#[test]
fn verify_catches_hardware_that_misbehaves() {
    let Some(machine) = machine() else { return };
    for (switch, message) in [
        ("vme_range=short", "but another costs"),
        ("vme_vectors=negated", "does not find known motion"),
    ] {
        let ran =
            verify(machine.driver("Intel", &["vme=on", switch]), "vme 16x16 range 16 whole sad");
        assert!(ran.status == Some(1) && ran.out.contains(message), "{}", ran.out);
    }
}

#[test]
fn the_hardware_is_found_behind_a_better_gpu_and_only_used_when_asked_for() {
    let Some(machine) = machine() else { return };
    machine.driver("Alpha", &[]).driver("Intel", &["vme=on", "type=integrated"]);
    let report = devices(&machine);
    assert_eq!([&device(&report, "Alpha")["vme"], &device(&report, "Intel")["vme"]], [false, true]);

    let before = machine.count("Intel", "accelerator");
    try_motion(&machine, macroblock(&machine), "--device intel").ran_on("opencl (Intel)");
    assert_eq!(machine.count("Intel", "accelerator"), before);

    let ran = search(&machine, "");
    assert_eq!(ran.ran_on("opencl (Intel)").err.lines().count(), 1, "{}", ran.err);
    assert!(machine.count("Intel", "accelerator") > before);
    // This driver's ties are ours, and the motion is inside any window.
    let (found, exact) = (ran.out, search(&machine, "--backend scalar").out);
    let costs = |csv: &str| {
        csv.lines().map(|line| line.rsplit(',').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(costs(&found), costs(&exact));
}

#[test]
fn without_working_hardware_our_own_search_runs_and_says_so() {
    let Some(machine) = machine() else { return };
    let exact = search(&machine, "--backend scalar");
    exact.says(&["exhaustive search of the same window", "it has no Intel VME"]);
    for (switches, message) in [
        (&["vme=dropped"][..], "it has no Intel VME"),
        (&["vme=unlisted"], "it has no Intel VME"),
        (
            &["vme=no-kernel"],
            "block_motion_estimate_intel: clCreateKernel failed with CL_INVALID_KERNEL_NAME",
        ),
        (
            &["vme=no-accelerator"],
            "clCreateAcceleratorINTEL failed with CL_ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL",
        ),
        (&["vme=on", "vme_vectors=negated"], "does not find known motion"),
        (&["vme=on", "largest_image=64"], "images of 64x64 are too small"),
    ] {
        machine.driver("Intel", switches);
        for flags in ["", "--backend opencl"] {
            let ran = search(&machine, flags);
            assert_eq!(ran.says(&["exhaustive search of the same window", message]).out, exact.out);
        }
    }
    let report = devices(machine.driver("Intel", &["vme=no-kernel"]));
    assert_eq!(device(&report, "Intel")["vme"], false);
    assert_eq!(problems(&report), ["build-failed"]);
}
