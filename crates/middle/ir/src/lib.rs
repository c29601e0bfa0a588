//! The kernel IR. This crate is internal to Lockstep and has no stable API.
//!
//! A [`Kernel`] is one function with every call inlined, written for a single work-item. It is in
//! SSA form with block parameters, and its control flow is unstructured. The vectorizer's output
//! is a [`Function`] too, written for a single thread.
//!
//! There is no poison and no undefined value: every operation has a result for every input, as
//! stated on [`Op`]. Only an access outside an object is undefined.
//!
//! A value may be a vector of any length. Arithmetic, comparisons and casts work on each element.

#![forbid(unsafe_code)]

mod builder;
mod cfg;
mod dialect;
mod function;
mod interpret;
mod kernel;
mod language;
mod launch;
mod op;
mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use cfg::{Cfg, reverse_postorder};
pub use dialect::{ContextField, Dialect, TileOp};
pub use function::{Block, BlockData, Edge, Function, Inst, Odds, Terminator, Value, Variable};
pub use interpret::{Fault, Host, Launch, Member, Memory, Trap, collective_results, interpret};
pub use kernel::{Call, CallData, File, Kernel, Location, Object, ObjectData, Storage};
pub use language::{ANY_WARPS_PREFIX, Language, WHOLE_WARPS_PREFIX, cuda_function};
pub use launch::{Facts, Grid, KnownInteger};
pub use op::{
    Access, AtomicOp, BinaryOp, CastOp, Collective, Dim, Note, Op, Ordering, Predicate, Query,
    Scope, Service, Space, TernaryOp, UnaryOp, Until,
};
pub use text::ParseError;
pub use types::{Scalar, Type};
pub use verify::{VerifyError, verify, verify_function};
