//! Expansions of integer intrinsics, at any width.

use lockstep_ir::{BinaryOp, Builder, CastOp, Predicate, Type, Value};

/// The smallest and the largest value of a type.
pub fn limits(b: &mut Builder<'_>, signed: bool, ty: Type) -> [Value; 2] {
    if ty.bits() <= 128 {
        let max = ty.all_ones() >> u32::from(signed);
        return [!max, max].map(|bits| b.function.constant(ty, bits));
    }
    let set = b.int(Type::BOOL.with_len(ty.len), 1);
    let ones = b.cast(CastOp::SExt, set, ty);
    let max = b.binary_int(BinaryOp::LShr, ones, signed);
    [b.binary(BinaryOp::Xor, max, ones), max]
}

/// The wrapped result of `sadd`, `umul` and the like, and whether it wrapped.
pub fn with_overflow(
    b: &mut Builder<'_>,
    operation: &str,
    x: Value,
    y: Value,
) -> Option<[Value; 2]> {
    let op = match operation.get(1..)? {
        "add" => BinaryOp::Add,
        "sub" => BinaryOp::Sub,
        "mul" => BinaryOp::Mul,
        _ => return None,
    };
    let (signed, ty) = (operation.starts_with('s'), b.ty(x));
    let result = b.binary(op, x, y);
    let wrapped = match (op, signed) {
        (BinaryOp::Add, false) => b.compare(Predicate::ULt, result, x),
        (BinaryOp::Sub, false) => b.compare(Predicate::ULt, x, y),
        (BinaryOp::Add | BinaryOp::Sub, true) => {
            let falls = if op == BinaryOp::Add { Predicate::SLt } else { Predicate::SGt };
            let should_fall = b.compare_int(falls, y, 0);
            let fell = b.compare(Predicate::SLt, result, x);
            b.binary(BinaryOp::Xor, should_fall, fell)
        }
        _ => {
            let extend = if signed { CastOp::SExt } else { CastOp::ZExt };
            let wide = Type::int(2 * ty.bits()).with_len(ty.len);
            let [x, y, result] = [x, y, result].map(|value| b.cast(extend, value, wide));
            let exact = b.binary(op, x, y);
            b.compare(Predicate::Ne, exact, result)
        }
    };
    Some([result, wrapped])
}

/// -1, 0 or 1 as `x` is less than, equal to or greater than `y`.
pub fn three_way(b: &mut Builder<'_>, signed: bool, x: Value, y: Value, ty: Type) -> Value {
    let less = if signed { Predicate::SLt } else { Predicate::ULt };
    let [greater, less] = [(y, x), (x, y)].map(|(x, y)| {
        let holds = b.compare(less, x, y);
        b.cast(CastOp::ZExt, holds, ty)
    });
    b.binary(BinaryOp::Sub, greater, less)
}

pub fn saturating_shift(b: &mut Builder<'_>, signed: bool, x: Value, count: Value) -> Value {
    let shifted = b.binary(BinaryOp::Shl, x, count);
    let restored = b.binary(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, shifted, count);
    let fits = b.compare(Predicate::Eq, restored, x);
    let [min, mut limit] = limits(b, signed, b.ty(x));
    if signed {
        let is_negative = b.compare_int(Predicate::SLt, x, 0);
        limit = b.select(is_negative, min, limit);
    }
    b.select(fits, shifted, limit)
}
