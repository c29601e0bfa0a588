//! Runs the cases in `tests/files`. Each starts at `// case:`, has a kernel `k`, and says what to
//! expect:
//!
//! - `// items: N`: it is interpreted on one group of this size, simplified and not.
//! - `// out: N...` and `// prints: LINE`: what that leaves. Both may be repeated to go on.
//! - `// has: N TEXT`: the simplified IR holds the text this many times.
//! - `// error: TEXT`: it is refused with this diagnostic. Lines count from the case's first.

use lockstep_module::{Program, Simplify};

use crate::{Outcome, lower, opencl, run};

fn check(case: &str) {
    let directives = |name: &'static str| {
        case.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(name))
    };
    let lowered = Program::link(&[opencl(case)])
        .and_then(|program| Ok((lower(&program, Simplify::Yes)?.to_string(), program)));
    let error = lowered.as_ref().err().map(|error| error.diagnostic());
    assert_eq!(error.as_deref(), directives("error: ").next(), "in\n{case}");
    let Ok((text, program)) = lowered else { return };

    let items = directives("items: ").next().expect("a valid case runs").parse().unwrap();
    let numbers = directives("out: ").flat_map(str::split_whitespace);
    let wanted = Outcome {
        out: numbers.map(|number| number.parse().unwrap()).collect(),
        printed: directives("prints: ").flat_map(|line| [line, "\n"]).collect(),
    };
    for simplify in [Simplify::No, Simplify::Yes] {
        let found = run(&program, simplify, items, wanted.out.len());
        assert_eq!(found, wanted, "with {simplify:?} in\n{case}\n{text}");
    }
    for (count, piece) in directives("has: ").map(|line| line.split_once(' ').unwrap()) {
        assert_eq!(text.matches(piece).count().to_string(), count, "`{piece}` in\n{case}\n{text}");
    }
}

fn check_all(file: &str) {
    const START: &str = "// case:";
    assert!(file.starts_with(START));
    file.split(START).skip(1).for_each(|case| check(&format!("{START}{case}")));
}

#[test]
fn kernels_are_defended_against_one_thread_reasoning() {
    check_all(include_str!("../files/defences.cl"));
}

#[test]
fn memory_is_lifted_with_its_spaces_and_without_needless_copies() {
    check_all(include_str!("../files/memory.cl"));
}

#[test]
fn printf_formats_as_opencl_c_says() {
    check_all(include_str!("../files/printf.cl"));
}

#[test]
fn a_refusal_names_the_kernel_the_place_and_the_calls() {
    check_all(include_str!("../files/refusals.cl"));
}

#[test]
fn recursive_and_large_functions_become_subroutines() {
    check_all(include_str!("../files/subroutines.cl"));
}
