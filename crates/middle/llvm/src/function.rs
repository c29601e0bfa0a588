//! Functions and their blocks.

use std::marker::PhantomData;
use std::ptr::null_mut;

use llvm_sys::LLVMCallConv::{LLVMCCallConv, LLVMSPIRKERNELCallConv};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Builder, Context, Value, ValueKind, chain};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'c>(pub(crate) LLVMBasicBlockRef, PhantomData<&'c Context>);

impl<'c> Value<'c> {
    /// A function's parameters. Other values have none.
    pub fn params(self) -> impl Iterator<Item = Self> {
        // SAFETY: the value is a function.
        let first = self.if_function().map_or(null_mut(), |raw| unsafe { LLVMGetFirstParam(raw) });
        // SAFETY: the list holds its parameters.
        chain(first, |param| unsafe { LLVMGetNextParam(param) }).map(Self::new)
    }

    /// A function's blocks, the entry first. Other values have none.
    pub fn blocks(self) -> impl Iterator<Item = Block<'c>> {
        // SAFETY: the value is a function.
        let first =
            self.if_function().map_or(null_mut(), |raw| unsafe { LLVMGetFirstBasicBlock(raw) });
        // SAFETY: the list holds its blocks.
        chain(first, |block| unsafe { LLVMGetNextBasicBlock(block) }).map(Block::new)
    }

    pub(crate) fn if_function(self) -> Option<LLVMValueRef> {
        self.if_kind(&[ValueKind::Function])
    }

    /// A function's instructions. The current one may be erased along the way.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Whether it is a function with the kernel calling convention.
    pub fn is_kernel(self) -> bool {
        // SAFETY: the value is a function.
        let convention = self.if_function().map(|raw| unsafe { LLVMGetFunctionCallConv(raw) });
        convention == Some(LLVMSPIRKERNELCallConv as u32)
    }

    /// Whether it is one of LLVM's intrinsics.
    pub fn is_intrinsic(self) -> bool {
        // SAFETY: the value is a function.
        self.if_function().is_some_and(|raw| unsafe { LLVMGetIntrinsicID(raw) != 0 })
    }

    /// Adds an empty block to a function.
    pub fn add_block(self) -> Block<'c> {
        let raw = self.of_kind(&[ValueKind::Function]);
        // SAFETY: the value is a function.
        Block::new(unsafe { LLVMAppendBasicBlockInContext(self.context(), raw, c"".as_ptr()) })
    }

    /// Moves all that precedes this instruction to a new block, which takes the edges into the old
    /// one and has no terminator yet. The old block keeps its end, which phis name it for.
    pub fn split_block(self) -> Block<'c> {
        let rest = self.block();
        // SAFETY: all are live and in one function.
        unsafe {
            let context = LLVMGetValueContext(self.0);
            let head = LLVMInsertBasicBlockInContext(context, rest.0, c"".as_ptr());
            let [old, new] = [rest.0, head].map(|block| Self::new(LLVMBasicBlockAsValue(block)));
            old.users().into_iter().for_each(|end| end.replace_operand(old, new));
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderAtEnd(builder, head);
            for inst in rest.instructions().take_while(|&inst| inst != self) {
                let name = crate::c_string(&inst.name());
                LLVMInstructionRemoveFromParent(inst.0);
                LLVMInsertIntoBuilderWithName(builder, inst.0, name.as_ptr());
            }
            LLVMDisposeBuilder(builder);
            Block::new(head)
        }
    }

    /// Makes an instruction or an alias use `new` wherever it uses `old`.
    pub fn replace_operand(self, old: Self, new: Self) {
        for index in (0..self.operand_count()).filter(|&index| self.operand(index) == old) {
            self.set_operand(index, new);
        }
    }

    /// Puts this instruction and those up to `last` under a condition. Nothing else may use them.
    pub fn run_only_if(self, last: Self, condition: Self) {
        let rest = self.block();
        let head = self.split_block();
        let body = last.next().expect("a terminator follows").split_block();
        Builder::at_end(head).branch(condition, body, rest);
        Builder::at_end(body).jump(rest);
    }

    /// Gives a function or a call the default calling convention.
    pub fn reset_convention(self) {
        // SAFETY: the value is a live function or call.
        unsafe {
            match self.kind() {
                ValueKind::Function => LLVMSetFunctionCallConv(self.0, LLVMCCallConv as u32),
                _ => LLVMSetInstructionCallConv(self.any_call(), LLVMCCallConv as u32),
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
        // SAFETY: the block is live.
        let first = Value::optional(unsafe { LLVMGetFirstInstruction(self.0) });
        std::iter::successors(first, |inst| inst.next())
    }

    /// The last instruction.
    pub fn terminator(self) -> Value<'c> {
        // SAFETY: the block is live.
        Value::optional(unsafe { LLVMGetBasicBlockTerminator(self.0) }).expect("a block has an end")
    }

    /// The blocks that jump here, once an edge.
    pub fn predecessors(self) -> impl Iterator<Item = Self> {
        // SAFETY: the block is live.
        Value::new(unsafe { LLVMBasicBlockAsValue(self.0) }).users().into_iter().map(Value::block)
    }

    /// Where the terminator can go. A conditional branch lists the taken side first.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Self> {
        let end = self.terminator();
        // SAFETY: the value is a terminator.
        let count = unsafe { LLVMGetNumSuccessors(end.0) };
        // SAFETY: it is still in its block, and each index is in range.
        (0..count).map(move |index| Self::new(unsafe { LLVMGetSuccessor(end.raw(), index) }))
    }
}
