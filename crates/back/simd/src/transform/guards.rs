//! The stage `guards`: parts the tests on ids that LLVM has joined.
//!
//! ```text
//! both = or x, y                      in_x = ult x, 1024
//! inside = ult both, 1024       =>    in_y = ult y, 1024
//!                                     inside = and in_x, in_y
//! ```
//!
//! A test on one id comes out the same in nearly all vectors, and that can be foreseen. The bits of
//! two ids together follow no stride.

use lockstep_ir::{BinaryOp, Builder, Cfg, Function, Inst, Op, Predicate, Value};
use lockstep_passes::loops::Loops;
use lockstep_passes::{instructions, rewrite};

use crate::analysis::indices::Indices;

/// A chain of more unions is no guard.
const MAX_DEPTH: u32 = 6;

/// Leaves dead code behind.
pub fn part_guards(function: &mut Function) {
    if !instructions(function).any(|value| joined_by(function, &function[value]).is_some()) {
        return;
    }
    let cfg = Cfg::new(function);
    let indices = Indices::new(function, &cfg, &Loops::new(&cfg));
    rewrite(function, |b, value| {
        let test = b.function[value].clone();
        let joint = joined_by(b.function, &test)?;
        let dependence = indices.dependence(test.args[0]);
        let is_guard = dependence.on_position && !dependence.on_running;
        is_guard.then(|| test_each(b, &test, test.args[0], joint, MAX_DEPTH))
    });
}

/// For a test on the high bits of a union, the operation that joins the same test on each part.
fn joined_by(function: &Function, test: &Inst) -> Option<BinaryOp> {
    let Op::Compare(predicate) = test.op else { return None };
    let (union, limit) = (&function[test.args[0]], function.as_constant(test.args[1])?);
    if union.op != Op::Binary(BinaryOp::Or) {
        return None;
    }
    match predicate {
        Predicate::ULt if limit.is_power_of_two() => Some(BinaryOp::And),
        Predicate::UGt if limit.wrapping_add(1).is_power_of_two() => Some(BinaryOp::Or),
        Predicate::SGt if limit == union.ty.all_ones() => Some(BinaryOp::And),
        Predicate::Eq if limit == 0 => Some(BinaryOp::And),
        Predicate::SLt | Predicate::Ne if limit == 0 => Some(BinaryOp::Or),
        _ => None,
    }
}

fn test_each(b: &mut Builder, test: &Inst, operand: Value, joint: BinaryOp, depth: u32) -> Value {
    let inst = b.function[operand].clone();
    if inst.op != Op::Binary(BinaryOp::Or) || depth == 0 {
        return b.emit(test.op.clone(), test.ty, &[operand, test.args[1]]);
    }
    let [x, y] = [0, 1].map(|side| test_each(b, test, inst.args[side], joint, depth - 1));
    b.binary(joint, x, y)
}
