//! The checker's part in the runtime.
//!
//! A checked command runs within the call that submits it, if it is ready. It still counts as
//! unfinished until the host has waited for it, so the graph keeps all its edges, and the pages that
//! it has used are protected meanwhile.

mod caller;
mod faults;
mod host_tasks;
mod launch;
mod ledger;
mod log;
mod quarantine;
mod transfers;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use lockstep_check::{POISON, Rank};
use lockstep_codegen::{Settings, is_on};

pub use self::faults::unwatched;
pub(crate) use self::host_tasks::waiting;
pub(crate) use self::launch::CheckedLaunch;
pub(crate) use self::ledger::{forget, lend, page_bytes};
pub(crate) use self::quarantine::QUARANTINE;
pub use self::transfers::CheckedTransfer;
use crate::{Command, Mode};

/// The rest of a larger allocation counts as set, so that its pages need not be touched.
const MAX_POISONED_BYTES: usize = 1 << 30;

/// The process has, or had, a second queue or one that is out of order.
static MAY_OVERLAP: AtomicBool = AtomicBool::new(false);

/// Whether kernels are checked in this process.
pub fn is_checking() -> bool {
    static CHECKS: LazyLock<bool> = LazyLock::new(Settings::checking_is_asked_for);
    *CHECKS
}

/// Whether the program means to mix the host's memory with the device's.
fn allows_host_memory() -> bool {
    static ALLOWS: LazyLock<bool> = LazyLock::new(|| is_on("LOCKSTEP_ALLOW_HOST_MEMORY"));
    *ALLOWS
}

/// Notes a new queue of the program's, or a new mode for one.
pub(crate) fn note_queue(mode: Mode, is_new: bool) {
    static HAS_QUEUE: AtomicBool = AtomicBool::new(false);
    let is_second = is_new && HAS_QUEUE.swap(true, Relaxed);
    MAY_OVERLAP.fetch_or(is_second || mode.out_of_order, Relaxed);
}

/// Notes that the host has waited for some commands.
pub(crate) fn make_known<'a>(ranks: impl Iterator<Item = &'a Rank>) {
    if ranks.filter(|rank| !rank.is_known()).map(Rank::make_known).count() > 0 {
        ledger::release_known();
    }
}

/// Marks new memory as unset.
///
/// # Safety
/// The memory is aligned, is this thread's own, and has room up to the next multiple of 4 bytes.
pub(crate) unsafe fn poison(address: usize, size: usize) {
    let words = size.min(MAX_POISONED_BYTES).div_ceil(4);
    // SAFETY: by the caller.
    unsafe { std::slice::from_raw_parts_mut(address as *mut u32, words) }.fill(POISON);
}

/// The command as it is to run at this place in the graph.
pub(crate) fn ranked<'a>(command: Command<'a>, rank: &Arc<Rank>) -> Command<'a> {
    match command {
        Command::Launch(mut launch) => {
            launch.checked.iter_mut().for_each(|checked| checked.rank = Some(Arc::clone(rank)));
            Command::Launch(launch)
        }
        Command::Transfer(copy) => Command::Checked(CheckedTransfer::of_copy(copy, rank)),
        Command::Fill(fill) => Command::Checked(CheckedTransfer::of_fill(fill, rank)),
        Command::Host(function) => {
            let (function, rank) = (crate::lock(&function).take(), Arc::clone(rank));
            Command::host(move || {
                host_tasks::hold_back();
                // The task may tell the host's other threads of what it has seen.
                rank.make_past_known();
                ledger::release_known();
                function.into_iter().for_each(|function| function());
            })
        }
        other => other,
    }
}
