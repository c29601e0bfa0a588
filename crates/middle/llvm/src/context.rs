//! The context, which owns types and constants, collects diagnostics and parses modules.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::support::LLVMParseCommandLineOptions;

use crate::error::{catch_fatal, install_fatal_handler, take_message};
use crate::{Error, Module};

/// Settings that LLVM takes only for the whole process. This copy of LLVM is private.
const OPTIONS: [&CStr; 9] = [
    c"lockstep",
    // The upgrade verifies each module as it is read, and prints what it finds.
    c"-disable-auto-upgrade-debug-info",
    // Full unrolling has no parameters: it must not peel, and a hint must not explode a loop.
    c"-unroll-peel-max-count=0",
    c"-unroll-threshold-default=300",
    c"-pragma-unroll-threshold=8192",
    c"-pragma-unroll-full-max-iterations=1024",
    // The scheduler orders memory accesses pair by pair, at a cost that is cubic in this window.
    c"-dag-maps-huge-region=128",
    // Wide integers would otherwise need a compiler's run-time library.
    c"-expand-div-rem-bits=64",
    c"-expand-fp-convert-bits=64",
];

unsafe extern "C-unwind" {
    fn LLVMParseIRInContext2(
        context: LLVMContextRef,
        buffer: LLVMMemoryBufferRef,
        module: *mut LLVMModuleRef,
        message: *mut *mut c_char,
    ) -> LLVMBool;
}

pub(crate) fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        install_fatal_handler();
        let options = OPTIONS.map(CStr::as_ptr);
        // SAFETY: the strings are static, and no other thread is in LLVM yet.
        unsafe { LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr()) }
    });
}

/// The home of modules, types and constants. It stays on one thread.
pub struct Context {
    pub(crate) raw: LLVMContextRef,
    errors: Box<RefCell<String>>,
    /// A fatal error left LLVM's objects half changed, so they are leaked.
    pub(crate) abandoned: Cell<bool>,
}

impl Context {
    /// Makes an empty context.
    pub fn new() -> Self {
        extern "C" fn collect(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            // SAFETY: `errors` is the box below, which outlives LLVM's context.
            unsafe {
                if LLVMGetDiagInfoSeverity(info) == LLVMDSError {
                    let mut errors = (*errors.cast::<RefCell<String>>()).borrow_mut();
                    *errors += &take_message(LLVMGetDiagInfoDescription(info));
                    errors.push('\n');
                }
            }
        }
        initialize();
        let errors = Box::<RefCell<String>>::default();
        // SAFETY: the box does not move, and is dropped after the context is disposed of.
        let raw = unsafe {
            let raw = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(
                raw,
                Some(collect),
                (&raw const *errors).cast_mut().cast(),
            );
            raw
        };
        Self { raw, errors, abandoned: Cell::new(false) }
    }

    /// Makes a module with nothing in it. It takes its target from the first one linked to it.
    pub fn empty_module(&self) -> Module<'_> {
        // SAFETY: the context is live.
        let raw = unsafe { LLVMModuleCreateWithNameInContext(c"".as_ptr(), self.raw) };
        Module { raw, context: self }
    }

    /// Reads a module from its text form.
    pub fn parse_text(&self, text: &str) -> Result<Module<'_>, Error> {
        self.parse(text.as_bytes())
    }

    /// Reads a module from bitcode.
    pub fn parse_bitcode(&self, bitcode: &[u8]) -> Result<Module<'_>, Error> {
        if !bitcode.starts_with(b"BC\xC0\xDE") {
            return Err(Error::Parse("not bitcode".into()));
        }
        self.parse(bitcode)
    }

    fn parse(&self, bytes: &[u8]) -> Result<Module<'_>, Error> {
        let (mut raw, mut message) = (null_mut(), null_mut());
        // SAFETY: the buffer is a terminated copy, and the module is read in full before it goes.
        unsafe {
            let buffer = copy_to_buffer(bytes);
            let failed =
                self.guard(|| LLVMParseIRInContext2(self.raw, buffer, &mut raw, &mut message));
            LLVMDisposeMemoryBuffer(buffer);
            match failed? {
                0 => Ok(Module { raw, context: self }),
                _ => Err(Error::Parse(take_message(message).trim().into())),
            }
        }
    }

    /// Runs a call that may end in a fatal error.
    pub(crate) fn guard<T>(&self, call: impl FnOnce() -> T) -> Result<T, Error> {
        if self.abandoned.get() {
            return Err(Error::Fatal("the context was abandoned after an earlier error".into()));
        }
        catch_fatal(call).inspect_err(|_| self.abandoned.set(true))
    }

    /// Fails with the errors that LLVM has diagnosed since the last call, if there are any.
    pub(crate) fn diagnosed(&self) -> Result<(), String> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(errors.trim().into()) }
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.abandoned.get() {
            // SAFETY: all that borrows the context is gone.
            unsafe { LLVMContextDispose(self.raw) }
        }
    }
}

pub(crate) fn copy_to_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: the range is a live slice.
    unsafe {
        LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr())
    }
}

/// Copies and frees a buffer.
///
/// # Safety
/// `buffer` is a buffer that LLVM handed over.
pub(crate) unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the caller's promise.
    unsafe {
        let bytes = crate::bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}
