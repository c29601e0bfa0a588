//! What all values share, and what globals add.

use std::fmt;
use std::marker::PhantomData;

use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMLinkage, LLVMVisibility};

use crate::error::take_message;
use crate::ownership::Owner;
use crate::{Context, Opcode, Type, bytes, chain};

/// An instruction, a constant, a global, a parameter or a piece of metadata.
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
        assert!(!raw.is_null(), "LLVM has no such value");
        Self(raw, PhantomData)
    }

    /// The handle, unless the value has been erased.
    #[track_caller]
    pub(crate) fn raw(self) -> LLVMValueRef {
        // SAFETY: an erased instruction is not freed while it is borrowed.
        let is_erased = self.kind() == ValueKind::Instruction
            && unsafe { LLVMGetInstructionParent(self.0) }.is_null();
        assert!(!is_erased, "an erased instruction is used");
        self.0
    }

    /// The handle of a value that must be of one of these kinds.
    #[track_caller]
    pub(crate) fn of_kind(self, kinds: &[ValueKind]) -> LLVMValueRef {
        self.if_kind(kinds).unwrap_or_else(|| panic!("{self} is none of {kinds:?}"))
    }

    pub(crate) fn if_kind(self, kinds: &[ValueKind]) -> Option<LLVMValueRef> {
        kinds.contains(&self.kind()).then(|| self.raw())
    }

    pub(crate) fn is_global(self) -> bool {
        // SAFETY: the value is live.
        !unsafe { LLVMIsAGlobalValue(self.0) }.is_null()
    }

    /// The handle of a value that must be a global.
    #[track_caller]
    pub(crate) fn global(self) -> LLVMValueRef {
        assert!(self.is_global(), "{self} is no global");
        self.0
    }

    pub(crate) fn is_constant(self) -> bool {
        // SAFETY: the value is live.
        unsafe { LLVMIsConstant(self.0) != 0 }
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
        use ValueKind::{Alias, Function, Instruction, Parameter, Variable};
        let raw = self.of_kind(&[Parameter, Instruction, Function, Variable, Alias]);
        // SAFETY: the value can have a name, which LLVM copies.
        unsafe { LLVMSetValueName2(raw, name.as_ptr().cast(), name.len()) }
    }

    /// How many operands the value has.
    pub fn operand_count(self) -> u32 {
        // SAFETY: the value is live, and only a user is asked.
        unsafe {
            if LLVMIsAUser(self.raw()).is_null() { 0 } else { LLVMGetNumOperands(self.0) as u32 }
        }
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

    /// Replaces an operand of an instruction, or what an alias stands for.
    pub fn set_operand(self, index: u32, operand: Self) {
        let raw = self.of_kind(&[ValueKind::Instruction, ValueKind::Alias]);
        let fits = self.operand(index).is_block() == operand.is_block()
            && (operand.is_constant() || self.kind() == ValueKind::Instruction);
        assert!(fits, "{self} cannot use {operand}");
        // SAFETY: the operand exists, and the new one may stand in its place.
        unsafe { LLVMSetOperand(raw, index, Owner::of(self).admit(operand)) }
    }

    pub(crate) fn is_block(self) -> bool {
        // SAFETY: the value is live.
        unsafe { LLVMValueIsBasicBlock(self.0) != 0 }
    }

    /// What uses the value, once a use. A constant that names no global has no users.
    pub fn users(self) -> Vec<Self> {
        // SAFETY: the value is live, and so are its uses.
        let uses = unsafe { chain(self.first_use(), |used| LLVMGetNextUse(used)) };
        // SAFETY: each use has a user.
        uses.map(|used| Self::new(unsafe { LLVMGetUser(used) })).collect()
    }

    /// Whether [`Self::users`] has any.
    pub fn is_used(self) -> bool {
        !self.first_use().is_null()
    }

    /// Modules share the constants that name no global, so their users may be in any.
    fn first_use(self) -> LLVMUseRef {
        let is_shared = self.module().is_none();
        // SAFETY: the value is live.
        if is_shared { std::ptr::null_mut() } else { unsafe { LLVMGetFirstUse(self.raw()) } }
    }

    /// Makes every user of a parameter or an instruction use another value of the same type. For a
    /// global, see [`crate::Module::replace_global`].
    pub fn replace_uses(self, with: Self) {
        let raw = self.of_kind(&[ValueKind::Parameter, ValueKind::Instruction]);
        assert!(self.ty() == with.ty(), "{with} cannot replace {self}");
        if self != with {
            // SAFETY: the values differ and have one type. No constant uses the first.
            unsafe { LLVMReplaceAllUsesWith(raw, Owner::of(self).admit(with)) }
        }
    }

    /// The alignment of a variable, an `alloca` or an access; 0 if it states none.
    pub fn align(self) -> u32 {
        // SAFETY: the value is of such a kind.
        if self.has_alignment() { unsafe { LLVMGetAlignment(self.raw()) } } else { 0 }
    }

    /// Sets the alignment of a variable, an `alloca` or an access.
    pub fn set_align(self, align: u32) {
        let is_variable = self.kind() == ValueKind::Variable;
        let is_valid = align.is_power_of_two() || align == 0 && is_variable;
        assert!(self.has_alignment() && is_valid, "{self} cannot be aligned to {align}");
        // SAFETY: the value is of such a kind.
        unsafe { LLVMSetAlignment(self.raw(), align) }
    }

    fn has_alignment(self) -> bool {
        self.kind() == ValueKind::Variable || self.is(Opcode::Alloca) || self.is_access()
    }

    /// The type of a function, or of what a variable holds.
    pub fn content_type(self) -> Type<'c> {
        // SAFETY: the value is a global.
        Type::new(unsafe { LLVMGlobalGetValueType(self.global()) })
    }

    /// Whether it is a function or a variable without a definition.
    pub fn is_declaration(self) -> bool {
        // SAFETY: the value is a global.
        self.is_global() && unsafe { LLVMIsDeclaration(self.0) != 0 }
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
            LLVMSetVisibility(self.global(), LLVMVisibility::LLVMDefaultVisibility);
            LLVMSetLinkage(self.0, linkage);
        }
    }

    /// The first value of a variable that is defined.
    pub fn initializer(self) -> Option<Self> {
        // SAFETY: the value is a variable.
        Self::optional(unsafe { LLVMGetInitializer(self.if_kind(&[ValueKind::Variable])?) })
    }

    /// Whether it is a variable that always holds its initializer.
    pub fn is_read_only(self) -> bool {
        // SAFETY: the value is a variable.
        self.if_kind(&[ValueKind::Variable]).is_some_and(|raw| unsafe {
            LLVMIsGlobalConstant(raw) != 0 && LLVMIsExternallyInitialized(raw) == 0
        })
    }

    /// Says that a variable's contents may be set from outside the module.
    pub fn set_externally_initialized(self) {
        // SAFETY: the value is a variable.
        unsafe { LLVMSetExternallyInitialized(self.of_kind(&[ValueKind::Variable]), 1) }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the value is live, and the message is ours to free.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(self.raw())) }.trim())
    }
}
