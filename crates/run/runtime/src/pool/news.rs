//! What spinning threads learn of the pool without its lock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::words::{AtomicBool, AtomicU64};

#[derive(Default)]
pub(crate) struct News {
    submissions: AtomicU64,
    has_openings: AtomicBool,
}

impl News {
    /// Under the pool's lock.
    pub fn set_has_openings(&self, has_openings: bool) {
        self.has_openings.store(has_openings, Relaxed);
    }

    /// Whether any job can use another thread, for those who would only lock to find none.
    pub fn has_openings(&self) -> bool {
        self.has_openings.load(Relaxed)
    }

    /// Counts a job, once it can be found.
    pub fn announce(&self) {
        self.submissions.fetch_add(1, Release);
    }

    /// Whoever looks for work after this finds the jobs that it counts.
    pub fn submissions(&self) -> u64 {
        self.submissions.load(Acquire)
    }
}
