//! The commands that need no input.

use crate::support::{Folder, decode_png, grey_clip};

#[test]
fn demo_finds_the_known_motion_and_draws_it() {
    let folder = Folder::new();
    let run = folder.run("demo").succeeds();
    let line = run.text().lines().find_map(|line| line.strip_prefix("vectors")).unwrap();
    let close: f64 = line.split_once('%').unwrap().0.trim().parse().unwrap();
    assert!(close > 90.0, "{}", run.text());
    let (width, height, _) = decode_png(&folder.read("macroblock-demo.png"));
    assert_eq!((width, height), (640, 360));
}

#[test]
fn verify_reports_each_device() {
    let folder = Folder::new();
    let run = folder.run("verify --quick --only idct").succeeds();
    assert!(
        run.text().starts_with("ok      cpu (") && run.text().contains(", 0 failed"),
        "{}",
        run.text()
    );
    folder.run("verify --only nonsense").fails(2, &["no case"]);
}

#[test]
fn bench_measures_each_operation_both_ways() {
    let folder = Folder::new();
    // It is tiny, so that even a starved machine is done long before the command's deadline.
    folder.write("clip.y4m", grey_clip(32, 16, 2));
    let run = folder.run("bench clip.y4m --json --threads 1").succeeds();
    let report: serde_json::Value = serde_json::from_slice(&run.stdout).unwrap();
    let (device, positive) =
        (&report["devices"][0], |value: &serde_json::Value| value.as_f64().unwrap() > 0.0);
    assert!(device["backend"] == "cpu" && positive(&device["start_up"]["seconds"]), "{report}");
    for (index, operation) in
        ["default-search", "exhaustive-search", "idct", "jpeg"].into_iter().enumerate()
    {
        let result = &device["results"][index];
        assert!(result["operation"] == operation && result["width"] == 32, "{result}");
        assert!(result["status"] == "measured" && result["error"].is_null(), "{result}");
        assert!(positive(&result["resident_fps"]) && positive(&result["host_to_host_fps"]));
    }
    folder.write("one.pgm", "P5 1 1 255 x");
    folder.run("bench one.pgm").fails(1, &["one.pgm", "two frames"]);
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    let completions = folder.run("completions bash").succeeds();
    for command in [
        "demo",
        "motion",
        "decode",
        "analyze",
        "shots",
        "devices",
        "verify",
        "bench",
        "completions",
    ] {
        let help = folder.run(&format!("{command} --help")).succeeds();
        let examples = help.text().split_once("Examples:").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("macroblock {command}")), "{command}");
        assert!(completions.text().contains(command));
    }
}
