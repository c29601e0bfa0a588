//! What pure operations do to strides.
//!
//! Sums and multiples keep a stride for certain. Extensions, masks, divisions, clamps and
//! comparisons keep one unless a boundary falls inside the vector. That is ruled out by alignment
//! where possible, and is otherwise left to a [`Proviso`], which the emitted code tests.

use lockstep_ir::{BinaryOp, CastOp, Function, Inst, Op, Predicate, Type, Value};

use super::shape::{Shape, Stride};

/// The stride of a result, given that its operands have theirs.
#[derive(Clone, Copy)]
pub struct Rule {
    pub stride: i64,
    pub proviso: Option<Proviso>,
}

/// A test on the first lane of the strided operand, given by its index and its stride.
#[derive(Clone, Copy)]
pub enum Proviso {
    /// The operand does not wrap within the vector, and the results of the first and the last
    /// lane are as far apart as the stride says. Enough for a monotonic operation.
    EndsAgree { operand: usize, stride: i64, signed: bool },
    /// The lanes differ only within the other operand's trailing ones, or else its trailing zeros.
    WithinLowBits { operand: usize, stride: i64, ones: bool },
    /// The first operand does not wrap within the vector, and is not negative if it is signed.
    KeepsSign { stride: i64, signed: bool },
    /// No lane equals the other operand.
    Misses { operand: usize, stride: i64 },
    /// The condition of a selection has this value.
    Chooses(bool),
}

/// The lanes of one strided operand.
#[derive(Clone, Copy)]
struct Run {
    operand: usize,
    stride: i64,
    /// The lanes differ in bits `low..high` only, if the run is aligned.
    low: u32,
    high: u32,
    aligned: bool,
}

/// The rule for a pure instruction whose operands have these shapes; none if it is varying.
pub fn rule(function: &Function, inst: &Inst, args: &[Shape], lanes: u32) -> Option<Rule> {
    let strides = args.iter().map(|arg| arg.stride.amount());
    let strides: smallvec::SmallVec<[i64; 4]> = strides.collect::<Option<_>>()?;
    let sure = |stride: i64| Some(Rule { stride: wrap(inst.ty, stride), proviso: None });
    if strides.iter().all(|&stride| stride == 0) {
        return sure(0);
    }
    if inst.ty.bits() > 64 || inst.ty.is_float() {
        return None;
    }
    let constant = |index: usize| function.as_constant(inst.args[index]);
    match (&inst.op, &strides[..]) {
        (Op::PtrAdd | Op::Binary(BinaryOp::Add), &[x, y]) => sure(x.wrapping_add(y)),
        (Op::Binary(BinaryOp::Sub), &[x, y]) => sure(x.wrapping_sub(y)),
        (Op::Binary(BinaryOp::Mul), &[x, 0]) => sure(x.wrapping_mul(constant(1)? as i64)),
        (Op::Binary(BinaryOp::Mul), &[0, y]) => sure(y.wrapping_mul(constant(0)? as i64)),
        (Op::Binary(BinaryOp::Shl), &[x, 0]) => {
            sure(x << (constant(1)? % u128::from(inst.ty.bits())))
        }
        (Op::Binary(BinaryOp::Xor), &[x, 0]) if constant(1) == Some(inst.ty.all_ones()) => {
            sure(x.wrapping_neg())
        }
        (Op::Cast(CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr), &[x]) => sure(x),
        (Op::Select, &[0, x, y]) if x == y => sure(x),
        // A clamp: the strided side is the usual one.
        (Op::Select, &[0, x, y]) if (x == 0 || y == 0) && args[0].stride != Stride::UNIFORM => {
            Some(Rule { stride: x | y, proviso: Some(Proviso::Chooses(y == 0)) })
        }
        // A special case, such as a guard on a divisor.
        (Op::Select, &[0, _, y]) if function[inst.args[0]].op == Op::Compare(Predicate::Eq) => {
            Some(Rule { stride: y, proviso: Some(Proviso::Chooses(false)) })
        }
        (Op::Compare(Predicate::Eq | Predicate::Ne), &[x, y]) if x == y => sure(0),
        (_, &[stride] | &[stride, 0]) => {
            bounded(function, inst, run(function, inst, args, 0, stride, lanes)?)
        }
        (_, &[0, stride]) => bounded(function, inst, run(function, inst, args, 1, stride, lanes)?),
        _ => None,
    }
}

fn wrap(ty: Type, stride: i64) -> i64 {
    if stride == 0 { 0 } else { ty.signed(stride as u128) as i64 }
}

fn run(
    function: &Function,
    inst: &Inst,
    args: &[Shape],
    operand: usize,
    stride: i64,
    lanes: u32,
) -> Option<Run> {
    let span = stride.checked_mul(i64::from(lanes) - 1)?.unsigned_abs();
    let high = u64::BITS - span.leading_zeros();
    let aligned = stride > 0 && args[operand].zeros >= high;
    let fits = high < function[inst.args[operand]].ty.bits();
    fits.then_some(Run { operand, stride, low: stride.trailing_zeros(), high, aligned })
}

/// The rule for an operation on one run and, at most, one uniform value.
fn bounded(function: &Function, inst: &Inst, run: Run) -> Option<Rule> {
    use BinaryOp::{AShr, And, LShr, Or, SDiv, SMax, SMin, SRem, UDiv, UMax, UMin, URem, Xor};
    let Run { operand, stride, .. } = run;
    let other = inst.args.get(1 - operand).copied();
    let constant = other.and_then(|other| function.as_constant(other));
    let ends = |stride: i64, signed: bool, sure: bool| {
        let proviso = Proviso::EndsAgree { operand, stride: run.stride, signed };
        Some(Rule { stride, proviso: (!sure).then_some(proviso) })
    };
    let is_boundary = |bits: u128| run.aligned && bits.trailing_zeros() >= run.high;
    match inst.op {
        Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)) => {
            ends(stride, op == CastOp::SExt, run.aligned)
        }
        Op::Binary(op @ (SMin | SMax | UMin | UMax)) => {
            ends(stride, matches!(op, SMin | SMax), false)
        }
        Op::Binary(BinaryOp::USubSat) if operand == 0 => ends(stride, false, false),
        Op::Binary(BinaryOp::UAddSat) => ends(stride, false, false),
        Op::Binary(op @ (LShr | AShr)) if operand == 0 => {
            match constant.map(|count| count as u32 % inst.ty.bits()) {
                Some(count) if count <= run.low => ends(stride >> count, op == AShr, run.aligned),
                Some(count) if count < run.high => None,
                count => ends(0, op == AShr, run.aligned && count.is_some()),
            }
        }
        Op::Binary(op @ (UDiv | SDiv | URem | SRem)) if operand == 0 => {
            let signed = matches!(op, SDiv | SRem);
            // All lanes then have one remainder.
            let factor = constant.map(|bits| inst.ty.signed(bits) as i64);
            if let Some(factor) = factor.filter(|&it| it > 0 && stride % it == 0) {
                return if matches!(op, UDiv | SDiv) {
                    ends(stride / factor, signed, false)
                } else {
                    let proviso = Proviso::KeepsSign { stride, signed };
                    Some(Rule { stride: 0, proviso: Some(proviso) })
                };
            }
            // A small divisor puts a boundary in most vectors.
            if constant.is_some_and(|divisor| divisor >> run.high < 2 && !is_boundary(divisor)) {
                return None;
            }
            let sure =
                !signed && constant.is_some_and(|divisor| divisor != 0 && is_boundary(divisor));
            ends(if matches!(op, URem | SRem) { stride } else { 0 }, signed, sure)
        }
        Op::Binary(op @ (And | Or | Xor)) if stride > 0 => {
            let ones = match constant {
                Some(bits) => {
                    let window = (1 << run.high) - (1 << run.low);
                    [0, window].iter().position(|&all| bits & window == all)? == 1
                }
                None => op == And && !looks_like_high_mask(function, other?),
            };
            let below = (1 << run.low) - 1;
            let stride = match (op, ones) {
                (And, true) | (Or | Xor, false) => stride,
                (Xor, true) => -stride,
                _ => 0,
            };
            let whole =
                |bits: u128| if ones { bits | below == inst.ty.all_ones() } else { bits <= below };
            let sure = constant.is_some_and(|bits| run.aligned || whole(bits));
            let proviso = Proviso::WithinLowBits { operand, stride: run.stride, ones };
            Some(Rule { stride, proviso: (!sure).then_some(proviso) })
        }
        Op::Compare(Predicate::Eq | Predicate::Ne) => {
            Some(Rule { stride: 0, proviso: Some(Proviso::Misses { operand, stride }) })
        }
        Op::Compare(predicate) => {
            use Predicate::{SGe, SGt, SLe, SLt, UGe, ULt};
            // The result changes between a limit and the value just below it.
            let is_limit = matches!(predicate, ULt | UGe | SLt | SGe) == (operand == 0);
            let limit = constant.map(|bits| bits + u128::from(!is_limit));
            ends(0, matches!(predicate, SLt | SLe | SGt | SGe), limit.is_some_and(is_boundary))
        }
        _ => None,
    }
}

/// Whether the value is written as `-n`, `~n` or `-1 << n`.
fn looks_like_high_mask(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    let is = |index: usize, bits: u128| function.as_constant(inst.args[index]) == Some(bits);
    match inst.op {
        Op::Binary(BinaryOp::Sub) => is(0, 0),
        Op::Binary(BinaryOp::Shl) => is(0, inst.ty.all_ones()),
        Op::Binary(BinaryOp::Mul) => is(1, inst.ty.all_ones()),
        Op::Binary(BinaryOp::Xor) => {
            is(1, inst.ty.all_ones()) && !looks_like_high_mask(function, inst.args[0])
        }
        _ => false,
    }
}

/// How many low bits of a pure instruction's first lane are zero.
pub fn zeros(function: &Function, inst: &Inst, args: &[Shape]) -> u32 {
    let least = |args: &[Shape]| args.iter().map(|arg| arg.zeros).min().unwrap_or(0);
    let count = || function.as_constant(inst.args[1]).map(|count| count as u32 % inst.ty.bits());
    let zeros = match inst.op {
        Op::Binary(
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor | BinaryOp::URem,
        )
        | Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => least(args),
        Op::Select if inst.ty.is_int() => least(&args[1..]),
        Op::Binary(BinaryOp::Mul) => args[0].zeros + args[1].zeros,
        Op::Binary(BinaryOp::And) => args[0].zeros.max(args[1].zeros),
        Op::Binary(BinaryOp::Shl) => args[0].zeros + count().unwrap_or(0),
        Op::Binary(BinaryOp::LShr | BinaryOp::AShr) => {
            count().map_or(0, |count| args[0].zeros.saturating_sub(count))
        }
        _ => 0,
    };
    zeros.min(64)
}
