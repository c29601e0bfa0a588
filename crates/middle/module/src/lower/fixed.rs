//! Finds the values that are the same throughout a launch.

use lockstep_llvm::{Opcode, Value, ValueKind};

/// How many instructions are looked at.
const FUEL: u32 = 64;

/// Whether a value is plainly arithmetic on constants and parameters.
pub fn is_fixed(value: Value<'_>) -> bool {
    is_fixed_within(value, &mut { FUEL })
}

fn is_fixed_within(value: Value<'_>, fuel: &mut u32) -> bool {
    match value.kind() {
        ValueKind::Function => value.is_intrinsic(),
        ValueKind::Instruction if *fuel == 0 => false,
        ValueKind::Instruction => {
            *fuel -= 1;
            match value.opcode() {
                Some(Opcode::Phi | Opcode::Alloca) => false,
                Some(Opcode::Load) => reads_by_value_parameter(value),
                _ => value.operands().all(|operand| is_fixed_within(operand, fuel)),
            }
        }
        _ => true,
    }
}

fn reads_by_value_parameter(load: Value<'_>) -> bool {
    let mut pointer = load.operand(0);
    let is_constant = |index: Value<'_>| index.kind() == ValueKind::Int;
    while pointer.is(Opcode::ElementPtr) && pointer.operands().skip(1).all(is_constant) {
        pointer = pointer.operand(0);
    }
    let kernel = load.block().function();
    let index = kernel.params().position(|param| param == pointer);
    index.is_some_and(|index| kernel.by_value_type(index as u32).is_some())
}
