//! Generates single-source C++ programs, and compares each kernel with the same function run on the
//! host. So the oracle shares nothing with Lockstep's compiler but Clang's front end.
//! This crate is internal to Lockstep, not a public API.
//!
//! A program is valid and free of races, and depends only on its seed. The headers in `harness`
//! give it its memory, launch it on both sides, and compare what they leave.

#![forbid(unsafe_code)]

mod campaign;
mod generate;
mod program;
mod runner;

pub use campaign::{Finding, campaign};
pub use generate::generate;
pub use program::{Program, translation_unit};
pub use runner::{Error, Runner};
