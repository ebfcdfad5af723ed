//! Writes fields on a thread of their own, since a GPU finds them faster than one thread can both
//! feed it and write.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::{panic, thread};

use macroblock::{MotionField, Sample};

use crate::failure::{Failure, Outcome};
use crate::pipeline::{Consumer, Side, Step};

/// A GPU gives its fields in bursts. So many may wait, with no more than so many blocks in all.
const WAITING_FIELDS: usize = 32;
const WAITING_BLOCKS: usize = 1 << 18;

/// Passes on the details of each pair's frames and its one field, but no planes.
pub struct Relay(SyncSender<(Side<'static, u8>, Side<'static, u8>, MotionField)>);

impl Relay {
    /// Calls `produce`, and gives `consumer` all that it relayed. A field has about `blocks` blocks.
    pub fn run<R>(
        consumer: &mut (impl Consumer + Send),
        blocks: usize,
        produce: impl FnOnce(&mut Self) -> Outcome<R>,
    ) -> Outcome<R> {
        let (sender, pairs) = sync_channel(WAITING_FIELDS.min(WAITING_BLOCKS / blocks));
        thread::scope(|scope| {
            let writer = thread::Builder::new().spawn_scoped(scope, move || {
                pairs.into_iter().try_for_each(|(current, reference, field)| {
                    consumer.accept(&Step { current, reference, fields: &[&field] })
                })
            })?;
            let produced = produce(&mut Self(sender));
            // A failure to write came first, as it is about an earlier pair.
            writer.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).and(produced)
        })
    }
}

impl Consumer for Relay {
    fn accept<T: Sample>(&mut self, step: &Step<'_, T>) -> Outcome {
        let pair = (
            step.current.without_planes(),
            step.reference.without_planes(),
            step.fields[0].clone(),
        );
        self.0.send(pair).map_err(|_| Failure::new("the writer has stopped"))
    }
}
