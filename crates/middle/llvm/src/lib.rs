//! A thin wrapper over LLVM. This crate is internal to Lockstep and has no stable API.
//!
//! It is the only crate that calls LLVM. Diagnostics and fatal errors come back as [`Error`]s;
//! nothing is printed and nothing exits.
//!
//! A [`Value`] or a [`Block`] is a copyable handle that borrows its [`Module`]. Whatever frees values
//! takes the module mutably, so no handle outlives its referent:
//!
//! ```compile_fail,E0502
//! let context = lockstep_llvm::Context::new();
//! let mut module = context.parse_text("declare void @unused()").unwrap();
//! let function = module.function("unused").unwrap();
//! module.run_passes("globaldce", None).unwrap();
//! function.name();
//! ```
//!
//! An erased instruction is freed only then, and using it before that panics. A question that does not
//! suit a value's kind has an empty answer if there is one, and otherwise panics, as does an edit.
//! Passes and code generators trust a module to be well formed, which [`Module::verify`] tells.

mod attributes;
mod builder;
mod constant;
mod context;
mod debug_info;
mod debug_type;
mod erased;
mod error;
mod function;
mod globals;
mod instruction;
pub mod jit;
mod metadata;
mod module;
mod ownership;
mod target;
mod types;
mod typing;
mod value;

pub use attributes::{Attribute, Slot};
pub use builder::Builder;
pub use context::Context;
pub use debug_type::{DebugKind, DebugNode};
pub use error::Error;
pub use function::Block;
pub use instruction::{AtomicOp, FastMath, FloatTest, Opcode, Ordering, Predicate};
pub use metadata::{MetadataKind, SourceFrame};
pub use module::{Layout, Module};
pub use target::{Output, TargetMachine, host_cpu, host_features, host_triple};
pub use types::{Type, TypeKind};
pub use value::{Linkage, Value, ValueKind};

/// Follows one of LLVM's linked lists. The current item may be erased along the way.
fn chain<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T + Copy) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(next(item)))
}

/// The bytes of a string that LLVM owns.
///
/// # Safety
/// `start` is null, or has `len` bytes that last for `'a`.
unsafe fn bytes<'a>(start: *const std::ffi::c_char, len: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), len) } }
}

/// A C string of the text up to its first zero byte.
fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}
