//! Keeps memory between blocking calls, so that a loop of them allocates once.

use std::any::Any;
use std::sync::{Mutex, PoisonError};

/// Something that a call may leave for a later one.
pub(crate) trait Reusable: Any + Send {
    /// The most that the idle items of this type weigh together. The oldest are dropped first.
    const BUDGET: usize = 4;

    fn weight(&self) -> usize {
        1
    }
}

/// Items of any type that no call is using.
#[derive(Default)]
pub(crate) struct Idle(Mutex<Vec<Box<dyn Any + Send>>>);

impl Idle {
    /// Takes out the newest `T` that `fits`.
    pub(crate) fn take<T: Reusable>(&self, fits: impl Fn(&T) -> bool) -> Option<Box<T>> {
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = items.iter().rposition(|item| item.downcast_ref().is_some_and(&fits))?;
        items.remove(index).downcast().ok()
    }

    /// Hands an item back.
    pub(crate) fn put<T: Reusable>(&self, item: Box<T>) {
        if item.weight() > T::BUDGET {
            return;
        }
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        items.push(item);
        let weight = |item: &Box<dyn Any + Send>| item.downcast_ref().map_or(0, T::weight);
        let mut total: usize = items.iter().map(weight).sum();
        let evicted = Vec::from_iter(items.extract_if(.., |item| {
            let is_surplus = total > T::BUDGET && item.is::<T>();
            total -= if is_surplus { weight(item) } else { 0 };
            is_surplus
        }));
        // Freeing device memory can wait for the device, so that happens outside the lock.
        drop(items);
        drop(evicted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Reusable for usize {
        const BUDGET: usize = 10;

        fn weight(&self) -> usize {
            *self
        }
    }

    impl Reusable for char {}

    #[test]
    fn each_type_keeps_its_newest_items_within_its_budget() {
        let idle = Idle::default();
        ('a'..='e').for_each(|letter| idle.put(Box::new(letter)));
        [2_usize, 3, 4, 11, 5].into_iter().for_each(|size| idle.put(Box::new(size)));
        let sizes = std::iter::from_fn(|| idle.take::<usize>(|_| true)).map(|size| *size);
        assert_eq!(Vec::from_iter(sizes), [5, 4]);
        let letters = std::iter::from_fn(|| idle.take::<char>(|_| true)).map(|letter| *letter);
        assert_eq!(String::from_iter(letters), "edcb");
    }
}
