//! The C interface under the headers of CUDA and HIP: `include/lockstep/cuda.h`.
//!
//! This crate is internal. It has what is particular to CUDA: its handles, its error codes, and the
//! order between its streams. Memory, compilation and scheduling belong to `lockstep-runtime`.

mod attributes;
mod device;
mod error;
mod event;
mod exit;
mod graph;
mod handles;
mod kernel;
mod memory;
mod module;
mod operation;
mod program;
mod stream;
mod transfer;
