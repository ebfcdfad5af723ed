//! A child that needs no help from the program that the library is in.
//!
//! The library answers a probe as soon as it is loaded, before any `main`. So the child is the
//! program itself if the library is part of it, and else a shell that preloads the library's file.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, hint, process};

use macroblock::Isolation;

use super::probe::mb_answer_probe;

const SHELL: &str = "/bin/sh";
/// `$0` is the library. `LD_PRELOAD` is split at spaces and colons, so such a name is opened first.
const PRELOAD: &str = r#"case $0 in *[\ :]*) exec 3<"$0"; file=/proc/self/fd/3 ;; *) file=$0 ;; esac
MACROBLOCK_PRELOADED=1 LD_PRELOAD="$LD_PRELOAD $file" exec /bin/sh -c :"#;
/// What a preloaded library prints when it is asked nothing.
const GREETING: &str = "macroblock is loaded";

static HAS_LOADED: AtomicBool = AtomicBool::new(false);

/// The priority puts it before the program's own constructors.
///
/// cbindgen:ignore
#[used]
#[unsafe(link_section = ".init_array.00101")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    // SAFETY: The call has no conditions.
    let has_raised_rights = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    // Whoever starts such a program chooses its environment, and must not make it load drivers.
    if has_raised_rights {
        return;
    }
    HAS_LOADED.store(true, Ordering::Relaxed);
    let is_preloaded = env::var_os("MACROBLOCK_PRELOADED").is_some();
    if is_preloaded {
        // A linker that a driver starts must not become a probe too.
        // SAFETY: The shell has no other thread.
        unsafe { env::remove_var("LD_PRELOAD") };
    }
    mb_answer_probe();
    if is_preloaded {
        process::exit(writeln!(io::stdout(), "{GREETING}").is_err().into());
    }
}

/// The file that this code was loaded from.
fn own_file() -> Option<PathBuf> {
    // A linker takes from a static library only what is referred to.
    let address = *hint::black_box(&ON_LOAD) as usize;
    let maps = fs::read("/proc/self/maps").ok()?;
    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let range =
            str::from_utf8(line.split(|&byte| byte == b' ').next()?).ok()?.split_once('-')?;
        let [start, end] = <[_; 2]>::from(range).map(|text| usize::from_str_radix(text, 16).ok());
        let name = &line[line.iter().position(|&byte| byte == b'/')?..];
        (start?..end?).contains(&address).then(|| OsString::from_vec(name.to_vec()).into())
    })
}

/// Whether the shell loads the library with these arguments.
fn is_greeted(arguments: &[&OsStr]) -> bool {
    let mut shell = Command::new(SHELL);
    shell.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let Ok(mut child) = shell.spawn() else { return false };
    let output = child.stdout.take().and_then(|output| io::read_to_string(output).ok());
    // This fails in a program that ignores SIGCHLD.
    let _ = child.wait();
    output.is_some_and(|output| output.contains(GREETING))
}

pub(super) fn own_child(is_checked: bool) -> Result<Isolation, String> {
    static PRELOADS: OnceLock<bool> = OnceLock::new();
    let remedy = "set `probe_program`";
    if !HAS_LOADED.load(Ordering::Relaxed) {
        return Err(format!("the program has raised rights, or is still starting; {remedy}"));
    }
    let file = own_file().filter(|file| file.exists());
    let file = file.ok_or_else(|| format!("the library cannot find its own file; {remedy}"))?;
    if env::current_exe().is_ok_and(|program| program == file) {
        return Ok(Isolation::of_command(file, [""; 0]));
    }
    let arguments = ["-c".as_ref(), PRELOAD.as_ref(), file.as_os_str()];
    // Otherwise a child that cannot load the library would look like a driver's crash.
    if is_checked && !PRELOADS.get_or_init(|| is_greeted(&arguments)) {
        return Err(format!("{SHELL} cannot preload {}; {remedy}", file.display()));
    }
    Ok(Isolation::of_command(SHELL, arguments))
}
