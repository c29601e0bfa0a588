//! The checker. This crate is internal to Lockstep and has no stable API.
//!
//! [`instrument`] adds checks to a kernel, which is then vectorized like any other. What a
//! work-item can tell by itself is decided in its own code: which bits are undefined, and whether
//! an access that cannot race is within bounds. For the rest, each vector of work-items calls a
//! [`Monitor`]. Between commands, each allocation has a [`Trail`] and each command a [`Rank`].

#![forbid(unsafe_code)]

mod finding;
mod instrument;
mod monitor;
pub mod outlets;
mod pattern;
mod rank;
mod site;
mod suppressions;
mod trail;

pub use finding::{Finding, FindingKind, SourceLocation};
pub use instrument::instrument;
pub use monitor::{Allocation, Call, History, Launch, Memory, Monitor, Operands, POISON};
pub use rank::Rank;
pub use site::Sites;
pub use suppressions::{Suppressions, SuppressionsError};
pub use trail::{Touch, Trail, Visitor};
