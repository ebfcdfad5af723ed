//! Runs the library's blocking calls on a device that cannot be waited for.
//!
//! Reading a download that has not arrived is an error, which ends the call. The caller awaits the
//! device and makes the same call again. Its downloads then get the bytes of those that the first
//! attempt started, in order, so each attempt gets further than the last. Every attempt must
//! therefore start the same downloads, or else none, as a search does that has kept its ticket.
//!
//! An attempt also repeats the call's uploads and kernels. So jobs that the library lets start
//! apart are started once, and only their reading is repeated.

use std::mem::take;
use std::sync::{Arc, Mutex, OnceLock};

use macroblock::{DeviceInfo, Error, ErrorKind, Result};
use macroblock_core::memory::zeroed;
use macroblock_gpu::device::{
    Buffer, Compiled, Device, Dispatch, Limits, Readback, Source, Span, Staging,
};
use macroblock_gpu::{Gpu, GpuBackend, lock};
use macroblock_wgpu::browser;

/// The bytes of one download, once they are there.
struct Delivery {
    bytes: usize,
    words: OnceLock<Vec<u32>>,
}

#[derive(Default)]
struct Journal {
    /// The downloads of the current call, in order.
    deliveries: Vec<Arc<Delivery>>,
    /// How many of them this attempt has asked for.
    asked: usize,
    under_way: Vec<(Box<dyn Readback>, Arc<Delivery>)>,
    /// The memory of the latest downloads, with its size. The next frame needs the same.
    spare: Vec<(Box<dyn Readback>, usize)>,
    is_waiting: bool,
}

/// A WebGPU device with a journal of its downloads. Clones are the same one.
#[derive(Clone)]
pub(crate) struct Replay {
    gpu: Gpu,
    journal: Arc<Mutex<Journal>>,
}

impl Replay {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), journal: Arc::default() }
    }

    pub(crate) fn backend(&self) -> Result<GpuBackend> {
        Ok(GpuBackend::new(Gpu::new(self.clone(), None)?, None))
    }

    pub(crate) fn is_waiting(&self) -> bool {
        lock(&self.journal).is_waiting
    }

    /// Awaits the downloads, and gets ready for the next attempt.
    pub(crate) async fn receive(&self) -> Result<()> {
        browser::finish(&self.gpu).await?;
        let journal = &mut *lock(&self.journal);
        (journal.asked, journal.is_waiting) = (0, false);
        journal.spare.clear();
        if journal.under_way.is_empty() {
            return Err(Error::new(ErrorKind::Device, "a call waits for a download that is lost"));
        }
        for (mut memory, delivery) in take(&mut journal.under_way) {
            let mut words = zeroed::<u32>(delivery.bytes / 4)?;
            bytemuck::cast_slice_mut(&mut words)
                .copy_from_slice(&memory.bytes()?[..delivery.bytes]);
            _ = delivery.words.set(words);
            memory.release();
            journal.spare.push((memory, delivery.bytes));
        }
        Ok(())
    }

    pub(crate) fn forget(&self) {
        let journal = &mut *lock(&self.journal);
        *journal = Journal { spare: take(&mut journal.spare), ..Journal::default() };
    }

    pub(crate) fn destroy(&self) {
        browser::destroy(&self.gpu);
    }

    /// The next download of the call, which is started unless an earlier attempt did that.
    fn next_delivery(&self, sources: &[Span<'_>]) -> Result<Arc<Delivery>> {
        let (journal, bytes) = (&mut *lock(&self.journal), sources.iter().map(|s| s.bytes).sum());
        if journal.asked == journal.deliveries.len() {
            let mut memory = match journal.spare.iter().position(|spare| spare.1 == bytes) {
                Some(index) => journal.spare.swap_remove(index).0,
                None => self.gpu.device().readback(bytes)?,
            };
            memory.download(sources)?;
            let delivery = Arc::new(Delivery { bytes, words: OnceLock::new() });
            journal.under_way.push((memory, Arc::clone(&delivery)));
            journal.deliveries.push(delivery);
        }
        let delivery = Arc::clone(&journal.deliveries[journal.asked]);
        journal.asked += 1;
        if delivery.bytes != bytes {
            return Err(Error::new(ErrorKind::Device, "a repeated call asks for other downloads"));
        }
        Ok(delivery)
    }
}

impl Device for Replay {
    fn info(&self) -> &DeviceInfo {
        self.gpu.info()
    }

    fn limits(&self) -> Limits {
        *self.gpu.limits()
    }

    fn buffer(&self, slot_bytes: usize, slots: usize) -> Result<Arc<dyn Buffer>> {
        self.gpu.device().buffer(slot_bytes, slots)
    }

    fn staging(&self, bytes: usize) -> Result<Box<dyn Staging>> {
        self.gpu.device().staging(bytes)
    }

    fn readback(&self, _: usize) -> Result<Box<dyn Readback>> {
        Ok(Box::new(Download { replay: self.clone(), delivery: None }))
    }

    fn compile(&self, source: &Source<'_>) -> Result<Arc<dyn Compiled>> {
        self.gpu.device().compile(source)
    }

    fn submit(&self, dispatches: &[Dispatch], words: &[u32]) -> Result<()> {
        self.gpu.device().submit(dispatches, words)
    }

    /// Work takes effect in order, and only a download can show that it is not over.
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

struct Download {
    replay: Replay,
    delivery: Option<Arc<Delivery>>,
}

impl Download {
    fn words(&self) -> Option<&Vec<u32>> {
        self.delivery.as_ref()?.words.get()
    }
}

impl Readback for Download {
    fn download(&mut self, sources: &[Span<'_>]) -> Result<()> {
        self.delivery = Some(self.replay.next_delivery(sources)?);
        Ok(())
    }

    fn is_ready(&mut self) -> Result<bool> {
        Ok(self.words().is_some())
    }

    fn bytes(&mut self) -> Result<&[u8]> {
        self.words().map(|words| bytemuck::cast_slice(words)).ok_or_else(|| {
            lock(&self.replay.journal).is_waiting = true;
            Error::new(ErrorKind::Device, "the download has not arrived")
        })
    }

    fn release(&mut self) {
        self.delivery = None;
    }
}
