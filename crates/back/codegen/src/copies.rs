//! A thread's own copy of a buffer that the kernel only combines integers or sums of floats into.
//!
//! Cores would otherwise fight over each cache line. The copy starts at the operation's identity,
//! and is combined into the buffer when the thread has done its part. Where a launch's buffers are
//! unknown, the copy has a guessed size, and other accesses look out for it.
//!
//! The arguments keep their values. A record of each copy follows them in the thread's own block.

use lockstep_ir::{Facts, Kernel, Op, Type};
use lockstep_module::Prepared;
use lockstep_simd::{BufferUse, CopyRecord, buffer_uses, settle_copies};
use serde::{Deserialize, Serialize};

/// The size of a record. See [`Facts::copied_buffers`].
const RECORD_BYTES: u32 = 32;

/// The copies that each thread must be given.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Copies {
    /// Their records rise.
    pub records: Vec<CopyRecord>,
    /// Their sizes are guessed. Otherwise each is of a whole allocation.
    pub are_guessed: bool,
}

impl Copies {
    /// Those of the pointers in `copyable`, which lead to separate allocations of known size.
    pub fn of_allocations(
        prepared: &Prepared,
        uses: &[(u32, BufferUse)],
        copyable: &[u32],
    ) -> Self {
        let uses = uses.iter().copied().filter(|(pointer, _)| copyable.contains(pointer));
        Self { records: records(prepared, uses), are_guessed: false }
    }

    /// Those that need no premise. The kernel's other accesses get their tests.
    pub fn guessed(prepared: &Prepared, kernel: &mut Kernel) -> Self {
        let uses = buffer_uses(kernel, &prepared.fact_sources().pointers);
        // Updates of one kind commute, so it does no harm if their copies overlap.
        let kind = uses.iter().map(|&(_, how)| how).find(|&how| how != BufferUse::Written);
        let records = records(prepared, uses.into_iter().filter(|&(_, how)| Some(how) == kind));
        match !records.is_empty() && settle_copies(kernel, &records) {
            true => Self { records, are_guessed: true },
            false => Self::default(),
        }
    }

    /// Makes a kernel take its pointers from the records.
    pub fn redirect(&self, kernel: &mut Kernel, facts: &mut Facts) {
        for &CopyRecord { pointer, record, .. } in &self.records {
            for inst in kernel.function.values.values_mut() {
                if inst.op == Op::Argument(pointer) && inst.ty == Type::PTR {
                    inst.op = Op::Argument(record);
                }
            }
            if !self.are_guessed {
                facts.small_buffers.push(record);
                facts.separate_buffers.push(record);
            }
            facts.copied_buffers.push(record);
        }
    }

    /// The size of a thread's own argument block, if it needs one.
    pub fn block_bytes(&self) -> Option<u32> {
        self.records.last().map(|last| last.record + RECORD_BYTES)
    }
}

fn records(prepared: &Prepared, uses: impl Iterator<Item = (u32, BufferUse)>) -> Vec<CopyRecord> {
    let first = prepared.signature().argument_bytes.next_multiple_of(8);
    let mut records = Vec::new();
    for (pointer, how) in uses {
        if let BufferUse::Combined(op, ty) = how {
            let record = first + records.len() as u32 * RECORD_BYTES;
            records.push(CopyRecord { pointer, record, op, ty });
        }
    }
    records
}
