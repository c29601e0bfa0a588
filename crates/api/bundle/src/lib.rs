//! Puts the driver and the headers into the command, since Cargo installs only executables. This
//! crate is internal to Lockstep and has no stable API.
//!
//! It is a macro because a build script runs before the driver has been built.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};

use proc_macro::TokenStream;
use walkdir::WalkDir;

/// A slice of relative paths with their contents. It is empty with `LOCKSTEP_UNBUNDLED`, and when
/// nothing is being linked.
#[proc_macro]
pub fn files(_: TokenStream) -> TokenStream {
    let mut files = Vec::new();
    if let Some(driver) = driver().filter(|_| std::env::var_os("LOCKSTEP_UNBUNDLED").is_none()) {
        files.push((PathBuf::from("liblockstep_opencl.so"), driver));
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
        for entry in WalkDir::new(root.join("include")).sort_by_file_name() {
            let path = entry.expect("the headers can be listed").into_path();
            let name = path.strip_prefix(&root).expect("the walk began there").to_owned();
            files.extend(path.is_file().then_some((name, path)));
        }
    }
    let entry =
        |(name, path): &(PathBuf, PathBuf)| format!("({name:?}, include_bytes!({path:?})),");
    let entries: String = files.iter().map(entry).collect();
    // Naming the variable makes Cargo build again when it changes.
    let code = format!("{{ let _ = option_env!(\"LOCKSTEP_UNBUNDLED\"); &[{entries}] }}");
    code.parse().expect("paths print as string literals")
}

/// Cargo names the driver's Rust library to the compiler, and leaves the shared one beside it.
fn driver() -> Option<PathBuf> {
    std::env::args().find_map(|argument| {
        let library = argument.strip_prefix("lockstep_opencl=")?.strip_suffix(".rlib")?;
        Some(format!("{library}.so").into())
    })
}
