//! Keeps a forked process away from the drivers that its parent had loaded.

use std::process;
use std::sync::atomic::{AtomicU32, Ordering};

use macroblock_core::discovery::{Problem, ProblemKind};

/// The process that loaded the first driver, or 0.
static LOADER: AtomicU32 = AtomicU32::new(0);

/// Whether this process was forked from one that had loaded GPU drivers through macroblock.
///
/// A driver's threads do not survive `fork`, so it would hang or crash here. A new
/// [`Engine`](crate::Engine) therefore finds no GPU in such a process, and says why.
///
/// An engine's own threads do not survive either. After any `fork`, make a new engine, and
/// [`forget`](std::mem::forget) the old one and all that was opened on it.
pub fn has_inherited_drivers() -> bool {
    let loader = LOADER.load(Ordering::SeqCst);
    loader != 0 && loader != process::id()
}

/// Must come before any call into a driver.
pub(super) fn claim_drivers() -> Result<(), Problem> {
    if has_inherited_drivers() {
        let reason = "this process was forked from one that had loaded the GPU drivers";
        let remedy = "start it without fork (`spawn` in Python), or fork before a GPU is used";
        return Err(Problem::new(ProblemKind::DriverError, reason, remedy));
    }
    if cfg!(unix) {
        LOADER.store(process::id(), Ordering::SeqCst);
    }
    Ok(())
}
