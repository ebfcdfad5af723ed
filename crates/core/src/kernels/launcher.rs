//! What a GPU backend supplies: memory, and launches of the shared kernels.

use std::any::Any;
use std::ops::Range;

use crate::memory::Planes;
use crate::{Error, Result};

/// Work-items in a group, for every kernel.
pub const GROUP_ITEMS: usize = 64;
/// Every device can launch this many groups along each axis.
pub(super) const MAX_GROUPS: usize = 65_535;
/// Every device can show a kernel its memory from a multiple of this many bytes.
pub(super) const ALIGNMENT: usize = 256;
const MAX_ARGUMENT_WORDS: usize = 44;

/// A kernel that both backends have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// Coefficients to samples.
    Samples,
    /// Coefficients to residuals.
    Residuals,
    /// Samples to pixels.
    Pixels,
    /// Guesses where the Huffman decoder stands at the start of each piece.
    Guess,
    /// Corrects wrong guesses.
    Mend,
    /// Sums a field over the pieces of a scan.
    Sum,
    /// Finds where each block starts.
    Index,
    /// Huffman codes to samples.
    Blocks,
}

impl Kernel {
    /// How many there are. A kernel's discriminant is less.
    pub const COUNT: usize = Self::Blocks as usize + 1;

    fn argument_words(self) -> usize {
        match self {
            Self::Pixels => MAX_ARGUMENT_WORDS,
            Self::Samples | Self::Residuals => 40,
            Self::Mend => 8,
            Self::Guess | Self::Sum | Self::Index | Self::Blocks => 4,
        }
    }
}

/// What a kernel reads or writes. Offsets count bytes, and are multiples of 256.
#[derive(Clone, Copy)]
pub enum Memory<'a> {
    /// A buffer from an offset on.
    Buffer(&'a dyn Buffer, usize),
    /// Part of a set of planes.
    Planes {
        /// The set.
        planes: &'a dyn Planes,
        /// The first slot.
        slot: usize,
        /// The number of slots, which is at most [`Placement::slots`].
        count: usize,
        /// Where the part starts in the first slot.
        offset: usize,
        /// Its length, up to the end of a row in the last slot.
        bytes: usize,
    },
}

/// One launch.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// What runs.
    pub kernel: Kernel,
    /// Groups of [`GROUP_ITEMS`] along each axis: 1 to 65,535.
    pub groups: [u32; 3],
    arguments: [u32; MAX_ARGUMENT_WORDS],
    memory: [Memory<'a>; 3],
    memory_count: usize,
}

impl<'a> Launch<'a> {
    /// A launch of at least `items` work-items along the first axis. Missing arguments are zero.
    pub(super) fn new(
        kernel: Kernel,
        [items, rows, layers]: [usize; 3],
        arguments: impl IntoIterator<Item = usize>,
        memory: &[Memory<'a>],
    ) -> Self {
        let mut launch = Self {
            kernel,
            groups: [items.div_ceil(GROUP_ITEMS), rows, layers].map(|count| count as u32),
            arguments: [0; MAX_ARGUMENT_WORDS],
            memory: [memory[0]; 3],
            memory_count: memory.len(),
        };
        launch.arguments.iter_mut().zip(arguments).for_each(|(word, value)| *word = value as u32);
        launch.memory[..memory.len()].copy_from_slice(memory);
        launch
    }

    /// The kernel's first argument, a struct of 32-bit words.
    pub fn arguments(&self) -> &[u32] {
        &self.arguments[..self.kernel.argument_words()]
    }

    /// Its other arguments. It only reads the first.
    pub fn memory(&self) -> &[Memory<'a>] {
        &self.memory[..self.memory_count]
    }

    /// The same, for a launcher that wraps another.
    pub fn memory_mut(&mut self) -> &mut [Memory<'a>] {
        &mut self.memory[..self.memory_count]
    }
}

/// Where a plane lies in device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Bytes from one row to the next: a multiple of 16. A kernel may write all of them.
    pub pitch: usize,
    /// Bytes from one slot to the next: a multiple of 16.
    pub stride: usize,
    /// How many slots from this one on follow each other so.
    pub slots: usize,
}

impl Placement {
    /// How many slots one launch can serve.
    pub(super) fn run(self, reach: usize) -> usize {
        self.slots.min(reach / self.stride).max(1)
    }

    /// The same `rows` in each of `count` slots.
    pub(super) fn memory(
        self,
        planes: &dyn Planes,
        slot: usize,
        count: usize,
        rows: Range<usize>,
    ) -> Memory<'_> {
        let bytes = (count - 1) * self.stride + rows.len() * self.pitch;
        Memory::Planes { planes, slot, count, offset: rows.start * self.pitch, bytes }
    }
}

/// A device that runs [`Kernel`]s. Calls may return early, but take effect in order.
pub trait Launcher: Send + Sync {
    /// The most bytes of one [`Memory`] that a kernel can use. It is below 2 GiB.
    fn reach(&self) -> usize;

    /// Allocates `bytes`, a multiple of 256 within [`reach`](Self::reach), of any content.
    fn buffer(&self, bytes: usize) -> Result<Box<dyn Buffer>>;

    /// Where `slot` of the backend's own planes lies.
    fn placement(&self, planes: &dyn Planes, slot: usize) -> Result<Placement>;

    /// Starts kernels, each of which sees what those before it wrote.
    fn launch(&self, launches: &[Launch<'_>]) -> Result<()>;
}

/// Memory on a device. Lengths are multiples of 4, and not zero.
pub trait Buffer: Any + Send {
    /// The host memory that [`upload`](Self::upload) sends: as long as the buffer, and aligned for
    /// words. Waits until the last upload is over.
    fn staging(&mut self) -> Result<&mut [u8]>;

    /// Starts to copy the first `bytes` of the staging memory to the device.
    fn upload(&mut self, bytes: usize) -> Result<()>;

    /// Starts to copy the first `bytes` to the host.
    fn download(&mut self, bytes: usize) -> Result<()>;

    /// Waits for the last [`download`](Self::download), and shows its bytes to `read`, once.
    fn read(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>;
}

impl dyn Buffer {
    /// Recovers a backend's own type.
    pub fn downcast<B: Buffer>(&self) -> Result<&B> {
        let foreign = || Error::invalid("the buffer belongs to another backend");
        (self as &dyn Any).downcast_ref().ok_or_else(foreign)
    }
}

/// A buffer that is replaced when a job needs a larger one.
#[derive(Default)]
pub(super) struct Growing {
    buffer: Option<Box<dyn Buffer>>,
    bytes: usize,
}

impl Growing {
    /// The buffer that [`fit`](Self::fit) gave last.
    pub(super) fn current(&mut self) -> Result<&mut (dyn Buffer + 'static)> {
        self.buffer.as_deref_mut().ok_or_else(|| Error::invalid("the buffer was never allocated"))
    }

    /// The buffer, with room for `bytes`. Its content is kept only if it had room already.
    pub(super) fn fit(&mut self, launcher: &dyn Launcher, bytes: usize) -> Result<&mut dyn Buffer> {
        if bytes > self.bytes {
            self.buffer = None;
            // The frames of a stream vary in size, and each should not bring a new buffer.
            let roomy = (bytes + bytes / 4).min(launcher.reach());
            self.bytes = roomy.max(bytes).next_multiple_of(ALIGNMENT);
        }
        match &mut self.buffer {
            Some(buffer) => Ok(&mut **buffer),
            empty => Ok(&mut **empty.insert(launcher.buffer(self.bytes)?)),
        }
    }
}
