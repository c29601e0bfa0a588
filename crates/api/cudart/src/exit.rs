//! The end of the process, which waits for its kernels so that their output and their faults show.

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::time::{Duration, Instant};

use lockstep_sycl::foreign::{or_default, print_error};

use crate::device::{Context, contexts};
use crate::stream::has_ended;

/// A kernel may be waiting for the host.
const PATIENCE: Duration = Duration::from_secs(15);

unsafe extern "C" {
    /// Stands in for `atexit`, which the driver library turns off for LLVM's sake.
    fn on_exit(handler: extern "C" fn(c_int, *const c_void), data: *const c_void) -> c_int;
}

pub fn watch() {
    static ONCE: Once = Once::new();
    // SAFETY: the handler does not unwind, and the library is never unloaded.
    ONCE.call_once(|| unsafe { _ = on_exit(finish, std::ptr::null()) });
}

extern "C" fn finish(_status: c_int, _: *const c_void) {
    or_default(|| {
        // A host function that calls `exit` never ends.
        if lockstep_runtime::is_host_thread() {
            return;
        }
        let start = Instant::now();
        let events: Vec<_> = contexts().iter().flat_map(Context::unfinished).collect();
        while !events.iter().all(has_ended) {
            if start.elapsed() > PATIENCE {
                return print_error(format_args!("the program exits with commands unfinished"));
            }
            std::thread::sleep((start.elapsed() / 4).min(Duration::from_millis(20)));
        }
    });
}
