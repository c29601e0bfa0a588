//! Judges the host's accesses to protected pages, and then lets them go on.
//!
//! A fault comes from an access to an allocation, so the thread holds none of the locks that the
//! handler needs, nor any of the allocator's.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Mutex;

use libc::{PROT_READ, PROT_WRITE, SIGSEGV, c_int, sigaction, siginfo_t};
use lockstep_check::{Finding, FindingKind, Touch};

use super::ledger::{self, Entry, pages_of, protect};
use super::{caller, log};
use crate::{MemoryKind, lock};

/// What the program would do about other faults.
static PREVIOUS: Mutex<Option<sigaction>> = Mutex::new(None);

thread_local! {
    static IS_UNWATCHED: Cell<bool> = const { Cell::new(false) };
    /// The address and the epoch of the last fault. If it comes again once the page can be read,
    /// the access is a write.
    static LAST_FAULT: Cell<(usize, u64)> = const { Cell::new((0, 0)) };
    /// The program's handler is running, and may pass the fault back.
    static IS_PASSED_ON: Cell<bool> = const { Cell::new(false) };
}

/// Runs code whose accesses are a part of some command, and not the host's.
pub fn unwatched<T>(run: impl FnOnce() -> T) -> T {
    let before = IS_UNWATCHED.replace(true);
    let result = run();
    IS_UNWATCHED.set(before);
    result
}

/// Installs the handler, also if the program has put its own in its place.
pub fn catch() {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that the flag asks for.
    let old = unsafe {
        let (mut own, mut old): (sigaction, sigaction) = (std::mem::zeroed(), std::mem::zeroed());
        (own.sa_sigaction, own.sa_flags) =
            (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_NODEFER);
        sigaction(SIGSEGV, &own, &mut old);
        old
    };
    if old.sa_sigaction != handle as *const () as usize {
        *lock(&PREVIOUS) = Some(old);
    }
}

unsafe extern "C" fn handle(signal: c_int, info: &mut siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: a fault has an address, and each thread its own `errno`.
    let (address, errno) = unsafe { (info.si_addr() as usize, *libc::__errno_location()) };
    #[cfg(target_arch = "x86_64")]
    let instruction = context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    let instruction = context.uc_mcontext.pc as usize;
    let is_fault = info.si_code > 0;
    match is_fault
        .then(|| ledger::with_entry(address, |entry| judge(entry, address, instruction)))
        .flatten()
    {
        Some(finding) => log::report(finding),
        None => pass_on(signal, info, context),
    }
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

fn judge(entry: &mut Entry, address: usize, instruction: usize) -> Option<Finding> {
    let writes = LAST_FAULT.replace((address, entry.epoch)) == (address, entry.epoch);
    let is_judged = entry.users == 0 && !IS_UNWATCHED.get() && entry.addresses.contains(&address);
    let host = || caller::visitor("the host", None, Some(instruction));
    let finding = match (entry.kind, &entry.trail) {
        _ if !is_judged => None,
        (Some(MemoryKind::Device), _) => {
            let (offset, size) = (address - entry.addresses.start, entry.addresses.len());
            let message = format!(
                "the host accesses offset {offset} of a device's allocation of {size} bytes: with a GPU it would fault"
            );
            let finding = Finding::new(FindingKind::HostMemory, (host().caller)(), message);
            Some(Finding { offset: Some(offset as i64), site: instruction, ..finding })
        }
        (_, trail) => trail.as_ref().and_then(|trail| {
            let (touch, verb) =
                (Touch { writes, is_atomic: false }, if writes { "writes" } else { "accesses" });
            trail.race(&host(), touch, verb, &(address as u64..address as u64 + 1))
        }),
    };
    let pages = if finding.is_some() { entry.addresses.clone() } else { address..address + 1 };
    let may_write = writes || !is_judged || finding.is_some();
    protect(&pages_of(pages), if may_write { PROT_READ | PROT_WRITE } else { PROT_READ });
    finding
}

/// Does what would have happened without the checker.
fn pass_on(signal: c_int, info: &mut siginfo_t, context: &mut libc::ucontext_t) {
    type Detailed = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    let is_function = |it: &sigaction| ![libc::SIG_DFL, libc::SIG_IGN].contains(&it.sa_sigaction);
    let previous = lock(&PREVIOUS).filter(|it| is_function(it) && !IS_PASSED_ON.replace(true));
    // SAFETY: the program installed that function, which takes these arguments or only the first.
    unsafe {
        match previous {
            Some(own) => std::mem::transmute::<usize, Detailed>(own.sa_sigaction)(
                signal,
                info,
                (&raw mut *context).cast(),
            ),
            None => {
                libc::signal(signal, libc::SIG_DFL);
                // A fault comes again by itself, at its own instruction.
                if info.si_code <= 0 {
                    libc::raise(signal);
                }
            }
        }
    }
    IS_PASSED_ON.set(false);
}
