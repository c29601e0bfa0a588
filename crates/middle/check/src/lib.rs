//! The checker. This crate is internal to Lockstep and has no stable API.
//!
//! [`instrument`] adds checks to a kernel, which is then vectorized like any other. What a
//! work-item can tell by itself is decided in its own code: which bits are undefined, and whether
//! an index fits a private array. For the rest, each vector of work-items calls a [`Monitor`].

#![forbid(unsafe_code)]

mod finding;
mod instrument;
mod monitor;
mod site;

pub use finding::{Finding, FindingKind, SourceLocation};
pub use instrument::instrument;
pub use monitor::{Allocation, Call, History, Launch, Memory, Monitor, Operands};
pub use site::Sites;
