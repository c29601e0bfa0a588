//! Events: status, waiting, callbacks and profiling.

use std::sync::atomic::Ordering::Relaxed;

use lockstep_runtime::{self as runtime, Failure, Status};
use opencl_sys::{self as cl, cl_int};
use smallvec::SmallVec;

use crate::boundary::{self, Array, Handle, Info, Object, ObjectKind, Ref, UserData};
use crate::context::{Context, check_same};
use crate::error::{Error, Result, unknown_query};
use crate::queue::Queue;

pub struct Event {
    pub context: Ref<Context>,
    /// A user event has none, and neither has one of SYCL's.
    pub queue: Option<Ref<Queue>>,
    pub kind: cl::cl_command_type,
    pub runtime: runtime::Event,
}

impl ObjectKind for Event {
    fn invalid() -> Error {
        error!(CL_INVALID_EVENT, "the handle is not a live event")
    }
}

impl Event {
    /// SYCL's events do not know their context, and so serve in any.
    fn is_from_sycl(&self) -> bool {
        self.queue.is_none() && self.kind != cl::CL_COMMAND_USER
    }

    /// Refuses to use the event in another context.
    pub fn check_within(&self, context: &Ref<Context>, what: &str) -> Result {
        if self.is_from_sycl() { Ok(()) } else { check_same(&self.context, context, what) }
    }
}

/// The error of a call that waited for a command which failed.
pub fn failed(failure: Failure) -> Error {
    error!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{failure}")
}

/// A command is submitted as soon as it is enqueued, so none is ever `CL_QUEUED`.
fn execution_status(status: Status) -> cl_int {
    match status {
        Status::Pending => cl::CL_SUBMITTED,
        Status::Running => cl::CL_RUNNING,
        Status::Ended(Ok(())) => cl::CL_COMPLETE,
        Status::Ended(Err(Failure::User(code))) => code,
        Status::Ended(Err(failure)) => Error::from(failure).code,
    }
}

pub fn clCreateUserEvent(context: Handle<Context>) -> Result<Ref<Event>> {
    let (context, runtime) = (context.get()?, runtime::Event::user());
    context.open_user_events.fetch_add(1, Relaxed);
    Ok(Object::new(Event { context, queue: None, kind: cl::CL_COMMAND_USER, runtime }))
}

pub fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) -> Result {
    let event = event.get()?;
    ensure!(event.kind == cl::CL_COMMAND_USER, CL_INVALID_EVENT, "the event is not a user event");
    ensure!(status <= 0, CL_INVALID_VALUE, "status {status} is neither CL_COMPLETE nor an error");
    let outcome = if status == cl::CL_COMPLETE { Ok(()) } else { Err(Failure::User(status)) };
    ensure!(event.runtime.resolve(outcome), CL_INVALID_OPERATION, "the status is already set");
    event.context.open_user_events.fetch_sub(1, Relaxed);
    Ok(())
}

pub fn clRetainEvent(event: Handle<Event>) -> Result {
    boundary::retain(event)
}

pub fn clReleaseEvent(event: Handle<Event>) -> Result {
    boundary::release(event)
}

pub fn clWaitForEvents(count: u32, list: Array<Handle<Event>>) -> Result {
    // SAFETY: the caller passes the list's length.
    let handles = unsafe { list.required(count as usize, "event_list") }?;
    let events = handles.iter().map(|handle| handle.get()).collect::<Result<SmallVec<[_; 4]>>>()?;
    if let Some(first) = events.iter().find(|event| !event.is_from_sycl()) {
        events.iter().try_for_each(|it| it.check_within(&first.context, "one of the events"))?;
    }
    runtime::wait(&SmallVec::<[_; 4]>::from_iter(events.iter().map(|event| event.runtime.clone())));
    // Every queue forgets its failures, since this call's error stands for them all.
    let take =
        |event: &Ref<Event>| Some(event.queue.as_ref()?.failures.take_before(&event.runtime));
    let earlier = events.iter().filter_map(take).fold(Ok(()), Result::and);
    events.iter().try_for_each(|event| match event.runtime.status() {
        Status::Ended(Err(failure)) => Err(failed(failure)),
        _ => Ok(()),
    })?;
    earlier
}

pub fn clGetEventInfo(event: Handle<Event>, name: u32) -> Result<Info> {
    let event = event.get()?;
    Ok(match name {
        cl::CL_EVENT_COMMAND_QUEUE => Handle::of(event.queue.as_ref()).into(),
        cl::CL_EVENT_CONTEXT => event.context.handle().into(),
        cl::CL_EVENT_COMMAND_TYPE => event.kind.into(),
        cl::CL_EVENT_COMMAND_EXECUTION_STATUS => execution_status(event.runtime.reveal()).into(),
        cl::CL_EVENT_REFERENCE_COUNT => event.references().into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn clGetEventProfilingInfo(event: Handle<Event>, name: u32) -> Result<Info> {
    let event = event.get()?;
    event.runtime.reveal();
    let times = event.runtime.times().ok_or_else(|| {
        error!(CL_PROFILING_INFO_NOT_AVAILABLE, "it is not a completed command of a profiled queue")
    })?;
    Ok(match name {
        cl::CL_PROFILING_COMMAND_QUEUED | cl::CL_PROFILING_COMMAND_SUBMIT => times.queued.into(),
        cl::CL_PROFILING_COMMAND_START => times.started.into(),
        cl::CL_PROFILING_COMMAND_END | cl::CL_PROFILING_COMMAND_COMPLETE => times.ended.into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn clSetEventCallback(
    handle: Handle<Event>,
    stage: cl_int,
    notify: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    data: UserData,
) -> Result {
    let event = handle.get()?;
    let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))?;
    let runtime = event.runtime.clone();
    // The closure owns the event, so that its handle is valid in the callback.
    let callback = move |status| {
        if stage == cl::CL_COMPLETE {
            event.runtime.reveal();
        }
        let status = execution_status(status);
        let status = if status < 0 { status } else { stage };
        runtime::call_back(move || notify(event.handle(), status, data));
    };
    match stage {
        cl::CL_SUBMITTED => callback(runtime.status()),
        cl::CL_RUNNING => runtime.on_start(callback),
        cl::CL_COMPLETE => runtime.on_end(callback),
        _ => return Err(error!(CL_INVALID_VALUE, "there are no callbacks for status {stage}")),
    }
    Ok(())
}
