//! Turns source text into device modules, with Clang as a child process.
//!
//! This crate is internal to Lockstep, and not a public API.

pub mod clang;
pub mod cxx;
pub mod opencl;
