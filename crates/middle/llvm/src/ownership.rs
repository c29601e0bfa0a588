//! Keeps each module's values within it. Lifetimes cannot tell two modules apart.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Block, Type, Value, ValueKind};

/// A module that is about to use other values.
#[derive(Clone, Copy)]
pub(crate) struct Owner(pub(crate) LLVMModuleRef);

impl Owner {
    /// That of a global, a parameter or an instruction.
    pub(crate) fn of(value: Value<'_>) -> Self {
        Self(value.module().unwrap_or_else(|| panic!("{value} belongs to no module")))
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        // SAFETY: the module is live while its values are.
        unsafe { LLVMGetModuleContext(self.0) }
    }

    /// The value's handle, if the module may use it.
    #[track_caller]
    pub(crate) fn admit(self, value: Value<'_>) -> LLVMValueRef {
        assert!(value.context() == self.context(), "{value} belongs to another context");
        assert!(
            value.module().is_none_or(|own| own == self.0),
            "{value} belongs to another module"
        );
        value.raw()
    }

    #[track_caller]
    pub(crate) fn admit_type(self, ty: Type<'_>) -> LLVMTypeRef {
        ty.within(self.context())
    }

    #[track_caller]
    pub(crate) fn admit_block(self, block: Block<'_>) -> LLVMBasicBlockRef {
        assert!(block.module() == self.0, "the block belongs to another module");
        block.0
    }
}

impl Value<'_> {
    pub(crate) fn context(self) -> LLVMContextRef {
        // SAFETY: the value is live.
        unsafe { LLVMGetValueContext(self.0) }
    }

    /// The module that it is part of. For a constant, that is the one whose globals it names.
    pub(crate) fn module(self) -> Option<LLVMModuleRef> {
        match self.kind() {
            ValueKind::Instruction => Some(self.block().module()),
            ValueKind::Parameter => {
                // SAFETY: the value is a parameter, whose function is in a module.
                Some(unsafe { LLVMGetGlobalParent(LLVMGetParamParent(self.0)) })
            }
            _ if self.is_block() => {
                // SAFETY: the value is a block.
                Some(Block::new(unsafe { LLVMValueAsBasicBlock(self.0) }).module())
            }
            // SAFETY: the value is a global.
            _ if self.is_global() => Some(unsafe { LLVMGetGlobalParent(self.0) }),
            ValueKind::Aggregate | ValueKind::Expression => self.operands().find_map(Self::module),
            _ => None,
        }
    }

    /// The handle of a constant that is to be part of another in this context.
    #[track_caller]
    pub(crate) fn constant_within(self, context: LLVMContextRef) -> LLVMValueRef {
        assert!(self.is_constant() && self.context() == context, "{self} is no such constant");
        self.0
    }
}

/// The handles of constants that are to be parts of one in this context.
#[track_caller]
pub(crate) fn members_within(members: &[Value<'_>], context: LLVMContextRef) -> Vec<LLVMValueRef> {
    let mut modules = members.iter().filter_map(|member| member.module());
    let first = modules.next();
    assert!(modules.all(|other| Some(other) == first), "a constant names two modules");
    members.iter().map(|member| member.constant_within(context)).collect()
}

impl Type<'_> {
    pub(crate) fn context(self) -> LLVMContextRef {
        // SAFETY: the type is live.
        unsafe { LLVMGetTypeContext(self.0) }
    }

    /// The handle of a type of this context.
    #[track_caller]
    pub(crate) fn within(self, context: LLVMContextRef) -> LLVMTypeRef {
        assert!(self.context() == context, "{self} belongs to another context");
        self.0
    }
}

impl Block<'_> {
    pub(crate) fn module(self) -> LLVMModuleRef {
        // SAFETY: the function is in a module.
        unsafe { LLVMGetGlobalParent(self.function().0) }
    }
}
