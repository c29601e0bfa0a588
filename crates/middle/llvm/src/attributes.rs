//! The attributes of functions and calls.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Context, Type, Value, ValueKind};

/// An attribute, with its value.
#[derive(Clone, Copy)]
pub struct Attribute<'c>(LLVMAttributeRef, &'c Context);

/// What an attribute is about.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Function,
    Result,
    Param(u32),
}

impl Slot {
    fn index(self) -> u32 {
        match self {
            Self::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Self::Result => llvm_sys::LLVMAttributeReturnIndex,
            Self::Param(index) => index + 1,
        }
    }
}

fn kind(name: &str) -> u32 {
    // SAFETY: the range is a live string.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert_ne!(kind, 0, "LLVM has no attribute `{name}`");
    kind
}

impl Context {
    /// One of LLVM's own attributes. `value` is 0 for one that takes none.
    pub fn attribute(&self, name: &str, value: u64) -> Attribute<'_> {
        // SAFETY: the context is live.
        Attribute(unsafe { LLVMCreateEnumAttribute(self.raw, kind(name), value) }, self)
    }

    /// An attribute that is a quoted name, with a text that may be empty.
    pub fn named_attribute(&self, name: &str, text: &str) -> Attribute<'_> {
        let (name, name_len) = (name.as_ptr().cast(), name.len() as u32);
        let (text, text_len) = (text.as_ptr().cast(), text.len() as u32);
        // SAFETY: LLVM copies both strings.
        let raw = unsafe { LLVMCreateStringAttribute(self.raw, name, name_len, text, text_len) };
        Attribute(raw, self)
    }

    /// Says that an `i64` lies in a range that is not empty.
    pub fn range_attribute(&self, range: std::ops::Range<u64>) -> Attribute<'_> {
        assert!(range.start != range.end, "the range is empty");
        // SAFETY: the context is live, and each bound is one word.
        let raw = unsafe {
            LLVMCreateConstantRangeAttribute(self.raw, kind("range"), 64, &range.start, &range.end)
        };
        Attribute(raw, self)
    }
}

impl<'c> Value<'c> {
    /// Adds an attribute to a function or a call.
    pub fn add_attribute(self, slot: Slot, attribute: Attribute<'c>) {
        assert!(attribute.1.raw == self.context(), "the attribute belongs to another context");
        // SAFETY: the value is a live function or call.
        unsafe {
            match self.kind() {
                ValueKind::Function => LLVMAddAttributeAtIndex(self.0, slot.index(), attribute.0),
                _ => LLVMAddCallSiteAttribute(self.any_call(), slot.index(), attribute.0),
            }
        }
    }

    /// Removes one of LLVM's own attributes from a function or a call.
    pub fn remove_attribute(self, slot: Slot, name: &str) {
        self.remove_kind(slot, kind(name));
    }

    fn remove_kind(self, slot: Slot, kind: u32) {
        // SAFETY: the value is a live function or call.
        unsafe {
            match self.kind() {
                ValueKind::Function => LLVMRemoveEnumAttributeAtIndex(self.0, slot.index(), kind),
                _ => LLVMRemoveCallSiteEnumAttribute(self.any_call(), slot.index(), kind),
            }
        }
    }

    /// Removes all of LLVM's own attributes in a slot of a function or a call.
    pub fn clear_attributes(self, slot: Slot) {
        let is_function = self.kind() == ValueKind::Function;
        assert!(is_function || self.is_any_call(), "{self} has no attributes");
        // SAFETY: the value is a live function or call, and the vector has room for the list.
        unsafe {
            let count = if is_function {
                LLVMGetAttributeCountAtIndex
            } else {
                LLVMGetCallSiteAttributeCount
            };
            let list =
                if is_function { LLVMGetAttributesAtIndex } else { LLVMGetCallSiteAttributes };
            let mut attributes = vec![null_mut(); count(self.0, slot.index()) as usize];
            list(self.0, slot.index(), attributes.as_mut_ptr());
            for attribute in attributes.into_iter().filter(|&a| LLVMIsStringAttribute(a) == 0) {
                self.remove_kind(slot, LLVMGetEnumAttributeKind(attribute));
            }
        }
    }

    fn attribute(self, slot: Slot, name: &str) -> Option<LLVMAttributeRef> {
        // SAFETY: the value is a live function or call.
        let raw = unsafe {
            match self.kind() {
                ValueKind::Function => {
                    LLVMGetEnumAttributeAtIndex(self.0, slot.index(), kind(name))
                }
                _ if self.is_any_call() => {
                    LLVMGetCallSiteEnumAttribute(self.0, slot.index(), kind(name))
                }
                _ => return None,
            }
        };
        (!raw.is_null()).then_some(raw)
    }

    /// Whether a function or a call has one of LLVM's own attributes.
    pub fn has_attribute(self, slot: Slot, name: &str) -> bool {
        self.attribute(slot, name).is_some()
    }

    /// The text of a function's attribute `"name"="text"`.
    pub fn attribute_text(self, name: &str) -> Option<String> {
        let (start, mut len) = (name.as_ptr().cast(), name.len() as u32);
        // SAFETY: the attribute is checked for null, and its text has the length that LLVM gives.
        unsafe {
            let raw = LLVMGetStringAttributeAtIndex(
                self.if_function()?,
                Slot::Function.index(),
                start,
                len,
            );
            (!raw.is_null()).then(|| {
                let text = LLVMGetStringAttributeValue(raw, &mut len);
                String::from_utf8_lossy(crate::bytes(text, len as usize)).into()
            })
        }
    }

    /// The stated alignment of a pointer parameter of a function or a call.
    pub fn param_align(self, index: u32) -> Option<u32> {
        let attribute = self.attribute(Slot::Param(index), "align")?;
        // SAFETY: the attribute is live, and has a number.
        unsafe { LLVMGetEnumAttributeValue(attribute) }.try_into().ok()
    }

    /// The type that a parameter of a function or a call passes by value through a pointer.
    pub fn by_value_type(self, index: u32) -> Option<Type<'c>> {
        let attribute = self.attribute(Slot::Param(index), "byval")?;
        // SAFETY: the attribute is live, and has a type.
        Some(Type::new(unsafe { LLVMGetTypeAttributeValue(attribute) }))
    }
}
