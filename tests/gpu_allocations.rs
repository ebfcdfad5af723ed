//! A warm stream on a GPU makes no buffer, and no allocation of its own on the host.
//!
//! wgpu allocates for each submission, so allocations are told apart by who asked for them.

#![cfg(all(feature = "jpeg", any(feature = "opencl", feature = "wgpu")))]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::backtrace::Backtrace;
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use macroblock::jpeg::{DecodeOptions, Entropy, JpegStreamOptions, Output};
use macroblock::{BackendKind, Engine, MotionOptions, PlaneBuf, Result, StreamOptions};
use macroblock_testkit::flat_jpeg;

/// In one try: twice round a stream's ring.
const FRAMES: usize = 8;
const DELAY: usize = 2;

static WATCHING: AtomicBool = AtomicBool::new(false);
static SEEN: Mutex<Vec<Backtrace>> = Mutex::new(Vec::new());
thread_local!(static NOTING: Cell<bool> = const { Cell::new(false) });

struct Watcher;

#[global_allocator]
static WATCHER: Watcher = Watcher;

// SAFETY: The system's allocator does the work. Growing goes through `alloc` too.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // A panic holds the lock that taking a call stack needs.
        if WATCHING.load(Ordering::Relaxed) && !std::thread::panicking() && !NOTING.replace(true) {
            let trace = Backtrace::force_capture();
            SEEN.lock().unwrap().push(trace);
            NOTING.set(false);
        }
        // SAFETY: The caller vouches for the layout.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: It came from `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The call stack of each allocation that `work` makes, on any thread.
fn allocations(work: impl FnOnce()) -> Vec<String> {
    WATCHING.store(true, Ordering::SeqCst);
    work();
    WATCHING.store(false, Ordering::SeqCst);
    std::mem::take(&mut *SEEN.lock().unwrap()).iter().map(Backtrace::to_string).collect()
}

type Step = Box<dyn FnMut(usize) -> Result<()>>;

/// Each kind of stream, as a function that pushes and pulls one frame.
fn streams(engine: &Engine) -> Result<Vec<(&'static str, Step)>> {
    let frame = PlaneBuf::from_fn(48, 32, |x, y| (x * y) as u8)?;
    let (format, pacing) = (frame.as_plane().format()?, StreamOptions::new().with_delay(DELAY));
    let motion = || engine.motion_stream(format, &MotionOptions::new(), &pacing);
    let on_device = DecodeOptions::new().with_entropy(Entropy::Device);
    // They differ in length.
    let files = || [128, 3, 120].map(|level| flat_jpeg(48, 32, level));
    let jpeg = |options: &DecodeOptions| -> Result<Step> {
        let pacing = JpegStreamOptions::new().with_delay(DELAY);
        let (mut stream, files) = (engine.jpeg_stream(options, &pacing)?, files());
        Ok(Box::new(move |time| stream.push(&files[time % 3]).and(stream.drain().map(drop))))
    };
    let mut all = vec![
        ("JPEG", jpeg(&on_device)?),
        ("JPEG to planes", jpeg(&on_device.clone().with_output(Output::Planes))?),
        ("JPEG from coefficients", jpeg(&DecodeOptions::new().with_entropy(Entropy::Host))?),
    ];
    let (mut plain, mut compressed, files) = (motion()?, motion()?, files());
    let search = move |_| plain.push(&frame.as_plane()).and(plain.pull().map(drop));
    let both = move |time: usize| {
        compressed.push_jpeg(&files[time % 3], &on_device).and(compressed.pull().map(drop))
    };
    all.extend([("motion", Box::new(search) as Step), ("JPEG to motion", Box::new(both))]);
    Ok(all)
}

fn feed(step: &mut Step) {
    static TIME: AtomicUsize = AtomicUsize::new(0);
    (0..FRAMES).try_for_each(|_| step(TIME.fetch_add(1, Ordering::Relaxed))).unwrap();
}

#[cfg(feature = "opencl")]
#[test]
fn opencl_streams_allocate_nothing_once_warm() {
    use macroblock_testkit::Machine;

    let Some(folder) = Machine::around_this_process() else {
        let Some(machine) = Machine::new(env!("CARGO_TARGET_TMPDIR")) else { return };
        let test = "opencl_streams_allocate_nothing_once_warm";
        return machine.driver("Alpha", &["buffers=logged"]).run_test(test);
    };
    let log = || std::fs::read_to_string(folder.join("Alpha.so.log")).unwrap();
    let buffers = || log().lines().filter(|line| *line == "buffer").count();
    for index in 0.. {
        // The streams of one engine would take over each other's buffers.
        let engine = Engine::builder().require(BackendKind::OpenCl).threads(1).build().unwrap();
        let Some((name, mut step)) = streams(&engine).unwrap().into_iter().nth(index) else {
            break;
        };
        let cold = buffers();
        (0..3).for_each(|_| feed(&mut step));
        let warm = buffers();
        let found = allocations(|| feed(&mut step));
        assert!(found.is_empty(), "{name} allocates {} times:\n{}", found.len(), found[0]);
        assert!(cold < warm && warm == buffers(), "{name}: {cold}, {warm}, {}", buffers());
    }
}

#[cfg(feature = "wgpu")]
fn makes_buffer(stack: &str) -> bool {
    stack.contains("Device::create_buffer\n")
}

/// Whether our code allocated, or made a buffer.
#[cfg(feature = "wgpu")]
fn is_ours(stack: &&String) -> bool {
    let names = stack.lines().filter_map(|line| Some(line.split_once(": ")?.1));
    let mut names = names.map(|name| name.trim_start_matches('<'));
    let caller = names.find(|name| name.starts_with("macroblock") || name.starts_with("wgpu"));
    let is_library = |name: &str| name.starts_with("macroblock") && !name.contains("testkit");
    caller.is_some_and(is_library) || makes_buffer(stack)
}

#[cfg(feature = "wgpu")]
#[test]
fn wgpu_streams_allocate_only_inside_wgpu_once_warm() {
    macroblock_testkit::alone(|| {
        // wgpu would take call stacks of its own, and allocate while it holds their lock.
        // SAFETY: The test is alone in its process, and has started nothing.
        unsafe { std::env::set_var("RUST_LIB_BACKTRACE", "0") };
        watch_wgpu();
    });
}

#[cfg(feature = "wgpu")]
fn watch_wgpu() {
    use macroblock_testkit::skip;

    if !cfg!(debug_assertions) {
        return skip("optimised call stacks do not say who allocated");
    }
    let engine = match Engine::builder().require(BackendKind::Wgpu).threads(1).build() {
        Ok(engine) => engine,
        Err(error) => return skip(&error.to_string()),
    };
    let planes = allocations(|| drop(engine.device_planes::<u8>(8, 8, 1)));
    let (buffers, lists): (Vec<_>, Vec<_>) =
        planes.iter().filter(is_ours).partition(|stack| makes_buffer(stack));
    assert!(!buffers.is_empty() && !lists.is_empty(), "call stacks have no names: {planes:?}");

    for (name, mut step) in streams(&engine).unwrap() {
        (0..3).for_each(|_| feed(&mut step));
        // The pool of upload buffers grows whenever the device lags more than it has before.
        let mut tries = (0..3).map(|_| {
            let found = allocations(|| feed(&mut step));
            println!("{name}: wgpu allocates {} times a frame", found.len() / FRAMES);
            found.iter().find(is_ours).inspect(|stack| println!("{stack}")).is_none()
        });
        assert!(tries.any(|is_clean| is_clean), "{name} allocates");
    }
}
