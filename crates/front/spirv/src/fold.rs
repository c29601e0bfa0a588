//! Evaluates `OpSpecConstantOp`. Array lengths and initializers need the result at once, and LLVM
//! has constant expressions for little more than addresses. What cannot be evaluated here is
//! [`Form::Deferred`], and a function that uses it computes it like any other instruction.

use half::f16;
use spirv::Op;

use crate::binary::Inst;
use crate::constants::{Constant, Form};
use crate::error::{Result, malformed, within_limit};
use crate::limits;
use crate::text::append;
use crate::translate::Translator;
use crate::types::Type;

impl Translator<'_> {
    pub fn fold(&mut self, ty: &Type, inst: Inst) -> Result<Constant> {
        let args = Inst { opcode: inst.word(2)?, ..inst.skip(3) };
        let op = args.op().ok_or_else(|| args.unsupported())?;
        let said = self.module.decorations(inst.word(1)?);
        if said.saturated || said.rounding.is_some() {
            return Ok(Constant { ty: ty.clone(), form: Form::Deferred });
        }
        let id_count = match op {
            Op::CompositeExtract => 1,
            Op::CompositeInsert | Op::VectorShuffle => 2,
            _ => args.operands.len().max(1),
        };
        let mut operands = Vec::new();
        for index in 0..id_count {
            operands.push(self.constant(args.word(index)?)?);
        }
        self.evaluate(op, ty, &operands, args.skip(id_count).operands)
    }

    fn evaluate(&mut self, op: Op, ty: &Type, args: &[Constant], path: &[u32]) -> Result<Constant> {
        let deferred = Constant { ty: ty.clone(), form: Form::Deferred };
        self.spend(ty.length() as usize * size_of::<Constant>())?;
        let result = match (op, args) {
            _ if args.iter().any(Constant::is_deferred) => deferred,
            (Op::CompositeExtract, [whole]) => {
                path.iter().try_fold(whole.clone(), |part, &index| part.member(index.into()))?
            }
            (Op::CompositeInsert, [part, whole]) => self.insert(whole, part, path)?,
            (Op::VectorShuffle, [first, second]) => {
                let pick = |&index: &u32| match index.checked_sub(first.ty.length()) {
                    _ if index == u32::MAX => first.member(0),
                    None => first.member(index.into()),
                    Some(index) => second.member(index.into()),
                };
                Constant::composite(ty, path.iter().map(pick).collect::<Result<_>>()?)?
            }
            (Op::Select, [condition, yes, no]) if condition.bits().is_some() => {
                if condition.bits() == Some(0) { no.clone() } else { yes.clone() }
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => {
                self.address(ty, base, &Constant::from_bits(&Type::I32, 0), indices)?
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [base, element, indices @ ..]) => {
                self.address(ty, base, element, indices)?
            }
            (_, [value]) if ty.is_pointer() || value.ty.is_pointer() => self.cast(ty, value)?,
            _ if args.iter().any(|arg| arg.ty.member_count() != ty.member_count()) => deferred,
            _ if ty.is_vector() => {
                let mut components = Vec::new();
                for index in 0..ty.member_count() {
                    let args = args.iter().take(3).map(|arg| arg.member(index));
                    let args: Vec<_> = args.collect::<Result<_>>()?;
                    components.push(self.evaluate(op, ty.element(), &args, &[])?);
                }
                Constant::composite(ty, components)?
            }
            _ => scalar(op, ty, args).map_or(deferred, |bits| Constant::from_bits(ty, bits)),
        };
        result.ty.expect(ty)?;
        Ok(Constant { ty: ty.clone(), form: result.form })
    }

    fn insert(&mut self, whole: &Constant, part: &Constant, path: &[u32]) -> Result<Constant> {
        let Some((&index, rest)) = path.split_first() else { return Ok(part.clone()) };
        let changed = self.insert(&whole.member(index.into())?, part, rest)?;
        let count = whole.ty.member_count();
        self.spend((count as usize).saturating_mul(size_of::<Constant>()))?;
        let mut members: Vec<_> = (0..count).map(|i| whole.member(i)).collect::<Result<_>>()?;
        members[index as usize] = changed;
        Constant::composite(&whole.ty, members)
    }

    fn address(
        &mut self,
        ty: &Type,
        base: &Constant,
        element: &Constant,
        indices: &[Constant],
    ) -> Result<Constant> {
        let mut part = self.pointee(&base.ty)?;
        base.ty.expect(ty)?;
        let number = |index: &Constant| {
            let number = signed(index).filter(|_| index.ty.is_int()).map(|number| number as i64);
            number.ok_or_else(|| malformed("an index is not an integer"))
        };
        let (start, element) = (self.render(base)?, number(element)?);
        let mut text = format!("getelementptr ({part}, {start}, i64 {element}");
        for index in indices {
            let index = number(index)?;
            let (index_type, inner) = part.step(Some(index as u64))?;
            append!(text, ", {index_type} {index}");
            part = inner;
        }
        text.push(')');
        self.expression(ty, text)
    }

    fn cast(&mut self, ty: &Type, value: &Constant) -> Result<Constant> {
        let cast = match (&value.ty, ty) {
            _ if value.ty == *ty => return Ok(value.clone()),
            (Type::Pointer(..), Type::Pointer(..)) => "addrspacecast",
            (Type::Pointer(..), Type::Int(_)) => "ptrtoint",
            (Type::Int(_), Type::Pointer(..)) => "inttoptr",
            _ => return Ok(Constant { ty: ty.clone(), form: Form::Deferred }),
        };
        let value = self.render(value)?;
        self.expression(ty, format!("{cast} ({value} to {ty})"))
    }

    /// LLVM parses an expression by recursion, so its depth is bounded here.
    fn expression(&mut self, ty: &Type, text: String) -> Result<Constant> {
        let depth = text.bytes().filter(|&byte| byte == b'(').count() as u64;
        within_limit("the nesting of a constant address", depth, limits::NESTING)?;
        Ok(Constant { ty: ty.clone(), form: Form::Text(text.into()) })
    }
}

fn signed(constant: &Constant) -> Option<i128> {
    let unused = 128u32.checked_sub(constant.ty.bits()).filter(|&unused| unused < 128)?;
    Some((constant.bits()? << unused) as i128 >> unused)
}

fn float(constant: &Constant) -> Option<f64> {
    let bits = constant.bits()?;
    match constant.ty {
        Type::Float(16) => Some(f16::from_bits(bits as u16).into()),
        Type::Float(32) => Some(f32::from_bits(bits as u32).into()),
        Type::Float(_) => Some(f64::from_bits(bits as u64)),
        _ => None,
    }
}

/// The bits of the result, or `None` for operations and types that are left to run time.
fn scalar(op: Op, ty: &Type, args: &[Constant]) -> Option<u128> {
    if !matches!(ty, Type::Int(..=128) | Type::Float(_)) {
        return None;
    }
    let round = |number: f64| match ty.bits() {
        16 => u128::from(f16::from_f64(number).to_bits()),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits().into(),
    };
    let (first, last) = (args.first()?, args.last()?);
    let (a, b, signed_a, signed_b) = (first.bits()?, last.bits()?, signed(first)?, signed(last)?);
    let shift = (b % u128::from(ty.bits())) as u32;
    let remainder = signed_a.checked_rem(signed_b).unwrap_or(0);
    Some(match op {
        Op::UConvert | Op::Bitcast => a,
        Op::SConvert => signed_a as u128,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u128,
        Op::SMod if remainder != 0 && remainder ^ signed_b < 0 => (remainder + signed_b) as u128,
        Op::SRem | Op::SMod => remainder as u128,
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (signed_a >> shift) as u128,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        Op::ConvertFToU => float(first)? as u128,
        Op::ConvertFToS => float(first)? as i128 as u128,
        // A way through `f64` would round a wide integer twice.
        Op::ConvertUToF if ty.bits() == 32 => (a as f32).to_bits().into(),
        Op::ConvertSToF if ty.bits() == 32 => (signed_a as f32).to_bits().into(),
        Op::ConvertUToF => round(a as f64),
        Op::ConvertSToF => round(signed_a as f64),
        Op::FConvert => round(float(first)?),
        Op::FNegate => round(-float(first)?),
        Op::FAdd => round(float(first)? + float(last)?),
        Op::FSub => round(float(first)? - float(last)?),
        Op::FMul => round(float(first)? * float(last)?),
        Op::FDiv => round(float(first)? / float(last)?),
        Op::FRem => round(float(first)? % float(last)?),
        Op::FMod => {
            let (rest, divisor) = (float(first)? % float(last)?, float(last)?);
            let wraps = rest != 0.0 && (rest < 0.0) != (divisor < 0.0);
            round((if wraps { rest + divisor } else { rest }).copysign(divisor))
        }
        _ => return None,
    })
}
