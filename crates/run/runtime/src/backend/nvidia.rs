//! NVIDIA's GPUs, through their driver.

mod launch;
mod stream;

use std::sync::{Arc, Mutex, OnceLock};

use lockstep_codegen::gpu::{self, GpuKernel, GpuTarget, Lack};
use lockstep_codegen::{Error, MEETING_BYTES, log};
use lockstep_cuda::{Absence, Card, Module, Placement};
use lockstep_module::{Prepared, Signature};

use self::launch::NvidiaLaunch;
use super::{Backend, Block, CardBackend, CardLaunch, Limits, Order, ReductionCut, Stream};
use crate::pool::Pool;
use crate::{ALIGNMENT, Allocation, Command, CompileError, Device, DeviceKind, Failure, Hardware};
use crate::{Kernel, MemoryKind, lock};

/// Those of the oldest card.
pub const LIMITS: Limits = Limits {
    kind: DeviceKind::Gpu,
    preference: 2,
    is_in_process: false,
    group_size: gpu::MAX_GROUP_SIZE,
    group_extent: gpu::MAX_EXTENT,
    local_bytes: 63 << 10,
    argument_bytes: gpu::MAX_ARGUMENT_BYTES,
    usual_sub_group_size: 32,
    largest_sub_group_size: 32,
    reduction: ReductionCut { items: 256, usual_groups: 2048, most_groups: 2048 },
};

pub struct Nvidia {
    card: Card,
    hardware: Hardware,
    limits: Limits,
    target: GpuTarget,
}

impl Nvidia {
    /// One card or more. The first call loads the driver.
    pub fn all() -> Result<Vec<Self>, Absence> {
        Ok(Card::all()?.into_iter().map(Self::new).collect())
    }

    fn new(card: Card) -> Self {
        let description = &card.description;
        Self {
            hardware: Hardware {
                name: description.name.clone(),
                model: description.capability,
                megahertz: description.megahertz,
                memory_bytes: description.memory_bytes,
                cache_bytes: description.cache_bytes,
                cache_sharers: description.multiprocessors as usize,
                cache_line_bytes: 128,
            },
            // Collectives take some, and variables are aligned.
            limits: Limits { local_bytes: description.shared_bytes - 4 * MEETING_BYTES, ..LIMITS },
            target: GpuTarget::for_capability(description.capability),
            card,
        }
    }

    fn variants<'a>(&'static self, device: Device, kernel: &'a Kernel) -> &'a GpuKernel<Module> {
        let load = |ptx: &gpu::Ptx, is_spare| {
            let module = Module::new(&self.card, &ptx.text, &ptx.symbol, is_spare);
            module.map_err(|refusal| Error::Driver(refusal.to_string()))
        };
        kernel.for_card(device, |program, index| {
            GpuKernel::new(Arc::clone(program), index, self.target, Arc::new(load))
        })
    }
}

impl Backend for Nvidia {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn hardware(&self) -> &Hardware {
        &self.hardware
    }

    fn code_name(&self) -> String {
        self.target.chip().into()
    }

    fn compute_units(&self, _: usize) -> usize {
        self.card.description.multiprocessors as usize
    }

    fn vector_bytes(&self) -> u32 {
        4
    }

    fn free_bytes(&self) -> Option<u64> {
        self.card.free_bytes().ok()
    }

    fn max_allocation(&self) -> u64 {
        self.hardware.memory_bytes
    }

    fn lack(&self, signature: &Signature) -> Option<Lack> {
        gpu::lack(signature, &self.target)
    }

    fn suggest_local_size(&self, global: [u64; 3], _: usize) -> [u64; 3] {
        gpu::suggest_local_size(global)
    }

    fn prepare<'a>(
        &'static self,
        device: Device,
        kernel: &'a Kernel,
    ) -> Result<&'a Prepared, Error> {
        self.variants(device, kernel).prepared()
    }

    fn plan<'a>(&'static self, order: Order<'a, '_>) -> Result<Command<'a>, CompileError> {
        let Order { device, kernel, .. } = order;
        let usage = kernel.usage(device)?;
        let plan = || order.as_request(|request| self.variants(device, kernel).plan(request));
        let (dispatch, task) = kernel.compile_variant(plan)?;
        task.into_iter().for_each(|task| Pool::get().compiler_thread.submit(task));
        let log = || Allocation::on(device, MemoryKind::Device, log::BYTES, ALIGNMENT);
        let loaded = Box::new(NvidiaLaunch {
            dispatch,
            marks: OnceLock::new(),
            variables: kernel.variables_address(device)?,
            log: usage.asks_host.then(log).transpose()?,
            card: &self.card,
            kernel: kernel.clone(),
        });
        let (kernel, arguments) = (kernel.clone(), order.arguments.into_owned());
        Ok(Command::OnCard(Box::new(CardLaunch {
            loaded,
            kernel,
            arguments,
            may_wait: usage.polls,
        })))
    }
}

impl CardBackend for Nvidia {
    fn allocate(&'static self, kind: MemoryKind, size: usize) -> Result<(usize, Block), Failure> {
        let placement = match kind {
            MemoryKind::Device => Placement::Card,
            MemoryKind::Shared if self.card.description.shares_managed => Placement::Managed,
            // Otherwise the host could not touch managed memory while any kernel runs.
            MemoryKind::Shared | MemoryKind::Host => Placement::Pinned,
        };
        let block = lockstep_cuda::Block::new(&self.card, placement, size)?;
        Ok((block.address(), Box::new(block)))
    }

    fn open_stream(&'static self) -> Result<Box<dyn Stream>, Failure> {
        Ok(Box::new(lockstep_cuda::Stream::new(&self.card)?))
    }
}

impl From<lockstep_cuda::Error> for Failure {
    /// The driver has few errors, so the text of each is kept for ever.
    fn from(error: lockstep_cuda::Error) -> Self {
        static TEXTS: Mutex<Vec<&str>> = Mutex::new(Vec::new());
        let (text, mut texts) = (error.to_string(), lock(&TEXTS));
        let known = texts.iter().position(|&known| known == text).unwrap_or(texts.len());
        if known == texts.len() {
            texts.push(text.leak());
        }
        Self::Card(texts[known])
    }
}
