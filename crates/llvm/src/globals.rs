//! Adding, changing and erasing a module's functions, variables and aliases.

use std::ptr::null_mut;

use llvm_sys::LLVMLinkage;
use llvm_sys::comdat::LLVMSetComdat;
use llvm_sys::core::*;

use crate::{Context, Linkage, Module, Type, Value, ValueKind, c_string};

impl<'c> Module<'c> {
    /// The variable of this name.
    pub fn variable(&self, name: &str) -> Option<Value<'c>> {
        // SAFETY: the module is live, and the range is a live string.
        Value::optional(unsafe {
            LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len())
        })
    }

    /// Declares an intrinsic that is overloaded on one type.
    pub fn intrinsic(&self, name: &str, mut ty: Type<'c>) -> Value<'c> {
        // SAFETY: the name has the length that is passed.
        let id = unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert_ne!(id, 0, "LLVM has no intrinsic `{name}`");
        // SAFETY: the module and the one type are live.
        Value::new(unsafe { LLVMGetIntrinsicDeclaration(self.raw, id, &mut ty.0, 1) })
    }

    /// Declares a variable in an address space.
    pub fn add_variable(&self, name: &str, ty: Type<'c>, space: u32) -> Value<'c> {
        // SAFETY: the module and the type are live, and LLVM copies the name.
        Value::new(unsafe {
            LLVMAddGlobalInAddressSpace(self.raw, ty.0, c_string(name).as_ptr(), space)
        })
    }

    /// Adds a read-only variable that other modules do not see.
    pub fn add_constant(&self, name: &str, content: Value<'c>) -> Value<'c> {
        let variable = self.add_variable(name, content.ty(), 0);
        variable.set_initializer(content);
        variable.set_linkage(Linkage::Internal);
        // SAFETY: the variable is live.
        unsafe { LLVMSetGlobalConstant(variable.0, 1) };
        variable
    }

    /// Gives a variable a second name.
    pub fn add_alias(&self, name: &str, variable: Value<'c>) -> Value<'c> {
        let (ty, name) = (variable.content_type(), c_string(name));
        // SAFETY: the module and the variable are live, and LLVM copies the name.
        Value::new(unsafe { LLVMAddAlias2(self.raw, ty.0, 0, variable.0, name.as_ptr()) })
    }
}

impl<'c> Value<'c> {
    /// How other modules see a global's definition.
    pub fn linkage(self) -> Linkage {
        use LLVMLinkage::*;
        // SAFETY: the value is a live global.
        match unsafe { LLVMGetLinkage(self.0) } {
            LLVMInternalLinkage | LLVMPrivateLinkage => Linkage::Internal,
            LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage | LLVMAvailableExternallyLinkage => {
                Linkage::OnDemand
            }
            LLVMWeakAnyLinkage | LLVMWeakODRLinkage => Linkage::Shared,
            _ => Linkage::Exported,
        }
    }

    /// Defines a variable, with a constant of its type.
    pub fn set_initializer(self, content: Self) {
        assert!(self.content_type() == content.ty(), "{content} cannot initialize {self}");
        // SAFETY: both values are live, and the types agree.
        unsafe { LLVMSetInitializer(self.0, content.0) }
    }

    /// Whether each thread has its own copy of a variable.
    pub fn is_thread_local(self) -> bool {
        // SAFETY: the value is a live variable.
        unsafe { LLVMIsThreadLocal(self.0) != 0 }
    }

    /// Cuts the ties of a function or a variable to a group of sections and to unwinding.
    pub fn detach(self) {
        // SAFETY: the value is a live function or variable, and null means none.
        unsafe {
            LLVMSetComdat(self.0, null_mut());
            if self.kind() == ValueKind::Function {
                LLVMSetPersonalityFn(self.0, null_mut());
            }
        }
    }

    /// Erases a variable that nothing uses.
    pub fn erase_variable(self) {
        // SAFETY: the value is a live variable.
        unsafe { LLVMDeleteGlobal(self.0) }
    }

    /// A constant integer as a pointer of this type.
    pub fn to_pointer(self, ty: Type<'c>) -> Self {
        // SAFETY: the value is a live constant, and the type is live.
        Self::new(unsafe { LLVMConstIntToPtr(self.0, ty.0) })
    }

    /// A constant pointer in another address space.
    pub fn cast_space(self, ty: Type<'c>) -> Self {
        // SAFETY: the value is a live constant, and the type is live.
        Self::new(unsafe { LLVMConstPointerCast(self.0, ty.0) })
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
        let (start, len) = (members.as_ptr().cast_mut().cast(), members.len() as u32);
        // SAFETY: a value is transparent, and LLVM only reads the list.
        Value::new(unsafe { LLVMConstNamedStruct(self.0, start, len) })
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
        let (start, len) = (members.as_ptr().cast_mut().cast(), members.len() as u32);
        // SAFETY: a value is transparent, and LLVM only reads the list.
        Value::new(unsafe { LLVMConstStructInContext(self.raw, start, len, 0) })
    }
}
