//! Making and naming the errors of inputs and outputs.

use crate::{Error, ErrorKind};

pub(super) fn invalid_data(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

/// Whether `error` is the fault of one picture, so that the next may be read.
pub(super) fn loses_one_picture(error: &Error) -> bool {
    use ErrorKind::{InvalidData, LimitExceeded, Unsupported};
    matches!(error.kind(), InvalidData | Unsupported | LimitExceeded)
}

/// Names the file that an error is about.
pub(super) trait About<T> {
    fn about(self, subject: impl std::fmt::Display) -> crate::Result<T>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    fn about(self, subject: impl std::fmt::Display) -> crate::Result<T> {
        self.map_err(|error| error.into().context(subject))
    }
}
