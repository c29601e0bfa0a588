//! What the driver would make of a launch, for those who only want to look.

use lockstep_module::Prepared;
use lockstep_simd::Trace;

use crate::facts::LaunchFacts;
use crate::spec::{Effort, VariantSpec, Vectorized};
use crate::{Error, Request, Target};

/// The variant that a long series of such launches gets, but relying on only those integers of the
/// argument block whose offsets are `known`, and before any trial.
pub fn preview(
    prepared: &Prepared,
    request: &Request,
    known: &[u32],
    target: &Target,
    trace: &mut Trace,
) -> Result<Vectorized, Error> {
    let launch = LaunchFacts::new(request, prepared.fact_sources(), request.group(prepared), true);
    let values: Vec<u64> = launch.values().collect();
    let mut spec =
        VariantSpec::new(&launch, launch.tuning, launch.holding(&values), Effort::Thorough);
    spec.facts.integers.retain(|integer| known.contains(&integer.offset));
    spec.vectorize(prepared, target, None, trace)
}
