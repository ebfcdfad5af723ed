//! `decode --entropy`, and Motion-JPEG that `motion` decodes on the device.

#![cfg(all(feature = "opencl", feature = "wgpu"))]

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use macroblock::{BackendKind, Engine};
use macroblock_testkit::{Machine, filter, flat_jpeg, skip};

const PROGRAM: &str = env!("CARGO_BIN_EXE_macroblock");

fn gpu_backends() -> impl Iterator<Item = BackendKind> {
    let opens = |&kind: &BackendKind| {
        Engine::builder()
            .require(kind)
            .build()
            .inspect_err(|error| skip(&error.to_string()))
            .is_ok()
    };
    [BackendKind::OpenCl, BackendKind::Wgpu].into_iter().filter(opens)
}

fn photo((width, height): (usize, usize), shift: usize, flags: &[&str]) -> Option<Vec<u8>> {
    let texture = |x: usize, y: usize| [(x * x / 7) ^ (y * y / 5), 3 * y, 2 * x].map(|v| v as u8);
    let mut ppm = format!("P6 {width} {height} 255\n").into_bytes();
    ppm.extend((0..width * height).flat_map(|at| texture(at % width + shift, at / width)));
    Some(filter("cjpeg", flags, &ppm)?.stdout)
}

/// What a run leaves behind.
#[derive(Debug, PartialEq)]
struct Ran {
    status: Option<i32>,
    /// The lines of standard error that are about the input.
    messages: Vec<String>,
    output: Option<Vec<u8>>,
}

/// Runs a command line on a file that holds `input`.
fn run_on(input: &[u8], line: &str, backend: BackendKind) -> Ran {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(PROGRAM));
    fs::write(folder.path().join("in"), input).unwrap();
    command.args(line.split(' ')).args(["in", "-o", "out", "--backend", backend.name()]);
    let ended = command.current_dir(&folder).output().unwrap();
    let messages = String::from_utf8(ended.stderr).unwrap();
    let mut messages: Vec<_> =
        messages.lines().filter(|line| line.contains(" in: ")).map(str::to_owned).collect();
    messages.sort();
    Ran { status: ended.status.code(), messages, output: fs::read(folder.path().join("out")).ok() }
}

#[test]
fn entropy_device_decodes_there_or_fails() {
    let Some(plain) = photo((64, 48), 0, &[]) else { return };
    let mixed = [&plain[..], &photo((64, 48), 3, &["-progressive"]).unwrap()].concat();
    let (on_device, unasked) = ("decode --format raw --entropy device", "decode --format raw");
    let assert_refused = |ran: Ran, cause: &str| {
        assert_eq!((ran.status, &ran.output), (Some(1), &None));
        assert!(ran.messages[0].contains(cause), "{:?}", ran.messages);
    };
    assert_refused(run_on(&plain, on_device, BackendKind::Cpu), "no GPU backend");
    for backend in gpu_backends() {
        assert_eq!(run_on(&plain, on_device, backend), run_on(&plain, unasked, BackendKind::Cpu));
        assert_eq!(run_on(&mixed, unasked, backend), run_on(&mixed, unasked, BackendKind::Cpu));
        assert_refused(run_on(&mixed, on_device, backend), "frame 1: cannot decode on the device");
    }
}

#[test]
fn motion_treats_a_rough_clip_as_the_host_does() {
    let frames =
        (0..20).map(|time| photo((64, 48), time, if time == 7 { &["-progressive"] } else { &[] }));
    let Some(mut frames) = frames.collect::<Option<Vec<_>>>() else { return };
    let torn = frames[3].len() - 200;
    frames[3].splice(torn.., [0xFF, 0xD9]);
    // The precision in the frame header.
    let precision = frames[5].windows(2).position(|pair| pair == [0xFF, 0xC0]).unwrap() + 4;
    frames[5][precision] = 16;
    frames[19] = flat_jpeg(8, 8, 0);
    let (clip, line) = (frames.concat(), "motion --format csv");
    let expected = run_on(&clip, line, BackendKind::Cpu);
    assert!(expected.messages.len() == 4 && expected.status == Some(3), "{:?}", expected.messages);
    for backend in gpu_backends() {
        let found = run_on(&clip, line, backend);
        assert_eq!((found.status, &found.messages), (expected.status, &expected.messages));
        assert!(found.output == expected.output, "the fields differ on {backend}");
    }
}

#[test]
fn a_lost_device_costs_no_frame() {
    let Some(machine) = Machine::new(env!("CARGO_TARGET_TMPDIR")) else { return };
    let frames = (0..4).map(|time| photo((960, 540), time, &["-quality", "20"]));
    let Some(frames) = frames.collect::<Option<Vec<_>>>() else { return };
    let (clip, line) = (frames.concat(), "motion --format csv --preset fast --threads 1");
    let expected = run_on(&clip, line, BackendKind::Cpu).output;
    // A pipe may be long, so it gets a GPU where so short a file would not.
    let launches_for = |input: &[u8]| {
        let (before, mut command) = (machine.count("Alpha", "launch"), machine.command(PROGRAM));
        command.args(line.split(' ')).args(["-", "--quiet", "-o"]).arg(machine.path("out"));
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        assert!(child.wait().unwrap().success());
        assert!(fs::read(machine.path("out")).ok() == expected, "the fields differ");
        machine.count("Alpha", "launch") - before
    };
    machine.driver("Alpha", &[]);
    launches_for(&run_on(&clip, "decode --format y4m --gray", BackendKind::Cpu).output.unwrap());
    let programs = machine.count("Alpha", "compiled");
    let launches = launches_for(&clip);
    assert_eq!(machine.count("Alpha", "compiled"), programs + 2, "one for codes, one for pixels");

    machine.set("Alpha", &[&format!("lose_at_launch={}", 2 * launches / 3)]);
    launches_for(&clip);
    assert_eq!(machine.count("Alpha", "lost"), 1);
}
