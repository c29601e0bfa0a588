//! Finds the offsets whose lanes are likely to lie in the same pattern for one vector after another.
//!
//! Butterflies, sorting networks and scans index with bits of the id, as in `id ^ step`.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Function, Op, Value};
use lockstep_passes::instructions;

use super::shapes::Shapes;

/// An id that is cut more often is being hashed.
const MAX_CUTS: u8 = 4;
/// So is one that is cut and multiplied by this much.
const HASHING_FACTOR: u128 = 1 << 16;

/// Whether each value is such an offset.
pub fn patterned(function: &Function, shapes: &Shapes) -> SecondaryMap<Value, bool> {
    // How often the id has been cut; nothing if other things that vary have a say.
    let mut cuts = SecondaryMap::<Value, Option<u8>>::new();
    let mut is_patterned = SecondaryMap::new();
    let is_exact = |value: Value| shapes.of(value).stride.is_exact();
    for value in instructions(function).filter(|&value| !is_exact(value)) {
        let of_operand = |&arg: &Value| if is_exact(arg) { Some(0) } else { cuts[arg] };
        let mut operands = function[value].args.iter().map(of_operand);
        let before = operands.try_fold(0, |most, next| Some(next?.max(most)));
        let count = before.and_then(|before| Some(before + own_cuts(function, shapes, value)?));
        cuts[value] = count.filter(|&count| count <= MAX_CUTS);
        is_patterned[value] = cuts[value] > Some(0);
    }
    is_patterned
}

/// 1 if an instruction takes bits apart, 0 if it keeps a pattern, and nothing if it breaks one.
fn own_cuts(function: &Function, shapes: &Shapes, value: Value) -> Option<u8> {
    use BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
    let inst = &function[value];
    let constant = || function.as_constant(inst.args[1]);
    let is_modest = |bits: u128| inst.ty.signed(bits).unsigned_abs() < HASHING_FACTOR;
    let is_quotient = |&arg: &Value| {
        matches!(function[arg].op, Op::Binary(UDiv | SDiv | LShr | AShr))
            && !shapes.of(arg).stride.is_exact()
    };
    match inst.op {
        Op::Binary(And | Xor | LShr | AShr) => Some(1),
        Op::Binary(UDiv | SDiv | URem | SRem) if constant().is_none_or(u128::is_power_of_two) => {
            Some(1)
        }
        Op::Binary(Mul) if constant().is_some_and(is_modest) => Some(0),
        // A quotient is scaled back up by its divisor.
        Op::Binary(Mul) if inst.args.iter().any(is_quotient) => Some(0),
        Op::Binary(Add | Sub | Or | Shl) | Op::Cast(_) => Some(0),
        _ => None,
    }
}
