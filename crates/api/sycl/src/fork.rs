//! Keeps a `fork` from copying a lock that another thread holds.
//!
//! This crate takes its locks only within a *section*, and a fork waits until no thread is in one.
//! By then it has shut the compiler, so a section must not compile, nor call the user's code.

use std::any::Any;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use lockstep_runtime::{hold_across_forks, lock};

use crate::{failures, pending};

/// Shared by the threads that are in a section.
static SECTIONS: RwLock<()> = RwLock::new(());

thread_local! {
    static IS_IN_SECTION: Cell<bool> = const { Cell::new(false) };
}

/// While this lives, no other thread forks. Sections may nest.
pub struct Section(Option<RwLockReadGuard<'static, ()>>);

impl Section {
    pub fn enter() -> Self {
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        if IS_IN_SECTION.get() {
            return Self(None);
        }
        if !IS_WATCHING.load(Ordering::Acquire) {
            hold_across_forks(Fork::begin);
            IS_WATCHING.store(true, Ordering::Release);
        }
        IS_IN_SECTION.set(true);
        Self(Some(SECTIONS.read().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Whether this thread is in one. The user's code sees that only from a signal handler.
    pub fn is_entered() -> bool {
        IS_IN_SECTION.get()
    }
}

impl Drop for Section {
    fn drop(&mut self) {
        if self.0.take().is_some() {
            IS_IN_SECTION.set(false);
        }
    }
}

/// A value behind a lock that a forked child always finds free.
pub struct ProcessLock<T>(Mutex<T>);

impl<T> ProcessLock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        let _section = Section::enter();
        action(&mut lock(&self.0))
    }
}

/// A fork in progress. The parent and the child each drop a copy.
struct Fork {
    parent: u32,
    sections: Option<RwLockWriteGuard<'static, ()>>,
}

impl Fork {
    fn begin() -> Box<dyn Any> {
        if Section::is_entered() {
            return Box::new(());
        }
        let sections = SECTIONS.write().unwrap_or_else(PoisonError::into_inner);
        Box::new(Self { parent: std::process::id(), sections: Some(sections) })
    }
}

impl Drop for Fork {
    fn drop(&mut self) {
        self.sections = None;
        if std::process::id() != self.parent {
            failures::inherit(pending::forget_all());
        }
    }
}
