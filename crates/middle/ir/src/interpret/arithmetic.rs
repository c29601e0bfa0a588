//! The meaning of each operation on one element, held as zero-extended bits.
//!
//! Floats are computed in `f64` and rounded again. For these operations that equals rounding once,
//! since `f64` has more than twice the digits of the narrower types; `fma` is the exception.

use std::cmp::Ordering::{Equal, Greater, Less};

use half::f16;

use crate::{BinaryOp, CastOp, Predicate, TernaryOp, Type, UnaryOp};

fn widen(ty: Type, bits: u128) -> f64 {
    match ty.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

fn narrow(ty: Type, x: f64) -> u128 {
    match ty.bits() {
        16 => f16::from_f32(round_to_odd(x)).to_bits().into(),
        32 => (x as f32).to_bits().into(),
        _ => x.to_bits().into(),
    }
}

/// Keeps "inexact" in the last bit, so that a second, coarser rounding is right.
fn round_to_odd(x: f64) -> f32 {
    let nearest = x as f32;
    if !nearest.is_finite() || f64::from(nearest) == x {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > x.abs());
    f32::from_bits(toward_zero | 1)
}

fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

/// The mantissa and the exponent of a magnitude.
fn parts(x: f64) -> (f64, f64) {
    match libm::frexp(x.abs()) {
        _ if x == 0.0 || x.is_infinite() => (1.0, x.abs().log2()),
        _ if x.is_nan() => (x, x),
        (fraction, exponent) => (2.0 * fraction, f64::from(exponent - 1)),
    }
}

pub(super) fn unary(op: UnaryOp, ty: Type, x: u128) -> u128 {
    let unused = 128 - ty.bits();
    let float = |op: fn(f64) -> f64| narrow(ty, op(widen(ty, x)));
    match op {
        UnaryOp::Abs => ty.signed(x).unsigned_abs(),
        UnaryOp::Popcount => x.count_ones().into(),
        UnaryOp::LeadingZeros => (x.leading_zeros() - unused).into(),
        UnaryOp::TrailingZeros => x.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::BitReverse => x.reverse_bits() >> unused,
        UnaryOp::ByteSwap => x.swap_bytes() >> unused,
        UnaryOp::FNeg => x ^ sign_bit(ty),
        UnaryOp::FAbs => x & !sign_bit(ty),
        UnaryOp::Sqrt | UnaryOp::EstimatedRoot => float(f64::sqrt),
        UnaryOp::EstimatedInverseRoot => float(|x| 1.0 / x.sqrt()),
        UnaryOp::Mantissa => float(|x| if x < 0.0 { f64::NAN } else { parts(x).0 }),
        UnaryOp::Exponent => float(|x| parts(x).1),
        UnaryOp::Exp2 => float(f64::exp2),
        UnaryOp::Log2 => float(f64::log2),
        UnaryOp::Sin => float(f64::sin),
        UnaryOp::Cos => float(f64::cos),
        UnaryOp::Floor => float(f64::floor),
        UnaryOp::Ceil => float(f64::ceil),
        UnaryOp::RoundToZero => float(f64::trunc),
        UnaryOp::RoundEven => float(f64::round_ties_even),
        UnaryOp::RoundAway => float(f64::round),
    }
}

pub(super) fn binary(op: BinaryOp, ty: Type, x: u128, y: u128) -> u128 {
    let signed = |op: fn(i128, i128) -> i128| op(ty.signed(x), ty.signed(y));
    let saturate = |wide: i128| {
        wide.clamp(ty.signed(sign_bit(ty)), ty.signed(sign_bit(ty) - 1)).cast_unsigned()
    };
    let float = |op: fn(f64, f64) -> f64| narrow(ty, op(widen(ty, x), widen(ty, y)));
    let count = || (y % u128::from(ty.bits())) as u32;
    let bits = match op {
        BinaryOp::Add => x.wrapping_add(y),
        BinaryOp::Sub => x.wrapping_sub(y),
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::UDiv => x / y.max(1),
        BinaryOp::URem => x % y.max(1),
        // The smallest integer over -1 wraps to itself, which is also what dividing by 1 gives.
        BinaryOp::SDiv => signed(|x, y| x.checked_div(y).unwrap_or(x)).cast_unsigned(),
        BinaryOp::SRem => signed(|x, y| x.checked_rem(y).unwrap_or(0)).cast_unsigned(),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << count(),
        BinaryOp::LShr => x >> count(),
        BinaryOp::AShr => (ty.signed(x) >> count()).cast_unsigned(),
        BinaryOp::UMin => x.min(y),
        BinaryOp::UMax => x.max(y),
        BinaryOp::SMin => signed(i128::min).cast_unsigned(),
        BinaryOp::SMax => signed(i128::max).cast_unsigned(),
        BinaryOp::UAddSat => x.saturating_add(y).min(ty.all_ones()),
        BinaryOp::SAddSat => saturate(signed(i128::saturating_add)),
        BinaryOp::USubSat => x.saturating_sub(y),
        BinaryOp::SSubSat => saturate(signed(i128::saturating_sub)),
        BinaryOp::FAdd => float(|x, y| x + y),
        BinaryOp::FSub => float(|x, y| x - y),
        BinaryOp::FMul => float(|x, y| x * y),
        BinaryOp::FDiv | BinaryOp::EstimatedQuotient => float(|x, y| x / y),
        BinaryOp::FMin => float(|x, y| if x < y || y.is_nan() { x } else { y }),
        BinaryOp::FMax => float(|x, y| if x > y || y.is_nan() { x } else { y }),
        BinaryOp::CopySign => x & !sign_bit(ty) | y & sign_bit(ty),
        BinaryOp::Scale => float(|x, y| if y.is_nan() { y } else { libm::scalbn(x, y as i32) }),
    };
    bits & ty.all_ones()
}

/// What an exclusive scan starts from.
pub(super) fn identity(op: BinaryOp, ty: Type) -> u128 {
    match op {
        BinaryOp::Mul => 1,
        BinaryOp::And | BinaryOp::UMin => ty.all_ones(),
        BinaryOp::SMin => sign_bit(ty) - 1,
        BinaryOp::SMax => sign_bit(ty),
        BinaryOp::FMul => narrow(ty, 1.0),
        BinaryOp::FMin => narrow(ty, f64::INFINITY),
        BinaryOp::FMax => narrow(ty, f64::NEG_INFINITY),
        _ => 0,
    }
}

pub(super) fn ternary(op: TernaryOp, ty: Type, [x, y, z]: [u128; 3]) -> u128 {
    let count = (z % u128::from(ty.bits())) as u32;
    match op {
        TernaryOp::Fma if ty.bits() == 32 => {
            let [x, y, z] = [x, y, z].map(|bits| f32::from_bits(bits as u32));
            x.mul_add(y, z).to_bits().into()
        }
        TernaryOp::Fma => narrow(ty, widen(ty, x).mul_add(widen(ty, y), widen(ty, z))),
        TernaryOp::FunnelLeft if count == 0 => x,
        TernaryOp::FunnelRight if count == 0 => y,
        TernaryOp::FunnelLeft => (x << count | y >> (ty.bits() - count)) & ty.all_ones(),
        TernaryOp::FunnelRight => (x << (ty.bits() - count) | y >> count) & ty.all_ones(),
    }
}

pub(super) fn compare(predicate: Predicate, ty: Type, x: u128, y: u128) -> bool {
    use Predicate::*;
    let order = match predicate {
        Eq | Ne | ULt | ULe | UGt | UGe => Some(x.cmp(&y)),
        SLt | SLe | SGt | SGe => Some(ty.signed(x).cmp(&ty.signed(y))),
        _ => widen(ty, x).partial_cmp(&widen(ty, y)),
    };
    let Some(order) = order else {
        return matches!(predicate, FUEq | FUNe | FULt | FULe | FUGt | FUGe | FUnordered);
    };
    match predicate {
        Eq | FOEq | FUEq => order == Equal,
        Ne | FONe | FUNe => order != Equal,
        ULt | SLt | FOLt | FULt => order == Less,
        ULe | SLe | FOLe | FULe => order != Greater,
        UGt | SGt | FOGt | FUGt => order == Greater,
        UGe | SGe | FOGe | FUGe => order != Less,
        FOrdered => true,
        FUnordered => false,
    }
}

/// Converts one element. A bitcast here keeps the length.
pub(super) fn cast(op: CastOp, from: Type, to: Type, x: u128) -> u128 {
    let bits = match op {
        CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast => x,
        CastOp::SExt => from.signed(x).cast_unsigned(),
        CastOp::FTrunc | CastOp::FExt => narrow(to, widen(from, x)),
        CastOp::FToU => widen(from, x) as u128,
        CastOp::FToS => (widen(from, x) as i128).cast_unsigned(),
        CastOp::UToF if to.bits() == 32 => (x as f32).to_bits().into(),
        CastOp::SToF if to.bits() == 32 => (from.signed(x) as f32).to_bits().into(),
        CastOp::UToF => narrow(to, x as f64),
        CastOp::SToF => narrow(to, from.signed(x) as f64),
    };
    bits & to.all_ones()
}

/// One element of a bitcast that changes the length.
pub(super) fn regroup(elements: &[u128], from: Type, to: Type, index: usize) -> u128 {
    let (from_bits, to_bits) = (from.bits() as usize, to.bits() as usize);
    let (mut bits, mut filled) = (0, 0);
    while filled < to_bits {
        let position = index * to_bits + filled;
        bits |= elements[position / from_bits] >> (position % from_bits) << filled;
        filled += from_bits - position % from_bits;
    }
    bits & to.all_ones()
}
