//! Compiles the code with which executables load the driver.

use std::collections::BTreeSet;
use std::error::Error;
use std::{env, fs};

/// The headers that declare the driver's functions.
const HEADERS: [&str; 5] = ["runtime.h", "image.h", "graph.h", "opencl.h", "cuda.h"];
const SOURCE: &str = "src/cxx/link/find_driver.c";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let mut lines = BTreeSet::new();
    for header in HEADERS.map(|name| format!("../../../include/lockstep/{name}")) {
        println!("cargo::rerun-if-changed={header}");
        lines.extend(functions(&fs::read_to_string(header)?).map(|it| format!("FUNCTION({it})\n")));
    }
    let folder = env::var("OUT_DIR")?;
    fs::write(format!("{folder}/functions.inc"), String::from_iter(lines))?;

    let prefix = env::var("LLVM_SYS_221_PREFIX").unwrap_or_else(|_| "/usr/lib/llvm-22".into());
    let mut build = cc::Build::new();
    build.compiler(format!("{prefix}/bin/clang")).opt_level(2).debug(false);
    build.include(folder).file(SOURCE).cargo_metadata(false).compile("find_driver");
    Ok(())
}

/// The words of the form `lockstep_name(`.
fn functions(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter_map(|word| word.strip_suffix('(')).filter(|name| name.starts_with("lockstep_"))
}
