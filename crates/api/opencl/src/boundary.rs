//! Where C meets Rust: entry points, handles, pointer arguments and the answers to queries.

pub mod entry;
mod handle;
mod info;
mod pointers;

pub use handle::{Destructors, Handle, Object, ObjectKind, Ref, Retained, hold_table};
pub use handle::{release, release_at, retain, retain_at};
pub use info::Info;
pub use pointers::{Array, ArrayOut, Notify, Out, Properties, Text, UserData};
