//! What a running kernel asks of the host: `printf`, and the report of a trap or a failed assertion.

use std::ffi::CStr;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lockstep_codegen::Host;
use lockstep_module::print;

use crate::{Failure, Watcher};

unsafe extern "C" {
    /// The C library's stream, which keeps a kernel's output in order with the program's own.
    static stdout: *mut libc::FILE;
}

/// The host of one thread's part in a launch.
#[derive(Default)]
pub(crate) struct Services<'a> {
    watcher: Option<&'a Watcher>,
    printed: AtomicBool,
    assertion_failed: AtomicBool,
    trapped: AtomicBool,
}

impl<'a> Services<'a> {
    pub fn new(watcher: Option<&'a Watcher>) -> Self {
        Self { watcher, ..Self::default() }
    }

    /// Prints the record of a `printf`, and answers 0, or -1 on failure.
    pub fn print_record(&self, format: u64, record: &[u8], string: impl Fn(u64) -> Vec<u8>) -> i64 {
        let string = |address| if address == 0 { b"(null)".to_vec() } else { string(address) };
        let Ok(text) = print::format(&string(format), record, string) else { return -1 };
        self.printed.store(true, Relaxed);
        // SAFETY: the stream is the C library's, and it locks itself for the one call.
        let written = unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
        if written == text.len() { 0 } else { -1 }
    }

    /// Reports the first trap, and the first assertion that fails.
    pub fn report_assertion(
        &self,
        report: &[u8; print::REPORT_BYTES],
        string: impl Fn(u64) -> Vec<u8>,
    ) {
        let is_trap = print::is_trap(report);
        let reported = if is_trap { &self.trapped } else { &self.assertion_failed };
        if reported.swap(true, Relaxed) {
            return;
        }
        let _ = std::io::stderr().write_all(print::assertion(report, string).as_bytes());
        if !is_trap {
            Failure::Assertion.tell(self.watcher);
        }
    }

    /// Flushes what was printed, which is due by the time the launch ends.
    pub fn finish(self) -> Result<(), Failure> {
        if self.printed.into_inner() {
            // SAFETY: the stream is the C library's.
            unsafe { libc::fflush(stdout) };
        }
        if self.assertion_failed.into_inner() {
            Err(Failure::Assertion)
        } else if self.trapped.into_inner() {
            Err(Failure::Trap)
        } else {
            Ok(())
        }
    }
}

impl Host for Services<'_> {
    fn print(&self, format: u64, arguments: u64) -> i64 {
        // SAFETY: compiled code passes a block that starts with its length.
        let arguments = unsafe {
            let len = (arguments as *const u64).read_unaligned();
            std::slice::from_raw_parts(arguments as *const u8, len as usize)
        };
        self.print_record(format, arguments, read_string)
    }

    fn assert_fail(&self, report: u64) {
        // SAFETY: compiled code passes the address of a whole record.
        self.report_assertion(unsafe { &*(report as *const _) }, read_string);
    }
}

fn read_string(address: u64) -> Vec<u8> {
    // SAFETY: the kernel passed this address as that of a string.
    unsafe { CStr::from_ptr(address as *const _) }.to_bytes().to_vec()
}
