//! The ways to run a case.

mod checked;
mod cpu;
mod gpu;
mod guarded;
mod interpreted;
mod threads;

pub(crate) use guarded::Placed;

/// The contents of each buffer after a launch.
#[derive(Clone, PartialEq, Eq)]
pub struct Outcome(pub(crate) Vec<Vec<u8>>);
