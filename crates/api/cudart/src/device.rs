//! The devices, each with the state that CUDA calls its context.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int};
use std::sync::{Arc, Mutex, OnceLock};

use lockstep_runtime::{Allocation, Device, Event, Failure, MAX_DEVICES, lock, wait};

use crate::error::{Error, Out, Result, answer, code, require};
use crate::stream::Stream;
use crate::{memory, module};

/// The values of `cudaLimit`.
const STACK_SIZE: c_int = 0;
const PRINTF_SIZE: c_int = 1;
const HEAP_SIZE: c_int = 2;

const USUAL_HEAP_BYTES: usize = 8 << 20;
const PRINTF_BYTES: usize = 8 << 20;

static CONTEXTS: OnceLock<Vec<Context>> = OnceLock::new();

thread_local! {
    static CURRENT: Cell<usize> = const { Cell::new(0) };
}

pub struct Context {
    pub device: Device,
    /// What programs know it by.
    pub number: usize,
    name: CString,
    legacy: OnceLock<Arc<Stream>>,
    pub state: Mutex<State>,
    /// After a kernel has failed, every call gives this until the device is reset.
    lasting_error: Mutex<Option<Error>>,
}

#[derive(Default)]
pub struct State {
    /// Those that exist or still have work, apart from the legacy stream.
    pub streams: Vec<Arc<Stream>>,
    /// The last cooperative launch. Two at once could starve each other.
    pub cooperative: Option<Event>,
    /// What kernels allocate from, once one might.
    pub heap: Option<Arc<Allocation>>,
    heap_bytes: Option<usize>,
}

impl State {
    pub fn heap_bytes(&self) -> usize {
        self.heap_bytes.unwrap_or(USUAL_HEAP_BYTES)
    }
}

/// Only the kind of device that is preferred, since programs share their work among all.
pub fn contexts() -> &'static [Context] {
    CONTEXTS.get_or_init(|| {
        let offered = || (0..MAX_DEVICES).filter_map(Device::offered);
        let best = offered().map(Device::preference).max();
        let devices = offered().filter(|device| Some(device.preference()) == best);
        let context = |(number, device): (usize, Device)| Context {
            device,
            number,
            name: CString::new(&*device.hardware().name).unwrap_or_default(),
            legacy: OnceLock::new(),
            state: Mutex::default(),
            lasting_error: Mutex::default(),
        };
        devices.enumerate().map(context).collect()
    })
}

pub fn numbered(device: c_int) -> Result<&'static Context> {
    require(!contexts().is_empty(), Error::NoDevice)?;
    usize::try_from(device).ok().and_then(|at| contexts().get(at)).ok_or(Error::InvalidDevice)
}

/// The thread's device, unless that has failed.
pub fn current() -> Result<&'static Context> {
    let context = numbered(CURRENT.get() as c_int)?;
    context.check().map(|()| context)
}

impl Context {
    pub fn legacy(&'static self) -> &'static Arc<Stream> {
        self.legacy.get_or_init(|| Stream::legacy(self))
    }

    pub fn check(&self) -> Result {
        lock(&self.lasting_error).map_or(Ok(()), Err)
    }

    pub fn fail(&self, failure: Failure) {
        let error = Error::from(failure);
        lock(&self.lasting_error).get_or_insert_with(|| match failure {
            // The kernel has said where.
            Failure::Assertion => error,
            _ => error.told(format_args!("a command failed: {failure}")),
        });
    }

    /// Events whose end means that all of its work has ended.
    pub fn unfinished(&'static self) -> Vec<Event> {
        let streams = lock(&self.state).streams.clone();
        streams.iter().chain(self.legacy.get()).flat_map(|it| it.queue.unfinished()).collect()
    }

    pub fn synchronize(&'static self) -> Result {
        wait(&self.unfinished());
        self.check()
    }

    /// What a work-item that recurses has, as `subroutines.rs` sets it.
    fn stack_bytes(&self) -> usize {
        if self.device.limits().is_in_process { 64 << 10 } else { 4 << 10 }
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_device_count(count: Out<c_int>) -> c_int {
    answer(count, || numbered(0).map(|_| contexts().len() as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_get_device(device: Out<c_int>) -> c_int {
    answer(device, || Ok(CURRENT.get() as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_set_device(device: c_int) -> c_int {
    code(|| numbered(device).map(|context| CURRENT.set(context.number)))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_identify(
    name: &mut *const c_char,
    memory_bytes: &mut u64,
    device: c_int,
) -> c_int {
    code(|| {
        let context = numbered(device)?;
        (*name, *memory_bytes) = (context.name.as_ptr(), context.device.hardware().memory_bytes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_memory_bytes(free: Out<u64>, all: Out<u64>) -> c_int {
    code(|| {
        let device = current()?.device;
        let bytes = device.hardware().memory_bytes;
        free.into_iter().for_each(|free| *free = device.free_bytes().unwrap_or(bytes));
        all.into_iter().for_each(|all| *all = bytes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_get_limit(value: Out<usize>, limit: c_int) -> c_int {
    answer(value, || match limit {
        STACK_SIZE => Ok(current()?.stack_bytes()),
        PRINTF_SIZE => Ok(PRINTF_BYTES),
        HEAP_SIZE => Ok(lock(&current()?.state).heap_bytes()),
        _ => Err(Error::UnsupportedLimit),
    })
}

/// CUDA lets a device give less than is asked for.
#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_set_limit(limit: c_int, value: usize) -> c_int {
    code(|| match limit {
        STACK_SIZE | PRINTF_SIZE => current().map(drop),
        HEAP_SIZE => {
            let mut state = lock(&current()?.state);
            require(state.heap.is_none(), Error::InvalidValue)?;
            state.heap_bytes = Some(value);
            Ok(())
        }
        _ => Err(Error::UnsupportedLimit),
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_synchronize() -> c_int {
    code(|| {
        let context = current()?;
        let streams = lock(&context.state).streams.clone();
        streams.iter().try_for_each(|stream| stream.refuse_while_capturing())?;
        context.synchronize()
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_reset() -> c_int {
    code(|| {
        let context = numbered(CURRENT.get() as c_int)?;
        wait(&context.unfinished());
        memory::free_all(context);
        module::unload(context);
        let mut state = lock(&context.state);
        (state.heap, state.heap_bytes, state.cooperative) = (None, None, None);
        // A card's driver never recovers.
        *lock(&context.lasting_error) = context.device.fault().map(Error::from);
        Ok(())
    })
}
