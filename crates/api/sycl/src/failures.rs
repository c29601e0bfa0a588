//! The failures of commands, on their way to the asynchronous handler of their queue.
//!
//! A failure waits here until the program asks for it, or until its queue, its context or the
//! process ends. A handler may throw, so the program takes failures and calls the handler itself.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use lockstep_runtime::Failure;

use crate::error::{Error, Report, Status, or_default, print_error};
use crate::foreign::{self, ForeignQueue};
use crate::fork::ProcessLock;
use crate::kept::Kept;
use crate::mirrors::mirrors;
use crate::process::next_serial;
use crate::queue::Queue;

/// By the serial numbers of their listeners.
static UNDELIVERED: ProcessLock<BTreeMap<u64, Undelivered>> = ProcessLock::new(BTreeMap::new());
/// In a forked child, the queues that had unfinished commands and have not been told so.
static LEFT_BEHIND: ProcessLock<BTreeMap<u64, Arc<Listener>>> = ProcessLock::new(BTreeMap::new());
/// Spares every wait in other processes a look at that list.
static IS_CHILD: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The listener of the host task that this thread is running.
    static CALLER: RefCell<Option<Arc<Listener>>> = const { RefCell::new(None) };
}

/// Who hears of one queue's failures. It lives as long as the queue, its commands or its failures.
pub struct Listener {
    pub serial: u64,
    recipient: Recipient,
    is_queue_released: AtomicBool,
    /// The queue as another interface has it. A host task may use that after the queue's end.
    pub foreign: OnceLock<Box<dyn ForeignQueue>>,
}

pub enum Recipient {
    /// Keeps the failures itself, and may never look at them.
    Callback {
        report: extern "C" fn(*mut c_void, &Report),
        data: Kept,
    },
    Handler(Handler),
}

/// A `lockstep_handler`.
#[repr(C)]
pub struct Handler {
    function: Kept,
    deliver: extern "C" fn(Box<Batch>),
    context: u64,
    is_default: u32,
}
mirrors!(Handler: lockstep_handler { function, deliver, context, is_default });

/// A `lockstep_failure`.
#[repr(C)]
struct Failed {
    error: Status,
    thrown: Kept,
}
mirrors!(Failed: lockstep_failure { error, thrown });

struct Undelivered {
    listener: Arc<Listener>,
    failures: Vec<Failed>,
    /// All of them happened before a fork, and so the parent answers for them as it exits.
    are_inherited: bool,
}

/// A `lockstep_failures`, and then what it points to.
#[repr(C)]
pub struct Batch {
    function: *mut c_void,
    first: *const Failed,
    count: u64,
    taken: Undelivered,
}
mirrors!(Batch: lockstep_failures { function, first, count });

impl Listener {
    pub fn new(recipient: Recipient) -> Arc<Self> {
        let is_queue_released = AtomicBool::new(false);
        Arc::new(Self {
            serial: next_serial(),
            recipient,
            is_queue_released,
            foreign: OnceLock::new(),
        })
    }

    pub fn tell(self: &Arc<Self>, failure: Failure) {
        self.report(Error::Failed(failure));
    }

    fn report(self: &Arc<Self>, error: Error) {
        if !matches!(error, Error::Failed(Failure::Dependency)) {
            self.print_unless_handled(&error);
        }
        let report = Report::from(error);
        match &self.recipient {
            Recipient::Callback { report: callback, data } => callback(data.data(), &report),
            Recipient::Handler(_) => {
                self.keep(Failed { error: Some(Box::new(report)), thrown: Kept::NOTHING });
            }
        }
    }

    /// Runs a host task, whose exception is then this listener's.
    pub fn listen_to(self: Arc<Self>, task: impl FnOnce()) {
        let outer = CALLER.replace(Some(Arc::clone(&self)));
        task();
        CALLER.replace(outer);
        if let Some(Err(error)) = self.foreign.get().map(|queue| queue.end_task()) {
            self.report(error);
        }
    }

    /// The serial number of its queue's context.
    pub fn context(&self) -> Option<u64> {
        self.handler().map(|handler| handler.context)
    }

    /// Tells of the commands that a fork left behind in this queue, if it did.
    pub fn tell_of_fork(self: &Arc<Self>) {
        if IS_CHILD.load(Relaxed)
            && LEFT_BEHIND.with(|queues| queues.remove(&self.serial)).is_some()
        {
            self.tell(Failure::Forked);
        }
    }

    pub fn is_queue_released(&self) -> bool {
        self.is_queue_released.load(Relaxed)
    }

    /// Delivers what the queue leaves.
    pub fn release_queue(&self) {
        self.is_queue_released.store(true, Relaxed);
        self.foreign.get().into_iter().for_each(|queue| queue.release());
        self.take().into_iter().for_each(Undelivered::deliver);
    }

    fn handler(&self) -> Option<&Handler> {
        match &self.recipient {
            Recipient::Handler(handler) => Some(handler),
            Recipient::Callback { .. } => None,
        }
    }

    /// The program may go on with wrong data, and end in a way that runs no handler.
    fn print_unless_handled(&self, cause: &dyn std::fmt::Display) {
        if self.handler().is_none_or(|handler| handler.is_default != 0) {
            print_error(format_args!("a command failed: {cause}"));
        }
    }

    fn keep(self: &Arc<Self>, failed: Failed) {
        let listener = Arc::clone(self);
        let none = Undelivered { listener, failures: Vec::new(), are_inherited: false };
        UNDELIVERED.with(|all| {
            let own = all.entry(self.serial).or_insert(none);
            own.failures.push(failed);
            own.are_inherited = false;
        });
    }

    fn take(&self) -> Option<Undelivered> {
        UNDELIVERED.with(|all| all.remove(&self.serial))
    }
}

impl Undelivered {
    fn deliver(self) {
        if let Some(deliver) = self.listener.handler().map(|handler| handler.deliver) {
            deliver(self.into_batch());
        }
    }

    fn into_batch(self) -> Box<Batch> {
        let handler = self.listener.handler();
        let function = handler.map_or(std::ptr::null_mut(), |handler| handler.function.data());
        let (first, count) = (self.failures.as_ptr(), self.failures.len() as u64);
        Box::new(Batch { function, first, count, taken: self })
    }
}

fn take_first(is_wanted: impl Fn(&Undelivered) -> bool) -> Option<Undelivered> {
    UNDELIVERED.with(|all| {
        let (&serial, _) = all.iter().find(|(_, failures)| is_wanted(failures))?;
        all.remove(&serial)
    })
}

/// Whether this thread runs a host task of the queue that another interface knows by this handle.
pub fn is_in_task_of(handle: usize) -> bool {
    let foreign = |listener: &Arc<Listener>| Some(listener.foreign.get()?.address());
    CALLER.with_borrow(|listener| listener.as_ref().and_then(foreign) == Some(handle))
}

/// Delivers this process's own failures to the listeners that are chosen.
pub fn deliver(is_chosen: impl Fn(&Listener) -> bool) {
    while let Some(taken) = take_first(|next| !next.are_inherited && is_chosen(&next.listener)) {
        taken.deliver();
    }
}

/// Starts a forked child, in which the commands of these queues will never run. That is a failure
/// only once the child needs one of them.
pub fn inherit(queues: Vec<Arc<Listener>>) {
    IS_CHILD.store(true, Relaxed);
    UNDELIVERED.with(|all| all.values_mut().for_each(|failures| failures.are_inherited = true));
    LEFT_BEHIND.with(|all| all.extend(queues.into_iter().map(|queue| (queue.serial, queue))));
}

/// Tells every queue that a fork left commands behind in. An event does not know its own.
pub fn tell_of_fork() {
    for listener in LEFT_BEHIND.with(std::mem::take).into_values() {
        listener.tell(Failure::Forked);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_call_fail(message: *const c_char, thrown: Kept) {
    or_default(|| {
        let Some(listener) = CALLER.with_borrow(Option::clone) else { return };
        // SAFETY: the interface asks for a string.
        listener.print_unless_handled(&unsafe { CStr::from_ptr(message) }.to_string_lossy());
        listener.keep(Failed { error: None, thrown });
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_failures_take(queue: Option<&Queue>) -> Option<Box<Batch>> {
    let take = || match queue {
        Some(queue) => queue.listener.take(),
        None => take_first(|_| true),
    };
    or_default(|| take().map(Undelivered::into_batch))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_failures_free(batch: Option<Box<Batch>>) {
    or_default(|| drop(batch));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_context_release(context: u64) {
    or_default(|| {
        deliver(|listener| listener.context() == Some(context));
        foreign::release_context(context);
    });
}
