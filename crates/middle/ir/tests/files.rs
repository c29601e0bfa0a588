//! Runs the kernels in `files/`. Each must print and parse back, verify, and meet its directives:
//!
//! - `; run: GLOBAL / LOCAL [+ OFFSET]`, with sizes such as `6,2`, interprets it. Its one argument
//!   points to as many zeroed `i64`s as `; out:` lists.
//! - `; out: N...` gives their values afterwards, and may be repeated to go on.
//! - `; error: TEXT` expects that text in the first error of any stage.

use std::error::Error;
use std::fs;

use lockstep_ir::{Grid, Kernel, Launch, Memory, Space, interpret, verify};

fn directives<'a>(case: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    case.lines().filter_map(move |line| Some(line.split_once(name)?.1.trim()))
}

fn grid(text: &str) -> Grid {
    let mut parts = text.split(['/', '+']);
    let mut triple = |unused: u64| {
        let mut sizes = parts.next().into_iter().flat_map(|part| part.split(','));
        [(); 3].map(|()| sizes.next().map_or(unused, |size| size.trim().parse().unwrap()))
    };
    let dims = text.split('/').next().unwrap().split(',').count() as u64;
    Grid { global: triple(1), local: triple(1), offset: triple(0), dims }
}

fn check(case: &str) -> Result<(), Box<dyn Error>> {
    let kernel: Kernel = case.parse()?;
    let printed = kernel.to_string();
    assert_eq!(printed.parse::<Kernel>()?.to_string(), printed);
    verify(&kernel)?;
    let Some(run) = directives(case, "; run:").next() else { return Ok(()) };
    let expected: Vec<i64> = (directives(case, "; out:").flat_map(str::split_whitespace))
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    let bytes = 8 * expected.len();
    let mut memory = Memory::default();
    let out = memory.allocate("out", Space::Global, vec![0; bytes]);
    let arguments = &out.to_le_bytes();
    let launch =
        Launch { grid: grid(run), arguments, local_argument_bytes: 0, variables: 0, fuel: 10_000 };
    interpret(&kernel, &launch, &mut memory, &mut |_, operands, _| operands[0] as i64)?;
    let (words, _) = memory.read(out, bytes as u64)?.as_chunks();
    let found: Vec<_> = words.iter().map(|&word| i64::from_le_bytes(word)).collect();
    assert_eq!(found, expected, "in\n{case}");
    Ok(())
}

#[test]
fn files() {
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap() {
        for case in fs::read_to_string(entry.unwrap().path()).unwrap().split("\n\n") {
            match (check(case), directives(case, "; error:").next()) {
                (Ok(()), None) => {}
                (Err(error), Some(text)) if error.to_string().contains(text) => {}
                (outcome, _) => panic!("{:?} in\n{case}", outcome.map_err(|e| e.to_string())),
            }
        }
    }
}
