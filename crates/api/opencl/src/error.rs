//! A failed call: the code that the specification names, and the reason that the code alone loses.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;

use lockstep_runtime::{Failure, NoRoomToCompile, OutOfMemory};
use opencl_sys::cl_int;

use crate::boundary::Ref;
use crate::context::Context;

pub type Result<T = ()> = std::result::Result<T, Error>;

pub struct Error {
    pub code: cl_int,
    pub name: &'static str,
    pub reason: Box<str>,
    /// The context to tell, where the code alone would leave the user guessing.
    pub audience: Option<Ref<Context>>,
}

impl Error {
    /// Makes the error one that the user of `context` hears of.
    pub fn told_to(self, context: &Ref<Context>) -> Self {
        Self { audience: Some(context.clone()), ..self }
    }

    /// Sends the message of the failed OpenCL `function` where it is due. No lock may be held.
    pub fn report(&self, function: &str) {
        let Self { name, reason, audience, .. } = self;
        let message = format_args!("{function}: {name}: {reason}");
        let is_unheard = audience.as_ref().is_some_and(|context| !context.notify(message));
        log(if is_unheard { Verbosity::Kernels } else { Verbosity::All }, message);
    }
}

/// An [`Error`] from the name of its code and a format.
macro_rules! error {
    ($code:ident, $($reason:tt)+) => {
        $crate::error::Error {
            code: opencl_sys::$code,
            name: stringify!($code),
            reason: format!($($reason)+).into(),
            audience: None,
        }
    };
}

/// Returns an [`Error`] unless the rule holds.
macro_rules! ensure {
    ($rule:expr, $($error:tt)+) => {
        let holds: bool = $rule;
        if !holds {
            return Err(error!($($error)+));
        }
    };
}

impl From<OutOfMemory> for Error {
    fn from(cause: OutOfMemory) -> Self {
        error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{cause}")
    }
}

impl From<NoRoomToCompile> for Error {
    fn from(cause: NoRoomToCompile) -> Self {
        error!(CL_OUT_OF_HOST_MEMORY, "{cause}")
    }
}

impl From<Failure> for Error {
    fn from(cause: Failure) -> Self {
        match cause {
            Failure::User(_) | Failure::Dependency | Failure::Cancelled => {
                error!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{cause}")
            }
            Failure::OutOfMemory => error!(CL_OUT_OF_HOST_MEMORY, "{cause}"),
            _ => error!(CL_OUT_OF_RESOURCES, "{cause}"),
        }
    }
}

/// The error for a `param_name` that the query does not have.
pub fn unknown_query(name: u32) -> Error {
    error!(CL_INVALID_VALUE, "param_name {name:#x} is not supported")
}

/// How much goes to standard error.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Verbosity {
    Nothing,
    /// Why a kernel is refused or a command failed, if no callback hears of it.
    Kernels,
    All,
}

/// Writes a line to standard error if `LOCKSTEP_LOG` asks for that much.
pub fn log(needed: Verbosity, message: impl Display) {
    static WANTED: LazyLock<Verbosity> =
        LazyLock::new(|| match std::env::var("LOCKSTEP_LOG").unwrap_or_default().as_str() {
            "0" => Verbosity::Nothing,
            "" if !lockstep_runtime::is_checking() => Verbosity::Kernels,
            _ => Verbosity::All,
        });
    if *WANTED >= needed {
        let _ = std::io::stderr().write_all(format!("lockstep: {message}\n").as_bytes());
    }
}
