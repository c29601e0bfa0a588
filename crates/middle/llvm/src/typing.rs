//! The types that operations take. LLVM folds constants without looking, so the builder does.

use crate::{Opcode, Type, TypeKind};

pub(crate) fn is_int(ty: Type<'_>) -> bool {
    matches!(ty.scalar().kind(), TypeKind::Int(_))
}

pub(crate) fn is_float(ty: Type<'_>) -> bool {
    matches!(ty.scalar().kind(), TypeKind::Float(_))
}

pub(crate) fn is_pointer(ty: Type<'_>) -> bool {
    matches!(ty.scalar().kind(), TypeKind::Pointer(_))
}

fn length(ty: Type<'_>) -> Option<u32> {
    match ty.kind() {
        TypeKind::Vector(len) => Some(len),
        _ => None,
    }
}

/// Whether it is an operation on two operands of this type.
pub(crate) fn combines(opcode: Opcode, ty: Type<'_>) -> bool {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
            is_int(ty)
        }
        FAdd | FSub | FMul | FDiv | FRem => is_float(ty),
        _ => false,
    }
}

pub(crate) fn casts(opcode: Opcode, from: Type<'_>, to: Type<'_>) -> bool {
    use TypeKind::{Float, Int, Pointer};
    let total = |ty: Type<'_>, bits: u32| u64::from(bits) * u64::from(length(ty).unwrap_or(1));
    let elements_fit = match (opcode, from.scalar().kind(), to.scalar().kind()) {
        (Opcode::Bitcast, Int(x) | Float(x), Int(y) | Float(y)) => {
            return total(from, x) == total(to, y);
        }
        (Opcode::Trunc, Int(from), Int(to)) | (Opcode::FTrunc, Float(from), Float(to)) => from > to,
        (Opcode::ZExt | Opcode::SExt, Int(from), Int(to)) => from < to,
        (Opcode::FExt, Float(from), Float(to)) => from < to,
        (Opcode::FToU | Opcode::FToS, Float(_), Int(_))
        | (Opcode::UToF | Opcode::SToF, Int(_), Float(_))
        | (Opcode::PtrToInt, Pointer(_), Int(_))
        | (Opcode::IntToPtr, Int(_), Pointer(_))
        | (Opcode::SpaceCast, Pointer(_), Pointer(_)) => true,
        _ => false,
    };
    elements_fit && length(from) == length(to)
}

pub(crate) fn selects(condition: Type<'_>, ty: Type<'_>) -> bool {
    condition.scalar().kind() == TypeKind::Int(1)
        && length(condition).is_none_or(|len| length(ty) == Some(len))
}

pub(crate) fn indexes(vector: Type<'_>, index: Type<'_>) -> bool {
    length(vector).is_some() && matches!(index.kind(), TypeKind::Int(_))
}

/// The type of a member of a struct or an array.
pub(crate) fn member(aggregate: Type<'_>, index: u32) -> Option<Type<'_>> {
    let exists = length(aggregate).is_none() && u64::from(index) < aggregate.member_count();
    exists.then(|| aggregate.member(index.into()))
}
