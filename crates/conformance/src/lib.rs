//! The one list of cases that every macroblock backend must pass.
//!
//! The tests, `macroblock verify` and the first use of an operation on a GPU all run it, and so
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
mod denoise;
mod encoder;
mod entropy;
mod flow;
mod idct;
mod interpolate;
mod motion;
mod picture;
mod random;
mod reshape;
mod vme;

pub use case::{Case, Outcome, Tier};
use macroblock_core::{Backend, Error, ErrorKind, Result};

/// Every case, in a fixed order. A case makes its input only when it runs.
pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    idct::add_cases(&mut cases);
    motion::add_cases(&mut cases);
    vme::add_cases(&mut cases);
    compensation::add_cases(&mut cases);
    flow::add_cases(&mut cases);
    denoise::add_cases(&mut cases);
    interpolate::add_cases(&mut cases);
    picture::add_cases(&mut cases);
    entropy::add_cases(&mut cases);
    reshape::add_cases(&mut cases);
    cases
}

/// Runs the few [`Tier::SelfTest`] cases, which catch a driver that computes wrong answers.
///
/// # Errors
/// A case fails. The message names it, and says what differed or what the driver reported.
pub fn self_test(backend: &dyn Backend) -> Result<()> {
    check_all(backend, cases().iter().filter(|case| case.tier() == Tier::SelfTest))
}

/// Runs the part of [`self_test`] whose names have `operation` as their first word.
///
/// # Errors
/// As for [`self_test`]; or the operation has no such case.
#[doc(hidden)]
pub fn self_test_of(backend: &dyn Backend, operation: &str) -> Result<()> {
    let mut own = cases();
    own.retain(|case| {
        case.tier() == Tier::SelfTest && case.name().split(' ').next() == Some(operation)
    });
    if own.is_empty() {
        return Err(Error::invalid(format!("there is no known-answer test of {operation}")));
    }
    check_all(backend, own.iter())
}

fn check_all<'a>(backend: &dyn Backend, cases: impl Iterator<Item = &'a Case>) -> Result<()> {
    for case in cases {
        if let Err(error) = case.check(backend)
            && error.kind() != ErrorKind::Unsupported
        {
            return Err(error.context(case.name()));
        }
    }
    Ok(())
}
