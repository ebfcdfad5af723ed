//! A case, and how its result is judged.

use std::fmt;
use std::sync::OnceLock;

use macroblock_core::discovery::{Problem, ProblemKind};
use macroblock_core::{Backend, Error, ErrorKind, Result};
use macroblock_scalar::Scalar;

/// How much a case costs. Tiers are ordered, the cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tier {
    /// Quick enough to run before the first use of an operation on a device.
    SelfTest,
    /// Small enough for a simulator such as Oclgrind.
    Tiny,
    /// Most cases.
    Standard,
    /// 8K frames: seconds and hundreds of megabytes each.
    Large,
}

/// What became of a case on one backend.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Outcome {
    /// The result was right.
    Passed,
    /// The backend says that it does not implement this.
    Unsupported(String),
    /// The result was wrong, or the backend reported an error.
    Failed(String),
}

type Job = Box<dyn Fn(&dyn Backend) -> Result<Vec<u8>> + Send + Sync>;

/// One input and what is expected of it.
pub struct Case {
    name: String,
    tier: Tier,
    job: Job,
    /// What `scalar` gives, kept for the next backend.
    expected: OnceLock<Result<Vec<u8>>>,
}

impl Case {
    /// A case whose bytes must be those that `job` gets from `scalar`.
    pub(crate) fn same_as_scalar(
        name: impl Into<String>,
        tier: Tier,
        job: impl Fn(&dyn Backend) -> Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), tier, job: Box::new(job), expected: OnceLock::new() }
    }

    /// A case that judges the result itself, and fails with an error.
    pub(crate) fn checked(
        name: impl Into<String>,
        tier: Tier,
        check: impl Fn(&dyn Backend) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let job = Box::new(move |backend: &dyn Backend| check(backend).map(|()| Vec::new()));
        Self { name: name.into(), tier, job, expected: OnceLock::from(Ok(Vec::new())) }
    }

    /// A name that no other case has. Its first word is the operation.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How much the case costs.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Runs the case.
    pub fn run(&self, backend: &dyn Backend) -> Outcome {
        match self.check(backend) {
            Ok(()) => Outcome::Passed,
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                Outcome::Unsupported(error.to_string())
            }
            Err(error) => Outcome::Failed(error.to_string()),
        }
    }

    /// Runs the case, and keeps a backend's error whole.
    pub(crate) fn check(&self, backend: &dyn Backend) -> Result<()> {
        let found = (self.job)(backend)?;
        match self.expected.get_or_init(|| (self.job)(&Scalar::default())) {
            Ok(expected) if found == *expected => Ok(()),
            Ok(expected) => Err(wrong(describe_difference(&found, expected))),
            Err(error) => Err(wrong(format!("the scalar backend failed: {error}"))),
        }
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Case({})", self.name)
    }
}

fn describe_difference(found: &[u8], expected: &[u8]) -> String {
    let wrong = || (0..found.len().min(expected.len())).filter(|&at| found[at] != expected[at]);
    match wrong().next() {
        Some(first) => format!(
            "{} of {} bytes differ from the scalar backend's; byte {first} is {}, not {}",
            wrong().count(),
            expected.len(),
            found[first],
            expected[first]
        ),
        None => format!("there are {} bytes, not {}", found.len(), expected.len()),
    }
}

/// The error that makes a case [`Outcome::Unsupported`].
pub(crate) fn unsupported(operation: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("the backend has no {operation}"))
}

/// The error that makes a case [`Outcome::Failed`].
pub(crate) fn wrong(message: impl Into<String>) -> Error {
    let remedy = "update the driver, and report what `macroblock verify` prints";
    Problem::new(ProblemKind::SelfTestFailed, message, remedy).into_error(ErrorKind::Device)
}
