//! Functions and their blocks.

use std::marker::PhantomData;

use llvm_sys::LLVMCallConv::{LLVMCCallConv, LLVMSPIRKERNELCallConv};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Context, Value, ValueKind, chain};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'c>(LLVMBasicBlockRef, PhantomData<&'c Context>);

impl<'c> Value<'c> {
    /// A function's parameters.
    pub fn params(self) -> impl Iterator<Item = Self> {
        // SAFETY: the value is a live function, and the list holds its parameters.
        unsafe { chain(LLVMGetFirstParam(self.0), |param| LLVMGetNextParam(param)) }.map(Self::new)
    }

    /// A function's blocks, the entry first.
    pub fn blocks(self) -> impl Iterator<Item = Block<'c>> {
        // SAFETY: the value is a live function, and the list holds its blocks.
        unsafe { chain(LLVMGetFirstBasicBlock(self.0), |block| LLVMGetNextBasicBlock(block)) }
            .map(Block::new)
    }

    /// A function's instructions. The current one may be erased along the way.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Whether a function has the kernel calling convention.
    pub fn is_kernel(self) -> bool {
        // SAFETY: the value is a live function.
        unsafe { LLVMGetFunctionCallConv(self.0) == LLVMSPIRKERNELCallConv as u32 }
    }

    /// Whether a function is one of LLVM's intrinsics.
    pub fn is_intrinsic(self) -> bool {
        // SAFETY: the value is a live function.
        unsafe { LLVMGetIntrinsicID(self.0) != 0 }
    }

    /// Puts this instruction and those up to `last` under a condition. Nothing else may use them.
    pub fn run_only_if(self, last: Self, condition: Self) {
        let (head, function) = (self.block(), self.block().function());
        let incoming: Vec<_> = (function.blocks())
            .flat_map(|from| {
                (0..).zip(from.successors()).map(move |edge| (from.terminator(), edge))
            })
            .filter(|&(_, (_, to))| to == head)
            .collect();
        // SAFETY: all are live and in one function, and each block ends with a terminator again.
        unsafe {
            let context = LLVMGetValueContext(self.0);
            let [body, rest] =
                [(); 2].map(|()| LLVMAppendBasicBlockInContext(context, function.0, c"".as_ptr()));
            // This is the only way to have the successors' phis name the new block.
            LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(head.0), LLVMBasicBlockAsValue(rest));
            incoming
                .iter()
                .for_each(|&(branch, (index, _))| LLVMSetSuccessor(branch.0, index, head.0));
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderAtEnd(builder, body);
            for inst in std::iter::successors(Some(self), |inst| inst.next()) {
                let name = crate::c_string(&inst.name());
                LLVMInstructionRemoveFromParent(inst.0);
                LLVMInsertIntoBuilderWithName(builder, inst.0, name.as_ptr());
                if inst == last {
                    LLVMBuildBr(builder, rest);
                    LLVMPositionBuilderAtEnd(builder, rest);
                }
            }
            LLVMPositionBuilderAtEnd(builder, head.0);
            LLVMBuildCondBr(builder, condition.0, body, rest);
            LLVMDisposeBuilder(builder);
        }
    }

    /// Gives a function or a call the default calling convention.
    pub fn reset_convention(self) {
        // SAFETY: the value is a live function or call.
        unsafe {
            match self.kind() {
                ValueKind::Function => LLVMSetFunctionCallConv(self.0, LLVMCCallConv as u32),
                _ => LLVMSetInstructionCallConv(self.0, LLVMCCallConv as u32),
            }
        }
    }
}

impl<'c> Block<'c> {
    /// The function that holds the block.
    pub fn function(self) -> Value<'c> {
        // SAFETY: the block is live.
        Value::new(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub(crate) fn new(raw: LLVMBasicBlockRef) -> Self {
        Self(raw, PhantomData)
    }

    /// The instructions in order. The current one may be erased along the way.
    pub fn instructions(self) -> impl Iterator<Item = Value<'c>> {
        // SAFETY: the block is live, and the list holds its instructions.
        unsafe { chain(LLVMGetFirstInstruction(self.0), |inst| LLVMGetNextInstruction(inst)) }
            .map(Value::new)
    }

    /// The last instruction.
    pub fn terminator(self) -> Value<'c> {
        // SAFETY: the block is live.
        Value::optional(unsafe { LLVMGetBasicBlockTerminator(self.0) }).expect("a block has an end")
    }

    /// Where the terminator can go. A conditional branch lists the taken side first.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Self> {
        let end = self.terminator().0;
        // SAFETY: the terminator is live, and each index is in range.
        unsafe { (0..LLVMGetNumSuccessors(end)).map(move |i| Self::new(LLVMGetSuccessor(end, i))) }
    }
}
