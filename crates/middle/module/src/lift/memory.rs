//! Addresses, loads, stores and atomic operations.

use lockstep_ir::{
    self as ir, Access, AtomicOp, BinaryOp, CastOp, Edge, Op, Ordering, Predicate, Scope, Type,
};
use lockstep_llvm::{self as llvm, Value};
use smallvec::smallvec;

use super::operand::lift_type;
use super::{Leaves, Lifter, Result};
use crate::Cause;
use crate::constant::Displacement;

/// LLVM packs a vector of odd integers bit by bit, as if it were one integer.
pub(super) fn stored_type(ty: Type) -> Type {
    if ty.bits().is_multiple_of(8) { ty } else { Type::int(ty.bits() * ty.len) }
}

/// An address, and how it is accessed.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub pointer: ir::Value,
    pub access: Access,
}

impl Address {
    /// The place `bytes` further on, where `bytes` is a multiple of `step`.
    pub fn advanced(self, b: &mut ir::Builder<'_>, bytes: ir::Value, step: u64) -> Self {
        if b.function.as_constant(bytes) == Some(0) {
            return self;
        }
        let align = 1 << (step | u64::from(self.access.align)).trailing_zeros();
        Self { pointer: b.ptr_add(self.pointer, bytes), access: Access { align, ..self.access } }
    }

    pub fn at(self, b: &mut ir::Builder<'_>, offset: u64) -> Self {
        let bytes = b.int(Type::I64, offset);
        self.advanced(b, bytes, offset)
    }

    pub fn read(self, b: &mut ir::Builder<'_>, ty: Type) -> ir::Value {
        let zero = b.int(Type::I64, 0);
        let stored = b.emit(Op::Load(self.access), stored_type(ty), &[self.pointer, zero]);
        b.cast(CastOp::Bitcast, stored, ty)
    }

    pub fn write(self, b: &mut ir::Builder<'_>, value: ir::Value) {
        let zero = b.int(Type::I64, 0);
        let stored = b.cast(CastOp::Bitcast, value, stored_type(b.ty(value)));
        b.emit(Op::Store(self.access), Type::VOID, &[self.pointer, zero, stored]);
    }
}

impl<'c> Lifter<'_, 'c> {
    pub(super) fn element_ptr(&mut self, inst: Value<'c>) -> Result<ir::Value> {
        let ty = lift_type(inst.ty())?;
        let offset_type = Type::I64.with_len(ty.len);
        let step = Displacement::of(self.module.layout(), inst);
        let mut pointer = self.spread(inst.operand(0), ty.len)?;
        for (index, stride) in step.scaled {
            let index = self.spread(index, ty.len)?;
            let resize = if self.b.ty(index).bits() > 64 { CastOp::Trunc } else { CastOp::SExt };
            let index = self.b.cast(resize, index, offset_type);
            let bytes = self.b.binary_int(BinaryOp::Mul, index, stride);
            pointer = self.b.ptr_add(pointer, bytes);
        }
        if step.fixed != 0 {
            let bytes = self.b.int(offset_type, step.fixed);
            pointer = self.b.ptr_add(pointer, bytes);
        }
        Ok(pointer)
    }

    fn spread(&mut self, source: Value<'c>, len: u32) -> Result<ir::Value> {
        let value = self.value(source)?;
        Ok(if self.b.ty(value).is_vector() { value } else { self.b.splat(value, len) })
    }

    pub(super) fn place(
        &mut self,
        pointer: Value<'c>,
        align: u32,
        volatile: bool,
    ) -> Result<Address> {
        let access = Access { space: self.pointees.of(pointer).space, align, volatile };
        Ok(Address { pointer: self.value(pointer)?, access })
    }

    pub(super) fn load(&mut self, load: Value<'c>) -> Result<Leaves> {
        if let Some(offset) = self.argument_read(load) {
            return self.arguments(offset, load.ty());
        } else if load.ordering().is_some() {
            return Ok(smallvec![self.atomic(load, AtomicOp::Load, lift_type(load.ty())?, &[])?]);
        }
        let place = self.place(load.operand(0), load.align(), load.is_volatile())?;
        let leaves = self.leaf_types(load.ty())?;
        Ok(leaves
            .iter()
            .map(|leaf| place.at(&mut self.b, leaf.offset).read(&mut self.b, leaf.ty))
            .collect())
    }

    pub(super) fn store(&mut self, store: Value<'c>) -> Result<Leaves> {
        let values = self.leaves(store.operand(0))?;
        if store.ordering().is_some() {
            self.atomic(store, AtomicOp::Store, Type::VOID, &values)?;
        } else {
            let place = self.place(store.operand(1), store.align(), store.is_volatile())?;
            for (leaf, value) in self.leaf_types(store.operand(0).ty())?.iter().zip(values) {
                place.at(&mut self.b, leaf.offset).write(&mut self.b, value);
            }
        }
        Ok(Leaves::new())
    }

    pub(super) fn fence(&mut self, fence: Value<'c>) -> Result<Leaves> {
        self.b.emit(Op::Fence(self.scope(fence), ordering(fence)), Type::VOID, &[]);
        Ok(Leaves::new())
    }

    fn scope(&self, inst: Value<'c>) -> Scope {
        let scopes = [
            ("device", Scope::Device),
            ("workgroup", Scope::Group),
            ("subgroup", Scope::SubGroup),
            ("singlethread", Scope::SubGroup),
        ];
        let named = scopes.iter().find(|(name, _)| inst.has_scope(name));
        named.map_or(Scope::System, |&(_, scope)| scope)
    }

    pub(super) fn atomic_update(&mut self, inst: Value<'c>) -> Result<Leaves> {
        let operand = self.value(inst.operand(1))?;
        let op = match inst.atomic_op().ok_or_else(|| Cause::unsupported(inst))? {
            llvm::AtomicOp::Exchange => AtomicOp::Exchange,
            llvm::AtomicOp::Nand => return Ok(smallvec![self.atomic_nand(inst, operand)?]),
            llvm::AtomicOp::Add => AtomicOp::Update(BinaryOp::Add),
            llvm::AtomicOp::Sub => AtomicOp::Update(BinaryOp::Sub),
            llvm::AtomicOp::And => AtomicOp::Update(BinaryOp::And),
            llvm::AtomicOp::Or => AtomicOp::Update(BinaryOp::Or),
            llvm::AtomicOp::Xor => AtomicOp::Update(BinaryOp::Xor),
            llvm::AtomicOp::SMin => AtomicOp::Update(BinaryOp::SMin),
            llvm::AtomicOp::SMax => AtomicOp::Update(BinaryOp::SMax),
            llvm::AtomicOp::UMin => AtomicOp::Update(BinaryOp::UMin),
            llvm::AtomicOp::UMax => AtomicOp::Update(BinaryOp::UMax),
            llvm::AtomicOp::FAdd => AtomicOp::Update(BinaryOp::FAdd),
            llvm::AtomicOp::FSub => AtomicOp::Update(BinaryOp::FSub),
            llvm::AtomicOp::FMin => AtomicOp::Update(BinaryOp::FMin),
            llvm::AtomicOp::FMax => AtomicOp::Update(BinaryOp::FMax),
        };
        Ok(smallvec![self.atomic(inst, op, self.b.ty(operand), &[operand])?])
    }

    /// Guesses the old value until an exchange succeeds.
    fn atomic_nand(&mut self, inst: Value<'c>, operand: ir::Value) -> Result<ir::Value> {
        let ty = self.b.ty(operand);
        let (retry, done) = (self.b.function.add_block(), self.b.function.add_block());
        let (guess, zero) = (self.b.function.add_param(retry, ty), self.b.int(ty, 0));
        self.b.jump(Edge { target: retry, args: vec![zero] });
        self.b.block = retry;
        let both = self.b.binary(BinaryOp::And, guess, operand);
        let new = self.b.binary_int(BinaryOp::Xor, both, -1);
        let old = self.atomic(inst, AtomicOp::CompareExchange, ty, &[guess, new])?;
        let succeeded = self.b.compare(Predicate::Eq, old, guess);
        self.b.branch(succeeded, done, Edge { target: retry, args: vec![old] });
        self.b.block = done;
        Ok(old)
    }

    pub(super) fn compare_exchange(&mut self, inst: Value<'c>) -> Result<Leaves> {
        let (expected, new) = (self.value(inst.operand(1))?, self.value(inst.operand(2))?);
        let old = self.atomic(inst, AtomicOp::CompareExchange, self.b.ty(new), &[expected, new])?;
        Ok(smallvec![old, self.b.compare(Predicate::Eq, old, expected)])
    }

    fn atomic(
        &mut self,
        inst: Value<'c>,
        op: AtomicOp,
        ty: Type,
        operands: &[ir::Value],
    ) -> Result<ir::Value> {
        let data = operands.first().map_or(ty, |&operand| self.b.ty(operand));
        let pointer = crate::pointee::accessed_pointer(inst)
            .filter(|_| !data.is_vector() && data.bits() <= 64);
        let pointer = pointer.ok_or_else(|| Cause::unsupported(inst))?;
        let op = Op::Atomic(op, self.pointees.of(pointer).space, ordering(inst), self.scope(inst));
        let operands = [&[self.value(pointer)?], operands].concat();
        Ok(self.b.emit(op, ty, &operands))
    }
}

fn ordering(inst: Value<'_>) -> Ordering {
    match inst.ordering() {
        None | Some(llvm::Ordering::Unordered | llvm::Ordering::Relaxed) => Ordering::Relaxed,
        Some(llvm::Ordering::Acquire) => Ordering::Acquire,
        Some(llvm::Ordering::Release) => Ordering::Release,
        Some(llvm::Ordering::AcquireRelease) => Ordering::AcquireRelease,
        Some(llvm::Ordering::Sequential) => Ordering::Sequential,
    }
}
