//! A thread's own copy of a buffer that the kernel only combines integers or sums of floats into.
//!
//! Cores would otherwise fight over each cache line. The copy starts at the operation's identity,
//! and is combined into the buffer when the thread has done its part.
//!
//! The arguments keep their values. A record of each copy follows them in the thread's own block.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use lockstep_ir::{BinaryOp, Facts, Kernel, Op, Type};

/// The size of a record. See [`Facts::copied_buffers`].
pub const RECORD_BYTES: u32 = 32;

/// A pointer argument to such a buffer.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Combined {
    /// Its place among the kernel's pointers, and in the argument block.
    pub index: usize,
    pub offset: u32,
    /// The offset of its record.
    pub record: u32,
    pub op: BinaryOp,
    /// Of 32 or 64 bits.
    pub ty: Type,
}

impl Combined {
    /// Where a record lies, behind a block of this size and so many other records.
    pub fn record_offset(block_bytes: u32, earlier: usize) -> u32 {
        block_bytes.next_multiple_of(8) + earlier as u32 * RECORD_BYTES
    }

    /// Makes a kernel take the pointer from the record.
    pub fn redirect(&self, kernel: &mut Kernel, facts: &mut Facts) {
        for inst in kernel.function.values.values_mut() {
            if inst.op == Op::Argument(self.offset) && inst.ty == Type::PTR {
                inst.op = Op::Argument(self.record);
            }
        }
        facts.small_buffers.push(self.record);
        facts.separate_buffers.push(self.record);
        facts.copied_buffers.push(self.record);
    }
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

    /// Clears the copy, and writes its record.
    ///
    /// # Safety
    /// The scratch memory has room for the copy and the block for the record. Both are this thread's.
    pub unsafe fn begin(&self, scratch: *mut u8, arguments: *mut u8) {
        let identity = self.of.op.neutral(self.of.ty);
        // SAFETY: the caller's promise.
        unsafe {
            let copy = scratch.add(self.at);
            if self.of.ty.bits() == 32 {
                std::slice::from_raw_parts_mut(copy.cast(), self.words()).fill(identity as u32);
            } else {
                std::slice::from_raw_parts_mut(copy.cast(), self.words()).fill(identity as u64);
            }
            let pointer = arguments.add(self.of.offset as usize).cast::<u64>().read_unaligned();
            let distance = self.allocation.start.wrapping_sub(copy as u64);
            let size = self.words() as u64 * self.of.ty.size();
            let record = [pointer.wrapping_sub(distance), copy as u64, size, distance];
            arguments.add(self.of.record as usize).cast::<[u64; 4]>().write_unaligned(record);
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
            BinaryOp::FAdd if ty == Type::F32 => {
                (f32::from_bits(old as u32) + f32::from_bits(new as u32)).to_bits().into()
            }
            BinaryOp::FAdd => {
                (f64::from_bits(old as u64) + f64::from_bits(new as u64)).to_bits().into()
            }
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
                let identity = op.neutral(ty) as $word;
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
        if ty.bits() == 32 { merge!(u32, AtomicU32) } else { merge!(u64, AtomicU64) }
    }
}
