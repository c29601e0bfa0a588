//! Adding, changing and erasing a module's functions, variables and aliases.

use std::ptr::null_mut;

use llvm_sys::LLVMLinkage;
use llvm_sys::comdat::LLVMSetComdat;
use llvm_sys::core::*;

use crate::ownership::{Owner, members_within};
use crate::{Context, Linkage, Module, Type, TypeKind, Value, ValueKind, c_string};

impl Module<'_> {
    /// The variable of this name.
    pub fn variable(&self, name: &str) -> Option<Value<'_>> {
        // SAFETY: the module is live, and the range is a live string.
        Value::optional(unsafe {
            LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len())
        })
    }

    /// Declares an intrinsic that is overloaded on one type.
    pub fn intrinsic(&self, name: &str, ty: Type<'_>) -> Value<'_> {
        // SAFETY: the name has the length that is passed.
        let id = unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert_ne!(id, 0, "LLVM has no intrinsic `{name}`");
        let mut ty = self.owner().admit_type(ty);
        // SAFETY: the module and the one type are live.
        Value::new(unsafe { LLVMGetIntrinsicDeclaration(self.raw, id, &mut ty, 1) })
    }

    /// Declares a variable in an address space.
    pub fn add_variable(&self, name: &str, ty: Type<'_>, space: u32) -> Value<'_> {
        // SAFETY: the module and the type are live, and LLVM copies the name.
        Value::new(unsafe {
            LLVMAddGlobalInAddressSpace(
                self.raw,
                self.owner().admit_type(ty),
                c_string(name).as_ptr(),
                space,
            )
        })
    }

    /// Adds a read-only variable that other modules do not see.
    pub fn add_constant<'m>(&'m self, name: &str, content: Value<'m>) -> Value<'m> {
        let variable = self.add_variable(name, content.ty(), 0);
        variable.set_initializer(content);
        variable.set_linkage(Linkage::Internal);
        variable.set_read_only();
        variable
    }

    /// Gives a variable a second name.
    pub fn add_alias<'m>(&'m self, name: &str, variable: Value<'m>) -> Value<'m> {
        let (ty, name) = (variable.content_type(), c_string(name));
        // SAFETY: the module and the variable are live, and LLVM copies the name.
        Value::new(unsafe {
            LLVMAddAlias2(self.raw, ty.0, 0, self.owner().admit(variable), name.as_ptr())
        })
    }

    /// Makes the users of the global of this name, if there is one, use a constant of its type
    /// instead. Constants that hold the global are made anew, which is why no handle may be left.
    pub fn replace_global(
        &mut self,
        name: &str,
        with: impl for<'m> FnOnce(&'m Module<'m>, Value<'m>) -> Value<'m>,
    ) {
        let Some(old) = self.function(name).or_else(|| self.variable(name)) else { return };
        let new = with(self, old);
        self.replace_constant(old, new);
    }

    /// Makes the users of each alias use what it stands for.
    pub fn resolve_aliases(&mut self) {
        for alias in self.aliases() {
            self.replace_constant(alias, alias.operand(0));
        }
    }

    /// Erases the variable of this name, if there is one. Any use of it is left undefined.
    pub fn erase_variable(&mut self, name: &str) {
        if let Some(variable) = self.variable(name) {
            self.replace_constant(variable, variable.ty().undefined());
            // SAFETY: nothing uses the variable, and no other handle to it is left.
            unsafe { LLVMDeleteGlobal(variable.0) }
        }
    }

    /// The caller has the module mutably, and keeps no handle to a constant but those of globals.
    fn replace_constant(&self, global: Value<'_>, with: Value<'_>) {
        assert!(with.is_constant() && global.ty() == with.ty(), "{with} cannot replace {global}");
        if !with.holds(global) {
            // SAFETY: the types agree, and the replacement would not replace itself.
            unsafe { LLVMReplaceAllUsesWith(global.0, self.owner().admit(with)) }
        }
    }
}

impl<'c> Value<'c> {
    /// Says that no code writes a variable.
    pub fn set_read_only(self) {
        // SAFETY: the value is a live variable.
        unsafe { LLVMSetGlobalConstant(self.of_kind(&[ValueKind::Variable]), 1) };
    }

    /// The section that a global is put in, or an empty string.
    pub fn section(self) -> String {
        // SAFETY: the value is a live global, whose section is null or a string.
        unsafe {
            let name = LLVMGetSection(self.global()).as_ref();
            name.map(|name| std::ffi::CStr::from_ptr(name).to_string_lossy().into())
        }
        .unwrap_or_default()
    }

    /// The text and the constraints of inline assembly.
    pub fn assembly(self) -> Option<(String, String)> {
        let raw = self.if_kind(&[ValueKind::Assembly])?;
        let read = |get: unsafe extern "C" fn(_, *mut usize) -> _| {
            let mut len = 0;
            // SAFETY: the value is live assembly, and its text is copied at once.
            String::from_utf8_lossy(unsafe { crate::bytes(get(raw, &mut len), len) }).into()
        };
        Some((read(LLVMGetInlineAsmAsmString), read(LLVMGetInlineAsmConstraintString)))
    }

    /// How other modules see a global's definition.
    pub fn linkage(self) -> Linkage {
        use LLVMLinkage::*;
        // SAFETY: the value is a live global.
        match unsafe { LLVMGetLinkage(self.global()) } {
            LLVMInternalLinkage | LLVMPrivateLinkage => Linkage::Internal,
            LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage | LLVMAvailableExternallyLinkage => {
                Linkage::OnDemand
            }
            LLVMWeakAnyLinkage | LLVMWeakODRLinkage => Linkage::Shared,
            _ => Linkage::Exported,
        }
    }

    /// Whether a constant is this global, or is made from it.
    fn holds(self, global: Self) -> bool {
        self == global || !self.is_global() && self.operands().any(|part| part.holds(global))
    }

    /// Defines a variable, with a constant of its type.
    pub fn set_initializer(self, content: Self) {
        let raw = self.of_kind(&[ValueKind::Variable]);
        let fits = content.is_constant() && self.content_type() == content.ty();
        assert!(fits, "{content} cannot initialize {self}");
        // SAFETY: the value is a variable, and the content a constant of its type.
        unsafe { LLVMSetInitializer(raw, Owner::of(self).admit(content)) }
    }

    /// Whether it is a variable of which each thread has its own copy.
    pub fn is_thread_local(self) -> bool {
        // SAFETY: the value is a variable.
        self.if_kind(&[ValueKind::Variable])
            .is_some_and(|raw| unsafe { LLVMIsThreadLocal(raw) != 0 })
    }

    /// Cuts the tie of a function or a variable to a group of sections.
    pub fn leave_section_group(self) {
        let global = self.of_kind(&[ValueKind::Function, ValueKind::Variable]);
        // SAFETY: the value is a live function or variable, and null means none.
        unsafe { LLVMSetComdat(global, null_mut()) };
    }

    /// Cuts that tie, and a function's to unwinding.
    pub fn detach(self) {
        self.leave_section_group();
        if self.kind() == ValueKind::Function {
            // SAFETY: the value is a live function, and null means none.
            unsafe { LLVMSetPersonalityFn(self.0, null_mut()) };
        }
    }

    /// A constant integer as a pointer of this type.
    pub fn to_pointer(self, ty: Type<'c>) -> Self {
        let fits =
            matches!((self.ty().kind(), ty.kind()), (TypeKind::Int(_), TypeKind::Pointer(_)));
        assert!(fits, "{self} cannot become {ty}");
        // SAFETY: the value is a constant integer of the pointer type's context.
        Self::new(unsafe { LLVMConstIntToPtr(self.constant_within(ty.context()), ty.0) })
    }

    /// A constant pointer in another address space.
    pub fn cast_space(self, ty: Type<'c>) -> Self {
        let is_pointer = |ty: Type<'_>| matches!(ty.kind(), TypeKind::Pointer(_));
        assert!(is_pointer(self.ty()) && is_pointer(ty), "{self} cannot become {ty}");
        // SAFETY: the value is a constant pointer of the type's context.
        Self::new(unsafe { LLVMConstPointerCast(self.constant_within(ty.context()), ty.0) })
    }
}

impl<'c> Type<'c> {
    /// A constant with no particular value.
    pub fn undefined(self) -> Value<'c> {
        // SAFETY: the type is live.
        Value::new(unsafe { LLVMGetUndef(self.0) })
    }

    /// A constant of this struct type, whose members have the right types.
    pub fn with_members(self, members: &[Value<'c>]) -> Value<'c> {
        let wanted = (0..self.member_count()).map(|index| self.member(index));
        let fits = self.kind() == TypeKind::Struct && wanted.eq(members.iter().map(|it| it.ty()));
        assert!(fits, "{self} has other members");
        let mut members = members_within(members, self.context());
        // SAFETY: the type is a struct of such constants.
        Value::new(unsafe {
            LLVMConstNamedStruct(self.0, members.as_mut_ptr(), members.len() as u32)
        })
    }
}

impl Context {
    /// A constant array of these bytes.
    pub fn bytes(&self, bytes: &[u8]) -> Value<'_> {
        // SAFETY: the context is live, and LLVM copies the bytes.
        Value::new(unsafe {
            LLVMConstStringInContext2(self.raw, bytes.as_ptr().cast(), bytes.len(), 1)
        })
    }

    /// A constant struct, laid out as in C.
    pub fn record<'c>(&'c self, members: &[Value<'c>]) -> Value<'c> {
        let mut members = members_within(members, self.raw);
        let (start, len) = (members.as_mut_ptr(), members.len() as u32);
        // SAFETY: the members are constants of this context.
        Value::new(unsafe { LLVMConstStructInContext(self.raw, start, len, 0) })
    }
}
