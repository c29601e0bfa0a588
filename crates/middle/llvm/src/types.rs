//! Types.

use std::fmt;
use std::marker::PhantomData;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::Context;
use crate::error::take_message;

/// A type. Equal types have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'c>(pub(crate) LLVMTypeRef, PhantomData<&'c Context>);

/// What a type is.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    /// Of this many bits.
    Int(u32),
    /// An IEEE float of 16, 32 or 64 bits.
    Float(u32),
    /// Into this address space.
    Pointer(u32),
    /// Of this length.
    Vector(u32),
    /// Of this length.
    Array(u64),
    Struct,
    /// A target's opaque type, such as an image.
    Handle,
    Other,
}

impl Context {
    /// The type of no value.
    pub fn void(&self) -> Type<'_> {
        // SAFETY: the context is live.
        Type::new(unsafe { LLVMVoidTypeInContext(self.raw) })
    }

    /// An integer type.
    pub fn int(&self, bits: u32) -> Type<'_> {
        assert!((1..=1 << 23).contains(&bits), "no integer has {bits} bits");
        // SAFETY: the context is live.
        Type::new(unsafe { LLVMIntTypeInContext(self.raw, bits) })
    }

    /// The float type of 16, 32 or 64 bits.
    pub fn float(&self, bits: u32) -> Type<'_> {
        // SAFETY: the context is live.
        Type::new(unsafe {
            match bits {
                16 => LLVMHalfTypeInContext(self.raw),
                32 => LLVMFloatTypeInContext(self.raw),
                _ => LLVMDoubleTypeInContext(self.raw),
            }
        })
    }

    /// A pointer into an address space.
    pub fn pointer(&self, space: u32) -> Type<'_> {
        // SAFETY: the context is live.
        Type::new(unsafe { LLVMPointerTypeInContext(self.raw, space) })
    }
}

impl<'c> Type<'c> {
    pub(crate) fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    /// What the type is.
    pub fn kind(self) -> TypeKind {
        // SAFETY: the type is live, and each query follows the test for its kind.
        unsafe {
            match LLVMGetTypeKind(self.0) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Int(LLVMGetIntTypeWidth(self.0)),
                LLVMHalfTypeKind => TypeKind::Float(16),
                LLVMFloatTypeKind => TypeKind::Float(32),
                LLVMDoubleTypeKind => TypeKind::Float(64),
                LLVMPointerTypeKind => TypeKind::Pointer(LLVMGetPointerAddressSpace(self.0)),
                LLVMVectorTypeKind => TypeKind::Vector(LLVMGetVectorSize(self.0)),
                LLVMArrayTypeKind => TypeKind::Array(LLVMGetArrayLength2(self.0)),
                LLVMStructTypeKind => TypeKind::Struct,
                LLVMTargetExtTypeKind => TypeKind::Handle,
                _ => TypeKind::Other,
            }
        }
    }

    /// Whether values of the type have a size.
    pub fn is_sized(self) -> bool {
        // SAFETY: the type is live.
        unsafe { LLVMTypeIsSized(self.0) != 0 }
    }

    /// The name of a struct that has one, such as `class.std::pair.12`.
    pub fn struct_name(self) -> Option<String> {
        if self.kind() != TypeKind::Struct {
            return None;
        }
        // SAFETY: the type is a struct, whose name is null or lives as long as the context.
        unsafe {
            let name = LLVMGetStructName(self.0);
            (!name.is_null()).then(|| std::ffi::CStr::from_ptr(name).to_string_lossy().into())
        }
    }

    /// How many members a struct, an array or a vector has; 0 for other types.
    pub fn member_count(self) -> u64 {
        match self.kind() {
            TypeKind::Vector(len) => len.into(),
            TypeKind::Array(len) => len,
            // SAFETY: the type is a live struct.
            TypeKind::Struct => unsafe { LLVMCountStructElementTypes(self.0) }.into(),
            _ => 0,
        }
    }

    /// The type of a member of a struct, an array or a vector.
    pub fn member(self, index: u64) -> Self {
        // SAFETY: the type is live and of the kind just tested, and the field exists.
        Self::new(unsafe {
            match self.kind() {
                TypeKind::Vector(_) | TypeKind::Array(_) => LLVMGetElementType(self.0),
                _ => {
                    assert!(index < self.member_count(), "{self} has no member {index}");
                    LLVMStructGetTypeAtIndex(self.0, index as u32)
                }
            }
        })
    }

    /// The element type of a vector; any other type is its own.
    pub fn scalar(self) -> Self {
        if matches!(self.kind(), TypeKind::Vector(_)) { self.member(0) } else { self }
    }

    /// The type of a function from `params` to this type.
    pub fn function(self, params: &[Self]) -> Self {
        let mut params: Vec<_> = params.iter().map(|param| param.within(self.context())).collect();
        // SAFETY: the types are of one context, and LLVM copies the list.
        Self::new(unsafe { LLVMFunctionType(self.0, params.as_mut_ptr(), params.len() as u32, 0) })
    }

    /// What a function of this type gives.
    pub fn result(self) -> Self {
        // SAFETY: the type is a function's.
        Self::new(unsafe { LLVMGetReturnType(self.of_function()) })
    }

    /// The handle of a type that must be a function's.
    #[track_caller]
    pub(crate) fn of_function(self) -> LLVMTypeRef {
        // SAFETY: the type is live.
        let kind = unsafe { LLVMGetTypeKind(self.0) };
        assert!(kind == LLVMFunctionTypeKind, "{self} is no function");
        self.0
    }

    /// The type of an array of this type.
    pub fn array(self, len: u64) -> Self {
        // SAFETY: the type is live.
        Self::new(unsafe { LLVMArrayType2(self.0, len) })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the type is live, and the message is ours to free.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}
