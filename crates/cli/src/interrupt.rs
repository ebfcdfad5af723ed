//! Stopping on an interrupt without leaving half-written files.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use macroblock::video::Output;

use crate::console;

/// A second Ctrl-C this soon is the same one: wrappers such as `timeout` pass it on twice.
const ECHO: Duration = Duration::from_millis(500);

/// Ctrl-C has come.
static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Something has come that ends the program.
static FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static ENDS_INPUT_ONLY: AtomicBool = AtomicBool::new(false);

/// What Ctrl-C sets.
pub fn stop_flag() -> Arc<AtomicBool> {
    Arc::clone(&STOP)
}

/// Makes the first Ctrl-C end only the input, which is how a recording is stopped.
pub fn end_input_only() {
    yield_if_pending();
    ENDS_INPUT_ONLY.store(true, Ordering::SeqCst);
}

/// Never returns once an interrupt has come that ends the program. It also stops ffmpeg or the
/// program that feeds a pipe, and the end of input that follows must not pass for the clip's end.
pub fn yield_if_pending() {
    let is_set = |flag: &AtomicBool| flag.load(Ordering::SeqCst);
    while is_set(&FATAL) || is_set(&STOP) && !is_set(&ENDS_INPUT_ONLY) {
        thread::park();
    }
}

/// Whether the Ctrl-C that has just come lets the outputs be finished.
fn lets_outputs_finish() -> bool {
    static FIRST: OnceLock<Instant> = OnceLock::new();
    let announce = || {
        // A pipe that nobody reads can hold up the console for ever.
        let note = "note: finishing the outputs; Ctrl-C again discards them";
        let _ = thread::Builder::new().spawn(move || console::note(note));
        Instant::now()
    };
    ENDS_INPUT_ONLY.load(Ordering::SeqCst) && FIRST.get_or_init(announce).elapsed() < ECHO
}

fn clean_up_and(exit: impl FnOnce()) {
    FATAL.store(true, Ordering::SeqCst);
    let message = match Output::discard_all() {
        0 => "interrupted",
        _ => "interrupted: the unfinished output was discarded",
    };
    let (said, wait) = mpsc::channel::<()>();
    let _ = thread::Builder::new().spawn(move || {
        console::error(message);
        drop(said);
    });
    let _ = wait.recv_timeout(Duration::from_secs(2));
    exit();
}

#[cfg(unix)]
pub fn watch() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::{flag, iterator::Signals, low_level};

    // Once this is caught, a limit on file size fails the write as a full disk does.
    let _ = flag::register(SIGXFSZ, Arc::default());
    let watched =
        Vec::from_iter([SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&s| !is_ignored(s)));
    let Ok(mut signals) = Signals::new(&watched) else { return };
    thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|&s| s != SIGINT || !lets_outputs_finish()) {
            // Dying of the signal itself tells a shell to stop its loop too.
            clean_up_and(|| drop(low_level::emulate_default_handler(signal)));
        }
    });
    for signal in watched {
        let _ = flag::register(signal, Arc::clone(if signal == SIGINT { &STOP } else { &FATAL }));
    }
}

/// Whether the parent, such as `nohup`, has asked for `signal` to be ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
pub fn watch() {
    let _ = ctrlc::set_handler(|| {
        STOP.store(true, Ordering::SeqCst);
        if !lets_outputs_finish() {
            clean_up_and(|| std::process::exit(130));
        }
    });
}

#[cfg(not(any(unix, windows)))]
pub fn watch() {}
