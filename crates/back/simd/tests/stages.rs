//! Runs the kernels in `stages/`, where each file is named for a stage of the vectorizer.
//!
//! Blank lines part the cases. The verifier runs after every stage, and the directives of the crate
//! `filecheck`, such as `; check:` and `; not:`, must hold for the output of the file's own.
//!
//! - `; local: X,Y` gives the group's size, and `; lanes: N` the lanes. Otherwise these are 8.
//! - `; avx512` compiles for such a machine, and not for AVX2.
//! - `; quick` asks for one body a region, and `; any size` hides the group's size.
//! - `; last` looks at the stage's last run, and not its first.
//! - `; same` interprets the code before and after, which must leave the same in its one buffer.

use std::fs;

use filecheck::{CheckerBuilder, NO_VARIABLES};
use lockstep_ir::{Facts, Function, Grid, Kernel, Launch, Memory, Space, interpret, verify};
use lockstep_simd::{CostTable, Machine, Options, Reach, Strategy, Trace, vectorize};

const AVX2: Machine = Machine {
    vector_bytes: 32,
    registers: 16,
    masks_are_cheap: false,
    wide_integers: false,
    permuted_lanes: 8,
    gathers: true,
    scatters: false,
    costs: CostTable::FAST_GATHERS,
};

const AVX512: Machine = Machine {
    vector_bytes: 64,
    registers: 32,
    masks_are_cheap: true,
    wide_integers: true,
    permuted_lanes: 16,
    scatters: true,
    ..AVX2
};

fn numbers(case: &str, directive: &str) -> Vec<u32> {
    let list = case.lines().find_map(|line| line.strip_prefix(directive)).unwrap_or("8");
    list.split(',').map(|number| number.trim().parse().unwrap()).collect()
}

/// The buffer after two groups have run.
fn outcome(kernel: &Kernel, function: &Function, local: [u32; 3]) -> Vec<u8> {
    let kernel = Kernel { function: function.clone(), ..kernel.clone() };
    let local = local.map(u64::from);
    let grid = Grid { global: [2 * local[0], local[1], 1], local, offset: [0; 3], dims: 2 };
    let start: Vec<u8> = (0..4096_u32).map(|index| (index * 7 % 251) as u8).collect();
    let mut memory = Memory::default();
    let buffer = memory.allocate("buffer", Space::Global, start.clone());
    let arguments = &buffer.to_le_bytes();
    let launch = Launch { grid, arguments, local_argument_bytes: 0, variables: 0, fuel: 100_000 };
    interpret(&kernel, &launch, &mut memory, &mut |_, _, _| 0).unwrap();
    let end = memory.read(buffer, start.len() as u64).unwrap().to_vec();
    assert_ne!(start, end, "the kernel has no effect");
    end
}

fn check(stage: &str, case: &str) {
    let kernel: Kernel = case.parse().unwrap_or_else(|error| panic!("{error} in\n{case}"));
    verify(&kernel).unwrap();
    let sizes = numbers(case, "; local:");
    let local = [0, 1, 2].map(|dim| sizes.get(dim).copied().unwrap_or(1));
    let has = |directive: &str| case.lines().any(|line| line == directive);
    let facts = Facts {
        local_size: (!has("; any size")).then_some(local),
        zero_offset: true,
        small_grid: true,
        small_buffers: vec![0],
        ..Facts::default()
    };
    let strategy = Strategy {
        lanes: Some(numbers(case, "; lanes:")[0]),
        refills: stage == "refill",
        packs: Some(stage == "pack"),
        axis: (stage == "pack").then_some(0),
        transposes: Some(stage == "columns"),
        ..Strategy::default()
    };
    let options = Options {
        // Lanes that the user has chosen are not refilled, and get no panels.
        lanes: strategy.lanes.filter(|_| !["refill", "pack"].contains(&stage)),
        strategy,
        reach: local.map(|size| Reach::of(size.into())),
        is_thorough: !has("; quick"),
        ..Options::new(if has("; avx512") { AVX512 } else { AVX2 })
    };
    let mut trace = Trace { verifies: true, keeps: true, ..Trace::default() };
    vectorize(&kernel, &facts, &options, &mut trace).unwrap_or_else(|it| panic!("{it} in\n{case}"));

    let mut runs = trace.outputs.iter().filter(|output| output.stage == stage);
    let output = if has("; last") { runs.next_back() } else { runs.next() }.unwrap();
    let text: String = output.parts.iter().map(|it| format!("function\n{it}")).collect();
    let checker = CheckerBuilder::new().text(case).unwrap().finish();
    assert!(!checker.is_empty(), "nothing is checked in\n{case}");
    let (holds, explanation) = checker.explain(&text, NO_VARIABLES).unwrap();
    assert!(holds, "{}:\n{explanation}", kernel.name);
    for part in output.parts.iter().filter(|_| stage != "plan") {
        assert_eq!(&part.parse::<Function>().unwrap().to_string(), part, "it does not read back");
    }
    if has("; same") {
        let [before, after] = [&kernel.function, &output.parts[0].parse().unwrap()];
        assert!(outcome(&kernel, before, local) == outcome(&kernel, after, local), "{text}");
    }
}

macro_rules! stages {
    ($($stage:ident),*) => {$(
        #[test]
        fn $stage() {
            let (folder, stage) = (env!("CARGO_MANIFEST_DIR"), stringify!($stage));
            let text = fs::read_to_string(format!("{folder}/tests/stages/{stage}.ir")).unwrap();
            text.split("\n\n").for_each(|case| check(stage, case));
        }
    )*};
}

stages!(
    split, guards, promote, prefetch, pause, exchange, refill, queries, pack, narrow, interleave,
    columns, cut, unroll, turns, coalesce, sides, plan, predicate, widen, expand, wrap
);
