//! Lends the engine's threads to the command line, so that `--threads` holds for its work too.

use crate::Engine;

#[doc(hidden)]
impl Engine {
    /// Starts `job` on the pool. With one thread, it is done before this returns.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        self.shared.threads.spawn(job);
    }

    /// Calls `work` on the pool for each index below `count`, in any order.
    pub fn for_each(&self, count: usize, work: impl Fn(usize) + Sync) {
        self.shared.threads.for_each_chunk(&mut vec![(); count], 1, |index, _| work(index));
    }
}
