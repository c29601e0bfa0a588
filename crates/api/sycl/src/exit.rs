//! The end of the process: it waits for pending commands, and delivers the failures that are left.
//!
//! A program may call `exit` while a command waits for something that will now never happen. So the
//! commands of a queue that still exists are given up once none of them has ended for a while.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::buffer::end_holds_of_this_thread;
use crate::error::{or_default, print_error};
use crate::failures::{self, Listener};
use crate::fork::Section;
use crate::pending;
use crate::process::next_serial;

/// Commands are given up if none ends for this many seconds in which the process is idle.
const IDLE_SECONDS: u32 = 5;
/// Or for this many, since a command may also wait by spinning.
const BUSY_SECONDS: u32 = 15;
/// The process is idle in a second in which it uses less processor time than this.
const IDLE_USE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// Host tasks may submit more commands, and other threads may do so for ever.
const ROUNDS: u32 = 8;

/// The id of the thread that is in `exit`, or 0.
static EXITING: AtomicI32 = AtomicI32::new(0);

/// Runs after the destructors of the static objects that hold queues.
pub static AFTER_QUEUES: Hook = Hook { is_set: AtomicBool::new(false) };
/// Set when a queue leaves commands behind. If a static object's does, this runs right after its
/// destructor, while the older objects still exist.
pub static AFTER_RELEASE: Hook = Hook { is_set: AtomicBool::new(false) };

unsafe extern "C" {
    /// Stands in for `atexit`, which the driver library turns off for LLVM's sake.
    fn on_exit(handler: extern "C" fn(c_int, &Hook), data: *const c_void) -> c_int;
}

/// A place among the process's exit handlers, which run in the reverse of the order they are set in.
pub struct Hook {
    is_set: AtomicBool,
}

impl Hook {
    /// Once it has run, a later destructor may set it again, and other threads may not.
    pub fn set(&'static self) {
        if !self.is_set.load(Relaxed)
            && [0, this_thread()].contains(&EXITING.load(Relaxed))
            && !self.is_set.swap(true, Relaxed)
        {
            // SAFETY: the handler does not unwind, and the library is never unloaded.
            unsafe { on_exit(finish, std::ptr::from_ref(self).cast()) };
        }
    }
}

extern "C" fn finish(_status: c_int, hook: &Hook) {
    EXITING.store(this_thread(), Relaxed);
    hook.is_set.store(false, Relaxed);
    // A signal handler that calls `exit` may have interrupted this very library.
    if Section::is_entered() {
        return;
    }
    or_default(|| {
        end_holds_of_this_thread();
        wait_for_commands();
        failures::deliver(|_| true);
    });
}

fn wait_for_commands() {
    static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);
    // A host task that calls `exit` never ends.
    let own = usize::from(lockstep_runtime::is_host_thread());
    for _ in 0..ROUNDS {
        let commands = Awaited { end: next_serial(), own };
        if commands.have_ended() {
            return;
        }
        if HAS_GIVEN_UP.load(Relaxed) && !commands.must_end() {
            return;
        }
        if !commands.wait() {
            HAS_GIVEN_UP.store(true, Relaxed);
            break;
        }
    }
    if let left @ 1.. = (Awaited { end: u64::MAX, own }).left() {
        print_error(format_args!("the program exits with {left} of its commands unfinished"));
    }
}

/// The pending commands whose serial numbers are below `end`.
struct Awaited {
    end: u64,
    /// How many of them this thread is running.
    own: usize,
}

impl Awaited {
    /// False if it gives up.
    fn wait(&self) -> bool {
        let (mut idle_seconds, mut stalled_seconds) = (0, 0);
        while idle_seconds < IDLE_SECONDS && stalled_seconds < BUSY_SECONDS {
            let (left, used) = (self.left(), processor_time());
            if self.end_within(Duration::from_secs(1)) {
                return true;
            }
            if self.left() < left || self.must_end() {
                (idle_seconds, stalled_seconds) = (0, 0);
            } else {
                idle_seconds += u32::from(processor_time() - used < IDLE_USE);
                stalled_seconds += 1;
            }
        }
        false
    }

    fn end_within(&self, time: Duration) -> bool {
        let start = Instant::now();
        while !self.have_ended() && start.elapsed() < time {
            std::thread::sleep((start.elapsed() / 4).min(LONGEST_PAUSE));
        }
        self.have_ended()
    }

    fn have_ended(&self) -> bool {
        pending::count(self.end, self.own + 1, |_| true) <= self.own
    }

    fn left(&self) -> usize {
        pending::count(self.end, usize::MAX, |_| true).saturating_sub(self.own)
    }

    /// SYCL promises that the commands of a destroyed queue run, unless they follow our own.
    fn must_end(&self) -> bool {
        self.own == 0 && pending::count(self.end, 1, Listener::is_queue_released) > 0
    }
}

fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn this_thread() -> i32 {
    // SAFETY: it has no conditions.
    unsafe { libc::gettid() }
}
