//! The checker, on generated kernels that have lost a barrier.

use lockstep_check::Kind;
use lockstep_fuzz::{Case, generate};

/// A barrier was needed for sure if the kernel computes something else without it.
#[test]
fn a_needed_barrier_is_missed() {
    let mut needed = 0;
    for source in (0..60).map(|seed| generate(seed).source()) {
        let is_barrier = |line: &&str| line.trim_start().starts_with("barrier(");
        let Some(barrier) = source.lines().find(is_barrier) else { continue };
        let expected = Case::build(&[&source]).unwrap()[0].interpret().unwrap();
        let broken = source.replacen(barrier, "", 1);
        let (findings, outcome) = Case::build(&[&broken]).unwrap()[0].check().unwrap();
        if outcome != expected {
            needed += 1;
            assert!(findings.iter().any(|finding| finding.kind == Kind::DataRace), "{broken}");
        }
    }
    assert!(needed >= 3, "only {needed} barriers were needed");
}
