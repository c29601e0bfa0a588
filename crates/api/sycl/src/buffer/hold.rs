//! Holds: the host's own uses of a buffer, which last as long as a host accessor.

use std::collections::BTreeMap;

use lockstep_runtime::Event;

use super::history::Turn;
use super::{Access, Buffer};
use crate::error::{Status, or_default, status};
use crate::event::{Handle, wait_for};
use crate::fork::ProcessLock;

/// With the threads that took them, by their handles.
static HOLDS: ProcessLock<BTreeMap<usize, (libc::pthread_t, Event)>> =
    ProcessLock::new(BTreeMap::new());

/// `exit` destroys no local object, so without this the commands behind one would never run.
pub fn end_holds_of_this_thread() {
    let own: Vec<Event> = HOLDS.with(|holds| {
        let own = holds.values().filter(|(holder, _)| *holder == this_thread());
        own.map(|(_, event)| event.clone()).collect()
    });
    own.iter().for_each(|event| _ = event.resolve(Ok(())));
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no conditions.
    unsafe { libc::pthread_self() }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_hold(buffer: &Buffer, bits: u32, hold: &mut Handle) -> Status {
    status(|| {
        let (access, event) = (Access { buffer, bits }, Event::user());
        access.prepare()?;
        let mut turn = Turn::take(std::slice::from_ref(&access), Some(this_thread()));
        let earlier = turn.conflicts();
        turn.record(&event);
        wait_for(&earlier);
        let fetched = buffer.store().site().fetch(buffer.bytes(), access.intent());
        fetched.inspect_err(|_| _ = event.resolve(Ok(())))?;
        *hold = Handle::new(event.clone());
        HOLDS.with(|holds| holds.insert(hold.address(), (this_thread(), event)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_hold_end(hold: Handle) {
    or_default(|| {
        HOLDS.with(|holds| holds.remove(&hold.address()));
        hold.take().map(|event| event.resolve(Ok(())))
    });
}
