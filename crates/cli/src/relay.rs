//! Prepares the outputs of several pairs at once, and writes them on a thread of their own. A GPU
//! finds fields faster than one thread can feed it and do either.

use std::marker::PhantomData;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{panic, thread};

use macroblock::{PairMotion, Sample};

use crate::export::Exports;
use crate::failure::{Failure, Outcome};
use crate::step::{OwnedSide, Step};

/// The most threads that prepare, and the most bytes in the pairs that they work on.
const MOST_LANES: usize = 8;
const WORKING_BYTES: usize = 56 << 20;
/// A GPU gives its fields in bursts. So many may wait, with no more than so many bytes in all.
const WAITING_PAIRS: usize = 32;
const WAITING_BYTES: usize = 4 << 20;

struct Pair<T> {
    current: OwnedSide,
    reference: OwnedSide,
    found: PairMotion,
    samples: PhantomData<fn() -> T>,
}

impl<T: Sample> Pair<T> {
    fn lend<R>(&self, to: impl FnOnce(&Step<'_, T>) -> R) -> R {
        let (current, reference) = (self.current.lend(), self.reference.lend());
        to(&Step { current, reference, fields: &[&self.found.field] })
    }
}

/// Hands pairs to its lanes in turn, which is also how the writer takes them back. Each has one
/// field, and frames of `T`.
pub struct Relay<T> {
    lanes: Vec<SyncSender<Pair<T>>>,
    sent: usize,
    /// Results that have been written, and whose memory can serve again.
    spent: Receiver<PairMotion>,
}

impl<T: Sample> Relay<T> {
    /// Calls `produce`, and gives `exports` all that it relayed. A pair and its outputs take about
    /// `pair_bytes`, and the run has so many `threads`.
    pub fn run<R>(
        exports: &mut Exports,
        (threads, pair_bytes): (usize, usize),
        produce: impl FnOnce(&mut Self) -> Outcome<R>,
    ) -> Outcome<R> {
        let count = (threads / 2).min(WORKING_BYTES / pair_bytes).clamp(1, MOST_LANES);
        let waiting = WAITING_PAIRS.min(WAITING_BYTES / pair_bytes) / count;
        let preparer = &exports.preparer();
        thread::scope(|scope| {
            let (mut lanes, mut ends) = (Vec::new(), Vec::new());
            for _ in 0..count {
                let ((lane, pairs), (done, end)) = (sync_channel(waiting), sync_channel(waiting));
                thread::Builder::new().spawn_scoped(scope, move || {
                    pairs.into_iter().try_for_each(|pair: Pair<T>| {
                        done.send((pair.lend(|step| preparer.prepare(step)), pair)).ok()
                    })
                })?;
                lanes.push(lane);
                ends.push(end);
            }
            let (recycle, spent) = sync_channel(WAITING_PAIRS);
            let writer = thread::Builder::new().spawn_scoped(scope, move || {
                let mut done = ends.iter().cycle().map_while(|end| end.recv().ok());
                done.try_for_each(|(parts, pair)| {
                    pair.lend(|step| exports.write(step, parts?))?;
                    drop(recycle.try_send(pair.found));
                    Ok(())
                })
            })?;
            let produced = produce(&mut Self { lanes, sent: 0, spent });
            // A failure to write came first, as it is about an earlier pair.
            writer.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).and(produced)
        })
    }

    /// Memory for a later result.
    pub fn spare(&self) -> PairMotion {
        self.spent.try_recv().unwrap_or_default()
    }

    pub fn pass_on(&mut self, [current, reference]: [OwnedSide; 2], found: PairMotion) -> Outcome {
        let lane = &self.lanes[self.sent % self.lanes.len()];
        self.sent += 1;
        let pair = Pair { current, reference, found, samples: PhantomData };
        lane.send(pair).map_err(|_| Failure::new("the writer has stopped"))
    }
}

/// Calls `write` on another thread for each item that `produce` passes on. In return for an item,
/// `produce` gets the one before, which has been written.
pub fn write_behind<T: Send, R>(
    mut write: impl FnMut(&T) -> Outcome + Send,
    produce: impl FnOnce(&mut dyn FnMut(T) -> Outcome<Option<T>>) -> Outcome<R>,
) -> Outcome<R> {
    let ((sender, items), (done, written)) = (sync_channel(0), sync_channel(1));
    thread::scope(|scope| {
        let writer = thread::Builder::new().spawn_scoped(scope, move || {
            items.into_iter().try_for_each(|item| write(&item).map(|()| drop(done.try_send(item))))
        })?;
        let produced = produce(&mut move |item| {
            sender.send(item).map_err(|_| Failure::new("the writer has stopped"))?;
            Ok(written.try_recv().ok())
        });
        // A failure to write came first, as it is about an earlier item.
        writer.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).and(produced)
    })
}
