//! Memory in which a stray access is noticed.

use std::io::Error;
use std::ops::Range;

/// A multiple of every page size in use.
const PAGE: usize = 1 << 16;
const CANARY: u8 = 0xa5;

/// Bytes with an inaccessible page right at one end, and canaries at the other.
pub struct Guarded {
    mapping: *mut u8,
    /// The size of the accessible part, which starts one page into the mapping.
    open: usize,
    /// Where in that part the bytes lie.
    used: Range<usize>,
}

impl Guarded {
    /// A copy of `bytes` that ends at a guard page, or else starts at one.
    pub fn new(bytes: &[u8], guards_end: bool) -> Self {
        let open = (bytes.len() + 1).next_multiple_of(PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new, and the part that is opened lies within it.
        let mapping = unsafe {
            let at =
                libc::mmap(std::ptr::null_mut(), open + 2 * PAGE, libc::PROT_NONE, flags, -1, 0);
            let is_ready = at != libc::MAP_FAILED
                && libc::mprotect(at.byte_add(PAGE), open, libc::PROT_READ | libc::PROT_WRITE) == 0;
            assert!(is_ready, "no memory for a buffer: {}", Error::last_os_error());
            at.cast::<u8>()
        };
        let start = if guards_end { open - bytes.len() } else { 0 };
        let guarded = Self { mapping, open, used: start..start + bytes.len() };
        // SAFETY: both ranges lie in the accessible part, which nothing else refers to yet.
        unsafe {
            mapping.add(PAGE).write_bytes(CANARY, open);
            guarded.address().copy_from(bytes.as_ptr(), bytes.len());
        }
        guarded
    }

    pub fn address(&self) -> *mut u8 {
        self.mapping.wrapping_add(PAGE + self.used.start)
    }

    /// The bytes as they are now, unless something around them has changed.
    pub fn intact(&self) -> Option<&[u8]> {
        // SAFETY: the accessible part is initialized, and no kernel is running.
        let open = unsafe { std::slice::from_raw_parts(self.mapping.add(PAGE), self.open) };
        let around = [&open[..self.used.start], &open[self.used.end..]];
        let changed = |bytes: &[u8]| bytes.iter().fold(0, |bits, byte| bits | (byte ^ CANARY));
        (around.map(changed) == [0, 0]).then(|| &open[self.used.clone()])
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and its only owner.
        unsafe { libc::munmap(self.mapping.cast(), self.open + 2 * PAGE) };
    }
}
