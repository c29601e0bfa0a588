//! Tests of device modules, from source text to what the interpreter computes.

mod container;
mod files;
mod linking;
mod signatures;

use lockstep_clang::opencl::{Options, compile};
use lockstep_ir::{Facts, Grid, Kernel, Launch, Memory, Service, Space, interpret, verify};
use lockstep_module::{Error, ParamKind, Program, Simplify, Unit, print};

fn opencl(source: &str) -> Unit {
    let options = Options::parse("-cl-std=CL3.0").unwrap();
    let compiled = compile(source.as_bytes(), &options, &[]);
    Unit::from_bitcode(compiled.unwrap_or_else(|error| panic!("{error}")).bitcode).unwrap()
}

/// The verified IR of the program's kernel `k`.
fn lower(program: &Program, simplify: Simplify) -> Result<Kernel, Error> {
    let index = program.kernels().iter().position(|kernel| kernel.name == "k").unwrap();
    let kernel = program.prepare(index)?.lower(&Facts::default(), simplify)?;
    verify(&kernel).unwrap_or_else(|error| panic!("{error}\n{kernel}"));
    Ok(kernel)
}

/// What a launch leaves behind.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    out: Vec<i32>,
    printed: String,
}

/// Interprets `k` on one group. Each global pointer points to the same `len` zeroed `int`s, and
/// the `int`s of the other arguments count up from 0.
fn run(program: &Program, simplify: Simplify, items: u64, len: usize) -> Outcome {
    let kernel = lower(program, simplify).unwrap();
    let mut memory = Memory::default();
    let out = memory.allocate("out", Space::Global, vec![0; 4 * len]);

    let signature = program.kernels().iter().find(|kernel| kernel.name == "k").unwrap();
    let mut arguments = vec![0; signature.argument_bytes as usize];
    let mut counting = (0..).flat_map(i32::to_le_bytes);
    for param in &signature.params {
        let bytes = &mut arguments[param.offset as usize..][..param.size as usize];
        match param.kind {
            ParamKind::Global => bytes.copy_from_slice(&out.to_le_bytes()),
            _ => bytes.fill_with(|| counting.next().unwrap()),
        }
    }

    let block = program.variables();
    let variables = memory.allocate("variables", Space::Global, block.initial.clone());
    for relocation in &block.relocations {
        let address = (variables + relocation.target).to_le_bytes();
        memory.write(variables + relocation.offset, 8).unwrap().copy_from_slice(&address);
    }

    let grid = Grid { global: [items, 1, 1], local: [items, 1, 1], offset: [0; 3], dims: 1 };
    let launch =
        Launch { grid, arguments: &arguments, local_argument_bytes: 0, variables, fuel: 100_000 };
    let mut printed = String::new();
    interpret(&kernel, &launch, &mut memory, &mut |service, operands, memory| {
        assert_eq!(service, Service::Print);
        printed += &printf(operands[0], operands[1], memory);
        0
    })
    .unwrap_or_else(|trap| panic!("{trap}\n{kernel}"));
    let (words, _) = memory.read(out, 4 * len as u64).unwrap().as_chunks();
    Outcome { out: words.iter().copied().map(i32::from_le_bytes).collect(), printed }
}

fn printf(format: u64, record: u64, memory: &Memory) -> String {
    let string = |start: u64| -> Vec<u8> {
        let bytes = (start..).map(|address| memory.read(address, 1).unwrap()[0]);
        bytes.take_while(|&byte| byte != 0).collect()
    };
    let len = u64::from_le_bytes(memory.read(record, 8).unwrap().try_into().unwrap());
    let text = print::format(&string(format), memory.read(record, len).unwrap(), string);
    String::from_utf8(text.unwrap()).unwrap()
}
