//! Memory in which a stray access is noticed.

use std::io::Error;
use std::ops::Range;

use crate::case::Launch;
use crate::{Failure, Outcome};

/// The inaccessible space on each side. No 32-bit offset leads from one buffer to another.
const MARGIN: usize = 1 << 31;
const CANARY: u8 = 0xa5;

/// Bytes with an inaccessible page right at one end, and canaries at the other.
pub struct Guarded {
    mapping: *mut u8,
    /// The size of the accessible part, which starts after the margin.
    open: usize,
    /// Where in that part the bytes lie.
    used: Range<usize>,
}

impl Guarded {
    /// `len` bytes that end at a guard page, or else start at one.
    pub fn new(len: usize, guards_end: bool) -> Self {
        // SAFETY: the call only reads a setting.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let open = (len + 1).next_multiple_of(page);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new, and the part that is opened lies within it.
        let mapping = unsafe {
            let at =
                libc::mmap(std::ptr::null_mut(), open + 2 * MARGIN, libc::PROT_NONE, flags, -1, 0);
            let is_ready = at != libc::MAP_FAILED
                && libc::mprotect(at.byte_add(MARGIN), open, libc::PROT_READ | libc::PROT_WRITE)
                    == 0;
            assert!(is_ready, "no memory for a buffer: {}", Error::last_os_error());
            at.cast::<u8>()
        };
        // SAFETY: this is the accessible part, which nothing else refers to yet.
        unsafe { mapping.add(MARGIN).write_bytes(CANARY, open) };
        let start = if guards_end { open - len } else { 0 };
        Self { mapping, open, used: start..start + len }
    }

    /// A copy of `bytes`.
    pub fn holding(bytes: &[u8], guards_end: bool) -> Self {
        let mut guarded = Self::new(bytes.len(), guards_end);
        guarded.bytes_mut().copy_from_slice(bytes);
        guarded
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are accessible and initialized, and no kernel is running.
        unsafe { std::slice::from_raw_parts_mut(self.address(), self.used.len()) }
    }

    pub fn address(&self) -> *mut u8 {
        self.mapping.wrapping_add(MARGIN + self.used.start)
    }

    /// The bytes as they are now, unless something around them has changed.
    pub fn intact(&self) -> Option<&[u8]> {
        // SAFETY: the accessible part is initialized, and no kernel is running.
        let open = unsafe { std::slice::from_raw_parts(self.mapping.add(MARGIN), self.open) };
        let around = [&open[..self.used.start], &open[self.used.end..]];
        let changed = |bytes: &[u8]| bytes.iter().fold(0, |bits, byte| bits | (byte ^ CANARY));
        (around.map(changed) == [0, 0]).then(|| &open[self.used.clone()])
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and its only owner.
        unsafe { libc::munmap(self.mapping.cast(), self.open + 2 * MARGIN) };
    }
}

/// The buffers and the arguments of a launch, in this process's memory.
pub struct Placed<'a> {
    launch: &'a Launch,
    buffers: Vec<Guarded>,
    addresses: Vec<u64>,
    pub ranges: Vec<Range<u64>>,
    pub arguments: Vec<u8>,
}

impl<'a> Placed<'a> {
    pub fn new(launch: &'a Launch, guards_end: bool) -> Self {
        let mut buffers: Vec<_> =
            launch.buffers.iter().map(|buffer| Guarded::new(buffer.len(), guards_end)).collect();
        let addresses: Vec<_> = buffers.iter().map(|buffer| buffer.address() as u64).collect();
        for (memory, buffer) in buffers.iter_mut().zip(&launch.buffers) {
            memory.bytes_mut().copy_from_slice(&launch.resolve(&buffer.contents, &addresses));
        }
        let arguments = launch.resolve(&launch.arguments, &addresses);
        Self { launch, buffers, ranges: launch.ranges(&addresses), addresses, arguments }
    }

    /// The buffer that holds an address.
    pub fn allocation(&self, address: u64) -> Option<Range<u64>> {
        self.ranges.iter().find(|range| range.contains(&address)).cloned()
    }

    /// What the buffers hold now.
    pub fn outcome(&self) -> Result<Outcome, Failure> {
        let found = self.buffers.iter().zip(&self.launch.buffers).map(|(memory, buffer)| {
            memory.intact().map(Vec::from).ok_or_else(|| Failure::Overrun(buffer.name.clone()))
        });
        Ok(self.launch.outcome(found.collect::<Result<_, _>>()?, &self.addresses))
    }
}
