//! Programs of several units, and modules that OpenCL C cannot express.

use lockstep_ir::Facts;
use lockstep_module::{Cause, Error, Program, Simplify, Unit};

use crate::{opencl, run};

fn llvm(triple: &str, text: &str) -> Unit {
    let context = lockstep_llvm::Context::new();
    let module = context.parse_text(&format!("target triple = \"{triple}\"\n{text}")).unwrap();
    Unit::from_bitcode(module.to_bitcode()).unwrap()
}

fn cause(units: &[Unit]) -> Cause {
    match Program::link(units) {
        Err(Error::Kernel { kernel, cause, .. }) if kernel == "k" => cause,
        other => panic!("{other:?}"),
    }
}

const CALLER: &str = "static int own() { return 1; }
    int other(int);
    kernel void k(global int *out) { *out = other(own()); }";

#[test]
fn units_share_their_exports_and_keep_the_rest() {
    let callee = "static int own() { return 20; } int other(int x) { return x + own(); }";
    let program = Program::link(&[opencl(CALLER), opencl(callee)]).unwrap();
    assert_eq!(run(&program, Simplify::Yes, 1, 1).out, [21]);
}

#[test]
fn definitions_must_be_single_and_fit_their_calls() {
    let wrong = opencl("float other(float x) { return x; }");
    assert_eq!(cause(&[opencl(CALLER), wrong.clone()]), Cause::MismatchedCall("other".into()));
    let twice = Program::link(&[wrong.clone(), wrong]).unwrap_err().to_string();
    assert!(twice.contains("other") && twice.contains("multiply defined"), "{twice}");
}

#[test]
fn what_cannot_be_inlined_or_laid_out_is_refused() {
    let kernel = |body: &str| {
        let text = format!("define spir_kernel void @k(ptr %f, i32 %n) {{\n{body}\nret void\n}}");
        [llvm("spir64", &text)]
    };
    assert_eq!(cause(&kernel("call void %f()")), Cause::IndirectCall);
    assert_eq!(cause(&kernel("%array = alloca i32, i32 %n")), Cause::DynamicArray);
    let error = Program::link(&[llvm("nvptx64", "")]).unwrap_err();
    assert_eq!(error.to_string(), "the module is for `nvptx64`, not for spir64");
}

#[test]
fn a_huge_constant_is_refused_before_it_is_copied() {
    let source =
        "constant int table[1 << 28] = {1}; kernel void k(global int *a) { *a = table[*a]; }";
    let prepared = Program::link(&[opencl(source)]).unwrap().prepare(0).unwrap();
    let error = prepared.lower(&Facts::default(), Simplify::Yes).unwrap_err().to_string();
    assert!(error.contains("over the limit of 134217728 bytes in a constant"), "{error}");
}

/// A kernel above `depth` functions, each of which calls the next `calls` times.
fn tower(depth: usize, calls: usize) -> [Unit; 1] {
    let storey =
        |n: usize| format!("void f{}() {{ {} }}\n", n + 1, format!("f{n}();").repeat(calls));
    let storeys: String = (0..depth).map(storey).collect();
    [opencl(&format!("void f0() {{}}\n{storeys}kernel void k() {{ f{depth}(); }}"))]
}

#[test]
fn call_graphs_past_the_limits_are_refused_before_inlining() {
    Program::link(&tower(200, 1)).unwrap().prepare(0).unwrap();
    assert_eq!(cause(&tower(300, 1)).to_string(), "over the limit of 256 nested calls");
    let too_large = "over the limit of 2000000 instructions after inlining";
    assert_eq!(cause(&tower(60, 2)).to_string(), too_large);
}
