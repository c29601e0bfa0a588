//! The checker, on generated kernels that have lost a barrier.

use lockstep_check::FindingKind;
use lockstep_fuzz::{Case, features, generate};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";

/// A barrier was needed for sure if the interpreter computes something else without it.
#[test]
fn a_needed_barrier_is_missed() {
    let (mut needed, build) = (0, |source: &str| Case::build(&[source]).unwrap().remove(0));
    // A kernel that waits in a loop might never end without its barrier.
    let seeds = (0..).filter(|&seed| features(seed).is_empty());
    for source in seeds.take(100).map(|seed| generate(seed).source()) {
        let expected = build(&source).interpret().unwrap();
        let places = source.match_indices(BARRIER).filter(|(at, _)| !source[..*at].ends_with('_'));
        for (at, _) in places.take(4) {
            let broken = format!("{}{}", &source[..at], &source[at + BARRIER.len()..]);
            let case = build(&broken);
            if case.interpret().is_ok_and(|outcome| outcome != expected) {
                needed += 1;
                let (findings, _) = case.check().unwrap();
                assert!(
                    findings.iter().any(|finding| finding.kind == FindingKind::DataRace),
                    "{broken}"
                );
            }
        }
    }
    assert!(needed >= 3, "only {needed} barriers were needed");
}
