//! Extra threads for work that the workers cannot get to, because they wait for that very work.
//!
//! A GPU holds many groups and kernels at once, so programs let a group wait for a later one, or for
//! another kernel. Here a group keeps its thread until it ends. So while a kernel that may wait is
//! running, a job that stands still gets more threads, twice as many each time.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::event::Runner;
use crate::job::Job;
use crate::pool::{Pool, spawn};
use crate::{Status, lock};

/// How long a job may stand still. Groups that merely take long look the same, so this is generous.
const PATIENCE: Duration = Duration::from_millis(400);
/// The most extra threads of one job, and the scratch memory that they may take together.
const MAX_THREADS: usize = 256;
const MAX_SCRATCH_BYTES: usize = 256 << 20;
/// Most extra threads only spin, so the program's own come first.
const NICENESS: i32 = 10;

#[derive(Default)]
pub(crate) struct Relief(Mutex<State>);

#[derive(Default)]
struct State {
    watched: Vec<Watched>,
    has_thread: bool,
}

struct Watched {
    job: Weak<Job>,
    /// How many units it has left if nothing moves.
    units_left: Option<u64>,
    extra_threads: usize,
}

impl Relief {
    /// Watches a job that may wait, until it has ended.
    pub fn watch(&'static self, job: &Arc<Job>) {
        let mut state = lock(&self.0);
        state.add(job);
        state.has_thread = state.has_thread || spawn("lockstep-watch".into(), || self.keep_watch());
    }

    fn keep_watch(&self) {
        loop {
            std::thread::sleep(PATIENCE);
            // It may be what the running kernels wait for.
            let next = Pool::get().first_unstarted();
            let mut state = lock(&self.0);
            state.forget_ended();
            let jobs = Vec::from_iter(state.watched.iter().filter_map(|it| it.job.upgrade()));
            if jobs.iter().any(|job| job.may_wait() && job.event.status() == Status::Running) {
                state
                    .watched
                    .iter_mut()
                    .for_each(|watched| watched.relieve_if_still(next.as_ref()));
                if let Some(next) =
                    next.as_ref().filter(|next| !jobs.iter().any(|job| Arc::ptr_eq(job, next)))
                {
                    state.add(next);
                }
            }
            let goes_on = !state.watched.is_empty();
            state.has_thread = goes_on;
            // The end of a job may run the user's code.
            drop(state);
            if !goes_on {
                return;
            }
        }
    }
}

impl State {
    fn add(&mut self, job: &Arc<Job>) {
        if self.watched.len() == self.watched.capacity() {
            self.forget_ended();
            self.watched.reserve(self.watched.len());
        }
        self.watched.push(Watched { job: Arc::downgrade(job), units_left: None, extra_threads: 0 });
    }

    fn forget_ended(&mut self) {
        self.watched.retain(|watched| watched.job.strong_count() > 0);
    }
}

impl Watched {
    fn relieve_if_still(&mut self, next: Option<&Arc<Job>>) {
        let Some(job) = self.job.upgrade() else { return };
        let is_next = next.is_some_and(|next| Arc::ptr_eq(next, &job));
        let units_left = job.undealt_units();
        // Only the oldest of the jobs that have not started gets its turn.
        let is_due = is_next || job.event.status() == Status::Running;
        let is_still = is_due && self.units_left == Some(units_left);
        let most = match job.may_wait() {
            true => MAX_THREADS.min(MAX_SCRATCH_BYTES / job.scratch_bytes().max(1)).max(1),
            false => 1,
        };
        let wanted = (job.width() + self.extra_threads).min(most - self.extra_threads) as u64;
        let count = if is_still { wanted.min(units_left) } else { 0 };
        (0..count).for_each(|_| lend_thread(Arc::clone(&job)));
        self.extra_threads += count as usize;
        self.units_left = Some(units_left - count);
    }
}

fn lend_thread(job: Arc<Job>) {
    spawn("lockstep-extra".into(), move || {
        // SAFETY: the call takes a number, and on Linux it affects only this thread.
        unsafe { libc::nice(NICENESS) };
        Pool::get().work_on(&job, 0, Runner::Pool);
    });
}
