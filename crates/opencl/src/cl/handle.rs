//! One counted reference to an OpenCL object.

use std::ffi::c_void;

use macroblock_core::Result;

use super::call::log_failure;

/// The sorts of object, each with its own calls to retain and release it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Context,
    Queue,
    Memory,
    Program,
    Kernel,
    Event,
}

/// Releases its object when dropped. The driver keeps an object while queued commands use it.
#[derive(Debug)]
pub(super) struct Handle {
    kind: Kind,
    pub(super) raw: *mut c_void,
}

// SAFETY: OpenCL calls are thread-safe but for `clSetKernelArg`, which needs a `&mut Kernel`.
unsafe impl Send for Handle {}
// SAFETY: As above.
unsafe impl Sync for Handle {}

impl Handle {
    /// Takes over a reference.
    ///
    /// # Safety
    /// `raw` is an object of this kind, and the caller owns a reference to it.
    pub(super) unsafe fn adopt(kind: Kind, raw: *mut c_void) -> Self {
        Self { kind, raw }
    }

    /// Takes a new reference.
    ///
    /// # Safety
    /// `raw` is a live object of this kind.
    pub(super) unsafe fn retain(kind: Kind, raw: *mut c_void) -> Result<Self> {
        // SAFETY: The caller vouches for the object.
        unsafe {
            match kind {
                Kind::Context => status!(clRetainContext(raw)),
                Kind::Queue => status!(clRetainCommandQueue(raw)),
                Kind::Memory => status!(clRetainMemObject(raw)),
                Kind::Program => status!(clRetainProgram(raw)),
                Kind::Kernel => status!(clRetainKernel(raw)),
                Kind::Event => status!(clRetainEvent(raw)),
            }
        }?;
        Ok(Self { kind, raw })
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        // SAFETY: This reference keeps the object alive.
        unsafe { Self::retain(self.kind, self.raw) }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: This is the one release of the reference that the handle owns.
        let released = unsafe {
            match self.kind {
                Kind::Context => status!(clReleaseContext(raw)),
                Kind::Queue => status!(clReleaseCommandQueue(raw)),
                Kind::Memory => status!(clReleaseMemObject(raw)),
                Kind::Program => status!(clReleaseProgram(raw)),
                Kind::Kernel => status!(clReleaseKernel(raw)),
                Kind::Event => status!(clReleaseEvent(raw)),
            }
        };
        log_failure(released);
    }
}
