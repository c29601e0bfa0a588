//! Holds host tasks back until the host waits.
//!
//! Nothing records what a task accesses. So it must run after the commands that nothing orders it
//! with, and meet the pages that these have left protected.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::ledger;
use crate::lock;

/// How many threads wait for commands.
static WAITERS: Mutex<usize> = Mutex::new(0);
static WAITING_BEGINS: Condvar = Condvar::new();

/// A host may wait for a task in ways of its own. Each time that it seems to, this is halved.
static PATIENCE_MICROSECONDS: AtomicU64 = AtomicU64::new(400_000);

/// Lets host tasks run during a wait.
pub fn waiting(wait: impl FnOnce()) {
    *lock(&WAITERS) += 1;
    WAITING_BEGINS.notify_all();
    wait();
    *lock(&WAITERS) -= 1;
}

/// Returns once a thread waits, or no command has started or ended for a while.
pub fn hold_back() {
    loop {
        let (before, patience) = (ledger::activity(), PATIENCE_MICROSECONDS.load(Relaxed));
        let limit = Duration::from_micros(patience);
        let woken = WAITING_BEGINS.wait_timeout_while(lock(&WAITERS), limit, |count| *count == 0);
        if !woken.unwrap_or_else(PoisonError::into_inner).1.timed_out() {
            return;
        }
        PATIENCE_MICROSECONDS.store(patience / 2, Relaxed);
        if ledger::activity() == before || patience == 0 {
            return;
        }
    }
}
