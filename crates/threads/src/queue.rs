//! Jobs that run on the pool while their owner goes on.

use std::collections::VecDeque;
use std::mem::replace;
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
    /// The jobs that have not been given back, the oldest first.
    jobs: VecDeque<Progress<J>>,
    given_back: u64,
    /// The number of turns that the pool has been asked for and has not begun.
    asked: usize,
    running: usize,
}

enum Progress<J> {
    /// With the numbers of the jobs that must finish first.
    Waiting(J, [u64; 2]),
    Running,
    Finished(thread::Result<J>),
}

impl<J: Job> Queue<J> {
    /// A queue whose jobs run side by side. With one thread, they run inside [`push`](Self::push).
    pub fn parallel(threads: &Threads) -> Self {
        Self::new(threads, threads.count())
    }

    /// A queue whose jobs run one after the other. Each may spread its work over the pool.
    pub fn serial(threads: &Threads) -> Self {
        Self::new(threads, 1)
    }

    fn new(threads: &Threads, width: usize) -> Self {
        let state = State { jobs: VecDeque::new(), given_back: 0, asked: 0, running: 0 };
        let (threads, state) = (threads.clone(), Mutex::new(state));
        Self(Arc::new(Shared { threads, width, state, finished: Condvar::new() }))
    }

    /// Starts a job.
    pub fn push(&mut self, job: J) {
        self.push_after(job, [0; 2]);
    }

    /// Starts a job once two earlier ones have finished. Jobs are numbered from 1, and 0 is none.
    /// Later jobs may overtake it meanwhile.
    pub fn push_after(&mut self, job: J, earlier: [u64; 2]) {
        let mut state = self.0.lock();
        state.jobs.push_back(Progress::Waiting(job, earlier));
        Shared::ask_for_turns(&self.0, state);
    }

    /// The oldest job if it has finished. If it panicked, so does this.
    pub fn try_pop(&mut self) -> Option<J> {
        let mut state = self.0.lock();
        let Progress::Finished(outcome) = state.jobs.pop_front_if(|job| job.is_finished())? else {
            return None;
        };
        state.given_back += 1;
        drop(state);
        Some(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Waits for the oldest job, if there is one.
    pub fn pop(&mut self) -> Option<J> {
        let is_unfinished =
            |state: &mut State<J>| state.jobs.front().is_some_and(|job| !job.is_finished());
        drop(self.0.finished.wait_while(self.0.lock(), is_unfinished));
        self.try_pop()
    }
}

impl<J> Progress<J> {
    fn is_finished(&self) -> bool {
        matches!(self, Self::Finished(_))
    }
}

impl<J> State<J> {
    /// The places of the jobs that can start.
    fn startable(&self) -> impl Iterator<Item = usize> {
        let is_over = |&number: &u64| {
            let place = number.checked_sub(self.given_back + 1);
            place.is_none_or(|place| self.jobs[place as usize].is_finished())
        };
        (0..self.jobs.len()).filter(move |&place| match &self.jobs[place] {
            Progress::Waiting(_, earlier) => earlier.iter().all(is_over),
            _ => false,
        })
    }
}

impl<J> Shared<J> {
    fn lock(&self) -> MutexGuard<'_, State<J>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<J: Job> Shared<J> {
    /// A turn is one job, so that a queue that is never empty does not keep a thread to itself.
    fn ask_for_turns(this: &Arc<Self>, mut state: MutexGuard<'_, State<J>>) {
        let wanted = state.startable().take(this.width - state.running).count();
        let more = wanted.saturating_sub(state.asked);
        state.asked += more;
        drop(state);
        for _ in 0..more {
            let shared = Arc::clone(this);
            this.threads.spawn(move || Self::take_turn(&shared));
        }
    }

    fn take_turn(this: &Arc<Self>) {
        let mut state = this.lock();
        state.asked -= 1;
        let Some(place) = state.startable().next() else { return };
        let Progress::Waiting(mut job, _) = replace(&mut state.jobs[place], Progress::Running)
        else {
            return;
        };
        let earlier_jobs = state.given_back + place as u64;
        state.running += 1;
        drop(state);
        let outcome = catch_unwind(AssertUnwindSafe(|| job.run())).map(|()| job);

        let mut state = this.lock();
        let place = (earlier_jobs - state.given_back) as usize;
        state.jobs[place] = Progress::Finished(outcome);
        state.running -= 1;
        if place == 0 || state.running == 0 {
            this.finished.notify_one();
        }
        Self::ask_for_turns(this, state);
    }
}

impl<J> Drop for Queue<J> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        // A job that looks as if it were running is never started, and the others keep their places.
        let waiting = state.jobs.iter_mut().filter(|job| matches!(job, Progress::Waiting(..)));
        waiting.for_each(|job| *job = Progress::Running);
        let state = self.0.finished.wait_while(state, |state| state.running > 0);
        state.unwrap_or_else(PoisonError::into_inner).jobs.clear();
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
    fn a_job_waits_for_those_that_it_needs_and_others_overtake_it() {
        let (mut queue, (send, receive)) = (Queue::parallel(&Threads::new(2)), channel());
        let (log, entries) = channel();
        let logging = |number| {
            let log = log.clone();
            Call(number, Box::new(move || log.send(number).unwrap()))
        };
        queue.push(Call(1, Box::new(move || receive.recv().unwrap())));
        queue.push_after(logging(2), [0, 1]);
        queue.push(logging(3));
        queue.push_after(logging(4), [2, 3]);
        assert_eq!(entries.recv(), Ok(3));
        send.send(()).unwrap();
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| Some(queue.pop()?.0))), [1, 2, 3, 4]);
        assert_eq!(Vec::from_iter(entries.try_iter()), [2, 4]);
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
