//! Expansions of float intrinsics.

use lockstep_ir::{BinaryOp, Builder, CastOp, Predicate, Type, Value};

use super::integers::limits;

/// The bit patterns that bound the classes of a float type.
struct Format {
    smallest_normal: u128,
    infinity: u128,
    sign: u128,
}

impl Format {
    fn of(ty: Type) -> Self {
        let fraction_bits = match ty.bits() {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        let (smallest_normal, sign) = (1 << fraction_bits, 1 << (ty.bits() - 1));
        Self { smallest_normal, infinity: sign - smallest_normal, sign }
    }

    /// Infinity, if that is too large.
    fn power_of_two(&self, exponent: u32) -> u128 {
        let bias = self.infinity / self.smallest_normal / 2;
        ((bias + u128::from(exponent)) * self.smallest_normal).min(self.infinity)
    }
}

fn to_bits(b: &mut Builder<'_>, x: Value) -> Value {
    let ty = b.ty(x);
    b.cast(CastOp::Bitcast, x, Type::int(ty.bits()).with_len(ty.len))
}

/// The maximum or minimum, where a NaN loses and -0 is less than +0.
pub fn extreme(b: &mut Builder<'_>, is_max: bool, x: Value, y: Value) -> Value {
    let (op, tie) =
        if is_max { (BinaryOp::FMax, BinaryOp::And) } else { (BinaryOp::FMin, BinaryOp::Or) };
    let plain = b.binary(op, x, y);
    let [x_bits, y_bits] = [x, y].map(|value| to_bits(b, value));
    let merged = b.binary(tie, x_bits, y_bits);
    let merged = b.cast(CastOp::Bitcast, merged, b.ty(x));
    let is_tie = b.compare(Predicate::FOEq, x, y);
    b.select(is_tie, merged, plain)
}

/// The same, but a NaN wins.
pub fn extreme_or_nan(b: &mut Builder<'_>, is_max: bool, x: Value, y: Value) -> Value {
    let number = extreme(b, is_max, x, y);
    let nan = b.binary(BinaryOp::FAdd, x, y);
    let has_nan = b.compare(Predicate::FUnordered, x, y);
    b.select(has_nan, nan, number)
}

/// Whether `x` is in one of `classes`, a mask as `llvm.is.fpclass` takes it.
pub fn is_class(b: &mut Builder<'_>, x: Value, classes: u32) -> Value {
    let Format { smallest_normal, infinity, sign } = Format::of(b.ty(x));
    // By rising magnitude: zero, subnormal, normal, infinite, signalling NaN and quiet NaN.
    let starts =
        [0, 1, smallest_normal, infinity, infinity + 1, infinity + smallest_normal / 2, sign];
    let (positive, negative) = ([6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]);
    let [positive, negative] =
        [positive, negative].map(|bits| bits.map(|bit| classes >> bit & 1 == 1));

    let mut bits = to_bits(b, x);
    let mut halves = vec![(0, positive), (sign, negative)];
    if positive == negative {
        bits = b.binary_int(BinaryOp::And, bits, sign as i128 - 1);
        halves.pop();
    }
    let mut ranges: Vec<std::ops::Range<u128>> = Vec::new();
    for (base, wanted) in halves {
        for class in (0..6).filter(|&class| wanted[class]) {
            let range = base + starts[class]..base + starts[class + 1];
            match ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => ranges.push(range),
            }
        }
    }
    let mut any = None;
    for range in ranges {
        let distance = b.binary_int(BinaryOp::Sub, bits, range.start as i128);
        let inside = b.compare_int(Predicate::ULe, distance, (range.end - range.start - 1) as i128);
        any = Some(any.map_or(inside, |any| b.binary(BinaryOp::Or, any, inside)));
    }
    any.unwrap_or_else(|| b.int(Type::BOOL.with_len(b.ty(x).len), 0))
}

/// Converts to the nearest value of `ty` toward zero; a NaN gives 0.
pub fn to_int_saturating(b: &mut Builder<'_>, signed: bool, x: Value, ty: Type) -> Value {
    let format = Format::of(b.ty(x));
    let top = format.power_of_two(ty.bits() - u32::from(signed));
    let bottom = if signed { top | format.sign } else { 0 };
    let [bottom, top] = [bottom, top].map(|bits| b.function.constant(b.ty(x), bits));
    let ([min, max], zero) = (limits(b, signed, ty), b.int(ty, 0));
    let mut result = b.cast(if signed { CastOp::FToS } else { CastOp::FToU }, x, ty);
    for (predicate, bound, answer) in [
        (Predicate::FOLe, bottom, min),
        (Predicate::FOGe, top, max),
        (Predicate::FUnordered, x, zero),
    ] {
        let holds = b.compare(predicate, x, bound);
        result = b.select(holds, answer, result);
    }
    result
}
