//! Stopping on an interrupt without leaving half-written files.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;
use std::{fs, thread};

use crate::console;

static PENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files that an interrupt removes. It waits for as long as the list is held.
pub fn unfinished_files() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Never returns once an interrupt has come. Ctrl-C also stops the program that feeds a pipe, and
/// the end of input that follows must not pass for the end of the clip.
pub fn yield_if_pending() {
    while PENDING.load(Ordering::SeqCst) {
        thread::park();
    }
}

fn clean_up_and(exit: impl FnOnce()) {
    let files = unfinished_files();
    for file in files.iter() {
        let _ = fs::remove_file(file);
    }
    let message = match files.is_empty() {
        true => "interrupted",
        false => "interrupted: the unfinished output was discarded",
    };
    // A pipe that nobody reads can hold up the console for ever.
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
        if let Some(signal) = signals.forever().next() {
            // Dying of the signal itself tells a shell to stop its loop too.
            clean_up_and(|| drop(low_level::emulate_default_handler(signal)));
        }
    });
    for signal in watched {
        let _ = flag::register(signal, Arc::clone(&PENDING));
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
        PENDING.store(true, Ordering::SeqCst);
        clean_up_and(|| std::process::exit(130));
    });
}

#[cfg(not(any(unix, windows)))]
pub fn watch() {}
