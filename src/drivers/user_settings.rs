//! What the user's environment says about drivers.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use super::Isolation;
use crate::EngineBuilder;

impl EngineBuilder {
    /// Treats drivers as the command line does: [isolates](Self::isolate) them if there is a way,
    /// keeps the [cache](Self::cache) in the user's cache folder, and follows the variables
    /// `MACROBLOCK_DRIVER_SECONDS` and `MACROBLOCK_WAIT_FOR_GPU`.
    #[must_use]
    pub fn user_settings(self, isolation: Option<Isolation>) -> Self {
        let seconds = env::var("MACROBLOCK_DRIVER_SECONDS").ok().and_then(|text| text.parse().ok());
        let deadline = seconds.filter(|&seconds| seconds > 0).map(Duration::from_secs);
        let isolation = isolation.map(|it| deadline.into_iter().fold(it, Isolation::with_deadline));
        let builder = isolation.into_iter().fold(self, Self::isolate);
        let builder = cache_folder().into_iter().fold(builder, Self::cache);
        let waits = env::var_os("MACROBLOCK_WAIT_FOR_GPU").is_some_and(|value| value == "1");
        if waits { builder.wait_for_gpu() } else { builder }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Ours in the user's cache folder, if the user has one.
fn cache_folder() -> Option<PathBuf> {
    let usual = || match env::consts::OS {
        "windows" => variable("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Caches")),
        _ => Some(env::home_dir()?.join(".cache")),
    };
    let chosen = variable("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
    Some(chosen.or_else(usual).filter(|folder| folder.is_absolute())?.join("macroblock"))
}
