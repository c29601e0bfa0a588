//! The library as a whole: that it is complete, and that its functions give the right values.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use lockstep_frontend::opencl::{EXTENSIONS, FEATURES};
use lockstep_library::{defines, module_defining, stored_symbols};

/// Runs one of LLVM's programs, and returns what it printed.
fn llvm(program: &str, arguments: &[&str], folder: &Path) -> String {
    let program = Path::new(env!("LLVM_SYS_221_PREFIX")).join("bin").join(program);
    succeed(Command::new(program).args(arguments).current_dir(folder))
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    assert!(output.status.success(), "{errors:.4000}{printed:.4000}");
    printed.into_owned()
}

fn declared_in(module: &str) -> impl Iterator<Item = &str> {
    let declarations = module.lines().filter(|line| line.starts_with("declare "));
    declarations.filter_map(|line| line.split_once('@')?.1.split('(').next())
}

/// The mangled name of every function in Clang's `opencl-c.h`, images aside.
fn built_ins(standard: &str, without: &str) -> BTreeSet<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.cl"), "#include <opencl-c.h>").unwrap();
    let names = EXTENSIONS.iter().chain(FEATURES).filter(|(name, _)| *name != without);
    let enabled: String = names.map(|(name, _)| format!(",+{name}")).collect();
    let (standard, extensions) = (format!("-cl-std={standard}"), format!("-cl-ext=-all{enabled}"));
    let arguments = ["-target", "spir64", "-cl-no-stdinc", "-fsyntax-only", &standard, "all.cl"];
    let dump = ["-Xclang", &extensions, "-Xclang", "-ast-dump=json"];
    let tree = llvm("clang", &[&arguments[..], &dump].concat(), folder.path());
    let names = tree.split("\"mangledName\": \"").skip(1).filter_map(|rest| rest.split('"').next());
    names
        .filter(|name| name.starts_with("_Z") && !name.contains("ocl_image"))
        .map(Into::into)
        .collect()
}

#[test]
fn every_built_in_is_defined() {
    let mut symbols = built_ins("CL1.2", "");
    symbols.extend(built_ins("CL3.0", ""));
    symbols.extend(built_ins("CL3.0", "__opencl_c_generic_address_space"));
    assert!(symbols.len() > 12_000, "only {} were found", symbols.len());
    let missing: Vec<_> = symbols.iter().filter(|symbol| !defines(symbol)).collect();
    assert!(missing.is_empty(), "{} are missing: {missing:?}", missing.len());
}

#[test]
fn the_library_is_valid_and_imports_nothing_that_could_become_a_call() {
    const INSTRUCTIONS: &str = "abs assume bitreverse bswap ceil copysign ctlz ctpop cttz expect \
        fabs floor fma fmuladd fshl fshr is maxnum minnum round roundeven sadd smax smin sqrt ssub \
        trunc uadd umax umin usub vector";
    let module = module_defining(stored_symbols().chain(["_Z4fmaxDv3_dd", "_Z3powDv16_fS_"]));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.ll"), &module).unwrap();
    llvm("llvm-as", &["all.ll", "-disable-output"], folder.path());
    let is_instruction = |name: &str| {
        let stem = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        INSTRUCTIONS.split(' ').any(|known| Some(known) == stem)
    };
    let foreign: Vec<_> = declared_in(&module)
        .filter(|name| !name.starts_with("__lockstep_") && !is_instruction(name))
        .collect();
    assert!(foreign.is_empty(), "{foreign:?}");
    assert!(!module.contains(" alloca ") && !module.contains(" frem "));
}

#[test]
fn other_names_are_not_defined() {
    let near_misses =
        ["", "sin", "_Z3sini", "_Z3sinDv2_fS0_", "_Z3powDv2_fDv4_f", "_Z99é", "_Z1éf"];
    for symbol in near_misses.into_iter().chain(["__lockstep_work_dim", "_Z6lengthDv8_f"]) {
        assert!(!defines(symbol), "{symbol}");
    }
}
