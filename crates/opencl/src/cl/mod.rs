//! Owned OpenCL objects. Every call into the driver is made from this module.
//!
//! The calls go to cl3's function table rather than to its wrappers, which make an event for each
//! command and allocate whatever size a driver reports.

#![allow(unsafe_code)]

#[macro_use]
mod call;
mod driver;
mod environment;
mod foreign;
mod handle;
mod intel;
mod memory;
mod platform;
mod program;
mod queue;

pub(crate) use cl3::ext as sys;

pub(crate) use call::{bypass_loader, loader_failure, log_failure};
pub(crate) use driver::Driver;
pub(crate) use environment::keeping_driver_list;
pub use foreign::{SharedBuffer, SharedQueue};
pub(crate) use intel::{Accelerator, Image};
pub(crate) use memory::{Buffer, Layout, Pinned};
pub(crate) use platform::{Context, DeviceId, Platform};
pub(crate) use program::{Argument, Kernel, Program};
pub(crate) use queue::{Event, Queue};
