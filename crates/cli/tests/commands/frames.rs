//! Awkward frames and awkward Y4M.

use crate::npz::Npz;
use crate::support::{BACKWARD, Folder, grey_clip, plane, y4m};

#[test]
fn any_size_gets_a_full_grid() {
    let folder = Folder::new();
    for (width, height) in [(48, 1080), (1, 1), (5, 3), (17, 33), (200, 1)] {
        folder.write("clip", grey_clip(width, height, 2));
        for (flags, side) in [("", 16), ("--block 64", 64), ("--search exhaustive --range 40", 16)]
        {
            let shape = [1, height.div_ceil(side), width.div_ceil(side), 2];
            assert_eq!(folder.motion(&format!("clip {flags}"))["vectors"].shape, shape);
        }
    }
}

#[test]
fn flat_and_identical_frames_give_zero() {
    let folder = Folder::new();
    folder.write("flat", y4m("W80 H48 Cmono", [90, 90, 120].map(|level| vec![level; 80 * 48])));
    folder.write("same", y4m("W80 H48 Cmono", [plane(80, 48, 0), plane(80, 48, 0)]));
    for search in ["pyramid", "exhaustive"] {
        let flat = folder.motion(&format!("flat --search {search}"));
        assert!(flat["vectors"].all(|v| v == 0.0) && flat["confidence"].all(|c| c == 0.0));
        let same = folder.motion(&format!("same --search {search}"));
        assert!(same["vectors"].all(|v| v == 0.0) && same["cost"].all(|cost| cost == 0.0));
    }
}

#[test]
fn black_bars_get_no_wild_vectors_and_no_confidence() {
    let folder = Folder::new();
    let barred = |time| [vec![16; 128 * 48], plane(128, 64, time), vec![16; 128 * 48]].concat();
    folder.write("clip", y4m("W128 H160 Cmono", (0..2).map(barred)));
    let found = folder.motion("clip");
    assert_eq!(found.vector(0, 5, 4), BACKWARD);
    assert!(found["vectors"].values[..2 * 8 * 2].iter().all(|v| v.abs() <= 4.0));
    assert!(found["confidence"].values[..2 * 8].iter().all(|&c| c == 0.0));
}

#[test]
fn black_against_white_does_not_overflow() {
    let folder = Folder::new();
    for depth in [10, 12, 16] {
        let white = (u16::MAX >> (16 - depth)).to_le_bytes().repeat(64 * 64);
        folder.write("clip", y4m(&format!("W64 H64 Cmono{depth}"), [vec![0; white.len()], white]));
        for search in ["pyramid", "exhaustive --range 2"] {
            let found = folder.motion(&format!("clip --block 64 --search {search}"));
            assert_eq!(found["cost"].values, [4096.0 * f64::from((1 << depth) - 1)]);
            assert_eq!(found.vector(0, 0, 0), [0.0; 2]);
        }
    }
}

#[test]
fn every_y4m_layout_is_read_from_a_file_and_a_pipe() {
    let (folder, width, height) = (Folder::new(), 51, 49);
    let long_tag = format!("C420 X{}", "long".repeat(5000));
    #[rustfmt::skip]
    let layouts = [
        ("", 2 * 26 * 25, 8), ("C420jpeg", 2 * 26 * 25, 8), ("C420mpeg2", 2 * 26 * 25, 8),
        ("C420paldv It", 2 * 26 * 25, 8), (&long_tag, 2 * 26 * 25, 8), ("C411", 2 * 13 * 49, 8),
        ("C422", 2 * 26 * 49, 8), ("C444", 2 * 51 * 49, 8), ("C444alpha", 3 * 51 * 49, 8),
        ("Cmono", 0, 8), ("Cmono10", 0, 10), ("Cmono16", 0, 16), ("C420p9", 2 * 26 * 25, 9),
        ("C420p10", 2 * 26 * 25, 10), ("C422p12", 2 * 26 * 49, 12), ("C444p14", 2 * 51 * 49, 14),
        ("C420p16", 2 * 26 * 25, 16),
    ];
    let flags = "--search exhaustive --range 4";
    folder.write("clip", grey_clip(width, height, 3));
    let expected = folder.motion(&format!("clip {flags}"));
    assert_eq!(expected.vector(1, 1, 1), BACKWARD);
    for (tags, chroma_samples, depth) in layouts {
        let mut clip = format!("YUV4MPEG2 W{width} H{height} {tags}\n").into_bytes();
        for time in 0..3 {
            clip.extend(b"FRAME Ip Xnote=1\n");
            for sample in plane(width, height, time).into_iter().chain(vec![77; chroma_samples]) {
                let bytes = (u16::from(sample) << (depth - 8)).to_le_bytes();
                clip.extend(&bytes[..if depth == 8 { 1 } else { 2 }]);
            }
        }
        folder.write("clip", &clip);
        let found = folder.motion(&format!("clip {flags}"));
        assert_eq!(found["vectors"], expected["vectors"], "{tags:.20}");
        let costs = expected["cost"].values.iter().map(|cost| cost * f64::from(1 << (depth - 8)));
        assert_eq!(found["cost"].values, Vec::from_iter(costs), "{tags:.20}");
        let piped = folder.pipe(&format!("motion - {flags} -o - --format npz"), clip).succeeds();
        assert_eq!(Npz::parse(&piped.stdout), found, "{tags:.20}");
    }
}

#[test]
fn a_clip_cut_inside_its_last_frame_keeps_the_others_and_warns() {
    let folder = Folder::new();
    let clip = y4m("W32 H32", (0..4).map(|time| [plane(32, 32, time), vec![128; 512]].concat()));
    // In chroma, in luma, after the marker and inside it.
    for missing in [1, 600, 1536, 1540] {
        let cut = clip[..clip.len() - missing].to_vec();
        folder.write("cut.y4m", &cut);
        for input in ["cut.y4m", "-"] {
            let run = folder.pipe(&format!("motion {input} -o out.npz"), cut.clone()).succeeds();
            assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);
            assert_eq!(Npz::parse(&folder.read("out.npz"))["frame"].values, [1.0, 2.0]);
        }
    }
}

#[test]
fn awkward_names_work_and_content_decides_the_format() {
    let folder = Folder::with_clip();
    let expected = folder.run("motion clip.y4m -o - --format csv").succeeds().stdout;
    for name in ["two words.Y4M", "-dash.png", "видео 動画.mp4", "no-extension", "100%d.y4m"]
    {
        folder.write(name, folder.read("clip.y4m"));
        let (output, mut command) = (format!("{name}.CSV"), folder.command("motion"));
        assert!(
            command
                .args([&format!("--output={output}"), "--", name])
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_eq!(folder.read(&output), expected, "{name}");
    }
}

#[test]
fn bad_input_is_named_with_its_cause_and_leaves_nothing() {
    let folder = Folder::new();
    let wrong_size = y4m("W16 H16 Cmono", vec![vec![0; 300]; 3]);
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (b"YUV4MPEG2 W16 H16", "inside the Y4M header"),
        (b"YUV4MPEG2 H16\n", "no width"),
        (b"YUV4MPEG2 W0 H16\n", "width of \"0\""),
        (b"YUV4MPEG2 W99999 H99999\n", "limit"),
        (b"YUV4MPEG2 W16 H16 C420p33\n", "420p33"),
        (b"YUV4MPEG2 W16 H16\n", "no whole frame"),
        (&grey_clip(16, 16, 1), "only one frame"),
        (&wrong_size, "frame 1 does not start with FRAME"),
        (b"P5 16 16 255 short", "cut short"),
        (b"P5 16 -16 255 ", "where a number belongs"),
        (b"P5 99999999999 16 255 ", "limit"),
        (b"P5 16 16 0 ", "maximum"),
        (b"\x89PNG\r\n\x1a\nrubbish", "cut short"),
    ] {
        folder.write("bad", bytes);
        folder.run("motion bad -o out.npz").fails(1, &["bad: ", cause]);
        assert_eq!(folder.names(), ["bad"]);
    }
    folder.run("motion absent.y4m -o out.npz").fails(1, &["absent.y4m"]);
    Folder::new().run("motion . -o out.npz").fails(1, &["folder holds no image"]);
}
