//! Specializes a prepared kernel for the facts of a launch, and simplifies it.
//!
//! The passes are those that pay for their time and leave the shape of control flow to the
//! vectorizer. None threads jumps, unswitches or peels, which would split barriers and keep lanes
//! from meeting again; none vectorizes, unrolls in part, or turns a loop into a call.

mod facts;
mod fixed;
mod floats;
mod unroll;

use lockstep_ir::{Facts, Kernel};
use lockstep_llvm::{Context, Module, TargetMachine};

use self::floats::Unit;
use crate::prepare::entry;
use crate::{Error, Prepared, Signature, lift};

/// Brings the code into the canonical form in which loops can be judged.
const TIDY: &str =
    "function(lower-expect,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sroa,simplifycfg)";
/// Leaves every access of a checked kernel as it is, since they are volatile.
const FOR_CHECKS: &str = "function(sccp,simplifycfg,early-cse,simplifycfg,lower-switch)";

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

/// A GPU runs a work-item's loops as they are, so it gains from unrolling them and from stepping
/// their addresses. That needs to know which sums cannot overflow, and the kernel IR does not.
const FOR_GPU: &str = concat!(
    "function(loop-unroll<O3>,sroa,instcombine<no-verify-fixpoint>,simplifycfg,",
    "infer-alignment,separate-const-offset-from-gep,slsr,early-cse,nary-reassociate,loop-mssa(licm),",
    "loop(loop-reduce),early-cse,adce,lower-switch)"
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
        let unit = Unit::cpu(facts, self.signature.is_explicit);
        self.lower_and(facts, unit, simplify, |_| Ok(()))
    }

    /// The simplified kernel, with its loops tuned for a GPU. An innermost loop is unrolled to at most
    /// `loop_size` instructions; for 0, as LLVM likes.
    pub fn lower_for_gpu(
        &self,
        facts: &Facts,
        gpu: &TargetMachine,
        loop_size: u32,
    ) -> Result<Kernel, Error> {
        self.lower_and(facts, Unit::GPU, Simplify::Yes, |module| {
            unroll::request_for_gpu(module, entry(module), loop_size);
            Ok(module.run_passes(FOR_GPU, Some(gpu))?)
        })
    }

    fn lower_and(
        &self,
        facts: &Facts,
        unit: Unit,
        simplify: Simplify,
        finish: impl FnOnce(&mut Module<'_>) -> Result<(), Error>,
    ) -> Result<Kernel, Error> {
        let context = Context::new();
        let mut module = self.settled_for(&context, facts, unit)?;
        match simplify {
            Simplify::Yes if self.is_checked => module.run_passes(FOR_CHECKS, None)?,
            Simplify::Yes => {
                module.run_passes(TIDY, None)?;
                if self.signature.is_explicit {
                    module.run_passes(WIDEN_MATH, None)?;
                }
                unroll::forbid_around_waits(&module, entry(&module));
                unroll::request_for_private_arrays(&module, entry(&module));
                module.run_passes(OPTIMIZE, None)?;
            }
            Simplify::No => module.run_passes("function(lower-switch)", None)?,
        }
        finish(&mut module)?;
        lift::lift(&module, entry(&module), &self.signature_of_code(), self.is_described)
    }

    /// The kernel's code with its floats and its queries settled, as every launch has them.
    pub(crate) fn settled<'c>(&self, context: &'c Context) -> Result<Module<'c>, Error> {
        let facts = Facts::default();
        self.settled_for(context, &facts, Unit::cpu(&facts, self.signature.is_explicit))
    }

    fn settled_for<'c>(
        &self,
        context: &'c Context,
        facts: &Facts,
        unit: Unit,
    ) -> Result<Module<'c>, Error> {
        let module = context.parse_bitcode(&self.bitcode)?;
        floats::settle(&module, entry(&module), unit);
        facts::fold(&module, entry(&module), facts, &self.signature_of_code());
        Ok(module)
    }

    fn signature_of_code(&self) -> Signature {
        Signature { sub_group_size: self.sub_group_size, ..Signature::clone(&self.signature) }
    }
}

#[cfg(test)]
mod tests {
    use lockstep_ir::{VerifyError, verify};
    use lockstep_llvm::Slot;

    use super::*;
    use crate::vocabulary::Builtin;
    use crate::{Program, Unit};

    /// `if (first) store; barrier; if (first) store`, which tempts a pass to thread the jumps.
    const SOURCE: &str = r#"
        target triple = "spir64-unknown-unknown"
        declare i64 @__lockstep_local_id_0()
        declare void @__lockstep_group_barrier()
        define spir_kernel void @k(ptr addrspace(1) %out) {
            %id = call i64 @__lockstep_local_id_0()
            %first = icmp eq i64 %id, 0
            br i1 %first, label %before, label %wait
        before:
            store i32 1, ptr addrspace(1) %out
            br label %wait
        wait:
            call void @__lockstep_group_barrier()
            br i1 %first, label %after, label %end
        after:
            store i32 2, ptr addrspace(1) %out
            br label %end
        end:
            ret void
        }"#;

    fn thread_jumps(is_defended: bool) -> Result<(), VerifyError> {
        let unit = Unit::from_bitcode(Context::new().parse_text(SOURCE).unwrap().to_bitcode());
        let prepared = Program::link(&[unit.unwrap()]).unwrap().prepare(0).unwrap();
        let kernel =
            prepared.lower_and(&Facts::default(), super::Unit::GPU, Simplify::No, |module| {
                for function in module.functions().filter(|_| !is_defended) {
                    if matches!(Builtin::of(function), Some(Builtin::Barrier(..))) {
                        function.remove_attribute(Slot::Function, "convergent");
                    }
                }
                Ok(module.run_passes("function(jump-threading)", None)?)
            });
        verify(&kernel.unwrap())
    }

    #[test]
    fn a_pipeline_that_splits_a_barrier_is_caught() {
        assert_eq!(thread_jumps(true), Ok(()));
        assert!(matches!(thread_jumps(false), Err(VerifyError::SplitSite { .. })));
    }
}
