//! Streams: queues in order, with the legacy stream's rule between them.
//!
//! Work in the legacy stream follows all earlier work in *blocking* streams, and the other way round.

use std::cell::RefCell;
use std::ffi::{c_int, c_uint};
use std::sync::{Arc, Mutex};

use lockstep_runtime::{Command, Event, Keep, Mode, Queue, Status, Submission, lock, wait};
use lockstep_sycl::foreign::Steps;
use smallvec::SmallVec;

use crate::device::{self, Context};
use crate::error::{Error, Out, Result, answer, code, require};
use crate::exit;
use crate::graph::Capture;
use crate::handles::Handles;
use crate::operation::{Call, Operation};

const NON_BLOCKING: c_uint = 1;
const PER_THREAD: usize = 2;

static STREAMS: Handles<Stream> = Handles::new();

thread_local! {
    static OWN: RefCell<Vec<Arc<Stream>>> = const { RefCell::new(Vec::new()) };
}

type Events = SmallVec<[Event; 2]>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Legacy,
    Blocking,
    NonBlocking,
}

pub struct Stream {
    pub context: &'static Context,
    pub queue: Queue,
    kind: Kind,
    /// What takes its operations in its place. It counts only until it has ended.
    capture: Mutex<Option<Arc<Capture>>>,
}

/// The stream that a program knows by a number, unless its device has failed.
pub fn find(handle: usize) -> Result<Arc<Stream>> {
    match handle {
        0 | 1 => Ok(Arc::clone(device::current()?.legacy())),
        PER_THREAD => {
            let context = device::current()?;
            OWN.with_borrow_mut(|own| {
                let known = own.iter().find(|it| it.context.number == context.number).cloned();
                Ok(known.unwrap_or_else(|| {
                    let stream = Stream::listed(context, Kind::Blocking);
                    own.push(Arc::clone(&stream));
                    stream
                }))
            })
        }
        _ => STREAMS.get(handle).and_then(|stream| stream.context.check().map(|()| stream)),
    }
}

impl Stream {
    fn new(context: &'static Context, kind: Kind) -> Arc<Self> {
        exit::watch();
        let watcher = Arc::new(|failure| context.fail(failure));
        let queue = Queue::new(context.device, Mode::default(), Some(watcher));
        Arc::new(Self { context, queue, kind, capture: Mutex::default() })
    }

    pub fn legacy(context: &'static Context) -> Arc<Self> {
        Self::new(context, Kind::Legacy)
    }

    fn listed(context: &'static Context, kind: Kind) -> Arc<Self> {
        let (stream, mut state) = (Self::new(context, kind), lock(&context.state));
        state.streams.retain(|it| Arc::strong_count(it) > 1 || !it.queue.unfinished().is_empty());
        state.streams.push(Arc::clone(&stream));
        stream
    }

    pub fn is_legacy(&self) -> bool {
        self.kind == Kind::Legacy
    }

    pub fn capture(&self) -> Option<Arc<Capture>> {
        lock(&self.capture).clone().filter(|capture| !capture.has_ended())
    }

    pub fn join(&self, capture: Arc<Capture>) {
        *lock(&self.capture) = Some(capture);
    }

    /// For what needs the results of work that a capture only notes.
    pub fn refuse_while_capturing(&self) -> Result {
        self.capture().map_or(Ok(()), |capture| Err(capture.spoil(Error::CaptureUnsupported)))
    }

    /// The work of other streams that its next command follows.
    fn implicit_needs(&self) -> Result<Events> {
        match self.kind {
            Kind::NonBlocking => Ok(Events::new()),
            Kind::Blocking => Ok(self.context.legacy().queue.unfinished()),
            Kind::Legacy => {
                let (state, mut needs) = (lock(&self.context.state), Events::new());
                for stream in state.streams.iter().filter(|it| it.kind == Kind::Blocking) {
                    if let Some(capture) = stream.capture() {
                        return Err(capture.spoil(Error::CaptureImplicit));
                    }
                    needs.extend(stream.queue.unfinished());
                }
                Ok(needs)
            }
        }
    }

    /// Takes its place in line behind an event too, and gives an event for that place.
    pub fn mark(&self, after: Option<Event>, is_timed: bool) -> Result<Option<Event>> {
        let mut needs = self.implicit_needs()?;
        needs.extend(after);
        let submission =
            Submission { needs: &needs, wants_event: true, is_timed, ..Submission::default() };
        Ok(self.queue.submit(Command::Marker, submission, || Box::new(())))
    }

    /// # Safety
    /// What the operation reaches outlives it.
    pub unsafe fn enqueue(&self, operation: &Arc<Operation>) -> Result {
        if let Some(capture) = self.capture() {
            return capture.add(operation);
        }
        let context = self.context;
        let status = || context.check().map_or_else(|error| error as c_int, |()| 0);
        // SAFETY: by the caller.
        let Steps { commands, staging } = unsafe { operation.plan(context.device, status) }?;
        let mut needs = self.implicit_needs()?;
        let mut state = operation.is_cooperative().then(|| lock(&context.state));
        needs.extend(state.as_mut().and_then(|state| state.cooperative.take()));
        let wants_event = state.is_some();
        let staging = (!staging.is_empty()).then(|| Arc::new(staging));
        for command in commands {
            let submission = Submission { needs: &needs, wants_event, ..Submission::default() };
            let keep = || -> Keep { Box::new((Arc::clone(operation), staging.clone())) };
            let event = self.queue.submit(command, submission, keep);
            state.iter_mut().for_each(|state| state.cooperative.clone_from(&event));
        }
        Ok(())
    }

    fn unfinished(&self) -> Result<Events> {
        self.refuse_while_capturing()?;
        let mut events = self.queue.unfinished();
        if self.is_legacy() {
            events.extend(self.implicit_needs()?);
        }
        Ok(events)
    }

    pub fn synchronize(&self) -> Result {
        let events = self.unfinished()?;
        if !events.is_empty() {
            wait(&events);
        }
        self.context.check()
    }
}

pub fn has_ended(event: &Event) -> bool {
    matches!(event.reveal(), Status::Ended(_))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_stream_create(stream: Out<usize>, flags: c_uint) -> c_int {
    answer(stream, || {
        require(flags <= NON_BLOCKING, Error::InvalidValue)?;
        let kind = if flags == NON_BLOCKING { Kind::NonBlocking } else { Kind::Blocking };
        Ok(STREAMS.add(Stream::listed(device::current()?, kind)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_stream_destroy(stream: usize) -> c_int {
    code(|| STREAMS.remove(stream).and_then(|stream| stream.context.check()))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_stream_flags(stream: usize, flags: Out<c_uint>) -> c_int {
    answer(flags, || Ok((find(stream)?.kind == Kind::NonBlocking).into()))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_stream_synchronize(stream: usize) -> c_int {
    code(|| find(stream)?.synchronize())
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_stream_query(stream: usize) -> c_int {
    code(|| {
        let stream = find(stream)?;
        require(stream.unfinished()?.iter().all(has_ended), Error::NotReady)?;
        stream.context.check()
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_call(
    stream: usize,
    plain: Option<extern "C" fn(usize)>,
    with_status: Option<extern "C" fn(usize, c_int, usize)>,
    data: usize,
) -> c_int {
    code(|| {
        let plain = plain.map(|function| Call::Plain(function, data));
        let call = plain.or(with_status.map(|function| Call::WithStatus(function, stream, data)));
        let operation = Arc::new(Operation::Call(call.ok_or(Error::InvalidValue)?));
        // SAFETY: the program answers for its function.
        unsafe { find(stream)?.enqueue(&operation) }
    })
}
