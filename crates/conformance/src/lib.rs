//! The one list of cases that every macroblock backend must pass.
//!
//! The tests, `macroblock verify` and the self-test of a newly opened device all run it, and so
//! can a backend written elsewhere. Most cases compare bytes with the `scalar` backend. A release
//! may add, rename and remove cases.
//!
//! ```
//! # use macroblock_conformance::{Outcome, Tier, cases};
//! # let backend = macroblock_scalar::Scalar::default();
//! for case in cases().iter().filter(|case| case.tier() <= Tier::Tiny) {
//!     assert!(!matches!(case.run(&backend), Outcome::Failed(_)), "{}", case.name());
//! }
//! ```

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations, clippy::missing_errors_doc)]

mod case;
mod compensation;
mod content;
mod encoder;
mod entropy;
mod idct;
mod motion;
mod picture;
mod random;
mod vme;

pub use case::{Case, Outcome, Tier};
use macroblock_core::{Backend, ErrorKind, Result};

/// Every case, in a fixed order. A case makes its input only when it runs.
pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    idct::add_cases(&mut cases);
    motion::add_cases(&mut cases);
    vme::add_cases(&mut cases);
    compensation::add_cases(&mut cases);
    picture::add_cases(&mut cases);
    entropy::add_cases(&mut cases);
    cases
}

/// Runs the few [`Tier::SelfTest`] cases, which catch a driver that computes wrong answers.
///
/// # Errors
/// A case fails. The message names it, and says what differed or what the driver reported.
pub fn self_test(backend: &dyn Backend) -> Result<()> {
    for case in cases().iter().filter(|case| case.tier() == Tier::SelfTest) {
        if let Err(error) = case.check(backend)
            && error.kind() != ErrorKind::Unsupported
        {
            return Err(error.context(case.name()));
        }
    }
    Ok(())
}
