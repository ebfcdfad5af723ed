//! What `analyze` prints. The library's own tests cover its accuracy.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Folder, decode_png, grey_clip, lines, luma, plane, y4m};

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
    let cut = json!({"frame": 4, "cut": true, "dx": 0.0, "dy": 0.0, "rotation": 0.0, "scale": 1.0, "confidence": 0.0, "time": 0.4, "damaged": false, "moving": 0.0, "boxes": []});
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

#[test]
fn the_csv_and_the_heatmap_show_what_moves() {
    let frame = |time: usize| {
        let is_subject = |x: usize, y: usize| {
            (40..72).contains(&(x - x.min(3 * time))) && (40..72).contains(&(y - y.min(time)))
        };
        let sample = |x, y| if is_subject(x, y) { luma(x + 700, y, time) } else { luma(x, y, 0) };
        Vec::from_iter((0..160 * 120).map(|at| sample(at % 160, at / 160)))
    };
    let folder = Folder::new();
    folder.write("clip", y4m("W160 H120 F10:1 Cmono", (0..3).map(frame)));
    let run = folder.run("analyze clip --json -o frames.csv --heatmap heat.png").succeeds();
    let pair: Value = serde_json::from_str(run.text().lines().nth(1).unwrap()).unwrap();
    let found: [[i64; 4]; 1] = serde_json::from_value(pair["boxes"].clone()).unwrap();
    assert!(
        found[0].iter().zip([46, 42, 32, 32]).all(|(found, truth)| (found - truth).abs() <= 12),
        "{pair}"
    );

    let csv = String::from_utf8(folder.read("frames.csv")).unwrap();
    let rows = Vec::from_iter(csv.lines());
    assert_eq!(
        (rows.len(), rows[0]),
        (3, "frame,cut,dx,dy,rotation,scale,confidence,time,damaged,moving,boxes")
    );
    assert!(
        rows[2].ends_with(&format!(",0.2,false,{},\"{}\"", pair["moving"], pair["boxes"])),
        "{csv}"
    );
    let (width, height, pixels) = decode_png(&folder.read("heat.png"));
    let red = |x: usize, y: usize| pixels[3 * (y * 160 + x)];
    assert!((width, height) == (160, 120) && red(60, 56) > 200 && red(130, 20) < 120);

    folder.run("analyze clip --heatmap heat.jpg").fails(2, &["heat.jpg", ".png"]);
    folder.run("analyze clip -o both --format csv --heatmap both").fails(2, &["two outputs"]);
    folder.run("analyze clip -o cuts.edl").fails(2, &["shots"]);
}
