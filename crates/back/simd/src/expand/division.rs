//! Integer division, which vector units lack, by way of floats.
//!
//! Each form multiplies by a reciprocal, so that a divisor which stays the same is inverted once.

use lockstep_ir::{BinaryOp, Builder, CastOp, Op, Predicate, Type, UnaryOp, Value};

/// Divides vectors of at most 64 bits.
pub fn divide(b: &mut Builder, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
    let divisor = match b.function[divisor].op {
        Op::Splat => b.function[divisor].args[0],
        Op::Const(bits) => b.function.constant(b.ty(divisor).element(), bits),
        _ => divisor,
    };
    let ty = b.ty(dividend);
    let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    let is_zero = b.compare_int(Predicate::Eq, divisor, 0);
    let one = b.int(b.ty(divisor), 1);
    let divisor = b.select(is_zero, one, divisor);
    // The smallest integer over -1 wraps to itself, as if it were divided by 1.
    let magnitude = |b: &mut Builder, x| {
        if signed { b.emit(Op::Unary(UnaryOp::Abs), b.ty(x), &[x]) } else { x }
    };
    let (x, y) = (magnitude(b, dividend), magnitude(b, divisor));
    let mut quotient =
        if ty.bits() <= 32 { narrow_quotient(b, x, y) } else { wide_quotient(b, x, y) };
    let divisor = as_vector(b, divisor, ty);
    if signed {
        let signs = b.binary(BinaryOp::Xor, dividend, divisor);
        let (is_negative, zero) = (b.compare_int(Predicate::SLt, signs, 0), b.int(ty, 0));
        let negated = b.binary(BinaryOp::Sub, zero, quotient);
        quotient = b.select(is_negative, negated, quotient);
    }
    if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) {
        quotient
    } else {
        remainder(b, dividend, divisor, quotient)
    }
}

/// A reciprocal that is too large by more than the rounding errors lifts an exact quotient to its
/// whole number, and is too close to lift any other quotient past the next.
fn narrow_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let (float, numerator) = match b.ty(x).bits() {
        ..=16 => (Type::F32, (1.0 + 2f32.powi(-20)).to_bits().into()),
        _ => (Type::F64, (1.0 + 2f64.powi(-48)).to_bits()),
    };
    let reciprocal = reciprocal(b, float.with_len(b.ty(x).len), numerator, y);
    estimate(b, x, reciprocal)
}

/// With a reciprocal that is a little too small, the first estimate is short by at most 2^17, and
/// the second, of the rest, by at most 1.
fn wide_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let reciprocal = reciprocal(b, Type::F64.with_len(ty.len), (1.0 - 2f64.powi(-49)).to_bits(), y);
    let y = as_vector(b, y, ty);
    let first = estimate(b, x, reciprocal);
    let rest = remainder(b, x, y, first);
    let second = estimate(b, rest, reciprocal);
    let rest = remainder(b, rest, y, second);
    let is_short = b.compare(Predicate::UGe, rest, y);
    let last = b.cast(CastOp::ZExt, is_short, ty);
    let sum = b.binary(BinaryOp::Add, first, second);
    b.binary(BinaryOp::Add, sum, last)
}

fn reciprocal(b: &mut Builder, float: Type, numerator: u64, y: Value) -> Value {
    let ty = float.with_len(b.ty(y).len);
    let (numerator, y) = (b.int(ty, numerator), b.cast(CastOp::UToF, y, ty));
    let reciprocal = b.binary(BinaryOp::FDiv, numerator, y);
    as_vector(b, reciprocal, float)
}

fn estimate(b: &mut Builder, x: Value, reciprocal: Value) -> Value {
    let as_float = b.cast(CastOp::UToF, x, b.ty(reciprocal));
    let product = b.binary(BinaryOp::FMul, as_float, reciprocal);
    b.cast(CastOp::FToU, product, b.ty(x))
}

fn remainder(b: &mut Builder, x: Value, y: Value, quotient: Value) -> Value {
    let product = b.binary(BinaryOp::Mul, quotient, y);
    b.binary(BinaryOp::Sub, x, product)
}

fn as_vector(b: &mut Builder, value: Value, like: Type) -> Value {
    if b.ty(value).is_vector() { value } else { b.splat(value, like.len) }
}
