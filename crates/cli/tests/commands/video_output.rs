//! What video keeps on its way through ffmpeg.

use std::io::Write;
use std::process::Command;

use macroblock::video::{Reader, WriteOptions, Writer};
use macroblock_testkit::program;

use crate::support::{Folder, ffmpeg, finish, plane, with_colour_clip, y4m};
use crate::video_live::{listen, request, start};

/// What ffprobe shows of `entries`, with a line for each track or packet.
pub fn probe(folder: &Folder, name: &str, tracks: &str, entries: &str) -> Vec<String> {
    let mut command = Command::new(program("ffprobe").expect("ffprobe comes with ffmpeg"));
    command.args(["-v", "error", "-of", "csv=p=0", "-show_entries", entries]);
    command.args(["-select_streams", tracks].iter().filter(|_| !tracks.is_empty()));
    let text = String::from_utf8(command.arg(folder.path(name)).output().unwrap().stdout).unwrap();
    let lines = text.lines().map(|line| line.trim_end_matches(',').to_owned());
    lines.filter(|line| !line.is_empty()).collect()
}

/// How long after the first frame `track` begins.
fn lead(folder: &Folder, name: &str, track: &str) -> f64 {
    let first_time = |track: &str| -> f64 {
        // An MP4 file fills the time before the first words with an empty packet.
        let packets = probe(folder, name, track, "packet=pts_time,size");
        let times = packets.iter().filter(|packet| !packet.ends_with(",2"));
        times.filter_map(|packet| packet.split(',').next()?.parse().ok()).fold(f64::MAX, f64::min)
    };
    first_time(track) - first_time("v")
}

fn decoded(folder: &Folder, name: &str) -> Vec<u8> {
    let video = folder.run(&format!("decode {name} -o - --format y4m")).succeeds().stdout;
    video[video.iter().position(|&byte| byte == b'\n').unwrap()..].to_vec()
}

/// The mean of the squared differences.
fn error(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2)).sum::<f64>() / a.len() as f64
}

#[test]
fn the_default_is_visually_lossless_and_the_codec_can_be_chosen() {
    let folder = with_colour_clip(6);
    if program("ffmpeg").is_none() {
        return;
    }
    let written = |flags: &str| {
        folder.run(&format!("decode clip.y4m -o {flags}")).succeeds();
        let name = flags.split(' ').next().unwrap();
        assert_eq!(probe(&folder, name, "v", "stream=r_frame_rate")[0], "25/1", "{flags}");
        error(&decoded(&folder, name), &decoded(&folder, "clip.y4m"))
    };
    // This is 40 dB.
    for name in ["v.mp4", "v.MKV", "v.webm", "v.ts"] {
        assert!(written(name) < 6.5, "{name}");
    }
    assert!(written("v.mp4 --quality 45") > 20.0);
    assert_eq!([written("v.avi"), written("v.mkv --codec ffv1")], [0.0; 2]);
    let before = (folder.read("v.mp4"), folder.names());
    folder.run("decode clip.y4m -o v.mp4 --codec absent").fails(1, &["v.mp4", "absent"]);
    folder.run("decode clip.y4m -o v.y4m --quality 3").fails(2, &["--quality"]);
    assert!((folder.read("v.mp4"), folder.names()) == before);
}

#[test]
fn every_layout_can_be_written() {
    let folder = Folder::new();
    if program("ffmpeg").is_none() {
        return;
    }
    for (tags, samples, expected) in [
        ("W33 H17 C420", 33 * 17 + 2 * 17 * 9, "yuv444p"),
        ("W32 H16 C420p10 XCOLORRANGE=FULL", 32 * 48, "yuv420p10le"),
        ("W32 H16 C411", 32 * 24, "yuv422p"),
        ("W32 H16 C422p10", 32 * 64, "yuv422p10le"),
        ("W32 H16 C444p16", 32 * 96, "yuv444p16le"),
        ("W32 H16 Cmono12", 32 * 32, "gray12le"),
    ] {
        let frame = |time| plane(samples, 1, time).into_iter().map(|byte| byte % 4).collect();
        folder.write("clip.y4m", y4m(tags, (0..2).map(frame)));
        folder.run("decode clip.y4m -o v.mkv").succeeds();
        assert_eq!(probe(&folder, "v.mkv", "v", "stream=pix_fmt"), [expected]);
        folder.run("decode clip.y4m -o v.mkv --codec ffv1").succeeds();
        assert!(decoded(&folder, "v.mkv") == decoded(&folder, "clip.y4m"), "{tags}");
    }
    ffmpeg(&folder, "-f lavfi -i testsrc=32x16:d=0.08 %d.ppm");
    folder.run("decode %d.ppm -o rgb.mkv --codec ffv1").succeeds();
    let pixels = |input| folder.run(&format!("decode {input} -o -")).succeeds().stdout;
    assert!(pixels("rgb.mkv") == pixels("%d.ppm"));
}

#[test]
fn times_depth_colour_tags_and_aspect_are_kept() {
    let folder = with_colour_clip(5);
    let tags = "setparams=range=pc:colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084";
    let filters = format!("format=yuv420p10,{tags},setsar=40/33,settb=1/1000,setpts=N*N*37");
    if !ffmpeg(
        &folder,
        &format!(
            "-i clip.y4m -vf {filters} -enc_time_base 1/1000 -color_range pc -c:v ffv1 in.mkv"
        ),
    ) {
        return;
    }
    let entries =
        "stream=sample_aspect_ratio,pix_fmt,color_range,color_space,color_transfer,color_primaries";
    for name in ["out.mp4", "out.mkv"] {
        folder.run(&format!("decode in.mkv -o {name}")).succeeds();
        let found = probe(&folder, name, "v", entries);
        assert_eq!(found, ["40:33,yuv420p10le,pc,bt2020nc,smpte2084,bt2020"], "{name}");
        assert_eq!(folder.motion(name)["time"], folder.motion("in.mkv")["time"], "{name}");
    }
}

#[test]
fn hdr_mastering_data_is_kept() {
    let folder = with_colour_clip(3);
    let tags = "log-level=none:colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc";
    let display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)";
    let x265 = format!("-c:v libx265 -x265-params {tags}:master-display={display}:max-cll=900,400");
    if !ffmpeg(&folder, &format!("-i clip.y4m -pix_fmt yuv420p10 {x265} in.mp4")) {
        return;
    }
    let held = |name: &str| {
        let keys = "red_x,blue_y,white_point_x,min_luminance,max_luminance,max_content,max_average";
        let lines = probe(&folder, name, "v", &format!("stream_side_data={keys}")).join(",");
        let value = |word: &str| -> Option<f32> {
            let (above, below) = word.split_once('/').unwrap_or((word, "1"));
            Some((above.parse::<f64>().ok()? / below.parse::<f64>().ok()?) as f32)
        };
        let mut values = Vec::from_iter(lines.split(',').filter_map(value));
        values.sort_by(f32::total_cmp);
        values
    };
    // The second reads it from a container, where the first had it in the frames.
    for (line, name) in [("denoise in.mp4", "out.mkv"), ("decode out.mkv", "out.mp4")] {
        folder.run(&format!("{line} -o {name}")).succeeds();
        assert_eq!(held(name), [0.005, 0.06, 0.3127, 0.68, 400.0, 900.0, 1000.0], "{name}");
    }
    folder.run("motion in.mp4 -o arrows.mkv").succeeds();
    assert!(held("arrows.mkv").is_empty());
}

#[test]
fn interlacing_is_kept() {
    let folder = Folder::new();
    if program("ffmpeg").is_none() {
        return;
    }
    for order in ["It", "Ib"] {
        folder.write(
            "clip",
            y4m(&format!("W32 H32 {order}"), (0..2).map(|time| plane(32, 48, time))),
        );
        folder.run("decode clip -o v.mp4").succeeds();
        let video = folder.run("decode v.mp4 -o - --format y4m").succeeds().stdout;
        assert!(String::from_utf8_lossy(&video[..40]).contains(order), "{order}");
    }
}

#[test]
fn audio_and_subtitles_are_kept_in_step() {
    let folder = with_colour_clip(25);
    folder.write("words.srt", "1\n00:00:00,700 --> 00:00:00,900\nHello\n");
    let inputs =
        "-itsoffset 0.2 -i clip.y4m -f lavfi -i sine=d=1.2 -i words.srt -map 0 -map 1 -map 1";
    let codecs =
        "-c:v ffv1 -c:a:0 aac -c:a:1 pcm_u8 -metadata:s:a:1 language=fra -metadata title=Trip";
    if !ffmpeg(&folder, &format!("{inputs} -map 2 -c:s srt {codecs} in.mkv")) {
        return;
    }
    let lead = |name: &str, track: &str| lead(&folder, name, track);
    for (name, codecs) in [
        ("out.mkv", ["h264", "aac", "pcm_u8,fra", "subrip"]),
        ("out.mp4", ["h264,und", "aac,und", "aac,fra", "mov_text,und"]),
    ] {
        assert!(
            !folder.run(&format!("decode in.mkv -o {name}")).succeeds().stderr.contains("warning")
        );
        assert_eq!(probe(&folder, name, "", "stream=codec_name:stream_tags=language"), codecs);
        assert_eq!(probe(&folder, name, "", "format_tags=title"), ["Trip"]);
        for track in ["a:0", "s"] {
            assert!((lead(name, track) - lead("in.mkv", track)).abs() < 0.002, "{name} {track}");
        }
    }
    folder.run("decode in.mkv --start 0.4 --end 0.8 -o part.mkv").succeeds();
    assert!((lead("part.mkv", "s") - (lead("in.mkv", "s") - 0.4)).abs() < 0.002);
    let sound =
        probe(&folder, "part.mkv", "a:0", "packet=pts_time").len() as f64 * 1024.0 / 44_100.0;
    assert!(lead("part.mkv", "a:0").abs() < 0.03 && (sound - 0.4).abs() < 0.05, "{sound}");

    // A broadcast's clock starts anywhere, and ffmpeg's own start depends on the tracks in use.
    for offsets in ["-itsoffset 0.4 -i clip.y4m", "-i clip.y4m -itsoffset 0.4"] {
        ffmpeg(&folder, &format!("{offsets} -f lavfi -i sine=d=1 -c:v libx264 -c:a aac in.ts"));
        folder.run("decode in.ts -o out.mkv").succeeds();
        assert!((lead("out.mkv", "a") - lead("in.ts", "a")).abs() < 0.002, "{offsets}");
    }

    ffmpeg(&folder, "-i clip.y4m -f lavfi -i sine=d=1 -c:v mjpeg -c:a pcm_s16le camera.avi");
    folder.run("motion camera.avi -o arrows.mkv").succeeds();
    assert_eq!(probe(&folder, "arrows.mkv", "", "stream=codec_name"), ["h264", "pcm_s16le"]);
}

#[test]
fn the_soundtrack_of_a_pipe_or_a_url_is_kept() {
    let folder = with_colour_clip(25);
    folder.write("words.srt", "1\n00:00:00,700 --> 00:00:00,900\nHello\n");
    let inputs = "-itsoffset 0.2 -i clip.y4m -f lavfi -i sine=d=1.2";
    let codecs = "-c:v libx264 -preset ultrafast -c:a aac";
    if !ffmpeg(&folder, &format!("{inputs} -i words.srt {codecs} -c:s srt in.mkv {codecs} in.ts")) {
        return;
    }
    ffmpeg(&folder, &format!("-i clip.y4m {codecs} silent.ts"));
    folder.write("out.mkv", "");
    let names = folder.names();
    for (name, tracks) in [("in.mkv", &["a", "s"][..]), ("in.ts", &["a"]), ("silent.ts", &[])] {
        let check = |run: crate::support::Finished| {
            assert_eq!((run.succeeds().stderr, folder.names()), (String::new(), names.clone()));
            assert_eq!(probe(&folder, "out.mkv", "", "stream=index").len(), 1 + tracks.len());
            for track in ["v"].iter().chain(tracks) {
                let packets = |name| probe(&folder, name, track, "packet=size").len();
                let shift = lead(&folder, "out.mkv", track) - lead(&folder, name, track);
                assert!(shift.abs() < 0.003, "{name} {track}: {shift}");
                assert_eq!(packets("out.mkv"), packets(name), "{name} {track}");
            }
        };
        check(folder.pipe("decode - -o out.mkv -q", folder.read(name)));

        let ((server, address), video) = (listen(), folder.read(name));
        let child = start(&folder, &format!("decode http://{address}/v -o out.mkv -q"));
        // Subtitles take a second request.
        std::thread::spawn(move || {
            for mut client in server.incoming().take(2).map(Result::unwrap) {
                request(&client);
                let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", video.len());
                let _ = client.write_all(&[head.as_bytes(), &video].concat());
            }
        });
        check(finish(child));
    }
}

#[test]
fn a_slowdown_stretches_the_soundtrack_and_keeps_its_pitch() {
    let folder = with_colour_clip(25);
    folder.write("words.srt", "1\n00:00:00,700 --> 00:00:00,900\nHello\n");
    folder.write("parts", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=2\nEND=8\ntitle=Two\n");
    let inputs = "-i clip.y4m -itsoffset 0.3 -f lavfi -i sine=500:d=0.7 -i words.srt -i parts";
    if !ffmpeg(&folder, &format!("{inputs} -c:v ffv1 -c:a flac -c:s srt in.mkv")) {
        return;
    }
    let reader = Reader::open(folder.path("in.mkv")).unwrap();
    let options = WriteOptions::like(&reader).with_slow(3.0);
    let mut writer = Writer::create(folder.path("out.mkv"), &options).unwrap();
    for mut frame in reader.map(Result::unwrap) {
        frame.time *= 3.0;
        writer.write(&frame).unwrap();
    }
    writer.finish().unwrap();

    // FFmpeg 4.4 shows the first frame earlier by the delay of the audio encoder.
    assert!((lead(&folder, "out.mkv", "s") - 2.1).abs() < 0.03);
    let chapter = &probe(&folder, "out.mkv", "", "chapter=start_time,end_time")[0];
    let ends = Vec::from_iter(chapter.split(',').filter_map(|time| time.parse::<f64>().ok()));
    assert!((ends[0] - 0.6).abs() < 0.05 && (ends[1] - 2.4).abs() < 0.05, "{chapter}");
    ffmpeg(&folder, "-i out.mkv -ar 8000 -f s8 sound");
    let sound = Vec::from_iter(folder.read("sound").into_iter().map(u8::cast_signed));
    let begins = sound.iter().position(|&level| level > 4).unwrap();
    assert!(begins.abs_diff(7200) < 800 && sound.len().abs_diff(24_000) < 1200, "{begins}");
    let waves = sound[12_000..20_000].windows(2).filter(|pair| pair[0] < 0 && pair[1] >= 0);
    assert!(waves.count().abs_diff(500) < 5);
}
