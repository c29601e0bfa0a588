//! Errors, and the guard that keeps panics from crossing into C.

use std::ffi::{CString, c_char};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lockstep_runtime::{CompileError, Failure, OutOfMemory, panic_message};

use crate::graph::Misuse;
use crate::mirrors::mirrors;
use crate::selector::BadTerm;

/// What a function of the C interface comes to.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a function of the C interface failed.
#[allow(missing_docs)]
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("a fault in Lockstep: {0}")]
    Internal(String),
    #[error("the program needs version {1} of Lockstep's {0}, which is newer than this library")]
    TooNew(&'static str, u32),
    #[error("there is no operation of kind {0}")]
    UnknownOperation(u32),
    #[error("there is no device {0}")]
    NoDevice(u32),
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(usize),
    #[error("{0:#x} is not the start of an allocation of unified shared memory, or is freed")]
    NotAllocated(usize),
    #[error("{size} bytes at offset {offset} do not fit a buffer of {whole} bytes")]
    OutsideBuffer { offset: u64, size: u64, whole: usize },
    #[error("the destination of a copy has {to} bytes, and the source has {from}")]
    ShortDestination { from: usize, to: usize },
    #[error("a copy or a fill was given a null pointer")]
    NullRegion,
    #[error("a copy or a fill is larger than memory")]
    HugeRegion,
    #[error("a fill has an empty pattern")]
    EmptyPattern,
    #[error("the event's queue was not made with property::queue::enable_profiling")]
    NotProfiled,
    #[error("the kernel was not compiled by `lockstep c++`")]
    NotOutlined,
    #[error("{0}")]
    Build(String),
    #[error("kernel `{kernel}`: {refusal}")]
    Launch { kernel: String, refusal: Refusal },
    #[error("{name}: {reason}")]
    OpenCl { code: i32, name: &'static str, reason: Box<str>, kind: Code },
    #[error(transparent)]
    Graph(#[from] Misuse),
    #[error(transparent)]
    Failed(#[from] Failure),
    #[error(transparent)]
    Selector(#[from] BadTerm),
}

/// Why a kernel cannot be launched as asked. Sizes are in SYCL's order.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the device lacks an aspect that it asks for")]
    Aspect,
    #[error("it requires work-groups of {0:?}, which is more than the device allows")]
    RequiredTooLarge(Vec<u64>),
    #[error("it requires sub-groups of {0}, which the device does not offer")]
    SubGroupSize(u32),
    #[error("it needs {0}, which the GPU does not offer")]
    Lack(lockstep_codegen::gpu::Lack),
    #[error("it requires work-groups of {required:?}, not {local:?}")]
    NotAsRequired { required: Vec<u64>, local: Vec<u64> },
    #[error(
        "a work-group of {local:?} must have between 1 and {limit} work-items, within {extent:?}"
    )]
    GroupSize { local: Vec<u64>, limit: u64, extent: Vec<u64> },
    #[error("the local range {local:?} does not divide the global range {global:?}")]
    Indivisible { local: Vec<u64>, global: Vec<u64> },
    #[error("the range {0:?} has more work-items than a size_t can count")]
    TooManyItems(Vec<u64>),
    #[error("it needs {needed} bytes of local memory, and there are {limit}")]
    LocalMemory { needed: u64, limit: u64 },
    #[error("it has a placeholder accessor that was not given to require()")]
    PlaceholderNotRequired,
    #[error("only an nd_range or a hierarchical kernel can have a local accessor")]
    LocalAccessorWithoutGroups,
}

/// The values of `sycl::errc` that the library gives.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug)]
#[repr(i32)]
pub enum Code {
    Runtime = 1,
    Kernel = 2,
    NdRange = 4,
    KernelArgument = 6,
    Build = 7,
    Invalid = 8,
    MemoryAllocation = 9,
    Platform = 10,
    KernelNotSupported = 13,
}

impl Error {
    fn code(&self) -> Code {
        match self {
            Self::Internal(_) | Self::Selector(_) => Code::Runtime,
            Self::OpenCl { kind, .. } => *kind,
            Self::TooNew(..) => Code::Platform,
            Self::OutOfMemory(_) | Self::Failed(Failure::OutOfMemory) => Code::MemoryAllocation,
            Self::Failed(_) => Code::Kernel,
            Self::Build(_) | Self::NotOutlined => Code::Build,
            Self::NoDevice(_)
            | Self::Graph(_)
            | Self::UnknownOperation(_)
            | Self::NotAllocated(_)
            | Self::OutsideBuffer { .. }
            | Self::ShortDestination { .. }
            | Self::NullRegion
            | Self::HugeRegion
            | Self::EmptyPattern
            | Self::NotProfiled => Code::Invalid,
            Self::Launch { refusal, .. } => match refusal {
                Refusal::Aspect
                | Refusal::RequiredTooLarge(_)
                | Refusal::SubGroupSize(_)
                | Refusal::Lack(_) => Code::KernelNotSupported,
                Refusal::NotAsRequired { .. }
                | Refusal::GroupSize { .. }
                | Refusal::Indivisible { .. }
                | Refusal::TooManyItems(_) => Code::NdRange,
                Refusal::LocalMemory { .. } => Code::MemoryAllocation,
                Refusal::PlaceholderNotRequired | Refusal::LocalAccessorWithoutGroups => {
                    Code::KernelArgument
                }
            },
        }
    }
}

impl From<OutOfMemory> for Error {
    fn from(OutOfMemory(size): OutOfMemory) -> Self {
        Self::OutOfMemory(size)
    }
}

impl From<lockstep_module::Error> for Error {
    fn from(error: lockstep_module::Error) -> Self {
        Self::Build(error.to_string())
    }
}

impl From<CompileError> for Error {
    fn from(error: CompileError) -> Self {
        match error {
            CompileError::OutOfMemory(cause) => cause.into(),
            _ => Self::Build(error.to_string()),
        }
    }
}

/// A `lockstep_error`, and then the text that it points to.
#[repr(C)]
pub struct Report {
    code: Code,
    message: *const c_char,
    text: CString,
    opencl_code: i32,
}
mirrors!(Report: lockstep_error { code, message });

// SAFETY: the pointer leads into the text, which the report owns.
unsafe impl Send for Report {}

/// What a function that can fail returns.
pub type Status = Option<Box<Report>>;

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        let text = CString::new(error.to_string().replace('\0', " ")).unwrap_or_default();
        let opencl_code = if let Error::OpenCl { code, .. } = error { code } else { 0 };
        Self { code: error.code(), message: text.as_ptr(), text, opencl_code }
    }
}

/// Runs the body of a function that can fail.
pub fn status(body: impl FnOnce() -> Result) -> Status {
    let result = catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|panic| Err(Error::Internal(panic_message(&*panic).into())));
    result.err().map(|error| Box::new(error.into()))
}

/// Runs the body of a function that has no error to give: a panic gives zero or null.
pub fn or_default<T: Default>(body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_default()
}

/// Says on the standard error stream what the program may never ask about.
pub fn print_error(message: std::fmt::Arguments) {
    let _ = std::io::stderr().write_all(format!("lockstep: error: {message}\n").as_bytes());
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_error_free(_: Status) {}

#[unsafe(no_mangle)]
extern "C" fn lockstep_error_opencl_code(error: &Report) -> i32 {
    error.opencl_code
}
