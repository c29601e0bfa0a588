//! Arithmetic, comparisons and casts.

use lockstep_ir::{BinaryOp, CastOp, Op, Predicate, TernaryOp, Type, UnaryOp, Value};

use super::Writer;
use super::operand::{Operand, Ty};

impl<'f> Writer<'f> {
    fn flags(&self, value: Value) -> String {
        let inst = &self.function[value];
        let flags = [
            (inst.rules.contract, " contract"),
            (inst.rules.reassociate, " reassoc"),
            (inst.rules.reciprocal, " arcp"),
            (inst.rules.unsigned_zeros, " nsz"),
            (inst.rules.approximate, " afn"),
        ];
        flags.iter().filter(|flag| flag.0 && inst.ty.is_float()).map(|flag| flag.1).collect()
    }

    /// LLVM declares an intrinsic at its first use, and completes its name from the types.
    pub(super) fn intrinsic(&mut self, value: Value, name: &str, args: &[Operand]) {
        let args: Vec<String> = args.iter().map(Operand::to_string).collect();
        let (flags, ty) = (self.flags(value), Ty(self.function[value].ty));
        self.define(value, format_args!("call{flags} {ty} @llvm.{name}({})", args.join(", ")));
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
            UnaryOp::Popcount => "ctpop",
            UnaryOp::BitReverse => "bitreverse",
            UnaryOp::ByteSwap => "bswap",
            UnaryOp::FAbs => "fabs",
            UnaryOp::Sqrt => "sqrt",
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
        let inst = &self.function[value];
        let root = &self.function[inst.args[1]];
        if op == FDiv
            && inst.rules.reciprocal
            && root.op == Op::Unary(UnaryOp::Sqrt)
            && self.has_avx512
            && inst.ty == Type::F32.with_len(16)
        {
            let factor = self.reciprocal_root(self.operand(root.args[0]));
            return self.define(value, format_args!("fmul {x}, {}", factor.bare()));
        }
        let y = match op {
            Shl | LShr | AShr => self.modulo(y, x.ty().bits()),
            UDiv | URem | SDiv | SRem => self.safe_divisor(x, y, matches!(op, SDiv | SRem)),
            _ => y,
        };
        match op {
            UMin | UMax | SMin | SMax | UAddSat | SAddSat | USubSat | SSubSat | FMin | FMax
            | CopySign => self.intrinsic(value, name_of(op), &[x, y]),
            Scale => self.on_exponent_unit(value, name_of(op), &[x, y]),
            _ => {
                let (name, flags) = (name_of(op), self.flags(value));
                self.define(value, format_args!("{name}{flags} {x}, {}", y.bare()));
            }
        }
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
            TernaryOp::MulAdd => "fmuladd",
            TernaryOp::FunnelLeft => "fshl",
            TernaryOp::FunnelRight => "fshr",
        };
        self.intrinsic(value, name, args);
    }

    pub(super) fn compare(&mut self, value: Value, predicate: Predicate, x: Operand, y: Operand) {
        use Predicate::*;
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

    pub(super) fn cast(&mut self, value: Value, op: CastOp, x: Operand) {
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

    pub(super) fn reduce(&mut self, value: Value, op: BinaryOp, vector: Operand) {
        let ty = self.function[value].ty;
        let (name, start) = match op {
            BinaryOp::FAdd => ("fadd", "-0.0"),
            BinaryOp::FMul => ("fmul", "1.0"),
            BinaryOp::FMin => return self.intrinsic(value, "vector.reduce.fmin", &[vector]),
            BinaryOp::FMax => return self.intrinsic(value, "vector.reduce.fmax", &[vector]),
            _ => {
                return self.intrinsic(value, &format!("vector.reduce.{}", name_of(op)), &[vector]);
            }
        };
        let ty = Ty(ty);
        self.define(
            value,
            format_args!("call reassoc {ty} @llvm.vector.reduce.{name}({ty} {start}, {vector})"),
        );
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
        FDiv => "fdiv",
        FMin => "minnum",
        FMax => "maxnum",
        CopySign => "copysign",
        Scale => "scalef",
    }
}
