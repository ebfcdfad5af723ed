//! A thread that works through jobs in order while its owner goes on.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use macroblock_core::{Error, ErrorKind, Result};

/// Jobs come back when they are done, so that their memory is used again.
pub(super) struct Background<J> {
    /// Taken on drop, which ends the thread.
    thread: Option<(SyncSender<J>, JoinHandle<()>)>,
    done: Receiver<(J, Result<()>)>,
    spare: Vec<J>,
    capacity: u64,
    sent: u64,
    finished: u64,
}

fn stopped<E>(_: E) -> Error {
    Error::new(ErrorKind::Device, "the search thread has stopped")
}

impl<J: Send + 'static> Background<J> {
    /// Starts a thread that can be behind by all of `jobs`, unless the system has none to give.
    pub(super) fn start(
        jobs: Vec<J>,
        work: impl Fn(&mut J) -> Result<()> + Send + 'static,
    ) -> Option<Self> {
        let ((send, waiting), (finish, done)) =
            (sync_channel(jobs.len()), sync_channel(jobs.len()));
        let run = move || {
            for mut job in waiting {
                let outcome = work(&mut job);
                if finish.send((job, outcome)).is_err() {
                    break;
                }
            }
        };
        let thread =
            std::thread::Builder::new().name("macroblock-stream".into()).spawn(run).ok()?;
        let capacity = jobs.len() as u64;
        Some(Self {
            thread: Some((send, thread)),
            done,
            spare: jobs,
            capacity,
            sent: 0,
            finished: 0,
        })
    }

    /// Starts the job that `fill` makes out of a finished one, and returns its number.
    pub(super) fn send(&mut self, fill: impl FnOnce(&mut J)) -> Result<u64> {
        self.wait((self.sent + 1).saturating_sub(self.capacity))?;
        let (mut job, (send, _)) =
            self.spare.pop().zip(self.thread.as_ref()).ok_or(()).map_err(stopped)?;
        fill(&mut job);
        send.send(job).map_err(stopped)?;
        self.sent += 1;
        Ok(self.sent)
    }

    /// Waits for the jobs up to `number`. They count from 1.
    pub(super) fn wait(&mut self, number: u64) -> Result<()> {
        while self.finished < number {
            let (job, outcome) = self.done.recv().map_err(stopped)?;
            self.spare.push(job);
            self.finished += 1;
            outcome?;
        }
        Ok(())
    }
}

impl<J> Drop for Background<J> {
    fn drop(&mut self) {
        if let Some((send, thread)) = self.thread.take() {
            drop(send);
            // A panic there has already been reported, as an error of `wait`.
            let _ = thread.join();
        }
    }
}
