//! Queues: a line of the runtime's commands, and the listener for their failures.

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use lockstep_runtime::{Event, Failure, Mode, Status as Progress, Watcher, wait};
use smallvec::SmallVec;

use crate::error::{Report, Result, Status, or_default, status};
use crate::failures::{Handler, Listener, Recipient};
use crate::foreign::ForeignQueue;
use crate::fork::{ProcessLock, Section};
use crate::graph::{self, Graph, Misuse};
use crate::header;
use crate::kept::Kept;
use crate::{device, exit};

/// A `lockstep_queue`.
pub struct Queue {
    pub(crate) line: lockstep_runtime::Queue,
    pub(crate) listener: Arc<Listener>,
    /// The graph that takes its commands, if that is alive.
    pub(crate) recording: Arc<ProcessLock<Weak<Graph>>>,
}

impl Queue {
    fn new(device: u32, flags: u32, recipient: Recipient) -> Result<Self> {
        let mode = Mode {
            out_of_order: flags & header::LOCKSTEP_IN_ORDER == 0,
            profiled: flags & header::LOCKSTEP_PROFILED != 0,
        };
        let listener = Listener::new(recipient);
        let watcher = Some(watcher_for(&listener));
        let line = lockstep_runtime::Queue::new(device::numbered(device)?, mode, watcher);
        exit::AFTER_QUEUES.set();
        Ok(Self { line, listener, recording: Arc::new(ProcessLock::new(Weak::new())) })
    }

    /// The runtime's queue.
    pub fn line(&self) -> &lockstep_runtime::Queue {
        &self.line
    }

    /// Its other face, which `make` gives if it has none yet.
    pub fn foreign(&self, make: impl FnOnce() -> Box<dyn ForeignQueue>) -> &dyn ForeignQueue {
        &**self.listener.foreign.get_or_init(make)
    }

    /// Sends its commands into the line of another interface's queue.
    pub fn adopt(&mut self, line: &lockstep_runtime::Queue, foreign: Box<dyn ForeignQueue>) {
        self.line = line.share(Some(watcher_for(&self.listener)));
        self.foreign(|| foreign);
    }

    fn unfinished(&self) -> SmallVec<[Event; 2]> {
        let _section = Section::enter();
        self.line.unfinished()
    }
}

fn watcher_for(listener: &Arc<Listener>) -> Watcher {
    let told = Arc::clone(listener);
    Arc::new(move |failure| match failure {
        // The message is printed, and the process ends as it does for the host's `assert`.
        Failure::Assertion => std::process::abort(),
        Failure::Forked => told.tell_of_fork(),
        _ => told.tell(failure),
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_create(
    device: u32,
    flags: u32,
    report: extern "C" fn(*mut c_void, &Report),
    data: Kept,
    queue: &mut Option<Box<Queue>>,
) -> Status {
    status(|| {
        *queue = Some(Box::new(Queue::new(device, flags, Recipient::Callback { report, data })?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_create_with_handler(
    device: u32,
    flags: u32,
    handler: Handler,
    queue: &mut Option<Box<Queue>>,
) -> Status {
    status(|| {
        *queue = Some(Box::new(Queue::new(device, flags, Recipient::Handler(handler))?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_release(queue: Option<Box<Queue>>) {
    or_default(|| {
        let Some(queue) = queue else { return };
        if !queue.unfinished().is_empty() {
            exit::AFTER_RELEASE.set();
        }
        queue.listener.release_queue();
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_wait(queue: &Queue) -> Status {
    status(|| {
        if graph::recorded_by(queue).is_some() {
            return Err(Misuse::WaitForRecorder.into());
        }
        queue.listener.tell_of_fork();
        wait(&queue.unfinished());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_queue_is_empty(queue: &Queue) -> u32 {
    or_default(|| {
        queue.listener.tell_of_fork();
        let has_ended = |event: &Event| matches!(event.reveal(), Progress::Ended(_));
        queue.unfinished().iter().all(has_ended).into()
    })
}
