//! A device as operations see it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrayvec::ArrayVec;
use macroblock_core::{DeviceInfo, Error, ErrorKind, Result};

use crate::cache::Cache;
use crate::device::{Device, Limits, Staging};
use crate::executor::{Counter, Launches, SERIAL, Submission};
use crate::kernel::{Kernel, Parameter};
use crate::lock::lock;
use crate::programs::{Program, Programs};
use crate::slots::{Slots, View};
use crate::ticket::{Pool, Ticket};

/// An opened device with its programs and pools. Clones are the same one.
///
/// Calls take effect in order. None but [`finish`](Self::finish) waits for the device's work. An
/// error means that the device failed or has no room, unless a method says more.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    limits: Limits,
    programs: Programs,
    submission: Mutex<Submission>,
    counter: Option<Counter>,
    downloads: Arc<Pool>,
    copied: AtomicUsize,
    device: Arc<dyn Device>,
}

impl Gpu {
    /// The most views in one [`download`](Self::download).
    pub const MAX_DOWNLOAD_VIEWS: usize = 64;

    /// Takes a device, and keeps its compiled kernels in `cache` between runs.
    pub fn new(device: impl Device, cache: Option<&Cache>) -> Result<Self> {
        let limits = device.limits();
        Self::open(Arc::new(device), limits, cache.cloned())
    }

    /// Another `Gpu` on the same device, which keeps to stricter limits. Tests use this.
    pub fn with_limits(&self, limits: Limits) -> Result<Self> {
        Self::open(Arc::clone(&self.0.device), limits, None)
    }

    fn open(device: Arc<dyn Device>, limits: Limits, cache: Option<Cache>) -> Result<Self> {
        let programs = Programs::new(cache);
        let counter = limits.loses_work_silently.then(|| -> Result<_> {
            let program = programs.get(&*device, &SERIAL, SERIAL.0.group, &[])?;
            Ok(Counter { program, memory: Slots::new(&*device, limits.binding_bytes, 4, 1)? })
        });
        Ok(Self(Arc::new(Shared {
            limits,
            counter: counter.transpose()?,
            programs,
            submission: Mutex::default(),
            downloads: Arc::default(),
            copied: AtomicUsize::new(0),
            device,
        })))
    }

    /// The runtime's own device.
    pub fn device(&self) -> &dyn Device {
        &*self.0.device
    }

    /// Which device this is.
    pub fn info(&self) -> &DeviceInfo {
        self.0.device.info()
    }

    /// What it allows.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Whether `other` is a clone of this.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Allocates `count` slots of at least `bytes` zeros.
    pub fn slots(&self, bytes: usize, count: usize) -> Result<Slots> {
        Slots::new(self.device(), self.limits().binding_bytes, bytes, count)
    }

    /// Compiles a kernel with these constants besides its declared ones. Each set of values is a
    /// program to build, so keep them few. Asking for one again is quick, and allocates nothing.
    ///
    /// # Errors
    /// The kernel does not build, or its groups are too large ([`ErrorKind::Unsupported`]).
    pub fn compile<P: Parameter>(
        &self,
        kernel: &'static Kernel<P>,
        constants: &[(&'static str, i64)],
    ) -> Result<Program<P>> {
        let ([width, height], name) = (kernel.0.group, kernel.0.name);
        self.compile_for_group(kernel, [width, height], constants)?.ok_or_else(|| {
            let message = format!("the device cannot run {name} in groups of {width}x{height}");
            Error::new(ErrorKind::Unsupported, message)
        })
    }

    /// Compiles a kernel for groups of any shape, and gives nothing if they prove too large.
    pub fn compile_for_group<P: Parameter>(
        &self,
        kernel: &'static Kernel<P>,
        group: [usize; 2],
        constants: &[(&'static str, i64)],
    ) -> Result<Option<Program<P>>> {
        let items = group[0] * group[1];
        if items > self.limits().group_items {
            return Ok(None);
        }
        let program = self.0.programs.get(self.device(), kernel, group, constants)?;
        Ok((items <= program.compiled.max_group_items()).then_some(program))
    }

    /// Starts the launches that `record` adds, in as few submissions as the limits allow. `record`
    /// may compile and allocate, but must not upload, download or call this again.
    pub fn run(&self, record: impl FnOnce(&mut Launches<'_>) -> Result<()>) -> Result<()> {
        let Shared { limits, submission, counter, device, .. } = &*self.0;
        let (submission, counter) = (&mut *lock(submission), counter.as_ref());
        let mut launches = Launches { device: &**device, limits, counter, submission };
        record(&mut launches)?;
        launches.flush()
    }

    /// Host memory for [`upload`](Self::upload): what `kept` holds if that has `bytes`, or else new
    /// memory, which it then holds.
    pub fn staging_in<'a>(
        &self,
        kept: &'a mut Option<Box<dyn Staging>>,
        bytes: usize,
    ) -> Result<&'a mut dyn Staging> {
        let roomy = kept.take().filter(|staging| staging.peek().len() >= bytes);
        Ok(&mut **kept.insert(roomy.map_or_else(|| self.device().staging(bytes), Ok)?))
    }

    /// Starts to copy `data` to the first slot of `target`, through the host memory in `kept`.
    pub fn write(
        &self,
        kept: &mut Option<Box<dyn Staging>>,
        data: &[u8],
        target: View<'_>,
    ) -> Result<()> {
        let staging = self.staging_in(kept, data.len())?;
        staging.bytes()?[..data.len()].copy_from_slice(data);
        self.upload(staging, target)
    }

    /// Starts to fill the first slot of `target` from the start of `staging`.
    pub fn upload(&self, staging: &mut dyn Staging, target: View<'_>) -> Result<()> {
        let target = target.span()?;
        self.0.copied.fetch_add(target.bytes, Relaxed);
        staging.upload(target)
    }

    /// Starts to copy the first slot of each view to the host, one after the other.
    pub fn download<'a>(&self, views: impl IntoIterator<Item = View<'a>>) -> Result<Ticket> {
        self.download_through(&self.0.downloads, views)
    }

    /// The same, through memory that `pool` keeps for one user.
    pub(crate) fn download_through<'a>(
        &self,
        pool: &Arc<Pool>,
        views: impl IntoIterator<Item = View<'a>>,
    ) -> Result<Ticket> {
        let mut spans = ArrayVec::<_, { Self::MAX_DOWNLOAD_VIEWS + 1 }>::new();
        for view in views {
            let span = view.span()?;
            self.0.copied.fetch_add(span.bytes, Relaxed);
            spans.push(span);
        }
        let mut serial = None;
        if let Some(counter) = &self.0.counter {
            spans.push(counter.memory.only(0).part(0..4).span()?);
            serial = Some(lock(&self.0.submission).serial);
        }
        pool.download(self.device(), &spans, serial)
    }

    /// How many bytes have been uploaded and downloaded.
    pub fn bytes_copied(&self) -> usize {
        self.0.copied.load(Relaxed)
    }

    /// Waits for all work.
    pub fn finish(&self) -> Result<()> {
        if self.0.counter.is_some() {
            self.download([])?.bytes()?;
        }
        self.device().finish()
    }
}
