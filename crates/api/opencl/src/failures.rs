//! How the user hears of a command that did not run or did not finish, even without its event.
//!
//! The failure is reported as it happens, and the next call that waits on the queue returns it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use lockstep_runtime::{Event, Failure, Watcher, failure_count, lock};

use crate::boundary::{Object, Ref};
use crate::context::Context;
use crate::error::{Error, Result};

/// The failures of one queue's commands since a call last waited on it.
pub struct Failures {
    /// Weak, since a command's threads may hold this after the command has ended.
    context: Weak<Object<Context>>,
    /// Oldest first, and each kind once.
    recent: Mutex<Vec<Recent>>,
    /// Whether there are any, which spares the usual call the lock.
    has_recent: AtomicBool,
}

/// A kind of failure, with the [`failure_count`] when it first and last happened.
struct Recent {
    failure: Failure,
    first: u64,
    last: u64,
}

impl Failures {
    pub fn new(context: &Ref<Context>) -> Arc<Self> {
        let (recent, has_recent) = Default::default();
        Arc::new(Self { context: Arc::downgrade(context), recent, has_recent })
    }

    pub fn watcher(self: &Arc<Self>) -> Watcher {
        let watched = Arc::clone(self);
        Arc::new(move |failure| watched.add(failure))
    }

    /// Notes and reports a failure. One fault may fail any number of commands, so repeats are left out.
    fn add(&self, failure: Failure) {
        if failure == Failure::Assertion {
            // Only SYCL has `assert`, and DPC++ leaves it to the driver to end the process.
            std::process::abort();
        }
        let mut recent = lock(&self.recent);
        let now = failure_count();
        if let Some(known) = recent.iter_mut().find(|known| known.failure == failure) {
            known.last = now;
            return;
        }
        recent.push(Recent { failure, first: now, last: now });
        self.has_recent.store(true, Ordering::Release);
        drop(recent);
        let error = Error::from(failure);
        match self.context.upgrade() {
            Some(context) => error.told_to(&context).report("a command failed"),
            None => error.report("a command failed"),
        }
    }

    /// Gives the first failure, and forgets all. A cancellation is none: the user asked for it.
    pub fn take(&self) -> Result {
        self.take_until(u64::MAX)
    }

    /// The same for those that happened by the end of `event`.
    pub fn take_before(&self, event: &Event) -> Result {
        self.take_until(event.failures_before())
    }

    fn take_until(&self, time: u64) -> Result {
        if !self.has_recent.load(Ordering::Acquire) {
            return Ok(());
        }
        let mut recent = lock(&self.recent);
        let mut due = recent.iter().filter(|known| known.first <= time).map(|known| known.failure);
        let fault = due.find(|&failure| failure != Failure::Cancelled);
        recent.retain(|known| known.last > time);
        recent
            .iter_mut()
            .filter(|known| known.first <= time)
            .for_each(|known| known.first = known.last);
        self.has_recent.store(!recent.is_empty(), Ordering::Release);
        match fault {
            Some(fault) => Err(error!(CL_OUT_OF_RESOURCES, "an earlier command failed: {fault}")),
            None => Ok(()),
        }
    }
}
