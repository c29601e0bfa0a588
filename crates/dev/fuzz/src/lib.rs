//! Generates kernels, and compares their compiled code with the interpreter and with itself. This
//! crate is internal to Lockstep and has no stable API.
//!
//! A [`Case`] is the OpenCL C source of one kernel, which says in comments how it is run:
//!
//! ```c
//! // launch: 20,3 / 8,2 + 5,0
//! kernel void k(global int *out /*240*/, local int *tile /*64*/, int rows /*3*/) { … }
//! ```
//!
//! `docs/testing.md` has the whole notation. [`generate`] writes such cases, so a failure can go
//! into `tests/files` as it is printed.

mod campaign;
mod case;
mod draft;
mod generate;
mod isolate;
mod judge;
mod run;
mod variant;
mod vectorized;

pub use campaign::{Campaign, Finding};
pub use case::Case;
pub use draft::Draft;
pub use generate::{Feature, features, generate};
pub use judge::Judge;
pub use run::Outcome;
pub use variant::{Runner, Variant, coverage};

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
    /// A streaming store may still be under way when the code comes to this.
    #[error("unfenced: a streaming store can pass {0}")]
    Unfenced(String),
    /// A launch, counted from 0, left other bytes in a buffer than it should have.
    #[error(
        "difference: after launch {launch}, `{buffer}` has {found:02x?} from byte {offset}, \
         not {expected:02x?}"
    )]
    #[allow(missing_docs)]
    Difference { launch: usize, buffer: String, offset: usize, found: Vec<u8>, expected: Vec<u8> },
}

impl From<lockstep_module::Error> for Failure {
    fn from(error: lockstep_module::Error) -> Self {
        Self::Compile(error.into())
    }
}

impl Failure {
    fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }
}
