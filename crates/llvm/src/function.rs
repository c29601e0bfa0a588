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
        let rest = self.block();
        let ends = rest.function().blocks().map(|from| (from.terminator(), from.successors()));
        let edges = ends.flat_map(|(end, targets)| (0..).zip(targets).map(move |edge| (end, edge)));
        let incoming: Vec<_> = edges.filter(|&(_, (_, to))| to == rest).collect();
        // The block keeps its end, since the phis that name it cannot be changed.
        // SAFETY: all are live and in one function, and each new block gets a terminator.
        unsafe {
            let context = LLVMGetValueContext(self.0);
            let [head, body] =
                [(); 2].map(|()| LLVMInsertBasicBlockInContext(context, rest.0, c"".as_ptr()));
            incoming.iter().for_each(|&(end, (index, _))| LLVMSetSuccessor(end.0, index, head));
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderAtEnd(builder, head);
            for inst in rest.instructions() {
                if inst == self {
                    LLVMBuildCondBr(builder, condition.0, body, rest.0);
                    LLVMPositionBuilderAtEnd(builder, body);
                }
                let name = crate::c_string(&inst.name());
                LLVMInstructionRemoveFromParent(inst.0);
                LLVMInsertIntoBuilderWithName(builder, inst.0, name.as_ptr());
                if inst == last {
                    break;
                }
            }
            LLVMBuildBr(builder, rest.0);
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
