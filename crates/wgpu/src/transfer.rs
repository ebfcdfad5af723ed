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
    downloads: Mutex<Vec<wgpu::Buffer>>,
}

/// A buffer that becomes mapped when a submission is over.
struct Mapping {
    buffer: wgpu::Buffer,
    submission: wgpu::SubmissionIndex,
    outcome: Arc<OnceLock<bool>>,
}

impl Mapping {
    fn start(
        gpu: &Gpu,
        buffer: wgpu::Buffer,
        mode: MapMode,
        submission: wgpu::SubmissionIndex,
    ) -> Result<Self> {
        let outcome = Arc::new(OnceLock::new());
        let report = Arc::clone(&outcome);
        gpu.guarded("mapping a buffer", || {
            buffer.map_async(mode, .., move |result| _ = report.set(result.is_ok()));
            Ok(())
        })?;
        Ok(Self { buffer, submission, outcome })
    }

    fn wait(&self, gpu: &Gpu) -> Result<()> {
        // Another thread's wait may have taken the callback, and be about to run it.
        while self.outcome.get().is_none() {
            gpu.wait(&self.submission)?;
            std::thread::yield_now();
        }
        match self.outcome.get() {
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
        let buffer = self.mapping.buffer;
        let result = gpu.guarded(doing, || {
            let view =
                buffer.get_mapped_range(..self.bytes).map_err(|error| failure(doing, error))?;
            let result = read(&view);
            drop(view);
            buffer.unmap();
            Ok(result)
        })?;
        let mut idle = lock(&gpu.transfers.downloads);
        idle.push(buffer);
        while idle.len() > 1 && is_full(idle.iter()) {
            idle.remove(0);
        }
        Ok(result)
    }
}

fn is_full<'a>(buffers: impl ExactSizeIterator<Item = &'a wgpu::Buffer>) -> bool {
    buffers.len() >= POOL_BUFFERS || buffers.map(wgpu::Buffer::size).sum::<u64>() >= POOL_BYTES
}

fn fits(buffer: &wgpu::Buffer, bytes: u64) -> bool {
    (bytes..=4 * bytes.max(1024)).contains(&buffer.size())
}

#[allow(unsafe_code)]
fn fill(mut view: wgpu::BufferViewMut, data: &[u8]) {
    // SAFETY: The view is this function's own, and may be written through its pointer.
    unsafe { macroblock_copy::copy_to_raw(data, view.slice(..).as_raw_ptr()) }
}

impl Gpu {
    /// Starts to copy `data` to `target`. Its length and `offset` are multiples of 4.
    pub(crate) fn upload(&self, target: &wgpu::Buffer, offset: u64, data: &[u8]) -> Result<()> {
        let doing = "writing to the device";
        for (offset, part) in (offset..).step_by(PART_BYTES).zip(data.chunks(PART_BYTES)) {
            let bytes = part.len() as u64;
            let buffer = self.writable(bytes)?;
            self.guarded(doing, || {
                let view = buffer.get_mapped_range_mut(..bytes);
                fill(view.map_err(|error| failure(doing, error))?, part);
                buffer.unmap();
                Ok(())
            })?;
            let submission = self.submit(|commands| {
                commands.encoder().copy_buffer_to_buffer(&buffer, 0, target, offset, bytes);
                Ok(())
            })?;
            let mapping = Mapping::start(self, buffer, MapMode::Write, submission)?;
            lock(&self.transfers.uploads).push_back(mapping);
        }
        Ok(())
    }

    /// A mapped buffer of at least `bytes`.
    fn writable(&self, bytes: u64) -> Result<wgpu::Buffer> {
        let mut pool = lock(&self.transfers.uploads);
        let oldest = pool.iter().position(|mapping| fits(&mapping.buffer, bytes));
        let is_ready = |index: usize| pool[index].outcome.get().is_some();
        if oldest.is_some_and(|index| !is_ready(index)) {
            self.poll(wgpu::PollType::Poll)?;
        }
        let full = |pool: &VecDeque<Mapping>| is_full(pool.iter().map(|mapping| &mapping.buffer));
        let usable = oldest.filter(|&index| is_ready(index) || full(&pool));
        if let Some(mapping) = usable.and_then(|index| pool.remove(index)) {
            drop(pool);
            mapping.wait(self)?;
            return Ok(mapping.buffer);
        }
        while full(&pool) {
            pool.pop_front();
        }
        self.buffer("an upload", bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)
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
        let buffer = match idle.iter().rposition(|buffer| fits(buffer, bytes)) {
            Some(index) => idle.remove(index),
            None => {
                self.buffer("a download", bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?
            }
        };
        drop(idle);
        let submission = self.submit(|commands| {
            gather(commands.encoder(), &buffer);
            Ok(())
        })?;
        Ok(Download { mapping: Mapping::start(self, buffer, MapMode::Read, submission)?, bytes })
    }
}
