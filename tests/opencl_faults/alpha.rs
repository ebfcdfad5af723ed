//! The controls of the test driver.

#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_long};

use libloading::Library;
use macroblock_testkit::Machine;

pub const OUT_OF_RESOURCES: c_long = -5;
const ALLOCATION_FAILURE: c_long = -4;

/// The controls of the driver called `Alpha`.
pub struct Alpha(Library);

impl Alpha {
    /// Gives the controls in a process on a machine with these drivers. Outside one, runs the
    /// test called `test` in one and gives nothing.
    pub fn on_machine(test: &str, drivers: &[(&str, &[&str])]) -> Option<Self> {
        if let Some(folder) = Machine::around_this_process() {
            // SAFETY: It is the test's own driver.
            return Some(Self(unsafe { Library::new(folder.join("Alpha.so")) }.unwrap()));
        }
        let machine = Machine::new(env!("CARGO_TARGET_TMPDIR"))?;
        drivers.iter().for_each(|(name, switches)| _ = machine.driver(name, switches));
        machine.run_test(test);
        None
    }

    fn get<T>(&self, name: &str) -> T {
        // SAFETY: Each caller names the type that the function in `control.c` returns.
        unsafe { self.0.get::<extern "C" fn() -> T>(name.as_bytes()).unwrap()() }
    }

    /// Fails one call with `code`, or loses the device at a launch. Both count from 1, from now.
    pub fn plan(&self, call: c_long, code: c_long, launch: c_long) {
        type Plan = extern "C" fn(c_long, c_long, c_long);
        // SAFETY: That is its type in `control.c`.
        unsafe { self.0.get::<Plan>(b"test_driver_plan").unwrap()(call, code, launch) }
    }

    pub fn handles(&self) -> c_long {
        self.get("test_driver_handles")
    }

    pub fn launches(&self) -> c_long {
        self.get("test_driver_launches")
    }

    pub fn failed_call(&self) -> Option<String> {
        let name: *const c_char = self.get("test_driver_failed_call");
        // SAFETY: It is null or a string literal.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_str().unwrap().to_owned())
    }

    /// Runs `work` once for each of its calls, with that call failing. Gives the calls' names.
    pub fn fail_each_call(&self, mut work: impl FnMut(&dyn Fn())) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for call in 1.. {
            self.plan(0, 0, 0);
            work(&|| self.plan(call, [OUT_OF_RESOURCES, ALLOCATION_FAILURE][call as usize % 2], 0));
            let Some(name) = self.failed_call() else { break };
            assert_eq!(self.handles(), 0, "leaked when call {call}, {name}, failed");
            names.insert(name);
        }
        names
    }
}
