//! The host's processor.

mod hardware;

use std::sync::LazyLock;

use lockstep_codegen::Error;
use lockstep_codegen::gpu::Lack;
use lockstep_module::{DEFAULT_SUB_GROUP_SIZE, MAX_LOCAL_BYTES, Prepared, Signature};

use super::{Backend, Limits, Order, ReductionCut};
use crate::stepping::SteppedLaunch;
use crate::{Command, CompileError, Device, DeviceKind, Hardware, Kernel, Launch, control_group};

const GROUP_SIZE: u64 = lockstep_codegen::MAX_GROUP_SIZE as u64;

const LIMITS: Limits = Limits {
    kind: DeviceKind::Cpu,
    preference: 1,
    is_in_process: true,
    group_size: GROUP_SIZE,
    group_extent: [GROUP_SIZE; 3],
    local_bytes: MAX_LOCAL_BYTES,
    argument_bytes: 1 << 16,
    usual_sub_group_size: DEFAULT_SUB_GROUP_SIZE,
    largest_sub_group_size: 64,
    // A group's vectors run one after the other, so one vector reads memory in order.
    reduction: ReductionCut { items: 16, usual_groups: 512, most_groups: 8192 },
};

pub struct Cpu;

impl Backend for Cpu {
    fn limits(&self) -> &Limits {
        &LIMITS
    }

    fn hardware(&self) -> &Hardware {
        static HARDWARE: LazyLock<Hardware> = LazyLock::new(Hardware::of_host);
        &HARDWARE
    }

    fn code_name(&self) -> String {
        let settings = lockstep_codegen::Settings::from_environment();
        let name = settings.map(|it| it.target.cpu().to_owned()).unwrap_or_default();
        format!("{name}, with {}-bit vectors", 8 * self.vector_bytes())
    }

    fn compute_units(&self, threads: usize) -> usize {
        threads
    }

    fn vector_bytes(&self) -> u32 {
        lockstep_codegen::host_vector_bytes()
    }

    fn free_bytes(&self) -> Option<u64> {
        control_group::memory_left()
    }

    /// Half the memory is left for the host's own copy.
    fn max_allocation(&self) -> u64 {
        self.hardware().memory_bytes / 2
    }

    fn lack(&self, _: &Signature) -> Option<Lack> {
        None
    }

    fn suggest_local_size(&self, global: [u64; 3], threads: usize) -> [u64; 3] {
        lockstep_codegen::suggest_local_size(global, threads)
    }

    fn prepare<'a>(&'static self, _: Device, kernel: &'a Kernel) -> Result<&'a Prepared, Error> {
        kernel.for_cpu().prepared()
    }

    fn plan<'a>(&'static self, order: Order<'a, '_>) -> Result<Command<'a>, CompileError> {
        if lockstep_module::is_debugging() {
            let Order { device, kernel, arguments, grid, .. } = order;
            let launch = SteppedLaunch::new(device, kernel, arguments.into_owned(), grid)?;
            return Ok(Command::Stepped(Box::new(launch)));
        }
        Launch::new(order).map(Command::Launch)
    }
}
