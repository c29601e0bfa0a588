//! Decides once how each float operation rounds, before anything is known of a launch.
//!
//! The source may leave the compiler free to fuse, regroup or estimate. LLVM would use that freedom
//! in one way where an operand is a constant, in another where it is not, and in a third at another
//! vector width. So the freedom is used here, and none of it is passed on:
//!
//! ```text
//! %p = fmul contract %a, %b            %s = fma %a, %b, %c
//! %s = fadd contract %p, %c     =>     %r = fdiv 1.0, %n
//! %q = fdiv arcp %s, %n                %q = fmul %s, %r
//! ```
//!
//! Every operation that is left has one result for its operands. Estimates are calls to the
//! vocabulary, which LLVM cannot fold.

use lockstep_ir::Facts;
use lockstep_llvm::{Builder, FloatTest, Module, Opcode, Value};

use super::fixed::is_fixed;
use crate::prepare::convergence::describe;
use crate::vocabulary::{PREFIX, called_intrinsic};

/// What the processor does quickly.
#[derive(Clone, Copy)]
pub struct Unit {
    fuses: bool,
    estimates_roots: bool,
    is_gpu: bool,
}

impl Unit {
    pub const GPU: Self = Self { fuses: true, estimates_roots: true, is_gpu: true };

    /// An explicit kernel's math is vectorized by LLVM, which cannot widen an estimate.
    pub fn cpu(facts: &Facts, is_explicit: bool) -> Self {
        let estimates_roots = facts.root_estimates && !is_explicit;
        Self { fuses: !facts.lacks_fma, estimates_roots, is_gpu: false }
    }
}

/// Leaves no operation of the kernel with a choice of results.
pub fn settle<'c>(module: &'c Module<'c>, kernel: Value<'c>, unit: Unit) {
    let settler = Settler { module, unit };
    let mut replaced = Vec::new();
    for inst in kernel.instructions() {
        if let Some(exact) = settler.exact_form(inst) {
            inst.replace_uses(exact);
            replaced.push(inst);
        }
    }
    // Until now, each product and each divisor has had all the users that the source gave it.
    replaced.into_iter().for_each(Value::erase);
    for inst in kernel.instructions() {
        // The lifter gives such a reduction one fixed order.
        if !called_intrinsic(inst).starts_with("vector.reduce.") {
            inst.clear_fast_math();
        }
    }
}

struct Settler<'c> {
    module: &'c Module<'c>,
    unit: Unit,
}

impl<'c> Settler<'c> {
    fn exact_form(&self, inst: Value<'c>) -> Option<Value<'c>> {
        match inst.opcode()? {
            Opcode::FAdd | Opcode::FSub => self.fused_sum(inst),
            Opcode::FDiv => self.quotient(inst),
            Opcode::Call => self.intrinsic(inst),
            _ => None,
        }
    }

    fn intrinsic(&self, call: Value<'c>) -> Option<Value<'c>> {
        let flags = call.fast_math();
        match called_intrinsic(call).as_str() {
            "fmuladd" => Some(self.multiply_add(call, [0, 1, 2].map(|index| call.operand(index)))),
            "minnum" => self.extreme(call, FloatTest::Less),
            "maxnum" => self.extreme(call, FloatTest::Greater),
            "minimumnum" if flags.unsigned_zeros => self.extreme(call, FloatTest::Less),
            "maximumnum" if flags.unsigned_zeros => self.extreme(call, FloatTest::Greater),
            "sqrt" if flags.approximate && self.unit.is_gpu && self.is_float(call) => {
                Some(self.estimate(call, "sqrt", &[call.operand(0)]))
            }
            _ => None,
        }
    }

    fn fuses(&self, inst: Value<'c>) -> bool {
        let is_half = inst.ty().scalar() == self.module.context().float(16);
        self.unit.fuses && (self.unit.is_gpu || !is_half)
    }

    fn is_float(&self, inst: Value<'c>) -> bool {
        inst.ty() == self.module.context().float(32)
    }

    fn multiply_add(&self, at: Value<'c>, [x, y, z]: [Value<'c>; 3]) -> Value<'c> {
        let b = Builder::before(at);
        if self.fuses(at) {
            return b.call(self.module.intrinsic("llvm.fma", at.ty()), &[x, y, z]);
        }
        let product = b.binary(Opcode::FMul, x, y);
        b.binary(Opcode::FAdd, product, z)
    }

    fn fused_sum(&self, sum: Value<'c>) -> Option<Value<'c>> {
        if !sum.fast_math().contract || !self.fuses(sum) {
            return None;
        }
        let side = (0..2).find(|&side| is_fusable(without_negation(sum.operand(side))))?;
        let (term, other) = (sum.operand(side), sum.operand(1 - side));
        let product = without_negation(term);
        let b = Builder::before(sum);
        let negated_if = |negates: bool, value| if negates { b.negate(value) } else { value };
        let is_subtracted = |index: u32| sum.is(Opcode::FSub) && index == 1;
        let factor = negated_if(is_subtracted(side) != (product != term), product.operand(0));
        let addend = negated_if(is_subtracted(1 - side), other);
        Some(self.multiply_add(sum, [factor, product.operand(1), addend]))
    }

    fn quotient(&self, division: Value<'c>) -> Option<Value<'c>> {
        let (dividend, divisor) = (division.operand(0), division.operand(1));
        let may_invert = division.fast_math().reciprocal;
        let b = Builder::before(division);
        let is_rooted = called_intrinsic(divisor) == "sqrt" || self.is_root_estimate(divisor);
        let estimates_root = self.unit.estimates_roots && self.is_float(division);
        if may_invert && is_rooted && estimates_root && !is_fixed(divisor) {
            let inverse = self.estimate(division, "rsqrt", &[divisor.operand(0)]);
            return Some(b.binary(Opcode::FMul, dividend, inverse));
        }
        let is_coarse = division.metadata(self.module.context().metadata_kind("fpmath")).is_some();
        if (may_invert || is_coarse) && self.unit.is_gpu {
            return self.estimated_quotient(division);
        }
        if may_invert && is_worth_inverting(divisor, division) {
            let inverse = b.binary(Opcode::FDiv, division.ty().float_constant(1.0), divisor);
            return Some(b.binary(Opcode::FMul, dividend, inverse));
        }
        None
    }

    fn is_root_estimate(&self, value: Value<'c>) -> bool {
        value.callee().is_some_and(|callee| callee.name() == format!("{PREFIX}estimate_sqrt"))
    }

    fn estimated_quotient(&self, division: Value<'c>) -> Option<Value<'c>> {
        let (context, ty) = (self.module.context(), division.ty());
        let operands = [division.operand(0), division.operand(1)];
        if self.is_float(division) {
            return Some(self.estimate(division, "quotient", &operands));
        } else if ty.scalar() != context.float(32) {
            return None;
        }
        let b = Builder::before(division);
        let mut quotients = ty.zero();
        for index in 0..ty.member_count() {
            let index = context.int(32).constant(index as i64);
            let elements = operands.map(|operand| b.extract(operand, index));
            quotients = b.insert(quotients, self.estimate(division, "quotient", &elements), index);
        }
        Some(quotients)
    }

    fn estimate(&self, at: Value<'c>, name: &str, operands: &[Value<'c>]) -> Value<'c> {
        let float = self.module.context().float(32);
        let ty = float.function(&vec![float; operands.len()]);
        let function = self.module.declare(&format!("{PREFIX}estimate_{name}"), ty);
        describe(self.module.context(), function);
        Builder::before(at).call(function, operands)
    }

    /// A minimum or a maximum. Of two zeros LLVM may give either, unless it runs on a GPU.
    fn extreme(&self, call: Value<'c>, wins: FloatTest) -> Option<Value<'c>> {
        if self.unit.is_gpu {
            return None;
        }
        let (mut x, mut y) = (call.operand(0), call.operand(1));
        // The test for a NaN then folds, or leaves the loops.
        if is_fixed(x) {
            std::mem::swap(&mut x, &mut y);
        }
        let b = Builder::before(call);
        let mut better = b.select(b.test_floats(wins, x, y), x, y);
        // That is one instruction of x86, unless LLVM joins it with the next choice first.
        if !is_fixed(y) {
            better = b.call(self.module.intrinsic("llvm.arithmetic.fence", better.ty()), &[better]);
        }
        Some(b.select(b.test_floats(FloatTest::Unordered, y, y), x, better))
    }
}

fn without_negation(value: Value<'_>) -> Value<'_> {
    if value.is(Opcode::FNeg) { value.operand(0) } else { value }
}

/// Whether it is a product that need not be computed if the sums that use it are fused.
fn is_fusable(value: Value<'_>) -> bool {
    let takes_product = |user: &Value<'_>| match user.opcode() {
        Some(Opcode::FAdd | Opcode::FSub) => user.fast_math().contract,
        opcode => opcode == Some(Opcode::FNeg),
    };
    value.is(Opcode::FMul) && value.fast_math().contract && value.users().iter().all(takes_product)
}

/// Whether one reciprocal may serve several divisions, or several turns of a loop.
fn is_worth_inverting<'c>(divisor: Value<'c>, division: Value<'c>) -> bool {
    let divides = |user: &Value<'c>| {
        user.is(Opcode::FDiv) && user.operand(1) == divisor && user.fast_math().reciprocal
    };
    is_fixed(divisor)
        || divisor.block() != division.block()
        || divisor.users().into_iter().filter(divides).count() > 1
}
