//! Submits a command group: its operations become a chain of the runtime's commands.
//!
//! Whatever can fail or take long, such as compiling, is done before any lock is taken.

use std::sync::{Arc, OnceLock};

use lockstep_runtime::{Allocation, Command, Device, Event, Intent, Keep, Order, Submission, Use};
use smallvec::SmallVec;

use crate::buffer::{Access, Buffer, Guard, Locked, Turn};
use crate::error::{Error, Result, Status, status};
use crate::event::{Events, Handle, is_left_behind, is_settled};
use crate::foreign::Shared;
use crate::kept::Kept;
use crate::mirrors::mirrors;
use crate::operation::{self, Header, Operation, Operations};
use crate::pending::{Reach, Ticket};
use crate::places::Places;
use crate::queue::Queue;
use crate::rectangle::Steps;
use crate::{exit, failures, graph, header, slice};

/// A `lockstep_command`.
#[repr(C)]
pub struct Group<'a> {
    operations: *const Header,
    events: *const Handle,
    event_count: u64,
    accesses: *const Access<'a>,
    access_count: u64,
    order: u32,
    kept: Kept,
}
mirrors!(Group<'static>: lockstep_command {
    operations, events, event_count, accesses, access_count, order, kept
});

/// A command group that has been read and checked.
pub struct Contents<'a> {
    pub operations: Operations,
    pub events: &'a [Handle],
    pub accesses: &'a [Access<'a>],
    /// Of `lockstep_order_bits`.
    pub order: u32,
    pub kept: Kept,
}

/// A command group on its way into a queue.
pub struct Work<'a> {
    pub operations: &'a [Operation],
    pub accesses: &'a [Access<'a>],
    pub needs: Events,
    pub order: u32,
    pub kept: Held,
    /// Without this, a group that ends within its submission gets no event.
    pub wants_event: bool,
}

/// What a command keeps of the program's.
#[expect(dead_code, reason = "held to be released")]
pub enum Held {
    Own(Kept),
    /// With a graph, and with its other replays.
    Shared(Arc<Kept>),
}

/// The mutexes of a group's buffers, once its first command has locked them.
type Locks = Arc<OnceLock<Vec<Arc<Locked>>>>;

/// What the commands of a group own together. The fields are dropped in this order.
struct Owned {
    _locks: Option<Locks>,
    _kept: Held,
    _staging: Vec<Allocation>,
}

/// What a command keeps if it outlives its submission. The fields are dropped in this order.
struct Resources {
    _owned: Arc<Option<Owned>>,
    _buffers: SmallVec<[Buffer; 4]>,
    _code: SmallVec<[Shared; 1]>,
    _memory: SmallVec<[Arc<Allocation>; 2]>,
    _ticket: Ticket,
}

/// The commands of a group, as they enter their queue one behind the other.
struct Chain<'a> {
    queue: &'a Queue,
    operations: &'a [Operation],
    accesses: &'a [Access<'a>],
    order: u32,
    /// What the next command follows.
    needs: Events,
    first: Option<Event>,
    owned: Option<Owned>,
    /// Takes over `owned` when a command needs that. If the command ends within its submission,
    /// this reference keeps the user's code from being run under the locks.
    shared: Option<Arc<Option<Owned>>>,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_submit(
    queue: &Queue,
    group: *const Group,
    event: &mut Handle,
) -> Status {
    status(|| {
        exit::AFTER_QUEUES.set();
        // SAFETY: the caller gives up `kept`, and the interface states the rest.
        let contents = unsafe { group.read().contents(queue.line.device()) }?;
        let submitted = match graph::recording(queue, contents.events)? {
            Some(graph) => Some(graph.record(queue, contents)?),
            None => {
                let Contents { operations, events, accesses, order, kept } = contents;
                let given = events.iter().filter_map(|event| event.lend());
                let unsettled = given.filter(|event| !is_settled(event));
                let needs = unsettled.map(|event| Event::clone(&event)).collect();
                let (operations, kept) = (&operations[..], Held::Own(kept));
                let work = Work { operations, accesses, needs, order, kept, wants_event: true };
                // SAFETY: the program answers for what its commands reach.
                unsafe { submit(queue, work) }?
            }
        };
        let missing = || Error::Internal("a command has no event".into());
        *event = Handle::new(submitted.ok_or_else(missing)?);
        Ok(())
    })
}

impl<'a> Group<'a> {
    /// # Safety
    /// The group is as the interface says.
    pub unsafe fn contents(self, device: Device) -> Result<Contents<'a>> {
        let Self { operations, events, event_count, accesses, access_count, order, kept } = self;
        // SAFETY: by the caller.
        unsafe {
            let (events, accesses) = (slice(events, event_count), slice(accesses, access_count));
            let operations = operation::read(operations, device)?;
            Ok(Contents { operations, events, accesses, order, kept })
        }
    }
}

impl Work<'_> {
    /// A group that only takes its place in line.
    pub fn marker(needs: Events, order: u32, wants_event: bool) -> Self {
        let kept = Held::Own(Kept::NOTHING);
        Self { operations: &[], accesses: &[], needs, order, kept, wants_event }
    }
}

/// # Safety
/// What the operations reach outlives them.
pub unsafe fn submit(queue: &Queue, work: Work) -> Result<Option<Event>> {
    let Work { operations, accesses, needs, order, kept, wants_event } = work;
    if let [Operation::Replay(executable)] = operations {
        // SAFETY: by the caller.
        return unsafe { executable.replay(queue, needs, order, wants_event) };
    }
    let is_for_host = operations.iter().any(Operation::is_for_host);
    let device = if is_for_host { Device::cpu() } else { queue.line.device() };
    let mut steps = Steps::default();
    // SAFETY: by the caller.
    unsafe { operation::plan(queue, operations, &Places::new(accesses, device)?, &mut steps) }?;
    let Steps { mut commands, staging } = steps;
    accesses.iter().try_for_each(Access::prepare)?;

    let (locking, locks) = lock_mutexes(accesses).unzip();
    let owned = Some(Owned { _locks: locks, _kept: kept, _staging: staging });
    let mut chain =
        Chain { queue, operations, accesses, order, needs, first: None, owned, shared: None };

    let mut turn = Turn::take(accesses, None);
    chain.needs.extend(turn.conflicts());
    let needs_lost_command = chain.needs.iter().any(is_left_behind);
    // Until the turn was taken, another thread could give a buffer its mirror.
    let mut uses = Places::new(accesses, device)?.uses;
    if let [Operation::Foreign(launch)] = operations {
        uses.extend(launch.uses.iter().cloned());
    }
    // The program may change a buffer while its mutex is free, and must then find the results.
    let results = uses_under_mutex(accesses, Intent::Read)?;
    if let Some(locking) = locking {
        chain.add(locking, &uses_under_mutex(accesses, Intent::Change)?);
    }
    let last = if results.is_empty() { commands.pop() } else { None };
    let last = last.unwrap_or(Command::Marker);
    for command in commands {
        chain.add(command, &std::mem::take(&mut uses));
    }
    uses.extend(results);
    let event = chain.finish(last, &uses, wants_event);
    if let Some(event) = &event {
        turn.record(event);
    }
    if needs_lost_command {
        failures::tell_of_fork();
    }
    Ok(event)
}

/// The command that locks the mutexes of some buffers, if they have any, and where it puts them.
fn lock_mutexes(accesses: &[Access]) -> Option<(Command<'static>, Locks)> {
    let mut guards: Vec<Arc<Guard>> =
        accesses.iter().filter_map(|access| access.buffer.guard().cloned()).collect();
    if guards.is_empty() {
        return None;
    }
    // One order for all commands rules out a deadlock.
    guards.sort_unstable_by_key(Arc::as_ptr);
    let locks = Locks::default();
    let filled = Arc::clone(&locks);
    let lock = move || _ = filled.set(guards.iter().map(|guard| guard.lock()).collect());
    Some((Command::host(lock), locks))
}

/// The uses that bring the buffers with a mutex from the GPU.
fn uses_under_mutex(accesses: &[Access], intent: Intent) -> Result<Vec<Use>> {
    let guarded = accesses.iter().filter(|access| access.buffer.guard().is_some());
    guarded.filter_map(|access| access.on_host(intent).transpose()).collect()
}

impl<'a> Chain<'a> {
    fn add(&mut self, command: Command<'a>, uses: &[Use]) {
        let event = self.enqueue(command, uses, self.order & !header::LOCKSTEP_BEFORE_LATER, true);
        self.first = self.first.take().or_else(|| event.clone());
        self.needs = event.into_iter().collect();
    }

    /// Adds the last command, whose event stands for all.
    fn finish(&mut self, command: Command<'a>, uses: &[Use], wants_event: bool) -> Option<Event> {
        let event = self.enqueue(command, uses, self.order, wants_event)?;
        if let Some(first) = self.first.take() {
            event.time_from(first);
        }
        Some(event)
    }

    fn enqueue(
        &mut self,
        command: Command<'a>,
        uses: &[Use],
        bits: u32,
        wants_event: bool,
    ) -> Option<Event> {
        let Self { queue, operations, accesses, .. } = *self;
        let order = Order {
            after_earlier: bits & header::LOCKSTEP_AFTER_EARLIER != 0,
            before_later: bits & header::LOCKSTEP_BEFORE_LATER != 0,
        };
        let is_timed = bits & header::LOCKSTEP_TIMED != 0;
        let submission = Submission { needs: &self.needs, uses, order, wants_event, is_timed };
        let keep = || -> Keep {
            let owned = self.shared.get_or_insert_with(|| Arc::new(self.owned.take()));
            let reach = operations.iter().map(Operation::reach).max().unwrap_or(Reach::None);
            Box::new(Resources {
                _owned: Arc::clone(owned),
                _buffers: accesses.iter().map(|access| access.buffer.clone()).collect(),
                _code: operations.iter().filter_map(Operation::code).collect(),
                _memory: operations.iter().flat_map(Operation::named_memory).collect(),
                _ticket: Ticket::new(reach, &queue.listener),
            })
        };
        queue.line.submit(command, submission, keep)
    }
}
