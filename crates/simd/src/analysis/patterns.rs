//! Finds the accesses whose lanes are likely to lie in the same pattern for one vector after another.
//!
//! Butterflies, sorting networks and scans index with bits of the id, as in `id ^ step`.

use lockstep_ir::{BinaryOp, Function, Op, Type, Value};

use super::shape::Lanes;
use super::shapes::Shapes;
use crate::machine::Machine;

/// A window is permuted in vectors of this many 32-bit words, which is also the number of lanes.
pub const WINDOW_LANES: u32 = 16;
/// How deep an offset's expression is followed.
const DEPTH: u32 = 10;

/// Whether a load or a store is such an access, and the machine can permute it.
pub fn is_patterned(
    function: &Function,
    shapes: &Shapes,
    value: Value,
    lanes: u32,
    machine: &Machine,
) -> bool {
    let inst = &function[value];
    let (access, ty) = match inst.op {
        Op::Load(access) => (access, inst.ty),
        Op::Store(access) => (access, function[inst.args[2]].ty),
        _ => return false,
    };
    let (base, offset) = (inst.args[0], inst.args[1]);
    machine.permutes
        && lanes == WINDOW_LANES
        && !access.volatile
        && ty.bits() == 32
        && ty.len <= 2
        && function[offset].ty == Type::I32
        && shapes.of(base).lanes == Lanes::UNIFORM
        && cuts_bits(function, shapes, offset, DEPTH) == Some(true)
}

/// Whether an offset takes an id apart; nothing if it depends on other things that vary.
fn cuts_bits(function: &Function, shapes: &Shapes, value: Value, depth: u32) -> Option<bool> {
    use BinaryOp::*;
    let inst = &function[value];
    if shapes.of(value).lanes.is_exact() {
        return Some(false);
    }
    let constant = || function.as_constant(inst.args[1]);
    let is_quotient = |&arg: &Value| {
        matches!(function[arg].op, Op::Binary(UDiv | SDiv | LShr | AShr))
            && !shapes.of(arg).lanes.is_exact()
    };
    let cuts = match inst.op {
        Op::Binary(And | Xor | LShr | AShr) => true,
        Op::Binary(UDiv | SDiv | URem | SRem) if constant().is_none_or(u128::is_power_of_two) => {
            true
        }
        Op::Binary(Mul) if constant().is_some() => false,
        // A quotient is scaled back up by its divisor.
        Op::Binary(Mul) if inst.args.iter().any(is_quotient) => false,
        Op::Binary(Add | Sub | Or | Shl) | Op::Cast(_) => false,
        _ => return None,
    };
    let mut operands =
        inst.args.iter().map(|&arg| cuts_bits(function, shapes, arg, depth.checked_sub(1)?));
    operands.try_fold(cuts, |any, next| Some(any | next?))
}
