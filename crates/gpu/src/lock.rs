//! Locking without poison.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a cache or a pool, which is sound after any panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
