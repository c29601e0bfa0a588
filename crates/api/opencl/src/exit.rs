//! Keeps LLVM's static objects alive while the process exits.
//!
//! LLVM makes many of them at first use, so they would be destroyed before a static object of the
//! program's whose destructor launches a kernel, or under a thread that is still compiling. The
//! build script sends this library's own calls of `__cxa_atexit` here instead.

use std::ffi::{c_int, c_void};

extern "C" fn register_nothing(_: *const c_void, _: *const c_void, _: *const c_void) -> c_int {
    0
}

// `no_mangle` would export the name.
std::arch::global_asm!(
    ".globl __wrap___cxa_atexit",
    ".hidden __wrap___cxa_atexit",
    ".set __wrap___cxa_atexit, {}",
    sym register_nothing,
);
