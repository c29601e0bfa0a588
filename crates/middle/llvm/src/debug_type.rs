//! The source's types, as debug information describes them.

use std::marker::PhantomData;
use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::{Context, SourceFrame, Value, bytes};

// The places of operands in LLVM 22's nodes.
const FILE: usize = 0;
const NAME: usize = 2;
const BASE_TYPE: usize = 5;
const MEMBERS: usize = 6;
const FUNCTION_ARGUMENTS: usize = 9;
const ARGUMENT_TYPE: usize = 1;

/// What a [`DebugNode`] describes.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugKind {
    Number,
    /// A pointer or a reference.
    Pointer,
    Array,
    /// A class or a struct.
    Record,
    /// A member that takes room, or a base class.
    Member,
    /// Another name for a type, or the type with qualifiers.
    Alias,
    Other,
}

/// A type, or a member of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugNode<'c>(LLVMMetadataRef, LLVMContextRef, PhantomData<&'c Context>);

impl<'c> Value<'c> {
    /// The first template argument of a function, which must be a type.
    pub fn first_type_argument(self) -> Option<DebugNode<'c>> {
        // SAFETY: the value is a function.
        let node = unsafe { LLVMGetSubprogram(self.if_function()?) };
        let function = (!node.is_null()).then_some(DebugNode(node, self.context(), PhantomData))?;
        function.list(FUNCTION_ARGUMENTS).next()?.node(ARGUMENT_TYPE)?.without_aliases()
    }
}

impl<'c> DebugNode<'c> {
    /// Its kind, by its tag in DWARF.
    pub fn kind(self) -> DebugKind {
        if !self.is_type() {
            return DebugKind::Other;
        }
        // SAFETY: the node is a type or a member.
        unsafe {
            match LLVMGetDINodeTag(self.0) {
                0x24 => DebugKind::Number,
                0x0f | 0x10 | 0x42 => DebugKind::Pointer,
                0x01 => DebugKind::Array,
                0x02 | 0x13 => DebugKind::Record,
                0x0d | 0x1c if LLVMDITypeGetFlags(self.0) & LLVMDIFlagStaticMember == 0 => {
                    DebugKind::Member
                }
                0x16 | 0x26 | 0x35 | 0x37 | 0x43 | 0x47 => DebugKind::Alias,
                _ => DebugKind::Other,
            }
        }
    }

    /// The name of a type or a member. It is empty for a lambda and for a base class.
    pub fn name(self) -> String {
        self.operand(NAME).and_then(Value::as_string).unwrap_or_default()
    }

    /// What a pointer, an array or a member holds, without aliases. It is `None` for `void`.
    pub fn content(self) -> Option<Self> {
        self.node(BASE_TYPE)?.without_aliases()
    }

    /// The members and bases of a record.
    pub fn members(self) -> Vec<Self> {
        self.list(MEMBERS).filter(|member| member.kind() == DebugKind::Member).collect()
    }

    /// The size of a type or a member. It is 0 for a record that is only declared.
    pub fn bits(self) -> u64 {
        // SAFETY: the node is a type or a member.
        if self.is_type() { unsafe { LLVMDITypeGetSizeInBits(self.0) } } else { 0 }
    }

    /// Where a member lies in its record.
    pub fn offset_bits(self) -> u64 {
        // SAFETY: the node is a type or a member.
        if self.is_type() { unsafe { LLVMDITypeGetOffsetInBits(self.0) } } else { 0 }
    }

    /// Whether a member is a bit-field.
    pub fn is_bit_field(self) -> bool {
        // SAFETY: the node is a type or a member.
        self.is_type() && unsafe { LLVMDITypeGetFlags(self.0) & LLVMDIFlagBitField != 0 }
    }

    /// The line that declares a type or a member. It has no column.
    pub fn source_frame(self) -> Option<SourceFrame<'c>> {
        let file = self.node(FILE).filter(|_| self.is_type())?.0;
        // SAFETY: the node is a live type or member, and the context keeps its file's names.
        unsafe {
            let [folder, file] = [LLVMDIFileGetDirectory, LLVMDIFileGetFilename].map(|get| {
                let mut len = 0;
                let start = get(file, &mut len);
                bytes(start, len as usize)
            });
            Some(SourceFrame { folder, file, line: LLVMDITypeGetLine(self.0), column: 0 })
        }
    }

    fn is_type(self) -> bool {
        use LLVMMetadataKind::*;
        matches!(
            // SAFETY: the node is live.
            unsafe { LLVMGetMetadataKind(self.0) },
            LLVMDIBasicTypeMetadataKind
                | LLVMDIDerivedTypeMetadataKind
                | LLVMDICompositeTypeMetadataKind
                | LLVMDISubroutineTypeMetadataKind
        )
    }

    fn without_aliases(self) -> Option<Self> {
        if self.kind() == DebugKind::Alias { self.content() } else { Some(self) }
    }

    fn operand(self, index: usize) -> Option<Value<'c>> {
        // SAFETY: the node is live, and the vector has room for its operands.
        unsafe {
            let node = LLVMMetadataAsValue(self.1, self.0);
            if LLVMIsAMDNode(node).is_null() {
                return None;
            }
            let mut operands = vec![null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            Value::optional(*operands.get(index)?)
        }
    }

    fn node(self, index: usize) -> Option<Self> {
        self.operand(index).map(|operand| self.beside(operand))
    }

    fn list(self, index: usize) -> impl Iterator<Item = Self> {
        self.operand(index).into_iter().flat_map(Value::items).map(move |item| self.beside(item))
    }

    fn beside(self, node: Value<'c>) -> Self {
        // SAFETY: the value is live, and wraps a node.
        Self(unsafe { LLVMValueAsMetadata(node.0) }, self.1, PhantomData)
    }
}
