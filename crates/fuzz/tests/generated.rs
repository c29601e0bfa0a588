//! The first seeds of the generator. The `lockstep-fuzz` binary runs any number of them.

// The campaign forks, so this must stay the only test in its process.
use lockstep_fuzz::{Runner, Variant};

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    if let Some(finding) =
        lockstep_fuzz::campaign(0..80, 1, &[Runner::GpuPasses, Runner::Checker].map(Variant::on))
            .next()
    {
        panic!("{}", finding.shrunk());
    }
}
