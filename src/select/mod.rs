//! Which backend does a piece of work, and which takes over when it fails.

mod choice;
mod crossover;
mod devices;
mod event;
mod report;
mod selector;
pub(crate) mod work;

pub use choice::DeviceChoice;
pub(crate) use choice::Rules;
pub use event::Event;
pub(crate) use event::{Events, Listener};
pub use report::{DeviceReport, DeviceStatus, Report};
pub(crate) use selector::{Selector, missing};
pub(crate) use work::Work;
