//! Any other video, decoded to Y4M by an `ffmpeg` child process.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use macroblock::PlaneMut;
use macroblock::jpeg::Container;
use macroblock::y4m::{Header, Reader};

use super::FrameSource;
use super::y4m::read_bytes;
use crate::console;
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;

/// Keeps any layout that Y4M can carry, and turns others into the nearest. With the same range
/// on both sides, that leaves luma as it is stored.
const FILTER: &str = "scale=in_range=full:out_range=full,format=\
    gray|gray9|gray10|gray12|gray16|yuv411p|yuv420p|yuv422p|yuv444p|yuvj420p|yuvj422p|yuvj444p|\
    yuv420p9|yuv422p9|yuv444p9|yuv420p10|yuv422p10|yuv444p10|yuv420p12|yuv422p12|yuv444p12|\
    yuv420p14|yuv422p14|yuv444p14|yuv420p16|yuv422p16|yuv444p16";
/// How many of ffmpeg's last lines are quoted, and how much of each.
const QUOTED_LINES: usize = 3;
const QUOTED_BYTES: u64 = 400;
const PIPED_MOVIE: &str = "\nAn MP4 or QuickTime file whose index comes last cannot be piped.";
/// How long a stopped ffmpeg's last words are awaited. A child of its own may hold the pipe open.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub struct FfmpegSource {
    name: String,
    live: bool,
    process: Process,
    reader: Reader<ChildStdout>,
}

impl FfmpegSource {
    pub fn open(mut input: Input) -> Outcome<Self> {
        let name = input.name().to_owned();
        // A name such as /dev/stdin would mean another file in the child.
        let path = input.path().map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if let Some(path) = path.as_deref().filter(|path| path.to_string_lossy().contains('%')) {
            // ffmpeg takes such an image for a numbered sequence. Only its image reader has the
            // option that prevents this, and the others refuse it.
            match Self::start(
                &name,
                spawn(Some(path), &["-pattern_type", "none"]).about(&name)?,
                false,
                "",
            ) {
                Err(Failure::Failed(said)) if said.contains("Option pattern_type not found") => {}
                opened => return opened,
            }
        }
        let is_piped_movie = path.is_none()
            && Container::detect(input.peek(12).about(&name)?) == Some(Container::Mov);
        let mut child = spawn(path.as_deref(), &[]).about(&name)?;
        if let Some(mut stdin) = child.stdin.take() {
            // ffmpeg reports input that stops short.
            thread::spawn(move || io::copy(&mut input, &mut stdin));
        }
        Self::start(&name, child, path.is_none(), if is_piped_movie { PIPED_MOVIE } else { "" })
    }

    /// Waits for the header of the frames. `hint` follows any complaint of ffmpeg's.
    fn start(name: &str, mut child: Child, live: bool, hint: &'static str) -> Outcome<Self> {
        let frames = child.stdout.take().ok_or_else(|| Failure::new("ffmpeg has no output"))?;
        let (said, complaints) = mpsc::channel();
        if let Some(stderr) = child.stderr.take() {
            thread::spawn(move || {
                let lines = last_lines(stderr);
                said.send(if lines.is_empty() { lines } else { lines + hint })
            });
        }
        let mut process = Process { child, complaints };
        match Reader::new(frames) {
            Ok(reader) => Ok(Self { name: name.to_owned(), live, process, reader }),
            Err(error) if error.kind() == macroblock::ErrorKind::LimitExceeded => {
                Err(error).about(name)
            }
            Err(_) => {
                let said = process.wait().about(name)?;
                Err(Failure::new(format!("ffmpeg found no frames in it{said}")).about(name))
            }
        }
    }
}

impl FrameSource for FfmpegSource {
    fn header(&self) -> &Header {
        self.reader.header()
    }

    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
        let name = &self.name;
        if read_bytes(&mut self.reader, planes).about("from ffmpeg").about(name)? {
            return Ok(true);
        }
        let said = self.process.wait().about(name)?;
        if self.reader.is_truncated() {
            return Err(Failure::new(format!("ffmpeg stopped inside a frame{said}")).about(name));
        }
        warn_of_errors(name, &said);
        Ok(false)
    }

    fn is_live(&self) -> bool {
        self.live
    }
}

/// The frames that were read may be damaged even if the rest is not wanted.
impl Drop for FfmpegSource {
    fn drop(&mut self) {
        let _ = self.process.child.kill();
        let said = self.process.complaints.recv_timeout(LAST_WORDS);
        warn_of_errors(&self.name, &said.unwrap_or_default());
    }
}

fn warn_of_errors(name: &str, said: &str) {
    if !said.is_empty() {
        console::warn(format!(
            "{name}: ffmpeg met errors, so frames may be damaged or missing{said}"
        ));
    }
}

/// Starts ffmpeg on a file, or else on its standard input.
fn spawn(path: Option<&Path>, input_options: &[&str]) -> Outcome<Child> {
    // The prefix keeps a colon or a leading dash in a name from meaning anything.
    let mut url = OsString::from(if path.is_some() { "file:" } else { "pipe:0" });
    url.extend(path.map(Path::as_os_str));
    let spawned = Command::new("ffmpeg")
        .args(["-nostdin", "-loglevel", "error"])
        .args(input_options)
        .arg("-i")
        .arg(url)
        // Capital V passes over cover art. Passthrough neither repeats nor drops a frame.
        .args(["-map", "0:V:0?", "-an", "-sn", passthrough_flag(), "passthrough", "-vf", FILTER])
        .args(["-strict", "unofficial", "-f", "yuv4mpegpipe", "pipe:1"])
        .stdin(if path.is_some() { Stdio::null() } else { Stdio::piped() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    spawned.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Failure::new(
            "it is not Y4M, PNG, PGM, PPM, JPEG or Motion-JPEG. Other video needs ffmpeg, which is \
             not on the PATH: install it, or convert the file to Y4M",
        ),
        _ => Failure::new(format!("cannot start ffmpeg: {error}")),
    })
}

/// FFmpeg 5.1 renamed the option, and its old name is on the way out.
fn passthrough_flag() -> &'static str {
    let help =
        Command::new("ffmpeg").args(["-hide_banner", "-h", "long"]).stdin(Stdio::null()).output();
    let help =
        help.map(|help| String::from_utf8_lossy(&help.stdout).into_owned()).unwrap_or_default();
    if help.contains("-vsync") && !help.contains("-fps_mode") { "-vsync" } else { "-fps_mode" }
}

/// Reads to the end, and returns the last different lines, each on a line of its own.
fn last_lines(stderr: impl Read) -> String {
    let (mut stderr, mut kept, mut bytes) = (BufReader::new(stderr), VecDeque::new(), Vec::new());
    while stderr.by_ref().take(QUOTED_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|n| n > 0) {
        let line = format!("\n  {}", String::from_utf8_lossy(&bytes).trim());
        if !line.trim().is_empty() && !kept.contains(&line) {
            kept.push_back(line);
            kept.drain(..kept.len().saturating_sub(QUOTED_LINES));
        }
        bytes.clear();
    }
    kept.into_iter().collect()
}

/// A running ffmpeg, which is stopped when nobody wants its frames any more.
struct Process {
    child: Child,
    complaints: Receiver<String>,
}

impl Process {
    /// Waits for a successful exit, and returns what ffmpeg said.
    fn wait(&mut self) -> Outcome<String> {
        let status = self.child.wait()?;
        let said = self.complaints.recv().unwrap_or_default();
        if !status.success() {
            return Err(Failure::new(format!(
                "ffmpeg could not read it as video ({status}){said}"
            )));
        }
        Ok(said)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
