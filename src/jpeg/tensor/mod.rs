//! Batches of pictures of any sizes and formats, as one array.

mod host;
mod inputs;
mod options;
mod resident;
mod slots;
mod values;

pub use host::Tensor;
pub use inputs::TensorInput;
pub use options::{TensorOptions, TensorValue};
pub use resident::DeviceTensor;
