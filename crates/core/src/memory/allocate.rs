//! Allocations that fail with an error.

use crate::{Error, ErrorKind, Result};

/// A vector of zeros, or an error where `vec!` would abort the process.
pub fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| no_room_for::<T>(len))
}

/// Makes room for `len` items in all, or fails where growing a vector would abort the process.
pub fn reserve<T>(vector: &mut Vec<T>, len: usize) -> Result<()> {
    vector.try_reserve_exact(len.saturating_sub(vector.len())).map_err(|_| no_room_for::<T>(len))
}

/// Replaces the items of `vector`, or fails where growing it would abort the process.
pub fn refill<T>(vector: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
    vector.clear();
    vector.try_reserve(items.len()).map_err(|_| no_room_for::<T>(items.len()))?;
    vector.extend(items);
    Ok(())
}

fn no_room_for<T>(len: usize) -> Error {
    let bytes = len.saturating_mul(size_of::<T>());
    Error::new(ErrorKind::OutOfMemory, format!("cannot allocate {bytes} bytes"))
}
