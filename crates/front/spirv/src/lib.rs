//! Reads kernel-flavoured SPIR-V 1.0 to 1.6 and writes a device module as LLVM IR text.
//! This crate is internal to Lockstep, not a public API.
//!
//! [`Module::parse`] only indexes the words. [`Module::translate`] then visits what its [`Roots`]
//! reach, so a module is judged by the instructions that it uses and never by its capabilities.
//!
//! The reader checks ids, operand types and the [`limits`]. Rules on a whole function, such as
//! dominance, are left to LLVM's verifier, which the caller must run. Pipes and device
//! enqueue are refused by the name of their instruction, and so is every execution mode and
//! decoration that could change a result and is not obeyed.

#![forbid(unsafe_code)]

mod binary;
mod constants;
mod decorations;
mod error;
mod fold;
mod function;
mod image;
mod kernel;
pub mod limits;
mod lines;
mod modes;
mod module;
pub mod support;
mod text;
mod translate;
mod types;
mod volatile;

pub use error::{Error, ErrorKind, InstructionLocation};
pub use image::sampler_mode;
pub use module::{Module, SpecConstant};
pub use translate::{Roots, SpecValues};
