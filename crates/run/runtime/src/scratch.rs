//! The memory that a thread runs a kernel in. It holds local memory, private arrays and the values
//! that live across barriers.
//!
//! Each thread keeps a small block. Large ones are lent for one launch, and only while the machine
//! has the memory: the system grants more than there is, and kills the process that touches it. A
//! thread that gets none waits for another's, so launches run on as many threads as there is room for.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::pool::Pool;
use crate::{ALIGNMENT, Allocation, Failure, control_group, lock};

/// The largest block that a thread keeps.
pub(crate) const KEPT_BYTES: usize = 16 << 20;

thread_local! {
    static KEPT: Cell<Option<Box<Allocation>>> = const { Cell::new(None) };
}

/// A block that is the calling thread's own until it is dropped. The box makes it cheap to pass.
pub(crate) struct Scratch(Option<Box<Allocation>>);

impl Scratch {
    /// At least `bytes`. A wait for them ends early once they are no longer wanted.
    pub fn take(bytes: usize, is_wanted: impl Fn() -> bool) -> Result<Self, Failure> {
        let block = if bytes > KEPT_BYTES {
            Pool::get().lender.lend(bytes, is_wanted).map(Box::new)
        } else {
            let kept = KEPT.try_with(Cell::take).ok().flatten();
            let kept = kept.filter(|block| block.size() >= bytes);
            kept.or_else(|| Allocation::new(bytes, ALIGNMENT).ok().map(Box::new))
        };
        block.map(|block| Self(Some(block))).ok_or(Failure::OutOfMemory)
    }

    pub fn block(&self) -> &Allocation {
        self.0.as_deref().expect("the block is only taken to be given back")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        match self.0.take() {
            Some(block) if block.size() > KEPT_BYTES => Pool::get().lender.take_back(*block),
            block => _ = KEPT.try_with(|kept| kept.set(block)),
        }
    }
}

/// Keeps count of the large blocks.
#[derive(Default)]
pub(crate) struct Lender {
    lent_bytes: Mutex<usize>,
    wake: Condvar,
}

impl Lender {
    /// Fails if there is no room although no other block is lent.
    fn lend(&self, bytes: usize, is_wanted: impl Fn() -> bool) -> Option<Allocation> {
        let mut lent_bytes = lock(&self.lent_bytes);
        while is_wanted() {
            // The blocks that are lent may not have been touched yet.
            let needed = lent_bytes.saturating_add(bytes) as u64;
            if control_group::memory_left().is_none_or(|left| needed <= left)
                && let Ok(block) = Allocation::new(bytes, ALIGNMENT)
            {
                *lent_bytes += bytes;
                return Some(block);
            }
            if *lent_bytes == 0 {
                break;
            }
            lent_bytes = self.wake.wait(lent_bytes).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn take_back(&self, block: Allocation) {
        let bytes = block.size();
        drop(block);
        *lock(&self.lent_bytes) -= bytes;
        self.wake.notify_all();
    }
}
