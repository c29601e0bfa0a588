//! What went wrong, and at which instruction.

use std::fmt;

use crate::binary::Inst;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error(Box<(ErrorKind, Option<InstructionLocation>)>);

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    /// The module breaks a rule of SPIR-V.
    #[error("malformed SPIR-V: {0}")]
    Malformed(String),
    /// The module uses something that Lockstep does not run.
    #[error("unsupported SPIR-V: {0}")]
    Unsupported(String),
    /// The module passes one of the [`limits`](crate::limits).
    #[error("SPIR-V past a limit: {what} may be at most {limit}")]
    Limit {
        /// The quantity that is too large.
        what: &'static str,
        /// Its largest value.
        limit: u64,
    },
    /// The requested kernel is not in the module.
    #[error("the SPIR-V module has no kernel `{0}`")]
    NoSuchKernel(String),
    /// A value given for a specialization constant has the wrong size.
    #[error("specialization constant {id} has {expected} bytes, but was given {given}")]
    SpecValueSize {
        /// The constant's `SpecId`.
        id: u32,
        /// The size of its type.
        expected: usize,
        /// The size of the value.
        given: usize,
    },
}

/// The instruction that an [`Error`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstructionLocation {
    /// Its name, such as `OpIAdd`.
    pub instruction: String,
    /// Its distance from the start of the module, in words.
    pub offset: usize,
    /// The function that holds or needs it.
    pub function: Option<String>,
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.0
    }

    /// The instruction at fault, if there is one.
    pub fn place(&self) -> Option<&InstructionLocation> {
        self.0.1.as_ref()
    }

    /// Blames `inst`, unless something that it depends on is already blamed.
    pub(crate) fn at(self, inst: Inst) -> Self {
        self.at_named(inst.name(), inst.offset)
    }

    pub(crate) fn at_named(mut self, instruction: String, offset: usize) -> Self {
        self.0.1.get_or_insert(InstructionLocation { instruction, offset, function: None });
        self
    }

    pub(crate) fn in_function(mut self, name: String) -> Self {
        if let Some(place) = &mut self.0.1 {
            place.function.get_or_insert(name);
        }
        self
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new((kind, None)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.kind())?;
        let Some(place) = self.place() else { return Ok(()) };
        write!(f, " ({} at word {}", place.instruction, place.offset)?;
        if let Some(function) = &place.function {
            write!(f, ", in function `{}`", function.escape_debug())?;
        }
        write!(f, ")")
    }
}

pub(crate) fn malformed(why: impl Into<String>) -> Error {
    ErrorKind::Malformed(why.into()).into()
}

pub(crate) fn unsupported(what: impl Into<String>) -> Error {
    ErrorKind::Unsupported(what.into()).into()
}

pub(crate) fn require(holds: bool, rule: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(rule)) }
}

pub(crate) fn within_limit(what: &'static str, value: u64, limit: u64) -> Result<()> {
    if value <= limit { Ok(()) } else { Err(ErrorKind::Limit { what, limit }.into()) }
}

/// The name of an enumerant, or its number if SPIR-V has no name for it.
pub(crate) fn enumerant(known: Option<impl fmt::Debug>, number: u32) -> String {
    known.map_or_else(|| number.to_string(), |name| format!("{name:?}"))
}
