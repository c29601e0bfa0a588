//! Why a program or a kernel is refused.

use std::fmt;

/// Why a unit, a program or a kernel is refused.
#[allow(missing_docs)]
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Spirv(String),
    #[error(transparent)]
    Llvm(#[from] lockstep_llvm::Error),
    #[error("the module is for `{0}`, not for spir64")]
    Target(String),
    #[error("invalid program binary: {0}")]
    Container(&'static str),
    #[error("the module has no specialization constant {0}")]
    UnknownSpecConstant(u32),
    #[error("specialization constant {id} has {expected} bytes, not {given}")]
    SpecConstantSize { id: u32, expected: usize, given: usize },
    #[error("LOCKSTEP_SUB_GROUP_SIZE is `{0}`, but must be 1, 4, 8, 16, 32 or 64")]
    ChosenSubGroupSize(String),
    #[error("variable `{name}`: {cause}")]
    Variable { name: String, cause: Cause },
    /// `place` is `FILE:LINE:COL`, where that is known.
    #[error("kernel `{kernel}`: {cause}{chain}")]
    Kernel { kernel: String, cause: Cause, chain: CallChain, place: Option<String> },
}

impl Error {
    /// The error as a line of a build log.
    pub fn diagnostic(&self) -> String {
        match self {
            Self::Kernel { place: Some(place), .. } => format!("{place}: error: {self}"),
            _ => format!("error: {self}"),
        }
    }

    pub(crate) fn in_kernel(kernel: &str, cause: Cause) -> Self {
        Self::Kernel { kernel: kernel.into(), cause, chain: CallChain::default(), place: None }
    }
}

impl From<lockstep_spirv::Error> for Error {
    fn from(error: lockstep_spirv::Error) -> Self {
        Self::Spirv(error.to_string())
    }
}

/// What is wrong with a kernel or a variable.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("unresolved call to `{0}`")]
    UnresolvedCall(String),
    #[error("unresolved variable `{0}`")]
    UnresolvedVariable(String),
    #[error("`{0}` is recursive, so it cannot use barriers or images")]
    Recursion(String),
    #[error("a call to `{0}` does not match its definition")]
    MismatchedCall(String),
    #[error("a call through a pointer can lead to no function that the program has for devices")]
    IndirectCall,
    #[error("inline assembly is not supported")]
    InlineAssembly,
    #[error("private arrays must have a constant size")]
    DynamicArray,
    #[error("the size of slm_init must be a constant or a specialization constant")]
    DynamicSlm,
    #[error("the sub-group size {0} is not a power of two up to 64")]
    SubGroupSize(u64),
    #[error("over the limit of {limit} {what}")]
    Limit { what: &'static str, limit: u64 },
    #[error("`{0}` is not supported")]
    Unsupported(String),
}

impl Cause {
    pub(crate) fn unsupported(what: impl ToString) -> Self {
        let text = what.to_string();
        Self::Unsupported(text.split(", !").next().unwrap_or(&text).chars().take(200).collect())
    }
}

/// The functions from a kernel down to a fault, the kernel first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallChain(pub Vec<String>);

impl fmt::Display for CallChain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            0 | 1 => Ok(()),
            _ => write!(f, " (call chain: {})", self.0.join(" -> ")),
        }
    }
}
