//! Running the program on a [`Machine`].

#![allow(dead_code)] // Each test program uses a part.

use std::fs;
use std::process::Command;
use std::sync::OnceLock;

pub use macroblock_testkit::Machine;
use serde_json::Value;

/// On one thread, this is enough work on [`clip`] for `auto` to want a GPU.
pub const SEARCH: &str = "--search exhaustive --range 32 --threads 1";

pub fn machine() -> Option<Machine> {
    Machine::new(env!("CARGO_TARGET_TMPDIR"))
}

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Self {
        assert!(parts.iter().all(|part| self.err.contains(part)), "no {parts:?} in:\n{}", self.err);
        self
    }

    /// Asserts that the closing line names this device.
    #[track_caller]
    pub fn ran_on(&self, device: &str) -> &Self {
        self.says(&[&format!(" s on {device}")])
    }
}

pub fn macroblock(machine: &Machine) -> Command {
    let mut command = machine.command(env!("CARGO_BIN_EXE_macroblock"));
    command.current_dir(machine.path(""));
    command
}

pub fn run(mut command: Command, arguments: &str) -> Ran {
    let output = command.args(arguments.split_whitespace()).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(!err.contains("panicked"), "{err}");
    Ran { status: output.status.code(), out, err }
}

/// Writes `clip.y4m`: four frames of a moving texture.
pub fn clip(machine: &Machine, width: usize, height: usize) {
    let mut bytes = format!("YUV4MPEG2 W{width} H{height} F25:1 Cmono\n").into_bytes();
    for time in 0..4 {
        let sample = |at| (at % width + 3 * time, at / width + time);
        bytes.extend(b"FRAME\n");
        bytes.extend(
            (0..width * height).map(sample).map(|(x, y)| ((x * x / 7) ^ (y * y / 5)) as u8),
        );
    }
    fs::write(machine.path("clip.y4m"), bytes).unwrap();
}

/// Searches a clip with `command`, whatever comes of it. It is on standard input, so its length is unknown.
pub fn try_motion(machine: &Machine, mut command: Command, flags: &str) -> Ran {
    clip(machine, 256, 160);
    command.stdin(fs::File::open(machine.path("clip.y4m")).unwrap());
    run(command, &format!("motion - -o - --format csv {SEARCH} {flags}"))
}

/// Searches a clip under `auto`, and asserts that the result is `scalar`'s.
#[track_caller]
pub fn motion_with(machine: &Machine, command: Command) -> Ran {
    static SCALAR: OnceLock<String> = OnceLock::new();
    let expected =
        SCALAR.get_or_init(|| try_motion(machine, macroblock(machine), "--backend scalar").out);
    assert_eq!(expected.lines().count(), 1 + 3 * 16 * 10);
    let ran = try_motion(machine, command, "");
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    assert!(ran.out == *expected, "the result is not scalar's:\n{}", ran.err);
    ran
}

#[track_caller]
pub fn motion(machine: &Machine) -> Ran {
    motion_with(machine, macroblock(machine))
}

pub fn devices_with(command: Command) -> Value {
    let ran = run(command, "devices --json");
    assert_eq!((ran.status, &*ran.err), (Some(0), ""));
    serde_json::from_str(&ran.out).unwrap()
}

pub fn devices(machine: &Machine) -> Value {
    devices_with(macroblock(machine))
}

/// The kinds of the problems that a report lists for OpenCL.
pub fn problems(report: &Value) -> Vec<&str> {
    let all = report["problems"].as_array().unwrap().iter();
    let of_opencl = all.filter(|problem| problem["backend"] == "opencl");
    of_opencl.map(|problem| problem["problem"].as_str().unwrap()).collect()
}

/// The one device of a report that has this name.
#[track_caller]
pub fn device<'a>(report: &'a Value, name: &str) -> &'a Value {
    let all = report["devices"].as_array().unwrap().iter();
    let found: Vec<_> = all.filter(|device| device["name"] == name).collect();
    assert_eq!(found.len(), 1, "{report:#}");
    found[0]
}
