//! The OpenCL 3.0 driver, an installable client driver (`cl_khr_icd`).
//!
//! This crate is internal: its only interface is the C one. It checks arguments and keeps OpenCL's
//! objects; memory, scheduling and threads belong to `lockstep-runtime`.
//!
//! Each OpenCL function is a Rust function of the same name that returns a `Result`. The
//! `boundary` module turns it into a C entry point, and `icd` lists those for the loader. The same
//! library exports the C interface of the SYCL headers, whose objects `sycl` joins to OpenCL's.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "OpenCL fixes names and parameters")]

// The driver's file holds these too.
use {lockstep_clang_main as _, lockstep_command as _, lockstep_cudart as _};

#[macro_use]
mod error;

mod absent;
mod boundary;
mod buffer;
mod build;
mod context;
mod device;
mod device_info;
mod enqueue;
mod event;
mod exit;
mod failures;
mod icd;
mod image;
mod kernel;
mod kernel_info;
mod launch;
mod platform;
mod program;
mod queue;
mod rect;
mod sampler;
mod shared;
mod svm;
mod sycl;
mod transfer;
mod users;
mod usm;
