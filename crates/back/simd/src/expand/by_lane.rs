//! The fallback for an operation without a vector form: a loop over the active lanes.

use lockstep_ir::{BinaryOp, Builder, ContextField, Edge, Op, Predicate, Type, UnaryOp, Value};

use super::Instance;
use super::operands::is_uniform;
use crate::frame::{STAGE_BYTES, STAGES, own_access};
use crate::vectors::mask_bits;

/// Runs `operation` on the operands of each active lane, lowest first. Gives the results, if
/// anything uses them.
pub fn lane_by_lane(
    b: &mut Builder,
    instance: &Instance,
    operation: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Option<Value> {
    if instance.lanes == 1 {
        let result = operation(b, &instance.args);
        return instance.result.map(|_| result);
    }
    // Operands go through memory, which is how a processor indexes a vector anyway.
    let stages = (0..instance.args.len()).map(|index| {
        let varies = !is_uniform(b, instance.args[index]);
        varies.then(|| stage_operand(b, instance, index))
    });
    let stages: Vec<Option<Value>> = stages.collect();
    let mask = instance.mask_or_full(b);
    let active = mask_bits(b, mask);
    let results = stage(b, STAGES - 1);

    for_each_bit(b, active, |b, lane| {
        let own = |(&operand, stage): (&Value, Option<Value>)| {
            let (Some(stage), ty) = (stage, b.ty(operand).element()) else { return operand };
            let at = b.binary_int(BinaryOp::Mul, lane, ty.size());
            b.emit(Op::Load(own_access(ty)), ty, &[stage, at])
        };
        let args: Vec<Value> = instance.args.iter().zip(stages).map(own).collect();
        let result = operation(b, &args);
        if let Some(ty) = instance.result {
            let at = b.binary_int(BinaryOp::Mul, lane, ty.size());
            b.emit(Op::Store(own_access(ty)), Type::VOID, &[results, at, result]);
        }
    });
    let ty = instance.result?;
    let zero = b.int(Type::I64, 0);
    Some(b.emit(Op::Load(own_access(ty)), ty.with_len(instance.lanes), &[results, zero]))
}

/// Stores all lanes of an operand in its place in the staging area, and gives that.
pub fn stage_operand(b: &mut Builder, instance: &Instance, index: usize) -> Value {
    let lanes = instance.all_lanes(b, index);
    let (stage, zero) = (stage(b, index as u64), b.int(Type::I64, 0));
    b.emit(Op::Store(own_access(b.ty(lanes))), Type::VOID, &[stage, zero, lanes]);
    stage
}

fn stage(b: &mut Builder, index: u64) -> Value {
    let scratch = b.context(ContextField::Scratch);
    b.offset_by(scratch, index * STAGE_BYTES)
}

/// Repeats `body` for the number of each bit that is set in an `i64`.
fn for_each_bit(b: &mut Builder, bits: Value, body: impl FnOnce(&mut Builder, Value)) {
    let (head, done) = (b.function.add_block(), b.function.add_block());
    let remaining = b.function.add_param(head, Type::I64);
    let any = b.compare_int(Predicate::Ne, bits, 0);
    b.require(any, done);
    b.jump(Edge { target: head, args: vec![bits] });
    b.block = head;
    let lowest = b.emit(Op::Unary(UnaryOp::TrailingZeros), Type::I64, &[remaining]);
    body(b, lowest);
    let below = b.binary_int(BinaryOp::Sub, remaining, 1);
    let rest = b.binary(BinaryOp::And, remaining, below);
    let more = b.compare_int(Predicate::Ne, rest, 0);
    b.branch(more, Edge { target: head, args: vec![rest] }, done);
    b.block = done;
}
