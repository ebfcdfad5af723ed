//! Which frames are read, which way up, in which colours and at which times.

use std::fs;

use crate::support::{
    BACKWARD, Folder, decode_png, ffmpeg, jpeg, json_lines, pgm, with_colour_clip,
};

const H264: &str = "-c:v libx264 -preset ultrafast -crf 12";

#[test]
fn images_come_in_the_order_of_their_numbers() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    let names = Vec::from_iter((7..13).map(|number| format!("in/f{number}.pgm")));
    names.iter().enumerate().for_each(|(time, name)| folder.write(name, pgm(time)));
    folder.write("all.pgm", (0..6).flat_map(pgm).collect::<Vec<_>>());
    for other in ["in/._f8.pgm", "in/Thumbs.db", "in/notes.txt", "in/README"] {
        folder.write(other, "no picture at all");
    }
    let mut listed = names.clone();
    listed.sort();
    let expected = folder.motion("all.pgm");
    for input in ["in", "in/", "in/f%d.pgm", &listed.join(" ")] {
        assert!(folder.motion(input) == expected, "{input}");
    }
    assert_eq!(folder.motion("in/f8.pgm in/f7.pgm").vector(0, 1, 1), BACKWARD.map(|v| -v));
    folder.run("motion in/g%d.pgm -o out.npz").fails(1, &["in/g%d.pgm", "pattern"]);
    folder.run("motion in in/f7.pgm -o out.npz").fails(2, &["only input"]);

    // Formats may be mixed, and a file that is no picture is a lost frame.
    folder.write("in/f8.pgm", jpeg(1));
    folder.write("in/f10.pgm", &pgm(3)[..99]);
    let run = folder.run("analyze in --json");
    let frames = Vec::from_iter(json_lines(&run).iter().map(|line| line["frame"].to_string()));
    assert_eq!(frames, ["1", "2", "4", "5"]);
    run.fails(3, &["f10.pgm", "1 frame was lost"]);
}

#[test]
fn an_output_among_the_images_is_refused() {
    let folder = Folder::new();
    (1..=4).for_each(|time| folder.write(&format!("f{time}.png"), pgm(time)));
    for (line, cause) in [
        ("motion -o f1.png f2.png f3.png", "numbered like"),
        ("decode -o f1.png f2.png f3.png f4.png", "numbered like"),
        ("motion . -o f%d.png", "also an input"),
        ("decode f%d.png -o ./f3.png", "also an input"),
    ] {
        folder.run(line).fails(2, &[cause]);
        assert!((1..=4).all(|time| folder.read(&format!("f{time}.png")) == pgm(time)), "{line}");
    }
    for _ in 0..2 {
        folder.run("motion f%d.png -o flow%d.png").succeeds();
    }
}

#[test]
fn start_and_end_keep_numbers_and_times() {
    let folder = with_colour_clip(10);
    fs::create_dir(folder.path("images")).unwrap();
    folder.run("decode clip.y4m -o images/%d.pgm").succeeds();
    folder.write("raw.mjpeg", (0..10).flat_map(jpeg).collect::<Vec<_>>());
    let has_ffmpeg =
        ffmpeg(&folder, &format!("-i clip.y4m {H264} v.mp4 {H264} v.ts -c:v mjpeg v.avi"));
    let inputs = ["clip.y4m", "images", "raw.mjpeg", "v.mp4", "v.ts", "v.avi"];
    for input in &inputs[..if has_ffmpeg { 6 } else { 3 }] {
        let found = folder.motion(&format!("{input} --start 0.12 --end 0:00.28"));
        assert_eq!(found["frame"].values, [4.0, 5.0, 6.0], "{input}");
        assert_eq!(found["time"].values, [0.16, 0.2, 0.24], "{input}");
        folder.run(&format!("analyze {input} --start 9")).fails(1, &[input, "no frame between"]);
    }
    folder.run("analyze clip.y4m --start 2 --end 1").fails(2, &["--end"]);
}

#[test]
fn a_late_start_seeks_and_gives_what_decoding_from_the_beginning_gives() {
    let folder = Folder::new();
    let uneven = "-vf settb=1/1000,setpts=N*190+mod(N*N\\,7)*20 -enc_time_base 1/1000";
    let codec = "-c:v libx264 -preset veryfast -x264-params keyint=9:open-gop=1:scenecut=0";
    if !ffmpeg(&folder, &format!("-f lavfi -i testsrc2=32x32:r=5:d=16 {uneven} {codec} v.mkv")) {
        return;
    }
    ffmpeg(&folder, "-ss 0.7 -i v.mkv -c copy trimmed.mp4");
    ffmpeg(&folder, "-itsoffset 1.5 -i v.mkv -f lavfi -i sine=d=2 -c:v copy late.mp4");
    for name in ["v.mkv", "trimmed.mp4", "late.mp4"] {
        let lines =
            |flags| json_lines(&folder.run(&format!("analyze {name} --json {flags}")).succeeds());
        let key = |line: &serde_json::Value| ["frame", "time", "dx"].map(|key| line[key].as_f64());
        let all = Vec::from_iter(lines("").iter().map(key).filter(|key| key[1] >= Some(12.5)));
        assert_eq!(Vec::from_iter(lines("--start 12.5").iter().map(key)), all[1..], "{name}");
    }
    // Damage before the start is none of the run's.
    let mut movie = folder.read("trimmed.mp4");
    let middle = movie.len() / 2;
    movie[middle..middle + 400].fill(0xFF);
    folder.write("trimmed.mp4", movie);
    folder.run("analyze trimmed.mp4").fails(3, &["trimmed.mp4"]);
    assert!(!folder.run("analyze trimmed.mp4 --start 13").succeeds().stderr.contains("warning"));
}

#[test]
fn times_are_real_in_every_container() {
    let folder = with_colour_clip(5);
    let uneven = "-vf settb=1/25,setpts=N*N -enc_time_base 1/25";
    for (codec, name) in [(H264, "v.mp4"), (H264, "v.ts"), (H264, "v.mkv"), ("-c:v mjpeg", "v.mov")]
    {
        // Matroska keeps times as they are in every version of ffmpeg, and copying keeps them too.
        if !ffmpeg(&folder, &format!("-i clip.y4m {uneven} {codec} first.mkv")) {
            return;
        }
        ffmpeg(&folder, &format!("-i first.mkv -c copy {name}"));
        let lines = json_lines(&folder.run(&format!("analyze {name} --json")).succeeds());
        let times = Vec::from_iter(lines.iter().map(|line| line["time"].as_f64().unwrap()));
        assert_eq!(times, [0.04, 0.16, 0.36, 0.64], "{name}");
    }
}

#[test]
fn a_display_matrix_and_an_edit_list_apply() {
    let folder = with_colour_clip(8);
    for codec in [H264, "-c:v mjpeg -q:v 2"] {
        if !ffmpeg(&folder, &format!("-i clip.y4m {codec} v.mov")) {
            return;
        }
        let mut movie = folder.read("v.mov");
        let at = movie.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
        let quarter_turn = [0, 65_536, 0, -65_536, 0].map(i32::to_be_bytes);
        movie[at..at + 20].copy_from_slice(quarter_turn.as_flattened());
        folder.write("turned.mov", movie);
        let search = "turned.mov --search exhaustive --frames 2";
        let upright = folder.motion(search);
        assert_eq!(
            (&upright["size"].values[..], upright.vector(0, 2, 2)),
            (&[64.0, 96.0][..], [1.0, -3.0])
        );
        assert_eq!(
            folder.motion(&format!("{search} --orientation stored")).vector(0, 2, 2),
            BACKWARD
        );
    }
    // Cutting without encoding keeps the frames since the key frame, and hides them.
    ffmpeg(&folder, &format!("-i clip.y4m {H264} whole.mp4"));
    ffmpeg(&folder, "-ss 0.2 -i whole.mp4 -c copy cut.mp4");
    let found = folder.motion("cut.mp4");
    assert_eq!(found["time"].values, [0.04, 0.08]);
    assert_eq!(found["cost"], folder.motion("whole.mp4 --start 0.2")["cost"]);
}

#[test]
fn the_track_is_the_one_that_a_player_shows() {
    let folder = with_colour_clip(3);
    let size = |name: &str| folder.motion(name)["size"].values.clone();
    let tracks = |other: &str, first: &str, second: &str| {
        let marks = format!("-disposition:v:0 {first} -disposition:v:1 {second}");
        let inputs = format!("-f lavfi -i color=s={other}:d=0.08 -i clip.y4m -map 0 -map 1");
        ffmpeg(&folder, &format!("{inputs} {H264} {marks} v.mov"))
    };
    if !tracks("32x32", "default", "default") {
        return;
    }
    assert_eq!(size("v.mov"), [96.0, 64.0]);
    tracks("32x32", "default", "0");
    assert_eq!(size("v.mov"), [32.0, 32.0]);
    // ffmpeg alone would take so large a track, although it is not the default.
    tracks("2560x2048", "0", "default");
    assert_eq!(size("v.mov"), [96.0, 64.0]);

    ffmpeg(&folder, "-f lavfi -i color=s=320x320 -frames:v 1 cover.png");
    let cover = "-map 0 -map 1 -c:0 png -disposition:0 attached_pic";
    ffmpeg(&folder, &format!("-i cover.png -i clip.y4m {cover} -c:1 libx264 v.mp4"));
    assert_eq!(size("v.mp4"), [96.0, 64.0]);
    ffmpeg(&folder, &format!("-i cover.png -f lavfi -i sine=d=0.1 {cover} song.flac"));
    folder.run("decode song.flac -o out.png").fails(1, &["song.flac", "no video"]);
}

#[test]
fn colours_follow_the_clips_own_matrix_and_range() {
    let folder = Folder::new();
    // The samples of (0, 191, 0), and for the last three only of a grey.
    for (tags, samples, expected) in [
        ("range=tv:colorspace=bt709", [133, 63, 52], [0, 191, 0]),
        ("range=tv:colorspace=smpte170m", [112, 72, 58], [0, 191, 0]),
        ("range=pc:colorspace=bt709", [137, 54, 41], [0, 191, 0]),
        ("range=tv:colorspace=bt2020nc", [127, 68, 51], [0, 191, 0]),
        ("range=tv:colorspace=bt2020c", [235, 128, 128], [255; 3]),
        ("range=tv:colorspace=ictcp", [235, 128, 128], [255; 3]),
        ("range=tv:colorspace=ycgco", [16, 128, 128], [0; 3]),
    ] {
        let frame = [vec![samples[0]; 256], vec![samples[1]; 64], vec![samples[2]; 64]].concat();
        folder.write("flat.y4m", crate::support::y4m("W16 H16 F25:1", vec![frame; 2]));
        if !ffmpeg(&folder, &format!("-i flat.y4m -vf setparams={tags},setsar=2 -c:v ffv1 v.mkv")) {
            return;
        }
        folder.run("motion v.mkv --predicted p.png -o arrows.y4m").succeeds();
        let pixel = decode_png(&folder.read("p.png")).2;
        assert!(
            pixel.iter().zip(expected).all(|(&a, b)| a.abs_diff(b) <= 2),
            "{tags}: {:?}",
            &pixel[..3]
        );
        assert!(String::from_utf8_lossy(&folder.read("arrows.y4m")[..60]).contains(" A2:1 "));
    }
}

#[test]
fn rgb_video_gives_the_pixels_and_the_luma_of_its_images() {
    let folder = Folder::new();
    if ffmpeg(&folder, "-f lavfi -i testsrc=96x64:d=0.12 %d.ppm -c:v ffv1 v.mkv %d.bmp") {
        let decoded = |input| folder.run(&format!("decode {input} -o -")).succeeds().stdout;
        for input in ["v.mkv", "%d.bmp"] {
            assert!(decoded(input) == decoded("%d.ppm"), "{input}");
            assert!(folder.motion(input) == folder.motion("%d.ppm"), "{input}");
        }
    }
}

#[test]
fn a_change_of_size_in_h264_keeps_the_levels() {
    let folder = Folder::new();
    let grey = |size| format!("-f lavfi -i color=s={size}:d=0.08,lutyuv=y=200 {H264} {size}.h264");
    if ffmpeg(&folder, &grey("32x32")) && ffmpeg(&folder, &grey("64x48")) {
        folder.write("both.h264", [folder.read("32x32.h264"), folder.read("64x48.h264")].concat());
        let found = folder.motion("both.h264");
        assert_eq!(found["frame"].values, [1.0, 2.0, 3.0]);
        assert!(found["zero_cost"].all(|cost| cost == 0.0));
    }
}

#[test]
fn a_stereo_photo_gives_one_name_its_first_view() {
    let (folder, mut left, right) = (Folder::new(), jpeg(0), jpeg(1));
    // An index of two pictures, both of the type that is called disparity.
    let words =
        |values: &[u32]| Vec::from_iter(values.iter().flat_map(|value| value.to_be_bytes()));
    let tags = words(&[0xB001_0004, 1, 2, 0xB002_0007, 32, 38, 0]);
    let first_bytes = left.len() as u32 + 78;
    let entries =
        words(&[0x2002_0002, first_bytes, 0, 0, 0x2_0002, right.len() as u32, first_bytes - 10, 0]);
    left.splice(2..2, [b"\xFF\xE2\0\x4CMPF\0MM\0*\0\0\0\x08\0\x02", &tags[..], &entries].concat());
    folder.write("stereo.mpo", [left, right].concat());
    folder.write("left.jpg", jpeg(0));
    folder.run("decode stereo.mpo -o both.png").succeeds();
    folder.run("decode left.jpg -o left.png").succeeds();
    assert!(folder.read("both.png") == folder.read("left.png"));
    assert_eq!(folder.motion("stereo.mpo").vector(0, 1, 1), BACKWARD);
}

#[test]
fn predictors_of_the_other_direction_are_refused() {
    let folder = Folder::with_clip();
    folder.run("motion clip.y4m --direction forward -o ahead.npz").succeeds();
    let refused = ["point forward", "--direction"];
    folder.run("motion clip.y4m --predictors ahead.npz -o out.npz").fails(1, &refused);
    let piped = folder.pipe("motion clip.y4m --predictors - -o out.npz", folder.read("ahead.npz"));
    piped.fails(1, &refused);
    folder.run("motion clip.y4m --predictors ahead.npz -o %d.flo").succeeds();
    folder.run("motion clip.y4m --pair 2,1 -o one.npz").succeeds();
    folder.run("motion clip.y4m --pair 1,2 --predictors one.npz -o out.npz").fails(1, &refused);
    folder.run("motion clip.y4m --pair 1,2 --predictors one.npz -o out.flo").succeeds();
}
