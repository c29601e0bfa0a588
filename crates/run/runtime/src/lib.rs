//! Devices, memory, built programs, the command graph and the threads that run it.
//!
//! This crate is internal: it is not a public API. It knows nothing of OpenCL, so that every
//! interface to Lockstep shares one scheduler and one address space.
//!
//! A [`Command`] goes to a [`Queue`]. If it is ready and short, it runs there and then, on the
//! caller. Otherwise it becomes an [`Event`], a node of the command graph, and goes to the thread
//! pool once the nodes before it have ended. A thread that [`wait`]s for events helps to run them.
//! The cards' commands are nodes of the same graph.

mod affinity;
mod backend;
mod callbacks;
mod card;
mod check;
mod command;
mod compiler_thread;
mod control_group;
mod dealer;
mod device;
mod event;
mod failure;
mod fork;
mod guest;
mod host_threads;
mod job;
mod launch;
mod memory;
mod nodes;
mod pages;
mod pool;
mod program;
mod queue;
mod relief;
mod scratch;
mod services;
mod stepping;
mod transfer;

// The atomics of the parts that have no lock. Tests compile those parts with others.
use std::sync::atomic as words;

use std::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backend::{CardLaunch, Limits, ReductionCut};
pub use callbacks::call_back;
pub use card::{Intent, Mirror, NoCard, Use};
pub use check::{is_checking, unwatched};
pub use command::{Command, Keep};
pub use device::{Device, DeviceKind, Hardware, MAX_DEVICES, now};
pub use event::{Event, Status, Times, wait};
pub use failure::{Failure, Watcher, failure_count};
pub use fork::{ForkSafe, compiling, hold_across_forks};
pub use guest::{NoRoomToCompile, building, shielded};
pub use host_threads::is_host_thread;
pub use launch::{Arguments, Launch, LaunchGrid};
pub use lockstep_codegen::is_observed;
pub use memory::{ALIGNMENT, Allocation, MemoryKind, OutOfMemory, allocation_holding, cards_reach};
pub use program::{CompileError, Kernel, Program};
pub use queue::{Mode, Order, Queue, Submission};
pub use transfer::{Fill, Strided, Transfer};

/// Locks a mutex, poisoned or not: one failed call must not fail every later one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    if fork::generation() > 0 {
        return fork::lock_in_child(mutex);
    }
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a caught panic said.
pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = || panic.downcast_ref::<String>().map(String::as_str);
    panic.downcast_ref::<&str>().copied().or_else(formatted).unwrap_or("no message")
}
