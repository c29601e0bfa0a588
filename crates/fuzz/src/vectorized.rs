//! Looks at the vectorizer's output, for what running it would seldom or never show.

use std::collections::HashSet;

use lockstep_codegen::{Error, Target};
use lockstep_ir::{Facts, Function, Kernel, Op, Ordering, Scope, Terminator, reverse_postorder};
use lockstep_module::Simplify;
use lockstep_simd::{BufferUse, Options, Reach, Trace, buffer_uses, vectorize};

use crate::{Case, Failure};

impl Case {
    /// The vectorizer's output for the first launch, as text.
    pub fn vectorized(&self, target: &Target) -> Result<String, Error> {
        let (kernel, facts) = self.lowered(target)?;
        Ok(self.group_function(&kernel, &facts, target)?.to_string())
    }

    /// Streams every buffer that allows it, and checks that each such store is fenced in time. A
    /// missing fence shows only if another core reads within nanoseconds.
    pub(crate) fn check_fences(&self, target: &Target) -> Result<(), Failure> {
        let (kernel, mut facts) = self.lowered(target)?;
        let pointers: Vec<_> = self.launches[0].buffers.iter().filter_map(|it| it.offset).collect();
        let uses = buffer_uses(&kernel, &pointers);
        let written = uses.into_iter().filter(|it| it.1 == BufferUse::Written);
        facts.streamed_buffers = written.map(|(offset, _)| offset).collect();
        match first_passed(&self.group_function(&kernel, &facts, target)?) {
            Some(passed) => Err(Failure::Unfenced(passed)),
            None => Ok(()),
        }
    }

    fn lowered(&self, target: &Target) -> Result<(Kernel, Facts), Error> {
        let launch = &self.launches[0];
        let sizes = launch.buffers.iter().filter_map(|it| Some((it.offset?, it.len() as u64)));
        let facts = target.with_facts(Facts { sized_buffers: sizes.collect(), ..launch.facts() });
        Ok((self.program.prepare(self.index)?.lower(&facts, Simplify::Yes)?, facts))
    }

    fn group_function(
        &self,
        kernel: &Kernel,
        facts: &Facts,
        target: &Target,
    ) -> Result<Function, Error> {
        let reach = self.launches[0].grid.local.map(Reach::of);
        let options = Options { reach, ..Options::new(target.machine()) };
        Ok(vectorize(kernel, facts, &options, &mut Trace::default())?.function)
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
