//! Checked launches, and the monitor's view of the process.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use lockstep_check::{
    Allocation, Call, History, Launch, Memory, Monitor, Operands, POISON, Rank, Trail, Visitor,
};
use lockstep_codegen::{Dispatch, Host};

use super::{MAY_OVERLAP, QUARANTINE, allows_host_memory, ledger, log, unwatched};
use crate::services::Services;
use crate::{Arguments, Kernel, allocation_holding, lock};

/// The memory that the last launch kept its records in.
static HISTORY: Mutex<Option<History>> = Mutex::new(None);

/// What a launch needs to be checked.
pub struct CheckedLaunch {
    /// The sizes that the program gave its memory.
    buffers: Vec<Range<u64>>,
    /// Of each local argument, by its offset in the argument block.
    pub locals: Vec<(u32, u64)>,
    all_locals: u64,
    /// A work-item may wait in a loop.
    pub may_wait: bool,
    pub rank: Option<Arc<Rank>>,
}

struct Watched<'a> {
    services: &'a Services<'a>,
    monitor: RefCell<Monitor<'a>>,
}

#[derive(Default)]
struct Process {
    /// The addresses of the allocations.
    opened: RefCell<Vec<usize>>,
}

impl CheckedLaunch {
    pub fn new(
        addresses: impl Iterator<Item = usize>,
        all_locals: u64,
        may_wait: bool,
        size_at: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let buffer_at = |start| Some(start as u64..(start + size_at(start)?) as u64);
        let buffers = addresses.filter_map(buffer_at).collect();
        Self { buffers, locals: Vec::new(), all_locals, may_wait, rank: None }
    }

    /// Calls `run` with the host and the arguments of a checked launch, and reports what that finds.
    pub fn watch(
        &self,
        (kernel, dispatch, arguments): (&Kernel, &Dispatch, &Arguments),
        scratch: &crate::Allocation,
        services: &Services,
        run: impl FnOnce(&dyn Host, &Arguments),
    ) {
        let Some(sites) = dispatch.sites() else { return run(services, arguments) };
        let (symbol, start) = (&kernel.signature().name, scratch.address() as u64);
        let local_size = |offset| {
            self.locals.iter().find(|it| it.0 == offset).map_or(self.all_locals, |it| it.1)
        };
        let name = lockstep_module::brief(symbol);
        let visitor = Visitor {
            rank: self.rank.clone(),
            name: format!("a launch of `{name}`"),
            kernel: name,
            source: kernel.source(),
            caller: Box::new(|| None),
            signals_host: sites.signals_host,
        };
        let launch = Launch {
            visitor: Arc::new(visitor),
            symbol,
            sites,
            grid: dispatch.grid(),
            arguments: arguments.bytes(),
            buffers: &self.buffers,
            local_size: &local_size,
            scratch: start..start + scratch.size() as u64,
            marks_all: MAY_OVERLAP.load(Relaxed),
            may_wait: self.may_wait,
            allows_host_memory: allows_host_memory(),
        };
        let (mut history, process) =
            (lock(&HISTORY).take().unwrap_or_default(), Process::default());
        let monitor = Monitor::new(&launch, &process, &mut history);
        let mut extended = Arguments::new(monitor.arguments().len());
        extended.set(0, monitor.arguments());
        let watched = Watched { services, monitor: RefCell::new(monitor) };
        unwatched(|| run(&watched, &extended));
        let (findings, trails) = watched.monitor.into_inner().finish();
        ledger::close(process.opened.take(), trails);
        log::report(findings);
        *lock(&HISTORY) = Some(history);
    }
}

impl Host for Watched<'_> {
    fn print(&self, format: u64, arguments: u64) -> i64 {
        self.services.print(format, arguments)
    }

    fn assert_fail(&self, report: u64) {
        self.services.assert_fail(report);
    }

    fn check(&self, call: Call, operands: &mut Operands) {
        self.monitor.borrow_mut().serve(call, operands);
    }
}

impl Memory for Process {
    fn allocation(&self, address: u64) -> Option<Allocation> {
        let live = allocation_holding(address as usize).map(|range| (range, false));
        let freed = || lock(&QUARANTINE).holding(address as usize).map(|range| (range, true));
        let (range, is_freed) = live.or_else(freed)?;
        Some(Allocation { addresses: range.start as u64..range.end as u64, is_freed })
    }

    fn open(&self, allocation: &Range<u64>) -> Option<Trail> {
        self.opened.borrow_mut().push(allocation.start as usize);
        ledger::open(allocation.start as usize..allocation.end as usize)
    }

    fn is_mapped(&self, address: u64) -> bool {
        let page = address as usize / ledger::page_bytes() * ledger::page_bytes();
        // SAFETY: an asynchronous `msync` only checks its range.
        unsafe { libc::msync(page as *mut _, 1, libc::MS_ASYNC) == 0 }
    }

    fn read(&self, address: u64, size: usize) -> u64 {
        let mut bytes = [0; 8];
        // SAFETY: the monitor has let the kernel access these bytes.
        unsafe { bytes.as_mut_ptr().copy_from(address as *const u8, size.min(bytes.len())) };
        u64::from_le_bytes(bytes)
    }

    fn find_poison(&self, Range { start, end }: Range<u64>) -> Option<u64> {
        const BLOCK_WORDS: usize = 64;
        // SAFETY: the allocation is open, and has room for its last word.
        let words =
            unsafe { std::slice::from_raw_parts(start as *const u32, (end - start) as usize / 4) };
        // A loop with no early exit is vectorized.
        let has_poison =
            |block: &[u32]| block.iter().fold(false, |any, &word| any | (word == POISON));
        let first = words.chunks(BLOCK_WORDS).position(has_poison)? * BLOCK_WORDS;
        let index = first + words[first..].iter().position(|&word| word == POISON)?;
        Some(start + 4 * index as u64)
    }

    fn clear(&self, Range { start, end }: Range<u64>) {
        // SAFETY: the monitor has let the kernel access these bytes.
        unsafe { (start as *mut u8).write_bytes(0, (end - start) as usize) };
    }
}
