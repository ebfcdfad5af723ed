//! A child process that tries one thing with the drivers: both ends of it.
//!
//! The question is in the environment. The answer is on standard output, among whatever drivers
//! print. Only its last line proves that the child lived: a driver may call `exit(0)`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use macroblock_core::BackendKind;
use macroblock_core::discovery::FoundDevice;
use macroblock_gpu::Cache;
use macroblock_threads::Threads;

use super::backends;

const QUESTION: &str = "MACROBLOCK_PROBE";
const CACHE: &str = "MACROBLOCK_PROBE_CACHE";
/// Starts each line of the answer.
const MARK: &str = "macroblock-probe ";
const MAX_LINE_BYTES: u64 = 8192;
const POLL: Duration = Duration::from_millis(2);
/// How often a child checks that its parent is alive.
const HEARTBEAT: Duration = Duration::from_millis(200);

/// What a child is asked to try.
#[derive(Clone, Debug, Hash, PartialEq)]
pub(super) struct Question {
    pub(super) backend: BackendKind,
    /// The OpenCL drivers that are left out.
    skipped: Vec<usize>,
    /// The only Vulkan driver that is loaded.
    manifest: Option<PathBuf>,
    /// The device to open after listing: its position, and its name and driver.
    pub(super) device: Option<(usize, String)>,
}

impl Question {
    pub(super) fn listing(backend: BackendKind, skipped: &[usize]) -> Self {
        Self { backend, skipped: skipped.to_vec(), manifest: None, device: None }
    }

    pub(super) fn listing_vulkan(manifest: PathBuf) -> Self {
        Self { manifest: Some(manifest), ..Self::listing(BackendKind::Wgpu, &[]) }
    }

    pub(super) fn opening(found: &FoundDevice, position: usize, skipped: &[usize]) -> Self {
        let device = Some((position, format!("{} {}", found.info, found.info.driver)));
        Self { device, ..Self::listing(found.info.backend, skipped) }
    }

    /// The backend, the device's position or a dash, and the skipped drivers.
    fn encode(&self) -> String {
        let device = self.device.as_ref().map_or("-".to_owned(), |device| device.0.to_string());
        let start = format!("{} {device}", self.backend);
        self.skipped.iter().fold(start, |text, driver| format!("{text} {driver}"))
    }
}

/// What a child that lived has said.
#[derive(Default)]
pub(super) struct Answer {
    /// Whether what it tried worked.
    pub(super) passed: bool,
    /// The program and the libraries that it had loaded.
    pub(super) files: Vec<PathBuf>,
}

/// How a child ended that did not answer, or did not leave cleanly afterwards.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    Ended(ExitStatus),
    Hung(Duration),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hung(time) => write!(f, "hung for {:.0} s", time.as_secs_f64()),
            // Windows reports a crash as a negative status.
            Self::Ended(status) if status.code().is_some_and(|code| code >= 0) => {
                write!(f, "ended the process ({status})")
            }
            Self::Ended(status) => write!(f, "crashed ({status})"),
        }
    }
}

/// Starts the children of one engine.
pub(super) struct Prober {
    program: PathBuf,
    arguments: Vec<OsString>,
    /// How long listing devices may take.
    pub(super) deadline: Duration,
    /// Each [`Probe`] holds this for as long as its child lives.
    is_stopped: Arc<AtomicBool>,
}

/// A running child, which is killed when this is dropped.
pub(super) struct Probe {
    /// There is none if it could not be started.
    running: Option<(Child, Receiver<Answer>)>,
    started: Instant,
    allowed: Duration,
    is_stopped: Arc<AtomicBool>,
}

impl Prober {
    pub(super) fn new(program: PathBuf, arguments: Vec<OsString>, deadline: Duration) -> Self {
        Self { program, arguments, deadline, is_stopped: Arc::default() }
    }

    /// Returns once every child has been killed, and starts no more.
    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        while Arc::strong_count(&self.is_stopped) > 1 {
            thread::sleep(POLL / 2);
        }
    }

    pub(super) fn start(
        &self,
        question: &Question,
        cache: Option<&Cache>,
        allowed: Duration,
    ) -> Probe {
        let (is_stopped, started) = (Arc::clone(&self.is_stopped), Instant::now());
        if is_stopped.load(Ordering::SeqCst) {
            return Probe { running: None, started, allowed, is_stopped };
        }
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command.env(QUESTION, question.encode()).envs(cache.map(|cache| (CACHE, cache.folder())));
        command.envs(backends::loader_list());
        if let Some(manifest) = &question.manifest {
            command.env("VK_DRIVER_FILES", manifest).env("VK_ICD_FILENAMES", manifest);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let running = spawn(&mut command).inspect_err(|error| {
            log::warn!("drivers are loaded untried, because no probe starts: {error}");
        });
        Probe { running: running.ok(), started, allowed, is_stopped }
    }
}

impl Probe {
    /// Waits for the child to end, until `limit` after its start at the latest.
    fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        let (child, _) = self.running.as_mut()?;
        loop {
            match child.try_wait() {
                Ok(None) if self.is_stopped.load(Ordering::SeqCst) => return None,
                Ok(None) if self.started.elapsed() < limit => thread::sleep(POLL),
                Ok(status) => return status,
                // The program ignores SIGCHLD, so the child is gone and its status with it.
                Err(_) => return Some(ExitStatus::default()),
            }
        }
    }

    /// What has become of the child, unless it is still running after `limit`.
    pub(super) fn outcome(&mut self, limit: Duration) -> Option<Result<Answer, Failure>> {
        let status = self.wait(limit);
        let Some((_, answers)) = &self.running else { return Some(Ok(Answer::default())) };
        let status = status?;
        // A process that a driver started may hold the pipe open.
        let answer = status.success().then(|| answers.recv_timeout(Duration::from_secs(1)).ok());
        Some(answer.flatten().ok_or(Failure::Ended(status)))
    }

    pub(super) fn finish(mut self) -> Result<Answer, Failure> {
        self.outcome(self.allowed).unwrap_or(Err(Failure::Hung(self.allowed)))
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        if let Some((mut child, _)) = self.running.take()
            && matches!(child.try_wait(), Ok(None))
        {
            let _ = child.kill();
            // A process that is stuck inside a kernel module does not die at once.
            let _ = thread::Builder::new().spawn(move || child.wait());
        }
    }
}

fn spawn(command: &mut Command) -> io::Result<(Child, Receiver<Answer>)> {
    let (sender, answers) = mpsc::channel();
    let mut child = command.spawn()?;
    let output = child.stdout.take();
    let read = move || {
        let mut output = BufReader::new(output?);
        sender.send(read_answer(&mut output)?).ok()?;
        // A driver that prints at exit must not meet a closed pipe.
        io::copy(&mut output, &mut io::sink()).ok()
    };
    if let Err(error) = thread::Builder::new().spawn(read) {
        let _ = child.kill().and_then(|()| child.wait());
        return Err(error);
    }
    Ok((child, answers))
}

fn read_answer(output: &mut impl BufRead) -> Option<Answer> {
    let mut files = Vec::new();
    loop {
        let mut line = Vec::new();
        if output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        match String::from_utf8_lossy(&line).trim_end_matches('\n').strip_prefix(MARK) {
            Some("passed") => return Some(Answer { passed: true, files }),
            Some("failed") => return Some(Answer { passed: false, files }),
            Some(other) => files.extend(other.strip_prefix("file ").map(PathBuf::from)),
            None => {}
        }
    }
}

/// In a child, answers the question and ends the process.
pub(super) fn answer_if_asked() {
    let Ok(question) = env::var(QUESTION) else { return };
    let _ = thread::Builder::new().spawn(end_with_parent);
    let mut words = question.split(' ');
    let backend =
        if words.next() == Some("wgpu") { BackendKind::Wgpu } else { BackendKind::OpenCl };
    let position = words.next().and_then(|word| word.parse().ok());
    let skipped: Vec<usize> = words.filter_map(|word| word.parse().ok()).collect();
    let cache = env::var_os(CACHE).map(Cache::new);

    backends::list(backend, &skipped);
    let passed = position.is_none_or(|position| {
        let opened = backends::open(backend, position, cache.as_ref(), &Threads::new(1));
        // The search has the largest kernels, which are the likeliest to crash a compiler.
        opened.is_ok_and(|backend| backends::test(&*backend, "pyramid").is_ok())
    });
    let mut answer = String::from("\n");
    for file in loaded_files() {
        answer += &format!("{MARK}file {file}\n");
    }
    answer += &format!("{MARK}{}\n", if passed { "passed" } else { "failed" });
    let written = io::stdout().write_all(answer.as_bytes());
    process::exit(written.is_err().into());
}

/// A hung child must not outlive its parent, whose death closes the pipe. Waiting on standard input
/// would show that too, but on Windows a pending read there blocks the loading of libraries.
fn end_with_parent() {
    while writeln!(io::stdout()).is_ok() {
        thread::sleep(HEARTBEAT);
    }
    process::abort()
}

/// The files whose code this process runs. Only Linux tells.
fn loaded_files() -> BTreeSet<String> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let code = maps.lines().filter(|line| line.split(' ').nth(1) == Some("r-xp"));
    code.filter_map(|line| Some(line[line.find('/')?..].to_owned())).collect()
}
