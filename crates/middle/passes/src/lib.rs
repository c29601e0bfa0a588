//! Analyses and rewrites of the kernel IR that suit any target. This crate is internal to Lockstep
//! and has no stable API.

#![forbid(unsafe_code)]

mod atomic;
pub mod bits;
pub mod loops;
pub mod nest;
pub mod normalize;
pub mod promote;
mod reducible;
mod rewrite;
pub mod roots;
pub mod schedule;
pub mod tidy;

pub use atomic::plain_atomic;
pub use rewrite::{Replacements, expression, instructions, rewrite, used_values};
