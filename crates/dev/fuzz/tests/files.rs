//! Runs the cases in `files/`, in every variant, against the interpreter.
//!
//! A case starts at its launch. Lines that start with `// plan` or `// code` hold directives of the
//! crate `filecheck`, for the vectorizer's plan and its output for AVX-512.

use std::fs;

use filecheck::{CheckerBuilder, NO_VARIABLES};
use lockstep_codegen::Target;
use lockstep_fuzz::{Case, Judge, Variant};

fn check(file: &str) {
    let text = fs::read_to_string(format!("{}/tests/files/{file}", env!("CARGO_MANIFEST_DIR")));
    let sources = Case::split(&text.unwrap());
    let cases = Case::build(&sources);
    let target = Target::new("x86_64-unknown-linux-gnu", Some("icelake-server")).unwrap();
    for (case, source) in cases.unwrap_or_else(|error| panic!("{error}")).iter().zip(&sources) {
        let name = case.name();
        for (start, output) in
            ["// plan ", "// code "].iter().zip(case.vectorized(&target).unwrap())
        {
            let mut checks = CheckerBuilder::new();
            for line in source.lines().filter_map(|line| line.strip_prefix(start)) {
                assert!(checks.directive(line).unwrap(), "{name}: `{line}` is no directive");
            }
            let (holds, explanation) = checks.finish().explain(&output, NO_VARIABLES).unwrap();
            assert!(holds, "{name}:\n{explanation}");
        }
        let mut judge = Judge::new(case).unwrap_or_else(|error| panic!("{name}: {error}"));
        for variant in Variant::sweep() {
            // Printed first, so that a crash has a name.
            println!("{name} ({variant})");
            judge.judge(&variant).unwrap_or_else(|error| panic!("{error}"));
        }
    }
}

#[test]
fn addresses() {
    check("addresses.cl");
}

#[test]
fn control() {
    check("control.cl");
}

#[test]
fn math() {
    check("math.cl");
}

#[test]
fn tables() {
    check("tables.cl");
}

#[test]
fn groups() {
    check("groups.cl");
}

#[test]
fn strategies() {
    check("strategies.cl");
}
