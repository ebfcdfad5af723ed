//! Threads that get a GPU ready while the host works.
//!
//! They are not the pool's, since they mostly wait for drivers, and a driver may never answer.

use std::mem::take;
use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use macroblock_gpu::lock;

#[derive(Default)]
pub(super) struct Background(Mutex<Vec<JoinHandle<()>>>);

impl Background {
    /// If no thread can be started, the job is dropped, and work stays where it is.
    pub(super) fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let mut threads = lock(&self.0);
        threads.retain(|thread| !thread.is_finished());
        threads.extend(thread::Builder::new().name("macroblock-gpu".to_owned()).spawn(job));
    }

    pub(super) fn is_busy(&self) -> bool {
        lock(&self.0).iter().any(|thread| !thread.is_finished())
    }

    pub(super) fn wait(&self) {
        let threads = take(&mut *lock(&self.0));
        // An event's listener may drop the engine on one of these threads.
        for other in threads.into_iter().filter(|own| own.thread().id() != thread::current().id()) {
            let _ = other.join();
        }
    }

    /// Leaves the threads to themselves, and says whether any is still running.
    pub(super) fn detach(&self) -> bool {
        take(&mut *lock(&self.0)).iter().any(|thread| !thread.is_finished())
    }
}
