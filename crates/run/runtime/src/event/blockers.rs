//! Counts what an event waits for.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use crate::words::AtomicUsize;

/// The events before one that have not ended, plus one until it is released.
pub(crate) struct Blockers(AtomicUsize);

impl Blockers {
    pub fn new() -> Self {
        Self(AtomicUsize::new(1))
    }

    /// Only before the event is released.
    pub fn add(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    /// Whether it was the last. The caller then sees all that the others did before theirs.
    pub fn remove(&self) -> bool {
        self.0.fetch_sub(1, AcqRel) == 1
    }
}
