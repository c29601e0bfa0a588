//! CUDA's events, each of which stands for the place in a stream where it was last recorded.

use std::ffi::{c_int, c_uint};
use std::sync::{Arc, Mutex};

use lockstep_runtime::{lock, wait};

use crate::device::{self, Context};
use crate::error::{Error, Out, Result, answer, code, require};
use crate::graph::Capture;
use crate::handles::Handles;
use crate::stream::{self, has_ended};

const DISABLE_TIMING: c_uint = 2;
/// With blocking waits, which are the only kind here.
const ALL_FLAGS: c_uint = 3;

static EVENTS: Handles<Event> = Handles::new();

struct Event {
    context: &'static Context,
    is_timed: bool,
    place: Mutex<Place>,
}

#[derive(Clone)]
enum Place {
    /// Nothing, before its first recording.
    Stream(Option<lockstep_runtime::Event>),
    Capture(Arc<Capture>),
}

impl Event {
    fn recorded(&self) -> Result<Option<lockstep_runtime::Event>> {
        self.context.check()?;
        match lock(&self.place).clone() {
            Place::Stream(event) => Ok(event),
            Place::Capture(capture) if capture.has_ended() => Err(Error::InvalidValue),
            Place::Capture(capture) => Err(capture.spoil(Error::CapturedEvent)),
        }
    }

    fn nanoseconds(&self) -> Result<u64> {
        let event =
            self.recorded()?.filter(|_| self.is_timed).ok_or(Error::InvalidResourceHandle)?;
        require(has_ended(&event), Error::NotReady)?;
        event.times().map(|times| times.ended).ok_or(Error::LaunchFailure)
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_event_create(event: Out<usize>, flags: c_uint) -> c_int {
    answer(event, || {
        require(flags <= ALL_FLAGS, Error::InvalidValue)?;
        let (context, is_timed) = (device::current()?, flags & DISABLE_TIMING == 0);
        Ok(EVENTS.add(Arc::new(Event { context, is_timed, place: Place::Stream(None).into() })))
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_event_destroy(event: usize) -> c_int {
    code(|| EVENTS.remove(event).and_then(|event| event.context.check()))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_event_record(event: usize, stream: usize) -> c_int {
    code(|| {
        let (event, stream) = (EVENTS.get(event)?, stream::find(stream)?);
        require(event.context.number == stream.context.number, Error::InvalidResourceHandle)?;
        let place = match stream.capture() {
            Some(capture) => Place::Capture(capture),
            None => Place::Stream(stream.mark(None, event.is_timed)?),
        };
        *lock(&event.place) = place;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_event_synchronize(event: usize) -> c_int {
    code(|| {
        let event = EVENTS.get(event)?;
        wait(event.recorded()?.as_slice());
        event.context.check()
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_event_query(event: usize) -> c_int {
    code(|| {
        let event = EVENTS.get(event)?;
        require(event.recorded()?.iter().all(has_ended), Error::NotReady)?;
        event.context.check()
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_event_elapsed(
    milliseconds: Out<f32>,
    start: usize,
    end: usize,
) -> c_int {
    answer(milliseconds, || {
        let (start, end) = (EVENTS.get(start)?.nanoseconds()?, EVENTS.get(end)?.nanoseconds()?);
        Ok(end.wrapping_sub(start) as i64 as f32 / 1e6)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_stream_follow(stream: usize, event: usize) -> c_int {
    code(|| {
        let (stream, event) = (stream::find(stream)?, EVENTS.get(event)?);
        let place = lock(&event.place).clone();
        match (place, stream.capture()) {
            (Place::Stream(None), _) => Ok(()),
            (Place::Stream(event), None) => stream.mark(event, false).map(drop),
            (Place::Stream(_), Some(own)) => Err(own.spoil(Error::CaptureIsolation)),
            (Place::Capture(capture), _) if capture.has_ended() => Err(Error::InvalidValue),
            // Its nodes run in order anyway.
            (Place::Capture(capture), Some(own)) if Arc::ptr_eq(&capture, &own) => Ok(()),
            (Place::Capture(_), Some(own)) => Err(own.spoil(Error::CaptureMerge)),
            (Place::Capture(capture), None) if stream.is_legacy() => {
                Err(capture.spoil(Error::CaptureImplicit))
            }
            (Place::Capture(capture), None) => {
                stream.join(capture);
                Ok(())
            }
        }
    })
}
