//! What the headers need one of in a process. A static of theirs would be one for each library.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

/// `LOCKSTEP_DEFAULT_CONTEXT`, which is the one serial number that is not given out.
const DEFAULT_CONTEXT: u64 = crate::header::LOCKSTEP_DEFAULT_CONTEXT as u64;

/// A number that is greater than all before it.
pub fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(DEFAULT_CONTEXT + 1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_serial() -> u64 {
    next_serial()
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_error_category(own: *mut c_void) -> *mut c_void {
    static CATEGORY: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
    let none = std::ptr::null_mut();
    match CATEGORY.compare_exchange(none, own, Ordering::AcqRel, Ordering::Acquire) {
        Ok(_) => {
            keep_loaded(own);
            own
        }
        Err(first) => first,
    }
}

/// Keeps `dlclose` from unloading the shared library that an address lies in, if there is one.
fn keep_loaded(address: *const c_void) {
    // SAFETY: the structure is valid when zeroed, and the loader gives a name that it takes back.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &mut found) != 0 {
            libc::dlopen(
                found.dli_fname,
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            );
        }
    }
}
