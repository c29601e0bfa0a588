//! Names this release by the sources that decide what machine code means. The command and the
//! driver are separate files, and must agree on it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const SOURCES: [&str; 9] = [
    "src",
    "../../middle/ir/src",
    "../../middle/llvm/src",
    "../../middle/module/src",
    "../../middle/passes/src",
    "../planner/src",
    "../simd/src",
    "../../front/spirv/src",
    "../../../library",
];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in SOURCES {
        println!("cargo::rerun-if-changed={folder}");
        hash(folder.as_ref(), &mut hasher)?;
    }
    println!("cargo::rustc-env=LOCKSTEP_SOURCES={:016x}", hasher.finish());
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let entries = fs::read_dir(path)?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}
