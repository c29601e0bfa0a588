//! Runs a case under the checker.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use lockstep_check::{
    Allocation, Call, Finding, History, Memory, Monitor, Operands, Trail, Visitor,
};
use lockstep_codegen::{CpuKernel, Environment, Host, Request, Settings};
use lockstep_module::ARGUMENT_ALIGN;

use super::guarded::{Guarded, Placed};
use crate::case::Launch;
use crate::isolate::Deadline;
use crate::{Case, Failure, Outcome};

struct Watcher<'a>(RefCell<Monitor<'a>>);

impl Host for Watcher<'_> {
    fn print(&self, _: u64, _: u64) -> i64 {
        -1
    }

    fn assert_fail(&self, _: u64) {}

    fn check(&self, call: Call, operands: &mut Operands) {
        self.0.borrow_mut().serve(call, operands);
    }
}

/// A case has no memory but its buffers, which are all set, and its variables.
impl Memory for Placed<'_> {
    fn allocation(&self, address: u64) -> Option<Allocation> {
        self.allocation(address).map(|addresses| Allocation { addresses, is_freed: false })
    }

    fn open(&self, _: &Range<u64>) -> Option<Trail> {
        None
    }

    fn find_poison(&self, _: Range<u64>) -> Option<u64> {
        None
    }

    fn clear(&self, _: Range<u64>) {}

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
    /// What the checker finds in all launches, and what each computes under it.
    pub fn check(&self) -> Result<(Vec<Finding>, Vec<Outcome>), Failure> {
        let settings = Settings { checks: true, ..crate::variant::verified() };
        let kernel = CpuKernel::with_settings(Arc::clone(&self.program), self.index, settings);
        let (mut findings, mut outcomes) = (Vec::new(), Vec::new());
        for launch in &self.launches {
            let memory = Placed::new(launch, true);
            findings.extend(self.check_launch(&kernel, launch, &memory)?);
            outcomes.push(memory.outcome()?);
        }
        Ok((findings, outcomes))
    }

    fn check_launch(
        &self,
        kernel: &CpuKernel,
        launch: &Launch,
        memory: &Placed,
    ) -> Result<Vec<Finding>, Failure> {
        let dispatch = kernel.plan(&Request {
            allocation: &|address| memory.allocation(address),
            ..launch.request(&memory.arguments)
        })?;
        let size = dispatch.scratch_bytes().next_multiple_of(ARGUMENT_ALIGN as usize);
        let scratch = Guarded::holding(&vec![0; size], true);
        let visitor = Visitor {
            rank: None,
            name: String::new(),
            kernel: self.name().into(),
            source: None,
            caller: Box::new(|| None),
            signals_host: false,
        };
        let local_size = |at| launch.local_sizes.iter().find(|it| it.0 == at).map_or(0, |it| it.1);
        let watched = lockstep_check::Launch {
            visitor: Arc::new(visitor),
            symbol: self.name(),
            sites: dispatch.sites().ok_or_else(|| Failure::invalid("the kernel has no checks"))?,
            grid: dispatch.grid(),
            marks_all: false,
            may_wait: false,
            allows_host_memory: false,
            arguments: &memory.arguments,
            buffers: &memory.ranges,
            local_size: &local_size,
            scratch: scratch.address() as u64..scratch.address() as u64 + size as u64,
        };
        let mut history = History::default();
        let host = Watcher(RefCell::new(Monitor::new(&watched, memory, &mut history)));
        let block = Guarded::holding(host.0.borrow().arguments(), false);
        let environment = Environment {
            arguments: block.address(),
            variables: std::ptr::null_mut(),
            host: &host,
        };
        let _deadline = Deadline::start();
        // SAFETY: the scratch memory is aligned and large enough, and the kernel checks the rest.
        unsafe {
            dispatch.run(&environment, scratch.address(), std::iter::once(0..dispatch.groups()))
        };
        Ok(host.0.into_inner().finish().0)
    }
}
