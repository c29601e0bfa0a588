//! Runs a case as machine code. Wrong code can crash this process.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use lockstep_codegen::{CpuKernel, Dispatch, Environment, Host, Request, Timing};
use lockstep_module::ARGUMENT_ALIGN;

use super::guarded::{Guarded, Placed};
use super::threads::together;
use crate::case::Launch;
use crate::isolate::Deadline;
use crate::{Case, Failure, Outcome, Variant};

/// This many launches of an hour each earn any kernel its hot variant.
const LAUNCHES_TO_HEAT: usize = 3;
const HOUR_IN_NANOSECONDS: u64 = 3_600_000_000_000;

/// Cases neither print nor assert.
struct Silent;

impl Host for Silent {
    fn print(&self, _: u64, _: u64) -> i64 {
        -1
    }

    fn assert_fail(&self, _: u64) {}
}

impl Case {
    /// Gives one kernel all launches in turn, and then again: first on one thread with a guard page
    /// after each buffer, then on several with one before it. Each outcome comes with the number of
    /// its launch.
    pub(crate) fn run_on_cpu(&self, variant: &Variant) -> Result<Vec<(usize, Outcome)>, Failure> {
        let program = Arc::clone(&self.program);
        let kernel = CpuKernel::with_settings(program, self.index, variant.settings.clone());
        let mut outcomes = Vec::new();
        for (threads, guards_end) in [(1, true), (variant.threads, false)] {
            for (number, launch) in self.launches.iter().enumerate() {
                let memory = Placed::new(launch, guards_end);
                let plan = || plan(&kernel, variant, launch, &memory, threads);
                if variant.heats && !guards_end && number == 0 {
                    for _ in 0..LAUNCHES_TO_HEAT {
                        plan()?.took(Timing {
                            total: HOUR_IN_NANOSECONDS,
                            longest: HOUR_IN_NANOSECONDS,
                        });
                    }
                }
                run(&plan()?, &memory.arguments, threads, guards_end)?;
                outcomes.push((number, memory.outcome()?));
            }
        }
        Ok(outcomes)
    }
}

fn plan(
    kernel: &CpuKernel,
    variant: &Variant,
    launch: &Launch,
    memory: &Placed,
    threads: usize,
) -> Result<Dispatch, Failure> {
    let mut dispatch = kernel.plan(&Request {
        threads,
        cache_bytes: if variant.streams { 0 } else { u64::MAX },
        allocation: &|address| memory.allocation(address).filter(|_| !variant.hides_sizes),
        ..launch.request(&memory.arguments)
    })?;
    if let Some(compilation) = dispatch.take_compilation() {
        compilation.run()?;
    }
    Ok(dispatch)
}

/// One thread takes all groups at once. Several take them one by one, from the middle on and around.
fn run(
    dispatch: &Dispatch,
    arguments: &[u8],
    threads: usize,
    guards_end: bool,
) -> Result<(), Failure> {
    let (groups, taken) = (dispatch.groups(), AtomicU64::new(0));
    let next_piece = || {
        let turn = taken.fetch_add(1, Relaxed);
        if threads == 1 {
            return (turn == 0).then_some(0..groups);
        }
        let group = (groups / 2 + turn) % groups;
        (turn < groups).then_some(group..group + 1)
    };
    let results = together(threads.min(groups as usize), |wait_for_company| {
        // The wait comes last, so that nothing but the kernel is left to do after it.
        let start = std::iter::once_with(wait_for_company).filter_map(|()| None);
        run_pieces(dispatch, arguments, guards_end, start.chain(std::iter::from_fn(next_piece)))
    });
    results.into_iter().collect()
}

fn run_pieces(
    dispatch: &Dispatch,
    arguments: &[u8],
    guards_end: bool,
    pieces: impl Iterator<Item = Range<u64>>,
) -> Result<(), Failure> {
    let size = dispatch.scratch_bytes().next_multiple_of(ARGUMENT_ALIGN as usize);
    let mut scratch = Guarded::new(size, guards_end);
    // Scratch memory starts with whatever another kernel left in it.
    Rng::with_seed(0).fill(scratch.bytes_mut());
    let block = Guarded::holding(arguments, false);
    let environment =
        Environment { arguments: block.address(), variables: std::ptr::null_mut(), host: &Silent };
    let _deadline = Deadline::start();
    // SAFETY: the scratch memory is aligned and large enough, and the interpreter has seen the
    // kernel stay within buffers of these sizes.
    unsafe { dispatch.run(&environment, scratch.address(), pieces) };
    scratch.intact().map(drop).ok_or_else(|| Failure::Overrun("the scratch memory".into()))
}
