//! Makes threads overlap in a launch that takes less time than it takes to start one.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long a thread waits for a second one, which on a busy machine may not come.
const PATIENCE: Duration = Duration::from_millis(2);

/// Does `work` on so many threads, of which this is one. The work is given a function that returns
/// as a second thread calls it too.
pub fn together<T: Send>(threads: usize, work: impl Fn(&dyn Fn()) -> T + Sync) -> Vec<T> {
    let (started, arrived) = (Barrier::new(threads), AtomicUsize::new(0));
    let wait_for_company = || {
        started.wait();
        arrived.fetch_add(1, Relaxed);
        let start = Instant::now();
        while arrived.load(Relaxed) < threads.min(2) && start.elapsed() < PATIENCE {
            std::hint::spin_loop();
        }
    };
    // SAFETY: the call has no requirements.
    let own_core = unsafe { libc::sched_getcpu() };
    let help = || {
        leave_core(own_core);
        work(&wait_for_company)
    };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(help)).collect();
        let own = work(&wait_for_company);
        let others = helpers.into_iter().map(|helper| helper.join().expect("a thread panicked"));
        others.chain([own]).collect()
    })
}

/// Keeps this thread off a core. The system refuses that if there is no other.
fn leave_core(core: i32) {
    let size = size_of::<libc::cpu_set_t>();
    let Some(core) = usize::try_from(core).ok().filter(|&core| core < 8 * size) else { return };
    // SAFETY: the set is plain bits, has the stated size, and has a bit for the core.
    unsafe {
        let mut cores = std::mem::zeroed();
        if libc::sched_getaffinity(0, size, &mut cores) == 0 {
            libc::CPU_CLR(core, &mut cores);
            libc::sched_setaffinity(0, size, &cores);
        }
    }
}
