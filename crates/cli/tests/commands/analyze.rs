//! What `analyze` prints. The library's own tests cover its accuracy.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Folder, grey_clip, lines, plane, y4m};

/// Two shots of four frames.
fn with_cut() -> Folder {
    let folder = Folder::new();
    let frames = [0, 1, 2, 3, 500, 501, 502, 503].map(|time| plane(160, 120, time));
    folder.write("clip", y4m("W160 H120 F10:1 Cmono", frames));
    folder
}

#[test]
fn json_has_a_line_for_each_pair() {
    let run = with_cut().run("analyze clip --json").succeeds();
    let pairs: Vec<Value> =
        run.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(pairs.len(), 7);
    let cut = json!({"frame": 4, "cut": true, "dx": 0.0, "dy": 0.0, "rotation": 0.0, "scale": 1.0, "confidence": 0.0, "time": 0.4, "damaged": false});
    assert_eq!(run.text().lines().nth(3), Some(&cut.to_string()[..]));
    for (frame, pair) in (1..).zip(&pairs).filter(|&(frame, _)| frame != 4) {
        assert_eq!((&pair["frame"], &pair["cut"]), (&json!(frame), &json!(false)));
        for (key, expected, slack) in [
            ("dx", 3.0, 0.01),
            ("dy", 1.0, 0.01),
            ("rotation", 0.0, 0.01),
            ("scale", 1.0, 1e-4),
            ("confidence", 1.0, 0.4),
        ] {
            assert!((pair[key].as_f64().unwrap() - expected).abs() < slack, "{key}: {pair}");
        }
    }
}

#[test]
fn the_summary_has_a_line_for_each_shot() {
    let run = with_cut().run("analyze clip").succeeds();
    let rows: Vec<Vec<&str>> =
        run.text().lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[1][..6], ["1", "0", "3", "0.00", "9.0", "3.0"]);
    assert_eq!(rows[2][..6], ["2", "4", "7", "0.40", "9.0", "3.0"]);
    assert_eq!((rows.len(), &rows[3][..]), (4, &["1", "cut"][..]));
}

#[test]
fn a_live_pipe_gets_each_line_before_the_next_frame() {
    let folder = Folder::new();
    let mut child = folder.command("analyze - --json --threads 4").spawn().unwrap();
    let (mut input, mut next_line) =
        (child.stdin.take().unwrap(), lines(child.stdout.take().unwrap()));
    input.write_all(&grey_clip(64, 64, 1)).unwrap();
    for time in 1..4 {
        input.write_all(&[b"FRAME\n", &plane(64, 64, time)[..]].concat()).unwrap();
        assert!(next_line().starts_with(&format!("{{\"frame\":{time},")));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
