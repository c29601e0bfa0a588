//! Specializes a prepared kernel for the facts of a launch, and simplifies it.
//!
//! The passes are those that pay for their time and leave the shape of control flow to the
//! vectorizer. None threads jumps, unswitches or peels, which would split barriers and keep lanes
//! from meeting again; none vectorizes, unrolls in part, or turns a loop into a call.

mod facts;
mod unroll;

use lockstep_ir::{Facts, Kernel};
use lockstep_llvm::Context;

use crate::prepare::KERNEL;
use crate::{Cause, Error, Prepared, lift};

/// Brings the code into the canonical form in which loops can be judged.
const TIDY: &str =
    "function(early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sroa,simplifycfg)";

/// ESIMD's headers apply a scalar function to a vector in a loop, which asks for this.
const WIDEN_MATH: &str = concat!(
    "function(loop-mssa(loop-rotate,licm),loop(indvars),loop-vectorize<vectorize-forced-only>,",
    "simplifycfg,instcombine<no-verify-fixpoint>,sroa,simplifycfg)"
);

const OPTIMIZE: &str = concat!(
    "function(",
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),",
    // Unrolling has made the indices of private arrays constant.
    "sroa,early-cse<memssa>,simplifycfg,gvn<no-pre>,correlated-propagation,",
    "instcombine<no-verify-fixpoint>,dse,loop-mssa(licm),adce,simplifycfg,",
    "lower-switch)"
);

/// Whether LLVM may simplify a kernel before it is lifted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simplify {
    /// For code that is compiled.
    Yes,
    /// For the interpreter, as the oracle that compiled code is compared with.
    No,
}

impl Prepared {
    /// The kernel for launches of which `facts` hold.
    pub fn lower(&self, facts: &Facts, simplify: Simplify) -> Result<Kernel, Error> {
        let context = Context::new();
        let module = context.parse_bitcode(&self.bitcode)?;
        let kernel = module.function(KERNEL).ok_or_else(|| {
            Error::in_kernel(&self.signature.name, Cause::UnresolvedCall(KERNEL.into()))
        })?;
        facts::fold(&module, kernel, facts, &self.signature);
        match simplify {
            Simplify::Yes => {
                module.run_passes(TIDY, None)?;
                if self.signature.is_explicit {
                    module.run_passes(WIDEN_MATH, None)?;
                }
                unroll::request_for_private_arrays(&module, kernel);
                module.run_passes(OPTIMIZE, None)?;
            }
            Simplify::No => module.run_passes("function(lower-switch)", None)?,
        }
        lift::lift(&module, kernel, &self.signature)
    }
}
