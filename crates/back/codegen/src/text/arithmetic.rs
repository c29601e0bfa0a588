//! Arithmetic, comparisons and casts.

use lockstep_ir::{BinaryOp, CastOp, Op, Predicate, TernaryOp, Type, UnaryOp, Value};

use super::operand::{Operand, Ty};
use super::{HIDDEN_ZERO, Writer};

impl<'f> Writer<'f> {
    /// LLVM declares an intrinsic at its first use, and completes its name from the types.
    pub(super) fn intrinsic(&mut self, value: Value, name: &str, args: &[Operand]) {
        let args: Vec<String> = args.iter().map(Operand::to_string).collect();
        let ty = Ty(self.function[value].ty);
        self.define(value, format_args!("call {ty} @llvm.{name}({})", args.join(", ")));
    }

    pub(super) fn unary(&mut self, value: Value, op: UnaryOp, x: Operand<'f>) {
        let never_poison = Operand::Constant(Type::BOOL, 0);
        let name = match op {
            UnaryOp::Abs => return self.intrinsic(value, "abs", &[x, never_poison]),
            UnaryOp::LeadingZeros => return self.intrinsic(value, "ctlz", &[x, never_poison]),
            UnaryOp::TrailingZeros => return self.intrinsic(value, "cttz", &[x, never_poison]),
            UnaryOp::FNeg => return self.define(value, format_args!("fneg {x}")),
            UnaryOp::ByteSwap if x.ty().bits() == 8 => {
                return self.define(value, format_args!("freeze {x}"));
            }
            UnaryOp::Mantissa => return self.on_exponent_unit(value, "getmant", &[x]),
            UnaryOp::Exponent => return self.on_exponent_unit(value, "getexp", &[x]),
            UnaryOp::EstimatedInverseRoot => return self.inverse_root(value, x),
            UnaryOp::Popcount => "ctpop",
            UnaryOp::BitReverse => "bitreverse",
            UnaryOp::ByteSwap => "bswap",
            UnaryOp::FAbs => "fabs",
            UnaryOp::Sqrt | UnaryOp::EstimatedRoot => "sqrt",
            UnaryOp::Exp2 => "exp2",
            UnaryOp::Log2 => "log2",
            UnaryOp::Sin => "sin",
            UnaryOp::Cos => "cos",
            UnaryOp::Floor => "floor",
            UnaryOp::Ceil => "ceil",
            UnaryOp::RoundToZero => "trunc",
            UnaryOp::RoundEven => "roundeven",
            UnaryOp::RoundAway => "round",
        };
        self.intrinsic(value, name, &[x]);
    }

    pub(super) fn binary(&mut self, value: Value, op: BinaryOp, x: Operand<'f>, y: Operand<'f>) {
        use BinaryOp::*;
        let y = match op {
            Shl | LShr | AShr => self.modulo(y, x.ty().bits()),
            UDiv | URem | SDiv | SRem => self.safe_divisor(x, y, matches!(op, SDiv | SRem)),
            _ => y,
        };
        match op {
            FMin | FMax if self.gpu.is_none() => {
                let extreme = self.combine_floats(op, x, y);
                self.rename(value, extreme);
            }
            UMin | UMax | SMin | SMax | UAddSat | SAddSat | USubSat | SSubSat | FMin | FMax
            | CopySign => self.intrinsic(value, name_of(op), &[x, y]),
            Scale => self.on_exponent_unit(value, name_of(op), &[x, y]),
            _ => self.define(value, format_args!("{} {x}, {}", name_of(op), y.bare())),
        }
    }

    /// LLVM's own minimum and maximum may give either of two zeros.
    fn combine_floats(&mut self, op: BinaryOp, x: Operand<'f>, y: Operand<'f>) -> Operand<'f> {
        let (ty, truth) = (x.ty(), Type::BOOL.with_len(x.ty().len));
        let test = match op {
            BinaryOp::FMin => "olt",
            BinaryOp::FMax => "ogt",
            _ => return self.temporary(ty, format_args!("{} {x}, {}", name_of(op), y.bare())),
        };
        let wins = self.temporary(truth, format_args!("fcmp {test} {x}, {}", y.bare()));
        let better = self.temporary(ty, format_args!("select {wins}, {x}, {y}"));
        let is_nan = self.temporary(truth, format_args!("fcmp uno {y}, {}", y.bare()));
        self.temporary(ty, format_args!("select {is_nan}, {x}, {better}"))
    }

    /// Keeps LLVM from joining a choice by a NaN with the minimum or maximum before it, which is
    /// one instruction of x86.
    pub(super) fn apart_from_nan_test(
        &mut self,
        select: Value,
        otherwise: Operand<'f>,
    ) -> Operand<'f> {
        let [test, _, before] =
            [0, 1, 2].map(|index| &self.function[self.function[select].args[index]]);
        let follows = test.op == Op::Compare(Predicate::FUnordered) && before.op == Op::Select;
        if self.gpu.is_some() || !follows || !before.ty.is_float() || before.ty.bits() == 16 {
            return otherwise;
        }
        self.temporary(
            before.ty,
            format_args!("call {} @llvm.arithmetic.fence({otherwise})", Ty(before.ty)),
        )
    }

    /// Makes a temporary the result of an instruction.
    pub(super) fn rename(&mut self, value: Value, result: Operand<'f>) {
        self.define(value, format_args!("bitcast {result} to {}", Ty(result.ty())));
    }

    /// `x % modulus`, unsigned.
    pub(super) fn modulo(&mut self, x: Operand<'f>, modulus: u32) -> Operand<'f> {
        let (ty, modulus) = (x.ty(), u128::from(modulus));
        let (name, operand) = match x {
            _ if modulus > ty.all_ones() => return x,
            Operand::Constant(_, bits) => return Operand::Constant(ty, bits % modulus),
            _ if modulus.is_power_of_two() => ("and", modulus - 1),
            _ => ("urem", modulus),
        };
        self.temporary(ty, format_args!("{name} {x}, {}", Operand::Constant(ty, operand).bare()))
    }

    /// The divisor, or 1 where the division would trap.
    fn safe_divisor(&mut self, x: Operand<'f>, y: Operand<'f>, signed: bool) -> Operand<'f> {
        let ty = y.ty();
        if matches!(y, Operand::Constant(_, bits) if bits != 0 && bits != ty.all_ones()) {
            return y;
        }
        let (truth, one) = (Type::BOOL.with_len(ty.len), Operand::Constant(ty, 1));
        let mut traps = self.temporary(truth, format_args!("icmp eq {y}, zeroinitializer"));
        if signed {
            let top = Operand::Constant(ty, u128::from(ty.bits() - 1));
            let smallest = self.temporary(ty, format_args!("shl {one}, {}", top.bare()));
            let raised = self.temporary(ty, format_args!("add {y}, {}", one.bare()));
            let distance = self.temporary(ty, format_args!("xor {x}, {}", smallest.bare()));
            let either = self.temporary(ty, format_args!("or {raised}, {}", distance.bare()));
            let overflows =
                self.temporary(truth, format_args!("icmp eq {either}, zeroinitializer"));
            traps = self.temporary(truth, format_args!("or {traps}, {}", overflows.bare()));
        }
        self.temporary(ty, format_args!("select {traps}, {one}, {y}"))
    }

    pub(super) fn ternary(&mut self, value: Value, op: TernaryOp, args: &[Operand]) {
        let name = match op {
            TernaryOp::Fma => "fma",
            TernaryOp::FunnelLeft => "fshl",
            TernaryOp::FunnelRight => "fshr",
        };
        self.intrinsic(value, name, args);
    }

    pub(super) fn compare(
        &mut self,
        value: Value,
        predicate: Predicate,
        x: Operand<'f>,
        y: Operand<'f>,
    ) {
        use Predicate::*;
        let [x, y] = [x, y].map(|side| self.as_integers(side));
        let name = match predicate {
            Eq => "icmp eq",
            Ne => "icmp ne",
            ULt => "icmp ult",
            ULe => "icmp ule",
            UGt => "icmp ugt",
            UGe => "icmp uge",
            SLt => "icmp slt",
            SLe => "icmp sle",
            SGt => "icmp sgt",
            SGe => "icmp sge",
            FOEq => "fcmp oeq",
            FONe => "fcmp one",
            FOLt => "fcmp olt",
            FOLe => "fcmp ole",
            FOGt => "fcmp ogt",
            FOGe => "fcmp oge",
            FOrdered => "fcmp ord",
            FUEq => "fcmp ueq",
            FUNe => "fcmp une",
            FULt => "fcmp ult",
            FULe => "fcmp ule",
            FUGt => "fcmp ugt",
            FUGe => "fcmp uge",
            FUnordered => "fcmp uno",
        };
        self.define(value, format_args!("{name} {x}, {}", y.bare()));
    }

    /// A vector of pointers as numbers that LLVM cannot trace back. When LLVM 22 simplifies a
    /// comparison or a difference of such vectors, it breaks the other users of their bases.
    fn as_integers(&mut self, x: Operand<'f>) -> Operand<'f> {
        if x.ty().element() != Type::PTR || !x.ty().is_vector() || self.gpu.is_some() {
            return x;
        }
        let ty = Type::I64.with_len(x.ty().len);
        let (nothing, picks) =
            (Operand::Poison(ty), Operand::Constant(Type::I32.with_len(ty.len), 0));
        let zero = self.temporary(Type::I64, format_args!("load volatile i64, ptr {HIDDEN_ZERO}"));
        let first = self.temporary(ty, format_args!("insertelement {nothing}, {zero}, i32 0"));
        let zeros = self.temporary(ty, format_args!("shufflevector {first}, {nothing}, {picks}"));
        let addresses = self.temporary(ty, format_args!("ptrtoint {x} to {}", Ty(ty)));
        self.temporary(ty, format_args!("add {addresses}, {}", zeros.bare()))
    }

    pub(super) fn cast(&mut self, value: Value, op: CastOp, x: Operand<'f>) {
        let ty = self.function[value].ty;
        let name = match op {
            CastOp::Trunc => "trunc",
            CastOp::ZExt => "zext",
            CastOp::SExt => "sext",
            CastOp::FTrunc => "fptrunc",
            CastOp::FExt => "fpext",
            CastOp::FToU => "fptoui",
            CastOp::FToS => "fptosi",
            CastOp::UToF => "uitofp",
            CastOp::SToF => "sitofp",
            CastOp::PtrToInt if ty.is_vector() && self.gpu.is_none() => {
                let addresses = self.as_integers(x);
                return self.rename(value, addresses);
            }
            CastOp::PtrToInt => "ptrtoint",
            CastOp::IntToPtr => "inttoptr",
            CastOp::Bitcast => "bitcast",
        };
        let conversion = format_args!("{name} {x} to {}", Ty(ty));
        if matches!(op, CastOp::FToU | CastOp::FToS) {
            let maybe_poison = self.temporary(ty, conversion);
            self.define(value, format_args!("freeze {maybe_poison}"));
        } else {
            self.define(value, conversion);
        }
    }

    /// Floats are combined half by half, since LLVM's order would depend on the code around it.
    pub(super) fn reduce(&mut self, value: Value, op: BinaryOp, mut vector: Operand<'f>) {
        let ty = self.function[value].ty;
        if !ty.is_float() {
            return self.intrinsic(value, &format!("vector.reduce.{}", name_of(op)), &[vector]);
        }
        while vector.ty().len > 2 && vector.ty().len.is_multiple_of(2) {
            let half = vector.ty().len / 2;
            let [low, high] =
                [0, half].map(|start| self.elements([vector; 2], start..start + half));
            vector = self.combine_floats(op, low, high);
        }
        let mut total = self.temporary(ty, format_args!("extractelement {vector}, i32 0"));
        for index in 1..vector.ty().len {
            let next = self.temporary(ty, format_args!("extractelement {vector}, i32 {index}"));
            total = self.combine_floats(op, total, next);
        }
        self.rename(value, total);
    }
}

/// The instruction or the intrinsic.
pub(super) fn name_of(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "add",
        Sub => "sub",
        Mul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        URem => "urem",
        SRem => "srem",
        And => "and",
        Or => "or",
        Xor => "xor",
        Shl => "shl",
        LShr => "lshr",
        AShr => "ashr",
        UMin => "umin",
        UMax => "umax",
        SMin => "smin",
        SMax => "smax",
        UAddSat => "uadd.sat",
        SAddSat => "sadd.sat",
        USubSat => "usub.sat",
        SSubSat => "ssub.sat",
        FAdd => "fadd",
        FSub => "fsub",
        FMul => "fmul",
        FDiv | EstimatedQuotient => "fdiv",
        FMin => "minnum",
        FMax => "maxnum",
        CopySign => "copysign",
        Scale => "scalef",
    }
}
