//! A thread's own copy of a buffer that the kernel only combines integers into.
//!
//! Cores would otherwise fight over each cache line. The copy starts at the operation's identity,
//! and is combined into the buffer when the thread has done its part.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use lockstep_ir::{BinaryOp, Type};

/// A pointer argument to such a buffer.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Combined {
    /// Its place among the kernel's pointers, and in the argument block.
    pub index: usize,
    pub offset: u32,
    pub op: BinaryOp,
    /// A 32- or 64-bit integer.
    pub ty: Type,
}

/// The same in one launch.
pub struct Copy {
    pub of: Combined,
    /// Starts at a multiple of 8.
    pub allocation: Range<u64>,
    /// Where the copy lies in the scratch memory; a multiple of 8.
    pub at: usize,
}

impl Copy {
    fn words(&self) -> usize {
        ((self.allocation.end - self.allocation.start) / self.of.ty.size()) as usize
    }

    /// Clears the copy, and points the argument at it.
    ///
    /// # Safety
    /// The scratch memory has room for the copy. Both it and the argument block are this thread's.
    pub unsafe fn begin(&self, scratch: *mut u8, arguments: *mut u8) {
        let identity = self.of.op.identity(self.of.ty);
        // SAFETY: the caller's promise.
        unsafe {
            let (copy, pointer) =
                (scratch.add(self.at), arguments.add(self.of.offset as usize).cast::<u64>());
            if self.of.ty == Type::I32 {
                std::slice::from_raw_parts_mut(copy.cast(), self.words()).fill(identity as u32);
            } else {
                std::slice::from_raw_parts_mut(copy.cast(), self.words()).fill(identity as u64);
            }
            pointer.write_unaligned(pointer.read_unaligned() - self.allocation.start + copy as u64);
        }
    }

    /// Combines the copy into the buffer. Words that the kernel did not change are not touched.
    ///
    /// # Safety
    /// As for `begin`, and the allocation is live.
    pub unsafe fn merge(&self, scratch: *mut u8) {
        let (op, ty) = (self.of.op, self.of.ty);
        let combine = |old: u128, new: u128| match op {
            BinaryOp::And => old & new,
            BinaryOp::Or => old | new,
            BinaryOp::Xor => old ^ new,
            BinaryOp::UMin => old.min(new),
            BinaryOp::UMax => old.max(new),
            BinaryOp::SMin => ty.signed(old).min(ty.signed(new)) as u128,
            BinaryOp::SMax => ty.signed(old).max(ty.signed(new)) as u128,
            _ => old + new,
        };
        macro_rules! merge {
            ($word:ty, $atomic:ty) => {{
                // SAFETY: the caller's promise. Both are aligned, and `begin` has filled the copy.
                let (copy, buffer) = unsafe {
                    (
                        std::slice::from_raw_parts(
                            scratch.add(self.at).cast::<$word>(),
                            self.words(),
                        ),
                        std::slice::from_raw_parts(
                            self.allocation.start as *const $atomic,
                            self.words(),
                        ),
                    )
                };
                let identity = op.identity(ty) as $word;
                for (&new, word) in copy.iter().zip(buffer).filter(|&(&new, _)| new != identity) {
                    if op == BinaryOp::Add {
                        word.fetch_add(new, Relaxed);
                    } else {
                        let update = |old: $word| {
                            Some(combine(old.into(), new.into()) as $word).filter(|&it| it != old)
                        };
                        // It declines only if the word is right as it is.
                        let _ = word.fetch_update(Relaxed, Relaxed, update);
                    }
                }
            }};
        }
        if ty == Type::I32 { merge!(u32, AtomicU32) } else { merge!(u64, AtomicU64) }
    }
}
