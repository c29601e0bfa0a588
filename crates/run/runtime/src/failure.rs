//! Why a command did not complete, and who hears of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static COUNT: AtomicU64 = AtomicU64::new(0);

/// Why a command did not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// An event in its wait list failed.
    #[error("an event that the command waited for failed")]
    Dependency,
    /// An event in its wait list was failed by the user, or was cancelled itself.
    #[error("the command was cancelled, because the program failed a user event before it")]
    Cancelled,
    /// The user failed the event, with this code.
    #[error("the event was failed with status {0}")]
    User(i32),
    /// A work-item's assertion failed.
    #[error("an assertion in the kernel failed")]
    Assertion,
    /// A work-item reached a trap, such as `__builtin_trap()`.
    #[error("the kernel reached a trap")]
    Trap,
    /// There was no memory to run it in.
    #[error("there was no memory to run the kernel in")]
    OutOfMemory,
    /// It was pending when the process forked, and this is the child.
    #[error("the command was left behind in the parent process")]
    Forked,
    /// A kernel made its card fault, or the card's driver refused.
    #[error("the GPU failed: {0}")]
    Card(&'static str),
    /// A fault in Lockstep.
    #[error("the runtime failed while it ran the command")]
    Internal,
}

/// Told of each command that fails, before its event ends. It hears of a failed assertion at once
/// as well, while the kernel still runs.
pub type Watcher = Arc<dyn Fn(Failure) + Send + Sync>;

/// How many failures watchers have been told of, counting one that is being told. It serves as a
/// clock that tells which came before an event's end.
pub fn failure_count() -> u64 {
    COUNT.load(Relaxed)
}

impl Failure {
    /// The failure of a command that needed one which failed in this way.
    pub(crate) fn inherited(self) -> Self {
        match self {
            Self::User(_) | Self::Cancelled => Self::Cancelled,
            _ => Self::Dependency,
        }
    }

    pub(crate) fn tell(self, watcher: Option<&Watcher>) {
        COUNT.fetch_add(1, Relaxed);
        watcher.inspect(|watcher| watcher(self));
    }
}
