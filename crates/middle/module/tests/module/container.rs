//! Program binaries.

use std::process::Command;

use lockstep_module::container::{Stage, read, write};
use lockstep_module::{Error, Program, Simplify, Unit};

use crate::{opencl, run};

/// Exports `answer`, which returns specialization constant 5.
fn spirv() -> Unit {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/answer.spvasm");
    let output = Command::new("spirv-as").args([source, "-o", "-"]).output().unwrap();
    Unit::from_spirv(&output.stdout).unwrap()
}

#[test]
fn a_binary_keeps_both_forms_and_the_specialization() {
    let caller = opencl("int answer(void); kernel void k(global int *out) { *out = answer(); }");
    let mut callee = spirv();
    callee.specialize(5, &42i32.to_le_bytes()).unwrap();
    let binary = write(Stage::Library, &[caller, callee]);
    let (kind, units) = read(&binary).unwrap();
    assert_eq!((kind, write(kind, &units)), (Stage::Library, binary));
    assert_eq!(run(&Program::link(&units).unwrap(), Simplify::Yes, 1, 1).out, [42]);
}

#[test]
fn a_specialization_must_fit_the_module() {
    let mut unit = spirv();
    let mut refusal = |id| unit.specialize(id, &[1]).unwrap_err().to_string();
    assert_eq!(refusal(4), "the module has no specialization constant 4");
    assert_eq!(refusal(5), "specialization constant 5 has 4 bytes, not 1");
}

#[test]
fn every_cut_and_every_changed_byte_is_noticed() {
    let binary = write(Stage::Executable, &[spirv()]);
    for index in 0..binary.len() {
        let mut changed = binary.clone();
        changed[index] ^= 1;
        for damaged in [&binary[..index], &changed] {
            assert!(matches!(read(damaged), Err(Error::Container(_))), "at byte {index}");
        }
    }
}

#[test]
fn kernels_of_version_1_keep_sub_groups_of_16() {
    let size = |binary: &[u8]| {
        let program = Program::link(&read(binary).unwrap().1).unwrap();
        program.kernels()[0].sub_group_size
    };
    for (version, expected) in [(1, 16), (2, 32)] {
        for name in ["source.bin", "spirv.bin"] {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/released");
            let stored = std::fs::read(format!("{folder}/{version}/{name}")).unwrap();
            let (kind, units) = read(&stored).unwrap();
            assert_eq!([size(&stored), size(&write(kind, &units))], [expected; 2]);
        }
    }
}
