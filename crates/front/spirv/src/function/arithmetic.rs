//! Arithmetic, comparisons and bit instructions, on scalars and vectors of any width.

use spirv::{FPFastMathMode as FastMath, Op};

use super::{Function, Operation};
use crate::decorations::Decorations;
use crate::error::{Result, require};
use crate::text::Value;
use crate::types::Type;

fn integer_instruction(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        _ => return None,
    })
}

fn float_instruction(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul | Op::VectorTimesScalar | Op::Dot => "fmul",
        Op::FDiv => "fdiv",
        _ => return None,
    })
}

fn integer_test(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => "eq",
        Op::INotEqual | Op::LogicalNotEqual => "ne",
        Op::UGreaterThan => "ugt",
        Op::SGreaterThan => "sgt",
        Op::UGreaterThanEqual => "uge",
        Op::SGreaterThanEqual => "sge",
        Op::ULessThan => "ult",
        Op::SLessThan => "slt",
        Op::ULessThanEqual => "ule",
        Op::SLessThanEqual => "sle",
        _ => return None,
    })
}

fn float_test(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::FOrdEqual => "oeq",
        Op::FUnordEqual => "ueq",
        Op::FOrdNotEqual | Op::LessOrGreater => "one",
        Op::FUnordNotEqual => "une",
        Op::FOrdLessThan => "olt",
        Op::FUnordLessThan => "ult",
        Op::FOrdGreaterThan => "ogt",
        Op::FUnordGreaterThan => "ugt",
        Op::FOrdLessThanEqual => "ole",
        Op::FUnordLessThanEqual => "ule",
        Op::FOrdGreaterThanEqual => "oge",
        Op::FUnordGreaterThanEqual => "uge",
        Op::Ordered => "ord",
        Op::Unordered => "uno",
        _ => return None,
    })
}

fn wrap_flags(name: &str, said: &Decorations) -> &'static str {
    match (said.no_unsigned_wrap, said.no_signed_wrap) {
        _ if !matches!(name, "add" | "sub" | "mul" | "shl") => "",
        (true, true) => " nuw nsw",
        (true, false) => " nuw",
        (false, true) => " nsw",
        (false, false) => "",
    }
}

fn fast_math_flags(said: &Decorations, contraction_is_off: bool) -> String {
    let flags = [
        (FastMath::NOT_NAN, " nnan"),
        (FastMath::NOT_INF, " ninf"),
        (FastMath::NSZ, " nsz"),
        (FastMath::ALLOW_RECIP, " arcp"),
        (FastMath::ALLOW_CONTRACT, " contract"),
        (FastMath::ALLOW_REASSOC, " reassoc"),
    ];
    let combining = FastMath::ALLOW_CONTRACT | FastMath::ALLOW_REASSOC;
    let mut allowed = FastMath::from_bits_retain(said.fast_math);
    if allowed.contains(FastMath::FAST) {
        // `ContractionOff` gives way only to an instruction that allows contraction by name.
        allowed |= if contraction_is_off { FastMath::all() - combining } else { FastMath::all() };
    }
    if said.no_contraction {
        allowed -= combining;
    }
    flags.iter().filter(|(flag, _)| allowed.contains(*flag)).map(|(_, word)| *word).collect()
}

impl<'m> Function<'_, 'm> {
    pub(super) fn arithmetic(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, args, decorations, .. } = *operation;
        if let Some(name) = integer_instruction(op) {
            let a = self.int(args, 0)?;
            let b = match name {
                "shl" | "lshr" | "ashr" => self.count_for(&a, operation, 1)?,
                _ => self.typed(args, 1, &a.ty)?,
            };
            return Ok(self.binary(
                format_args!("{name}{}", wrap_flags(name, decorations)),
                &a,
                &b,
            ));
        }
        if let Some(test) = integer_test(op) {
            let a = self.checked(args, 0, |ty| ty.is_int() || ty.is_pointer(), "an integer")?;
            let b = self.typed(args, 1, &a.ty)?;
            return Ok(self.compare(format_args!("icmp {test}"), &a, &b));
        }
        if self.operand(args, 0)?.ty.is_float() {
            return self.float_arithmetic(operation);
        }
        require(float_instruction(op).or(float_test(op)).is_none(), "the operands must be floats")?;
        let a = self.int(args, 0)?;
        Ok(match op {
            Op::SNegate => {
                self.binary(format_args!("sub{}", wrap_flags("sub", decorations)), &a.like(0), &a)
            }
            Op::Not | Op::LogicalNot => self.binary_with("xor", &a, -1),
            Op::Any => self.combine_components("or", &a),
            Op::All => self.combine_components("and", &a),
            Op::BitReverse => self.intrinsic("bitreverse", &[&a]),
            Op::BitCount => {
                require(operation.ty.is_int(), "the result must be an integer")?;
                let count = self.intrinsic("ctpop", &[&a]);
                self.resize(&count, operation.ty.bits(), false)
            }
            Op::SMod => {
                let b = self.typed(args, 1, &a.ty)?;
                let rest = self.binary("srem", &a, &b);
                let nonzero = self.compare_with("icmp ne", &rest, 0);
                self.take_divisor_sign("add", &rest, &b, &nonzero)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.bit_field(operation, &a)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let b = self.typed(args, 1, &a.ty)?;
                let halves = self.extended_result(op, &a, &b)?;
                self.assemble(&operation.ty, &halves)?
            }
            _ => return Err(args.unsupported()),
        })
    }

    /// An operand that counts bits, converted to the type of `value`.
    fn count_for(
        &mut self,
        value: &Value,
        operation: &Operation<'m>,
        index: usize,
    ) -> Result<Value> {
        let count = self.int(operation.args, index)?;
        let count = self.resize(&count, value.ty.bits(), false);
        self.spread(&count, &value.ty)
    }

    /// Turns a remainder with the dividend's sign into one with the divisor's.
    fn take_divisor_sign(
        &mut self,
        add: &str,
        rest: &Value,
        divisor: &Value,
        nonzero: &Value,
    ) -> Value {
        let (rest_bits, divisor_bits) = (self.bits_of(rest), self.bits_of(divisor));
        let signs = self.binary("xor", &rest_bits, &divisor_bits);
        let differ = self.compare_with("icmp slt", &signs, 0);
        let wraps = self.binary("and", &differ, nonzero);
        let wrapped = self.binary(add, rest, divisor);
        self.select(&wraps, &wrapped, rest)
    }

    fn extended_result(&mut self, op: Op, a: &Value, b: &Value) -> Result<[Value; 2]> {
        let (low, carry) = match op {
            Op::IAddCarry => {
                let sum = self.binary("add", a, b);
                (sum.clone(), self.compare("icmp ult", &sum, a))
            }
            Op::ISubBorrow => (self.binary("sub", a, b), self.compare("icmp ult", a, b)),
            _ => return Ok([self.binary("mul", a, b), self.mul_hi(a, b, op == Op::SMulExtended)?]),
        };
        Ok([low, self.resize(&carry, a.ty.bits(), false)])
    }

    /// An empty field may start at the full width, and shifting by that is poison. So the empty
    /// case is selected apart.
    fn bit_field(&mut self, operation: &Operation<'m>, base: &Value) -> Result<Value> {
        let inserts = operation.op == Op::BitFieldInsert;
        let first = 1 + usize::from(inserts);
        let offset = self.count_for(base, operation, first)?;
        let count = self.count_for(base, operation, first + 1)?;
        let empty = self.compare_with("icmp eq", &count, 0);
        let unused = self.binary("sub", &base.like(base.ty.bits()), &count);
        if inserts {
            let field = self.typed(operation.args, 1, &base.ty)?;
            let field = self.binary("shl", &field, &offset);
            let ones = self.binary("lshr", &base.like(-1), &unused);
            let mask = self.binary("shl", &ones, &offset);
            let merged = self.bit_select(base, &field, &mask);
            return Ok(self.select(&empty, base, &merged));
        }
        let above = self.binary("sub", &unused, &offset);
        let top = self.binary("shl", base, &above);
        let shift = if operation.op == Op::BitFieldSExtract { "ashr" } else { "lshr" };
        let field = self.binary(shift, &top, &unused);
        Ok(self.select(&empty, &base.like(0), &field))
    }

    /// The bits of `set` where `mask` has ones, and those of `clear` elsewhere.
    pub(super) fn bit_select(&mut self, clear: &Value, set: &Value, mask: &Value) -> Value {
        let inverse = self.binary_with("xor", mask, -1);
        let (kept, taken) = (self.binary("and", clear, &inverse), self.binary("and", set, mask));
        self.binary("or", &kept, &taken)
    }

    fn float_arithmetic(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, args, decorations, .. } = *operation;
        let a = self.float(args, 0)?;
        let flags = fast_math_flags(decorations, self.module.contraction_is_off);
        if let Some(name) = float_instruction(op) {
            let b = self.operand(args, 1)?;
            let b = if op == Op::VectorTimesScalar { self.spread(&b, &a.ty)? } else { b };
            b.ty.expect(&a.ty)?;
            let result = self.binary(format_args!("{name}{flags}"), &a, &b);
            return Ok(match op {
                Op::Dot => self.combine_components(&format!("fadd{flags}"), &result),
                _ => result,
            });
        }
        if let Some(test) = float_test(op) {
            let b = self.typed(args, 1, &a.ty)?;
            return Ok(self.compare(format_args!("fcmp{flags} {test}"), &a, &b));
        }
        Ok(match op {
            Op::FNegate => self.compute(&a.ty, format_args!("fneg{flags} {a}")),
            Op::ArithmeticFenceEXT => self.intrinsic("arithmetic.fence", &[&a]),
            Op::FmaKHR => {
                let (b, c) = (self.typed(args, 1, &a.ty)?, self.typed(args, 2, &a.ty)?);
                self.intrinsic("fma", &[&a, &b, &c])
            }
            // LLVM's `frem` would become a call into the host's C library.
            Op::FRem | Op::FMod => {
                let b = self.typed(args, 1, &a.ty)?;
                let rest = self.math(&a.ty, "fmod", &[a.clone(), b.clone()])?;
                if op == Op::FRem {
                    return Ok(rest);
                }
                let nonzero = self.compare_with("fcmp one", &rest, "0.0");
                let wrapped = self.take_divisor_sign("fadd", &rest, &b, &nonzero);
                self.intrinsic("copysign", &[&wrapped, &b])
            }
            Op::IsNan => self.compare("fcmp uno", &a, &a),
            Op::SignBitSet => {
                let bits = self.bits_of(&a);
                self.compare_with("icmp slt", &bits, 0)
            }
            Op::IsInf | Op::IsFinite | Op::IsNormal => self.classify(op, &a),
            _ => return Err(args.unsupported()),
        })
    }

    fn classify(&mut self, op: Op, number: &Value) -> Value {
        let magnitude_mask = u64::MAX >> (65 - number.ty.bits());
        let smallest_normal = 1 << (number.ty.precision() - 1);
        let infinity = magnitude_mask & !(smallest_normal - 1);
        let bits = self.bits_of(number);
        let magnitude = self.binary_with("and", &bits, magnitude_mask);
        match op {
            Op::IsInf => self.compare_with("icmp eq", &magnitude, infinity),
            Op::IsFinite => self.compare_with("icmp ult", &magnitude, infinity),
            _ => {
                let above = self.binary_with("sub", &magnitude, smallest_normal);
                self.compare_with("icmp ult", &above, infinity - smallest_normal)
            }
        }
    }

    pub(super) fn integer_dot(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, ref ty, args, .. } = *operation;
        require(matches!(ty, Type::Int(_)), "the result must be an integer")?;
        let first_signed = !matches!(op, Op::UDot | Op::UDotAccSat);
        let second_signed = matches!(op, Op::SDot | Op::SDotAccSat);
        let mut widened = |index, signed| -> Result<Value> {
            let mut vector = self.int(args, index)?;
            if !vector.ty.is_vector() {
                vector.ty.expect(&Type::I32)?;
                vector = self.cast("bitcast", &vector, &Type::vector(4, Type::I8));
            }
            Ok(self.resize(&vector, ty.bits(), signed))
        };
        let (a, b) = (widened(0, first_signed)?, widened(1, second_signed)?);
        b.ty.expect(&a.ty)?;
        let products = self.binary("mul", &a, &b);
        let sum = self.combine_components("add", &products);
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(sum);
        }
        let start = self.typed(args, 2, ty)?;
        Ok(self.intrinsic(if first_signed { "sadd.sat" } else { "uadd.sat" }, &[&sum, &start]))
    }
}
