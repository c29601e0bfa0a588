//! The list in which gdb and lldb look for a process's generated code. LLVM defines its head.

use std::ptr::{self, null_mut};

const ADDED: u32 = 1;
const REMOVED: u32 = 2;

#[repr(C)]
struct Head {
    version: u32,
    action: u32,
    subject: *mut Entry,
    first: *mut Entry,
}

/// A debugger reads all but the last field.
#[repr(C)]
#[derive(Debug)]
pub struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    start: *const u8,
    size: u64,
    image: Vec<u8>,
}

// SAFETY: its pointers are followed only under the lock of the list.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

#[allow(improper_ctypes, reason = "a debugger does not read the image's vector")]
unsafe extern "C" {
    static mut __jit_debug_descriptor: Head;
    /// A debugger has a breakpoint there.
    fn __jit_debug_register_code();
}

impl Entry {
    /// # Safety
    /// The caller holds the lock of the list, and will [`remove`](Self::remove) the entry.
    pub unsafe fn add(image: Vec<u8>) -> Box<Self> {
        let (start, size) = (image.as_ptr(), image.len() as u64);
        // SAFETY: by the caller, this thread has the list, and all its entries are live.
        unsafe {
            let next = __jit_debug_descriptor.first;
            let mut entry = Box::new(Self { next, previous: null_mut(), start, size, image });
            if let Some(next) = next.as_mut() {
                next.previous = &raw mut *entry;
            }
            __jit_debug_descriptor.first = &raw mut *entry;
            entry.tell(ADDED);
            entry
        }
    }

    /// # Safety
    /// The caller holds the lock of the list.
    pub unsafe fn remove(&mut self) {
        // SAFETY: by the caller, this thread has the list, and all its entries are live.
        unsafe {
            match self.previous.as_mut() {
                Some(previous) => previous.next = self.next,
                None => __jit_debug_descriptor.first = self.next,
            }
            if let Some(next) = self.next.as_mut() {
                next.previous = self.previous;
            }
            self.tell(REMOVED);
        }
    }

    /// # Safety
    /// The caller holds the lock of the list.
    unsafe fn tell(&mut self, action: u32) {
        // SAFETY: by the caller.
        unsafe {
            __jit_debug_descriptor.action = action;
            __jit_debug_descriptor.subject = ptr::from_mut(self);
            __jit_debug_register_code();
        }
    }
}
