//! The commands that report. JSON may gain keys, and text for people may be reworded.

use serde_json::Value;

use super::{Desk, png_size};

/// Checks that `object` has each of `keys`, with a value of its kind or null.
fn assert_has(object: &Value, keys: &str, is_of_kind: fn(&Value) -> bool) {
    for key in keys.split(' ') {
        let value = object.get(key).unwrap_or_else(|| panic!("{key} is not in {object}"));
        assert!(value.is_null() || is_of_kind(value), "{key} in {object}");
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

#[test]
fn analyze_prints_a_line_for_each_pair() {
    let desk = Desk::new("analyze");
    let text = String::from_utf8(desk.run("analyze camera.avi --block 8 --json")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 2);
    for (frame, line) in (1..).zip(lines) {
        assert_eq!((line["frame"].as_u64(), line["cut"].as_bool()), (Some(frame), Some(false)));
        for (key, value, error) in [
            ("dx", -2.0, 0.5),
            ("dy", -1.0, 0.5),
            ("rotation", 0.0, 1.0),
            ("scale", 1.0, 0.02),
            ("confidence", 0.5, 0.5),
        ] {
            assert!((line[key].as_f64().unwrap() - value).abs() <= error, "{key} in {line}");
        }
    }
    let search = "--search pyramid --preset fast --range 64 --subpel 2 --metric satd --lambda 50";
    for flags in [search, "--frames 2 --region 0,0,32,32 --consistency", "--pair 0,2"] {
        assert!(!desk.run(&format!("analyze clip.y4m {flags}")).is_empty());
    }
    assert!(!desk.run("analyze 420.jpg gray.jpg").is_empty());
}

#[test]
fn devices_prints_one_object() {
    let desk = Desk::new("devices");
    let report: Value = serde_json::from_slice(&desk.run("devices --json")).unwrap();
    let devices = items(&report["devices"]);
    assert_eq!(devices[report["chosen"].as_u64().unwrap() as usize]["status"], "chosen");
    assert_eq!([&devices[0]["backend"], &devices[1]["backend"]], ["scalar", "cpu"]);
    assert_eq!([&devices[0]["type"], &devices[0]["status"]], ["cpu", "usable"]);
    for (index, device) in devices.iter().enumerate() {
        assert!(device["index"] == index && device["vme"].is_boolean());
        let texts = "backend name type platform driver status problem reason remedy";
        assert_has(device, texts, Value::is_string);
        let sizes = "memory_bytes buffer_bytes local_bytes group_size compute_units";
        assert_has(&device["limits"], sizes, Value::is_u64);
    }
    for problem in items(&report["problems"]) {
        assert_has(problem, "backend problem reason remedy", Value::is_string);
    }
    assert!(String::from_utf8(desk.run("devices --device scalar")).unwrap().contains("scalar"));
}

#[test]
fn bench_prints_one_object() {
    let output = Desk::new("bench").run("bench clip.y4m --backend cpu --threads 1 --json");
    let report: Value = serde_json::from_slice(&output).unwrap();
    assert_has(&report, "version input", Value::is_string);
    assert!(report["width"] == 52 && report["height"] == 36 && report["jpeg_bytes"].is_number());
    let device = &items(&report["devices"])[0];
    assert_has(device, "backend name type driver", Value::is_string);
    assert_has(&device["start_up"], "seconds", Value::is_number);
    assert_has(&device["start_up"], "status error", Value::is_string);
    for operation in ["default-search", "exhaustive-search", "idct", "jpeg"] {
        let mut results = items(&device["results"]).iter();
        let result = results.find(|result| result["operation"] == operation).expect(operation);
        assert_has(result, "width height resident_fps host_to_host_fps", Value::is_number);
        assert_has(result, "status error", Value::is_string);
    }
}

#[test]
fn demo_verify_and_completions_run() {
    let desk = Desk::new("others");
    desk.run("demo --backend cpu --style color -o wheel.png");
    assert!(png_size(&desk.read("wheel.png"))[0] > 0);
    assert!(!desk.run("verify --backend cpu --quick --only idct").is_empty());
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = String::from_utf8(desk.run(&format!("completions {shell}"))).unwrap();
        assert!(script.contains("analyze"), "{shell}");
    }
}
