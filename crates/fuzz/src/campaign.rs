//! Checks many seeds, and narrows a failure down to one small kernel and one variant.

use std::fmt;
use std::ops::Range;

use crate::isolate::isolated;
use crate::{Case, Failure, Variant, generate};

/// Kernels in one program and one process.
const BATCH: u64 = 10;

/// A seed whose kernel fails.
pub struct Finding {
    seed: u64,
    variant: Variant,
    failure: String,
    source: String,
}

/// Checks each seed's kernel as users get it, in `others` random variants, and in `also`. This
/// forks, so the process must have no other thread at work.
pub fn campaign(
    seeds: Range<u64>,
    others: usize,
    also: &[Variant],
) -> impl Iterator<Item = Finding> {
    let variants = move |seed: u64| {
        let mut rng = fastrand::Rng::with_seed(!seed);
        let random = std::iter::repeat_with(move || Variant::random(&mut rng));
        let usual = std::iter::once(Variant::default());
        usual.chain(random.take(others)).chain(also.iter().cloned()).collect::<Vec<_>>()
    };
    let passes = move |batch: Range<u64>| {
        let cases = batch.map(|seed| (generate(seed).source(), variants(seed)));
        isolated(|| check(&cases.collect::<Vec<_>>())).is_ok()
    };
    let find = move |seed| {
        let source = generate(seed).source();
        variants(seed).into_iter().find_map(|variant| {
            let failure = check_alone(&source, &variant).err()?;
            Some(Finding { seed, variant, failure, source: source.clone() })
        })
    };
    let end = seeds.end;
    let batches = seeds.step_by(BATCH as usize).map(move |first| first..end.min(first + BATCH));
    batches.filter(move |batch| !passes(batch.clone())).flatten().filter_map(find)
}

fn check(cases: &[(String, Vec<Variant>)]) -> Result<(), Failure> {
    let sources: Vec<_> = cases.iter().map(|(source, _)| source.as_str()).collect();
    for (case, (_, variants)) in Case::build(&sources)?.iter().zip(cases) {
        let expected = case.interpret()?;
        variants.iter().try_for_each(|variant| case.compare(variant, &expected))?;
    }
    Ok(())
}

fn check_alone(source: &str, variant: &Variant) -> Result<(), String> {
    isolated(|| check(&[(source.into(), vec![variant.clone()])]))
}

impl Finding {
    /// The smallest form of the kernel that still fails in the same way.
    pub fn shrunk(self) -> Self {
        let kind = self.failure.split(':').next();
        // Nearly any cut would keep an invalid kernel invalid.
        if kind == Some("invalid") {
            return self;
        }
        let failure = |source: &str| check_alone(source, &self.variant).err();
        let fails = |source: &str| failure(source).is_some_and(|it| it.split(':').next() == kind);
        let source = generate(self.seed).shrink(fails).source();
        Self { failure: failure(&source).unwrap_or(self.failure), source, ..self }
    }

    /// The seed, the variant and the failure, without the source.
    pub fn summary(&self) -> String {
        let headline: Vec<_> = self.failure.lines().take(2).collect();
        format!("seed {} ({}): {}", self.seed, self.variant, headline.join(" "))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.summary(), self.source)
    }
}
