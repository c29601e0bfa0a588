//! Checks what instructions compute. Each line of `tests/values.txt` becomes a function that LLVM
//! folds to a constant, and another that returns the expected constant.

use crate::{assemble, through_llvm, translate};

/// Defines the constant written as `TYPE:LITERAL` or `TYPE:LITERAL,LITERAL,...`.
fn constant(text: &mut String, name: &str, written: &str) {
    let (ty, literals) = written.split_once(':').unwrap();
    let definition = if literals.contains(',') {
        let element = ty.split(['x', 'p']).next().unwrap();
        let mut members = String::new();
        for (index, literal) in literals.split(',').enumerate() {
            constant(text, &format!("{name}_{index}"), &format!("{element}:{literal}"));
            members += &format!(" {name}_{index}");
        }
        format!("OpConstantComposite %{ty}{members}")
    } else if ty == "bool" {
        format!("OpConstant{} %bool", if literals == "1" { "True" } else { "False" })
    } else if let (Some(bits), Ok(number)) = (ty.strip_prefix('i'), literals.parse::<i128>()) {
        format!("OpConstant %{ty} {}", number & ((1 << bits.parse::<u32>().unwrap()) - 1))
    } else {
        format!("OpConstant %{ty} {literals}")
    };
    *text += &format!("{name} = {definition}\n");
}

fn function(name: &str, ty: &str, body: &str, result: &str) -> String {
    format!(
        "OpDecorate %{name} LinkageAttributes \"{name}\" Export
         %{name} = OpFunction %{ty} None %any_function
         %{name}_entry = OpLabel
         {body}
         OpReturnValue {result}
         OpFunctionEnd\n"
    )
}

fn case(number: usize, line: &str, as_constant: bool) -> String {
    let (question, answer) = line.split_once(" = ").unwrap();
    let mut parts = question.split(" with ");
    let mut words = parts.next().unwrap().split_whitespace();
    let (op, ty) = (words.next().unwrap(), answer.split(':').next().unwrap());
    let (result, expected) = (format!("%r{number}"), format!("%e{number}"));
    let mut text: String = parts.map(|said| format!("OpDecorate {result} {said}\n")).collect();
    let mut operands = String::new();
    for (index, word) in words.enumerate() {
        let name = if word.contains(':') { &format!("%a{number}_{index}") } else { word };
        if word.contains(':') {
            constant(&mut text, name, word);
        }
        operands += &format!(" {name}");
    }
    constant(&mut text, &expected, answer);
    let mut body = String::new();
    if as_constant {
        text += &format!("{result} = OpSpecConstantOp %{ty} {op}{operands}\n");
    } else if op.starts_with(char::is_lowercase) {
        body = format!("{result} = OpExtInst %{ty} %std {op}{operands}");
    } else {
        body = format!("{result} = Op{op} %{ty}{operands}");
    }
    text + &function(&format!("got{number}"), ty, &body, &result)
        + &function(&format!("wanted{number}"), ty, "", &expected)
}

fn check(table: &str, as_constant: bool, passes: &str) {
    let lines: Vec<_> = table.lines().filter(|l| !l.is_empty() && !l.starts_with('#')).collect();
    assert!(!lines.is_empty());
    let source: String = lines.iter().enumerate().map(|(n, l)| case(n, l, as_constant)).collect();
    let text = through_llvm(&translate(&assemble(&source)).unwrap(), passes);
    let body = |name: String| {
        let rest = text.split_once(&format!("@{name}(")).unwrap().1;
        rest.split_once("\n}").unwrap().0.split_once("entry:").unwrap().1.trim()
    };
    let wrong = lines.iter().enumerate().filter_map(|(number, line)| {
        let got = body(format!("got{number}"));
        (got != body(format!("wanted{number}"))).then(|| format!("{line}\n    gave {got}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

const TABLE: &str = include_str!("../values.txt");

#[test]
fn instructions_compute_their_values() {
    check(TABLE, false, "simplifycfg,instsimplify");
}

#[test]
fn constant_operations_are_evaluated_by_the_reader() {
    check(TABLE.split_once("# Instructions only").unwrap().0, true, "simplifycfg");
}
