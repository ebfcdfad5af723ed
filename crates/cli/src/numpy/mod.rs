//! NumPy's `.npy` arrays and `.npz` archives, streamed in constant memory.

mod read;
mod write;
mod zip;

pub use read::{ArrayReader, open};
pub use write::Archive;
