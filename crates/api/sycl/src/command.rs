//! Submits a command group: its operations become a chain of the runtime's commands.
//!
//! Whatever can fail or take long, such as compiling, is done before any lock is taken.

use std::sync::{Arc, OnceLock};

use lockstep_runtime::{Allocation, Command, Device, Event, Intent, Keep, Order, Submission, Use};
use smallvec::SmallVec;

use crate::buffer::{Access, Buffer, Guard, Locked, Turn};
use crate::error::{Error, Result, Status, status};
use crate::event::{Events, Handle, is_left_behind, is_settled};
use crate::header;
use crate::kept::Kept;
use crate::mirrors::mirrors;
use crate::operation::{self, Header, Operation};
use crate::pending::{Reach, Ticket};
use crate::places::Places;
use crate::program::Program;
use crate::queue::Queue;
use crate::rectangle::Steps;
use crate::{exit, failures, slice};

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
mirrors!(Group<'static>: lockstep_command {
    operations, events, event_count, accesses, access_count, order, kept
});

/// The mutexes of a group's buffers, once its first command has locked them.
type Locks = Arc<OnceLock<Vec<Arc<Locked>>>>;

/// What the commands of a group own together. The fields are dropped in this order.
struct Owned {
    _locks: Option<Locks>,
    _kept: Kept,
    _staging: Vec<Allocation>,
}

/// What a command keeps if it outlives its submission. The fields are dropped in this order.
struct Resources {
    _owned: Arc<Option<Owned>>,
    _buffers: SmallVec<[Buffer; 4]>,
    _programs: SmallVec<[Arc<Program>; 1]>,
    _memory: SmallVec<[Arc<Allocation>; 2]>,
    _ticket: Ticket,
}

/// The commands of a group, as they enter their queue one behind the other.
struct Chain<'a> {
    queue: &'a Queue,
    operations: &'a [Operation<'a>],
    accesses: &'a [Access<'a>],
    after_earlier: bool,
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
        // SAFETY: the caller gives up `kept`, and the interface states the rest.
        *event = Handle::new(unsafe { submit(queue, group.read()) }?);
        Ok(())
    })
}

/// # Safety
/// The group is as the interface says, and what its operations reach outlives them.
unsafe fn submit(queue: &Queue, group: Group) -> Result<Event> {
    exit::AFTER_QUEUES.set();
    // SAFETY: by the caller.
    let (operations, events, accesses) = unsafe {
        (
            operation::read(group.operations, queue.line.device())?,
            slice(group.events, group.event_count),
            slice(group.accesses, group.access_count),
        )
    };
    let is_for_host = operations.iter().any(Operation::is_for_host);
    let device = if is_for_host { Device::cpu() } else { queue.line.device() };
    let mut steps = Steps::default();
    // SAFETY: by the caller.
    unsafe { operation::plan(queue, &operations, &Places::new(accesses, device)?, &mut steps) }?;
    let Steps { mut commands, staging } = steps;
    accesses.iter().try_for_each(Access::prepare)?;

    let (locking, locks) = lock_mutexes(accesses).unzip();
    let given = events.iter().filter_map(|event| event.lend());
    let mut chain = Chain {
        queue,
        operations: &operations,
        accesses,
        after_earlier: group.order & header::LOCKSTEP_AFTER_EARLIER != 0,
        needs: given.filter(|event| !is_settled(event)).map(|event| Event::clone(&event)).collect(),
        first: None,
        owned: Some(Owned { _locks: locks, _kept: group.kept, _staging: staging }),
        shared: None,
    };

    let mut turn = Turn::take(accesses, None);
    chain.needs.extend(turn.conflicts());
    let needs_lost_command = chain.needs.iter().any(is_left_behind);
    // Until the turn was taken, another thread could give a buffer its mirror.
    let mut uses = Places::new(accesses, device)?.uses;
    // The program may change a buffer while its mutex is free, and must then find the results.
    let results = uses_under_mutex(accesses, Intent::Read)?;
    if let Some(locking) = locking {
        chain.add(locking, &uses_under_mutex(accesses, Intent::Change)?)?;
    }
    let last = if results.is_empty() { commands.pop() } else { None };
    let last = last.unwrap_or(Command::Marker);
    for command in commands {
        chain.add(command, &std::mem::take(&mut uses))?;
    }
    uses.extend(results);
    let event = chain.finish(last, &uses, group.order & header::LOCKSTEP_BEFORE_LATER != 0)?;
    turn.record(&event);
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
    fn add(&mut self, command: Command<'a>, uses: &[Use]) -> Result {
        let event = self.enqueue(command, uses, false)?;
        self.first.get_or_insert_with(|| event.clone());
        self.needs = Events::from_elem(event, 1);
        Ok(())
    }

    /// Adds the last command, whose event stands for all.
    fn finish(&mut self, command: Command<'a>, uses: &[Use], before_later: bool) -> Result<Event> {
        let event = self.enqueue(command, uses, before_later)?;
        if let Some(first) = self.first.take() {
            event.time_from(first);
        }
        Ok(event)
    }

    fn enqueue(&mut self, command: Command<'a>, uses: &[Use], before_later: bool) -> Result<Event> {
        let Self { queue, operations, accesses, after_earlier, .. } = *self;
        let order = Order { after_earlier, before_later };
        let submission = Submission { needs: &self.needs, uses, order, wants_event: true };
        let keep = || -> Keep {
            let owned = self.shared.get_or_insert_with(|| Arc::new(self.owned.take()));
            let programs = operations.iter().filter_map(|operation| match operation {
                Operation::Launch(bound) => Some(Arc::clone(&bound.program)),
                _ => None,
            });
            let reach = operations.iter().map(Operation::reach).max().unwrap_or(Reach::None);
            Box::new(Resources {
                _owned: Arc::clone(owned),
                _buffers: accesses.iter().map(|access| access.buffer.clone()).collect(),
                _programs: programs.collect(),
                _memory: operations.iter().flat_map(Operation::named_memory).collect(),
                _ticket: Ticket::new(reach, &queue.listener),
            })
        };
        let event = queue.line.submit(command, submission, keep);
        event.ok_or_else(|| Error::Internal("a command has no event".into()))
    }
}
