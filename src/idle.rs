//! Keeps device memory between blocking calls, so that a loop of them allocates once.

use std::sync::{Mutex, PoisonError};

/// More idle items than this are dropped, the oldest first.
const CAPACITY: usize = 4;

/// Items that no call is using.
pub(crate) struct Idle<T>(Mutex<Vec<T>>);

impl<T> Default for Idle<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Idle<T> {
    /// Takes out the newest item that `fits`.
    pub(crate) fn take(&self, fits: impl FnMut(&T) -> bool) -> Option<T> {
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        items.iter().rposition(fits).map(|index| items.remove(index))
    }

    /// Hands an item back.
    pub(crate) fn put(&self, item: T) {
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let evicted = (items.len() == CAPACITY).then(|| items.remove(0));
        items.push(item);
        // Freeing device memory can wait for the device, so that happens outside the lock.
        drop(items);
        drop(evicted);
    }
}
