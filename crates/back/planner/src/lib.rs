//! Cuts a launch into groups, and sizes its scratch memory. This crate is internal to Lockstep and
//! has no stable API.
//!
//! The code is in C, so that objects that were compiled ahead of time carry it too. In a [`Grid`]
//! that is given to it, a local size of zeros says that the kernel cannot tell how it is cut.

mod copies;

use std::ffi::c_int;

use lockstep_ir::Grid;
use lockstep_simd::{Frame, LaunchContext};
use serde::{Deserialize, Serialize};

pub use crate::copies::ThreadCopy;

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: usize = 4096;

/// Those of a launch's [`lockstep_ir::Facts`] that its grid decides.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct GridFacts {
    /// Zeros if that is not known, or not the same for all groups.
    local: [u64; 3],
    small_grid: u64,
    zero_offset: u64,
}

const _: () = assert!(size_of::<LaunchContext>() == 17 * 8, "as in planner.h");
const _: () = assert!(size_of::<Frame>() == 11 * 8, "as in planner.h");
const _: () = assert!(size_of::<GridFacts>() == 5 * 8, "as in planner.h");

// SAFETY: the signatures are those of `planner.h`, and the functions touch only what they are given.
// Each divides by numbers that its caller below has shown not to be zero.
unsafe extern "C" {
    safe fn lockstep_suggest_group(global: &[u64; 3], threads: u64, local: &mut [u64; 3]);
    safe fn lockstep_grid_facts(grid: &Grid, facts: &mut GridFacts);
    safe fn lockstep_facts_imply(known: &GridFacts, wanted: &GridFacts) -> c_int;
    safe fn lockstep_lay_out(context: &mut LaunchContext, frame: &Frame, threads: u64, local: u64);
}

/// A local size that divides the global size, for a kernel that can tell what it is.
pub fn suggest_local_size(global: [u64; 3], threads: usize) -> [u64; 3] {
    let mut local = [1; 3];
    lockstep_suggest_group(&global, threads.max(1) as u64, &mut local);
    local
}

/// The context of a launch, without its addresses. Its grid is as the group function sees it.
pub fn lay_out(
    grid: Grid,
    frame: &Frame,
    threads: usize,
    local_argument_bytes: u64,
) -> LaunchContext {
    let divisors = [frame.lanes, frame.rows, frame.align].into_iter().chain(frame.tile);
    assert!(frame.axis < 3 && divisors.chain(grid.global).all(|divisor| divisor > 0));
    let mut context = LaunchContext {
        grid,
        arguments: 0,
        variables: 0,
        shared_bytes: 0,
        scratch_bytes: 0,
        host: 0,
        host_state: 0,
        is_fresh: 1,
    };
    lockstep_lay_out(&mut context, frame, threads.max(1) as u64, local_argument_bytes);
    context
}

/// The work-items in a box, as far as they can be counted.
pub fn items(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}

/// Whether a group can have this size.
pub fn is_group(size: [u32; 3]) -> bool {
    (1..=MAX_GROUP_SIZE as u64).contains(&items(size.map(u64::from)))
}

impl GridFacts {
    /// These facts and no others.
    pub fn new(local_size: Option<[u32; 3]>, small_grid: bool, zero_offset: bool) -> Self {
        let local = local_size.unwrap_or_default().map(u64::from);
        Self { local, small_grid: small_grid.into(), zero_offset: zero_offset.into() }
    }

    /// All that is true of a grid.
    pub fn of(grid: &Grid) -> Self {
        let mut facts = Self::default();
        lockstep_grid_facts(grid, &mut facts);
        facts
    }

    /// Whether code that relies on `wanted` serves a launch of which these are true.
    pub fn imply(&self, wanted: &Self) -> bool {
        lockstep_facts_imply(self, wanted) != 0
    }

    /// See [`lockstep_ir::Facts::local_size`].
    pub fn local_size(&self) -> Option<[u32; 3]> {
        (self.local[0] != 0).then(|| self.local.map(|size| size as u32))
    }

    /// See [`lockstep_ir::Facts::small_grid`].
    pub fn is_small(&self) -> bool {
        self.small_grid != 0
    }

    /// See [`lockstep_ir::Facts::zero_offset`].
    pub fn has_zero_offset(&self) -> bool {
        self.zero_offset != 0
    }

    /// The fields in order, for an object's tables.
    pub fn words(&self) -> [u64; 5] {
        let [x, y, z] = self.local;
        [x, y, z, self.small_grid, self.zero_offset]
    }
}
