//! Expands `memcpy`, `memmove` and `memset`: a few accesses if the size is small, or else a loop.
//!
//! Memory moves in units of up to four bytes, as far as alignment allows, since that is what the
//! vectorizer deals out among lanes best.

use lockstep_ir::{self as ir, BinaryOp, Builder, Edge, Predicate, Type};
use lockstep_llvm::Value;

use super::memory::Address;
use super::{Lifter, Result};

const MAX_STRAIGHT_UNITS: u64 = 64;
const MAX_VECTOR_LEN: u64 = 16;

#[derive(Clone, Copy)]
enum Source {
    Memory(Address),
    Byte(ir::Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Address,
    from: Source,
    may_overlap: bool,
}

impl<'c> Lifter<'_, 'c> {
    pub(super) fn transfer(&mut self, call: Value<'c>, name: &str) -> Result<()> {
        let volatile = call.operand(3).as_unsigned() == Some(1);
        let align = |index| call.param_align(index).unwrap_or(1);
        let to = self.place(call.operand(0), align(0), volatile)?;
        let (from, unit) = match name {
            "memset" | "memset.inline" => (Source::Byte(self.value(call.operand(1))?), align(0)),
            _ => (
                Source::Memory(self.place(call.operand(1), align(1), volatile)?),
                align(0).min(align(1)),
            ),
        };
        let transfer = Transfer { to, from, may_overlap: name == "memmove" };
        let (unit, known) = (u64::from(unit.min(4)), call.operand(2).as_unsigned());
        if let Some(size) = known.filter(|&size| size <= MAX_STRAIGHT_UNITS * unit) {
            transfer.straight(&mut self.b, size, unit);
            return Ok(());
        }
        let size = self.value(call.operand(2))?;
        let b = &mut self.b;
        let (zero, size) = (b.int(Type::I64, 0), b.resize(size, Type::I64));
        if unit == 1 || known.is_some_and(|size| size.is_multiple_of(unit)) {
            transfer.repeat(b, zero, size, unit);
        } else if transfer.may_overlap {
            transfer.repeat(b, zero, size, 1);
        } else {
            let whole = b.binary_int(BinaryOp::And, size, -(unit as i64));
            transfer.repeat(b, zero, whole, unit);
            transfer.repeat(b, whole, size, 1);
        }
        Ok(())
    }
}

impl Transfer {
    /// Reads everything before it writes anything, so the places may overlap.
    fn straight(self, b: &mut Builder<'_>, size: u64, mut unit: u64) {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < size {
            unit = unit.min(1 << (size - offset).ilog2());
            let len = 1 << ((size - offset) / unit).min(MAX_VECTOR_LEN).ilog2();
            let ty = Type::int(8 * unit as u32).with_len(len);
            let value = match self.from {
                Source::Memory(place) => place.at(b, offset).read(b, ty),
                Source::Byte(byte) => repeat_byte(b, byte, ty),
            };
            pieces.push((offset, value));
            offset += ty.size();
        }
        for (offset, value) in pieces {
            self.to.at(b, offset).write(b, value);
        }
    }

    /// A loop over the bytes from `start` to `end`, both multiples of `unit`.
    fn repeat(self, b: &mut Builder<'_>, start: ir::Value, end: ir::Value, unit: u64) {
        let (body, done) = (b.function.add_block(), b.function.add_block());
        let counter = b.function.add_param(body, Type::I64);
        let has_work = b.compare(Predicate::ULt, start, end);
        b.branch(has_work, Edge { target: body, args: vec![start] }, done);
        b.block = body;
        let next = b.binary_int(BinaryOp::Add, counter, unit);
        let offset = match self.from {
            Source::Memory(from) if self.may_overlap => {
                let goes_down = b.compare(Predicate::UGt, self.to.pointer, from.pointer);
                let from_end = b.binary(BinaryOp::Sub, end, next);
                b.select(goes_down, from_end, counter)
            }
            _ => counter,
        };
        let ty = Type::int(8 * unit as u32);
        let value = match self.from {
            Source::Memory(place) => place.advanced(b, offset, unit).read(b, ty),
            Source::Byte(byte) => repeat_byte(b, byte, ty),
        };
        self.to.advanced(b, offset, unit).write(b, value);
        let goes_on = b.compare(Predicate::ULt, next, end);
        b.branch(goes_on, Edge { target: body, args: vec![next] }, done);
        b.block = done;
    }
}

fn repeat_byte(b: &mut Builder<'_>, byte: ir::Value, ty: Type) -> ir::Value {
    let ones = ty.all_ones() / 0xff;
    if let Some(bits) = b.function.as_constant(byte) {
        return b.function.constant(ty, bits * ones);
    }
    let wide = b.resize(byte, ty.element());
    let element = b.binary_int(BinaryOp::Mul, wide, ones as i128);
    b.splat(element, ty.len)
}
