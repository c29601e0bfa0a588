//! Looks at the vectorizer's output, for what running it would seldom or never show.

use std::collections::HashSet;

use lockstep_codegen::{Error, Request, Target, preview};
use lockstep_ir::{Function, Op, Ordering, Scope, Terminator, reverse_postorder};
use lockstep_simd::Trace;

use crate::run::Placed;
use crate::{Case, Failure};

impl Case {
    /// The plans of the first launch's bodies, and its group function, as text.
    pub fn vectorized(&self, target: &Target) -> Result<[String; 2], Error> {
        let mut trace = Trace { keeps: true, ..Trace::default() };
        let function = self.group_function(target, u64::MAX, &mut trace)?;
        let plans = trace.outputs.into_iter().filter(|output| output.stage == "plan");
        Ok([plans.flat_map(|output| output.parts).collect(), function.to_string()])
    }

    /// Streams every buffer that allows it, and checks that each such store is fenced in time. A
    /// missing fence shows only if another core reads within nanoseconds.
    pub(crate) fn check_fences(&self, target: &Target) -> Result<(), Failure> {
        match first_passed(&self.group_function(target, 0, &mut Trace::default())?) {
            Some(passed) => Err(Failure::Unfenced(passed)),
            None => Ok(()),
        }
    }

    fn group_function(
        &self,
        target: &Target,
        cache_bytes: u64,
        trace: &mut Trace,
    ) -> Result<Function, Error> {
        let launch = &self.launches[0];
        let memory = Placed::new(launch, false);
        let allocation = &|address| memory.allocation(address);
        let request = Request { cache_bytes, allocation, ..launch.request(&memory.arguments) };
        let prepared = self.program.prepare(self.index)?;
        Ok(preview(&prepared, &request, &[], target, trace)?.group.function)
    }
}

/// A release, or the return, that some path reaches from a streaming store with no sequential
/// fence between.
fn first_passed(function: &Function) -> Option<String> {
    // Each block is walked without a store under way, and again if one can be.
    let mut pending: Vec<_> =
        reverse_postorder(function).into_iter().map(|it| (it, false)).collect();
    let mut reached = HashSet::new();
    while let Some((block, mut is_under_way)) = pending.pop() {
        for &value in &function[block].insts {
            match function[value].op {
                Op::StreamStore(_) => is_under_way = true,
                Op::Fence(Scope::Device | Scope::System, Ordering::Sequential) => {
                    is_under_way = false;
                }
                ref op @ (Op::Fence(_, ordering) | Op::Atomic(_, _, ordering, _))
                    if is_under_way
                        && !matches!(ordering, Ordering::Relaxed | Ordering::Acquire) =>
                {
                    return Some(format!("{op:?}"));
                }
                _ => {}
            }
        }
        if is_under_way {
            if function[block].terminator == Terminator::Return {
                return Some("the end of the launch".into());
            }
            let new = function.successors(block).filter(|&next| reached.insert(next));
            pending.extend(new.map(|next| (next, true)));
        }
    }
    None
}
