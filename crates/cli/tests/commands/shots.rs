//! What `shots` writes. The library's own tests cover its accuracy.

use crate::support::{Folder, plane, y4m};

/// Shots of 26 and 4 frames.
fn with_cut(name: &str, rate: &str) -> Folder {
    let (folder, views) = (Folder::new(), [0, 500].map(|time| plane(96, 64, time)));
    let frames = (0..30).map(|time| views[time / 26].clone());
    folder.write(name, y4m(&format!("W96 H64 F{rate} Cmono"), frames));
    folder
}

#[test]
fn every_format_has_the_same_shots() {
    let folder = with_cut("clip", "25:1");
    let table = folder.run("shots clip").succeeds();
    let rows =
        Vec::from_iter(table.text().lines().map(|line| Vec::from_iter(line.split_whitespace())));
    assert_eq!(
        rows[1..],
        [["1", "0", "25", "0.000", "1.040", "none"], ["2", "26", "29", "1.040", "1.200", "cut"]]
    );

    let json = "{\"first\":0,\"last\":25,\"start\":0.0,\"end\":1.04,\"transition\":\"none\"}\n\
                {\"first\":26,\"last\":29,\"start\":1.04,\"end\":1.2,\"transition\":\"cut\"}\n";
    assert_eq!(folder.run("shots clip --json -o shots.CSV").succeeds().text(), json);
    let csv = "shot,first,last,start,end,transition,file\n1,0,25,0.0,1.04,none,\"clip\"\n2,26,29,1.04,1.2,cut,\"clip\"\n";
    assert_eq!(folder.read("shots.CSV"), csv.as_bytes());
    assert_eq!(folder.run("shots clip -o shots.json").succeeds().text(), "");
    assert_eq!(folder.read("shots.json"), json.as_bytes());

    let edl = "TITLE: clip\nFCM: NON-DROP FRAME\n\n\
               001  AX       V     C        00:00:00:00 00:00:01:01 00:00:00:00 00:00:01:01\n\
               * FROM CLIP NAME: clip\n* BEGINS WITH: none\n\n\
               002  AX       V     C        00:00:01:01 00:00:01:05 00:00:01:01 00:00:01:05\n\
               * FROM CLIP NAME: clip\n* BEGINS WITH: cut\n";
    assert_eq!(folder.run("shots clip -o - --format edl").succeeds().text(), edl);
}

#[test]
fn timecodes_count_frames_at_any_rate() {
    for (rate, cut, warns) in [
        ("24000:1001", "00:00:01:02", false),
        ("60:1", "00:00:00:26", false),
        ("25:2", "00:00:01:01", true),
    ] {
        let run = with_cut("clip", rate).run("shots clip -o - --format edl").succeeds();
        assert!(run.text().contains(&format!("C        {cut} ")), "{}", run.text());
        assert_eq!(run.stderr.contains("read the EDL at 25"), warns);
    }
}

#[cfg(unix)]
#[test]
fn a_files_name_stays_text() {
    let name = "=1+\"x\",\n003 AX\u{2028}.y4m";
    let folder = with_cut(name, "25:1");
    let written = |format: &str| {
        let output =
            folder.command(&format!("shots -o - --format {format}")).arg(name).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(
        written("csv").ends_with(",cut,\"'=1+\"\"x\"\",\n003 AX\u{2028}.y4m\"\n"),
        "{}",
        written("csv")
    );
    assert!(written("edl").starts_with("TITLE: =1+\"x\", 003 AX .y4m\nFCM"), "{}", written("edl"));
}

#[test]
fn flags_limit_the_shots_and_wrong_ones_are_refused() {
    let folder = with_cut("clip", "25:1");
    let lines = |flags: &str| {
        folder.run(&format!("shots clip --json {flags}")).succeeds().text().to_owned()
    };
    assert_eq!(lines("--min-length 0.5").lines().count(), 1);
    assert_eq!(
        lines("--start 1.16"),
        "{\"first\":29,\"last\":29,\"start\":1.16,\"end\":1.2,\"transition\":\"none\"}\n"
    );
    folder.run("shots clip -o shots.txt").fails(2, &["shots.txt", ".edl"]);
    folder.run("shots clip -o clip --format csv").fails(2, &["input"]);
    folder.run("shots clip --region 90,0,10,10 -o shots.csv").fails(1, &["clip", "region"]);
    assert_eq!(folder.names(), ["clip"]);
}
