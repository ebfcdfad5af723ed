//! `macroblock decode`, and JPEG as the input of `macroblock motion`. No ffmpeg is on the `PATH`.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use macroblock_testkit::{filter, flat_jpeg, shared};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_macroblock");

struct Folder(TempDir);

impl Folder {
    fn with(input: &[u8]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("in", input);
        folder
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(line.split(' ')).args(["--backend", "cpu", "--threads", "3", "--quiet"]);
        command.current_dir(self.0.path()).env("PATH", "");
        command
    }

    /// Checks the exit status, and returns the lines of standard error.
    fn run(&self, line: &str, status: i32) -> Vec<String> {
        let output = self.command(line).output().unwrap();
        let messages = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {messages}");
        messages.lines().map(str::to_owned).collect()
    }
}

fn clip(levels: &[u8]) -> Vec<u8> {
    levels.iter().flat_map(|&level| flat_jpeg(32, 16, level)).collect()
}

fn pgm(level: u8) -> Vec<u8> {
    [b"P5\n32 16\n255\n", &[level; 512][..]].concat()
}

/// A colour picture whose content is `shift` pixels further left.
fn photo(shift: usize, sampling: &str) -> Option<Vec<u8>> {
    let texture = |x: usize, y: usize| [(x * x / 7) ^ (y * y / 5), 3 * y, 2 * x].map(|v| v as u8);
    let pixels = (0..64 * 48).flat_map(|index| texture(index % 64 + shift, index / 64));
    let ppm: Vec<_> = b"P6 64 48 255\n".iter().copied().chain(pixels).collect();
    Some(filter("cjpeg", &["-sample", sampling], &ppm)?.stdout)
}

#[test]
fn each_format_holds_the_pixels_of_djpeg() {
    let Some(file) = photo(0, "2x2") else { return };
    let djpeg = |arguments| Some(filter("djpeg", arguments, &file)?.stdout);
    let (Some(color), Some(gray)) = (djpeg(&["-pnm"]), djpeg(&["-pnm", "-grayscale"])) else {
        return;
    };
    let (folder, header) = (Folder::with(&file), "P6\n64 48\n255\n".len());
    for name in ["a.ppm", "a.PGM", "a.raw", "a.png", "a.y4m", "b.raw --gray"] {
        assert_eq!(folder.run(&format!("decode in --strict -o {name}"), 0), [""; 0]);
    }
    assert!(folder.read("a.ppm") == color && folder.read("a.raw") == color[header..]);
    assert!(folder.read("a.PGM") == gray && folder.read("b.raw") == gray[header..]);

    let mut png =
        png::Decoder::new(std::io::Cursor::new(folder.read("a.png"))).read_info().unwrap();
    let mut pixels = vec![0; 3 * 64 * 48];
    png.next_frame(&mut pixels).unwrap();
    assert!(pixels == color[header..]);

    let y4m = folder.read("a.y4m");
    let [tags, _, planes] = y4m.splitn(3, |&byte| byte == b'\n').collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert!(tags.ends_with(b"C420jpeg XCOLORRANGE=FULL"), "{}", tags.escape_ascii());
    assert!(planes.len() == 64 * 48 * 3 / 2 && planes.starts_with(&gray[header..]));
}

#[test]
fn frames_go_to_numbered_files_or_one_after_another() {
    let folder = Folder::with(&clip(&[10, 20, 30]));
    folder.run("decode in -o f%04d.pgm", 0);
    assert!([0, 1, 2].map(|n| folder.read(&format!("f000{n}.pgm"))) == [10, 20, 30].map(pgm));
    folder.run("decode in -o all.ppm", 0);
    assert!(folder.read("all.ppm") == [10, 20, 30].map(pgm).concat());
    assert!(folder.run("decode in -o one.png", 2)[0].contains("%04d"));
}

#[test]
fn damage_is_mentioned_once_and_strict_mode_keeps_the_old_file() {
    let unended = |level| flat_jpeg(32, 16, level).strip_suffix(&[0xFF, 0xD9]).unwrap().to_vec();
    let torn = flat_jpeg(32, 16, 0)[..30].to_vec();
    let folder =
        Folder::with(&[torn.clone(), unended(10), unended(20), torn, clip(&[30])].concat());
    let messages = folder.run("decode in -o out.pgm", 3);
    let recovered = [10, 10, 20, 20, 30].map(pgm).concat();
    assert!(folder.read("out.pgm") == recovered);
    let expected = ["in: frame 0: ", "in: frame 1: no end-of-image marker", "2 frames were lost"];
    assert_eq!(messages.len(), 3, "{messages:?}");
    assert!(messages.iter().zip(expected).all(|(line, part)| line.contains(part)), "{messages:?}");

    folder.write("in", &[clip(&[1]), unended(2)].concat());
    assert!(folder.run("decode in --strict -o out.pgm", 1)[0].contains("in: frame 1: "));
    assert!(folder.read("out.pgm") == recovered);
    // A missing end marker changes no pixel.
    folder.run("decode in -o out.pgm", 0);
}

#[test]
fn a_change_of_size_or_sampling_fails_and_keeps_the_frames_before_it() {
    let folder = Folder::with(&[clip(&[10, 20]), flat_jpeg(16, 16, 30)].concat());
    assert!(folder.run("decode in --gray -o out.raw", 1)[0].contains("frame 2 is 16x16"));
    assert!(folder.read("out.raw") == [[10; 512], [20; 512]].concat());
    folder.run("decode in -o %d.png", 0);
    assert!(folder.run("motion in -o out.csv", 0)[0].contains("frame 2 is 16x16"));

    let (Some(first), Some(second)) = (photo(0, "2x2"), photo(0, "2x1")) else { return };
    folder.write("in", &[first, second].concat());
    assert!(folder.run("decode in -o out.y4m", 1)[0].contains("frame 1 has another sampling"));
    assert_eq!(folder.read("out.y4m").len() / 1000, 64 * 48 * 3 / 2 / 1000);
    folder.run("motion in -o luma.csv", 0);
}

#[test]
fn a_frame_that_is_left_out_keeps_its_number() {
    let mut sixteen_bits = flat_jpeg(32, 16, 0);
    let frame = sixteen_bits.windows(2).position(|bytes| bytes == [0xFF, 0xC0]).unwrap();
    sixteen_bits[frame + 4] = 16;
    let folder = Folder::with(&[clip(&[0, 1]), sixteen_bits, clip(&[3, 4])].concat());
    let numbers = |flags: &str| {
        folder.run(
            &format!("motion in -o out.csv {flags}"),
            if flags.contains("--pair") { 0 } else { 3 },
        );
        let text = String::from_utf8(folder.read("out.csv")).unwrap();
        let mut numbers = Vec::from_iter(text.lines().skip(1).map(|line| &line[..1]));
        numbers.dedup();
        numbers.concat()
    };
    // The CSV counts from 1.
    assert_eq!([numbers("--block 16"), numbers("--partitions")], ["245"; 2]);
    assert_eq!([numbers("--direction forward"), numbers("--pair 3,4")], ["124", "5"]);
    assert!(folder.run("motion in --pair 2,3 -o out.csv", 1)[1].contains("frame 2 cannot be"));
    folder.run("decode in --gray -o %d.y4m", 3);
    assert!(folder.read("3.y4m").ends_with(&[3; 512]) && !folder.0.path().join("2.y4m").exists());

    // This one is refused by the container's reader, before any decoder sees it.
    let long = [&clip(&[1])[..2], b"\xFF\xFE\x10\x00", &[0; 4094], &clip(&[1])[2..]].concat();
    folder.write("in", &[clip(&[0]), long, clip(&[2])].concat());
    let messages = folder.run("decode in --max-frame-bytes 4000 -o %d.pgm", 3);
    assert!(messages[0].contains("frame 1 ") && messages[0].contains("4000"), "{messages:?}");
    assert!(folder.read("2.pgm") == pgm(2) && !folder.0.path().join("1.pgm").exists());
}

#[test]
fn decoding_can_stop_after_some_frames() {
    let folder = Folder::with(&clip(&[10, 20, 30]));
    folder.run("decode in --frames 2 -o out.pgm", 0);
    assert!(folder.read("out.pgm") == [10, 20].map(pgm).concat());
    folder.run("decode in --frames 2 --gray -o out.y4m", 0);
    assert!(folder.read("out.y4m").ends_with(&[20; 512]));
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let mut huge = flat_jpeg(8, 8, 0);
    let frame = huge.windows(2).position(|bytes| bytes == [0xFF, 0xC0]).unwrap();
    huge[frame + 5..][..4].copy_from_slice(&[0xFF, 0xDC, 0xFF, 0xDC]);
    let cases = [
        (&huge[..], "65500x65500"),
        (b"some text\n", "not JPEG"),
        (&huge[..40], "inside a segment"),
    ];
    for (input, cause) in cases {
        let folder = Folder::with(input);
        let messages = folder.run("decode in -o out.ppm", 1);
        assert!(messages.len() == 1 && messages[0].starts_with("error: in: "), "{messages:?}");
        assert!(messages[0].contains(cause), "{messages:?}");
        assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 1);
    }
    let folder = Folder::with(&clip(&[1]));
    assert!(folder.run("decode in -o out.ppm --max-pixels 511", 1)[0].contains("limit of 511"));
    folder.run("decode in -o out.gif", 2);
    folder.run("decode in -o in --format ppm", 2);
}

#[test]
fn a_live_pipe_gets_each_picture_before_it_sends_the_next() {
    let folder = Folder::with(&[]);
    let mut command = folder.command("decode - -o -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    for level in [10, 20, 30] {
        stdin.write_all(&clip(&[level])).unwrap();
        let mut picture = pgm(0);
        stdout.read_exact(&mut picture).unwrap();
        assert!(picture == pgm(level));
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn motion_in_jpeg_is_the_motion_in_its_luma() {
    let (Some(first), Some(second)) = (photo(0, "2x2"), photo(3, "2x2")) else { return };
    let part = |frame: &[u8]| [b"--b\r\nContent-Type: image/jpeg\r\n\r\n", frame, b"\r\n"].concat();
    let folder = Folder::with(&[part(&first), part(&second)].concat());
    folder.write("first", &first);
    folder.write("second", &second);
    folder.run("decode in -o %d.pgm", 0);
    for (inputs, output) in [("0.pgm 1.pgm", "a"), ("first second", "b"), ("in", "c")] {
        folder.run(&format!("motion {inputs} --search exhaustive -o {output}.csv"), 0);
    }
    assert!(
        folder.read("a.csv") == folder.read("b.csv")
            && folder.read("a.csv") == folder.read("c.csv")
    );
    assert!(String::from_utf8(folder.read("a.csv")).unwrap().contains(",12,0,4,"));
}

#[test]
fn motion_reads_avi_and_quicktime_files() {
    for name in ["jpeg/metadata-extractor/MVI_4823.AVI", "jpeg/format-corpus/photo-jpeg.mov"] {
        let Some(path) = shared(name) else { return };
        let folder = Folder::with(&fs::read(&path).unwrap());
        folder.run("decode in -o luma.y4m", 0);
        folder.run("motion luma.y4m --frames 4 -o a.csv", 0);
        folder.run("motion in --frames 4 -o b.csv", 0);
        assert!(folder.read("a.csv") == folder.read("b.csv"));
        if Path::new(name).extension().is_some_and(|ending| ending == "AVI") {
            let mut command = folder.command("motion - --frames 4 -o - --format csv");
            let piped = command.stdin(fs::File::open(path).unwrap()).output().unwrap();
            assert!(piped.stdout == folder.read("a.csv"));
        }
    }
}

#[test]
fn a_stream_that_is_joined_inside_a_frame_loses_only_that_frame() {
    let whole = clip(&[10, 20, 30]);
    let folder = Folder::with(&whole[whole.len() / 3 - 5..]);
    for line in ["decode in --gray -o out.raw", "motion in -o out.csv"] {
        let messages = folder.run(line, 0);
        assert!(messages.len() == 1 && messages[0].contains("inside a frame"), "{messages:?}");
    }
    assert_eq!(folder.read("out.raw"), [[20; 512], [30; 512]].concat());
    assert!(folder.run("decode in --strict -o out.raw", 1)[0].contains("inside a frame"));
}
