//! Standard error: progress, notes, warnings and errors.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use macroblock::video::printable_url;

static QUIET: AtomicBool = AtomicBool::new(false);
/// Each URL of the command line, and the same without its secrets.
static URLS: OnceLock<Vec<(String, String)>> = OnceLock::new();
/// The bar on the terminal, which messages must not run into.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Shows the warnings that the library logs, such as a fallback.
struct LibraryWarnings;

impl log::Log for LibraryWarnings {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("macroblock")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            warn(record.args());
        }
    }

    fn flush(&self) {}
}

pub fn start(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
    if log::set_logger(&LibraryWarnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// Prints a line that `--quiet` hides.
pub fn note(message: impl Display) {
    if !QUIET.load(Ordering::Relaxed) {
        print(&format!("{message}\n"));
    }
}

pub fn warn(message: impl Display) {
    print(&format!("warning: {message}\n"));
}

pub fn error(message: impl Display) {
    clear_bar();
    print(&format!("error: {message}\n"));
}

/// Notes the URLs among the command's `arguments`, for [`without_secrets`].
pub fn find_secrets(arguments: &[OsString]) {
    let url = |argument: &OsString| {
        let argument = argument.to_string_lossy();
        let flag = argument.split_once('=').filter(|_| argument.starts_with('-'));
        let url = flag.map_or(&*argument, |(_, value)| value);
        Some((url.to_owned(), printable_url(url)?))
    };
    URLS.get_or_init(|| arguments.iter().filter_map(url).collect());
}

/// `message` without the passwords of any URL that it quotes from the command line.
pub fn without_secrets(message: &str) -> String {
    let urls = URLS.get().into_iter().flatten();
    urls.fold(message.to_owned(), |text, (url, shown)| text.replace(url, shown))
}

fn print(line: &str) {
    let line = without_secrets(line);
    // With standard error closed there is nowhere left to complain.
    let _ = beside_bar(|| io::stderr().write_all(line.as_bytes()));
}

/// Runs `write` with the progress bar out of the way.
pub fn beside_bar<R>(write: impl FnOnce() -> R) -> R {
    let bar = BAR.lock().unwrap_or_else(PoisonError::into_inner).clone();
    match bar.filter(|bar| !bar.is_hidden()) {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

fn clear_bar() {
    if let Some(bar) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}

/// Counts frames, with a bar if standard error is a terminal.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    /// `total` is the number of frames to come, where that is known.
    pub fn start(total: Option<u64>) -> Self {
        Self::counting("frames", total)
    }

    /// Counts other things than frames.
    pub fn counting(things: &'static str, total: Option<u64>) -> Self {
        if QUIET.load(Ordering::Relaxed) {
            return Self::hidden();
        }
        let (bar, template) = match total {
            Some(total) => (ProgressBar::new(total), "{wide_bar} {pos}/{len} {msg}, {eta} left"),
            None => (ProgressBar::no_length(), "{spinner} {pos} {msg} in {elapsed}"),
        };
        bar.set_message(things);
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        *BAR.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.clone());
        Self { bar, started: Instant::now() }
    }

    /// Only counts: for when data goes to the same terminal.
    pub fn hidden() -> Self {
        Self { bar: ProgressBar::hidden(), started: Instant::now() }
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// Replaces the bar with the closing line: frames, backend, device and rate.
    pub fn finish(self, device: impl Display) {
        let (frames, seconds) = (self.bar.position(), self.started.elapsed().as_secs_f64());
        clear_bar();
        let (noun, rate) = (if frames == 1 { "frame" } else { "frames" }, frames as f64 / seconds);
        note(format!("{frames} {noun} in {seconds:.2} s on {device}: {rate:.1} frames a second"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        clear_bar();
    }
}
