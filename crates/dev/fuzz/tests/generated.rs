//! The first seeds of the generator. The `lockstep-fuzz` binary runs any number of them.

// The campaign forks, so this must stay the only test in its process.
use lockstep_fuzz::{Campaign, Runner, Variant};

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    let also = [Runner::GpuPasses, Runner::Checker].map(Variant::on).into();
    let campaign = Campaign { random_variants: 1, also, jobs: 2 };
    let result = campaign.run(0..160, |finding| match finding {
        Some(finding) => panic!("{}", finding.shrunk()),
        None => Ok(true),
    });
    result.unwrap();
}
