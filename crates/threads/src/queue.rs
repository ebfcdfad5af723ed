//! Jobs that run on the pool while their owner goes on.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::pool::Threads;

/// A piece of work that owns its input and its output.
pub trait Job: Send + 'static {
    /// Does the work.
    fn run(&mut self);
}

/// Gives jobs back in the order in which they came, so that their memory can be used again.
///
/// Dropping it waits for the jobs that are running, and drops the rest. So no thread is inside a
/// driver when a program ends.
pub struct Queue<J>(Arc<Shared<J>>);

struct Shared<J> {
    threads: Threads,
    /// The most jobs that run at once.
    width: usize,
    state: Mutex<State<J>>,
    finished: Condvar,
}

struct State<J> {
    waiting: VecDeque<J>,
    /// The jobs that have started and not been given back. One that is running is `None`.
    started: VecDeque<Option<thread::Result<J>>>,
    given_back: usize,
    /// The number of turns that the pool has been asked for and has not finished.
    turns: usize,
}

impl<J: Job> Queue<J> {
    /// A queue whose jobs run side by side. With one thread, they run inside [`push`](Self::push).
    pub fn parallel(threads: &Threads) -> Self {
        Self::new(threads, usize::MAX)
    }

    /// A queue whose jobs run one after the other. Each may spread its work over the pool.
    pub fn serial(threads: &Threads) -> Self {
        Self::new(threads, 1)
    }

    /// A queue of which at most `width` jobs run at once.
    pub fn new(threads: &Threads, width: usize) -> Self {
        let state =
            State { waiting: VecDeque::new(), started: VecDeque::new(), given_back: 0, turns: 0 };
        let (threads, state) = (threads.clone(), Mutex::new(state));
        Self(Arc::new(Shared { threads, width, state, finished: Condvar::new() }))
    }

    /// Starts a job.
    pub fn push(&mut self, job: J) {
        let mut state = self.0.lock();
        state.waiting.push_back(job);
        if state.turns < self.0.width {
            state.turns += 1;
            drop(state);
            Shared::ask_for_turn(&self.0);
        }
    }

    /// The oldest job if it has finished. If it panicked, so does this.
    pub fn try_pop(&mut self) -> Option<J> {
        let mut state = self.0.lock();
        let outcome = state.started.front_mut()?.take()?;
        state.started.pop_front();
        state.given_back = state.given_back.wrapping_add(1);
        drop(state);
        Some(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Waits for the oldest job, if there is one.
    pub fn pop(&mut self) -> Option<J> {
        let is_unfinished = |state: &mut State<J>| {
            state.in_flight() > 0 && state.started.front().is_none_or(Option::is_none)
        };
        drop(self.0.finished.wait_while(self.0.lock(), is_unfinished));
        self.try_pop()
    }
}

impl<J> State<J> {
    fn in_flight(&self) -> usize {
        self.waiting.len() + self.started.len()
    }
}

impl<J> Shared<J> {
    fn lock(&self) -> MutexGuard<'_, State<J>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<J: Job> Shared<J> {
    /// A turn is one job, so that a queue that is never empty does not keep a thread to itself.
    fn ask_for_turn(this: &Arc<Self>) {
        let shared = Arc::clone(this);
        this.threads.spawn(move || {
            if shared.take_turn() {
                Self::ask_for_turn(&shared);
            }
        });
    }

    /// Runs the next job. Says whether another is waiting that has no turn coming.
    fn take_turn(&self) -> bool {
        let mut state = self.lock();
        let Some(mut job) = state.waiting.pop_front() else { return false };
        let number = state.given_back.wrapping_add(state.started.len());
        state.started.push_back(None);
        drop(state);
        let outcome = catch_unwind(AssertUnwindSafe(|| job.run())).map(|()| job);

        let mut state = self.lock();
        let place = number.wrapping_sub(state.given_back);
        state.started[place] = Some(outcome);
        let goes_on = state.in_flight() > state.started.len() && state.turns == self.width;
        state.turns -= usize::from(!goes_on);
        self.finished.notify_one();
        goes_on
    }
}

impl<J> Drop for Queue<J> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.waiting.clear();
        let is_running = |state: &mut State<J>| state.started.iter().any(Option::is_none);
        let state = self.0.finished.wait_while(state, is_running);
        state.unwrap_or_else(PoisonError::into_inner).started.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    struct Call(usize, Box<dyn FnMut() + Send>);

    impl Job for Call {
        fn run(&mut self) {
            self.1();
        }
    }

    #[test]
    fn jobs_come_back_in_order_though_they_finish_out_of_it() {
        let (mut queue, (send, receive)) = (Queue::parallel(&Threads::new(2)), channel());
        queue.push(Call(0, Box::new(move || receive.recv().unwrap())));
        queue.push(Call(1, Box::new(|| ())));
        assert!(queue.try_pop().is_none());
        queue.push(Call(2, Box::new(move || send.send(()).unwrap())));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| Some(queue.pop()?.0))), [0, 1, 2]);
    }

    #[test]
    fn a_serial_queue_runs_one_job_at_a_time() {
        for threads in [1, 4].map(Threads::new) {
            let (mut queue, log) = (Queue::serial(&threads), Arc::new(Mutex::new(Vec::new())));
            for number in 0..300 {
                let log = Arc::clone(&log);
                let note = move || log.try_lock().unwrap().push(number);
                queue.push(Call(number, Box::new(note)));
                if number % 7 == 0 {
                    queue.pop();
                }
            }
            while queue.pop().is_some() {}
            assert_eq!(*log.lock().unwrap(), Vec::from_iter(0..300));
        }
    }

    #[test]
    fn a_panic_reaches_the_owner_and_the_queue_goes_on() {
        let mut queue = Queue::serial(&Threads::new(2));
        queue.push(Call(0, Box::new(|| resume_unwind(Box::new(())))));
        queue.push(Call(1, Box::new(|| ())));
        assert!(catch_unwind(AssertUnwindSafe(|| queue.pop())).is_err());
        assert_eq!(queue.pop().unwrap().0, 1);
    }

    #[test]
    fn no_job_outlives_its_queue() {
        let (mut queue, token) = (Queue::parallel(&Threads::new(3)), Arc::new(()));
        for number in 0..50 {
            let token = Arc::clone(&token);
            queue.push(Call(number, Box::new(move || drop(Arc::clone(&token)))));
        }
        drop(queue);
        assert_eq!(Arc::strong_count(&token), 1);
    }
}
