//! Survives `fork`, which copies the runtime's state but none of its threads.
//!
//! Each fork starts a new generation in the child. The child makes a pool of its own, and takes
//! unfinished events of earlier generations as failed, since no thread is left to finish them.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{MutexGuard, Once};

use crate::{lock, memory, pages};

static GENERATION: AtomicU32 = AtomicU32::new(0);

type Guards = (MutexGuard<'static, memory::Registry>, MutexGuard<'static, pages::Spares>);

thread_local! {
    /// The process-wide locks, held across a fork so that no vanished thread owns them after it.
    static HELD: RefCell<Option<Guards>> = const { RefCell::new(None) };
}

/// How many forks lie between the first process and this one.
pub(crate) fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Starts counting forks. Called before the first thread is started.
pub(crate) fn watch() {
    extern "C" fn before() {
        let _ = HELD
            .try_with(|held| held.replace(Some((lock(&memory::REGISTRY), lock(&pages::SPARES)))));
    }
    extern "C" fn in_parent() {
        let _ = HELD.try_with(RefCell::take);
    }
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
        in_parent();
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: the handlers do not unwind, and the C library drops them if this code is unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    });
}
