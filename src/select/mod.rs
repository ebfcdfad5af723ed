//! Which backend does a piece of work, and which takes over when it fails.

mod background;
mod choice;
mod crossover;
mod devices;
mod event;
mod rates;
mod report;
mod routing;
mod selector;
pub(crate) mod work;

pub use choice::DeviceChoice;
pub(crate) use choice::Rules;
pub(crate) use crossover::nanoseconds;
pub use event::Event;
pub(crate) use event::{Events, Listener};
pub use report::{DeviceReport, DeviceStatus, Report};
pub(crate) use selector::{Selector, missing};
pub(crate) use work::Work;
