//! Erases instructions in two steps, so that their handles never dangle.

use std::cell::RefCell;
use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{TypeKind, Value, ValueKind};

thread_local! {
    /// The instructions that have left their modules. A module never changes its thread.
    static ERASED: RefCell<Vec<(LLVMModuleRef, LLVMValueRef)>> = const { RefCell::new(Vec::new()) };
}

impl Value<'_> {
    /// Takes an instruction that nothing uses out of its function.
    pub fn erase(self) {
        let raw = self.of_kind(&[ValueKind::Instruction]);
        assert!(!self.is_used(), "cannot erase {self}");
        let module = self.block().module();
        // SAFETY: the instruction is in a block, and is never looked into again.
        unsafe {
            // Debug information does not count as a use.
            if self.ty().kind() != TypeKind::Void {
                LLVMReplaceAllUsesWith(raw, LLVMGetPoison(self.ty().0));
            }
            let operands = self.operand_count();
            LLVMInstructionRemoveFromParent(raw);
            (0..operands).for_each(|index| LLVMSetOperand(raw, index, null_mut()));
        }
        // While a thread ends, the instruction is leaked.
        let _ = ERASED.try_with(|erased| erased.borrow_mut().push((module, raw)));
    }
}

/// Gives up the list of a module's erased instructions.
pub(crate) fn take(module: LLVMModuleRef) -> Vec<LLVMValueRef> {
    let take = |erased: &RefCell<Vec<(LLVMModuleRef, LLVMValueRef)>>| {
        erased.borrow_mut().extract_if(.., |it| it.0 == module).map(|it| it.1).collect()
    };
    ERASED.try_with(take).unwrap_or_default()
}
