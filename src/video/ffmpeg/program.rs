//! Starting ffmpeg, telling its version, and stopping it.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crate::{Error, ErrorKind, Result};

/// The versions of libavformat in FFmpeg 4.4, 5.0, 5.1 and 7.1.
const FFMPEG_4_4: Version = (58, 76);
pub(super) const FFMPEG_5_0: Version = (59, 0);
pub(super) const FFMPEG_5_1: Version = (59, 27);
pub(super) const FFMPEG_7_1: Version = (61, 7);

type Version = (u32, u32);

static CHILDREN: Mutex<Vec<Weak<Mutex<Child>>>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every ffmpeg that this program has running.
pub(in crate::video) fn stop_all() {
    let Ok(children) = CHILDREN.try_lock() else { return };
    for child in children.iter().filter_map(Weak::upgrade) {
        let _ = child.try_lock().map(|mut child| child.kill().and_then(|()| child.wait()));
    }
}

/// ffmpeg, with each line of its log at `level` or above marked with its own level.
pub(super) fn command(level: &str) -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-hide_banner", "-nostats", "-loglevel"]);
    command.arg(format!("repeat+level+{level}"));
    // A report would put the command line, with any password, in a file.
    command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub(super) fn cannot_start(error: io::Error) -> Error {
    let message = match error.kind() {
        io::ErrorKind::NotFound => "it needs ffmpeg, which is not on the PATH".to_owned(),
        _ => format!("cannot start ffmpeg: {error}"),
    };
    Error::new(ErrorKind::Unavailable, message)
}

/// The version of its libavformat. Unlike ffmpeg's own, it is a number in a build from git too.
pub(super) fn version() -> Result<Version> {
    static KNOWN: OnceLock<Version> = OnceLock::new();
    if let Some(&version) = KNOWN.get() {
        return Ok(version);
    }
    let output = command("error").arg("-version").output().map_err(cannot_start)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let line = text.lines().find_map(|line| line.strip_prefix("libavformat")).unwrap_or_default();
    let mut numbers = line.split('.').map(|number| number.trim().parse().ok());
    let version = numbers.next().flatten().zip(numbers.next().flatten()).unwrap_or((u32::MAX, 0));
    if version < FFMPEG_4_4 {
        let message = "the ffmpeg on the PATH is too old: install version 4.4 or later";
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    Ok(*KNOWN.get_or_init(|| version))
}

/// The option that says whether frames are repeated or dropped to keep a rate.
pub(super) fn rate_mode_flag() -> Result<&'static str> {
    Ok(if version()? < FFMPEG_5_1 { "-vsync" } else { "-fps_mode" })
}

/// A file's name for ffmpeg. The prefix keeps a colon or a leading dash from meaning anything.
pub(super) fn file_url(path: &Path) -> OsString {
    // A name such as /dev/stdin would mean another file in the child.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    OsString::from_iter(["file:".as_ref(), path.as_os_str()])
}

/// An ffmpeg that decodes.
pub(in crate::video) struct Running {
    pub(super) _process: Process,
    pub track: usize,
    /// Its own time for the first frame.
    pub first_time: f64,
}

/// A running ffmpeg, which is killed when any clone of this is dropped.
#[derive(Clone)]
pub(super) struct Process(Arc<Mutex<Child>>);

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let child = Arc::new(Mutex::new(command.spawn().map_err(cannot_start)?));
        let mut children = lock(&CHILDREN);
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&child));
        Ok(Self(child))
    }

    /// Takes one of the pipes that its command asked for.
    pub fn pipe<T>(&self, which: fn(&mut Child) -> &mut Option<T>) -> Result<T> {
        let pipe = which(&mut lock(&self.0)).take();
        pipe.ok_or_else(|| Error::new(ErrorKind::Io, "there is no pipe to ffmpeg"))
    }

    /// Call this once its log has ended. It cannot be killed meanwhile.
    pub fn wait(&self) -> io::Result<ExitStatus> {
        lock(&self.0).wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let mut child = lock(&self.0);
        let _ = child.kill();
        let _ = child.wait();
    }
}
