//! Clang, linked into the driver. This crate is internal to Lockstep, and has only C++.
//!
//! The driver's file is also a program, whose `main` is in `main.cpp`. `lockstep-clang` runs it.

// Clang shares the driver's LLVM.
use lockstep_llvm as _;
