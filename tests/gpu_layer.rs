//! What `macroblock-gpu` promises to operations, on each runtime.

#![cfg(any(feature = "opencl", feature = "wgpu"))]

use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

use macroblock::conformance::{Outcome, Tier, cases};
use macroblock::{
    Backend, BackendKind, BlockSize, DeviceInfo, DeviceType, Engine, ErrorKind, FrameFormat,
    MotionOptions, Pair, PlaneBuf, Result, Search,
};
use macroblock_core::motion::Plan;
use macroblock_gpu::device::{
    Buffer, Compiled, Device, Dispatch, Limits, Readback, Source, Staging,
};
use macroblock_gpu::kernel::Language;
use macroblock_gpu::motion::Fields;
use macroblock_gpu::{Binding, Extent, Gpu, GpuBackend, Kernel, Slots, View, parameters};

/// The first device of each runtime.
fn gpus() -> impl Iterator<Item = &'static Gpu> {
    static OPENED: LazyLock<Vec<Result<GpuBackend>>> = LazyLock::new(|| {
        vec![
            #[cfg(feature = "opencl")]
            macroblock_opencl::OpenCl::open(0, None),
            // This is how a browser has to open a device.
            #[cfg(feature = "wgpu")]
            pollster::block_on(async {
                macroblock_wgpu::Wgpu::open_async(&macroblock_wgpu::Adapters::find().await, 0).await
            }),
        ]
    });
    let skip = |error: &&macroblock::Error| macroblock_testkit::skip(&error.to_string());
    OPENED
        .iter()
        .filter_map(move |opened| GpuBackend::gpu_of(opened.as_ref().inspect_err(skip).ok()?))
}

parameters! {
    struct Inner {
        flag: bool,
        pair: [i32; 2],
    }

    struct Mixed {
        lone: i32,
        inners: [Inner; 2],
        triple: [u32; 3],
        table: [usize; 61],
        last: u32,
    }
}

const MIXED: Mixed = Mixed {
    lone: -1,
    inners: [Inner { flag: false, pair: [2, 3] }, Inner { flag: true, pair: [20, -30] }],
    triple: [0, 0, 400],
    table: [5000; 61],
    last: 60_000,
};
const MIXED_SUM: u32 = 60_000 + 5000 + 400 - 30 + 2 - 1;

/// Adds to each of 16 by 8 words its number, and some of the parameters.
static ADD: Kernel<Mixed> = Kernel::new(
    "add",
    &["KERNEL(add) {
        SLOT(output)[16 * ITEM_Y + ITEM_X] = SLOT(input)[16 * ITEM_Y + ITEM_X]
            + 16 * (2 * GROUP_Y + LANE / 4) + 4 * GROUP_X + LANE % 4
            + p.lone + p.inners[0].pair.x + p.inners[1].flag * p.inners[1].pair.y
            + p.triple[2] + p.table[60] + p.last;
    }"],
    &["fn add(group: vec2u, lane: u32, item: vec2u) {
        let at = i32(16 * item.y + item.x);
        output[output_start + at] = input[input_start + at]
            + 16 * (2 * group.y + lane / 4) + 4 * group.x + lane % 4
            + u32(p.lone + p.inners[0].pair.x + i32(p.inners[1].flag) * p.inners[1].pair.y)
            + p.triple[2] + p.table[15][0] + p.last;
    }"],
)
.bindings(&[Binding::read("input"), Binding::write("output")])
.group(4, 2);
const SLOT_BYTES: usize = 4 * 16 * 8;

fn add(gpu: &Gpu, slots: usize, views: [View<'_>; 2]) -> Result<()> {
    let program = gpu.compile(&ADD, &[])?;
    let extent = Extent::items(&program, 16, 8).slots(slots).item_work(1);
    gpu.run(|launches| launches.launch(&program, &MIXED, extent, &views))
}

/// How many times the kernel has added to a slot. The ticket is only polled.
fn additions(gpu: &Gpu, slots: &Slots, slot: usize) -> Result<u32> {
    let mut ticket = gpu.download([slots.only(slot)])?;
    while !ticket.is_ready()? {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let words: &[u32] = bytemuck::cast_slice(ticket.bytes()?);
    let times = words[0] / MIXED_SUM;
    assert_eq!(words, Vec::from_iter((0..128).map(|at| times * (at + MIXED_SUM))));
    Ok(times)
}

/// What a [`Watched`] device has been asked to do.
#[derive(Default)]
struct Notes {
    /// The groups of each submission.
    submissions: Vec<usize>,
    /// The name and the text of each kernel.
    sources: Vec<(&'static str, String)>,
}

/// A device that passes for a GPU, takes notes, and drops the submission with some number.
struct Watched {
    inner: Gpu,
    info: DeviceInfo,
    limits: Limits,
    dropped: usize,
    notes: Arc<Mutex<Notes>>,
}

fn watch(inner: &Gpu, limits: Limits, dropped: usize) -> (Gpu, Arc<Mutex<Notes>>) {
    let (notes, mut info) = (Arc::default(), inner.info().clone());
    info.device_type = DeviceType::DiscreteGpu;
    let device = Watched { inner: inner.clone(), info, limits, dropped, notes: Arc::clone(&notes) };
    (Gpu::new(device, None).unwrap(), notes)
}

impl Device for Watched {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn buffer(&self, slot_bytes: usize, slots: usize) -> Result<Arc<dyn Buffer>> {
        self.inner.device().buffer(slot_bytes, slots)
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn Staging>> {
        self.inner.device().staging(bytes)
    }

    fn readback(&self, bytes: usize) -> Result<Box<dyn Readback>> {
        self.inner.device().readback(bytes)
    }

    fn compile(&self, source: &Source<'_>) -> Result<Arc<dyn Compiled>> {
        self.notes.lock().unwrap().sources.push((source.variant.kernel.name, source.text.into()));
        self.inner.device().compile(source)
    }

    fn submit(&self, dispatches: &[Dispatch], words: &[u32]) -> Result<()> {
        let submissions = &mut self.notes.lock().unwrap().submissions;
        submissions.push(dispatches.iter().map(|own| own.groups.iter().product::<usize>()).sum());
        if submissions.len() == self.dropped {
            Ok(())
        } else {
            self.inner.device().submit(dispatches, words)
        }
    }

    fn finish(&self) -> Result<()> {
        self.inner.device().finish()
    }
}

#[test]
fn a_launch_is_cut_to_fit_buffers_and_submissions() -> Result<()> {
    // Part of a row, some rows, some slots, and all at once.
    for (gpu, groups) in gpus().flat_map(|gpu| [3, 9, 40, 1000].map(|groups| (gpu, groups))) {
        let limits = Limits {
            binding_bytes: 3 * SLOT_BYTES,
            submission_work: 8 * groups as u64,
            loses_work_silently: false,
            ..*gpu.limits()
        };
        let (gpu, notes) = watch(gpu, limits, 0);
        let (a, b) = (gpu.slots(SLOT_BYTES, 9)?, gpu.slots(SLOT_BYTES, 9)?);
        add(&gpu, 7, [a.only(0), b.from(1)])?;
        add(&gpu, 5, [b.from(0).step(2), a.from(4)])?;
        let found: Result<Vec<_>> = (0..9).map(|slot| additions(&gpu, &a, slot)).collect();
        assert_eq!(found?, [0, 0, 0, 0, 1, 2, 2, 2, 1], "{}", gpu.info());
        let submissions = &notes.lock().unwrap().submissions;
        assert!(submissions.iter().all(|&count| count <= groups), "{submissions:?}");
        assert_eq!(submissions.len() == 2, groups == 1000);
    }
    Ok(())
}

#[test]
fn every_kernel_gives_the_same_bytes_when_its_launches_are_cut() {
    for gpu in gpus() {
        let limits = Limits { submission_work: 1, loses_work_silently: true, ..*gpu.limits() };
        let backend = GpuBackend::new(gpu.with_limits(limits).unwrap(), None);
        for case in cases().iter().filter(|case| case.tier() <= Tier::Tiny) {
            assert_eq!(case.run(&backend), Outcome::Passed, "{} on {}", case.name(), gpu.info());
        }
    }
}

#[test]
fn a_submission_that_the_system_drops_is_noticed() -> Result<()> {
    for (gpu, dropped) in gpus().flat_map(|gpu| [1, 2, 3, 4].map(|dropped| (gpu, dropped))) {
        let (gpu, _) = watch(gpu, Limits { loses_work_silently: true, ..*gpu.limits() }, dropped);
        let (a, b) = (gpu.slots(SLOT_BYTES, 1)?, gpu.slots(SLOT_BYTES, 1)?);
        for (from, to) in [(&a, &b), (&b, &a), (&a, &b)] {
            add(&gpu, 1, [from.only(0), to.only(0)])?;
        }
        let expected = if dropped == 4 { Ok(3) } else { Err(ErrorKind::Device) };
        assert_eq!(additions(&gpu, &b, 0).map_err(|error| error.kind()), expected);
        assert_eq!(gpu.finish().is_ok(), dropped == 4);
    }
    Ok(())
}

#[test]
fn a_ticket_holds_the_bytes_from_before_later_launches() -> Result<()> {
    for gpu in gpus() {
        let (a, b) = (gpu.slots(SLOT_BYTES, 1)?, gpu.slots(SLOT_BYTES, 1)?);
        let mut ticket = gpu.download([b.only(0)])?;
        add(gpu, 1, [a.only(0), b.only(0)])?;
        assert_eq!(additions(gpu, &b, 0)?, 1);
        assert_eq!(ticket.bytes()?, [0; SLOT_BYTES]);
    }
    Ok(())
}

#[test]
fn views_outside_their_slots_and_of_a_written_buffer_are_refused() -> Result<()> {
    for gpu in gpus() {
        let (a, b) = (gpu.slots(SLOT_BYTES, 3)?, gpu.slots(SLOT_BYTES, 3)?);
        let past_the_end = b.from(0).part(4..SLOT_BYTES + 4);
        for output in
            [b.from(2), b.only(3), past_the_end, b.only(0).pieces(0, SLOT_BYTES), a.from(1)]
        {
            let error = add(gpu, 2, [a.only(0), output]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
        }
    }
    Ok(())
}

#[test]
fn fields_can_be_polled_and_outlive_their_search() -> Result<()> {
    let (format, options) = (FrameFormat::new(16, 16, 8)?, MotionOptions::new());
    let plan = Arc::new(Plan::new(format, &options.with_search(Search::Exhaustive), false)?);
    for gpu in gpus() {
        let backend = GpuBackend::new(gpu.clone(), None);
        let mut frames = backend.planes(format.into(), 2)?;
        frames.write(1, &macroblock::Plane::new(&[3_u8; 256], 16, 16)?)?;
        let mut searcher = backend.motion().unwrap().searcher(Arc::clone(&plan), 2, 1)?;
        searcher.search(&*frames, &[Pair::new(1, 0, 0)])?;
        while !searcher.is_ready(0)? {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let (fields, output) = (Fields::of(&*searcher)?.clone(), plan.outputs()[0]);
        drop(searcher);
        let mut costs = gpu.download([fields.rows(0, output.costs, output.vectors.grid).view])?;
        assert_eq!(costs.bytes()?, (3 * 256_u32).to_ne_bytes());
    }
    Ok(())
}

#[test]
fn more_than_65535_groups_and_more_than_128_mib() {
    // 131,072 blocks a frame, and 140 MiB of frames.
    let (width, height, slots) = (2048, 1024, 70);
    let frames = [0, 1].map(|time| {
        PlaneBuf::from_fn(width, height, |x, y| (((x + time) * x / 9) ^ (y * y / 5)) as u8).unwrap()
    });
    let [reference, current] = [frames[0].as_plane(), frames[1].as_plane()];
    let options = MotionOptions::new()
        .with_search(Search::Exhaustive)
        .with_block(BlockSize::B4X4)
        .with_range(1);
    let scalar = Engine::builder().require(BackendKind::Scalar).build().unwrap();
    let expected = scalar.estimate_motion(&current, &reference, &options).unwrap();

    let mut devices = Engine::builder().build_each();
    devices.retain(|(device, _)| device.device_type != DeviceType::Cpu);
    if devices.is_empty() {
        macroblock_testkit::skip("there is no OpenCL or wgpu device");
    }
    for (device, engine) in devices {
        let engine = engine.unwrap();
        let mut planes = engine.device_planes::<u8>(width, height, slots).unwrap();
        planes.upload(0, &reference).unwrap();
        planes.upload(slots - 1, &current).unwrap();
        let format = FrameFormat::new(width, height, 8).unwrap();
        let mut search = engine.motion_search(format, &options, slots, 1).unwrap();
        search.run(&planes, &[Pair::new(slots - 1, 0, 0)]).unwrap();
        assert!(search.field(0).unwrap() == expected, "{device}");
    }
}

/// No AMD card is at hand, but the compiler that PoCL brings also compiles for them.
#[test]
fn the_tiled_search_suits_amd() {
    let Some(clang) = macroblock_testkit::program("clang-15") else { return };
    for gpu in gpus().filter(|gpu| gpu.limits().language == Language::OpenCl) {
        let (gpu, notes) = watch(gpu, Limits { local_bytes: 64 << 10, ..*gpu.limits() }, 0);
        let is_usual =
            |name: &str| name.starts_with("exhaustive 16x16") && name.contains("range 16 ");
        let case = cases().into_iter().find(|case| is_usual(case.name())).unwrap();
        assert_eq!(case.run(&GpuBackend::new(gpu, None)), Outcome::Passed, "{}", case.name());

        let (sources, file) =
            (&notes.lock().unwrap().sources, tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, &sources.iter().find(|source| source.0 == "tiled").unwrap().1)
            .unwrap();
        let options =
            "-x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 -S -o -";
        let output =
            Command::new(&clang).args(options.split(' ')).arg(file.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let code = String::from_utf8(output.stdout).unwrap();
        assert!(code.contains("v_sad_u8"));
        let local_bytes = code
            .lines()
            .find_map(|line| line.trim().strip_prefix(".amdhsa_group_segment_fixed_size "));
        let local_bytes: usize = local_bytes.unwrap().parse().unwrap();
        assert!((1..32 << 10).contains(&local_bytes), "{local_bytes} bytes of local memory");
    }
}
