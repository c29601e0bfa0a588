//! Events as C sees them: counted references to nodes of the command graph.

use std::ffi::c_void;
use std::mem::ManuallyDrop;

use lockstep_runtime::{Event, Failure, Status as Progress, wait};
use smallvec::SmallVec;

use crate::error::{Error, Status, or_default, status};
use crate::failures;
use crate::graph::{self, Misuse};
use crate::header;

pub type Events = SmallVec<[Event; 4]>;

/// A `lockstep_event *`: null, or one reference to an event, which the caller owns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(*const ());

impl Handle {
    /// Gives the reference to C.
    pub fn new(event: Event) -> Self {
        Self(event.into_raw())
    }

    pub(crate) fn address(self) -> usize {
        self.0 as usize
    }

    /// The event, with the reference left to the caller.
    pub fn lend(self) -> Option<ManuallyDrop<Event>> {
        // SAFETY: handles come from `new`, and C passes only those that it has not released.
        (!self.0.is_null()).then(|| ManuallyDrop::new(unsafe { Event::from_raw(self.0) }))
    }

    /// The event, with the caller's reference.
    pub fn take(self) -> Option<Event> {
        self.lend().map(ManuallyDrop::into_inner)
    }
}

/// Whether it was pending when the process forked, and this is the child.
pub fn is_left_behind(event: &Event) -> bool {
    event.status() == Progress::Ended(Err(Failure::Forked))
}

/// Whether it has ended, and its queue has been told of any failure.
pub fn is_settled(event: &Event) -> bool {
    event.has_ended() && !is_left_behind(event)
}

/// Waits for events whose results the program is about to use.
pub fn wait_for(events: &[Event]) {
    if events.iter().any(is_left_behind) {
        failures::tell_of_fork();
    }
    wait(events);
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_event_retain(event: Handle) {
    std::mem::forget(event.lend().as_deref().cloned());
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_event_release(event: Handle) {
    or_default(|| drop(event.take()));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_event_status(event: Handle) -> u32 {
    match event.lend().map(|event| event.reveal()) {
        Some(Progress::Pending) => header::LOCKSTEP_SUBMITTED,
        Some(Progress::Running) => header::LOCKSTEP_RUNNING,
        Some(Progress::Ended(Err(Failure::Forked))) => {
            or_default(failures::tell_of_fork);
            header::LOCKSTEP_COMPLETE
        }
        Some(Progress::Ended(_)) | None => header::LOCKSTEP_COMPLETE,
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_event_wait(event: Handle) -> Status {
    status(|| {
        if event.lend().is_some_and(|event| graph::node_of(&event).is_some()) {
            return Err(Misuse::WaitForNode.into());
        }
        if let Some(event) = event.lend().filter(|event| !is_settled(event)) {
            wait_for(std::slice::from_ref(&event));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_event_time(event: Handle, stage: u32, time: &mut u64) -> Status {
    status(|| {
        let event = event.lend().ok_or(Error::NotProfiled)?;
        *time = event.queued().ok_or(Error::NotProfiled)?;
        if stage != header::LOCKSTEP_SUBMITTED {
            wait(std::slice::from_ref(&event));
            if let Progress::Ended(outcome) = event.status() {
                outcome?;
            }
            let times = event.times().ok_or(Error::NotProfiled)?;
            *time = if stage == header::LOCKSTEP_RUNNING { times.started } else { times.ended };
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_event_waits(
    event: Handle,
    visit: extern "C" fn(*mut c_void, Handle),
    data: *mut c_void,
) {
    or_default(|| {
        for earlier in event.lend().iter().flat_map(|event| event.waits()) {
            let lent = Handle::new(earlier);
            visit(data, lent);
            lent.take();
        }
    });
}
