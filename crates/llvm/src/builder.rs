//! Inserts instructions into existing code.

use std::marker::PhantomData;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Block, Context, FloatTest, Opcode, Ordering, Predicate, Type, TypeKind, Value};

/// Every new instruction is nameless.
const NAME: *const std::ffi::c_char = c"".as_ptr();

/// A position before an instruction, whose location the new instructions get.
pub struct Builder<'c>(LLVMBuilderRef, PhantomData<&'c Context>);

impl<'c> Builder<'c> {
    /// Starts before an instruction.
    pub fn before(instruction: Value<'c>) -> Self {
        // SAFETY: the instruction is live.
        unsafe {
            let raw = LLVMCreateBuilderInContext(LLVMGetValueContext(instruction.0));
            LLVMPositionBuilderBefore(raw, instruction.0);
            let location = llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(instruction.0);
            LLVMSetCurrentDebugLocation2(raw, location);
            Self(raw, PhantomData)
        }
    }

    /// Starts at the end of a block that has no terminator yet. New instructions have no location.
    pub fn at_end(block: Block<'c>) -> Self {
        // SAFETY: the block is live.
        unsafe {
            let raw = LLVMCreateBuilderInContext(LLVMGetValueContext(block.function().0));
            LLVMPositionBuilderAtEnd(raw, block.0);
            Self(raw, PhantomData)
        }
    }

    /// Gives new instructions the location of another, which is in the same function.
    pub fn locate_at(&self, instruction: Value<'c>) {
        // SAFETY: the builder and the instruction are live.
        unsafe {
            let location = llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(instruction.0);
            LLVMSetCurrentDebugLocation2(self.0, location);
        }
    }

    /// Ends the block with a jump.
    pub fn jump(&self, target: Block<'c>) {
        // SAFETY: the builder and the block are live.
        unsafe { LLVMBuildBr(self.0, target.0) };
    }

    /// Ends the block with a choice by one bit.
    pub fn branch(&self, condition: Value<'c>, then: Block<'c>, otherwise: Block<'c>) {
        // SAFETY: the builder, the operand and the blocks are live.
        unsafe { LLVMBuildCondBr(self.0, condition.0, then.0, otherwise.0) };
    }

    /// Ends the block with a choice by an integer.
    pub fn switch(&self, value: Value<'c>, cases: &[(i64, Block<'c>)], otherwise: Block<'c>) {
        // SAFETY: the builder, the operand and the blocks are live, and each case has its type.
        unsafe {
            let switch = LLVMBuildSwitch(self.0, value.0, otherwise.0, cases.len() as u32);
            for &(number, target) in cases {
                LLVMAddCase(switch, value.ty().constant(number).0, target.0);
            }
        }
    }

    /// Ends the function with the result of a call, which may be of no value.
    pub fn return_result(&self, call: Value<'c>) {
        // SAFETY: the builder and the operand are live.
        unsafe {
            match call.ty().kind() {
                TypeKind::Void => LLVMBuildRetVoid(self.0),
                _ => LLVMBuildRet(self.0, call.0),
            }
        };
    }

    /// Ends a block whose end is never reached.
    pub fn unreachable(&self) {
        // SAFETY: the builder is live.
        unsafe { LLVMBuildUnreachable(self.0) };
    }

    /// `x opcode y`
    pub fn binary(&self, opcode: Opcode, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildBinOp(self.0, opcode.into(), x.0, y.0, NAME) })
    }

    /// `x predicate y`
    pub fn compare(&self, predicate: Predicate, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildICmp(self.0, predicate.into(), x.0, y.0, NAME) })
    }

    /// `x test y`
    pub fn test_floats(&self, test: FloatTest, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildFCmp(self.0, test.into(), x.0, y.0, NAME) })
    }

    /// `-x`, of a float.
    pub fn negate(&self, x: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operand are live.
        Value::new(unsafe { LLVMBuildFNeg(self.0, x.0, NAME) })
    }

    /// Converts to `ty`; nothing, if the value has that type.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        // SAFETY: the builder, the operand and the type are live.
        Value::new(unsafe { LLVMBuildCast(self.0, opcode.into(), value.0, ty.0, NAME) })
    }

    /// Truncates or extends an integer to `ty`.
    pub fn resize(&self, value: Value<'c>, ty: Type<'c>, signed: bool) -> Value<'c> {
        // SAFETY: the builder, the operand and the type are live.
        Value::new(unsafe { LLVMBuildIntCast2(self.0, value.0, ty.0, signed.into(), NAME) })
    }

    /// `condition ? then : otherwise`
    pub fn select(&self, condition: Value<'c>, then: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildSelect(self.0, condition.0, then.0, otherwise.0, NAME) })
    }

    /// The value, or some fixed one if it is undefined or poison.
    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operand are live.
        Value::new(unsafe { LLVMBuildFreeze(self.0, value.0, NAME) })
    }

    /// One element of a vector.
    pub fn extract(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildExtractElement(self.0, vector.0, index.0, NAME) })
    }

    /// A vector with one element replaced.
    pub fn insert(&self, vector: Value<'c>, element: Value<'c>, index: Value<'c>) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildInsertElement(self.0, vector.0, element.0, index.0, NAME) })
    }

    /// An aggregate with one member replaced.
    pub fn insert_member(&self, aggregate: Value<'c>, member: Value<'c>, index: u32) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildInsertValue(self.0, aggregate.0, member.0, index, NAME) })
    }

    /// A variable on the stack.
    pub fn alloca(&self, ty: Type<'c>, align: u32) -> Value<'c> {
        // SAFETY: the builder and the type are live.
        let variable = Value::new(unsafe { LLVMBuildAlloca(self.0, ty.0, NAME) });
        variable.set_align(align);
        variable
    }

    /// The address `index` elements of type `ty` after `pointer`.
    pub fn element_ptr(&self, ty: Type<'c>, pointer: Value<'c>, mut index: Value<'c>) -> Value<'c> {
        // SAFETY: the builder, the operands and the type are live.
        Value::new(unsafe { LLVMBuildGEP2(self.0, ty.0, pointer.0, &mut index.0, 1, NAME) })
    }

    /// Reads memory.
    pub fn load(&self, ty: Type<'c>, pointer: Value<'c>, align: u32) -> Value<'c> {
        // SAFETY: the builder, the operand and the type are live.
        let load = Value::new(unsafe { LLVMBuildLoad2(self.0, ty.0, pointer.0, NAME) });
        load.set_align(align);
        load
    }

    /// Writes memory.
    pub fn store(&self, value: Value<'c>, pointer: Value<'c>, align: u32) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        let store = Value::new(unsafe { LLVMBuildStore(self.0, value.0, pointer.0) });
        store.set_align(align);
        store
    }

    /// Copies `size` bytes between separate places of one alignment.
    pub fn copy(&self, to: Value<'c>, from: Value<'c>, size: Value<'c>, align: u32) -> Value<'c> {
        // SAFETY: the builder and the operands are live.
        Value::new(unsafe { LLVMBuildMemCpy(self.0, to.0, align, from.0, align, size.0) })
    }

    /// Sets `size` bytes to one value.
    pub fn fill(&self, to: Value<'c>, byte: Value<'c>, size: Value<'c>, align: u32) {
        // SAFETY: the builder and the operands are live.
        unsafe { LLVMBuildMemSet(self.0, to.0, byte.0, size.0, align) };
    }

    /// A fence for the whole system.
    pub fn fence(&self, order: Ordering) -> Value<'c> {
        // SAFETY: the builder is live.
        Value::new(unsafe { LLVMBuildFence(self.0, order.into(), 0, NAME) })
    }

    /// Calls a function.
    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let (start, len) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        // SAFETY: handles are transparent and live, and LLVM only reads the slice.
        Value::new(unsafe {
            LLVMBuildCall2(self.0, function.content_type().0, function.0, start, len, NAME)
        })
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the builder's only owner.
        unsafe { LLVMDisposeBuilder(self.0) }
    }
}
