//! What the tests and benchmarks of macroblock share: finding what they need, or saying why not.

mod driver;
mod figures;
mod jpeg;
mod scenes;
mod usage;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, io};

pub use driver::Machine;
pub use figures::record;
pub use jpeg::{USUAL_JPEG, benchmark_jpegs, benchmark_mjpeg, benchmark_photos, filter, flat_jpeg};
pub use scenes::landscape;
pub use usage::{Counting, Usage, alone, kilobytes};

/// Says that the running test is skipped, where the test harness does not hide it.
///
/// # Panics
/// `MACROBLOCK_NO_SKIP` is set, as it is in CI.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    assert!(env::var_os("MACROBLOCK_NO_SKIP").is_none(), "{test} may not be skipped: {reason}");
    let _ = writeln!(io::stderr(), "SKIPPED {test}: {reason}");
    figures::record_skip(reason);
}

/// Finds a program on the `PATH`, or reports a [`skip`].
pub fn program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let folders = env::var_os("PATH").unwrap_or_default();
    let found =
        env::split_paths(&folders).map(|folder| folder.join(&file)).find(|path| path.is_file());
    if found.is_none() {
        skip(&format!("{name} is not on the PATH"));
    }
    found
}

/// Finds Oclgrind's driver, or reports a [`skip`]. The `oclgrind` wrapper cannot reach a library
/// that is loaded at run time, but its driver can.
pub fn oclgrind_driver() -> Option<PathBuf> {
    let wrapper = program("oclgrind")?.canonicalize().ok()?;
    let prefix = wrapper.parent()?.parent()?;
    let folders = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64"];
    let files = folders.map(|folder| prefix.join(folder).join("liboclgrind-rt-icd.so"));
    let found = files.into_iter().find(|file| file.is_file());
    if found.is_none() {
        skip("Oclgrind has no ICD library");
    }
    found
}

/// Finds public test material, or reports a [`skip`]. The material is in the folder that
/// `MACROBLOCK_SHARED` names, or else in `shared` beside the checkout.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let path = env::var_os("MACROBLOCK_SHARED").map_or_else(beside, PathBuf::from).join(relative);
    if !path.exists() {
        skip(&format!("the public test material has no {relative}; see MACROBLOCK_SHARED"));
        return None;
    }
    Some(path)
}

/// The 1080p benchmark clip: the file that `MACROBLOCK_BENCH_CLIP` names, or else one that is made
/// in `scratch` from the [`shared`] clips.
pub fn benchmark_clip(scratch: &Path) -> Option<PathBuf> {
    if let Some(path) = env::var_os("MACROBLOCK_BENCH_CLIP") {
        return Some(path.into());
    }
    let (clip, partial) = (scratch.join("benchmark.y4m"), scratch.join("benchmark-partial.y4m"));
    if !clip.exists() {
        let mut make = std::process::Command::new(shared("clips/make-1080p")?);
        make.arg(&partial).arg("65").status().ok().filter(|status| status.success())?;
        std::fs::rename(partial, &clip).ok()?;
    }
    Some(clip)
}
