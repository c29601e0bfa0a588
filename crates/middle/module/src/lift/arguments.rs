//! Finds the memory that is really the argument block: parameters passed by value, and mirrors.
//!
//! A SYCL kernel gets the captures of its lambda as parameters, and puts the lambda together again
//! in private memory. Where it indexes a captured array, that copy survives every pass. But the
//! lambda is laid out like the argument block, so one that only ever holds arguments, each at the
//! same distance from its place in the block, is a *mirror*: the block is read in its stead.

use std::ops::Range;

use lockstep_llvm::{Opcode, Value};

use super::Lifter;
use crate::constant::fixed_place;
use crate::writers::{is_copy, is_lifetime, writers};

impl<'c> Lifter<'_, 'c> {
    /// Where in the argument block a load reads, if it reads a fixed part of a parameter.
    pub(super) fn argument_read(&self, inst: Value<'c>) -> Option<u32> {
        let pointer = inst.is(Opcode::Load).then(|| inst.operand(0))?;
        self.argument_offset(pointer, self.module.layout().store_size(inst.ty()))
    }

    fn argument_offset(&self, pointer: Value<'c>, size: u64) -> Option<u32> {
        let (root, offset) = fixed_place(self.module.layout(), pointer)?;
        let param = self.params.get(&root).filter(|param| param.is_by_value)?;
        (offset.checked_add(size)? <= param.size.into()).then(|| param.offset + offset as u32)
    }

    /// Records each mirror, and the writes that fill it, which are not lifted.
    pub(super) fn find_mirrors(&mut self, kernel: Value<'c>, argument_bytes: u32) {
        for alloca in kernel.instructions().filter(|inst| inst.is(Opcode::Alloca)) {
            let fills: Vec<_> = writers(alloca).into_iter().filter(|&w| !is_lifetime(w)).collect();
            if let Some(bytes) = self.mirrored_bytes(alloca, &fills, argument_bytes) {
                self.mirrors.insert(alloca, bytes);
                self.mirror_fills.extend(fills);
            }
        }
    }

    fn mirrored_bytes(
        &self,
        alloca: Value<'c>,
        fills: &[Value<'c>],
        argument_bytes: u32,
    ) -> Option<Range<u32>> {
        let mut starts = fills.iter().map(|&fill| self.mirrored_start(alloca, fill));
        let start = starts.next()??;
        let count = alloca.operand(0).as_unsigned()?;
        let size = self.module.layout().size(alloca.allocated_type()).checked_mul(count)?;
        let end = start.checked_add(size.try_into().ok()?)?;
        // The block lacks the padding that a struct has at its end.
        let fits = alloca.align() <= crate::ARGUMENT_ALIGN
            && start.is_multiple_of(alloca.align())
            && end <= argument_bytes.next_multiple_of(alloca.align());
        (fits && starts.all(|other| other == Some(start))).then(|| start..end.min(argument_bytes))
    }

    /// Where the object would start in the argument block, going by one write to it.
    fn mirrored_start(&self, alloca: Value<'c>, write: Value<'c>) -> Option<u32> {
        let (to, from) = if is_copy(write) {
            let size = write.operand(2).as_unsigned()?;
            (write.operand(0), self.argument_offset(write.operand(1), size)?)
        } else if write.is(Opcode::Store) && !write.is_volatile() {
            (write.operand(1), self.argument_held_by(write.operand(0))?)
        } else {
            return None;
        };
        let (_, offset) =
            fixed_place(self.module.layout(), to).filter(|&(root, _)| root == alloca)?;
        from.checked_sub(offset.try_into().ok()?)
    }

    /// Where in the argument block the bytes of a value are.
    fn argument_held_by(&self, value: Value<'c>) -> Option<u32> {
        let value = if value.is(Opcode::SpaceCast) { value.operand(0) } else { value };
        match self.params.get(&value) {
            Some(param) => (!param.is_local && !param.is_by_value).then_some(param.offset),
            None => self.argument_read(value),
        }
    }
}
