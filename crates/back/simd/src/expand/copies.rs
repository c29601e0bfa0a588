//! The bounds of a buffer of which each thread has a copy. See [`lockstep_ir::Facts::copied_buffers`].

use lockstep_ir::{BinaryOp, Builder, CastOp, Op, Predicate, Type, Value};

use super::Instance;
use crate::vectors::{combine, reduce};

/// What follows the pointer into a copy in the argument block.
#[derive(Clone, Copy)]
pub struct CopyBounds {
    pub start: Value,
    pub size: Value,
    /// From the copy to the buffer.
    pub distance: Value,
}

impl CopyBounds {
    /// Those of the copy whose pointer has this offset.
    pub fn read(b: &mut Builder, offset: u32) -> Self {
        let [start, size, distance] =
            [8, 16, 24].map(|further| b.emit(Op::Argument(offset + further), Type::I64, &[]));
        Self { start, size, distance }
    }

    /// Whether the pointer lies in the copy for all active lanes. One that the program has moved
    /// away from its allocation does not, and may only seem to belong to this buffer.
    pub fn contain(self, b: &mut Builder, instances: &[Instance]) -> Option<Value> {
        let outside: Vec<Value> = instances.iter().map(|it| self.lanes_outside(b, it)).collect();
        let outside = combine(b, BinaryOp::Or, &outside)?;
        let any = reduce(b, BinaryOp::Or, outside);
        Some(b.binary_int(BinaryOp::Xor, any, 1))
    }

    fn lanes_outside(self, b: &mut Builder, instance: &Instance) -> Value {
        let pointers = instance.all_lanes(b, 0);
        let (places, size) = match narrowed(b, pointers) {
            Some([base, offsets]) => {
                let address = b.cast(CastOp::PtrToInt, base, Type::I64);
                let lead = b.binary(BinaryOp::Sub, address, self.start);
                let lead = b.resize(lead, Type::I32);
                let leads = b.splat(lead, instance.lanes);
                (b.binary(BinaryOp::Add, leads, offsets), b.resize(self.size, Type::I32))
            }
            None => {
                let addresses =
                    b.cast(CastOp::PtrToInt, pointers, Type::I64.with_len(instance.lanes));
                let starts = b.splat(self.start, instance.lanes);
                (b.binary(BinaryOp::Sub, addresses, starts), self.size)
            }
        };
        let sizes = b.splat(size, instance.lanes);
        let is_outside = b.compare(Predicate::UGe, places, sizes);
        instance.mask.map_or(is_outside, |mask| b.binary(BinaryOp::And, is_outside, mask))
    }
}

/// A vector of pointers as one base and 32-bit offsets, if `narrow` has written it so.
pub fn narrowed(b: &Builder, pointers: Value) -> Option<[Value; 2]> {
    let operand = |value: Value, op: Op, index: usize| {
        (b.function[value].op == op).then(|| b.function[value].args[index])
    };
    let base = operand(operand(pointers, Op::PtrAdd, 0)?, Op::Splat, 0)?;
    let offsets = operand(operand(pointers, Op::PtrAdd, 1)?, Op::Cast(CastOp::SExt), 0)?;
    (b.ty(offsets).element() == Type::I32).then_some([base, offsets])
}
