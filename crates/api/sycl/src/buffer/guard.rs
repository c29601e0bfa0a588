//! The program's mutex for a buffer, which is locked while any command uses the buffer.
//!
//! A command starts and ends on different threads, and only the thread that locked a mutex may
//! unlock it. So a thread of its own holds it, from the first command's start to the last one's end.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread::JoinHandle;

use lockstep_runtime::lock;

use crate::fork::ProcessLock;
use crate::mirrors::mirrors;

/// By the address of their mutex, which several buffers may share.
static GUARDS: ProcessLock<BTreeMap<usize, Weak<Guard>>> = ProcessLock::new(BTreeMap::new());

/// A `lockstep_mutex`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct UserMutex {
    address: usize,
    lock: extern "C" fn(usize),
    unlock: extern "C" fn(usize),
}
mirrors!(UserMutex: lockstep_mutex { address, lock, unlock });

pub struct Guard {
    mutex: UserMutex,
    locked: Mutex<Weak<Locked>>,
}

/// The mutex stays locked while this lives.
pub struct Locked {
    mutex: UserMutex,
    /// The thread, and the sender whose drop lets it unlock.
    keeper: Option<(JoinHandle<()>, mpsc::Sender<()>)>,
}

impl Guard {
    pub fn of(mutex: UserMutex) -> Arc<Self> {
        GUARDS.with(|guards| {
            let known = guards.entry(mutex.address).or_default();
            known.upgrade().unwrap_or_else(|| {
                let guard = Arc::new(Self { mutex, locked: Mutex::default() });
                *known = Arc::downgrade(&guard);
                guard
            })
        })
    }

    /// Blocks while the program holds the mutex.
    pub fn lock(&self) -> Arc<Locked> {
        let mut shared = lock(&self.locked);
        shared.upgrade().unwrap_or_else(|| {
            let locked = Arc::new(Locked::new(self.mutex));
            *shared = Arc::downgrade(&locked);
            locked
        })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let address = self.mutex.address;
        GUARDS.with(|guards| {
            if guards.get(&address).is_some_and(|known| known.strong_count() == 0) {
                guards.remove(&address);
            }
        });
    }
}

impl Locked {
    fn new(mutex: UserMutex) -> Self {
        let (tell_locked, await_locked) = mpsc::channel::<()>();
        let (release, await_release) = mpsc::channel::<()>();
        let keep = move || {
            (mutex.lock)(mutex.address);
            drop(tell_locked);
            let _ = await_release.recv();
            (mutex.unlock)(mutex.address);
        };
        let keeper = std::thread::Builder::new().name("lockstep-mutex".into()).spawn(keep).ok();
        match keeper {
            Some(_) => _ = await_locked.recv(),
            // With no thread to be had, rely on the C library, which lets any thread unlock.
            None => (mutex.lock)(mutex.address),
        }
        Self { mutex, keeper: keeper.map(|thread| (thread, release)) }
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        match self.keeper.take() {
            Some((thread, release)) => {
                drop(release);
                let _ = thread.join();
            }
            None => (self.mutex.unlock)(self.mutex.address),
        }
    }
}
