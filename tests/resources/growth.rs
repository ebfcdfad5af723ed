//! Long streams, and sixteen threads on one engine, gain no memory and no handles.

use macroblock::{BackendKind, Engine};
use macroblock_testkit::{Usage, alone, skip};

use crate::workloads::{Clip, Streams};

/// Bytes, files, threads, and a driver's objects.
fn held(objects: usize) -> [usize; 4] {
    let Usage { heap, files, threads } = Usage::now();
    [heap, files, threads, objects]
}

/// Whether `work` comes to leave no more than it found. Pools fill at a pace that depends on timing,
/// so it has several tries. Each doubles all the work so far, which shows a list that grows rarely.
fn levels_off(
    first: usize,
    held: &dyn Fn() -> [usize; 4],
    mut work: impl FnMut(usize),
) -> Result<(), String> {
    let mut seen = Vec::with_capacity(8);
    for doublings in [0, 0, 1, 2, 3, 4, 5, 6] {
        work(first << doublings);
        let now = held();
        // A pool may still gain the odd object, but a leak would add one in every round.
        let slack = [0, 0, 0, (first << doublings) / 2];
        let has_room = |before: &[_; 4]| (0..4).all(|at| before[at] + slack[at] >= now[at]);
        if seen.last().is_some_and(has_room) {
            return Ok(());
        }
        seen.push(now);
    }
    Err(format!("bytes, files, threads and objects keep growing: {seen:?}"))
}

fn assert_steady(backend: BackendKind, frames: usize, held: &dyn Fn() -> [usize; 4]) {
    let engine = match Engine::builder().require(backend).threads(3).build() {
        Ok(engine) => engine,
        Err(error) => return skip(&error.to_string()),
    };
    let clip = Clip::new();
    let mut streams = Streams::open(&engine, &clip);
    levels_off(frames, held, |frames| streams.run(frames)).unwrap();
    levels_off(1, held, |rounds| clip.share(&engine, rounds)).unwrap();
}

#[test]
fn a_leak_would_show() {
    alone(|| {
        let (mut list, mut files) = (Vec::new(), Vec::new());
        assert!(
            levels_off(16, &|| held(0), |count| list.resize(list.len() + count, 0_u8)).is_err()
        );
        let objects = std::cell::Cell::new(0);
        let leak = |count| objects.set(objects.get() + count);
        assert!(levels_off(1, &|| held(objects.get()), leak).is_err());
        if cfg!(target_os = "linux") {
            files.reserve(8);
            assert!(levels_off(1, &|| held(0), |_| files.push(tempfile::tempfile())).is_err());
        }
    });
}

#[test]
fn scalar_is_steady() {
    alone(|| assert_steady(BackendKind::Scalar, 100, &|| held(0)));
}

#[test]
fn cpu_is_steady() {
    alone(|| assert_steady(BackendKind::Cpu, 1000, &|| held(0)));
}

#[cfg(feature = "wgpu")]
#[test]
fn wgpu_is_steady() {
    // wgpu's pools follow the deepest that its queue has been, so their bytes depend on timing.
    // `benches/endurance.rs` measures them.
    let handles = || [0, held(0)[1], held(0)[2], 0];
    alone(|| assert_steady(BackendKind::Wgpu, 68, &handles));
}

#[cfg(feature = "opencl")]
#[test]
#[allow(unsafe_code)]
fn opencl_is_steady() {
    use macroblock_testkit::Machine;

    let Some(folder) = Machine::around_this_process() else {
        if let Some(machine) = Machine::new(env!("CARGO_TARGET_TMPDIR")) {
            machine.driver("Alpha", &[]).run_test("growth::opencl_is_steady");
        }
        return;
    };
    // SAFETY: It is the test's own driver.
    let driver = unsafe { libloading::Library::new(folder.join("Alpha.so")) }.unwrap();
    // SAFETY: That is the function's type in `control.c`.
    let handles =
        unsafe { driver.get::<extern "C" fn() -> std::ffi::c_long>(b"test_driver_handles") };
    let handles = handles.unwrap();
    assert_steady(BackendKind::OpenCl, 68, &|| held(handles() as usize));
    assert_eq!(handles(), 0);
}
