//! Jobs on the engine's pool that cannot outlast their owner.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use macroblock::Engine;

/// Starts jobs that share an `S`. Dropping it waits until they have all let go of that.
///
/// A job that had only sent its result could still hold the engine's last clone, and be inside a
/// driver while the process ends.
pub struct Jobs<S> {
    engine: Engine,
    /// Fields are dropped in order, so the sender goes after the `S`, and this before the waiting.
    shared: Arc<(S, Sender<()>)>,
    _end: WaitOnDrop,
}

struct WaitOnDrop(Receiver<()>);

impl Drop for WaitOnDrop {
    fn drop(&mut self) {
        // Nothing is sent, so this returns when the sender has gone.
        let _ = self.0.recv();
    }
}

impl<S: Send + Sync + 'static> Jobs<S> {
    pub fn new(engine: Engine, shared: S) -> Self {
        let (sender, receiver) = channel();
        Self { engine, shared: Arc::new((shared, sender)), _end: WaitOnDrop(receiver) }
    }

    pub fn spawn(&self, job: impl FnOnce(&S) + Send + 'static) {
        let shared = Arc::clone(&self.shared);
        self.engine.spawn(move || job(&shared.0));
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn no_job_holds_anything_once_its_owner_is_gone() {
        let (engine, token) = (Engine::builder().threads(2).build().unwrap(), Arc::new(()));
        let (jobs, (done, results)) = (Jobs::new(engine, Arc::clone(&token)), channel());
        for _ in 0..4 {
            let (done, own) = (done.clone(), Arc::clone(&token));
            jobs.spawn(move |_| {
                done.send(()).unwrap();
                thread::sleep(Duration::from_millis(20));
                drop(own);
            });
        }
        results.recv().unwrap();
        drop(jobs);
        assert_eq!(Arc::strong_count(&token), 1);
    }
}
