//! Tests of the shared library through its C interface, called as an ICD loader calls it.

#[macro_use]
mod host;

mod events;
mod extensions;
mod failures;
mod guest;
mod images;
mod launches;
mod limits;
mod locks;
mod memory;
mod pointers;
mod programs;
mod rounding;
mod stress;
mod trials;
mod variants;
mod waiting;
