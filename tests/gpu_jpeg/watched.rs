//! A GPU backend whose JPEG kernels have little room, and whose copies are counted.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use macroblock::{Backend, DeviceInfo, Engine, Result};
use macroblock_core::idct::Idct;
use macroblock_core::kernels::{Buffer, Launch, Launcher, Memory, Placement, Schedules};
use macroblock_core::memory::{PlaneShape, Planes};
use macroblock_core::motion::MotionEstimator;
use macroblock_core::picture::Pictures;

/// An engine on the device of `engine` whose kernels reach only so many bytes, and the count of
/// bytes that they have had copied either way.
pub fn watch(engine: &Engine, reach: usize) -> (Engine, Arc<AtomicUsize>) {
    let (inner, copied) = (engine.backend(), Arc::default());
    let launcher = inner.pictures().unwrap().launcher().unwrap();
    let launcher = Narrow { inner: launcher, reach, copied: Arc::clone(&copied) };
    let schedules = Schedules::new(Arc::new(launcher));
    (Engine::from_backend(Arc::new(Watched { inner, schedules })), copied)
}

struct Watched {
    inner: Arc<dyn Backend>,
    schedules: Schedules,
}

impl Backend for Watched {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    fn planes(&self, shape: PlaneShape, count: usize) -> Result<Box<dyn Planes>> {
        self.inner.planes(shape, count)
    }

    fn idct(&self) -> Option<&dyn Idct> {
        Some(&self.schedules)
    }

    fn motion(&self) -> Option<&dyn MotionEstimator> {
        self.inner.motion()
    }

    fn pictures(&self) -> Option<&dyn Pictures> {
        Some(&self.schedules)
    }
}

struct Narrow {
    inner: Arc<dyn Launcher>,
    reach: usize,
    copied: Arc<AtomicUsize>,
}

impl Launcher for Narrow {
    fn reach(&self) -> usize {
        self.reach
    }

    fn buffer(&self, bytes: usize) -> Result<Box<dyn Buffer>> {
        assert!(bytes <= self.reach, "a buffer of {bytes} bytes is out of reach");
        Ok(Box::new(Counted { inner: self.inner.buffer(bytes)?, copied: Arc::clone(&self.copied) }))
    }

    fn placement(&self, planes: &dyn Planes, slot: usize) -> Result<Placement> {
        self.inner.placement(planes, slot)
    }

    fn launch(&self, launches: &[Launch<'_>]) -> Result<()> {
        let mut launches = launches.to_vec();
        for memory in launches.iter_mut().flat_map(Launch::memory_mut) {
            match memory {
                Memory::Buffer(buffer, _) => *buffer = &*buffer.downcast::<Counted>()?.inner,
                Memory::Planes { bytes, .. } => {
                    assert!(*bytes <= self.reach, "{bytes} bytes of planes")
                }
            }
        }
        self.inner.launch(&launches)
    }
}

struct Counted {
    inner: Box<dyn Buffer>,
    copied: Arc<AtomicUsize>,
}

impl Buffer for Counted {
    fn staging(&mut self) -> Result<&mut [u8]> {
        self.inner.staging()
    }

    fn upload(&mut self, bytes: usize) -> Result<()> {
        self.copied.fetch_add(bytes, Ordering::Relaxed);
        self.inner.upload(bytes)
    }

    fn download(&mut self, bytes: usize) -> Result<()> {
        self.copied.fetch_add(bytes, Ordering::Relaxed);
        self.inner.download(bytes)
    }

    fn read(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.inner.read(read)
    }
}
