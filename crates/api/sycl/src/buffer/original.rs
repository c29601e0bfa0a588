//! The first contents of the program's own memory.
//!
//! Kernels work in that memory, yet the program may cancel the write-back afterwards, and then
//! expects it unchanged. So bytes are saved before they are first written. Only a process that has
//! code which can cancel pays for this.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lockstep_runtime::Allocation;
use rangemap::RangeSet;

use crate::error::Result;
use crate::fork::ProcessLock;

static MAY_CANCEL: AtomicBool = AtomicBool::new(false);

pub struct Original {
    addresses: Range<usize>,
    /// Some bytes were written before any code that can cancel was loaded.
    is_lost: AtomicBool,
    saved: ProcessLock<Option<Saved>>,
}

struct Saved {
    /// It has room for all bytes.
    memory: Allocation,
    bytes: RangeSet<usize>,
}

impl Original {
    /// # Safety
    /// The memory outlives this, and may be written if the buffer is.
    pub unsafe fn new(addresses: Range<usize>) -> Self {
        Self { addresses, is_lost: AtomicBool::new(false), saved: ProcessLock::new(None) }
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }

    /// Called before a write is submitted. No earlier one can be at work on the bytes that it saves.
    pub fn save(&self, bytes: &Range<usize>) -> Result {
        if bytes.is_empty() || self.is_lost() {
            return Ok(());
        }
        if !MAY_CANCEL.load(Relaxed) {
            self.is_lost.store(true, Relaxed);
            return Ok(());
        }
        self.saved.with(|saved| {
            let saved = match saved {
                Some(saved) => saved,
                None => {
                    let memory = Allocation::new(self.addresses.len(), 1)?;
                    saved.insert(Saved { memory, bytes: RangeSet::new() })
                }
            };
            for part in saved.bytes.gaps(bytes) {
                copy(self.addresses.start, saved.memory.address(), &part);
            }
            saved.bytes.insert(bytes.clone());
            Ok(())
        })
    }

    /// Takes what these bytes hold now for their first contents.
    pub fn renew(&self, bytes: &Range<usize>) {
        self.saved.with(|saved| {
            let Some(saved) = saved else { return };
            for part in saved.bytes.overlapping(bytes) {
                let part = part.start.max(bytes.start)..part.end.min(bytes.end);
                copy(self.addresses.start, saved.memory.address(), &part);
            }
        });
    }

    /// Puts the first contents back.
    pub fn restore(&self) {
        let Some(saved) = self.saved.with(Option::take) else { return };
        for part in saved.bytes.iter() {
            copy(saved.memory.address(), self.addresses.start, part);
        }
    }

    /// Puts the first contents back, and gives the last ones if they differ. It allocates nothing,
    /// since a destructor could not report that this failed.
    pub fn exchange(&self) -> Option<Allocation> {
        let saved = self.saved.with(Option::take)?;
        let (home, spare) = (self.addresses.start, saved.memory.address());
        for part in saved.bytes.iter() {
            let [first, second] = [home, spare].map(|start| (start + part.start) as *mut u8);
            // SAFETY: both have room for all bytes, and the buffer's uses have ended.
            unsafe { std::ptr::swap_nonoverlapping(first, second, part.len()) };
        }
        for part in saved.bytes.gaps(&(0..self.addresses.len())) {
            copy(home, spare, &part);
        }
        Some(saved.memory)
    }
}

/// Copies some bytes between the program's memory and the saved ones, in either direction.
fn copy(from: usize, to: usize, bytes: &Range<usize>) {
    // SAFETY: both have room for all bytes, and nothing else writes these meanwhile.
    unsafe { super::copy_bytes(from, to, bytes) }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_keep_originals() {
    MAY_CANCEL.store(true, Relaxed);
}
