//! Device modules, from linking to the kernel IR. This crate is internal to Lockstep and has no
//! stable API.
//!
//! A device module is LLVM IR for `spir64` whose only imports are the built-in library and a small
//! vocabulary of ids, barriers and collectives. Work is put off for as long as it can be:
//!
//! | Step | When | What |
//! |---|---|---|
//! | [`Program::link`] | a build | parses, checks and links [`Unit`]s; lays out arguments and variables |
//! | [`Program::prepare`] | a kernel's first use | takes its call graph, links the library, defends and inlines |
//! | [`Prepared::lower`] | each variant | folds the launch's facts, simplifies, and lifts to the kernel IR |

#![forbid(unsafe_code)]

mod calls;
mod constant;
pub mod container;
pub mod dispatch;
mod error;
mod fact_sources;
mod fields;
mod flow;
pub mod image;
mod lift;
mod lower;
mod pointee;
mod prepare;
pub mod print;
mod program;
mod signature;
mod source;
pub mod stepwise;
mod sub_groups;
mod unit;
mod variables;
mod vocabulary;
mod writers;

pub use calls::check_calls;
pub use constant::plain_bytes;
pub use error::{CallChain, Cause, Error};
pub use fact_sources::{FactSources, Integer, Role, Step};
pub use fields::{Field, FieldKind};
pub use lower::Simplify;
pub use prepare::{LAYOUT, Prepared, Purpose, Usage};
pub use program::Program;
pub use signature::{
    ARGUMENT_ALIGN, ArgInfo, FLUSHING, MAX_LOCAL_BYTES, Number, Param, ParamKind, Signature,
};
pub use source::{brief, is_system_header, readable, shown_path};
pub use sub_groups::{DEFAULT_SUB_GROUP_SIZE, SUB_GROUP_SIZES, chosen_sub_group_size};
pub use unit::{Unit, is_debugging};
pub use variables::{Relocation, VariableBlock};
pub use vocabulary::{Builtin, Mark, Slm, intrinsic_name, is_built_in};
