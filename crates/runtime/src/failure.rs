//! Why a command did not complete, and who hears of it.

use std::sync::Arc;

/// Why a command did not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// An event in its wait list failed.
    #[error("an event that the command waited for failed")]
    Dependency,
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
    /// A kernel made the GPU fault, or its driver refused.
    #[error("the GPU failed: {0}")]
    Gpu(#[from] lockstep_cuda::Error),
    /// A fault in Lockstep.
    #[error("the runtime failed while it ran the command")]
    Internal,
}

/// Told of a command's failure as it happens, on the thread that it happens on.
pub type Watcher = Arc<dyn Fn(Failure) + Send + Sync>;

impl Failure {
    pub(crate) fn told_to(self, watcher: Option<&Watcher>) -> Self {
        watcher.inspect(|watcher| watcher(self));
        self
    }
}
