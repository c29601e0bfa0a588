//! Inserts instructions into existing code.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::ownership::Owner;
use crate::typing::{self, is_float, is_int, is_pointer};
use crate::{
    AtomicOp, Block, FloatTest, Opcode, Ordering, Predicate, Type, TypeKind, Value, ValueKind,
};

/// Every new instruction is nameless.
const NAME: *const std::ffi::c_char = c"".as_ptr();

/// A position before an instruction, whose location the new instructions get. Operands whose types
/// do not suit their operation are a panic.
pub struct Builder<'c> {
    raw: LLVMBuilderRef,
    owner: Owner,
    /// The instruction that follows, which must stay where it is.
    anchor: Option<Value<'c>>,
    block: Block<'c>,
}

impl<'c> Builder<'c> {
    /// Starts before an instruction.
    pub fn before(instruction: Value<'c>) -> Self {
        let mut builder = Self::at_end(instruction.block());
        builder.anchor = Some(instruction);
        // SAFETY: the instruction is in the builder's block.
        unsafe { LLVMPositionBuilderBefore(builder.raw, instruction.0) };
        builder.locate_at(instruction);
        builder
    }

    /// Starts at the end of a block that has no terminator yet. New instructions have no location.
    pub fn at_end(block: Block<'c>) -> Self {
        let owner = Owner(block.module());
        // SAFETY: the block is live.
        let raw = unsafe {
            let raw = LLVMCreateBuilderInContext(owner.context());
            LLVMPositionBuilderAtEnd(raw, block.0);
            raw
        };
        Self { raw, owner, anchor: None, block }
    }

    /// What a constant expression computes, from other operands of the same types. `None` for a
    /// kind of expression that addresses are not made with.
    pub fn repeat(&self, expression: Value<'c>, operands: &[Value<'c>]) -> Option<Value<'c>> {
        let types = operands.iter().map(|operand| operand.ty());
        let at = self.checked(types.eq(expression.operands().map(Value::ty)));
        Some(match expression.opcode()? {
            Opcode::ElementPtr => {
                let mut raw: Vec<_> = operands.iter().map(|&it| self.operand(it)).collect();
                let (ty, count) = (expression.indexed_type().0, raw.len() as u32 - 1);
                // SAFETY: the operands have the types of a valid expression's.
                Value::new(unsafe {
                    LLVMBuildGEP2(at, ty, raw[0], raw[1..].as_mut_ptr(), count, NAME)
                })
            }
            opcode @ (Opcode::Add | Opcode::Sub | Opcode::Xor) => {
                self.binary(opcode, operands[0], operands[1])
            }
            opcode @ (Opcode::SpaceCast | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Trunc) => {
                self.cast(opcode, operands[0], expression.ty())
            }
            _ => return None,
        })
    }

    /// Gives new instructions the location of another, which is in the same function.
    pub fn locate_at(&self, instruction: Value<'c>) {
        instruction.of_kind(&[ValueKind::Instruction]);
        // SAFETY: the builder and the instruction are live.
        unsafe {
            let location =
                llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(self.operand(instruction));
            LLVMSetCurrentDebugLocation2(self.raw, location);
        }
    }

    /// The builder's handle, for an operation whose operands `fit` it.
    #[track_caller]
    fn checked(&self, fit: bool) -> LLVMBuilderRef {
        assert!(fit, "the operands do not suit their operation");
        let is_in_place = self.anchor.is_none_or(|anchor| anchor.block() == self.block);
        assert!(is_in_place, "a builder's instruction has moved");
        self.raw
    }

    #[track_caller]
    fn position(&self) -> LLVMBuilderRef {
        self.checked(true)
    }

    #[track_caller]
    fn operand(&self, value: Value<'c>) -> LLVMValueRef {
        self.owner.admit(value)
    }

    /// Ends the block with a jump.
    pub fn jump(&self, target: Block<'c>) {
        // SAFETY: the position is valid, and the block is of its module.
        unsafe { LLVMBuildBr(self.position(), self.owner.admit_block(target)) };
    }

    /// Ends the block with a choice by one bit.
    pub fn branch(&self, condition: Value<'c>, then: Block<'c>, otherwise: Block<'c>) {
        let [then, otherwise] = [then, otherwise].map(|block| self.owner.admit_block(block));
        // SAFETY: the position is valid, and the rest is of its module.
        unsafe { LLVMBuildCondBr(self.position(), self.operand(condition), then, otherwise) };
    }

    /// Ends the block with a choice by an integer.
    pub fn switch(&self, value: Value<'c>, cases: &[(i64, Block<'c>)], otherwise: Block<'c>) {
        let at = self.checked(matches!(value.ty().kind(), TypeKind::Int(_)));
        let otherwise = self.owner.admit_block(otherwise);
        // SAFETY: the position is valid, the rest is of its module, and each case has the type.
        unsafe {
            let switch = LLVMBuildSwitch(at, self.operand(value), otherwise, cases.len() as u32);
            for &(number, target) in cases {
                LLVMAddCase(switch, value.ty().constant(number).0, self.owner.admit_block(target));
            }
        }
    }

    /// Ends the function with the result of a call, which may be of no value.
    pub fn return_result(&self, call: Value<'c>) {
        // SAFETY: the position is valid, and the operand is of its module.
        unsafe {
            match call.ty().kind() {
                TypeKind::Void => LLVMBuildRetVoid(self.position()),
                _ => LLVMBuildRet(self.position(), self.operand(call)),
            }
        };
    }

    /// Ends a block whose end is never reached.
    pub fn unreachable(&self) {
        // SAFETY: the position is valid.
        unsafe { LLVMBuildUnreachable(self.position()) };
    }

    /// `x opcode y`
    pub fn binary(&self, opcode: Opcode, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        let at = self.checked(x.ty() == y.ty() && typing::combines(opcode, x.ty()));
        // SAFETY: the operands suit the operation, here and in each method below.
        Value::new(unsafe {
            LLVMBuildBinOp(at, opcode.into(), self.operand(x), self.operand(y), NAME)
        })
    }

    /// `x predicate y`
    pub fn compare(&self, predicate: Predicate, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        let at = self.checked(x.ty() == y.ty() && (is_int(x.ty()) || is_pointer(x.ty())));
        // SAFETY: as for `binary`.
        Value::new(unsafe {
            LLVMBuildICmp(at, predicate.into(), self.operand(x), self.operand(y), NAME)
        })
    }

    /// `x test y`
    pub fn test_floats(&self, test: FloatTest, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        let at = self.checked(x.ty() == y.ty() && is_float(x.ty()));
        // SAFETY: as for `binary`.
        Value::new(unsafe {
            LLVMBuildFCmp(at, test.into(), self.operand(x), self.operand(y), NAME)
        })
    }

    /// `-x`, of a float.
    pub fn negate(&self, x: Value<'c>) -> Value<'c> {
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildFNeg(self.checked(is_float(x.ty())), self.operand(x), NAME) })
    }

    /// Converts to `ty`; nothing, if the value has that type.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty {
            return value;
        }
        let at = self.checked(typing::casts(opcode, value.ty(), ty));
        let (value, ty) = (self.operand(value), self.owner.admit_type(ty));
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildCast(at, opcode.into(), value, ty, NAME) })
    }

    /// Truncates or extends an integer to `ty`.
    pub fn resize(&self, value: Value<'c>, ty: Type<'c>, signed: bool) -> Value<'c> {
        let opcode = match signed {
            _ if typing::casts(Opcode::Trunc, value.ty(), ty) => Opcode::Trunc,
            true => Opcode::SExt,
            false => Opcode::ZExt,
        };
        self.cast(opcode, value, ty)
    }

    /// `condition ? then : otherwise`
    pub fn select(&self, condition: Value<'c>, then: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        let at =
            self.checked(then.ty() == otherwise.ty() && typing::selects(condition.ty(), then.ty()));
        let [condition, then, otherwise] = [condition, then, otherwise].map(|it| self.operand(it));
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildSelect(at, condition, then, otherwise, NAME) })
    }

    /// The value, or some fixed one if it is undefined or poison.
    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildFreeze(self.position(), self.operand(value), NAME) })
    }

    /// One element of a vector.
    pub fn extract(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        let at = self.checked(typing::indexes(vector.ty(), index.ty()));
        // SAFETY: as for `binary`.
        Value::new(unsafe {
            LLVMBuildExtractElement(at, self.operand(vector), self.operand(index), NAME)
        })
    }

    /// A vector with one element replaced.
    pub fn insert(&self, vector: Value<'c>, element: Value<'c>, index: Value<'c>) -> Value<'c> {
        let is_element = vector.ty().scalar() == element.ty();
        let at = self.checked(is_element && typing::indexes(vector.ty(), index.ty()));
        let [vector, element, index] = [vector, element, index].map(|it| self.operand(it));
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildInsertElement(at, vector, element, index, NAME) })
    }

    /// An aggregate with one member replaced.
    pub fn insert_member(&self, aggregate: Value<'c>, member: Value<'c>, index: u32) -> Value<'c> {
        let at = self.checked(typing::member(aggregate.ty(), index) == Some(member.ty()));
        let [aggregate, member] = [aggregate, member].map(|it| self.operand(it));
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildInsertValue(at, aggregate, member, index, NAME) })
    }

    /// A variable on the stack.
    pub fn alloca(&self, ty: Type<'c>, align: u32) -> Value<'c> {
        let at = self.checked(ty.is_sized());
        // SAFETY: as for `binary`.
        let variable = Value::new(unsafe { LLVMBuildAlloca(at, self.owner.admit_type(ty), NAME) });
        variable.set_align(align);
        variable
    }

    /// The address `index` elements of type `ty` after `pointer`.
    pub fn element_ptr(&self, ty: Type<'c>, pointer: Value<'c>, index: Value<'c>) -> Value<'c> {
        let at = self.checked(ty.is_sized() && is_pointer(pointer.ty()) && is_int(index.ty()));
        let [pointer, mut index] = [pointer, index].map(|it| self.operand(it));
        // SAFETY: as for `binary`.
        Value::new(unsafe {
            LLVMBuildGEP2(at, self.owner.admit_type(ty), pointer, &mut index, 1, NAME)
        })
    }

    /// Reads memory.
    pub fn load(&self, ty: Type<'c>, pointer: Value<'c>, align: u32) -> Value<'c> {
        let (at, ty) = (self.checked(ty.is_sized()), self.owner.admit_type(ty));
        // SAFETY: as for `binary`.
        let load = Value::new(unsafe { LLVMBuildLoad2(at, ty, self.operand(pointer), NAME) });
        load.set_align(align);
        load
    }

    /// Writes memory.
    pub fn store(&self, value: Value<'c>, pointer: Value<'c>, align: u32) -> Value<'c> {
        let at = self.checked(value.ty().is_sized());
        // SAFETY: as for `binary`.
        let store =
            Value::new(unsafe { LLVMBuildStore(at, self.operand(value), self.operand(pointer)) });
        store.set_align(align);
        store
    }

    /// Copies `size` bytes between separate places of one alignment.
    pub fn copy(&self, to: Value<'c>, from: Value<'c>, size: Value<'c>, align: u32) -> Value<'c> {
        let at = self.checked(is_pointer(to.ty()) && is_pointer(from.ty()) && is_int(size.ty()));
        let [to, from, size] = [to, from, size].map(|it| self.operand(it));
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildMemCpy(at, to, align, from, align, size) })
    }

    /// Sets `size` bytes to one value.
    pub fn fill(&self, to: Value<'c>, byte: Value<'c>, size: Value<'c>, align: u32) {
        let at = self.checked(is_pointer(to.ty()) && is_int(size.ty()));
        let [to, byte, size] = [to, byte, size].map(|it| self.operand(it));
        // SAFETY: as for `binary`.
        unsafe { LLVMBuildMemSet(at, to, byte, size, align) };
    }

    /// Atomically adds a float to memory, and gives the old value.
    pub fn add_atomically(
        &self,
        pointer: Value<'c>,
        term: Value<'c>,
        order: Ordering,
    ) -> Value<'c> {
        let at = self.checked(is_pointer(pointer.ty()) && is_float(term.ty()));
        let (pointer, term, op) =
            (self.operand(pointer), self.operand(term), AtomicOp::FAdd.into());
        assert_ne!(order, Ordering::Unordered, "an update has an order");
        // SAFETY: as for `binary`.
        Value::new(unsafe { LLVMBuildAtomicRMW(at, op, pointer, term, order.into(), 0) })
    }

    /// A fence for the whole system.
    pub fn fence(&self, order: Ordering) -> Value<'c> {
        // SAFETY: the position is valid.
        Value::new(unsafe { LLVMBuildFence(self.position(), order.into(), 0, NAME) })
    }

    /// Calls a function. Arguments that do not suit it are left to the verifier.
    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let (ty, function) = (function.content_type().of_function(), self.operand(function));
        let mut arguments: Vec<_> = arguments.iter().map(|&it| self.operand(it)).collect();
        let (start, len) = (arguments.as_mut_ptr(), arguments.len() as u32);
        // SAFETY: the position is valid, and the rest is of its module.
        Value::new(unsafe { LLVMBuildCall2(self.position(), ty, function, start, len, NAME) })
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the builder's only owner.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
