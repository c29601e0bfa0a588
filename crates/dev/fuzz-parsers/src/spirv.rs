//! SPIR-V, through LLVM's passes and on to the kernel IR.

#![no_main]

use lockstep_ir::Facts;
use lockstep_module::{Error, Program, Simplify, Unit};

fn lower(bytes: &[u8]) -> Result<(), Error> {
    let program = Program::link(&[Unit::from_spirv(bytes)?])?;
    for index in (0..program.kernels().len()).take(2) {
        program.prepare(index)?.lower(&Facts::default(), Simplify::Yes)?;
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(lower(bytes)));
