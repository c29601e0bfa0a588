//! Runs a case on the GPU, or interprets what its passes make of it.

use std::borrow::Cow;
use std::error::Error;
use std::sync::Arc;

use lockstep_codegen::gpu::{GpuTarget, Style};
use lockstep_runtime::{
    ALIGNMENT, Allocation, Arguments, Command, Device, LaunchGrid, MemoryKind, Program,
};
use lockstep_runtime::{Mode, Queue, Status, Submission, Transfer};

use crate::case::Launch;
use crate::{Case, Failure, Outcome};

impl Case {
    /// The outcome of each launch; of none, if the GPU lacks the kernel's sub-group size.
    pub(crate) fn run_on_gpu(&self) -> Result<Vec<Outcome>, Failure> {
        let mut cards = Device::cards().map_err(|absence| Failure::Gpu(absence.to_string()))?;
        let Some(gpu) = cards.next() else { return Ok(Vec::new()) };
        let required = self.program.kernels()[self.index].required_sub_group_size;
        if required.is_some_and(|size| !gpu.has_sub_group_size(size)) {
            return Ok(Vec::new());
        }
        let program = Program::new(Arc::clone(&self.program));
        let outcomes = self.launches.iter().map(|launch| self.launch_on(gpu, &program, launch));
        outcomes.collect::<Result<_, _>>().map_err(|cause| Failure::Gpu(cause.to_string()))
    }

    pub(crate) fn interpret_gpu_passes(&self) -> Result<Vec<Outcome>, Failure> {
        let target = GpuTarget::for_capability(90);
        let generator = target.code_generator()?;
        let prepared = self.program.prepare_for(self.index, target.purpose())?;
        let outcome = |launch: &Launch| {
            let mut facts = launch.facts();
            facts.global_size = facts.local_size.map(|_| launch.grid.global);
            let loop_size = Style::default().loop_size << (launch.grid.global[0] % 3);
            launch.interpret(&prepared.lower_for_gpu(&facts, &generator, loop_size)?)
        };
        self.launches.iter().map(outcome).collect()
    }

    fn launch_on(
        &self,
        gpu: Device,
        program: &Arc<Program>,
        launch: &Launch,
    ) -> Result<Outcome, Box<dyn Error>> {
        let copy = |from: usize, to: usize, size: usize| {
            // SAFETY: each caller below passes a vector and an allocation of this size.
            Command::Transfer(unsafe { Transfer::linear(from, to, size) }).run_now()
        };
        let allocate = |len| Allocation::on(gpu, MemoryKind::Device, len, ALIGNMENT);
        let memory: Vec<_> =
            launch.buffers.iter().map(|buffer| allocate(buffer.len())).collect::<Result<_, _>>()?;
        let addresses: Vec<_> = memory.iter().map(|block| block.address() as u64).collect();
        let mut contents: Vec<_> =
            launch.buffers.iter().map(|it| launch.resolve(&it.contents, &addresses)).collect();
        for (bytes, block) in contents.iter().zip(&memory) {
            copy(bytes.as_ptr() as usize, block.address(), bytes.len())?;
        }

        let mut arguments = Arguments::new(launch.arguments.bytes.len());
        arguments.set(0, &launch.resolve(&launch.arguments, &addresses));
        let grid = LaunchGrid {
            dims: launch.grid.dims as u32,
            global: launch.grid.global,
            offset: launch.grid.offset,
            local: launch.has_local_size.then_some(launch.grid.local),
            local_argument_bytes: launch.local_argument_bytes,
        };
        let kernel = program.kernel(self.index);
        // SAFETY: the interpreter has seen the kernel stay within buffers of these sizes.
        let command =
            unsafe { Command::launch(gpu, &kernel, Cow::Owned(arguments), &grid, |_| None) }?;
        let queue = Queue::new(gpu, Mode::default(), None);
        let event = queue.submit(command, Submission::default(), || Box::new(()));
        queue.finish();
        if let Some(Status::Ended(outcome)) = event.map(|event| event.status()) {
            outcome?;
        }

        for (bytes, block) in contents.iter_mut().zip(&memory) {
            copy(block.address(), bytes.as_mut_ptr() as usize, bytes.len())?;
        }
        Ok(launch.outcome(contents, &addresses))
    }
}
