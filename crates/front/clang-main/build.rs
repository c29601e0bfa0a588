//! Compiles the program, and links Clang's libraries.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

const SOURCES: [&str; 5] = ["main", "driver", "front_end", "assembler", "left_out"];

/// Each comes before those that it needs.
const LIBRARIES: &str = "FrontendTool CodeGen RewriteFrontend ExtractAPI StaticAnalyzerFrontend \
    StaticAnalyzerCheckers StaticAnalyzerCore CrossTU InstallAPI Index Format ToolingInclusions \
    ToolingCore Driver DependencyScanning Frontend Options Parse Serialization Sema \
    AnalysisLifetimeSafety Analysis APINotes Edit ASTMatchers AST Rewrite Lex Support Basic";

/// Clang's own headers that OpenCL C may include.
const HEADERS: [&str; 7] =
    ["opencl-c*.h", "std*.h", "__std*.h", "float.h", "__float_*.h", "limits.h", "iso646.h"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = env::var("LLVM_SYS_221_PREFIX").unwrap_or_else(|_| "/usr/lib/llvm-22".into());
    if !Path::new(&prefix).join("lib/libclangFrontend.a").exists() {
        return Err(format!("{prefix} lacks Clang's libraries: install libclang-22-dev").into());
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("headers.inc"), embedded_headers(&prefix)?)?;

    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(1).debug(false);
    build.flag("-isystem").flag(format!("{prefix}/include")).include(folder);
    build.define("NDEBUG", None).flag("-fno-exceptions").flag("-fvisibility=hidden");
    build.files(SOURCES.map(|name| format!("src/{name}.cpp"))).compile("clang_main");

    println!("cargo::rustc-link-search=native={prefix}/lib");
    for name in LIBRARIES.split_whitespace() {
        println!("cargo::rustc-link-lib=static=clang{name}");
    }
    Ok(())
}

/// A C++ initializer with each header's name and text.
fn embedded_headers(prefix: &str) -> Result<String, Box<dyn Error>> {
    let mut entries = String::new();
    for pattern in HEADERS {
        let folder = glob::Pattern::escape(prefix);
        for path in glob::glob(&format!("{folder}/lib/clang/22/include/{pattern}"))? {
            let path = path?;
            let (name, text) = (path.file_name().unwrap_or_default(), fs::read_to_string(&path)?);
            writeln!(entries, "{{{name:?}, R\"lockstep({text})lockstep\"sv}},")?;
        }
    }
    Ok(entries)
}
