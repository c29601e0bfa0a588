//! Gives divisions, shifts and conversions a result for every input, as the kernel IR does.
//!
//! LLVM deletes a path that divides by zero, and spreads the poison of an oversized shift or an
//! out-of-range conversion. OpenCL lets neither happen.

use lockstep_llvm::{Builder, Opcode, Predicate, TypeKind, Value};

pub fn guard(function: Value<'_>) {
    for inst in function.instructions() {
        match inst.opcode() {
            Some(Opcode::UDiv | Opcode::URem) => guard_unsigned_division(inst),
            Some(Opcode::SDiv | Opcode::SRem) => guard_signed_division(inst),
            Some(Opcode::Shl | Opcode::LShr | Opcode::AShr) => mask_shift(inst),
            Some(Opcode::FToS | Opcode::FToU) => wrap_result(inst, |b, result| b.freeze(result)),
            _ => {}
        }
    }
}

fn guard_unsigned_division(division: Value<'_>) {
    let (divisor, ty) = (division.operand(1), division.ty());
    if divisor.as_unsigned().is_none_or(|divisor| divisor == 0) {
        let b = Builder::before(division);
        let divisor = b.freeze(divisor);
        let is_zero = b.compare(Predicate::Eq, divisor, ty.zero());
        division.set_operand(1, b.select(is_zero, ty.constant(1), divisor));
    }
}

/// Divides by 1 instead of 0 or -1, and negates afterwards. The new divisor does not depend on the
/// dividend, so one that is the same for all work-items stays so.
fn guard_signed_division(division: Value<'_>) {
    let (divisor, ty) = (division.operand(1), division.ty());
    if divisor.as_signed().is_some_and(|divisor| divisor != 0 && divisor != -1) {
        return;
    }
    let b = Builder::before(division);
    let divisor = b.freeze(divisor);
    let is_zero = b.compare(Predicate::Eq, divisor, ty.zero());
    let negates = b.compare(Predicate::Eq, divisor, ty.constant(-1));
    let is_special = b.binary(Opcode::Or, is_zero, negates);
    division.set_operand(1, b.select(is_special, ty.constant(1), divisor));
    if division.is(Opcode::SDiv) {
        let negated = b.binary(Opcode::Sub, ty.zero(), division.operand(0));
        wrap_result(division, |b, quotient| b.select(negates, negated, quotient));
    }
}

fn mask_shift(shift: Value<'_>) {
    let (count, ty) = (shift.operand(1), shift.ty());
    let TypeKind::Int(bits) = ty.scalar().kind() else { return };
    if count.as_unsigned().is_none_or(|count| count >= bits.into()) {
        let (opcode, by) =
            if bits.is_power_of_two() { (Opcode::And, bits - 1) } else { (Opcode::URem, bits) };
        shift.set_operand(1, Builder::before(shift).binary(opcode, count, ty.constant(by.into())));
    }
}

/// Makes the users of an instruction use a function of it.
fn wrap_result<'c>(inst: Value<'c>, wrap: impl FnOnce(&Builder<'c>, Value<'c>) -> Value<'c>) {
    let Some(next) = inst.next() else { return };
    let users = inst.users();
    let wrapped = wrap(&Builder::before(next), inst);
    for user in users {
        for index in (0..user.operand_count()).filter(|&index| user.operand(index) == inst) {
            user.set_operand(index, wrapped);
        }
    }
}
