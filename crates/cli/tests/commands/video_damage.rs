//! Frames that are lost or torn, and the exit status that says so.

use std::ops::Range;

use crate::npz::Npz;
use crate::support::{Folder, ffmpeg, jpeg, json_lines, with_colour_clip};

/// Every frame stands alone, so damage stays where it is.
const INTRA: &str = "-c:v libx264 -preset ultrafast -crf 12 -g 1";

/// The frames of `analyze --json`, and those that it marks as damaged.
fn analysed(folder: &Folder, input: &str, status: i32) -> (Vec<u64>, Vec<u64>) {
    let run = folder.run(&format!("analyze {input} --json"));
    assert_eq!(run.status, Some(status), "{input}: {}", run.stderr);
    let lines = json_lines(&run);
    let frame = |line: &serde_json::Value| line["frame"].as_u64().unwrap();
    let damaged = lines.iter().filter(|line| line["damaged"] == true);
    (lines.iter().map(frame).collect(), damaged.map(frame).collect())
}

/// The bytes of each frame in a transport stream whose video has ffmpeg's usual identifier.
fn frames_of(stream: &[u8]) -> Vec<Range<usize>> {
    let starts = (0..stream.len()).step_by(188).filter(|&at| stream[at + 1..at + 3] == [0x41, 0]);
    let starts = Vec::from_iter(starts.chain([stream.len()]));
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

#[test]
fn every_command_reports_damage_or_refuses_it() {
    let (folder, mut frames) = (Folder::new(), Vec::from_iter((0..6).map(jpeg)));
    let torn = frames[2].len() / 2;
    frames[2].truncate(torn);
    frames[4].truncate(30);
    folder.write("clip", frames.concat());
    assert_eq!(analysed(&folder, "clip", 3), (vec![1, 2, 3, 5], vec![2]));
    for line in ["motion clip -o out.npz", "decode clip -o out.pgm", "analyze clip", "bench clip"] {
        folder.run(&format!("{line} --strict")).fails(1, &["clip: frame 2"]);
        assert_eq!(folder.names(), ["clip"]);
    }
    let run = folder.run("motion clip -o out.npz --predicted out.y4m");
    run.fails(3, &["1 frame was lost; 1 frame was damaged"]);
    assert_eq!(Npz::parse(&folder.read("out.npz"))["damaged"].values, [0.0, 1.0, 1.0, 0.0]);
    let video = folder.read("out.y4m");
    let predicted = Vec::from_iter(video.rchunks_exact(6 + 96 * 64));
    assert!(predicted.len() == 5 && predicted[1] == predicted[2] && predicted[0] != predicted[1]);
    assert_eq!(analysed(&folder, "clip --end 0.08 --strict", 0).0, [1]);
}

#[test]
fn h264_frames_that_are_torn_or_lost_are_marked_and_counted() {
    let folder = with_colour_clip(16);
    if !ffmpeg(&folder, &format!("-i clip.y4m {INTRA} whole.ts")) {
        return;
    }
    let whole = folder.read("whole.ts");
    let frames = frames_of(&whole);
    let without = |bytes: Range<usize>| {
        folder.write("v.ts", [&whole[..bytes.start], &whole[bytes.end..]].concat());
    };
    without(frames[5].start + 4 * 188..frames[5].end - 3 * 188);
    assert_eq!(analysed(&folder, "v.ts", 3), (Vec::from_iter(1..16), vec![5]));
    folder.run("motion v.ts --strict -o out.npz").fails(1, &["v.ts", "frame 5"]);

    without(frames[6].start..frames[7].end);
    assert_eq!(analysed(&folder, "v.ts", 3).0, Vec::from_iter((1..6).chain(8..16)));
    folder.run("decode v.ts --gray -o out.raw").fails(3, &["2 frames were lost"]);
    let raw = folder.read("out.raw");
    let decoded = Vec::from_iter(raw.chunks(96 * 64));
    assert!(decoded.len() == 16 && decoded[5] == decoded[7] && decoded[7] != decoded[8]);

    // A broadcast has no stated length, so it may start and end anywhere.
    folder.write("v.ts", &whole[frames[1].start + 3 * 188..frames[14].start + 5 * 188]);
    assert!(analysed(&folder, "v.ts", 0).0.len() >= 11);
}

#[test]
fn a_file_that_is_shorter_than_its_header_says_is_damaged() {
    let folder = with_colour_clip(12);
    for (codec, name) in [
        (&format!("{INTRA} -movflags faststart")[..], "v.mp4"),
        (INTRA, "v.mkv"),
        ("-c:v ffv1", "v.avi"),
        ("-c:v mjpeg", "m.avi"),
    ] {
        if !ffmpeg(&folder, &format!("-i clip.y4m {codec} {name}")) {
            return;
        }
        assert_eq!(analysed(&folder, &format!("{name} --strict"), 0).0.len(), 11);
        let whole = folder.read(name);
        // An AVI file that ends between two chunks gives its decoder no cause to complain.
        let half = whole.len() * 2 / 3;
        let between = whole[half..].windows(4).position(|name| name == b"00dc").unwrap_or(0);
        folder.write(name, &whole[..half + between]);
        assert!((3..10).contains(&analysed(&folder, name, 3).0.len()), "{name}");
        folder.run(&format!("motion {name} --strict -o out.npz")).fails(1, &[name]);
    }
}
