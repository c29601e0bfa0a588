//! Compiles `library/*.cl`, adds what it uses of libclc, and stores the functions one by one.

#[path = "../src/format.rs"]
mod format;
mod libclc;
mod split;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use format::ItemKind;
use split::Item;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const SOURCES: &str = "../../../library";

const CLANG_ARGUMENTS: &[&str] = &[
    "-cc1",
    "-triple=spir64-unknown-unknown",
    "-cl-std=CL3.0",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-O2",
    "-disable-llvm-passes",
    "-disable-lifetime-markers",
    "-discard-value-names",
    "-no-enable-noundef-analysis",
    "-fno-convergent-functions",
    "-ffp-contract=off",
    "-relaxed-aliasing",
    "-fwrapv",
    "-Wall",
    "-Werror",
    "-emit-llvm-bc",
];

/// Only helpers are inlined, so that a function is stored once however many others call it.
/// Cheap arms of a branch become selects, which cost vector code nothing more.
const OPT_ARGUMENTS: &[&str] = &[
    "-passes=always-inline,function(lower-expect,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,\
     simplifycfg,early-cse,instcombine<no-verify-fixpoint>),globaldce",
    "-phi-node-folding-threshold=8",
    "-two-entry-phi-node-folding-threshold=12",
    "-S",
];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={SOURCES}");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    compile_for_host(&out)?;
    let modules = compile_all(&out)?;
    let mut items = BTreeMap::new();
    for module in &modules {
        add(&mut items, module)?;
    }
    let borrowed = libclc::extract(items.keys())?;
    add(&mut items, &borrowed)?;

    let header = modules[0].lines().filter(|line| line.starts_with("target "));
    fs::write(out.join("header.ll"), header.flat_map(|line| [line, "\n"]).collect::<String>())?;
    let (mut text, mut index) = (String::new(), Vec::new());
    for (name, item) in &items {
        index.extend(u32::try_from(text.len())?.to_le_bytes());
        text += &format!("{}{name}\n{}", item.kind as u8 as char, item.text);
        index.extend(u32::try_from(text.len())?.to_le_bytes());
    }
    fs::write(out.join("items.ll"), text)?;
    Ok(fs::write(out.join("index.bin"), index)?)
}

fn add(items: &mut BTreeMap<String, Item>, module: &str) -> Result<()> {
    for (name, item) in split::items(module) {
        let is_defined = items.get(&name).is_some_and(|old| old.kind != ItemKind::Declaration);
        if !is_defined {
            items.insert(name, item);
        } else if item.kind != ItemKind::Declaration {
            return Err(format!("the library defines {name} twice").into());
        }
    }
    Ok(())
}

fn compile_all(out: &Path) -> Result<Vec<String>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(SOURCES)? {
        sources.extend(Some(entry?.path()).filter(|path| path.extension() == Some("cl".as_ref())));
    }
    sources.sort();
    thread::scope(|scope| {
        let jobs: Vec<_> = sources.iter().map(|path| scope.spawn(|| compile(path, out))).collect();
        jobs.into_iter().map(|job| job.join().expect("compiling does not panic")).collect()
    })
}

fn compile(source: &Path, out: &Path) -> Result<String> {
    let bitcode = out.join(source.file_name().unwrap_or_default()).with_extension("bc");
    output(tool("clang").args(CLANG_ARGUMENTS).arg(source).arg("-o").arg(&bitcode))?;
    output(tool("opt").args(OPT_ARGUMENTS).arg(&bitcode))
}

/// Links the image functions into the driver itself.
fn compile_for_host(out: &Path) -> Result<()> {
    let (object, archive) = (out.join("host_images.o"), out.join("libhost_images.a"));
    let mut clang = tool("clang");
    clang.args(["-c", "-O2", "-fPIC", "-cl-std=CL3.0", "-ffp-contract=off", "-fwrapv"]);
    clang.args(["-fno-strict-aliasing", "-fvisibility=hidden", "-target", &env::var("TARGET")?]);
    // Clang offers none of OpenCL's extensions for Arm unless asked.
    clang.args(["-Xclang", "-cl-ext=+all"]);
    output(clang.arg(Path::new(SOURCES).join("image_sycl.cl")).arg("-o").arg(&object))?;
    output(tool("llvm-ar").arg("crs").arg(archive).arg(object))?;
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static=host_images");
    Ok(())
}

/// One of the programs of the LLVM that Lockstep links.
fn tool(name: &str) -> Command {
    let prefix = env::var_os("LLVM_SYS_221_PREFIX").unwrap_or_else(|| "/usr/lib/llvm-22".into());
    Command::new(Path::new(&prefix).join("bin").join(name))
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run {program} (from clang-22 or llvm-22): {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed: {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
