//! Puts the driver and its files into the command, since Cargo installs only executables. This
//! crate is internal to Lockstep and has no stable API.
//!
//! It is a macro because a build script runs before the driver has been built.

#![forbid(unsafe_code)]

use std::env;
use std::path::{Path, PathBuf};

use proc_macro::TokenStream;
use walkdir::WalkDir;

const LAYOUT: &str = include_str!("../../../../packaging/layout");

/// A slice of relative paths with their contents. It is empty with `LOCKSTEP_UNBUNDLED`, and when
/// nothing is being linked.
#[proc_macro]
pub fn files(_: TokenStream) -> TokenStream {
    let mut files = Vec::new();
    if let Some(driver) = driver().filter(|_| env::var_os("LOCKSTEP_UNBUNDLED").is_none()) {
        files.push((PathBuf::from("liblockstep_opencl.so"), driver));
        let lines = LAYOUT.lines().filter(|line| !line.starts_with('#'));
        for (folder, pattern) in lines.filter_map(|line| line.split_once(' ')) {
            files.extend(matches(pattern).flat_map(|source| contents(folder.as_ref(), &source)));
        }
    }
    let entry =
        |(name, path): &(PathBuf, PathBuf)| format!("({name:?}, include_bytes!({path:?})),");
    let entries: String = files.iter().map(entry).collect();
    // Naming the variable makes Cargo build again when it changes.
    let code = format!("{{ let _ = option_env!(\"LOCKSTEP_UNBUNDLED\"); &[{entries}] }}");
    code.parse().expect("paths print as string literals")
}

fn matches(pattern: &str) -> impl Iterator<Item = PathBuf> {
    let llvm = env::var("LLVM_SYS_221_PREFIX").unwrap_or_else(|_| "/usr/lib/llvm-22".into());
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");
    let pattern = pattern.replace("$ARCH", env::consts::ARCH);
    let pattern = pattern.replace("$LLVM", &glob::Pattern::escape(&llvm));
    let pattern = Path::new(&glob::Pattern::escape(checkout)).join(pattern);
    let paths = glob::glob(&pattern.to_string_lossy()).expect("the layout's patterns are valid");
    paths.map(|path| path.expect("the layout's folders can be listed"))
}

/// The files of `source` once it is put into `folder`, each with the file that it comes from.
fn contents(folder: &Path, source: &Path) -> Vec<(PathBuf, PathBuf)> {
    let above = source.parent().expect("no pattern matches the root");
    let entries = WalkDir::new(source).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.expect("the layout's folders can be listed").into_path());
    let name = |path: &Path| folder.join(path.strip_prefix(above).expect("the walk began there"));
    paths.filter(|path| path.is_file()).map(|path| (name(&path), path)).collect()
}

/// Cargo names the driver's Rust library to the compiler, and leaves the shared one beside it.
fn driver() -> Option<PathBuf> {
    std::env::args().find_map(|argument| {
        let library = argument.strip_prefix("lockstep_opencl=")?.strip_suffix(".rlib")?;
        Some(format!("{library}.so").into())
    })
}
