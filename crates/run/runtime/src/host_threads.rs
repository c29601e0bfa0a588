//! The threads that call the user's functions. Such a function may block for as long as it likes,
//! even on a later command, so it must not take up one of the pool's workers.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::event::Runner;
use crate::job::Job;
use crate::lock;
use crate::pool::{Pool, spawn};

/// How many functions may run or block at one time. Further ones wait for their turn.
const MAX_THREADS: usize = 256;

thread_local! {
    static IS_HOST_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Whether the calling thread is one that runs host functions.
pub fn is_host_thread() -> bool {
    IS_HOST_THREAD.get()
}

#[derive(Default)]
pub(crate) struct HostThreads {
    state: Mutex<State>,
    wake: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Job>,
    threads: usize,
    /// The threads that are within a function.
    busy: usize,
}

impl HostThreads {
    /// Runs a job of one unit, on a new thread if all are taken.
    pub fn submit(&'static self, job: Job) {
        let mut state = lock(&self.state);
        state.waiting.push_back(job);
        if state.busy + state.waiting.len() > state.threads && state.threads < MAX_THREADS {
            state.threads += usize::from(spawn("lockstep-host".into(), || self.serve()));
        }
        if state.threads == 0 {
            return state.waiting.drain(..).for_each(|job| Pool::get().submit(job));
        }
        drop(state);
        self.wake.notify_one();
    }

    fn serve(&self) {
        IS_HOST_THREAD.set(true);
        loop {
            let state = self.wake.wait_while(lock(&self.state), |state| state.waiting.is_empty());
            let mut state = state.unwrap_or_else(PoisonError::into_inner);
            let Some(job) = state.waiting.pop_front() else { continue };
            state.busy += 1;
            drop(state);
            let outcome = job.work(0);
            lock(&self.state).busy -= 1;
            if let Some(outcome) = outcome {
                job.event.end(outcome, Runner::Pool);
            }
        }
    }
}
