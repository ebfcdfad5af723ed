//! Long streams, and sixteen threads on one engine, gain no memory and no handles.

use std::cell::Cell;

use macroblock::{BackendKind, Engine};
use macroblock_testkit::{Usage, alone, skip};

use crate::workloads::{Clip, Streams, THREADS};

/// Bytes, files, threads, and a driver's objects.
fn held(objects: usize) -> [usize; 4] {
    let Usage { heap, files, threads } = Usage::now();
    [heap, files, threads, objects]
}

type Held<'a> = &'a dyn Fn() -> [usize; 4];

/// Does each of `amounts` of `work`, until `rests` tries in a row have left no more than they found.
fn comes_to_rest(
    amounts: &[usize],
    rests: usize,
    held: Held<'_>,
    mut work: impl FnMut(usize),
) -> Result<(), String> {
    let (mut seen, mut rested) = (Vec::with_capacity(amounts.len()), 0);
    for &amount in amounts {
        work(amount);
        let now = held();
        // A driver's events come and go, but a leak would add an object for each piece of work.
        let slack = [0, 0, 0, amount / 2];
        let has_room = |before: &[_; 4]| (0..4).all(|at| before[at] + slack[at] >= now[at]);
        rested = if seen.last().is_some_and(has_room) { rested + 1 } else { 0 };
        if rested == rests {
            return Ok(());
        }
        seen.push(now);
    }
    Err(format!("bytes, files, threads and objects keep growing: {seen:?}"))
}

/// For work that does not depend on timing. Each try doubles all the work so far, which shows even
/// a list that grows rarely.
fn levels_off(first: usize, held: Held<'_>, work: impl FnMut(usize)) -> Result<(), String> {
    comes_to_rest(&[0, 0, 1, 2, 3, 4, 5, 6].map(|doublings| first << doublings), 1, held, work)
}

/// For work on several threads. A pool gains whenever more of them overlap than ever before, which
/// stays likely in tries that double, but soon becomes rare in equal ones. A leak gains in all.
fn seldom_gains(amount: usize, held: Held<'_>, work: impl FnMut(usize)) -> Result<(), String> {
    comes_to_rest(&[amount; 100], 3, held, work)
}

fn assert_steady(backend: BackendKind, frames: usize, held: Held<'_>) {
    let open = |threads| Engine::builder().require(backend).threads(threads).build();
    let (engine, clip) = match open(1) {
        Ok(engine) => (engine, Clip::new()),
        Err(error) => return skip(&error.to_string()),
    };
    let mut streams = Streams::open(&engine, &clip);
    // Frame by frame, so that the pace of a device does not decide how many are in flight.
    levels_off(frames, held, |frames| (0..frames).for_each(|_| streams.run(1))).unwrap();
    levels_off(16, held, |visits| (0..visits).for_each(|time| clip.visit(&engine, time, 1)))
        .unwrap();

    let engine = open(3).unwrap();
    let mut streams = Streams::open(&engine, &clip);
    seldom_gains(frames, held, |frames| streams.run(frames)).unwrap();
    seldom_gains(THREADS, held, |_| clip.share(&engine, 1)).unwrap();
}

/// What each of the two checks says of `work`, which may add to a count of objects.
fn verdicts(mut work: impl FnMut(usize, &Cell<usize>)) -> [bool; 2] {
    let objects = Cell::new(0);
    let (held, mut work) = (|| held(objects.get()), |amount| work(amount, &objects));
    [levels_off(16, &held, &mut work).is_ok(), seldom_gains(16, &held, &mut work).is_ok()]
}

#[test]
fn a_leak_would_show() {
    alone(|| {
        assert_eq!(verdicts(|_, _| ()), [true; 2]);
        assert_eq!(verdicts(|_, _| _ = Box::leak(Box::new(0_u8))), [false; 2]);
        assert_eq!(verdicts(|amount, objects| objects.set(objects.get() + amount)), [false; 2]);
        let (mut list, mut files) = (Vec::new(), Vec::with_capacity(128));
        assert!(!verdicts(|amount, _| list.resize(list.len() + amount, 0_u8))[0]);
        if cfg!(target_os = "linux") {
            assert_eq!(verdicts(|_, _| files.push(tempfile::tempfile())), [false; 2]);
        }
    });
}

#[test]
fn a_pool_that_fills_slowly_is_no_leak() {
    let tries = Cell::new(0);
    // It gains in every third try, as seldom as can still delay the verdict, for each thread.
    let pool = || [(tries.get() / 3).min(THREADS), 0, 0, 0];
    assert_eq!(seldom_gains(1, &pool, |_| tries.set(tries.get() + 1)), Ok(()));
    assert!(tries.get() > 3 * THREADS);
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
