//! Remembers which probes and tests passed, for as long as nothing that they depended on changes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

use macroblock_core::{BackendKind, DeviceInfo, Result};
use macroblock_gpu::Cache;

use super::backends;
use super::probe::{Answer, Question};

/// Drivers are configured by variables of any name, but not by these, which shells keep changing.
const BOOKKEEPING: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// A verdict is a fingerprint, and then the files that went into it, one a line.
pub(super) struct Verdicts<'a>(Option<&'a Cache>);

impl<'a> Verdicts<'a> {
    pub(super) fn new(cache: Option<&'a Cache>) -> Self {
        Self(cache)
    }

    fn load(&self, question: &Question) -> Option<String> {
        String::from_utf8(self.0?.load(question)?).ok()
    }

    pub(super) fn is_good(&self, question: &Question) -> bool {
        self.load(question).is_some_and(|verdict| {
            let mut lines = verdict.lines();
            lines.next().is_some_and(|stored| stored == fingerprint(question.backend, lines))
        })
    }

    pub(super) fn remember(&self, question: &Question, answer: &Answer) {
        // A device's question names its driver's version. A listing has only the files.
        let identified = question.device.is_some() || !answer.files.is_empty();
        if let Some(cache) = self.0.filter(|_| answer.passed && identified) {
            let files = || answer.files.iter().filter_map(|file| file.to_str());
            let start = fingerprint(question.backend, files());
            cache.store(question, files().fold(start, |all, file| all + "\n" + file).as_bytes());
        }
    }

    /// Runs the `test` of an operation on a device, unless it has passed before.
    pub(super) fn test_once(
        &self,
        device: &DeviceInfo,
        operation: &str,
        test: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(cache) = self.0 else { return test() };
        // The version counts where the kernels are in a library, and not in the program's own file.
        let key = (device, operation, env!("CARGO_PKG_VERSION"));
        let verdict = fingerprint(device.backend, std::iter::empty()).into_bytes();
        if cache.load(&key).as_ref() != Some(&verdict) {
            test()?;
            cache.store(&key, &verdict);
        }
        Ok(())
    }

    /// Takes a verdict out of the cache.
    pub(super) fn withdraw(&self, question: &Question) -> Option<String> {
        let verdict = self.load(question)?;
        self.0?.remove(question);
        Some(verdict)
    }

    pub(super) fn restore(&self, question: &Question, verdict: &str) {
        self.0.inspect(|cache| cache.store(question, verdict.as_bytes()));
    }
}

fn fingerprint<'a>(backend: BackendKind, files: impl Iterator<Item = &'a str>) -> String {
    let mut hasher = DefaultHasher::new();
    let mut stamp = |file: &Path| {
        fs::metadata(file).ok().map(|file| (file.len(), file.modified().ok())).hash(&mut hasher);
    };
    files.for_each(|file| stamp(file.as_ref()));
    // The program holds the kernels' source, and the linker's cache changes with any library.
    stamp(&env::current_exe().unwrap_or_default());
    stamp("/etc/ld.so.cache".as_ref());
    let is_bookkeeping = |name: &OsString| BOOKKEEPING.iter().any(|known| name == known);
    let mut variables: BTreeMap<_, _> =
        env::vars_os().filter(|(name, _)| !is_bookkeeping(name)).collect();
    variables.extend(backends::loader_list());
    // Kernel modules and the hardware itself change between boots.
    let boot = fs::read("/proc/sys/kernel/random/boot_id").ok();
    (variables, boot, backends::driver_names(backend)).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
