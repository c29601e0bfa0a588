//! Turns LLVM's messages, error objects and fatal errors into Rust errors.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use llvm_sys::core::LLVMDisposeMessage;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};

/// Why LLVM refused, in its own words.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot read LLVM IR: {0}")]
    Parse(String),
    #[error("invalid LLVM IR: {0}")]
    Invalid(String),
    #[error("cannot link: {0}")]
    Link(String),
    #[error("cannot optimize: {0}")]
    Passes(String),
    #[error("unknown target: {0}")]
    Target(String),
    #[error("cannot generate code: {0}")]
    Emit(String),
    #[error("cannot load code: {0}")]
    Load(String),
    #[error("LLVM gave up: {0}")]
    Fatal(String),
}

unsafe extern "C" {
    fn LLVMInstallFatalErrorHandler(handler: extern "C-unwind" fn(*const c_char));
}

/// LLVM exits if its fatal error handler returns, so the handler unwinds to [`catch_fatal`].
pub(crate) fn install_fatal_handler() {
    extern "C-unwind" fn handler(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned();
        resume_unwind(Box::new(Error::Fatal(reason)));
    }
    // SAFETY: the handler lasts as long as LLVM does.
    unsafe { LLVMInstallFatalErrorHandler(handler) }
}

/// Runs a call to a function declared `C-unwind`. LLVM runs no destructors as it is unwound, so
/// after an error whatever the call worked on must be leaked.
pub(crate) fn catch_fatal<T>(call: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|payload| {
        *payload.downcast::<Error>().unwrap_or_else(|other| resume_unwind(other))
    })
}

/// Copies and frees a message.
///
/// # Safety
/// `message` is null, or a message that LLVM handed over.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Consumes an error object.
///
/// # Safety
/// `error` is null, or an error that LLVM handed over.
pub(crate) unsafe fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}
