//! The IDCT and JPEG kernels, for the schedules in `macroblock_core::kernels`.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use macroblock_core::Result;
use macroblock_core::kernels::{
    self, Buffer, GROUP_ITEMS, Kernel, Launch, Launcher, Memory, Placement,
};
use macroblock_core::memory::Planes;
use macroblock_kernels::{BLOCKS, HUFFMAN, IDCT, PIXELS, SYNCHRONISE, TRANSFORM};

use crate::cl::{self, Argument, Event, Pinned};
use crate::device::Device;
use crate::planes::ClPlanes;

/// A kernel's name, and the sources of its program.
fn source(kernel: Kernel) -> (&'static CStr, &'static [&'static str]) {
    const ENTROPY: &[&str] = &[TRANSFORM, HUFFMAN, SYNCHRONISE, BLOCKS];
    match kernel {
        Kernel::Samples => (c"idct_samples", &[TRANSFORM, IDCT]),
        Kernel::Residuals => (c"idct_residuals", &[TRANSFORM, IDCT]),
        Kernel::Pixels => (c"jpeg_pixels", &[PIXELS]),
        Kernel::Guess => (c"jpeg_guess", ENTROPY),
        Kernel::Mend => (c"jpeg_mend", ENTROPY),
        Kernel::Sum => (c"jpeg_sum", ENTROPY),
        Kernel::Index => (c"jpeg_index", ENTROPY),
        Kernel::Blocks => (c"jpeg_blocks", ENTROPY),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A struct of words that a kernel takes by value.
struct Words<'a>(&'a [u32]);

impl Argument for Words<'_> {
    fn pass(&self, set: &dyn Fn(usize, *const c_void) -> Result<()>) -> Result<()> {
        set(size_of_val(self.0), self.0.as_ptr().cast())
    }
}

pub(crate) struct ClLauncher {
    kernels: Mutex<[Option<cl::Kernel>; Kernel::COUNT]>,
    device: Arc<Device>,
}

impl ClLauncher {
    pub(crate) fn new(device: &Arc<Device>) -> Self {
        Self { kernels: Mutex::default(), device: Arc::clone(device) }
    }

    fn build(&self, kernel: Kernel) -> Result<cl::Kernel> {
        let (name, sources) = source(kernel);
        let defines: Vec<_> =
            kernels::constants().map(|(name, value)| (name, value.into())).collect();
        self.device.kernel(sources, &defines, name)
    }

    /// Each memory is two arguments: a buffer, and an offset in bytes.
    fn enqueue(&self, kernel: &mut cl::Kernel, launch: &Launch<'_>) -> Result<()> {
        let mut places = [None; 3];
        for (place, memory) in places.iter_mut().zip(launch.memory()) {
            *place = Some(match *memory {
                Memory::Buffer(buffer, offset) => {
                    (&buffer.downcast::<ClBuffer>()?.buffer, offset as u64)
                }
                Memory::Planes { planes, slot, offset, .. } => {
                    let planes = ClPlanes::on(&self.device, planes)?;
                    (planes.buffer(), (slot * planes.slot_pitch() + offset) as u64)
                }
            });
        }
        let words = Words(launch.arguments());
        let mut arguments: [&dyn Argument; 7] = [&words; 7];
        for (pair, (buffer, offset)) in arguments[1..].chunks_mut(2).zip(places.iter().flatten()) {
            (pair[0], pair[1]) = (*buffer, offset);
        }
        let arguments = &arguments[..=2 * launch.memory().len()];
        let groups = launch.groups.map(|count| count as usize);
        with_planes(launch.memory(), &mut || {
            kernel.launch(&self.device.compute, groups, [GROUP_ITEMS, 1, 1], arguments)
        })
    }
}

/// Runs `enqueue` in order with the copies to and from any planes among `memory`.
fn with_planes(memory: &[Memory<'_>], enqueue: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    match *memory {
        [] => enqueue(),
        [Memory::Buffer(..), ref rest @ ..] => with_planes(rest, enqueue),
        [Memory::Planes { planes, slot, count, .. }, ref rest @ ..] => {
            planes.downcast::<ClPlanes>()?.using(slot..slot + count, || with_planes(rest, enqueue))
        }
    }
}

impl Launcher for ClLauncher {
    fn reach(&self) -> usize {
        self.device.limits.buffer_bytes.min(i32::MAX as u64) as usize & !255
    }

    fn buffer(&self, bytes: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(ClBuffer {
            buffer: self.device.buffer(bytes)?,
            kernels: Mutex::default(),
            outgoing: None,
            incoming: None,
            downloaded: 0,
            device: Arc::clone(&self.device),
        }))
    }

    fn placement(&self, planes: &dyn Planes, slot: usize) -> Result<Placement> {
        let planes = ClPlanes::on(&self.device, planes)?;
        let (pitch, stride) = (planes.row_pitch(), planes.slot_pitch());
        Ok(Placement { pitch, stride, slots: planes.count() - slot })
    }

    fn launch(&self, launches: &[Launch<'_>]) -> Result<()> {
        let mut kernels = lock(&self.kernels);
        let launched = launches.iter().try_for_each(|launch| {
            let kernel = match &mut kernels[launch.kernel as usize] {
                Some(kernel) => kernel,
                empty => empty.insert(self.build(launch.kernel)?),
            };
            self.enqueue(kernel, launch)
        });
        // Some kernels may have been queued even if others failed.
        let marked = self.device.compute.mark().and_then(|done| {
            for memory in launches.iter().flat_map(Launch::memory) {
                if let Memory::Buffer(buffer, _) = memory {
                    *lock(&buffer.downcast::<ClBuffer>()?.kernels) = Some(done.try_clone()?);
                }
            }
            Ok(())
        });
        launched.and(marked)
    }
}

/// A buffer whose copies overlap with kernels that use other buffers.
struct ClBuffer {
    buffer: cl::Buffer,
    /// The last kernels that used the buffer.
    kernels: Mutex<Option<Event>>,
    outgoing: Option<Pinned>,
    incoming: Option<Pinned>,
    downloaded: usize,
    device: Arc<Device>,
}

impl Buffer for ClBuffer {
    fn staging(&mut self) -> Result<&mut [u8]> {
        let device = &self.device;
        match &mut self.outgoing {
            Some(pinned) => pinned.bytes(),
            empty => empty.insert(device.pinned(&device.upload, self.buffer.bytes())?).bytes(),
        }
    }

    fn upload(&mut self, bytes: usize) -> Result<()> {
        let Some(pinned) = &mut self.outgoing else { return Ok(()) };
        let copy = pinned.upload(0..bytes, &self.buffer, 0, lock(&self.kernels).as_ref())?;
        self.device.compute.wait_for(copy)
    }

    fn download(&mut self, bytes: usize) -> Result<()> {
        let pinned = match &mut self.incoming {
            Some(pinned) if pinned.len() >= bytes => pinned,
            small => {
                let roomy = (2 * bytes).min(self.buffer.bytes());
                small.insert(self.device.pinned(&self.device.download, roomy)?)
            }
        };
        self.downloaded = bytes;
        pinned.download(0..bytes, &self.buffer, 0, lock(&self.kernels).as_ref()).map(drop)
    }

    fn read(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        match &mut self.incoming {
            Some(pinned) => read(&pinned.bytes()?[..self.downloaded]),
            None => read(&[]),
        }
    }
}
