//! The devices that were found or missed.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use macroblock::{DeviceStatus, Report};

use crate::arguments::{create, free, given};
use crate::engine::{builder, mb_backend, mb_engine, mb_engine_options};
use crate::status::{c_text, mb_status};

/// Every device that was found or missed, with reasons.
pub struct mb_report {
    devices: Vec<mb_device>,
    problems: Vec<mb_problem>,
    /// What their pointers point to.
    _texts: Vec<CString>,
}

/// Whether a device is used.
#[repr(u32)]
pub enum mb_device_status {
    /// It does the largest jobs.
    Chosen = 0,
    /// It opened and passed its test, but another device ranks higher.
    Usable = 1,
    /// The options rule it out, so it was not opened.
    Excluded = 2,
    /// It cannot be used.
    Failed = 3,
}

/// One device of a report. No string is NULL. Later releases may add fields.
#[repr(C)]
pub struct mb_device {
    /// What `device_index` takes. 0 is scalar and 1 is cpu; OpenCL's devices follow, and then wgpu's.
    index: i32,
    backend: mb_backend,
    name: *const c_char,
    /// "cpu", "discrete-gpu", "integrated-gpu", "software" or "other".
    device_type: *const c_char,
    /// The OpenCL platform or the graphics interface; empty for the host.
    platform: *const c_char,
    /// The driver's name and version; empty for the host.
    driver: *const c_char,
    /// The device's memory, or 0 if its driver does not say.
    memory_bytes: u64,
    /// Whether MB_SEARCH_HARDWARE runs on its Intel VME.
    hardware_search: bool,
    status: mb_device_status,
    /// If it has failed, a name that stays the same between releases, such as "no-permission".
    problem: *const c_char,
    /// Why it has that status.
    reason: *const c_char,
    /// What would get it used; empty for the chosen device.
    remedy: *const c_char,
}

/// Why a backend may have fewer devices than the machine does. Later releases may add fields.
#[repr(C)]
pub struct mb_problem {
    backend: mb_backend,
    /// A name that stays the same between releases, such as "driver-crash".
    problem: *const c_char,
    /// What is wrong.
    reason: *const c_char,
    /// What to do.
    remedy: *const c_char,
}

impl From<Report> for mb_report {
    fn from(report: Report) -> Self {
        let mut texts = Vec::new();
        let mut keep = |text: &str| {
            texts.push(c_text(text));
            texts[texts.len() - 1].as_ptr()
        };
        let devices = Vec::from_iter(report.devices.iter().map(|device| {
            let (status, problem) = match device.status {
                DeviceStatus::Chosen => (mb_device_status::Chosen, ""),
                DeviceStatus::Usable => (mb_device_status::Usable, ""),
                DeviceStatus::Failed(problem) => (mb_device_status::Failed, problem.name()),
                _ => (mb_device_status::Excluded, ""),
            };
            mb_device {
                index: device.index as i32,
                backend: mb_backend::of(device.info.backend),
                name: keep(&device.info.name),
                device_type: keep(device.info.device_type.name()),
                platform: keep(&device.platform),
                driver: keep(&device.info.driver),
                memory_bytes: device.limits.memory_bytes,
                hardware_search: device.hardware_search,
                status,
                problem: keep(problem),
                reason: keep(&device.reason),
                remedy: keep(&device.remedy),
            }
        }));
        let problems =
            Vec::from_iter(report.problems.iter().map(|(backend, problem)| mb_problem {
                backend: mb_backend::of(*backend),
                problem: keep(problem.kind.name()),
                reason: keep(&problem.reason),
                remedy: keep(&problem.remedy),
            }));
        Self { devices, problems, _texts: texts }
    }
}

/// Opens and tests each device that the engine may use, which can take seconds, and reports on all.
#[unsafe(no_mangle)]
pub extern "C" fn mb_engine_report(
    engine: Option<&mb_engine>,
    report: Option<&mut MaybeUninit<Option<Box<mb_report>>>>,
) -> mb_status {
    create(report, "report", || Ok(given(engine, "engine")?.0.report().into()))
}

/// What mb_engine_report would say of an engine with these options, even if none could be made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_report_new(
    options: *const mb_engine_options,
    report: Option<&mut MaybeUninit<Option<Box<mb_report>>>>,
) -> mb_status {
    // SAFETY: The header describes the options.
    create(report, "report", || Ok(unsafe { builder(options) }?.report().into()))
}

/// A device, counted from 0, or NULL after the last. It is lent until the report is freed.
#[unsafe(no_mangle)]
pub extern "C" fn mb_report_device(report: Option<&mb_report>, index: usize) -> Option<&mb_device> {
    report?.devices.get(index)
}

/// A problem, counted from 0, or NULL after the last. It is lent until the report is freed.
#[unsafe(no_mangle)]
pub extern "C" fn mb_report_problem(
    report: Option<&mb_report>,
    index: usize,
) -> Option<&mb_problem> {
    report?.problems.get(index)
}

/// Frees a report.
#[unsafe(no_mangle)]
pub extern "C" fn mb_report_free(report: Option<Box<mb_report>>) {
    free(report);
}
