//! Copies between host and device, through mapped buffers that are used again and again.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use macroblock_core::Result;
use macroblock_core::memory::{refill, zeroed};
use macroblock_gpu::device::{Readback, Span, Staging};
use macroblock_gpu::lock;
use macroblock_threads::{COPY_PIECE_BYTES, Threads};
use wgpu::{BufferUsages, MapMode, PollType};

use crate::bindings::Storage;
use crate::guard::{Guard, IN_BROWSER, failure};

/// A longer upload goes in parts of this size.
const PART_BYTES: usize = 16 << 20;
/// With this much in flight, an upload waits for the oldest buffer instead of making another.
const POOL_BYTES: u64 = 64 << 20;
/// The same, for the number of buffers.
const POOL_BUFFERS: usize = 64;

/// A buffer that the host can map.
struct Mappable {
    buffer: wgpu::Buffer,
    /// Whether the last mapping worked, once that is known.
    outcome: Arc<OnceLock<bool>>,
    /// What that mapping waits for.
    submission: Option<wgpu::SubmissionIndex>,
}

impl Mappable {
    fn new(guard: &Guard, bytes: usize, usage: BufferUsages) -> Result<Self> {
        Ok(Self { buffer: guard.buffer(bytes, usage)?, outcome: Arc::default(), submission: None })
    }

    /// Submits `copy`, and has the buffer mapped once that is over.
    fn map_after(
        &mut self,
        guard: &Guard,
        mode: MapMode,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer) -> Result<()>,
    ) -> Result<()> {
        self.submission = guard.submit(|encoder| copy(encoder, &self.buffer))?;
        // The last callback may not have let go of it yet, in which case this is a new one.
        Arc::make_mut(&mut self.outcome).take();
        let report = Arc::clone(&self.outcome);
        guard.guarded("mapping a buffer", || {
            self.buffer.map_async(mode, .., move |result| _ = report.set(result.is_ok()));
            Ok(())
        })
    }

    fn is_ready(&self, guard: &Guard) -> Result<bool> {
        if self.outcome.get().is_none() {
            guard.poll(PollType::Poll)?;
        }
        Ok(self.outcome.get().is_some())
    }

    fn wait(&self, guard: &Guard) -> Result<()> {
        // Another thread's wait may have taken the callback, and be about to run it.
        while self.outcome.get().is_none() {
            guard.poll(PollType::Wait {
                submission_index: self.submission.clone(),
                timeout: None,
            })?;
            std::thread::yield_now();
        }
        match self.outcome.get() {
            Some(true) => Ok(()),
            _ => Err(failure("mapping a buffer", "the device was lost")),
        }
    }
}

pub(crate) struct Download {
    /// It is dropped before its buffer.
    view: Option<wgpu::BufferView>,
    /// This takes the view's place on a device that the application can destroy, since wgpu panics
    /// if it does so while a view exists.
    copy: Vec<u32>,
    /// The number of bytes in the latest download.
    bytes: usize,
    memory: Mappable,
    guard: Arc<Guard>,
}

impl Download {
    pub(crate) fn new(guard: &Arc<Guard>, bytes: usize) -> Result<Self> {
        let memory = Mappable::new(guard, bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        Ok(Self { view: None, copy: Vec::new(), bytes: 0, memory, guard: Arc::clone(guard) })
    }
}

impl Readback for Download {
    fn download(&mut self, sources: &[Span<'_>]) -> Result<()> {
        self.release();
        let was_mapped = self.bytes > 0;
        self.bytes = sources.iter().map(|source| source.bytes).sum();
        self.memory.map_after(&self.guard, MapMode::Read, |encoder, target| {
            if was_mapped {
                target.unmap();
            }
            let mut start = 0;
            for &source in sources {
                let (offset, bytes) = (source.offset as u64, source.bytes as u64);
                encoder.copy_buffer_to_buffer(Storage::of(source)?, offset, target, start, bytes);
                start += bytes;
            }
            Ok(())
        })
    }

    fn is_ready(&mut self) -> Result<bool> {
        self.memory.is_ready(&self.guard)
    }

    fn bytes(&mut self) -> Result<&[u8]> {
        let (Self { view, copy, bytes, memory, guard }, doing) = (self, "reading from the device");
        if view.is_none() && copy.is_empty() {
            memory.wait(guard)?;
            let map = || memory.buffer.get_mapped_range(..).map_err(|error| failure(doing, error));
            let mapped = guard.guarded(doing, map)?;
            match guard.is_exposed() {
                true => refill(copy, bytemuck::cast_slice(&mapped[..*bytes]).iter().copied())?,
                false => *view = Some(mapped),
            }
        }
        Ok(view.as_deref().unwrap_or(bytemuck::cast_slice(copy)))
    }

    fn release(&mut self) {
        self.view = None;
        self.copy.clear();
    }
}

/// The buffers that all uploads go through.
pub(crate) struct Uploader {
    guard: Arc<Guard>,
    /// In the order of their last use, so also of becoming writable again.
    pool: Mutex<VecDeque<Mappable>>,
    /// They copy an upload.
    threads: Threads,
    /// Whether a full pool may hold an upload back.
    may_wait: bool,
}

fn fill(mut view: wgpu::BufferViewMut, data: &[u8], threads: &Threads) {
    let mut rest = view.slice(..);
    let pieces = data.chunks(COPY_PIECE_BYTES).map(|piece| (rest.split_off(..piece.len()), piece));
    threads.copy_pieces(pieces, |(target, piece)| {
        target.expect("the view is as long as the data").copy_from_slice(piece);
    });
}

impl Uploader {
    pub(crate) fn new(guard: &Arc<Guard>, threads: Threads, may_wait: bool) -> Self {
        Self { guard: Arc::clone(guard), pool: Mutex::default(), threads, may_wait }
    }

    fn upload(&self, data: &[u8], target: &wgpu::Buffer, offset: u64) -> Result<()> {
        // A browser's mapped memory lies outside the module's, so mapping would only add copies.
        if IN_BROWSER {
            return self.guard.guarded("writing to the device", || {
                self.guard.queue.write_buffer(target, offset, data);
                Ok(())
            });
        }
        for (offset, part) in (offset..).step_by(PART_BYTES).zip(data.chunks(PART_BYTES)) {
            let (mut memory, bytes) = (self.writable(part.len())?, part.len() as u64);
            memory.map_after(&self.guard, MapMode::Write, |encoder, source| {
                let view = source.get_mapped_range_mut(..bytes);
                fill(
                    view.map_err(|error| failure("writing to the device", error))?,
                    part,
                    &self.threads,
                );
                source.unmap();
                encoder.copy_buffer_to_buffer(source, 0, target, offset, bytes);
                Ok(())
            })?;
            lock(&self.pool).push_back(memory);
        }
        Ok(())
    }

    /// A mapped buffer of at least `bytes`.
    fn writable(&self, bytes: usize) -> Result<Mappable> {
        let is_full = |pool: &VecDeque<Mappable>| {
            pool.len() >= POOL_BUFFERS
                || pool.iter().map(|own| own.buffer.size()).sum::<u64>() >= POOL_BYTES
        };
        let (mut pool, fitting) = (lock(&self.pool), bytes as u64..=4 * bytes.max(1024) as u64);
        if let Some(oldest) = pool.iter().position(|own| fitting.contains(&own.buffer.size()))
            && (pool[oldest].is_ready(&self.guard)? || (self.may_wait && is_full(&pool)))
            && let Some(memory) = pool.remove(oldest)
        {
            drop(pool);
            return memory.wait(&self.guard).map(|()| memory);
        }
        while is_full(&pool) {
            pool.pop_front();
        }
        // The frames of a stream vary in size, and each should not bring a new buffer.
        Mappable::new(
            &self.guard,
            bytes + bytes / 4,
            BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
        )
    }
}

/// Ordinary memory: a mapped buffer cannot be read back, and would go with a lost device.
pub(crate) struct Upload {
    words: Vec<u32>,
    uploader: Arc<Uploader>,
}

impl Upload {
    pub(crate) fn new(uploader: &Arc<Uploader>, bytes: usize) -> Result<Self> {
        Ok(Self { words: zeroed(bytes.div_ceil(4))?, uploader: Arc::clone(uploader) })
    }
}

impl Staging for Upload {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        Ok(bytemuck::cast_slice_mut(&mut self.words))
    }

    fn peek(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    fn upload(&mut self, target: Span<'_>) -> Result<()> {
        self.uploader.upload(
            &self.peek()[..target.bytes],
            Storage::of(target)?,
            target.offset as u64,
        )
    }
}
