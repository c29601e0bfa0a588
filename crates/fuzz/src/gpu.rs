//! Runs a case on the GPU, or interprets what its passes make of it.

use std::borrow::Cow;
use std::error::Error;
use std::sync::Arc;

use lockstep_codegen::gpu::GpuTarget;
use lockstep_runtime::{ALIGNMENT, Allocation, Arguments, Command, Device, Kind, Program, Shape};
use lockstep_runtime::{Mode, Queue, Status, Submission, Transfer};

use crate::{Case, Failure, Outcome};

impl Case {
    pub(crate) fn compare_on_gpu(&self, expected: &Outcome) -> Result<(), Failure> {
        let gpu = Device::gpu().map_err(|absence| Failure::Gpu(absence.to_string()))?;
        let required = self.program.kernels()[self.index].required_sub_group_size;
        if required.is_some_and(|size| !gpu.sub_group_sizes().contains(&size)) {
            return Ok(());
        }
        let found = self.run_on(gpu).map_err(|cause| Failure::Gpu(cause.to_string()))?;
        self.compare_all(&found, expected)
    }

    pub(crate) fn compare_gpu_passes(&self, expected: &Outcome) -> Result<(), Failure> {
        let lower = || {
            let target = GpuTarget::for_capability(90);
            let prepared = self.program.prepare_for(self.index, target.purpose())?;
            Ok::<_, lockstep_codegen::Error>(
                prepared.lower_for_gpu(&self.facts(), &target.code_generator()?)?,
            )
        };
        self.compare_all(&self.outcome_of(&lower()?)?.0, expected)
    }

    fn run_on(&self, gpu: Device) -> Result<Vec<Vec<u8>>, Box<dyn Error>> {
        let copy = |from: usize, to: usize, size: usize| {
            // SAFETY: each caller below passes a vector and an allocation of this size.
            Command::Transfer(unsafe { Transfer::linear(from, to, size) }).run_now()
        };
        let mut contents: Vec<_> = self.buffers.iter().map(|it| it.bytes.clone()).collect();
        let mut memory = Vec::new();
        for bytes in &contents {
            let block = Allocation::on(gpu, Kind::Device, bytes.len(), ALIGNMENT)?;
            copy(bytes.as_ptr() as usize, block.address(), bytes.len())?;
            memory.push(block);
        }

        let addresses: Vec<_> = memory.iter().map(|block| block.address() as u64).collect();
        let mut arguments = Arguments::new(self.arguments.len());
        arguments.set(0, &self.arguments_with(&addresses));
        let shape = Shape {
            dims: self.grid.dims as u32,
            global: self.grid.global,
            offset: self.grid.offset,
            local: self.has_local_size.then_some(self.grid.local),
            local_argument_bytes: self.local_argument_bytes,
        };
        let kernel = Program::new(Arc::clone(&self.program)).kernel(self.index);
        // SAFETY: the interpreter has seen the kernel stay within buffers of these sizes.
        let launch =
            unsafe { Command::launch(gpu, &kernel, Cow::Owned(arguments), &shape, |_| None) }?;
        let queue = Queue::new(gpu, Mode::default(), None);
        let event = queue.submit(launch, Submission::default(), || Box::new(()));
        queue.finish();
        if let Some(Status::Ended(outcome)) = event.map(|event| event.status()) {
            outcome?;
        }

        for (bytes, block) in contents.iter_mut().zip(&memory) {
            copy(block.address(), bytes.as_mut_ptr() as usize, bytes.len())?;
        }
        Ok(contents)
    }
}
