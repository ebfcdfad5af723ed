//! Prepares the outputs of several pairs at once on the engine's pool, and writes them on a thread
//! of their own. A GPU finds fields faster than one thread can feed it and do either.

use std::marker::PhantomData;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{panic, thread};

use macroblock::{Engine, PairMotion, Sample};

use crate::export::{Exports, Part, Preparer};
use crate::failure::{Failure, Outcome};
use crate::jobs::Jobs;
use crate::step::{OwnedSide, Step};

/// A GPU gives its fields in bursts. So many pairs may be on their way, with about so many bytes.
const MOST_PAIRS: usize = 48;
const MOST_BYTES: usize = 56 << 20;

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

/// Where the writer waits for a pair and its parts.
type Promise<T> = Receiver<(Outcome<Vec<Part<T>>>, Pair<T>)>;

/// Takes pairs that have one field, and frames of `T`.
pub struct Relay<T: Sample> {
    promised: SyncSender<Promise<T>>,
    jobs: Jobs<Preparer>,
    /// Results that have been written, and whose memory can serve again.
    spent: Receiver<PairMotion>,
}

impl<T: Sample> Relay<T> {
    /// Calls `produce`, and gives `exports` all that it relayed. A pair and its outputs take about
    /// `pair_bytes`, and the run has so many `threads`.
    pub fn run<R>(
        engine: Engine,
        exports: &mut Exports,
        (threads, pair_bytes): (usize, usize),
        produce: impl FnOnce(&mut Self) -> Outcome<R>,
    ) -> Outcome<R> {
        let room = (MOST_BYTES / pair_bytes).min(3 * threads).clamp(1, MOST_PAIRS);
        let (promised, promises) = sync_channel::<Promise<T>>(room - 1);
        let ((recycle, spent), jobs) = (sync_channel(room), Jobs::new(engine, exports.preparer()));
        thread::scope(|scope| {
            let writer = thread::Builder::new().spawn_scoped(scope, move || {
                promises.into_iter().try_for_each(|promise| {
                    let (parts, pair) = promise.recv().expect("the pool runs every job");
                    pair.lend(|step| exports.write(step, parts?))?;
                    drop(recycle.try_send(pair.found));
                    Ok(())
                })
            })?;
            let produced = produce(&mut Self { promised, jobs, spent });
            // A failure to write came first, as it is about an earlier pair.
            writer.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).and(produced)
        })
    }

    /// Memory for a later result.
    pub fn spare(&self) -> PairMotion {
        self.spent.try_recv().unwrap_or_default()
    }

    pub fn pass_on(&mut self, [current, reference]: [OwnedSide; 2], found: PairMotion) -> Outcome {
        let pair = Pair { current, reference, found, samples: PhantomData };
        let (done, promise) = sync_channel(1);
        self.promised.send(promise).map_err(|_| Failure::new("the writer has stopped"))?;
        self.jobs.spawn(move |preparer| {
            drop(done.send((pair.lend(|step| preparer.prepare(step)), pair)));
        });
        Ok(())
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
