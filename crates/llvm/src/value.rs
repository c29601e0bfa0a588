//! What all values share, and what globals add.

use std::fmt;
use std::marker::PhantomData;

use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMLinkage, LLVMVisibility};

use crate::error::take_message;
use crate::{Context, Type, bytes, chain};

/// An instruction, a constant, a global, a parameter or a piece of metadata.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'c>(pub(crate) LLVMValueRef, PhantomData<&'c Context>);

/// What a value is.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Parameter,
    Instruction,
    Function,
    Variable,
    Alias,
    Int,
    Float,
    /// A null pointer, or an aggregate or a handle of zeros.
    Zero,
    /// Undefined or poison.
    Undefined,
    /// A constant struct, array or vector.
    Aggregate,
    Expression,
    Assembly,
    Other,
}

/// How other modules see a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// It is always linked, and never dropped.
    Exported,
    /// As `Exported`, but several modules may define it. The first one wins.
    Shared,
    /// It is linked into a module that declares it.
    OnDemand,
    /// They do not.
    Internal,
}

impl<'c> Value<'c> {
    pub(crate) fn new(raw: LLVMValueRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) fn optional(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self::new(raw))
    }

    /// What the value is.
    pub fn kind(self) -> ValueKind {
        // SAFETY: the value is live.
        match unsafe { LLVMGetValueKind(self.0) } {
            LLVMArgumentValueKind => ValueKind::Parameter,
            LLVMInstructionValueKind => ValueKind::Instruction,
            LLVMFunctionValueKind => ValueKind::Function,
            LLVMGlobalVariableValueKind => ValueKind::Variable,
            LLVMGlobalAliasValueKind => ValueKind::Alias,
            LLVMConstantIntValueKind => ValueKind::Int,
            LLVMConstantFPValueKind => ValueKind::Float,
            LLVMConstantPointerNullValueKind
            | LLVMConstantAggregateZeroValueKind
            | LLVMConstantTargetNoneValueKind => ValueKind::Zero,
            LLVMUndefValueValueKind | LLVMPoisonValueKind => ValueKind::Undefined,
            LLVMConstantArrayValueKind
            | LLVMConstantStructValueKind
            | LLVMConstantVectorValueKind
            | LLVMConstantDataArrayValueKind
            | LLVMConstantDataVectorValueKind => ValueKind::Aggregate,
            LLVMConstantExprValueKind => ValueKind::Expression,
            LLVMInlineAsmValueKind => ValueKind::Assembly,
            _ => ValueKind::Other,
        }
    }

    /// The value's type.
    pub fn ty(self) -> Type<'c> {
        // SAFETY: the value is live.
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    /// The value's name, or an empty string.
    pub fn name(self) -> String {
        let mut len = 0;
        // SAFETY: the value is live, and its name is copied at once.
        String::from_utf8_lossy(unsafe { bytes(LLVMGetValueName2(self.0, &mut len), len) }).into()
    }

    /// Renames the value. LLVM adds a suffix to a name that is taken.
    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live, and LLVM copies the name.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// How many operands the value has.
    pub fn operand_count(self) -> u32 {
        // SAFETY: the value is live, and only a user is asked.
        unsafe { if LLVMIsAUser(self.0).is_null() { 0 } else { LLVMGetNumOperands(self.0) as u32 } }
    }

    /// One operand.
    pub fn operand(self, index: u32) -> Self {
        assert!(index < self.operand_count(), "{self} has no operand {index}");
        // SAFETY: the value is live, and the operand exists.
        Self::new(unsafe { LLVMGetOperand(self.0, index) })
    }

    /// Every operand.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// Replaces an operand of an instruction.
    pub fn set_operand(self, index: u32, operand: Self) {
        assert!(index < self.operand_count(), "{self} has no operand {index}");
        // SAFETY: both values are live, and the operand exists.
        unsafe { LLVMSetOperand(self.0, index, operand.0) }
    }

    /// What uses a global, a parameter or an instruction, once a use.
    pub fn users(self) -> Vec<Self> {
        // SAFETY: the value is live, and so are its uses.
        unsafe {
            let uses = chain(LLVMGetFirstUse(self.0), |used| LLVMGetNextUse(used));
            uses.map(|used| Self::new(LLVMGetUser(used))).collect()
        }
    }

    /// Whether anything uses a global, a parameter or an instruction.
    pub fn is_used(self) -> bool {
        // SAFETY: the value is live.
        unsafe { !LLVMGetFirstUse(self.0).is_null() }
    }

    /// Makes every user use another value of the same type.
    pub fn replace_uses(self, with: Self) {
        assert!(self.ty() == with.ty(), "{with} cannot replace {self}");
        // SAFETY: both values are live, and have one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, with.0) }
    }

    /// The alignment of a variable, an `alloca` or an access; 0 if a variable states none.
    pub fn align(self) -> u32 {
        // SAFETY: the value is live and of such a kind.
        unsafe { LLVMGetAlignment(self.0) }
    }

    /// Sets the alignment of a variable, an `alloca` or an access.
    pub fn set_align(self, align: u32) {
        // SAFETY: the value is live and of such a kind.
        unsafe { LLVMSetAlignment(self.0, align) }
    }

    /// The type of a function, or of what a variable holds.
    pub fn content_type(self) -> Type<'c> {
        // SAFETY: the value is a live global.
        Type::new(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    /// Whether a function or a variable lacks a definition.
    pub fn is_declaration(self) -> bool {
        // SAFETY: the value is a live global.
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    /// Says how other modules see a global's definition.
    pub fn set_linkage(self, linkage: Linkage) {
        let linkage = match linkage {
            Linkage::Exported => LLVMLinkage::LLVMExternalLinkage,
            Linkage::Shared => LLVMLinkage::LLVMWeakODRLinkage,
            Linkage::OnDemand => LLVMLinkage::LLVMLinkOnceODRLinkage,
            Linkage::Internal => LLVMLinkage::LLVMInternalLinkage,
        };
        // SAFETY: the value is a live global.
        unsafe {
            LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility);
            LLVMSetLinkage(self.0, linkage);
        }
    }

    /// A variable's first value.
    pub fn initializer(self) -> Option<Self> {
        // SAFETY: the value is a live variable.
        Self::optional(unsafe { LLVMGetInitializer(self.0) })
    }

    /// Whether a variable always holds its initializer.
    pub fn is_read_only(self) -> bool {
        // SAFETY: the value is a live variable.
        unsafe { LLVMIsGlobalConstant(self.0) != 0 && LLVMIsExternallyInitialized(self.0) == 0 }
    }

    /// Says that a variable's contents may be set from outside the module.
    pub fn set_externally_initialized(self) {
        // SAFETY: the value is a live variable.
        unsafe { LLVMSetExternallyInitialized(self.0, 1) }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the value is live, and the message is ours to free.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(self.0)) }.trim())
    }
}
