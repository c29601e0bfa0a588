//! Compares compiled kernels with the interpreter. This crate is internal to Lockstep and has no
//! stable API.
//!
//! A case is the OpenCL C source of one kernel, which says in comments how it is run:
//!
//! ```c
//! // launch: 20,3 / 8,2 + 5,0
//! kernel void k(global int *out /*240*/, local int *tile /*64*/, int rows /*3*/) { … }
//! ```
//!
//! The launch is `GLOBAL / LOCAL + OFFSET`, where `LOCAL` may be `any` and the offset may be left
//! out. After a pointer stands the size of its memory in bytes, and after an integer its value.
//! Buffers and other arguments get contents that depend only on their names.
//!
//! [`generate`] writes such cases, so a failure can go into `tests/files` as it is printed.

mod campaign;
mod case;
mod check;
mod compare;
mod draft;
mod generate;
mod gpu;
mod guarded;
mod isolate;
mod variant;

pub use campaign::{Finding, campaign};
pub use case::Case;
pub use compare::Outcome;
pub use draft::Draft;
pub use generate::generate;
pub use variant::{Runner, Variant};

/// Why a case did not pass.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// It does not build, or it traps in the interpreter.
    #[error("invalid: {0}")]
    Invalid(String),
    /// There is no machine code for it.
    #[error("not compiled: {0}")]
    Compile(#[from] lockstep_codegen::Error),
    /// The checker objects to it.
    #[error("finding: {0}")]
    Finding(String),
    /// The GPU is missing, or refused the kernel, or faulted.
    #[error("gpu: {0}")]
    Gpu(String),
    /// Compiled code wrote next to this memory.
    #[error("overrun: a store went past `{0}`")]
    Overrun(String),
    /// Compiled code left other bytes in a buffer than the interpreter did.
    #[error("difference: `{buffer}` has {found:02x?} from byte {offset}, not {expected:02x?}")]
    #[allow(missing_docs)]
    Difference { buffer: String, offset: usize, found: Vec<u8>, expected: Vec<u8> },
}

impl Failure {
    fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }
}
