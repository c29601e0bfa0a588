//! LLVM's intrinsics: those that the kernel IR has, and the way to the expansions of the rest.

use lockstep_ir::{self as ir, BinaryOp, Builder, CastOp, Op, TernaryOp, Type, UnaryOp};
use lockstep_llvm::Value;
use smallvec::smallvec;

use super::operand::lift_type;
use super::{Leaves, Lifter, Result, floats, integers};
use crate::Cause;
use crate::vocabulary::parse_combination;

impl<'c> Lifter<'_, 'c> {
    pub(super) fn intrinsic(&mut self, call: Value<'c>, name: &str) -> Result<Leaves> {
        let unsupported = || Cause::Unsupported(format!("llvm.{name}"));
        match name {
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                return self.transfer(call, name).map(|()| Leaves::new());
            }
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "canonicalize"
            | "arithmetic.fence"
            | "launder.invariant.group"
            | "strip.invariant.group" => {
                return self.leaves(call.operand(0));
            }
            _ => {}
        }
        let arguments = call.arguments().map(|x| self.value(x)).collect::<Result<Leaves>>();
        let (arguments, b) = (arguments.map_err(|_| unsupported())?, &mut self.b);
        if let (Some(operation), &[x, y]) = (name.strip_suffix(".with.overflow"), &arguments[..]) {
            return Ok(integers::with_overflow(b, operation, x, y).ok_or_else(unsupported)?.into());
        }
        let ty = lift_type(call.ty()).map_err(|_| unsupported())?;
        let result = match (direct(name), name.strip_prefix("vector.reduce.")) {
            // Any further argument only says which inputs give poison.
            (Some((op, count)), _) => Some(b.emit(op, ty, &arguments[..count])),
            (_, Some(operation)) => reduce(b, operation, &arguments, call.fast_math().reassociate),
            _ => expand(b, name, ty, &arguments),
        };
        Ok(smallvec![result.ok_or_else(unsupported)?])
    }
}

/// The operation that an intrinsic is, and its number of operands.
fn direct(name: &str) -> Option<(Op, usize)> {
    let unary = |op| (Op::Unary(op), 1);
    let binary = |op| (Op::Binary(op), 2);
    let ternary = |op| (Op::Ternary(op), 3);
    Some(match name {
        "abs" => unary(UnaryOp::Abs),
        "ctpop" => unary(UnaryOp::Popcount),
        "ctlz" => unary(UnaryOp::LeadingZeros),
        "cttz" => unary(UnaryOp::TrailingZeros),
        "bitreverse" => unary(UnaryOp::BitReverse),
        "bswap" => unary(UnaryOp::ByteSwap),
        "fabs" => unary(UnaryOp::FAbs),
        "sqrt" => unary(UnaryOp::Sqrt),
        "floor" => unary(UnaryOp::Floor),
        "ceil" => unary(UnaryOp::Ceil),
        "trunc" => unary(UnaryOp::RoundToZero),
        "rint" | "nearbyint" | "roundeven" => unary(UnaryOp::RoundEven),
        "round" => unary(UnaryOp::RoundAway),
        "umin" => binary(BinaryOp::UMin),
        "umax" => binary(BinaryOp::UMax),
        "smin" => binary(BinaryOp::SMin),
        "smax" => binary(BinaryOp::SMax),
        "uadd.sat" => binary(BinaryOp::UAddSat),
        "sadd.sat" => binary(BinaryOp::SAddSat),
        "usub.sat" => binary(BinaryOp::USubSat),
        "ssub.sat" => binary(BinaryOp::SSubSat),
        "minnum" => binary(BinaryOp::FMin),
        "maxnum" => binary(BinaryOp::FMax),
        "copysign" => binary(BinaryOp::CopySign),
        "fma" => ternary(TernaryOp::Fma),
        "fshl" => ternary(TernaryOp::FunnelLeft),
        "fshr" => ternary(TernaryOp::FunnelRight),
        _ => return None,
    })
}

fn expand(b: &mut Builder<'_>, name: &str, ty: Type, arguments: &[ir::Value]) -> Option<ir::Value> {
    Some(match (name, arguments) {
        ("scmp" | "ucmp", &[x, y]) => integers::three_way(b, name == "scmp", x, y, ty),
        ("sshl.sat" | "ushl.sat", &[x, y]) => {
            integers::saturating_shift(b, name == "sshl.sat", x, y)
        }
        ("minimum" | "maximum", &[x, y]) => floats::extreme_or_nan(b, name == "maximum", x, y),
        ("minimumnum" | "maximumnum", &[x, y]) => floats::extreme(b, name == "maximumnum", x, y),
        ("is.fpclass", &[x, classes]) => {
            floats::is_class(b, x, b.function.as_constant(classes)? as u32)
        }
        ("fptosi.sat" | "fptoui.sat", &[x]) => {
            floats::to_int_saturating(b, name == "fptosi.sat", x, ty)
        }
        ("lround" | "llround" | "lrint" | "llrint", &[x]) => {
            let op = if name.ends_with("round") { UnaryOp::RoundAway } else { UnaryOp::RoundEven };
            let rounded = b.emit(Op::Unary(op), b.ty(x), &[x]);
            b.cast(CastOp::FToS, rounded, ty)
        }
        ("ptrmask", &[pointer, mask]) => {
            // As a displacement, the result still comes from the same object.
            let address = b.cast(CastOp::PtrToInt, pointer, b.ty(mask));
            let masked = b.binary(BinaryOp::And, address, mask);
            let bytes = b.binary(BinaryOp::Sub, masked, address);
            b.ptr_add(pointer, bytes)
        }
        ("is.constant", _) => b.int(ty, 0),
        ("objectsize", &[_, least, ..]) => b.int(ty, b.function.as_constant(least)? as i128 - 1),
        _ => return None,
    })
}

fn reduce(
    b: &mut Builder<'_>,
    operation: &str,
    arguments: &[ir::Value],
    may_regroup: bool,
) -> Option<ir::Value> {
    let (&vector, start) = arguments.split_last()?;
    let ty = b.ty(vector);
    let op = parse_combination(operation);
    // Sums and products of floats have a first value, and keep their order unless told otherwise.
    let mut terms = start.to_vec();
    match op.filter(|_| ty.is_vector() && (start.is_empty() || may_regroup)) {
        Some(op) => terms.push(b.emit(Op::Reduce(op), ty.element(), &[vector])),
        None => terms.extend((0..ty.len).map(|index| b.extract(vector, index))),
    }
    terms[1..].iter().try_fold(terms[0], |x, &y| match op {
        Some(op) => Some(b.binary(op, x, y)),
        None => expand(b, operation.strip_prefix('f')?, ty.element(), &[x, y]),
    })
}
