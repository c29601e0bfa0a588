//! What every `clEnqueue…` function shares: the queue, the wait list, blocking and the event.

use std::ops::Range;

use lockstep_runtime::{self as runtime, Command, Failure, Intent, Order, Status, Submission, Use};
use opencl_sys as cl;
use smallvec::SmallVec;

use crate::boundary::{Array, Handle, Object, Out, Ref};
use crate::buffer::Buffer;
use crate::context::check_same;
use crate::error::Result;
use crate::event::{self, Event};
use crate::queue::Queue;
use crate::users::Reach;

/// A command on its way into a queue.
pub struct Enqueue {
    pub queue: Ref<Queue>,
    needs: SmallVec<[runtime::Event; 4]>,
    event: Out<Handle<Event>>,
    pub uses: Vec<Use>,
    order: Order,
    blocking: bool,
}

impl Enqueue {
    /// # Safety
    /// `count` is the length that the caller passed with `waits`.
    pub unsafe fn new(
        queue: Handle<Queue>,
        count: u32,
        waits: &Array<Handle<Event>>,
        event: Out<Handle<Event>>,
    ) -> Result<Self> {
        let mut enqueue = Self::without_waits(queue, event)?;
        // SAFETY: by the caller.
        let waits = unsafe { waits.optional(count as usize, "event_wait_list") };
        waits.and_then(|waits| enqueue.wait_for(waits)).map_err(|cause| match cause.code {
            cl::CL_INVALID_CONTEXT => cause,
            _ => error!(CL_INVALID_EVENT_WAIT_LIST, "{}", cause.reason),
        })?;
        Ok(enqueue)
    }

    pub fn without_waits(queue: Handle<Queue>, event: Out<Handle<Event>>) -> Result<Self> {
        let (queue, needs) = (queue.get()?, SmallVec::new());
        Ok(Self { queue, needs, event, uses: Vec::new(), order: Order::default(), blocking: false })
    }

    fn wait_for(&mut self, events: &[Handle<Event>]) -> Result {
        for handle in events {
            let event = handle.get()?;
            event.check_within(&self.queue.context, "an event in the wait list")?;
            self.needs.push(event.runtime.clone());
        }
        Ok(())
    }

    /// The buffer or image of `handle`, which must be of the queue's context.
    pub fn memory(&self, handle: Handle<Buffer>) -> Result<Ref<Buffer>> {
        let memory = handle.get()?;
        check_same(&memory.context, &self.queue.context, "the memory object")?;
        Ok(memory)
    }

    /// The same, where it must be a buffer.
    pub fn buffer(&self, handle: Handle<Buffer>) -> Result<Ref<Buffer>> {
        let buffer = self.memory(handle)?;
        ensure!(buffer.image.is_none(), CL_INVALID_MEM_OBJECT, "an image is given for a buffer");
        Ok(buffer)
    }

    /// Where the queue's device finds some bytes of a buffer, which move there for the command.
    pub fn reach(
        &mut self,
        buffer: &Buffer,
        addresses: Range<usize>,
        intent: Intent,
    ) -> Result<usize> {
        let Some(mirror) = &buffer.mirror else { return Ok(addresses.start) };
        let (address, needed) = mirror.on(self.queue.runtime.device(), addresses, intent)?;
        self.uses.push(needed);
        Ok(address)
    }

    /// The same for `size` bytes at an offset, which must lie within the buffer.
    pub fn reach_part(
        &mut self,
        buffer: &Buffer,
        offset: usize,
        size: usize,
        intent: Intent,
    ) -> Result<usize> {
        let start = buffer.range(offset, size)?;
        self.reach(buffer, start..start + size, intent)
    }

    /// Has some bytes of a buffer move to the host for the command.
    pub fn bring_home(&mut self, buffer: &Buffer, addresses: Range<usize>, intent: Intent) {
        self.uses.extend(buffer.mirror.as_ref().map(|mirror| mirror.on_host(addresses, intent)));
    }

    /// Makes [`Enqueue::submit`] wait for the command if `blocking` is true.
    pub fn blocking(self, blocking: cl::cl_bool) -> Self {
        Self { blocking: blocking != 0, ..self }
    }

    /// Submits the command. `keep` lives for as long as it is pending.
    pub fn submit(
        self,
        kind: cl::cl_command_type,
        command: Command<'_>,
        keep: impl Send + 'static,
    ) -> Result {
        self.submit_with_reach(kind, command, Reach::default(), keep)
    }

    /// The same for a command that may follow pointers.
    pub fn submit_with_reach(
        self,
        kind: cl::cl_command_type,
        command: Command<'_>,
        reach: Reach<'_>,
        keep: impl Send + 'static,
    ) -> Result {
        let Self { queue, needs, event: out, uses, order, blocking } = self;
        let shared = &queue.context.shared;
        let is_tracked = shared.is_used();
        let mut given = SmallVec::<[usize; 16]>::new();
        if is_tracked {
            command.list_addresses(&mut given);
        }
        let submission = Submission {
            needs: &needs,
            uses: &uses,
            order,
            wants_event: out.is_wanted(),
            is_timed: false,
        };
        let event = queue.line().submit(command, submission, || Box::new((keep, queue.clone())));
        let Some(event) = event else {
            return if blocking { queue.failures.take() } else { Ok(()) };
        };
        if is_tracked && !event.has_ended() {
            shared.add_user(&event, &given, reach);
        }
        let mut earlier = Ok(());
        if blocking {
            runtime::wait(std::slice::from_ref(&event));
            earlier = queue.failures.take_before(&event);
        }
        match event.status() {
            Status::Ended(Err(failure @ Failure::Card(_))) => return Err(failure.into()),
            Status::Ended(Err(failure)) if blocking => return Err(event::failed(failure)),
            _ => earlier?,
        }
        if out.is_wanted() {
            let context = queue.context.clone();
            out.set(
                Object::new(Event { context, queue: Some(queue), kind, runtime: event }).handle(),
            );
        }
        Ok(())
    }

    /// Submits a command that has nothing to do but take its place in line.
    pub fn mark(self, kind: cl::cl_command_type) -> Result {
        self.submit(kind, Command::Marker, ())
    }
}

pub fn clEnqueueMarkerWithWaitList(mut enqueue: Enqueue) -> Result {
    enqueue.order.after_earlier = enqueue.needs.is_empty();
    enqueue.mark(cl::CL_COMMAND_MARKER)
}

pub fn clEnqueueBarrierWithWaitList(mut enqueue: Enqueue) -> Result {
    enqueue.order = Order { after_earlier: enqueue.needs.is_empty(), before_later: true };
    enqueue.mark(cl::CL_COMMAND_BARRIER)
}

pub fn clEnqueueMarker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> Result {
    let enqueue = Enqueue::without_waits(queue, event)?;
    ensure!(enqueue.event.is_wanted(), CL_INVALID_VALUE, "event is null");
    clEnqueueMarkerWithWaitList(enqueue)
}

pub fn clEnqueueBarrier(queue: Handle<Queue>) -> Result {
    clEnqueueBarrierWithWaitList(Enqueue::without_waits(queue, Out::NULL)?)
}

pub fn clEnqueueWaitForEvents(
    queue: Handle<Queue>,
    count: u32,
    list: Array<Handle<Event>>,
) -> Result {
    let mut enqueue = Enqueue::without_waits(queue, Out::NULL)?;
    // SAFETY: the caller passes the list's length.
    enqueue.wait_for(unsafe { list.required(count as usize, "event_list") }?)?;
    clEnqueueBarrierWithWaitList(enqueue)
}
