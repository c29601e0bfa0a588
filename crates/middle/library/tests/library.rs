//! The library as a whole: that it is complete, and that its functions give the right values.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use lockstep_clang::opencl::{EXTENSIONS, FEATURES, Options, compile};
use lockstep_library::{defines, module_defining, stored_symbols};

/// Runs one of LLVM's programs, and returns what it printed.
fn llvm(program: &str, arguments: &[&str], folder: &Path) -> String {
    let prefix = option_env!("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22");
    let program = Path::new(prefix).join("bin").join(program);
    succeed(Command::new(program).args(arguments).current_dir(folder))
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    assert!(output.status.success(), "{errors:.4000}{printed:.20000}");
    printed.into_owned()
}

fn declared_in(module: &str) -> impl Iterator<Item = &str> {
    let declarations = module.lines().filter(|line| line.starts_with("declare "));
    declarations.filter_map(|line| line.split_once('@')?.1.split('(').next())
}

/// The mangled name and the parameter types of each function in `opencl-c.h`.
fn built_ins(standard: &str, folder: &Path) -> BTreeMap<String, String> {
    std::fs::write(folder.join("all.cl"), "#include <opencl-c.h>").unwrap();
    let enabled: String =
        EXTENSIONS.iter().chain(FEATURES).map(|(name, _)| format!(",+{name}")).collect();
    let extensions = format!("-cl-ext=-all{enabled}");
    let arguments = ["-target", "spir64", "-cl-no-stdinc", "-fsyntax-only", standard, "all.cl"];
    let dump = ["-Xclang", &extensions, "-Xclang", "-ast-dump=json"];
    let tree = llvm("clang", &[&arguments[..], &dump].concat(), folder);
    let declarations = tree.split("\"mangledName\": \"").filter_map(|rest| {
        let symbol = rest.split('"').next()?;
        let params = rest.split_once("\"qualType\": \"")?.1.split(['(', ')']).nth(1)?;
        // The header has a few block writes to read-only images, by mistake.
        let is_mistake = symbol.contains("block_write") && params.contains("__read_only");
        (symbol.starts_with("_Z") && !is_mistake).then(|| (symbol.to_owned(), params.to_owned()))
    });
    declarations.collect()
}

/// A function that calls one built-in.
fn caller(symbol: &str, params: &str) -> String {
    let rest = symbol[2..].trim_start_matches(|c: char| c.is_ascii_digit());
    let name = &rest[..symbol[2..symbol.len() - rest.len()].parse().unwrap()];
    let types = || params.split(", ").filter(|&param| param != "void").enumerate();
    let params: Vec<_> = types().map(|(index, param)| format!("{param} p{index}")).collect();
    let arguments: Vec<_> = types().map(|(index, _)| format!("p{index}")).collect();
    format!(
        "void call{symbol}({}) {{ (void){name}({}); }}\n",
        params.join(","),
        arguments.join(",")
    )
}

/// The front end takes its declarations from a table, which need not agree with the header.
#[test]
fn every_built_in_can_be_called_and_is_defined() {
    let folder = tempfile::tempdir().unwrap();
    for standard in ["-cl-std=CL1.2", "-cl-std=CL3.0"] {
        let built_ins = built_ins(standard, folder.path());
        assert!(built_ins.len() > 10_000, "only {} were found", built_ins.len());
        let source: String = built_ins.iter().map(|(name, params)| caller(name, params)).collect();
        let compiled = compile(source.as_bytes(), &Options::parse(standard).unwrap(), &[]);
        let bitcode = compiled.unwrap_or_else(|error| panic!("{standard}: {error}")).bitcode;
        std::fs::write(folder.path().join("calls.bc"), bitcode).unwrap();
        let called = llvm("llvm-nm", &["--undefined-only", "-j", "calls.bc"], folder.path());
        let symbols = called.lines().chain(built_ins.keys().map(String::as_str));
        let missing: Vec<_> = symbols.filter(|symbol| !defines(symbol)).collect();
        assert!(missing.is_empty(), "{standard} lacks {missing:?}");
    }
}

#[test]
fn the_library_is_valid_and_imports_nothing_that_could_become_a_call() {
    const INSTRUCTIONS: &str = "abs assume bitreverse bswap ceil copysign ctlz ctpop cttz \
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
    assert!(!module.contains(" = external "), "a table is missing");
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

/// Builds a program of `tests/host` together with the functions that it names, and runs it.
fn run_on_host(program: &str) {
    let folder = tempfile::tempdir().unwrap();
    let source = format!("{}/tests/host/{program}.c", env!("CARGO_MANIFEST_DIR"));
    let text = llvm("clang", &["-E", "-P", &source], folder.path()).replace("\" \"", "");
    // Each `_Z?name?codes` lacks the length of its name.
    let mut pieces = text.split("_Z?");
    let mut text = pieces.next().unwrap().to_owned();
    let mut symbols = Vec::new();
    for piece in pieces {
        let (name, rest) = piece.split_once('?').unwrap();
        let (codes, rest) = rest.split_once('"').unwrap();
        let symbol = format!("_Z{}{name}{codes}", name.len());
        text += &format!("{symbol}\"{rest}");
        symbols.push(symbol);
    }
    let module = module_defining(symbols.iter().map(String::as_str));
    let portable = module.lines().filter(|line| !line.starts_with("target "));
    let module = portable.collect::<Vec<_>>().join("\n");
    // Unlike Lockstep, Clang would take `arcp` as leave to ignore zeros and infinities.
    let module = ["spir_func ", "linkonce_odr ", "arcp "]
        .iter()
        .fold(module, |module, word| module.replace(word, ""));
    // The fuzzer shows that an exponent unit changes no result.
    let asks = |line: &str| line.contains(" @__lockstep_exponent_unit_");
    let lines = module.lines().map(|line| match line.split_once(" = ") {
        Some((result, _)) if asks(line) => format!("{result} = add i32 0, 0\n"),
        _ => format!("{line}\n"),
    });
    std::fs::write(folder.path().join("library.ll"), lines.collect::<String>()).unwrap();
    std::fs::write(folder.path().join("program.c"), text).unwrap();
    llvm("clang", &["-w", "-O1", "-march=native", "-c", "library.ll"], folder.path());
    llvm("clang", &["-w", "-march=native", "program.c", "library.o", "-lm"], folder.path());
    print!("{}", succeed(&mut Command::new(folder.path().join("a.out"))));
}

#[test]
fn math_is_within_its_bounds() {
    run_on_host("accuracy");
}

#[test]
fn conversions_and_integer_functions_are_exact() {
    run_on_host("exact");
}
