//! Platforms, devices and contexts.

use std::ffi::c_void;
use std::ptr;

use macroblock_core::Result;

use super::call::{absent, check, library, made, number, text};
use super::handle::{Handle, Kind};
use super::sys;

/// More platforms, or devices of a platform, than this are ignored.
const MAX_LISTED: usize = 64;

/// A platform. It lives as long as the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Platform(pub(super) *mut c_void);

/// A device of a platform. It lives as long as the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceId(pub(super) *mut c_void);

// SAFETY: These only name objects of the driver, whose queries are thread-safe.
unsafe impl Send for Platform {}
// SAFETY: As above.
unsafe impl Sync for Platform {}
// SAFETY: As above.
unsafe impl Send for DeviceId {}
// SAFETY: As above.
unsafe impl Sync for DeviceId {}

/// Runs a call that lists objects, for which the status `none` means an empty list.
pub(super) fn list(
    call: &str,
    none: i32,
    ask: impl FnOnce(u32, *mut *mut c_void, *mut u32) -> Result<i32>,
) -> Result<impl Iterator<Item = *mut c_void>> {
    let (mut objects, mut count) = ([ptr::null_mut(); MAX_LISTED], 0);
    match ask(MAX_LISTED as u32, objects.as_mut_ptr(), &raw mut count)? {
        code if code == none => count = 0,
        code => check(call, code)?,
    }
    Ok(objects.into_iter().take(count as usize).filter(|object| !object.is_null()))
}

impl Platform {
    /// The platforms that the system's loader finds. The first call is not thread-safe in every
    /// driver, so only discovery makes it.
    pub(crate) fn all() -> Result<Vec<Self>> {
        const CALL: &str = "clGetPlatformIDs";
        let found = list(CALL, sys::CL_PLATFORM_NOT_FOUND_KHR, |room, ids, count| {
            library(CALL)?.clGetPlatformIDs(room, ids, count).ok_or_else(|| absent(CALL))
        })?;
        Ok(found.map(Self).collect())
    }

    pub(crate) fn text(self, name: u32) -> Result<String> {
        // SAFETY: The platform came from the driver.
        unsafe { query!(clGetPlatformInfo(self.0, name)) }.map(text)
    }

    pub(crate) fn devices(self) -> Result<Vec<DeviceId>> {
        let found = list("clGetDeviceIDs", sys::CL_DEVICE_NOT_FOUND, |room, ids, count| {
            // SAFETY: The platform came from the driver, and `ids` has room for `room` entries.
            unsafe { call!(clGetDeviceIDs(self.0, sys::CL_DEVICE_TYPE_ALL, room, ids, count)) }
        })?;
        Ok(found.map(DeviceId).collect())
    }
}

impl DeviceId {
    fn answer(self, name: u32) -> Result<Vec<u8>> {
        // SAFETY: The device came from the driver.
        unsafe { query!(clGetDeviceInfo(self.0, name)) }
    }

    pub(crate) fn text(self, name: u32) -> Result<String> {
        self.answer(name).map(text)
    }

    pub(crate) fn number(self, name: u32) -> Result<u64> {
        self.answer(name).map(number)
    }

    pub(crate) fn platform(self) -> Result<Platform> {
        let mut platform = ptr::null_mut::<c_void>();
        // SAFETY: The device came from the driver.
        unsafe { query_into!(&mut platform, clGetDeviceInfo(self.0, sys::CL_DEVICE_PLATFORM)) }?;
        made("clGetDeviceInfo", platform, sys::CL_SUCCESS).map(Platform)
    }
}

/// A context, and the one device of it that is used.
#[derive(Debug)]
pub(crate) struct Context {
    pub(super) handle: Handle,
    pub(crate) device: DeviceId,
}

impl Context {
    pub(crate) fn new(device: DeviceId) -> Result<Self> {
        let properties = [sys::CL_CONTEXT_PLATFORM, device.platform()?.0 as _, 0];
        // SAFETY: The properties end in zero, there is one device, and the result is ours.
        let handle = unsafe {
            let (properties, none) = (properties.as_ptr(), ptr::null_mut());
            adopt!(Context, clCreateContext(properties, 1, &raw const device.0, None, none), of device.0)
        }?;
        Ok(Self { handle, device })
    }
}
