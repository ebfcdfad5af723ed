//! Why a command stopped, and the exit status for it.

use std::error::Error as _;
use std::fmt::{self, Display};
use std::io;

use crate::console;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The work failed.
    Failed(String),
    /// The arguments are wrong, whatever the input holds.
    Usage(String),
    /// The frames changed size in mid-stream. What was made from the earlier ones is worth keeping.
    FormatChanged(String),
    /// The outputs are written, but pictures of the input were lost or damaged.
    Damaged(String),
    /// Whoever reads the output has had enough, which is no error.
    ClosedPipe,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    /// Puts `subject`, such as a file's name, in front of the message.
    pub fn about(mut self, subject: impl Display) -> Self {
        if let Self::Failed(text) | Self::Usage(text) | Self::FormatChanged(text) = &mut self {
            *text = format!("{subject}: {text}");
        }
        self
    }

    /// The exit status.
    pub fn status(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Failed(_) | Self::FormatChanged(_) => 1,
            Self::Usage(_) => 2,
            Self::Damaged(_) => 3,
        }
    }

    /// Prints the message, and returns the exit status.
    pub fn report(self) -> u8 {
        match &self {
            Self::Damaged(what) => console::warn(what),
            Self::ClosedPipe => {}
            _ => console::error(&self),
        }
        self.status()
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed(text) | Self::Usage(text) | Self::FormatChanged(text) => text,
            Self::Damaged(text) => text,
            Self::ClosedPipe => "the pipe was closed",
        })
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::new(error) }
    }
}

impl From<macroblock::Error> for Failure {
    fn from(error: macroblock::Error) -> Self {
        match error.source().and_then(|source| source.downcast_ref::<io::Error>()) {
            Some(source) if source.kind() == io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(error),
        }
    }
}

/// Names the file that an error is about.
pub trait About<T> {
    fn about(self, subject: impl Display) -> Outcome<T>;
}

impl<T, E: Into<Failure>> About<T> for Result<T, E> {
    fn about(self, subject: impl Display) -> Outcome<T> {
        self.map_err(|error| error.into().about(subject))
    }
}
