//! CUDA's error codes, and each thread's last one.

use std::cell::Cell;
use std::ffi::c_int;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lockstep_runtime::{CompileError, Failure, OutOfMemory, panic_message};
use lockstep_sycl::foreign::print_error;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Where a function leaves an answer. The program may have passed null.
pub type Out<'a, T> = Option<&'a mut T>;

/// The values of `cudaError_t` that the library gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidValue = 1,
    MemoryAllocation = 2,
    Initialization = 3,
    InvalidConfiguration = 9,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    MissingConfiguration = 52,
    InvalidDeviceFunction = 98,
    NoDevice = 100,
    InvalidDevice = 101,
    InvalidKernelImage = 200,
    UnsupportedLimit = 215,
    InvalidResourceHandle = 400,
    IllegalState = 401,
    NotReady = 600,
    IllegalAddress = 700,
    Assert = 710,
    HostMemoryAlreadyRegistered = 712,
    HostMemoryNotRegistered = 713,
    MisalignedAddress = 716,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    CaptureUnsupported = 900,
    CaptureInvalidated = 901,
    CaptureMerge = 902,
    CaptureUnmatched = 903,
    CaptureIsolation = 905,
    CaptureImplicit = 906,
    CapturedEvent = 907,
    Unknown = 999,
}

thread_local! {
    static LAST: Cell<c_int> = const { Cell::new(0) };
}

impl Error {
    /// Also says why, where a code cannot tell enough and the program may never look at it.
    pub fn told(self, cause: impl Display) -> Self {
        print_error(format_args!("{cause}"));
        self
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Assertion => Self::Assert,
            Failure::OutOfMemory => Self::MemoryAllocation,
            Failure::Forked => Self::Initialization,
            Failure::Card(cause) if cause.contains("illegal memory") => Self::IllegalAddress,
            Failure::Card(cause) if cause.contains("misaligned") => Self::MisalignedAddress,
            _ => Self::LaunchFailure,
        }
    }
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::MemoryAllocation
    }
}

impl From<CompileError> for Error {
    fn from(error: CompileError) -> Self {
        match error {
            CompileError::OutOfMemory(_) => Self::MemoryAllocation.told(error),
            _ => Self::InvalidKernelImage.told(error),
        }
    }
}

/// Runs the body of a function of the interface.
pub fn code(body: impl FnOnce() -> Result) -> c_int {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        Err(Error::Unknown.told(format_args!("a fault in Lockstep: {}", panic_message(&*panic))))
    });
    match result {
        Ok(()) => 0,
        Err(Error::NotReady) => Error::NotReady as c_int,
        Err(error) => lockstep_cuda_fail(error as c_int),
    }
}

/// The same for one that answers with a value.
pub fn answer<T>(out: Out<T>, body: impl FnOnce() -> Result<T>) -> c_int {
    code(|| {
        let out = out.ok_or(Error::InvalidValue)?;
        *out = body()?;
        Ok(())
    })
}

pub fn require(condition: bool, otherwise: Error) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_fail(error: c_int) -> c_int {
    LAST.set(error);
    error
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_last_error(clears: c_int) -> c_int {
    if clears == 0 { LAST.get() } else { LAST.take() }
}
