//! The variants that are compiled before any launch is known.

use lockstep_llvm::{Context, Module};
use lockstep_module::Prepared;
use lockstep_planner::{GridFacts, is_group};
use lockstep_simd::Trace;

use crate::spec::{Code, Effort, VariantSpec, Vectorized};
use crate::{Error, Target, compile};

/// A variant for a kind of launch.
#[derive(Clone, Copy)]
pub struct AheadVariant {
    /// All that it relies on.
    pub facts: GridFacts,
    effort: Effort,
}

/// The variants to compile for a kernel, the most special first. `local` is a size of group that
/// the user expects. If `is_total`, the last one takes every launch.
pub fn foresee(kernel: &Prepared, local: Option<[u32; 3]>, is_total: bool) -> Vec<AheadVariant> {
    let required = kernel.signature().required_size;
    let local_size = required.or(local).or(kernel.signature().hinted_size);
    let is_sized = kernel.usage().groups && local_size.is_some_and(is_group);
    let is_settled = is_sized && required.is_some();
    let mut variants = Vec::new();
    let mut add = |facts, effort| variants.push(AheadVariant { facts, effort });
    if is_sized {
        add(GridFacts::new(local_size, true, true), Effort::Thorough);
    }
    if !is_settled {
        add(GridFacts::new(None, true, false), Effort::Thorough);
    }
    if is_total || is_settled {
        add(GridFacts::default(), Effort::Quick);
    }
    variants
}

impl AheadVariant {
    pub(crate) fn spec(&self, prepared: &Prepared) -> VariantSpec {
        VariantSpec::ahead(&self.facts, prepared.usage().dimensions, self.effort)
    }

    /// A module that defines a kernel's group function for these launches as `symbol`.
    pub fn module<'c>(
        &self,
        context: &'c Context,
        prepared: &Prepared,
        target: &Target,
        symbol: &str,
    ) -> Result<(Code, Module<'c>), Error> {
        let Vectorized { code, kernel, group, .. } =
            self.spec(prepared).vectorize(prepared, target, None, &mut Trace::default())?;
        let generator = target.code_generator()?;
        Ok((code, compile::optimized(context, &kernel, &group, symbol, target, &generator)?))
    }
}
