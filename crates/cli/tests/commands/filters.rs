//! What every filter promises.

use macroblock::video::Reader;
use macroblock::{BackendKind, Engine, Frame};
use macroblock_testkit::skip;

use crate::support::{Folder, ffmpeg, jpeg, luma, with_colour_clip, y4m};
use crate::video_output::probe;

/// Each command, and the number of frames that it makes of one.
const FILTERS: &[(&str, usize)] = &[("denoise", 1), ("interpolate", 2), ("stabilize", 1)];

/// The frames of a video in `folder`.
pub fn frames(folder: &Folder, name: &str) -> Vec<Frame> {
    Reader::open(folder.path(name)).unwrap().map(Result::unwrap).collect()
}

/// Runs a filter's `command` on a Y4M file.
#[track_caller]
pub fn filtered(command: &str, clip: &[u8]) -> Vec<Frame> {
    let folder = Folder::new();
    folder.write("in.y4m", clip);
    folder.run(&format!("{command} in.y4m -o out.y4m")).succeeds();
    frames(&folder, "out.y4m")
}

/// A noisy, shaky view of one of many scenes.
fn sample(scene: usize, time: usize, (x, y): (usize, usize)) -> u8 {
    let (x, y) = (x + 500 * scene, y + 300 * scene);
    let noise = luma(31 * x, 17 * y, 40 * time) / 24;
    luma(x + time * time % 3, y + time * time % 5, time).saturating_add(noise)
}

/// The bytes of a frame whose planes have these sizes.
fn frame(scene: usize, time: usize, sizes: &[(usize, usize)], depth: u32) -> Vec<u8> {
    let places = |&(width, height)| (0..width * height).map(move |at| (at % width, at / width));
    let deepened = |place| u16::from(sample(scene, time, place)) << (depth - 8);
    let bytes = |sample: u16| sample.to_le_bytes().into_iter().take(depth.div_ceil(8) as usize);
    sizes.iter().flat_map(places).map(deepened).flat_map(bytes).collect()
}

fn samples(frames: &[Frame]) -> Vec<Vec<u8>> {
    let of = |frame: &Frame| frame.bytes().flat_map(|plane| plane.data().to_vec()).collect();
    frames.iter().map(of).collect()
}

#[test]
fn every_layout_is_kept_and_short_clips_work() {
    for (tags, luma, chroma, depth, length) in [
        ("C420mpeg2 A40:33 XCOLORRANGE=FULL", (48, 32), Some((24, 16)), 8, 1),
        ("C420jpeg", (33, 17), Some((17, 9)), 8, 2),
        ("C420jpeg", (1, 1), Some((1, 1)), 8, 3),
        ("C411", (48, 2), Some((12, 2)), 8, 3),
        ("C422p10", (48, 32), Some((24, 32)), 10, 4),
        ("C444p16", (3, 40), Some((3, 40)), 16, 3),
        ("Cmono", (48, 32), None, 8, 2),
        ("Cmono12", (48, 32), None, 12, 4),
    ] {
        let sizes = Vec::from_iter([Some(luma), chroma, chroma].into_iter().flatten());
        let (folder, tags) = (Folder::new(), format!("W{} H{} F25:1 {tags}", luma.0, luma.1));
        let clip = y4m(&tags, (0..length).map(|time| frame(0, time, &sizes, depth)));
        folder.write("in.y4m", &clip);
        let layout = *frames(&folder, "in.y4m")[0].layout();
        for &(command, factor) in FILTERS {
            let made = filtered(command, &clip);
            assert_eq!(made.len(), factor * length, "{command} {tags}");
            assert!(made.iter().all(|frame| *frame.layout() == layout), "{command} {tags}");
        }
    }
}

#[test]
fn rgb_images_stay_rgb_and_keep_their_colours() {
    for (greatest, color) in [(255, &[200_u8, 30, 90][..]), (65_535, &[200, 1, 30, 2, 90, 3])] {
        let folder = Folder::new();
        let image = [format!("P6\n24 16\n{greatest}\n").into_bytes(), color.repeat(24 * 16)];
        (0..3).for_each(|number| folder.write(&format!("{number}.ppm"), image.concat()));
        let expected = &frames(&folder, "%d.ppm")[0];
        for &(command, factor) in FILTERS {
            folder.run(&format!("{command} %d.ppm -o {command}%d.ppm")).succeeds();
            let made = frames(&folder, &format!("{command}%d.ppm"));
            assert_eq!(made.len(), 3 * factor, "{command}");
            assert!(made.iter().all(|frame| frame.layout() == expected.layout()), "{command}");
            let is_near = |(a, b): (&u8, &u8)| a.abs_diff(*b) <= u8::from(greatest > 255);
            let expected = &samples(std::slice::from_ref(expected))[0];
            assert!(
                samples(&made).iter().all(|it| it.iter().zip(expected).all(is_near)),
                "{command}"
            );
        }
    }
}

#[test]
fn nothing_is_mixed_across_a_cut() {
    let clip = |scenes: [usize; 2]| {
        // Each scene has its own broad shapes, as real ones do.
        let pixel = |time: usize, at: usize| {
            let (scene, x, y) = (scenes[time / 5], at % 128, at / 128);
            sample(scene, time, (x, y)) / 2 + luma(x / 3 + 700 * scene, y / 3, 0) / 2
        };
        y4m(
            "W128 H96 F25:1 Cmono",
            (0..10).map(|time| Vec::from_iter((0..128 * 96).map(|at| pixel(time, at)))),
        )
    };
    let runs = FILTERS.iter().flat_map(|filter| [1, 3].map(|threads| (filter, threads)));
    for (&(command, factor), threads) in runs {
        let command = &format!("{command} --threads {threads}");
        let [first, same_start, same_end] =
            [[0, 1], [0, 2], [3, 1]].map(|scenes| samples(&filtered(command, &clip(scenes))));
        // What lies between the two shots is a frame of either.
        let (before, after) = (4 * factor + 1, 5 * factor);
        assert!(first[..before] == same_start[..before], "{command}");
        assert!(first[after..] == same_end[after..], "{command}");
        let is_either = |made: &Vec<u8>| *made == first[before - 1] || *made == first[after];
        assert!(first[before..after].iter().all(is_either), "{command}");
    }
}

#[test]
fn every_backend_and_a_pipe_give_the_same_bytes() {
    let opens = |&kind: &BackendKind| {
        let engine = Engine::builder().require(kind).build();
        engine.inspect_err(|error| skip(&error.to_string())).is_ok()
    };
    let kinds = [BackendKind::Scalar, BackendKind::OpenCl, BackendKind::Wgpu];
    let backends = Vec::from_iter(kinds.into_iter().filter(opens));
    let (folder, sizes) = (Folder::new(), [(70, 50), (35, 25), (35, 25)]);
    // At this rate the clip is longer than any filter's window.
    let clip = y4m("W70 H50 F5:1 C420p10", (0..24).map(|time| frame(0, time, &sizes, 10)));
    folder.write("in.y4m", &clip);
    for (command, _) in FILTERS {
        let expected = folder.pipe(&format!("{command} - -o - --threads 1"), clip.clone());
        let expected = expected.succeeds().stdout;
        assert!(!expected.ends_with(&clip[clip.len() / 2..]), "{command} changed nothing");
        let others = backends.iter().map(|kind| format!("--backend {kind}"));
        for flags in others.chain(["--threads 3".into()]) {
            folder.run(&format!("{command} in.y4m -o out.y4m {flags}")).succeeds();
            assert!(folder.read("out.y4m") == expected, "{command} {flags}");
        }
    }
}

#[test]
fn a_refusal_or_a_failure_leaves_the_earlier_output() {
    let (folder, mut pictures) = (with_colour_clip(2), Vec::from_iter((0..6).map(jpeg)));
    pictures[3].truncate(30);
    folder.write("torn", pictures.concat());
    folder.write("woven.y4m", y4m("W8 H8 It Cmono", [vec![0; 64]]));
    for &(command, factor) in FILTERS {
        folder.write("out.y4m", "earlier");
        let before = (folder.names(), folder.read("clip.y4m"));
        let run = |flags: &str| folder.run(&format!("{command} {flags}"));
        run("woven.y4m -o out.y4m").fails(1, &["woven.y4m", "interlaced", "bwdif"]);
        run("torn -o out.y4m --strict").fails(1, &["torn: frame 3"]);
        run("absent -o out.y4m").fails(1, &["absent"]);
        run("clip.y4m -o out.y4m --quality 3").fails(2, &["--quality"]);
        run("clip.y4m -o clip.y4m").fails(2, &["clip.y4m"]);
        assert!((folder.names(), folder.read("clip.y4m")) == before, "{command}");
        assert_eq!(folder.read("out.y4m"), b"earlier", "{command}");

        run("torn -o out.y4m").fails(3, &["1 frame was lost"]);
        assert_eq!(frames(&folder, "out.y4m").len(), 6 * factor, "{command}");
    }
}

#[test]
fn numbered_images_replace_earlier_ones_only_when_all_are_made() {
    let (folder, mut pictures) = (Folder::new(), Vec::from_iter((0..30).map(jpeg)));
    folder.write("whole", pictures.concat());
    pictures[29].truncate(30);
    folder.write("torn", pictures.concat());
    let contents =
        || Vec::from_iter(folder.names().into_iter().map(|name| (folder.read(&name), name)));
    (1..4).for_each(|number| folder.write(&format!("{number}.pgm"), "earlier"));
    let before = contents();
    for threads in [1, 2] {
        let line = format!("denoise torn -o %d.pgm --radius 0 --strict --threads {threads}");
        folder.run(&line).fails(1, &["frame 29"]);
        assert!(contents() == before);
    }
    folder.run("denoise whole -o %d.pgm --radius 0").succeeds();
    assert_eq!((frames(&folder, "%d.pgm").len(), folder.names().len()), (30, 32));
}

#[test]
fn full_range_keeps_its_brightness_in_a_file_that_cannot_mark_it() {
    let (folder, dark) = (Folder::new(), [[40; 32 * 32], [128; _], [128; _]].concat());
    folder.write("in.y4m", y4m("W32 H32 F25:1 C444 XCOLORRANGE=FULL", [dark]));
    if !ffmpeg(&folder, "-i in.y4m -pix_fmt rgb24 in.ppm") {
        return;
    }
    for (name, flags) in
        [("out.avi", ""), ("out.mp4", "--codec mpeg4"), ("out.mkv", "--codec ffv1")]
    {
        folder.run(&format!("denoise in.y4m -o {name} {flags}")).succeeds();
        assert!(ffmpeg(&folder, &format!("-i {name} -pix_fmt rgb24 {name}.ppm")));
        let shown = *folder.read(&format!("{name}.ppm")).last().unwrap();
        assert!(shown.abs_diff(40) <= 2, "{name}: {shown}");
    }
}

#[test]
fn the_soundtrack_times_depth_colour_and_aspect_are_kept() {
    let folder = with_colour_clip(5);
    let tags = "setparams=range=pc:colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084";
    let video =
        format!("format=yuv420p10,{tags},setsar=40/33,settb=1/1000,setpts=40*(N+gt(N\\,2))");
    let inputs = "-i clip.y4m -itsoffset 0.1 -f lavfi -i sine=d=0.14";
    let codecs = "-enc_time_base:v 1/1000 -color_range pc -c:v ffv1 -c:a flac";
    if !ffmpeg(&folder, &format!("{inputs} -vf {video} {codecs} in.mkv")) {
        return;
    }
    let looks =
        "stream=sample_aspect_ratio,pix_fmt,color_range,color_space,color_transfer,color_primaries";
    let facts = |name| {
        [("v", looks), ("a", "packet=pts_time,size")]
            .map(|(track, entries)| probe(&folder, name, track, entries))
    };
    let times = |name| probe(&folder, name, "v", "packet=pts_time");
    for &(command, factor) in FILTERS {
        for input in ["in.mkv", "-"] {
            let line = format!("{command} {input} -o out.mkv --codec ffv1");
            folder.pipe(&line, folder.read("in.mkv")).succeeds();
            assert_eq!(facts("out.mkv"), facts("in.mkv"), "{line}");
            let (found, expected) = (times("out.mkv"), times("in.mkv"));
            assert!(expected.iter().all(|time| found.contains(time)), "{line}: {found:?}");
            assert!(factor > 1 || found == expected, "{line}: {found:?}");
        }
    }
}

#[test]
fn transparency_is_refused_in_any_video_and_an_opaque_alpha_is_not() {
    let folder = Folder::new();
    for (name, flags) in [
        ("8-%d.png", "rgba"),
        ("16-%d.png", "ya16be"),
        ("in.y4m", "yuva444p -strict -1"),
        ("in.mkv", "yuva420p -c:v ffv1"),
        ("in.mov", "yuva444p10 -c:v prores_ks"),
    ] {
        for alpha in [255, 100] {
            let hole = format!("geq=r=90:g=X:b=Y:a=if(N*gt(X\\,29)\\,{alpha}\\,255)");
            let source = format!("-f lavfi -i color=s=32x16:d=0.08 -vf format=gbrap,{hole}");
            if !ffmpeg(&folder, &format!("{source} -pix_fmt {flags} {name}")) {
                return;
            }
            let run = folder.run(&format!("stabilize {name} -o out.y4m"));
            match alpha {
                255 => drop(run.succeeds()),
                _ => run.fails(1, &["frame 1 is partly transparent", "flatten"]),
            }
        }
    }
}
