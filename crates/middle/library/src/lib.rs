//! OpenCL C's built-in functions, by their mangled `spir64` names, as LLVM IR text.
//!
//! The build compiles `library/*.cl` and the parts of libclc that it uses, and stores each function
//! apart. A kernel that calls `sin` therefore parses a few kilobytes. Most vector overloads are not
//! stored, but written on request from their scalar overload.
//!
//! This crate is internal to Lockstep, and not a public API.

mod elementwise;
mod format;
mod store;

use std::borrow::Cow;
use std::collections::HashSet;

use format::ItemKind;

/// The start of every module: Clang's data layout and triple.
const HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/header.ll"));

/// Whether the library has a function of this name.
pub fn defines(symbol: &str) -> bool {
    definition(symbol).is_some()
}

/// A module that defines those of `symbols` that the library has, and all that they need.
///
/// Its definitions are `linkonce_odr`, and it imports only LLVM's intrinsics and the
/// `__lockstep_` vocabulary.
pub fn module_defining<'a>(symbols: impl IntoIterator<Item = &'a str>) -> String {
    let mut module = HEADER.to_owned();
    let mut pending: Vec<String> =
        symbols.into_iter().filter(|symbol| defines(symbol)).map(str::to_owned).collect();
    let mut seen = HashSet::new();
    while let Some(symbol) = pending.pop() {
        if !seen.insert(symbol.clone()) {
            continue;
        }
        let declaration = || store::find(&symbol).map(|item| item.text.into());
        if let Some(text) = definition(&symbol).or_else(declaration) {
            pending.extend(format::symbols_in(&text).map(str::to_owned));
            module.push_str(&text);
        }
    }
    module
}

/// Every stored definition's name. Vector overloads that are written on request are not among them.
pub fn stored_symbols() -> impl Iterator<Item = &'static str> {
    store::items().filter(|item| item.kind != ItemKind::Declaration).map(|item| item.name)
}

fn definition(symbol: &str) -> Option<Cow<'static, str>> {
    match store::find(symbol) {
        Some(item) if item.kind != ItemKind::Declaration => Some(item.text.into()),
        _ => elementwise::vector_overload(symbol).map(Cow::Owned),
    }
}
