//! Submits a command group: its operations become a chain of the runtime's commands.
//!
//! Whatever can fail or take long, such as compiling, is done before any lock is taken.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_runtime::{Command, Device, Event, Keep, Order, Submission};
use smallvec::SmallVec;

use crate::buffer::{Access, Events, Turn};
use crate::error::{Error, Result, Status, status};
use crate::event::Handle;
use crate::kept::Kept;
use crate::kernel::{Bound, Request};
use crate::places::Places;
use crate::queue::Queue;
use crate::region::{Region, Steps};
use crate::slice;

// The values of `lockstep_operation_kind`.
const LAUNCH: u32 = 0;
const COPY: u32 = 1;
const FILL: u32 = 2;
const CALL: u32 = 3;
const HINT: u32 = 4;

// The values of `lockstep_hint_kind`.
const PREFETCH: u32 = 0;
const UPDATE_HOST: u32 = 2;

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

/// A `lockstep_hint`, after its header.
#[repr(C)]
struct Hint {
    what: u32,
    advice: i32,
    address: usize,
    size: usize,
}

enum Operation<'a> {
    Hint(&'a Hint),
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
        (
            read(group.operations, queue.line.device())?,
            slice(group.events, group.event_count),
            accesses,
        )
    };
    let is_for_host = |operation: &Operation| {
        matches!(operation, Operation::Call(_) | Operation::Hint(Hint { what: UPDATE_HOST, .. }))
    };
    let device =
        if operations.iter().any(is_for_host) { Device::cpu() } else { queue.line.device() };
    let mut steps = Steps::default();
    let places = Places::new(accesses, device)?;
    // SAFETY: by the caller.
    unsafe { plan(queue.line.device(), &operations, &places, &mut steps) }?;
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
    let mut enqueue = |command, needs: &[Event], uses: &[_], before_later| {
        let order = Order { after_earlier, before_later };
        let event = queue.line.submit(
            command,
            Submission { needs, uses, order, wants_event: true },
            &mut keep,
        );
        event.ok_or_else(|| Error::Internal("a command has no event".into()))
    };

    let mut turn = Turn::take(accesses);
    turn.add_conflicts(&mut needs);
    // Until the turn was taken, another thread could give a buffer its mirror.
    let (mut first, mut uses) = (None, Places::new(accesses, device)?.uses);
    for command in commands.drain(..) {
        let event = enqueue(command, &needs, &std::mem::take(&mut uses), false)?;
        first.get_or_insert_with(|| event.clone());
        needs = Events::from_elem(event, 1);
    }
    let event = enqueue(last, &needs, &uses, before_later)?;
    if let Some(first) = first {
        event.time_from(first);
    }
    turn.record(&event);
    Ok(event)
}

/// # Safety
/// `header` is null, or starts a list of operations that lives for `'a`.
unsafe fn read<'a>(
    mut header: *const Header,
    device: Device,
) -> Result<SmallVec<[Operation<'a>; 1]>> {
    let mut operations = SmallVec::new();
    // SAFETY: by the caller.
    while let Some(&Header { kind, next }) = unsafe { header.as_ref() } {
        // SAFETY: the kind gives the type of what follows the header.
        operations.extend(unsafe {
            let rest = header.add(1);
            match kind {
                LAUNCH => (*rest.cast::<Request>()).bind(device)?.map(Operation::Launch),
                COPY => Some(Operation::Copy(&*rest.cast())),
                FILL => {
                    let Fill { to, pattern, pattern_size } = &*rest.cast();
                    Some(Operation::Fill(to, slice(*pattern, *pattern_size)))
                }
                CALL => Some(Operation::Call(*rest.cast())),
                HINT => Some(Operation::Hint(&*rest.cast())),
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
    device: Device,
    operations: &'a [Operation],
    places: &Places,
    steps: &mut Steps<'a>,
) -> Result {
    for operation in operations {
        match operation {
            Operation::Launch(Bound { kernel, arguments, shape, .. }) => {
                let (arguments, sizes) = (places.arguments(arguments), |at| places.size_at(at));
                // SAFETY: by the caller.
                steps
                    .commands
                    .push(unsafe { Command::launch(device, kernel, arguments, shape, sizes) }?);
            }
            Operation::Copy([from, to]) => {
                // SAFETY: by the caller.
                unsafe { steps.copy(&places.region(from), &places.region(to)) }?
            }
            // SAFETY: by the caller.
            Operation::Fill(to, pattern) => unsafe { steps.fill(&places.region(to), pattern) }?,
            &Operation::Call(Call { function, data }) => {
                steps.commands.push(Command::host(move || function(data as *mut c_void)));
            }
            Operation::Hint(Hint { what: PREFETCH, address, size, .. }) => {
                device.prefetch(*address..address.saturating_add(*size));
            }
            Operation::Hint(_) => {}
        }
    }
    Ok(())
}
