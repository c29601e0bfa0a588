//! Survives `fork`, which copies the runtime's state but none of its threads.
//!
//! A fork waits until no thread is in the compiler or holds a process-wide lock, and starts a new
//! generation in the child. The child makes a pool of its own, and takes unfinished events of
//! earlier generations as failed, since no thread is left to finish them.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock, TryLockError};
use std::time::{Duration, Instant};

use crate::{lock, memory, pages, shielded};

/// Outside the compiler, no live thread holds a lock for nearly this long.
const PATIENCE: Duration = Duration::from_secs(5);

static GENERATION: AtomicU32 = AtomicU32::new(0);
/// Shared by the threads that are in the compiler.
static COMPILER: RwLock<()> = RwLock::new(());
/// Shared by the threads that are within a [`ForkSafe`].
static FORK_SAFE: RwLock<()> = RwLock::new(());
static INTERFACE_LOCKS: Mutex<Vec<TakeLocks>> = Mutex::new(Vec::new());

type TakeLocks = fn() -> Box<dyn Any>;

thread_local! {
    /// The locks that are held across a fork, so that no vanished thread owns them after it.
    static HELD: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
    static IS_COMPILING: Cell<bool> = const { Cell::new(false) };
}

/// How many forks lie between the first process and this one.
pub(crate) fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// Runs a step of the compiler, [`shielded`], and keeps other threads from forking meanwhile.
pub fn compiling<R>(step: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_COMPILING.set(self.0);
        }
    }
    watch();
    let outer = Restore(IS_COMPILING.replace(true));
    let _shared = (!outer.0).then(|| COMPILER.read());
    shielded(step)
}

/// Adds a function that takes an interface's process-wide locks and returns their guards.
pub fn hold_across_forks(take: TakeLocks) {
    watch();
    let mut interfaces = lock(&INTERFACE_LOCKS);
    if !interfaces.iter().any(|&known| std::ptr::fn_addr_eq(known, take)) {
        interfaces.push(take);
    }
}

/// A mutex that no fork leaves locked, for an object that a child is likely to go on using.
#[derive(Default)]
pub struct ForkSafe<T>(Mutex<T>);

impl<T> ForkSafe<T> {
    /// Works on the value. `work` must not block, compile, or enter another of these.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _no_fork = FORK_SAFE.read().unwrap_or_else(PoisonError::into_inner);
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Locks a mutex in a child, where its holder may be a thread that the fork left behind.
///
/// # Panics
///
/// If so. The interfaces turn that into an error.
#[cold]
pub(crate) fn lock_in_child<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let (mut since, mut pause) = (None, Duration::ZERO);
    loop {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => {}
        }
        if !IS_COMPILING.get() && COMPILER.try_write().is_err() {
            since = None;
        }
        let waited = since.get_or_insert_with(Instant::now).elapsed();
        assert!(waited < PATIENCE, "another thread was using this object when the process forked");
        std::thread::sleep(pause);
        pause = (pause + Duration::from_micros(1)).min(Duration::from_millis(1));
    }
}

/// Starts counting forks. Called before the first thread is started.
pub(crate) fn watch() {
    extern "C" fn before() {
        // The compiler itself forks only to start Clang.
        if IS_COMPILING.get() {
            return;
        }
        let compiler = COMPILER.write().unwrap_or_else(PoisonError::into_inner);
        let fork_safe = FORK_SAFE.write().unwrap_or_else(PoisonError::into_inner);
        let interfaces = lock(&INTERFACE_LOCKS);
        let guards = (
            compiler,
            fork_safe,
            interfaces.iter().map(|take| take()).collect::<Vec<_>>(),
            interfaces,
            lockstep_llvm::jit::hold(),
            lock(&memory::REGISTRY),
            lock(&pages::SPARES),
        );
        let _ = HELD.try_with(|held| held.replace(Some(Box::new(guards))));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "when the process forked")]
    fn a_lock_that_nobody_will_release_is_given_up() {
        let mutex = Mutex::new(());
        std::mem::forget(mutex.lock());
        drop(lock_in_child(&mutex));
    }
}
