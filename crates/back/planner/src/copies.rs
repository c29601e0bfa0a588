//! Starts a thread's own copy of a buffer, and merges it.

use std::ops::Range;

use lockstep_ir::BinaryOp;
use lockstep_simd::CopyRecord;

/// In the order of `planner.h`.
const COMBINATIONS: [BinaryOp; 9] = {
    use BinaryOp::{Add, And, FAdd, Or, SMax, SMin, UMax, UMin, Xor};
    [Add, And, Or, Xor, UMin, UMax, SMin, SMax, FAdd]
};

/// A [`CopyRecord`], as the C code reads it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ThreadCopy {
    pointer: u64,
    record: u64,
    op: u64,
    word_bytes: u64,
    identity: u64,
}

// SAFETY: the signatures are those of `planner.h`.
unsafe extern "C" {
    safe fn lockstep_guess_copy_size(items: u64) -> u64;
    fn lockstep_fit_copy_size(
        copy: &ThreadCopy,
        arguments: *const u8,
        pointers: *const u64,
        pointer_count: u64,
        size: u64,
    ) -> u64;
    fn lockstep_begin_copy(copy: &ThreadCopy, block: *mut u8, room: *mut u8, start: u64, size: u64);
    fn lockstep_merge_copy(copy: &ThreadCopy, arguments: *const u8);
}

impl From<CopyRecord> for ThreadCopy {
    fn from(CopyRecord { pointer, record, op, ty }: CopyRecord) -> Self {
        let number = COMBINATIONS.iter().position(|&it| it == op).expect("only these get a copy");
        Self {
            pointer: pointer.into(),
            record: record.into(),
            op: number as u64,
            word_bytes: ty.size(),
            identity: op.neutral(ty) as u64,
        }
    }
}

impl ThreadCopy {
    /// How much to copy from the pointer on, where the buffer's size is unknown. That is what so many
    /// work-items repay, up to the next of the kernel's `pointers`.
    pub fn guess_size(&self, arguments: &[u8], pointers: &[u32], items: u64) -> u64 {
        let pointers: Vec<u64> = pointers.iter().copied().map(u64::from).collect();
        assert!(pointers.iter().chain([&self.pointer]).all(|at| at + 8 <= arguments.len() as u64));
        let (count, size) = (pointers.len() as u64, lockstep_guess_copy_size(items));
        // SAFETY: it reads the offsets, and the block at each of them.
        unsafe { lockstep_fit_copy_size(self, arguments.as_ptr(), pointers.as_ptr(), count, size) }
    }

    /// Clears a copy of these addresses in `room`, and writes its record.
    ///
    /// # Safety
    /// `room` is aligned and has the size of the range, and the block has room for the record. Both
    /// are this thread's.
    pub unsafe fn begin(&self, arguments: *mut u8, room: *mut u8, copied: Range<u64>) {
        // SAFETY: the caller's promise.
        unsafe {
            lockstep_begin_copy(self, arguments, room, copied.start, copied.end - copied.start)
        }
    }

    /// Combines the copy into the buffer.
    ///
    /// # Safety
    /// The block and the room are those of [`Self::begin`], and the words that were updated are live.
    pub unsafe fn merge(&self, arguments: *const u8) {
        // SAFETY: the caller's promise.
        unsafe { lockstep_merge_copy(self, arguments) }
    }

    /// The fields in order, for an object's tables.
    pub fn words(&self) -> [u64; 5] {
        [self.pointer, self.record, self.op, self.word_bytes, self.identity]
    }
}
