//! Instructions and constant expressions, by opcode.

use lockstep_ir::{
    self as ir, BinaryOp, CastOp, Collective, Op, Predicate, Service, Type, UnaryOp,
};
use lockstep_llvm::{self as llvm, Opcode, Value, ValueKind};
use smallvec::smallvec;

use super::operand::{leaf_count, lift_type};
use super::{Leaves, Lifter, Result};
use crate::Cause;
use crate::vocabulary::{Builtin, intrinsic_name};

impl<'c> Lifter<'_, 'c> {
    pub(super) fn operation(&mut self, inst: Value<'c>) -> Result<Leaves> {
        let opcode = inst.opcode().ok_or_else(|| Cause::unsupported(inst))?;
        match opcode {
            Opcode::Freeze | Opcode::SpaceCast => self.leaves(inst.operand(0)),
            Opcode::Select => {
                let condition = self.value(inst.operand(0))?;
                let pairs =
                    self.leaves(inst.operand(1))?.into_iter().zip(self.leaves(inst.operand(2))?);
                Ok(pairs
                    .map(|(then, otherwise)| self.b.select(condition, then, otherwise))
                    .collect())
            }
            Opcode::ExtractValue => Ok(self.leaves(inst.operand(0))?[member_leaves(inst)].into()),
            Opcode::InsertValue => {
                let mut leaves = self.leaves(inst.operand(0))?;
                leaves[member_leaves(inst)].copy_from_slice(&self.leaves(inst.operand(1))?);
                Ok(leaves)
            }
            Opcode::Call => self.call(inst),
            Opcode::Load => self.load(inst),
            Opcode::Store => self.store(inst),
            Opcode::Fence => self.fence(inst),
            Opcode::AtomicUpdate => self.atomic_update(inst),
            Opcode::CompareExchange => self.compare_exchange(inst),
            Opcode::ElementPtr => Ok(smallvec![self.element_ptr(inst)?]),
            _ => {
                let operands =
                    inst.operands().map(|x| self.value(x)).collect::<Result<Leaves>>()?;
                let result = self.compute(inst, opcode, lift_type(inst.ty())?, &operands);
                Ok(smallvec![result.ok_or_else(|| Cause::unsupported(inst))?])
            }
        }
    }

    /// The operations on scalars and vectors alone.
    fn compute(
        &mut self,
        inst: Value<'c>,
        opcode: Opcode,
        ty: Type,
        operands: &[ir::Value],
    ) -> Option<ir::Value> {
        let b = &mut self.b;
        Some(match (opcode, operands) {
            (Opcode::FNeg, _) => b.emit(Op::Unary(UnaryOp::FNeg), ty, operands),
            (Opcode::ICmp, &[x, y]) => b.compare(int_predicate(inst.predicate()?), x, y),
            (Opcode::FCmp, &[x, y]) => match float_predicate(inst.float_outcomes()) {
                Some(predicate) => b.compare(predicate, x, y),
                None => b.int(ty, inst.float_outcomes() != 0),
            },
            (Opcode::PtrToInt | Opcode::PtrToAddr, &[pointer]) => {
                let address = b.cast(CastOp::PtrToInt, pointer, Type::I64.with_len(ty.len));
                b.resize(address, ty)
            }
            (Opcode::IntToPtr, &[number]) => {
                let address = b.resize(number, Type::I64.with_len(ty.len));
                b.cast(CastOp::IntToPtr, address, ty)
            }
            (Opcode::ExtractElement, &[vector, _]) if !b.ty(vector).is_vector() => vector,
            (Opcode::ExtractElement, _) => b.emit(Op::Extract, ty, operands),
            (Opcode::InsertElement, &[_, element, _]) if !ty.is_vector() => element,
            (Opcode::InsertElement, _) => b.emit(Op::Insert, ty, operands),
            (Opcode::Shuffle, &[x, y]) => self.shuffle(inst, ty, x, y),
            (Opcode::AShr, &[x, count]) => self.signed_shift(x, count),
            (_, &[x, y]) => b.binary(binary_op(inst, opcode)?, x, y),
            (_, &[x]) => b.cast(cast_op(inst, opcode)?, x, ty),
            _ => return None,
        })
    }

    /// LLVM spells `(long)(int)x` as two shifts, which would hide an index from the vectorizer.
    fn signed_shift(&mut self, x: ir::Value, count: ir::Value) -> ir::Value {
        let function = &self.b.function;
        if let (Op::Binary(BinaryOp::Shl), &[wide, left]) = (&function[x].op, &function[x].args[..])
            && function[x].ty == Type::I64
            && function.as_constant(left) == Some(32)
            && let Some(right @ 1..=32) = function.as_constant(count)
        {
            let narrow = self.b.cast(CastOp::Trunc, wide, Type::I32);
            let extended = self.b.cast(CastOp::SExt, narrow, Type::I64);
            return self.b.binary_int(BinaryOp::Shl, extended, 32 - right as i64);
        }
        self.b.binary(BinaryOp::AShr, x, count)
    }

    fn shuffle(&mut self, inst: Value<'c>, ty: Type, x: ir::Value, y: ir::Value) -> ir::Value {
        let len = self.b.ty(x).len;
        let mask: Box<[u32]> = inst.shuffle_mask().map(|index| index.unwrap_or(0)).collect();
        if len > 1 && ty.is_vector() {
            return self.b.emit(Op::Shuffle(mask), ty, &[x, y]);
        }
        let pick = |&index: &u32| self.b.extract(if index < len { x } else { y }, index % len);
        let elements: Vec<_> = mask.iter().map(pick).collect();
        self.b.build(&elements)
    }

    fn call(&mut self, call: Value<'c>) -> Result<Leaves> {
        let callee = call.callee().filter(|callee| callee.kind() == ValueKind::Function);
        let callee = callee.ok_or(Cause::IndirectCall)?;
        if let Some(name) = intrinsic_name(callee) {
            return self.intrinsic(call, &name);
        }
        let ty = lift_type(call.ty())?;
        let mut arguments = call.arguments().map(|x| self.value(x)).collect::<Result<Leaves>>()?;
        let op = match Builtin::of(callee) {
            Some(Builtin::Query(query)) => Op::Query(query),
            Some(Builtin::Barrier(scope, site)) => Op::Barrier(scope, site),
            Some(Builtin::Collective(scope, collective, site)) => {
                if collective == Collective::Ballot {
                    arguments[0] = self.b.compare_int(Predicate::Ne, arguments[0], 0);
                }
                Op::Collective(scope, collective, site)
            }
            Some(Builtin::Note(note)) => Op::Note(note),
            Some(Builtin::Zero) => return Ok(smallvec![self.b.int(ty, 0)]),
            Some(Builtin::Undefined) => {
                let undefined = smallvec![self.b.emit(Op::Undefined, ty, &[])];
                self.name(call, &undefined);
                return Ok(undefined);
            }
            Some(Builtin::Unary(op)) => Op::Unary(op),
            Some(Builtin::Binary(op)) => Op::Binary(op),
            Some(Builtin::Host(service)) => Op::Host(service),
            // An image is the address of its descriptor, and a sampler has its mode for an address.
            Some(Builtin::Descriptor) => return Ok(arguments),
            Some(Builtin::SamplerMode) => Op::Cast(CastOp::PtrToInt),
            Some(Builtin::Sampler) => {
                arguments[0] = self.b.resize(arguments[0], Type::I64);
                Op::Cast(CastOp::IntToPtr)
            }
            Some(Builtin::AddressSpace) => {
                let address = self.b.cast(CastOp::PtrToInt, arguments[0], Type::I64);
                let space = self.b.emit(Op::Host(Service::AddressSpace), Type::I64, &[address]);
                return Ok(smallvec![self.b.resize(space, ty)]);
            }
            _ => return Err(Cause::unsupported(format!("call to {}", callee.name()))),
        };
        Ok(smallvec![self.b.emit(op, ty, &arguments)])
    }
}

/// The leaves of the member that an `extractvalue` or an `insertvalue` names.
fn member_leaves(inst: Value<'_>) -> std::ops::Range<usize> {
    let (mut ty, mut start) = (inst.operand(0).ty(), 0);
    for index in inst.indices().into_iter().map(u64::from) {
        start += (0..index).map(|before| leaf_count(ty.member(before))).sum::<u64>();
        ty = ty.member(index);
    }
    start as usize..(start + leaf_count(ty)) as usize
}

fn binary_op(inst: Value<'_>, opcode: Opcode) -> Option<BinaryOp> {
    Some(match opcode {
        Opcode::Add => BinaryOp::Add,
        // As a sum, it keeps the stride of an index.
        Opcode::Or if inst.is_disjoint() && inst.ty().scalar().kind() != llvm::TypeKind::Int(1) => {
            BinaryOp::Add
        }
        Opcode::Sub => BinaryOp::Sub,
        Opcode::Mul => BinaryOp::Mul,
        Opcode::UDiv => BinaryOp::UDiv,
        Opcode::SDiv => BinaryOp::SDiv,
        Opcode::URem => BinaryOp::URem,
        Opcode::SRem => BinaryOp::SRem,
        Opcode::Shl => BinaryOp::Shl,
        Opcode::LShr => BinaryOp::LShr,
        Opcode::And => BinaryOp::And,
        Opcode::Or => BinaryOp::Or,
        Opcode::Xor => BinaryOp::Xor,
        Opcode::FAdd => BinaryOp::FAdd,
        Opcode::FSub => BinaryOp::FSub,
        Opcode::FMul => BinaryOp::FMul,
        Opcode::FDiv => BinaryOp::FDiv,
        _ => return None,
    })
}

fn cast_op(inst: Value<'_>, opcode: Opcode) -> Option<CastOp> {
    Some(match opcode {
        Opcode::Trunc => CastOp::Trunc,
        // Vector units take signed offsets, and convert signed numbers faster.
        Opcode::ZExt if inst.is_non_negative() => CastOp::SExt,
        Opcode::UToF if inst.is_non_negative() => CastOp::SToF,
        Opcode::ZExt => CastOp::ZExt,
        Opcode::SExt => CastOp::SExt,
        Opcode::FTrunc => CastOp::FTrunc,
        Opcode::FExt => CastOp::FExt,
        Opcode::FToU => CastOp::FToU,
        Opcode::FToS => CastOp::FToS,
        Opcode::UToF => CastOp::UToF,
        Opcode::SToF => CastOp::SToF,
        Opcode::Bitcast => CastOp::Bitcast,
        _ => return None,
    })
}

fn int_predicate(predicate: llvm::Predicate) -> Predicate {
    match predicate {
        llvm::Predicate::Eq => Predicate::Eq,
        llvm::Predicate::Ne => Predicate::Ne,
        llvm::Predicate::ULt => Predicate::ULt,
        llvm::Predicate::ULe => Predicate::ULe,
        llvm::Predicate::UGt => Predicate::UGt,
        llvm::Predicate::UGe => Predicate::UGe,
        llvm::Predicate::SLt => Predicate::SLt,
        llvm::Predicate::SLe => Predicate::SLe,
        llvm::Predicate::SGt => Predicate::SGt,
        llvm::Predicate::SGe => Predicate::SGe,
    }
}

/// Nothing where no outcome or every outcome satisfies the comparison.
fn float_predicate(outcomes: u32) -> Option<Predicate> {
    use Predicate::*;
    let from_one = [
        FOEq, FOGt, FOGe, FOLt, FOLe, FONe, FOrdered, FUnordered, FUEq, FUGt, FUGe, FULt, FULe,
        FUNe,
    ];
    from_one.get(outcomes.checked_sub(1)? as usize).copied()
}
