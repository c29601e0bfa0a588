//! Loads PTX, which the driver compiles for the card.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUjit_option as JitOption};

use crate::{Card, Error, Handle, check, fetch};

/// The driver did not take a module.
#[derive(Clone, Debug, thiserror::Error)]
#[error("NVIDIA's driver refuses the code: {cause}{}{log}", if .log.is_empty() { "" } else { ": " })]
pub struct Refusal {
    cause: Error,
    log: String,
}

/// One kernel, ready to be launched.
pub struct Module {
    card: &'static Card,
    raw: Handle<sys::CUmod_st>,
    pub(crate) function: Handle<sys::CUfunc_st>,
}

impl Module {
    /// Loads the kernel `symbol`, and lets it have all of the shared memory.
    ///
    /// The process might end while a *spare* one is being loaded, and take the driver's compiler
    /// away under it. So the end waits for that, and refuses later ones.
    pub fn new(
        card: &'static Card,
        ptx: &str,
        symbol: &str,
        is_spare: bool,
    ) -> Result<Self, Refusal> {
        let is_ending = is_spare.then(watch_for_end);
        if is_ending.as_deref() == Some(&true) {
            return Err(Refusal { cause: Error::ENDED, log: String::new() });
        }
        let [ptx, symbol] = [ptx, symbol].map(|text| CString::new(text).unwrap_or_default());
        let mut log = [0u8; 2048];
        let mut options =
            [JitOption::CU_JIT_ERROR_LOG_BUFFER, JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut _];
        // SAFETY: the strings are terminated, the log has the size that is stated, and the module
        // is owned from the moment that it exists.
        let loaded = card.within(|_| unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            let raw = fetch(null_mut(), |raw| {
                sys::cuModuleLoadDataEx(raw, ptx.as_ptr().cast(), 2, options, values)
            })?;
            let mut module = Self { card, raw: Handle(raw), function: Handle(null_mut()) };
            check(sys::cuModuleGetFunction(&mut module.function.0, raw, symbol.as_ptr()))?;
            let (function, declared) =
                (module.function.0, Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
            let declared = fetch(0, |bytes| sys::cuFuncGetAttribute(bytes, declared, function))?;
            let (launched, most) = (
                Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                card.description.shared_bytes as i32 - declared,
            );
            check(sys::cuFuncSetAttribute(function, launched, most)).map(|()| module)
        });
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        loaded.map_err(|cause| Refusal { cause, log: log.into() })
    }
}

/// Whether the process is ending. That cannot change while the guard lives.
fn watch_for_end() -> MutexGuard<'static, bool> {
    static IS_ENDING: Mutex<bool> = Mutex::new(false);
    static WATCHER: OnceLock<u32> = OnceLock::new();
    extern "C" fn note_end() {
        // A child has no thread that would let go of the lock.
        if WATCHER.get() == Some(&std::process::id()) {
            *IS_ENDING.lock().unwrap_or_else(PoisonError::into_inner) = true;
        }
    }
    WATCHER.get_or_init(|| {
        // SAFETY: the function needs nothing but statics. It is later than the driver's, so it runs first.
        unsafe { libc::atexit(note_end) };
        std::process::id()
    });
    IS_ENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: this is the module's only owner. A failure means that the context is gone.
        let _ = self.card.call(|| unsafe { sys::cuModuleUnload(self.raw.0) });
    }
}
