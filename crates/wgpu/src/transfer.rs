//! Copies between host and device, through mapped buffers that are used again and again.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use macroblock_core::Result;
use wgpu::{BufferUsages, MapMode};

use crate::gpu::{Gpu, failure, lock};

/// A longer upload goes in parts of this size.
const PART_BYTES: usize = 16 << 20;
/// With this much in flight, an upload waits for the oldest buffer instead of making another.
const POOL_BYTES: u64 = 64 << 20;
/// The same, for the number of buffers.
const POOL_BUFFERS: usize = 64;

/// The buffers that no transfer is using.
#[derive(Default)]
pub(crate) struct Transfers {
    /// In the order of their last use, so also of becoming writable again.
    uploads: Mutex<VecDeque<Mapping>>,
    downloads: Mutex<Vec<Shuttle>>,
}

/// A buffer that the host can map, and whether the last try worked.
struct Shuttle {
    buffer: wgpu::Buffer,
    outcome: Arc<OnceLock<bool>>,
}

impl Shuttle {
    fn new(gpu: &Gpu, label: &str, bytes: u64, usage: BufferUsages) -> Result<Self> {
        // The frames of a stream vary in size, and each should not bring a new buffer.
        let roomy = (bytes + bytes / 4).min(gpu.limits.max_buffer_size & !15).max(bytes);
        Ok(Self { buffer: gpu.buffer(label, roomy, usage)?, outcome: Arc::default() })
    }

    fn fits(&self, bytes: u64) -> bool {
        (bytes..=4 * bytes.max(1024)).contains(&self.buffer.size())
    }
}

/// A buffer that becomes mapped when a submission is over.
struct Mapping {
    shuttle: Shuttle,
    submission: wgpu::SubmissionIndex,
}

impl Mapping {
    fn start(
        gpu: &Gpu,
        mut shuttle: Shuttle,
        mode: MapMode,
        submission: wgpu::SubmissionIndex,
    ) -> Result<Self> {
        // The last callback may not have let go of it yet, in which case this is a new one.
        Arc::make_mut(&mut shuttle.outcome).take();
        let report = Arc::clone(&shuttle.outcome);
        gpu.guarded("mapping a buffer", || {
            shuttle.buffer.map_async(mode, .., move |result| _ = report.set(result.is_ok()));
            Ok(())
        })?;
        Ok(Self { shuttle, submission })
    }

    fn outcome(&self) -> Option<bool> {
        self.shuttle.outcome.get().copied()
    }

    fn wait(&self, gpu: &Gpu) -> Result<()> {
        // Another thread's wait may have taken the callback, and be about to run it.
        while self.outcome().is_none() {
            gpu.wait(&self.submission)?;
            std::thread::yield_now();
        }
        match self.outcome() {
            Some(true) => Ok(()),
            _ => Err(failure("mapping a buffer", "the device was lost")),
        }
    }
}

/// Bytes on their way to the host.
pub(crate) struct Download {
    mapping: Mapping,
    bytes: u64,
}

impl Download {
    /// Waits for the bytes, and shows them to `read`.
    pub(crate) fn read<T>(self, gpu: &Gpu, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let doing = "reading from the device";
        self.mapping.wait(gpu)?;
        let buffer = &self.mapping.shuttle.buffer;
        let result = gpu.guarded(doing, || {
            let view =
                buffer.get_mapped_range(..self.bytes).map_err(|error| failure(doing, error))?;
            let result = read(&view);
            drop(view);
            buffer.unmap();
            Ok(result)
        })?;
        let mut idle = lock(&gpu.transfers.downloads);
        idle.push(self.mapping.shuttle);
        while idle.len() > 1 && is_full(idle.iter()) {
            idle.remove(0);
        }
        Ok(result)
    }
}

fn is_full<'a>(pool: impl ExactSizeIterator<Item = &'a Shuttle>) -> bool {
    pool.len() >= POOL_BUFFERS || pool.map(|own| own.buffer.size()).sum::<u64>() >= POOL_BYTES
}

#[allow(unsafe_code)]
fn fill(mut view: wgpu::BufferViewMut, data: &[u8], threads: usize) {
    // SAFETY: The view is this function's own, and may be written through its pointer.
    unsafe { macroblock_copy::copy_to_raw(data, view.slice(..).as_raw_ptr(), threads) }
}

impl Gpu {
    /// Starts to copy `data` to `target`. Its length and `offset` are multiples of 4.
    pub(crate) fn upload(&self, target: &wgpu::Buffer, offset: u64, data: &[u8]) -> Result<()> {
        let doing = "writing to the device";
        for (offset, part) in (offset..).step_by(PART_BYTES).zip(data.chunks(PART_BYTES)) {
            let bytes = part.len() as u64;
            let shuttle = self.writable(bytes)?;
            let buffer = &shuttle.buffer;
            self.guarded(doing, || {
                let view = buffer.get_mapped_range_mut(..bytes);
                fill(view.map_err(|error| failure(doing, error))?, part, self.threads);
                buffer.unmap();
                Ok(())
            })?;
            let submission = self.submit(|commands| {
                commands.encoder().copy_buffer_to_buffer(buffer, 0, target, offset, bytes);
                Ok(())
            })?;
            let mapping = Mapping::start(self, shuttle, MapMode::Write, submission)?;
            lock(&self.transfers.uploads).push_back(mapping);
        }
        Ok(())
    }

    /// A mapped buffer of at least `bytes`.
    fn writable(&self, bytes: u64) -> Result<Shuttle> {
        let mut pool = lock(&self.transfers.uploads);
        let oldest = pool.iter().position(|mapping| mapping.shuttle.fits(bytes));
        let is_ready = |index: usize| pool[index].outcome().is_some();
        if oldest.is_some_and(|index| !is_ready(index)) {
            self.poll(wgpu::PollType::Poll)?;
        }
        let full = |pool: &VecDeque<Mapping>| is_full(pool.iter().map(|mapping| &mapping.shuttle));
        let usable = oldest.filter(|&index| is_ready(index) || full(&pool));
        if let Some(mapping) = usable.and_then(|index| pool.remove(index)) {
            drop(pool);
            mapping.wait(self)?;
            return Ok(mapping.shuttle);
        }
        while full(&pool) {
            pool.pop_front();
        }
        Shuttle::new(self, "an upload", bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)
    }

    /// Starts to copy `bytes` of `source` to the host. They and `offset` are multiples of 4.
    pub(crate) fn download(
        &self,
        source: &wgpu::Buffer,
        offset: u64,
        bytes: u64,
    ) -> Result<Download> {
        self.download_with(bytes, |encoder, target| {
            encoder.copy_buffer_to_buffer(source, offset, target, 0, bytes);
        })
    }

    /// Starts to bring to the host the `bytes` that `gather` copies into the buffer it is given.
    pub(crate) fn download_with(
        &self,
        bytes: u64,
        gather: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Download> {
        let mut idle = lock(&self.transfers.downloads);
        let shuttle = match idle.iter().rposition(|shuttle| shuttle.fits(bytes)) {
            Some(index) => idle.remove(index),
            None => Shuttle::new(
                self,
                "a download",
                bytes,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            )?,
        };
        drop(idle);
        let submission = self.submit(|commands| {
            gather(commands.encoder(), &shuttle.buffer);
            Ok(())
        })?;
        Ok(Download { mapping: Mapping::start(self, shuttle, MapMode::Read, submission)?, bytes })
    }
}
