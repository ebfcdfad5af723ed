//! What a runtime, such as OpenCL or wgpu, supplies.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;
use macroblock_core::discovery::{DeviceLimits, Discovery, FoundDevice, Problem, ProblemKind};
use macroblock_core::{DeviceInfo, DeviceType, Error, ErrorKind, Result};

use crate::cache::Cache;
use crate::kernel::{Header, Language, MAX_BINDINGS, Parameter, Variant};

/// Slots start at multiples of this many bytes, from which any device can bind memory.
pub const ALIGNMENT: usize = 256;
/// The most dispatches in one submission.
pub const MAX_DISPATCHES: usize = 256;

/// One opened GPU. Calls may return before their work is done, but take effect in order.
pub trait Device: Any + Send + Sync {
    /// Which device this is.
    fn info(&self) -> &DeviceInfo;

    /// What it allows.
    fn limits(&self) -> Limits;

    /// Allocates `slots` times `slot_bytes` zeros. Copies of one slot may overlap with kernels that
    /// use others.
    fn buffer(&self, slot_bytes: usize, slots: usize) -> Result<Arc<dyn Buffer>>;

    /// Allocates host memory to upload from.
    fn staging(&self, bytes: usize) -> Result<Box<dyn Staging>>;

    /// Allocates host memory to download to.
    fn readback(&self, bytes: usize) -> Result<Box<dyn Readback>>;

    /// Compiles a kernel.
    fn compile(&self, source: &Source<'_>) -> Result<Arc<dyn Compiled>>;

    /// Starts kernels, each of which sees what those before it wrote. `words` hold their parameters.
    fn submit(&self, dispatches: &[Dispatch], words: &[u32]) -> Result<()>;

    /// Waits for all work.
    fn finish(&self) -> Result<()>;
}

/// The device at `index` among those that a runtime has found, if it is worth opening.
pub fn usable(discovery: &Discovery, index: usize) -> Result<&FoundDevice> {
    let absent =
        || Error::new(ErrorKind::Unavailable, format!("the runtime has no device {index}"));
    let found = discovery.devices.get(index).ok_or_else(absent)?;
    found
        .problem
        .clone()
        .map_or(Ok(found), |problem| Err(problem.into_error(ErrorKind::Unavailable)))
}

/// The problem of a device that lacks something which the kernels need.
pub fn unsuitable(reason: String) -> Problem {
    Problem::new(ProblemKind::Unsuitable, reason, "update the driver, or use another device")
}

/// Refuses more `bytes` in one piece than a device allows. Another backend may have room, so the
/// error is no [`ErrorKind::LimitExceeded`].
pub fn check_room(bytes: usize, limit: u64) -> Result<()> {
    if bytes as u64 > limit {
        let message = format!("{bytes} bytes in one piece are past the device's limit of {limit}");
        return Err(Error::new(ErrorKind::OutOfMemory, message));
    }
    Ok(())
}

/// What a device allows, and what kernels are tuned for.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// What it compiles.
    pub language: Language,
    /// The most bytes that a kernel can use of one binding: a multiple of [`ALIGNMENT`] below 2 GiB.
    pub binding_bytes: usize,
    /// The most work-items in a group.
    pub group_items: usize,
    /// The most bytes of local memory in a group.
    pub local_bytes: usize,
    /// Whether kernels may use 16-bit floats.
    pub half_floats: bool,
    /// What costs most time.
    pub bottleneck: Bottleneck,
    /// The most [work](crate::Extent::item_work) in a submission. A system resets a GPU that spends
    /// a second or two on one.
    pub submission_work: u64,
    /// The most rounds that all the loops of a work-item may make together. llvmpipe silently ends
    /// them after 65,535.
    pub loop_rounds: usize,
    /// Whether a submission can be cut short with no error, as on Apple's systems. Each one then
    /// ends by writing a serial number, which the host checks.
    pub loses_work_silently: bool,
}

impl Limits {
    /// The limits of a device that reports these sizes, and has nothing special.
    pub fn new(info: &DeviceInfo, language: Language, sizes: &DeviceLimits) -> Self {
        let is_fast = info.device_type == DeviceType::DiscreteGpu;
        Self {
            language,
            // Kernels count bytes in 32-bit signed integers.
            binding_bytes: sizes.buffer_bytes.min(i32::MAX as u64) as usize / ALIGNMENT * ALIGNMENT,
            group_items: sizes.group_size as usize,
            local_bytes: sizes.local_bytes as usize,
            half_floats: false,
            bottleneck: Bottleneck::Differences,
            submission_work: if is_fast { 1 << 36 } else { 1 << 33 },
            loop_rounds: if info.name.contains("llvmpipe") { 65_535 } else { usize::MAX },
            loses_work_silently: false,
        }
    }

    /// The size of memory for `bytes` that is kept. The frames of a stream vary in size, and each
    /// should not bring new memory.
    pub(crate) fn with_room(&self, bytes: usize) -> usize {
        (bytes + bytes / 4).min(self.binding_bytes).max(bytes)
    }
}

/// What costs most time on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    /// Taking differences.
    Differences,
    /// Loops and set-up, since four absolute differences are one instruction.
    Overhead,
    /// Compiling, on a software device.
    Compiling,
}

/// Memory on a device. It may be dropped while work that uses it is under way.
pub trait Buffer: Any + Send + Sync {}

/// A kernel that a device has compiled.
pub trait Compiled: Any + Send + Sync {
    /// The most work-items in a group of it. Only a compiler knows how many registers it needs.
    fn max_group_items(&self) -> usize {
        usize::MAX
    }
}

/// Recovers a runtime's own type from a [`Device`], a [`Buffer`] or a [`Compiled`].
pub fn downcast<T: Any>(object: &dyn Any) -> Result<&T> {
    object.downcast_ref().ok_or_else(|| Error::invalid("the memory belongs to another backend"))
}

/// Some bytes of a buffer. Their start and their number are multiples of 4, and they are not none.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    /// The buffer.
    pub buffer: &'a dyn Buffer,
    /// The first byte.
    pub offset: usize,
    /// The number of bytes.
    pub bytes: usize,
}

/// Host memory that is copied to a device. It starts as zeros, and is aligned for words.
pub trait Staging: Send + Sync {
    /// Waits until the last upload has left the memory, and gives it.
    fn bytes(&mut self) -> Result<&mut [u8]>;

    /// Gives the memory without calling the driver, so also after the device is lost.
    fn peek(&self) -> &[u8];

    /// Starts to fill `target` from the start of the memory.
    fn upload(&mut self, target: Span<'_>) -> Result<()>;
}

/// Host memory that a device copies to. It is aligned for words.
pub trait Readback: Send {
    /// Starts to copy `sources`, one after the other. The last download is over.
    fn download(&mut self, sources: &[Span<'_>]) -> Result<()>;

    /// Whether the download is over. This never blocks.
    fn is_ready(&mut self) -> Result<bool>;

    /// Waits for the download, and gives at least its bytes.
    fn bytes(&mut self) -> Result<&[u8]>;

    /// Notes that the bytes will not be read again.
    fn release(&mut self) {}
}

/// A kernel to compile.
#[derive(Debug)]
pub struct Source<'a> {
    /// What it is.
    pub variant: Variant<'a>,
    /// All of its text.
    pub text: &'a str,
    pub(crate) device: &'a DeviceInfo,
    pub(crate) cache: Option<&'a Cache>,
}

impl Source<'_> {
    /// The binary that an earlier run saved for this text, device and driver.
    pub fn saved_binary(&self) -> Option<Vec<u8>> {
        self.cache?.load(&(self.device, self.text))
    }

    /// Saves what `binary` gives, if there is a cache.
    pub fn save_binary(&self, binary: impl FnOnce() -> Option<Vec<u8>>) {
        if let Some(cache) = self.cache
            && let Some(binary) = binary().filter(|binary| !binary.is_empty())
        {
            cache.store(&(self.device, self.text), &binary);
        }
    }
}

/// What a [`Dispatch`] may use of a buffer.
#[derive(Clone)]
pub struct Bound {
    /// The buffer.
    pub buffer: Arc<dyn Buffer>,
    /// From the start of the first slot to the end of the last.
    pub bytes: Range<usize>,
    /// Bytes from one slot to the next.
    pub stride: usize,
}

impl Bound {
    /// All of those bytes.
    pub fn span(&self) -> Span<'_> {
        Span { buffer: &*self.buffer, offset: self.bytes.start, bytes: self.bytes.len() }
    }
}

/// A launch, or a part of one, that is within the device's limits.
pub struct Dispatch {
    /// What runs.
    pub program: Arc<dyn Compiled>,
    /// Groups across and down, and slots: each from 1 to 65,535.
    pub groups: [usize; 3],
    /// One for each of the kernel's bindings.
    pub bindings: ArrayVec<Bound, MAX_BINDINGS>,
    /// Where its parameters are among the submission's words.
    pub parameters: Range<usize>,
    pub(crate) first_group: [usize; 2],
}

impl Dispatch {
    /// Appends the [`Header`]. `origin` gives the byte of a buffer at which the kernel's view of it
    /// starts.
    pub fn write_header(&self, words: &mut Vec<u32>, origin: impl Fn(usize) -> usize) {
        let (starts, strides) = Default::default();
        let mut header = Header { first_group: self.first_group, starts, strides };
        for (index, bound) in self.bindings.iter().enumerate() {
            header.starts[index] = (bound.bytes.start - origin(index)) / 4;
            header.strides[index] = bound.stride / 4;
        }
        header.write(words);
    }
}
