//! The C interface under the SYCL headers: `include/lockstep/runtime.h`, which documents each
//! function, and what it asks of its caller.
//!
//! This crate is internal. Beside the C interface, it offers only [`foreign`], to the other interfaces. It
//! finds and builds the device code that executables carry, and turns the use of buffers into
//! edges of the command graph. It keeps failures until a handler takes them, and finishes commands
//! as the process exits. Memory, scheduling and threads belong to `lockstep-runtime`.

mod accessors;
mod buffer;
mod command;
mod device;
mod error;
mod event;
mod exit;
mod failures;
pub mod foreign;
mod fork;
mod graph;
pub mod header;
mod image;
mod kept;
mod kernel;
mod mirrors;
mod operation;
mod pending;
mod places;
mod process;
mod program;
mod queue;
mod rectangle;
mod reduction;
mod selector;
mod usm;

/// An array from C, whose pointer may be null if it is empty.
///
/// # Safety
/// `count` items lie at `start`, and stay unchanged for `'a`.
pub unsafe fn slice<'a, T>(start: *const T, count: u64) -> &'a [T] {
    // SAFETY: by the caller.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count as usize) } }
}
