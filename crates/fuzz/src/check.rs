//! Runs a case under the checker.

use std::cell::RefCell;
use std::sync::Arc;

use lockstep_check::{Allocation, Call, Finding, History, Launch, Memory, Monitor, Operands};
use lockstep_codegen::{CpuKernel, Environment, Host, Request, Settings};
use lockstep_module::ARGUMENT_ALIGN;

use crate::guarded::Guarded;
use crate::{Case, Failure, Outcome};

struct Watcher<'a>(RefCell<Monitor<'a>>);

/// A case has no memory but its buffers and its variables.
struct NothingElse;

impl Host for Watcher<'_> {
    fn print(&self, _: u64, _: u64) -> i64 {
        -1
    }

    fn assert_fail(&self, _: u64) {}

    fn check(&self, call: Call, operands: &mut Operands) {
        self.0.borrow_mut().serve(call, operands);
    }
}

impl Memory for NothingElse {
    fn allocation(&self, _: u64) -> Option<Allocation> {
        None
    }

    fn is_mapped(&self, _: u64) -> bool {
        false
    }

    fn read(&self, address: u64, size: usize) -> u64 {
        // SAFETY: the monitor has let the kernel access these bytes.
        let bytes = unsafe { std::slice::from_raw_parts(address as *const u8, size) };
        bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
    }
}

impl Case {
    pub(crate) fn compare_checked(&self, expected: &Outcome) -> Result<(), Failure> {
        let (findings, found) = self.check()?;
        match findings.first() {
            Some(finding) => Err(Failure::Finding(finding.report(|_| None))),
            None => self.compare_all(&found.0, expected),
        }
    }

    /// What the checker finds, and what the checked kernel computes.
    pub fn check(&self) -> Result<(Vec<Finding>, Outcome), Failure> {
        let settings = Settings { checks: true, ..Settings::default() };
        let kernel = CpuKernel::with_settings(Arc::clone(&self.program), self.index, settings);
        let buffers: Vec<_> = self.buffers.iter().map(|it| Guarded::new(&it.bytes, true)).collect();
        let addresses: Vec<_> = buffers.iter().map(|buffer| buffer.address() as u64).collect();
        let sizes = self.buffers.iter().map(|buffer| buffer.bytes.len() as u64);
        let ranges: Vec<_> = addresses.iter().zip(sizes).map(|(&at, size)| at..at + size).collect();
        let arguments = self.arguments_with(&addresses);
        let plan = kernel.plan(&Request {
            allocation: &|address| ranges.iter().find(|range| range.start == address).cloned(),
            ..self.request(&arguments)
        })?;

        let size = plan.scratch_bytes().next_multiple_of(ARGUMENT_ALIGN as usize);
        let (scratch, block) =
            (Guarded::new(&vec![0; size], true), Guarded::new(&arguments, false));
        let launch = Launch {
            kernel: self.name(),
            sites: plan.sites().ok_or_else(|| Failure::invalid("the kernel has no checks"))?,
            grid: plan.grid(),
            is_reversed: false,
            arguments: &arguments,
            buffers: &ranges,
            local_size: &|at| self.local_sizes.iter().find(|it| it.0 == at).map_or(0, |it| it.1),
            scratch: scratch.address() as u64..scratch.address() as u64 + size as u64,
        };
        let mut history = History::default();
        let host = Watcher(RefCell::new(Monitor::new(&launch, &NothingElse, &mut history)));
        let environment = Environment {
            arguments: block.address(),
            variables: std::ptr::null_mut(),
            host: &host,
        };
        // SAFETY: the scratch memory is aligned and large enough, and the kernel checks the rest.
        unsafe { plan.run(&environment, scratch.address(), std::iter::once(0..plan.groups())) };
        let contents = buffers.iter().map(|buffer| buffer.intact().map(Vec::from));
        let contents =
            contents.collect::<Option<_>>().ok_or(Failure::Overrun("a buffer".into()))?;
        Ok((host.0.into_inner().finish(), Outcome(contents)))
    }
}
