//! Borrows functions from libclc. The library calls libclc's `NAME` as `libclc.NAME`.
//!
//! libclc's build for NVPTX is portable IR, apart from its conventions.

use std::env;

use crate::{Result, output, tool};

const PREFIX: &str = "libclc.";

/// Intrinsics that differ only on signalling NaNs, tied zeros and other rounding modes.
const SYNONYMS: [(&str, &str); 3] =
    [(".maximumnum.", ".maxnum."), (".minimumnum.", ".minnum."), (".rint.", ".roundeven.")];

/// A module in the library's conventions that defines those of `symbols` that belong to libclc.
pub fn extract<'a>(symbols: impl Iterator<Item = &'a String>) -> Result<String> {
    println!("cargo::rerun-if-env-changed=LOCKSTEP_LIBCLC");
    let file = env::var("LOCKSTEP_LIBCLC").unwrap_or_else(|_| "/usr/lib/clc/nvptx64--.bc".into());
    let wanted = symbols.filter_map(|symbol| symbol.strip_prefix(PREFIX));
    let module = output(
        tool("llvm-extract")
            .args(["--recursive", "--keep-const-init", "-S", "-o", "-", &file])
            .args(wanted.map(|name| format!("--func={name}"))),
    )
    .map_err(|error| format!("cannot read {file} (from libclc-22): {error}"))?;
    Ok(module.lines().map(|line| adapt(line) + "\n").collect())
}

fn adapt(line: &str) -> String {
    // NVPTX's constant address space has the number of SPIR's generic one.
    let line = line.replace("addrspace(4)", "addrspace(2)").replace(" hidden ", " ");
    if line.contains("@llvm.") {
        return SYNONYMS.iter().fold(line, |line, (theirs, ours)| line.replace(theirs, ours));
    }
    let line = line.replacen('@', &format!("@{PREFIX}"), 1).replace(" fastcc ", " ");
    if line.starts_with('@') {
        return line.replacen(" = ", " = internal ", 1);
    }
    match line.strip_prefix("define ") {
        Some(rest) => format!("define spir_func {rest}"),
        None => line.replace("call ", "call spir_func "),
    }
}
