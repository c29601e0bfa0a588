//! What the build script and the crate agree on.
//!
//! `items.ll` holds the items in the order of their names, each as its kind's letter, its name, a
//! line break and its text. `index.bin` holds each item's start and end, as little-endian `u32`s.

/// What an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ItemKind {
    /// A function without a body.
    Declaration = b'D',
    /// A function or a table.
    Definition = b'F',
    /// A scalar function whose vector overloads apply it to each element.
    Elementwise = b'E',
}

/// The names that follow an `@` in LLVM IR.
pub fn symbols_in(text: &str) -> impl Iterator<Item = &str> {
    let ends_name = |c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '.');
    text.split('@').skip(1).filter_map(move |rest| rest.split(ends_name).next())
}
