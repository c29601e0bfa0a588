//! Checked launches: the monitor's view of the process, and the place that findings go to.

mod log;
mod quarantine;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use lockstep_check::{Allocation, Call, History, Launch, Memory, Monitor, Operands};
use lockstep_codegen::{Dispatch, Host, Settings};

pub(crate) use self::quarantine::QUARANTINE;
use crate::services::Services;
use crate::{Arguments, Kernel, allocation_holding, lock};

/// The memory that the last launch kept its records in.
static HISTORY: Mutex<Option<History>> = Mutex::new(None);

/// Whether kernels are checked in this process.
pub fn is_checking() -> bool {
    static CHECKS: LazyLock<bool> = LazyLock::new(Settings::checking_is_asked_for);
    *CHECKS
}

/// The sizes that the program gave a launch's memory.
pub(crate) struct Extents {
    buffers: Vec<Range<u64>>,
    /// Of each local argument, by its offset in the argument block.
    pub locals: Vec<(u32, u64)>,
    all_locals: u64,
}

struct Watched<'a> {
    services: &'a Services<'a>,
    monitor: RefCell<Monitor<'a>>,
}

struct Process;

impl Extents {
    pub fn new(
        addresses: impl Iterator<Item = usize>,
        all_locals: u64,
        size_at: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let buffer_at = |start| Some(start as u64..(start + size_at(start)?) as u64);
        let buffers = addresses.filter_map(buffer_at);
        Self { buffers: buffers.collect(), locals: Vec::new(), all_locals }
    }

    /// Calls `run` with the host of a checked launch, and reports what that finds.
    pub fn watch(
        &self,
        (kernel, dispatch, arguments): (&Kernel, &Dispatch, &Arguments),
        scratch: &crate::Allocation,
        services: &Services,
        run: impl FnOnce(&dyn Host),
    ) {
        let Some(sites) = dispatch.sites() else { return run(services) };
        let (symbol, start) = (&kernel.signature().name, scratch.address() as u64);
        let local_size = |offset| {
            self.locals.iter().find(|it| it.0 == offset).map_or(self.all_locals, |it| it.1)
        };
        let launch = Launch {
            kernel: &lockstep_module::brief(symbol),
            sites,
            grid: dispatch.grid(),
            is_reversed: symbol.starts_with("_ZTS"),
            arguments: arguments.bytes(),
            buffers: &self.buffers,
            local_size: &local_size,
            scratch: start..start + scratch.size() as u64,
        };
        let mut history = lock(&HISTORY).take().unwrap_or_default();
        let monitor = RefCell::new(Monitor::new(&launch, &Process, &mut history));
        let watched = Watched { services, monitor };
        run(&watched);
        log::report(watched.monitor.into_inner().finish(), kernel.source());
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

    fn is_mapped(&self, address: u64) -> bool {
        // SAFETY: an asynchronous `msync` only checks its range, and `sysconf` touches nothing.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as u64;
            libc::msync((address / page * page) as *mut _, 1, libc::MS_ASYNC) == 0
        }
    }

    fn read(&self, address: u64, size: usize) -> u64 {
        let mut bytes = [0; 8];
        // SAFETY: the monitor has let the kernel access these bytes.
        unsafe { bytes.as_mut_ptr().copy_from(address as *const u8, size.min(bytes.len())) };
        u64::from_le_bytes(bytes)
    }
}
