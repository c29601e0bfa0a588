//! Where C meets Rust: entry points, handles, pointer arguments and the answers to queries.

pub mod entry;
mod handle;
mod info;
mod pointers;

pub use handle::{Destructors, Handle, Object, ObjectKind, Ref, hold_table, release, retain};
pub use info::Info;
pub use pointers::{Array, ArrayOut, Notify, Out, Properties, Text, UserData};
