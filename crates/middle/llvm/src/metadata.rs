//! Metadata, which is handled as values, and source locations.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::{Context, Value, ValueKind, bytes, chain};

/// The name under which metadata is attached, such as `llvm.loop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MetadataKind(u32);

/// A place in the source.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceFrame<'c> {
    /// What `file` is relative to.
    pub folder: &'c [u8],
    pub file: &'c [u8],
    pub line: u32,
    pub column: u32,
}

impl SourceFrame<'_> {
    /// # Safety
    /// The location is live, and its context outlives the frame.
    pub(crate) unsafe fn at(location: LLVMMetadataRef) -> Self {
        // SAFETY: by the caller.
        unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
            let [folder, file] = [LLVMDIFileGetDirectory, LLVMDIFileGetFilename].map(|get| {
                let mut len = 0;
                let start = if file.is_null() { std::ptr::null() } else { get(file, &mut len) };
                bytes(start, len as usize)
            });
            let (line, column) =
                (LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location));
            Self { folder, file, line, column }
        }
    }

    /// The file, with its folder.
    pub fn path(&self) -> String {
        let [folder, file] = [self.folder, self.file].map(String::from_utf8_lossy);
        let is_whole = file.starts_with(['/', '<']) || ["", "."].contains(&&*folder);
        if is_whole { file.into() } else { format!("{}/{file}", folder.trim_end_matches('/')) }
    }
}

impl Context {
    /// The kind of this name.
    pub fn metadata_kind(&self, name: &str) -> MetadataKind {
        // SAFETY: the context is live, and LLVM copies the name.
        MetadataKind(unsafe {
            LLVMGetMDKindIDInContext(self.raw, name.as_ptr().cast(), name.len() as u32)
        })
    }

    /// A metadata string.
    pub fn string(&self, text: &str) -> Value<'_> {
        // SAFETY: the context is live, and LLVM copies the text.
        self.wrap(unsafe { LLVMMDStringInContext2(self.raw, text.as_ptr().cast(), text.len()) })
    }

    /// A node of metadata and constants.
    pub fn node<'c>(&'c self, items: &[Value<'c>]) -> Value<'c> {
        // SAFETY: the context and the items are live.
        self.wrap(unsafe {
            let mut items: Vec<_> = items.iter().map(|item| self.item(*item)).collect();
            LLVMMDNodeInContext2(self.raw, items.as_mut_ptr(), items.len())
        })
    }

    /// A node unlike any other: it holds itself, and then `items`.
    pub fn unique_node<'c>(&'c self, items: &[Value<'c>]) -> Value<'c> {
        // SAFETY: the context is live, and replacing the placeholder frees it.
        unsafe {
            let placeholder = LLVMTemporaryMDNode(self.raw, null_mut(), 0);
            let items = items.iter().map(|item| self.item(*item));
            let mut items: Vec<_> = std::iter::once(placeholder).chain(items).collect();
            let node = LLVMMDNodeInContext2(self.raw, items.as_mut_ptr(), items.len());
            LLVMMetadataReplaceAllUsesWith(placeholder, node);
            self.wrap(node)
        }
    }

    /// A constant or a piece of metadata, as an item of a node.
    fn item(&self, value: Value<'_>) -> LLVMMetadataRef {
        let is_local = matches!(value.kind(), ValueKind::Parameter | ValueKind::Instruction);
        assert!(!is_local && value.context() == self.raw, "{value} cannot be in a node");
        // SAFETY: the value is live.
        unsafe { LLVMValueAsMetadata(value.0) }
    }

    fn wrap(&self, metadata: LLVMMetadataRef) -> Value<'_> {
        // SAFETY: the context and the metadata are live.
        Value::new(unsafe { LLVMMetadataAsValue(self.raw, metadata) })
    }
}

impl<'c> Value<'c> {
    /// The node attached to an instruction, a function or a variable.
    pub fn metadata(self, kind: MetadataKind) -> Option<Self> {
        // SAFETY: the value is live, each index is in range, and the entries are ours to free.
        unsafe {
            if self.kind() == ValueKind::Instruction {
                return Self::optional(LLVMGetMetadata(self.raw(), kind.0));
            }
            let global = self.if_kind(&[ValueKind::Function, ValueKind::Variable])?;
            let mut len = 0;
            let entries = LLVMGlobalCopyAllMetadata(global, &mut len);
            let index =
                (0..len as u32).find(|&i| LLVMValueMetadataEntriesGetKind(entries, i) == kind.0);
            let node = index.map(|i| LLVMValueMetadataEntriesGetMetadata(entries, i));
            LLVMDisposeValueMetadataEntries(entries);
            node.map(|node| Self::new(LLVMMetadataAsValue(LLVMGetValueContext(self.0), node)))
        }
    }

    /// Attaches a node to an instruction, a function or a variable, or takes one off.
    pub fn set_metadata(self, kind: MetadataKind, node: Option<Self>) {
        self.of_kind(&[ValueKind::Instruction, ValueKind::Function, ValueKind::Variable]);
        // SAFETY: the node is live.
        let is_node = |node: Self| unsafe { !LLVMIsAMDNode(node.0).is_null() };
        let fits = node.is_none_or(|node| is_node(node) && node.context() == self.context());
        assert!(fits, "{self} cannot take that metadata");
        // SAFETY: the value can have metadata, and the node is one of its context.
        unsafe {
            match (self.kind(), node) {
                (ValueKind::Instruction, _) => {
                    LLVMSetMetadata(self.0, kind.0, node.map_or(null_mut(), |n| n.0))
                }
                (_, Some(node)) => {
                    let mut metadata = LLVMValueAsMetadata(node.0);
                    // As a value, a node of one constant has decayed to that constant.
                    if !LLVMIsAValueAsMetadata(node.0).is_null() {
                        metadata =
                            LLVMMDNodeInContext2(LLVMGetValueContext(self.0), &mut metadata, 1);
                    }
                    LLVMGlobalSetMetadata(self.0, kind.0, metadata)
                }
                (_, None) => LLVMGlobalEraseMetadata(self.0, kind.0),
            }
        }
    }

    /// What a node holds; nothing for any other value.
    pub fn items(self) -> Vec<Self> {
        // SAFETY: only a node is asked, and the vector has room for its operands.
        unsafe {
            if LLVMIsAMDNode(self.0).is_null() {
                return Vec::new();
            }
            let mut items = vec![null_mut(); LLVMGetMDNodeNumOperands(self.0) as usize];
            LLVMGetMDNodeOperands(self.0, items.as_mut_ptr());
            items.into_iter().filter_map(Self::optional).collect()
        }
    }

    /// The text of a metadata string.
    pub fn as_string(self) -> Option<String> {
        let mut len = 0;
        // SAFETY: the value is live; the answer is null unless it is a string.
        unsafe {
            let start = LLVMGetMDString(self.0, &mut len);
            (!start.is_null()).then(|| String::from_utf8_lossy(bytes(start, len as usize)).into())
        }
    }

    /// Where an instruction is in the source, and then each call that it was inlined into.
    pub fn source_frames(self) -> impl Iterator<Item = SourceFrame<'c>> {
        // SAFETY: the context keeps locations and names.
        self.locations().map(|location| unsafe { SourceFrame::at(location) })
    }

    pub(crate) fn locations(self) -> impl Iterator<Item = LLVMMetadataRef> {
        // SAFETY: the value is a live instruction.
        unsafe {
            let instruction = self.if_kind(&[ValueKind::Instruction]);
            let first = instruction.map_or(null_mut(), |raw| LLVMInstructionGetDebugLoc(raw));
            chain(first, |at| LLVMDILocationGetInlinedAt(at))
        }
    }
}
