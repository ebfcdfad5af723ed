//! A folder to run the program in, and clips with known motion.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::npz::Npz;

/// Only a program that hangs takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);
/// How far [`luma`] moves in a frame, and the backward vector that follows.
pub const STEP: (usize, usize) = (3, 1);
pub const BACKWARD: [f64; 2] = [-3.0, -1.0];

/// Smooth random texture that moves by [`STEP`] with each frame.
pub fn luma(x: usize, y: usize, time: usize) -> u8 {
    let (x, y) = (x + 9000 - STEP.0 * time, y + 9000 - STEP.1 * time);
    let random = |x: usize, y: usize| {
        let mixed = (x as u32).wrapping_mul(0x9E37_79B1) ^ (y as u32).wrapping_mul(0x85EB_CA77);
        ((mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D) >> 24) as usize
    };
    let octave = |side: usize| {
        let along = |row| {
            random(x / side, row) * (side - x % side) + random(x / side + 1, row) * (x % side)
        };
        (along(y / side) * (side - y % side) + along(y / side + 1) * (y % side)) / (side * side)
    };
    ((octave(11) + octave(3)) / 2) as u8
}

pub fn plane(width: usize, height: usize, time: usize) -> Vec<u8> {
    (0..width * height).map(|index| luma(index % width, index / width, time)).collect()
}

/// A Y4M file from the tags of its header and the bytes of its frames.
pub fn y4m(tags: &str, frames: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let frames = frames.into_iter().flat_map(|frame| [b"FRAME\n".to_vec(), frame]);
    [format!("YUV4MPEG2 {tags}\n").into_bytes()]
        .into_iter()
        .chain(frames)
        .collect::<Vec<_>>()
        .concat()
}

pub fn grey_clip(width: usize, height: usize, frames: usize) -> Vec<u8> {
    y4m(
        &format!("W{width} H{height} F25:1 Cmono"),
        (0..frames).map(|time| plane(width, height, time)),
    )
}

pub struct Finished {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?}: {}", self.stderr);
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `clip.y4m`: four grey frames of 96x64.
    pub fn with_clip() -> Self {
        let folder = Self::new();
        folder.write("clip.y4m", grey_clip(96, 64, 4));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The program with the words of `line`, on the `cpu` backend unless they name another.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_macroblock"));
        if !line.contains("--backend") {
            command.args(["--backend", "cpu"]);
        }
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// A shell script, with the program as `$0`.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_macroblock")]).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[cfg(unix)]
    pub fn run_shell(&self, script: &str) -> Finished {
        finish(self.shell(script).spawn().unwrap())
    }

    pub fn run(&self, line: &str) -> Finished {
        self.pipe(line, Vec::new())
    }

    pub fn pipe(&self, line: &str, input: Vec<u8>) -> Finished {
        let mut child = self.command(line).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // The program may stop reading early.
        thread::spawn(move || stdin.write_all(&input));
        finish(child)
    }

    /// The fields of `macroblock motion` with these arguments.
    #[track_caller]
    pub fn motion(&self, arguments: &str) -> Npz {
        Npz::parse(&self.run(&format!("motion {arguments} -o - --format npz")).succeeds().stdout)
    }
}

/// Runs ffmpeg in `folder`, or returns false if there is none.
pub fn ffmpeg(folder: &Folder, line: &str) -> bool {
    let Some(ffmpeg) = macroblock_testkit::program("ffmpeg") else { return false };
    let mut command = Command::new(ffmpeg);
    command.args(["-v", "error", "-y"]).args(line.split_whitespace()).current_dir(folder.path(""));
    assert!(command.status().unwrap().success(), "{line}");
    true
}

pub fn finish(child: Child) -> Finished {
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Finished { status: output.status.code(), stdout: output.stdout, stderr }
}

/// A function that waits for the next line.
pub fn lines(output: impl Read + Send + 'static) -> impl FnMut() -> String {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line)));
    move || receiver.recv_timeout(PATIENCE).expect("a line should have come").unwrap()
}

/// Width, height and bytes.
pub fn decode_png(bytes: &[u8]) -> (u32, u32, Vec<u8>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut pixels).unwrap();
    (info.width, info.height, pixels)
}

/// The lines of `analyze --json`.
pub fn json_lines(run: &Finished) -> Vec<serde_json::Value> {
    run.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A folder with `clip.y4m`: so many frames of 96x64 in 4:2:0.
pub fn with_colour_clip(frames: usize) -> Folder {
    let folder = Folder::new();
    let frame = |time| [plane(96, 64, time), vec![120; 48 * 32], vec![140; 48 * 32]].concat();
    folder.write("clip.y4m", y4m("W96 H64 F25:1 A1:1 C420mpeg2", (0..frames).map(frame)));
    folder
}

pub fn pgm(time: usize) -> Vec<u8> {
    [b"P5\n96 64\n255\n", &plane(96, 64, time)[..]].concat()
}

pub fn jpeg(time: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = jpeg_encoder::Encoder::new(&mut bytes, 90);
    encoder.encode(&plane(96, 64, time), 96, 64, jpeg_encoder::ColorType::Luma).unwrap();
    bytes
}

/// A background job, as the tests may be, is told to ignore some signals.
#[cfg(unix)]
pub fn is_heeded(signal: i32) -> bool {
    Folder::new().run_shell(&format!("kill -{signal} $$")).status.is_none()
}
