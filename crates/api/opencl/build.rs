//! Link settings of the shared library.

use std::error::Error;
use std::{env, fs};

const LINK_ARGUMENTS: [&str; 6] = [
    // A loader may close the driver at exit, while its threads still run its code.
    "-Wl,-z,nodelete",
    "-Wl,-soname,liblockstep_opencl.so",
    // See src/exit.rs.
    "-Wl,--wrap=__cxa_atexit",
    // The file is also a program: Clang.
    "-l:Scrt1.o",
    "-Wl,--entry=_start",
    "-Wl,--undefined=lockstep_clang_main,--defsym=main=lockstep_clang_main",
];

/// LLVM asks for these as shared libraries, which a user's system may lack or have too old.
const LINKED_IN: [&str; 3] = ["stdc++", "z", "zstd"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    for argument in LINK_ARGUMENTS {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
    // The linker finds these scripts before the system's libraries.
    let folder = env::var("OUT_DIR")?;
    for name in LINKED_IN {
        fs::write(format!("{folder}/lib{name}.so"), format!("INPUT(-l:lib{name}.a)\n"))?;
    }
    println!("cargo::rustc-link-search=native={folder}");
    Ok(())
}
