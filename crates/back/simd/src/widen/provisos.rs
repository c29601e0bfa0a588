//! The scalar tests that say whether a stride holds in one vector. See [`Proviso`].

use lockstep_ir::{BinaryOp, Builder, Op, Predicate, Value};
use lockstep_passes::bits::{from_int, to_int};

use super::pure::{Operands, on_first_lane};
use super::values::Widener;
use crate::analysis::strides::Proviso;
use crate::vectors::combine;

/// Whether a value has the shape that was assumed for it, in the whole tile.
pub fn has_shape(w: &mut Widener, value: Value) -> Value {
    let inst = &w.source[value];
    let mut tests = Vec::new();
    let mut comparisons = Vec::new();
    for vector in w.distinct(w.shapes.spread_of(&inst.args)) {
        let mut first = w.first(value, vector);
        if w.body.tile.representative(vector, w.shapes.of(value).spread) != vector {
            let shared = std::mem::replace(&mut first, on_first_lane(w, inst, vector));
            comparisons.push(w.b.compare(Predicate::Eq, shared, first));
        }
        tests.extend(proviso(w, value, vector, first));
    }
    tests.extend(comparisons);
    combine(&mut w.b, BinaryOp::And, &tests).unwrap_or_else(|| w.bit(true))
}

/// Tests an instruction's own proviso, if it has one, given its result in the first lane.
pub fn proviso(w: &mut Widener, value: Value, vector: usize, result: Value) -> Option<Value> {
    let inst = &w.source[value];
    let rule = w.shapes.rules[value]?;
    let proviso = rule.proviso?;
    let mut args: Operands = inst.args.iter().map(|&arg| w.first(arg, vector)).collect();
    let (lanes, b) = (w.lanes, &mut w.b);
    let span_of = |stride: i64| i128::from(stride) * i128::from(lanes - 1);
    Some(match proviso {
        Proviso::Chooses(wanted) => b.compare_int(Predicate::Eq, args[0], wanted),
        Proviso::Misses { operand, stride } => {
            misses(b, args[operand], span_of(stride), args[1 - operand])
        }
        Proviso::KeepsSign { stride, signed } => {
            let last = b.binary_int(BinaryOp::Add, args[0], span_of(stride));
            let (low, high) = if stride > 0 { (args[0], last) } else { (last, args[0]) };
            let in_order = b.compare(Predicate::ULt, low, high);
            let is_positive = b.compare_int(Predicate::SGe, high, 0);
            if signed { b.binary(BinaryOp::And, in_order, is_positive) } else { in_order }
        }
        Proviso::WithinLowBits { operand, stride, ones } => {
            let other = args[1 - operand];
            let bits = if ones { other } else { b.binary_int(BinaryOp::Xor, other, -1) };
            let bits = b.binary_int(BinaryOp::Or, bits, (1i128 << stride.trailing_zeros()) - 1);
            stays_in_trailing_ones(b, args[operand], span_of(stride), bits)
        }
        Proviso::EndsAgree { operand, stride, signed } => {
            let first = to_int(b, args[operand]);
            let last = b.binary_int(BinaryOp::Add, first, span_of(stride));
            let (low, high) = if stride > 0 { (first, last) } else { (last, first) };
            let in_order =
                b.compare(if signed { Predicate::SLt } else { Predicate::ULt }, low, high);
            if matches!(inst.op, Op::Cast(_)) {
                return Some(in_order);
            }
            args[operand] = from_int(b, last, b.ty(args[operand]));
            let actual = b.emit(inst.op.clone(), inst.ty, &args);
            let expected = b.binary_int(BinaryOp::Add, result, span_of(rule.stride));
            let agree = b.compare(Predicate::Eq, actual, expected);
            b.binary(BinaryOp::And, in_order, agree)
        }
    })
}

/// Whether `other` lies outside the run from `first` to `first + span`.
fn misses(b: &mut Builder, first: Value, span: i128, other: Value) -> Value {
    let (first, other) = (to_int(b, first), to_int(b, other));
    let (high, low) = if span > 0 { (other, first) } else { (first, other) };
    let distance = b.binary(BinaryOp::Sub, high, low);
    b.compare_int(Predicate::UGt, distance, span.abs())
}

/// Whether adding `span` to `first` carries nothing beyond the trailing ones of `bits`.
fn stays_in_trailing_ones(b: &mut Builder, first: Value, span: i128, bits: Value) -> Value {
    let carried = b.binary_int(BinaryOp::Add, bits, 1);
    let uncarried = b.binary_int(BinaryOp::Xor, carried, -1);
    let trailing_ones = b.binary(BinaryOp::And, bits, uncarried);
    let unused = b.binary_int(BinaryOp::Xor, first, -1);
    let room = b.binary(BinaryOp::And, unused, trailing_ones);
    b.compare_int(Predicate::UGe, room, span)
}
