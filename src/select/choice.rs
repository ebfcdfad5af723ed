//! Naming devices, to prefer, require or exclude them.

use std::fmt;

use macroblock_core::BackendKind;

/// Some of the devices. A [`BackendKind`], a `usize` and a string each convert to one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// Every device of a backend.
    Backend(BackendKind),
    /// The device that has this [index](crate::DeviceReport::index) in the report.
    Index(usize),
    /// Every device whose backend, name or driver contains this text, in either case.
    Name(String),
}

impl From<BackendKind> for DeviceChoice {
    fn from(backend: BackendKind) -> Self {
        Self::Backend(backend)
    }
}

impl From<usize> for DeviceChoice {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for DeviceChoice {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for DeviceChoice {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Backend(backend) => write!(f, "the {backend} backend"),
            Self::Index(index) => write!(f, "device {index}"),
            Self::Name(name) => write!(f, "a device named like \"{name}\""),
        }
    }
}

/// What the caller has said about devices.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    /// A device must match all of these.
    pub(crate) required: Vec<DeviceChoice>,
    /// Devices that match come first, in this order.
    pub(crate) preferred: Vec<DeviceChoice>,
    pub(crate) excluded: Vec<DeviceChoice>,
    /// Whether work waits for a GPU to start, rather than begin on the host.
    pub(crate) waits_for_gpu: bool,
}

/// Whether `text` contains `part`, ignoring the case of ASCII letters.
pub(super) fn mentions(text: &str, part: &str) -> bool {
    let same = |window: &[u8]| window.eq_ignore_ascii_case(part.as_bytes());
    part.is_empty() || text.as_bytes().windows(part.len()).any(same)
}
