//! Queues, and the list of them that freeing memory and leaving the process consult.

use std::ffi::{c_int, c_void};
use std::sync::{Arc, Mutex};

use lockstep_runtime::{Event, Failure, Mode, Watcher, lock, wait};

use crate::device;
use crate::error::{Error, Report, Status, or_default, status};
use crate::kept::Kept;

// The values of `lockstep_queue_bits`.
const IN_ORDER: u32 = 1;
const PROFILED: u32 = 2;

unsafe extern "C" {
    /// Stands in for `atexit`, which the driver library turns off for LLVM's sake.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
}

/// A `lockstep_queue`.
pub struct Queue {
    pub line: Arc<lockstep_runtime::Queue>,
}

struct Queues {
    live: Vec<Arc<lockstep_runtime::Queue>>,
    /// What released queues have left to run.
    orphans: Vec<Event>,
    exit_waits: bool,
}

static QUEUES: Mutex<Queues> =
    Mutex::new(Queues { live: Vec::new(), orphans: Vec::new(), exit_waits: false });

/// Events whose end means that every command submitted so far has ended.
pub fn all_unfinished() -> Vec<Event> {
    let mut queues = lock(&QUEUES);
    queues.orphans.retain(|event| !event.has_ended());
    let live = queues.live.iter().flat_map(|line| line.unfinished());
    live.chain(queues.orphans.iter().cloned()).collect()
}

/// Live queues are not waited for: a program that calls `exit` in mid-work means to leave.
extern "C" fn wait_for_orphans(_: c_int, _: *mut c_void) {
    or_default(|| {
        let mut queues = lock(&QUEUES);
        queues.exit_waits = false;
        let orphans = std::mem::take(&mut queues.orphans);
        drop(queues);
        if !lockstep_runtime::is_host_thread() {
            wait(&orphans);
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_create(
    device: u32,
    flags: u32,
    report: extern "C" fn(*mut c_void, &Report),
    listener: Kept,
    queue: &mut Option<Box<Queue>>,
) -> Status {
    status(|| {
        let mode = Mode { out_of_order: flags & IN_ORDER == 0, profiled: flags & PROFILED != 0 };
        let watcher: Watcher = Arc::new(move |failure| match failure {
            // The message is printed, and the process ends as it does for the host's `assert`.
            Failure::Assertion => std::process::abort(),
            _ => report(listener.data(), &Error::Failed(failure).into()),
        });
        let line =
            Arc::new(lockstep_runtime::Queue::new(device::numbered(device)?, mode, Some(watcher)));
        lock(&QUEUES).live.push(Arc::clone(&line));
        *queue = Some(Box::new(Queue { line }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_release(queue: Option<Box<Queue>>) {
    or_default(|| {
        let Some(queue) = queue else { return };
        let mut queues = lock(&QUEUES);
        queues.live.retain(|line| !Arc::ptr_eq(line, &queue.line));
        queues.orphans.retain(|event| !event.has_ended());
        queues.orphans.extend(queue.line.unfinished());
        if !queues.orphans.is_empty() && !std::mem::replace(&mut queues.exit_waits, true) {
            // SAFETY: the handler does not unwind, and the library is never unloaded. One that is
            // added while the process exits runs next.
            unsafe { on_exit(wait_for_orphans, std::ptr::null_mut()) };
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_wait(queue: &Queue) -> Status {
    status(|| {
        queue.line.finish();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_is_empty(queue: &Queue) -> u32 {
    or_default(|| queue.line.unfinished().is_empty().into())
}
