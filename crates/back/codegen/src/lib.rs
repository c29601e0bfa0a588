//! Machine code for CPUs, and for GPUs in [`gpu`]. This crate is internal to Lockstep and has no stable API.
//!
//! A [`CpuKernel`] compiles a variant for each kind of launch that it meets, and answers a
//! [`Request`] with a [`Dispatch`]: numbered units of work that any threads may run.

mod ahead;
mod background;
mod career;
mod compile;
mod copies;
mod dispatch;
mod experience;
mod fact_set;
mod facts;
pub mod gpu;
mod image;
mod kernel;
mod native;
mod preview;
mod settings;
mod spec;
mod stepwise;
mod target;
mod text;
mod trial;
mod variant;

pub use ahead::{AheadVariant, foresee};
pub use background::{Compilation, Task};
pub use compile::{Listing, listing};
pub use copies::Copies;
pub use dispatch::{Dispatch, Environment, Host, Request, Timing};
pub use kernel::CpuKernel;
pub use lockstep_planner::{MAX_GROUP_SIZE, ThreadCopy, is_group, suggest_local_size};
pub use lockstep_simt::{MEETING_BYTES, log};
pub use native::native_code;
pub use preview::preview;
pub use settings::{Settings, is_observed, is_on};
pub use spec::{Code, Vectorized};
pub use stepwise::StepwiseCode;
pub use target::{Target, host_vector_bytes};

/// Why there is no code for a kernel.
#[allow(missing_docs)]
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("kernels cannot be checked and debugged in one run")]
    CheckAndDebug,
    #[error(transparent)]
    Module(#[from] lockstep_module::Error),
    #[error(transparent)]
    Vectorizer(#[from] lockstep_simd::Error),
    #[error(transparent)]
    Llvm(#[from] lockstep_llvm::Error),
    #[error("a fault in Lockstep: {0}")]
    Verify(#[from] lockstep_ir::VerifyError),
    #[error("kernel `{kernel}` needs {lack}, which the GPU does not offer")]
    NotOnGpu { kernel: String, lack: gpu::Lack },
    #[error("{0}")]
    Driver(String),
    #[error("cannot store machine code: {0}")]
    Store(#[from] postcard::Error),
    #[error("unknown target `{triple}`; the targets are {}", .known.join(", "))]
    UnknownTarget { triple: String, known: Vec<&'static str> },
    #[error("unknown CPU `{cpu}`; this target has {}", .known.join(", "))]
    UnknownCpu { cpu: String, known: Vec<&'static str> },
    #[error("{variable} is `{value}`, but must be {expected}")]
    Variable { variable: &'static str, value: String, expected: &'static str },
    #[error("cannot write `{}`: {cause}", .path.display())]
    Write { path: std::path::PathBuf, cause: std::sync::Arc<std::io::Error> },
}
