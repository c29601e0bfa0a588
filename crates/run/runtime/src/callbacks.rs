//! Calls the user's callbacks on a stack of bounded depth.
//!
//! A callback may set off the next, by ending an event or releasing an object, and such a chain
//! has no limit. Past a few levels, a callback is put off until the one that caused it has returned.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::{Command, is_host_thread};

/// How many callbacks may be on a thread's stack.
const MAX_DEPTH: u32 = 4;
/// A chain may go on until the very thread that it runs on stops it. After this long, that thread
/// is let go.
const PATIENCE: Duration = Duration::from_secs(1);

type Callback = Box<dyn FnOnce() + Send>;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// It waits within the deepest callback, perhaps for the effect of another, so none may be put off.
    static IS_BLOCKED: Cell<bool> = const { Cell::new(false) };
    static DEFERRED: RefCell<VecDeque<Callback>> = const { RefCell::new(VecDeque::new()) };
}

/// Calls the user's code: at once, unless this thread is deep in callbacks already.
pub fn call_back(callback: impl FnOnce() + Send + 'static) {
    let depth = DEPTH.get();
    if depth < MAX_DEPTH {
        DEPTH.set(depth + 1);
        callback();
        if depth + 1 == MAX_DEPTH {
            run_deferred();
        }
        DEPTH.set(depth);
    } else if IS_BLOCKED.get() || DEFERRED.try_with(|_| ()).is_err() {
        Command::host(move || call_back(callback)).detach();
    } else {
        DEFERRED.with_borrow_mut(|deferred| deferred.push_back(Box::new(callback)));
    }
}

/// Runs `wait`, with another thread calling whatever this one would put off until after it.
pub(crate) fn blocking(wait: impl FnOnce()) {
    if DEPTH.get() < MAX_DEPTH {
        return wait();
    }
    hand_over_deferred();
    let was_blocked = IS_BLOCKED.replace(true);
    wait();
    IS_BLOCKED.set(was_blocked);
}

fn run_deferred() {
    let start = Instant::now();
    while let Ok(Some(callback)) = DEFERRED.try_with(|deferred| deferred.borrow_mut().pop_front()) {
        callback();
        if start.elapsed() > PATIENCE && !is_host_thread() {
            hand_over_deferred();
        }
    }
}

fn hand_over_deferred() {
    let deferred = DEFERRED.try_with(RefCell::take).unwrap_or_default();
    if !deferred.is_empty() {
        Command::host(move || deferred.into_iter().for_each(call_back)).detach();
    }
}
