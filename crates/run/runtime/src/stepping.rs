//! Launches for a debugger: one work-item at a time, in a fixed order, each on a stack of its own.
//!
//! A group starts when those before it have ended, or have only been polling for a while.

mod group;
mod item;

use std::collections::VecDeque;
use std::sync::Mutex;

use lockstep_codegen::StepwiseCode;
use lockstep_ir::Grid;

use self::group::{Group, Turn};
use self::item::{Stacks, Surroundings};
use crate::services::Services;
use crate::{
    Arguments, CompileError, Device, Failure, Kernel, LaunchGrid, Watcher, lock, shielded,
};

/// For the frames of the host's services, beside the work-item's own variables.
const SPARE_STACK_BYTES: usize = 256 << 10;
/// No more groups are under way at once, unless that takes no more work-items than the next limit.
pub(crate) const RESIDENT_GROUPS: usize = 4;
const RESIDENT_ITEMS: u64 = 16 << 10;

/// Code has one copy of its local variables and of the current work-item. A child takes the next
/// lock, since its parent's may be held by a thread that it lacks.
static TURNS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];

/// A launch that is ready to be stepped through.
pub struct SteppedLaunch {
    pub(crate) kernel: Kernel,
    pub(crate) arguments: Arguments,
    grid: Grid,
    local_argument_bytes: usize,
    stack_bytes: usize,
    pub(crate) may_wait: bool,
    pub(crate) watcher: Option<Watcher>,
}

impl SteppedLaunch {
    pub(crate) fn new(
        device: Device,
        kernel: &Kernel,
        arguments: Arguments,
        grid: &LaunchGrid,
    ) -> Result<Self, CompileError> {
        kernel.stepwise()?;
        let required = kernel.signature().required_size.map(|size| size.map(u64::from));
        let local = grid.local.or(required).unwrap_or_else(|| grid.default_local(device));
        Ok(Self {
            kernel: kernel.clone(),
            arguments,
            grid: Grid { global: grid.global, local, offset: grid.offset, dims: grid.dims.into() },
            local_argument_bytes: grid.local_argument_bytes as usize,
            // Unoptimized code also keeps each value that it computes.
            stack_bytes: 4 * (kernel.private_bytes(device)? as usize + SPARE_STACK_BYTES),
            may_wait: kernel.usage(device)?.may_wait,
            watcher: None,
        })
    }

    pub(crate) fn run(&self) -> Result<(), Failure> {
        let code = self.kernel.stepwise().map_err(|_| Failure::Internal)?;
        let services = Services::new(self.watcher.as_ref());
        let mut outcome = Ok(());
        shielded(|| in_mode_of(code, &mut || outcome = self.run_groups(code, &services)));
        outcome.and(services.finish())
    }

    fn run_groups(&self, code: &StepwiseCode, services: &Services) -> Result<(), Failure> {
        let signature = self.kernel.signature();
        let surroundings = Surroundings {
            code,
            services,
            grid: self.grid,
            arguments: self.arguments.bytes().as_ptr(),
            sub_group_size: signature.sub_group_size.into(),
            is_reversed: signature.name.starts_with("_ZTS"),
        };
        let most = RESIDENT_GROUPS
            .max((RESIDENT_ITEMS / self.grid.local.iter().product::<u64>()) as usize);
        let mut unstarted = 0..self.grid.groups().iter().product::<u64>();
        let (mut resident, mut stacks) = (VecDeque::new(), Stacks::new(self.stack_bytes));
        loop {
            let next = (resident.len() < most).then(|| unstarted.next()).flatten();
            if let Some(number) = next {
                resident.push_back(Group::new(&surroundings, number, self.local_argument_bytes)?);
            }
            if resident.is_empty() {
                return Ok(());
            }
            for _ in 0..resident.len() {
                let Some(mut group) = resident.pop_front() else { break };
                let _turn = lock(&TURNS[crate::fork::generation() as usize % TURNS.len()]);
                if group.run(&mut stacks)? == Turn::Polling {
                    resident.push_back(group);
                }
            }
        }
    }
}

/// Runs `work` with denormal numbers as the kernel wants them.
fn in_mode_of(code: &StepwiseCode, mut work: &mut dyn FnMut()) {
    extern "C-unwind" fn call(work: &mut &mut dyn FnMut()) {
        work();
    }
    type Around = extern "C-unwind" fn(
        extern "C-unwind" fn(&mut &mut dyn FnMut()),
        &mut &mut dyn FnMut(),
        u64,
        u64,
    );
    // SAFETY: the address is that of such a function, which `code` keeps loaded.
    (unsafe { std::mem::transmute::<usize, Around>(code.around) })(call, &mut work, 0, 0);
}
