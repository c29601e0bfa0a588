//! Submits a command group: its operations become a chain of the runtime's commands.
//!
//! Whatever can fail or take long, such as compiling, is done before any lock is taken.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_runtime::{Command, Event, Keep, Launch, Order, Submission};
use smallvec::SmallVec;

use crate::buffer::{Access, Events, Turn};
use crate::error::{Error, Result, Status, status};
use crate::event::Handle;
use crate::kept::Kept;
use crate::kernel::{Bound, Request};
use crate::queue::Queue;
use crate::region::{Region, Steps};
use crate::slice;

// The values of `lockstep_operation_kind`.
const LAUNCH: u32 = 0;
const COPY: u32 = 1;
const FILL: u32 = 2;
const CALL: u32 = 3;
const HINT: u32 = 4;

// The values of `lockstep_order_bits`.
const AFTER_EARLIER: u32 = 1;
const BEFORE_LATER: u32 = 2;

/// A `lockstep_command`.
#[repr(C)]
struct Group<'a> {
    operations: *const Header,
    events: *const Handle,
    event_count: u64,
    accesses: *const Access<'a>,
    access_count: u64,
    order: u32,
    kept: Kept,
}

/// A `lockstep_operation`.
#[repr(C)]
struct Header {
    kind: u32,
    next: *const Header,
}

/// A `lockstep_fill`, after its header.
#[repr(C)]
struct Fill {
    to: Region,
    pattern: *const u8,
    pattern_size: u64,
}

/// A `lockstep_call`, after its header.
#[derive(Clone, Copy)]
#[repr(C)]
struct Call {
    function: extern "C" fn(*mut c_void),
    data: usize,
}

enum Operation<'a> {
    Launch(Bound),
    Copy(&'a [Region; 2]),
    Fill(&'a Region, &'a [u8]),
    Call(Call),
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_submit(
    queue: &Queue,
    group: *const Group,
    event: &mut Handle,
) -> Status {
    status(|| {
        // SAFETY: the caller gives up `kept`, and the interface states the rest.
        *event = Handle::new(unsafe { submit(queue, group.read()) }?);
        Ok(())
    })
}

/// # Safety
/// The group is as the interface says, and what its operations reach outlives them.
unsafe fn submit(queue: &Queue, group: Group) -> Result<Event> {
    // SAFETY: by the caller.
    let (operations, events, accesses) = unsafe {
        let accesses = slice(group.accesses, group.access_count);
        (read(group.operations)?, slice(group.events, group.event_count), accesses)
    };
    let mut steps = Steps::default();
    // SAFETY: by the caller.
    unsafe { plan(queue, &operations, accesses, &mut steps) }?;
    let Steps { commands, staging } = &mut steps;

    let unfinished = events.iter().filter_map(|event| event.lend()).filter(|e| !e.has_ended());
    let mut needs: Events = unfinished.map(|event| Event::clone(&event)).collect();
    let after_earlier = group.order & AFTER_EARLIER != 0;
    let before_later = group.order & BEFORE_LATER != 0;
    let last = commands.pop().unwrap_or(Command::Marker);

    // If the command ends within this call, `shared` keeps the user's code from being run under
    // the locks.
    let (mut owned, mut shared) = (Some((group.kept, std::mem::take(staging))), None);
    let mut keep = || -> Keep {
        let owned = Arc::clone(shared.get_or_insert_with(|| Arc::new(owned.take())));
        let buffers: SmallVec<[_; 4]> = accesses.iter().map(|used| used.buffer.clone()).collect();
        let programs = operations.iter().filter_map(|operation| match operation {
            Operation::Launch(bound) => Some(Arc::clone(&bound.program)),
            _ => None,
        });
        Box::new((owned, buffers, programs.collect::<SmallVec<[_; 1]>>()))
    };
    let mut enqueue = |command, needs: &[Event], before_later| {
        let order = Order { after_earlier, before_later };
        let event =
            queue.line.submit(command, Submission { needs, order, wants_event: true }, &mut keep);
        event.ok_or_else(|| Error::Internal("a command has no event".into()))
    };

    let mut turn = Turn::take(accesses);
    turn.add_conflicts(&mut needs);
    let mut first = None;
    for command in commands.drain(..) {
        let event = enqueue(command, &needs, false)?;
        first.get_or_insert_with(|| event.clone());
        needs = Events::from_elem(event, 1);
    }
    let event = enqueue(last, &needs, before_later)?;
    if let Some(first) = first {
        event.time_from(first);
    }
    turn.record(&event);
    Ok(event)
}

/// # Safety
/// `header` is null, or starts a list of operations that lives for `'a`.
unsafe fn read<'a>(mut header: *const Header) -> Result<SmallVec<[Operation<'a>; 1]>> {
    let mut operations = SmallVec::new();
    // SAFETY: by the caller.
    while let Some(&Header { kind, next }) = unsafe { header.as_ref() } {
        // SAFETY: the kind gives the type of what follows the header.
        operations.extend(unsafe {
            let rest = header.add(1);
            match kind {
                LAUNCH => (*rest.cast::<Request>()).bind()?.map(Operation::Launch),
                COPY => Some(Operation::Copy(&*rest.cast())),
                FILL => {
                    let Fill { to, pattern, pattern_size } = &*rest.cast();
                    Some(Operation::Fill(to, slice(*pattern, *pattern_size)))
                }
                CALL => Some(Operation::Call(*rest.cast())),
                // The CPU's memory is always where it should be.
                HINT => None,
                _ => return Err(Error::UnknownOperation(kind)),
            }
        });
        header = next;
    }
    Ok(operations)
}

/// # Safety
/// What the operations reach outlives them.
unsafe fn plan<'a>(
    queue: &'a Queue,
    operations: &'a [Operation],
    accesses: &[Access],
    steps: &mut Steps<'a>,
) -> Result {
    let buffer_size = |address| {
        let buffers = accesses.iter().map(|access| access.buffer.addresses());
        buffers.filter(|buffer| buffer.start == address).map(ExactSizeIterator::len).max()
    };
    for operation in operations {
        match operation {
            Operation::Launch(Bound { kernel, arguments, shape, .. }) => {
                let device = queue.line.device();
                // SAFETY: by the caller.
                let launch = unsafe { Launch::new(device, kernel, arguments, shape, buffer_size) }?;
                steps.commands.push(Command::Launch(launch.watched_by(&queue.watcher)));
            }
            // SAFETY: by the caller.
            Operation::Copy([from, to]) => unsafe { steps.copy(from, to) }?,
            // SAFETY: by the caller.
            Operation::Fill(to, pattern) => unsafe { steps.fill(to, pattern) }?,
            &Operation::Call(Call { function, data }) => {
                steps.commands.push(Command::host(move || function(data as *mut c_void)));
            }
        }
    }
    Ok(())
}
