//! Video that is read through ffmpeg.

use crate::npz::Npz;
use crate::support::{Folder, ffmpeg, finish, plane, y4m};

/// A folder with `clip.y4m` in 4:2:0, whose luma goes beyond video's range at both ends.
fn with_wide_range_clip(tags: &str) -> Folder {
    let stretch = |sample: u8| sample.saturating_sub(64).saturating_mul(2);
    let frame =
        |time| plane(64, 48, time).into_iter().map(stretch).chain(plane(64, 24, 0)).collect();
    let folder = Folder::new();
    folder.write("clip.y4m", y4m(&format!("W64 H48 F25:1 {tags}"), (0..6).map(frame)));
    folder
}

#[test]
fn luma_arrives_as_stored() {
    for tags in ["XCOLORRANGE=LIMITED", "XCOLORRANGE=FULL"] {
        let folder = with_wide_range_clip(tags);
        let expected = folder.motion("clip.y4m");
        let range = if tags.ends_with("FULL") { "pc" } else { "tv" };
        let frames = folder.read("clip.y4m");
        // Y4M cannot carry the last two layouts.
        for (layout, others) in [("yuv420p", 24), ("yuv440p", 48), ("yuva420p", 72)] {
            let lumas = frames.rchunks_exact(6 + 64 * 72).rev().map(|frame| &frame[6..][..64 * 48]);
            let raw = lumas.flat_map(|luma| [luma, &plane(64, others, 0)].concat());
            folder.write("raw", Vec::from_iter(raw));
            let input =
                format!("-f rawvideo -s 64x48 -pix_fmt {layout} -color_range {range} -i raw");
            if !ffmpeg(&folder, &format!("{input} -color_range {range} -c:v ffv1 v.mkv")) {
                return;
            }
            assert!(folder.motion("v.mkv") == expected, "{tags} {layout}");
        }
        let piped = folder.pipe("motion - -o - --format npz", folder.read("v.mkv")).succeeds();
        assert!(Npz::parse(&piped.stdout) == expected);
    }
}

#[test]
fn deep_video_of_odd_width_keeps_its_depth() {
    let folder = Folder::new();
    let luma = |time| plane(65, 49, time).into_iter().map(|v| u16::from(v) * 4 + 1);
    let frame = |time| luma(time).chain([513; 2 * 33 * 25]).flat_map(u16::to_le_bytes).collect();
    folder.write("clip.y4m", y4m("W65 H49 F25:1 C420p10", (0..3).map(frame)));
    if ffmpeg(&folder, "-i clip.y4m -c:v ffv1 v.mkv") {
        assert!(folder.motion("v.mkv") == folder.motion("clip.y4m"));
        let residual = |input| {
            folder.run(&format!("motion {input} --residual r.npz")).succeeds();
            Npz::parse(&folder.read("r.npz"))
        };
        assert!(residual("v.mkv") == residual("clip.y4m"));
    }
}

#[test]
fn a_variable_frame_rate_repeats_no_frame() {
    let folder = with_wide_range_clip("");
    if ffmpeg(&folder, "-i clip.y4m -vf setpts=N*N*3/25/TB -c:v ffv1 v.mkv") {
        let found = folder.motion("v.mkv");
        assert_eq!(found["cost"], folder.motion("clip.y4m")["cost"]);
        assert_eq!(found["time"].values, [0.12, 0.48, 1.08, 1.92, 3.0]);
    }
}

#[test]
fn a_remuxed_avi_file_keeps_its_speed() {
    let folder = with_wide_range_clip("");
    if ffmpeg(&folder, "-i clip.y4m -c:v mjpeg v.mov") && ffmpeg(&folder, "-i v.mov -c copy v.avi")
    {
        let decoded = |input| folder.run(&format!("decode {input} -o - --format y4m")).succeeds();
        let from_avi = decoded("v.avi").stdout;
        assert!(from_avi.starts_with(b"YUV4MPEG2 W64 H48 F25:1 "));
        assert!(from_avi == decoded("v.mov").stdout);
    }
}

#[cfg(unix)]
#[test]
fn names_mean_nothing_to_ffmpeg() {
    let folder = with_wide_range_clip("");
    if !ffmpeg(&folder, "-i clip.y4m -c:v ffv1 v.mkv") {
        return;
    }
    let expected = folder.run("motion clip.y4m -o - --format csv").succeeds().stdout;
    for name in ["take 12:30.MKV", "-i", "pipe:0", "видео $HOME 'x'.y4m", "wrong.png", "%d.mkv"]
    {
        folder.write(name, folder.read("v.mkv"));
        let child = folder.command("motion -o - --format csv --").arg(name).spawn().unwrap();
        assert!(finish(child).succeeds().stdout == expected, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn the_name_of_an_image_is_no_pattern() {
    let folder = with_wide_range_clip("");
    for extension in ["bmp", "tga"] {
        if !ffmpeg(&folder, &format!("-i clip.y4m %d.{extension}")) {
            return;
        }
        let second = format!("4.{extension}");
        let expected = folder.motion(&format!("3.{extension} {second}"));
        std::fs::create_dir_all(folder.path("in%02d")).unwrap();
        for stem in ["%d", "%*", "50%%", "in%02d/a"] {
            folder.write(&format!("{stem}.{extension}"), folder.read(&format!("3.{extension}")));
            assert!(folder.motion(&format!("{stem}.{extension} {second}")) == expected, "{stem}");
        }
    }
}

#[test]
fn what_is_not_video_fails_with_ffmpegs_words() {
    let folder = Folder::new();
    if ffmpeg(&folder, "-f lavfi -i sine=d=0.1 sound.wav") {
        folder.write("junk.mp4", plane(64, 64, 0));
        folder.run("motion junk.mp4 -o out.npz").fails(1, &["junk.mp4", "ffmpeg", "Invalid data"]);
        folder.run("motion sound.wav -o out.npz").fails(1, &["sound.wav", "video"]);
        assert_eq!(folder.names(), ["junk.mp4", "sound.wav"]);
    }
}

#[test]
fn a_piped_movie_whose_index_comes_last_is_explained() {
    let folder = Folder::new();
    if ffmpeg(&folder, "-f lavfi -i testsrc=d=1 -c:v rawvideo -pix_fmt uyvy422 v.mov") {
        folder.pipe("motion - -o out.npz", folder.read("v.mov")).fails(1, &["index comes last"]);
    }
}

#[test]
fn a_missing_ffmpeg_is_explained() {
    let folder = Folder::new();
    folder.write("clip.mp4", plane(64, 64, 0));
    let child = folder.command("motion clip.mp4 -o out.npz").env("PATH", folder.path("")).spawn();
    finish(child.unwrap()).fails(1, &["clip.mp4", "ffmpeg", "not on the PATH"]);
}

#[cfg(unix)]
#[test]
fn an_ffmpeg_that_fails_midway_leaves_the_old_output() {
    let folder = with_wide_range_clip("");
    let Some(real) = macroblock_testkit::program("ffmpeg") else { return };
    assert!(ffmpeg(&folder, "-i clip.y4m -c:v ffv1 clip.mkv"));
    let outputs = ["out.npz", "out.csv", "out.y4m"];
    outputs.iter().for_each(|name| folder.write(name, "earlier"));
    for (script, cause) in [
        ("real \"$@\"; echo '[error] the decoder gave up' >&2; exit 3", "the decoder gave up"),
        ("real \"$@\"; kill -KILL $$", "SIGKILL"),
        ("real \"$@\" | dd bs=1 count=20000 2>/dev/null", "stopped inside a frame"),
        ("echo 'error while loading libavcodec.so' >&2; exit 127", "libavcodec.so"),
        ("echo 'libavformat    58. 29.100 / 58. 29.100'", "4.4 or later"),
    ] {
        let real = format!("real() {{ '{}' \"$@\"; }}", real.display());
        folder.write("script", format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{real}\n{script}\n"));
        // Written by a child, so that no other test's process inherits the file while it is open.
        folder.run_shell("install script ffmpeg").succeeds();
        let before = folder.names();
        let line = "motion clip.mkv -o out.csv --predicted out.y4m --residual out.npz";
        let child = folder.command(line).env("PATH", folder.path("")).spawn();
        finish(child.unwrap()).fails(1, &["clip.mkv", cause]);
        assert!(outputs.iter().all(|name| folder.read(name) == b"earlier"), "{script}");
        assert_eq!(folder.names(), before);
    }
}

#[test]
fn a_file_that_is_named_as_standard_input_reaches_ffmpeg() {
    let folder = with_wide_range_clip("");
    if !ffmpeg(&folder, "-i clip.y4m -c:v ffv1 clip.mkv") {
        return;
    }
    let mut command = folder.command("motion /dev/stdin -o - --format csv");
    let child =
        command.stdin(std::fs::File::open(folder.path("clip.mkv")).unwrap()).spawn().unwrap();
    let expected = folder.run("motion clip.y4m -o - --format csv").succeeds();
    assert_eq!(finish(child).succeeds().text(), expected.text());
}
