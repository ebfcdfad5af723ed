//! The engine and its options.

use std::ffi::{c_char, c_void};
use std::fmt::Display;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::ptr;
use std::time::Duration;

use macroblock::{BackendKind, DeviceChoice, Engine, EngineBuilder, Event, Result};

use crate::arguments::{create, free, given, invalid, path, string, variant};
use crate::isolation::{isolation, runnable};
use crate::memory::write_name;
use crate::options::{self, MB_DEFAULT, Options, number};
use crate::status::{c_text, guard_status, mb_status};

/// Runs work on the best backend at hand. It holds the threads, the open devices and the working
/// memory, so make one and keep it.
pub struct mb_engine(pub(crate) Engine);

/// A family of devices.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum mb_backend {
    /// Work begins on the host, and moves to a real GPU where that pays.
    Auto = 0,
    /// Plain, slow code that specifies every result.
    Scalar = 1,
    /// SIMD and threads.
    Cpu = 2,
    /// OpenCL 1.2.
    Opencl = 3,
    /// Vulkan, Metal or Direct3D 12.
    Wgpu = 4,
}

impl mb_backend {
    pub(crate) fn of(kind: BackendKind) -> Self {
        BACKENDS.into_iter().find(|pair| pair.1 == kind).map_or(Self::Auto, |pair| pair.0)
    }
}

const BACKENDS: [(mb_backend, BackendKind); 4] = [
    (mb_backend::Scalar, BackendKind::Scalar),
    (mb_backend::Cpu, BackendKind::Cpu),
    (mb_backend::Opencl, BackendKind::OpenCl),
    (mb_backend::Wgpu, BackendKind::Wgpu),
];

/// Something that an engine worked around. A later release may add more.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum mb_event {
    /// Something else, which the message explains.
    Other = 0,
    /// A driver is broken or out of reach, so its devices were left out.
    DriverSkipped = 1,
    /// A device did not open, or failed its known-answer test.
    DeviceSkipped = 2,
    /// A GPU would have been faster, and none is installed.
    NoGpu = 3,
    /// Work that failed on one device is being redone on another.
    FellBack = 4,
    /// An exhaustive search of the same window ran in the place of MB_SEARCH_HARDWARE.
    NoHardwareSearch = 5,
}

/// The options of an engine.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct mb_engine_options {
    /// mb_engine_options_init sets it.
    struct_size: usize,
    /// An mb_backend. The engine uses the best device that matches this and the next two fields.
    backend: u32,
    /// A device's index in an mb_report, or MB_DEFAULT for any.
    device_index: i32,
    /// Part of a device's backend, name or driver, in either case, or NULL for any.
    device_name: *const c_char,
    /// A folder that keeps compiled kernels and passed tests, so that a GPU starts sooner the next
    /// time. Other users must not be able to write there. With NULL, the default, nothing is written.
    cache_folder: *const c_char,
    /// The path of the program that tries drivers: `macroblock` of the same version, or one that calls
    /// mb_answer_probe. On Linux the default, NULL, needs none. Elsewhere it leaves them untried.
    probe_program: *const c_char,
    /// Hears once of each mb_event, on any thread, until the engine and its streams are freed. The
    /// message is lent for the call. The default prints all but MB_EVENT_NO_GPU to standard error.
    /// NULL is silent.
    on_event: Option<unsafe extern "C" fn(user: *mut c_void, event: u32, message: *const c_char)>,
    /// The first argument of `on_event`.
    user: *mut c_void,
    /// `1u << backend` for each mb_backend that is never opened, or even loaded.
    excluded_backends: u32,
    /// The threads that all calls share. With 1 the caller's does the work. The default, 0, is one
    /// for each core.
    threads: u32,
    /// How long drivers may take to list their devices: 8 by default. Opening one may take eight
    /// times as long.
    driver_seconds: u32,
    /// Whether a backend or device that is named is only tried first. By default it is required,
    /// and nothing falls back.
    prefer: bool,
    /// Whether work that should gain from a GPU waits for it to start, rather than begin on the host.
    wait_for_gpu: bool,
    /// Whether each driver is tried in a child process before it is loaded, as it is by default.
    /// Without that, one that crashes, hangs or exits takes the program with it.
    isolate: bool,
    /// Not in use.
    reserved: bool,
}

// SAFETY: It starts with its size.
unsafe impl Options for mb_engine_options {
    const NAME: &str = "mb_engine_options";
    const DEFAULT: Self = Self {
        struct_size: size_of::<Self>(),
        backend: mb_backend::Auto as u32,
        device_index: MB_DEFAULT,
        device_name: ptr::null(),
        cache_folder: ptr::null(),
        probe_program: ptr::null(),
        on_event: Some(print_event),
        user: ptr::null_mut(),
        excluded_backends: 0,
        threads: 0,
        driver_seconds: 8,
        prefer: false,
        wait_for_gpu: false,
        isolate: true,
        reserved: false,
    };
}

unsafe extern "C" fn print_event(_: *mut c_void, event: u32, message: *const c_char) {
    // SAFETY: The message is a C string.
    if let Some(message) = unsafe { string(message) }
        && event != mb_event::NoGpu as u32
    {
        let _ = writeln!(io::stderr(), "macroblock: {message}");
    }
}

/// The caller's `on_event`, with its `user`.
struct Listener(mb_engine_options);

// SAFETY: The header says that any thread may call it. The strings of the options are not read.
unsafe impl Send for Listener {}
// SAFETY: The same.
unsafe impl Sync for Listener {}

impl Listener {
    fn tell(&self, event: mb_event, message: impl Display) {
        if let Some(on_event) = self.0.on_event {
            // SAFETY: The caller keeps both valid for as long as the engine lives.
            unsafe { on_event(self.0.user, event as u32, c_text(message).as_ptr()) };
        }
    }

    fn hear(&self, event: &Event) {
        let kind = match event {
            Event::DriverSkipped { .. } => mb_event::DriverSkipped,
            Event::DeviceSkipped { .. } => mb_event::DeviceSkipped,
            Event::NoGpu { .. } => mb_event::NoGpu,
            Event::FellBack { .. } => mb_event::FellBack,
            Event::NoHardwareSearch { .. } => mb_event::NoHardwareSearch,
            _ => mb_event::Other,
        };
        self.tell(kind, event);
    }
}

/// # Safety
/// `options` is null, or is as the header describes it.
pub(crate) unsafe fn builder(options: *const mb_engine_options) -> Result<EngineBuilder> {
    // SAFETY: The caller promises it.
    let own = unsafe { options::read(options) }?;
    // SAFETY: The same.
    let (name, cache, program) =
        unsafe { (string(own.device_name), path(own.cache_folder), path(own.probe_program)) };
    let backend = variant!(own.backend, mb_backend: Auto, Scalar, Cpu, Opencl, Wgpu)?;

    let mut builder = Engine::builder().threads(own.threads as usize);
    let mut choices = Vec::from_iter(name.map(DeviceChoice::Name));
    choices.extend(number(own.device_index, "device_index")?.map(|at| (at as usize).into()));
    for (each, kind) in BACKENDS {
        if own.excluded_backends >> each as u32 & 1 != 0 {
            builder = builder.exclude(kind);
        }
        choices.extend((each as u32 == own.backend).then_some(DeviceChoice::Backend(kind)));
    }
    let choose = if own.prefer { EngineBuilder::prefer } else { EngineBuilder::require };
    builder = choices.into_iter().fold(builder, choose);
    builder = cache.into_iter().fold(builder, EngineBuilder::cache);
    if own.wait_for_gpu {
        builder = builder.wait_for_gpu();
    }

    let listener = Listener(own);
    let stays_on_host = !own.prefer && matches!(backend, mb_backend::Scalar | mb_backend::Cpu);
    if own.isolate && own.driver_seconds == 0 {
        return Err(invalid("`driver_seconds` is 0"));
    }
    let program = program.map(|program| runnable(&program)).transpose()?;
    // A report lists the drivers even for an engine that stays on the host.
    match own.isolate.then(|| isolation(program, !stays_on_host)).transpose() {
        Ok(isolation) => {
            let deadline = Duration::from_secs(own.driver_seconds.into());
            let isolation = isolation.flatten().map(|isolation| isolation.with_deadline(deadline));
            builder = isolation.into_iter().fold(builder, EngineBuilder::isolate);
        }
        Err(_) if stays_on_host => {}
        Err(reason) => {
            listener.tell(mb_event::Other, format_args!("drivers are loaded untried: {reason}"));
        }
    }
    Ok(builder.on_event(move |event| listener.hear(event)))
}

/// Fills `options`, whose size is `size`, with the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_options_init(
    options: *mut mb_engine_options,
    size: usize,
) -> mb_status {
    // SAFETY: The header asks for that much room.
    unsafe { options::init(options, size) }
}

/// Makes an engine. With the default options this loads no driver and cannot fail. If a device is
/// required and none opens, the message of MB_ERROR_UNAVAILABLE says why, and what to do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_new(
    options: *const mb_engine_options,
    engine: Option<&mut MaybeUninit<Option<Box<mb_engine>>>>,
) -> mb_status {
    // SAFETY: The header describes the options.
    create(engine, "engine", || unsafe { builder(options) }?.build().map(mb_engine))
}

/// Frees an engine. If no stream still has it, this waits for a GPU that is starting.
#[unsafe(no_mangle)]
pub extern "C" fn mb_engine_free(engine: Option<Box<mb_engine>>) {
    free(engine);
}

/// Names the device that finished the latest call on any thread, as in "opencl (NVIDIA H200)".
/// `size` is the room in `name`. Before the first call it gives MB_EMPTY and an empty name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mb_engine_last_device(
    engine: Option<&mb_engine>,
    name: *mut c_char,
    size: usize,
) -> mb_status {
    guard_status(|| {
        let device = given(engine, "engine")?.0.last_device().map(|device| device.to_string());
        // SAFETY: The header asks for that much room.
        unsafe { write_name(device.as_deref().unwrap_or_default(), name, size) }?;
        Ok(if device.is_some() { mb_status::MB_OK } else { mb_status::MB_EMPTY })
    })
}
