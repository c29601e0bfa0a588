//! The operands of masked operations. Each is a scalar for all lanes, a ramp, a likely ramp, or any
//! other vector.

use lockstep_ir::{Builder, Op, Value};

use crate::vectors::ramp;

pub fn is_uniform(b: &Builder, operand: Value) -> bool {
    !b.ty(operand).is_vector()
}

pub fn first_lane(b: &mut Builder, operand: Value) -> Value {
    match b.function[operand].op {
        Op::Ramp(_) | Op::Likely(_) => b.function[operand].args[0],
        _ => b.extract(operand, 0),
    }
}

/// The bit that says whether a likely stride holds.
pub fn doubt(b: &Builder, operand: Value) -> Option<Value> {
    let inst = &b.function[operand];
    matches!(inst.op, Op::Likely(_)).then(|| inst.args[1])
}

/// The operand as an ordinary value, which is a scalar if it is uniform.
pub fn plain(b: &mut Builder, operand: Value) -> Value {
    let inst = &b.function[operand];
    match inst.op {
        Op::Ramp(stride) => {
            let (first, lanes) = (inst.args[0], inst.ty.len);
            ramp(b, first, stride, lanes)
        }
        Op::Likely(_) => inst.args[2],
        _ => operand,
    }
}

pub fn all_lanes(b: &mut Builder, operand: Value, lanes: u32) -> Value {
    if is_uniform(b, operand) { b.splat(operand, lanes) } else { plain(b, operand) }
}
