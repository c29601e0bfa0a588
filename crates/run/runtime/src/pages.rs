//! Large blocks of memory, mapped so that transparent huge pages can back them.
//!
//! Faulting a block in costs more than most kernels that use it, so a few freed blocks are kept
//! for programs that allocate and free in a loop.

use std::ptr;
use std::sync::Mutex;

use crate::lock;

pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// A multiple of the page size of every supported system.
const GRANULE: usize = 64 << 10;
const MAX_SPARE_BYTES: usize = 256 << 20;

/// Freed blocks, oldest first.
pub(crate) type Spares = Vec<Pages>;
pub(crate) static SPARES: Mutex<Spares> = Mutex::new(Vec::new());

/// A private mapping that starts on a huge page.
#[derive(Debug)]
pub(crate) struct Pages {
    start: usize,
    len: usize,
}

impl Pages {
    /// At least `len` bytes with unspecified contents.
    pub fn take(len: usize) -> Option<Self> {
        let len = len.checked_next_multiple_of(GRANULE)?;
        let mut spares = lock(&SPARES);
        if let Some(index) = spares.iter().rposition(|pages| pages.len == len) {
            return Some(spares.remove(index));
        }
        drop(spares);
        Self::map(len).or_else(|| {
            lock(&SPARES).clear();
            Self::map(len)
        })
    }

    fn map(len: usize) -> Option<Self> {
        let padded = len.checked_add(HUGE_PAGE)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping, at an address of the system's choice.
        let base = unsafe { libc::mmap(ptr::null_mut(), padded, access, kind, -1, 0) };
        if base == libc::MAP_FAILED {
            return None;
        }
        let base = base as usize;
        let start = base.next_multiple_of(HUGE_PAGE);
        drop(Self { start: base, len: start - base });
        drop(Self { start: start + len, len: base + padded - (start + len) });
        // SAFETY: advice on our own mapping. Where it is refused, small pages serve.
        unsafe { libc::madvise(start as *mut _, len, libc::MADV_HUGEPAGE) };
        Some(Self { start, len })
    }

    pub fn start(&self) -> usize {
        self.start
    }

    /// Frees the block, or keeps it for a later [`Pages::take`].
    pub fn give_back(self) {
        if self.len > MAX_SPARE_BYTES {
            return;
        }
        let mut spares = lock(&SPARES);
        spares.push(self);
        while spares.iter().map(|pages| pages.len).sum::<usize>() > MAX_SPARE_BYTES {
            spares.remove(0);
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: this value owns the range.
            unsafe { libc::munmap(self.start as *mut _, self.len) };
        }
    }
}
