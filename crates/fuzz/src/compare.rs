//! Runs a case in the interpreter and as machine code.

use std::sync::Arc;

use fastrand::Rng;
use lockstep_codegen::{CpuKernel, Environment, Error, Host, Request, Target};
use lockstep_ir::{Facts, Grid, Kernel, Launch, Memory, Space, interpret, verify};
use lockstep_module::{ARGUMENT_ALIGN, Simplify};
use lockstep_simd::{Options, Reach, vectorize};

use crate::guarded::Guarded;
use crate::{Case, Failure, Runner, Variant};

/// Far more instructions than a case needs.
const FUEL: u64 = 200_000_000;

/// The contents of each buffer after a launch.
#[derive(PartialEq, Eq)]
pub struct Outcome(pub(crate) Vec<Vec<u8>>);

/// Cases neither print nor assert.
struct Silent;

impl Host for Silent {
    fn print(&self, _: u64, _: u64) -> i64 {
        -1
    }

    fn assert_fail(&self, _: u64) {}
}

impl Case {
    /// Interprets the kernel, neither simplified nor specialized.
    pub fn interpret(&self) -> Result<Outcome, Failure> {
        let prepared = self.program.prepare(self.index).map_err(Failure::invalid)?;
        let kernel = prepared.lower(&Facts::default(), Simplify::No).map_err(Failure::invalid)?;
        self.outcome_of(&kernel)
    }

    pub(crate) fn outcome_of(&self, kernel: &Kernel) -> Result<Outcome, Failure> {
        verify(kernel).map_err(Failure::invalid)?;
        let mut memory = Memory::default();
        let addresses: Vec<_> = (self.buffers.iter())
            .map(|buffer| memory.allocate(&buffer.name, Space::Global, buffer.bytes.clone()))
            .collect();
        let launch = Launch {
            grid: self.grid,
            arguments: &self.arguments_with(&addresses),
            local_argument_bytes: self.local_argument_bytes,
            variables: 0,
            fuel: FUEL,
        };
        interpret(kernel, &launch, &mut memory, &mut |_, _, _| -1).map_err(Failure::invalid)?;
        let contents = self.buffers.iter().zip(addresses).map(|(buffer, address)| {
            memory.read(address, buffer.bytes.len() as u64).map(Vec::from)
        });
        contents.collect::<Result<_, _>>().map(Outcome).map_err(Failure::invalid)
    }

    /// Compiles the kernel, and runs it with a guard page at each end of its buffers in turn.
    /// Wrong code can crash this process.
    pub fn compare(&self, variant: &Variant, expected: &Outcome) -> Result<(), Failure> {
        match variant.runner {
            Runner::Cpu => {}
            Runner::Checker => return self.compare_checked(expected),
            Runner::Gpu => return self.compare_on_gpu(expected),
            Runner::GpuPasses => return self.compare_gpu_passes(expected),
        }
        let program = Arc::clone(&self.program);
        let kernel = CpuKernel::with_settings(program, self.index, variant.settings.clone());
        for guards_end in [true, false] {
            let buffers: Vec<_> =
                self.buffers.iter().map(|buffer| Guarded::new(&buffer.bytes, guards_end)).collect();
            self.launch(&kernel, variant, &buffers, guards_end)?;
            for ((buffer, found), expected) in self.buffers.iter().zip(&buffers).zip(&expected.0) {
                let found = found.intact().ok_or_else(|| Failure::Overrun(buffer.name.clone()))?;
                buffer.compare(found, expected)?;
            }
        }
        Ok(())
    }

    /// The vectorizer's output for this launch, as text.
    pub fn vectorized(&self, target: &Target) -> Result<String, Error> {
        let sizes = self.buffers.iter().map(|it| (it.offset as u32, it.bytes.len() as u64));
        let (exponent_unit, local) = (target.has_avx512(), self.grid.local);
        let facts = Facts { sized_buffers: sizes.collect(), exponent_unit, ..self.facts() };
        let kernel = self.program.prepare(self.index)?.lower(&facts, Simplify::Yes)?;
        let options = Options { reach: local.map(Reach::of), ..Options::new(target.machine()) };
        Ok(vectorize(&kernel, &facts, &options)?.function.to_string())
    }

    pub(crate) fn compare_all(&self, found: &[Vec<u8>], expected: &Outcome) -> Result<(), Failure> {
        let mut sides = self.buffers.iter().zip(found.iter().zip(&expected.0));
        sides.try_for_each(|(buffer, (found, expected))| buffer.compare(found, expected))
    }

    /// What is true of this launch.
    pub(crate) fn facts(&self) -> Facts {
        let Grid { global, local, offset, .. } = self.grid;
        let is_uniform = self.has_local_size && (0..3).all(|dim| global[dim] % local[dim] == 0);
        Facts {
            local_size: is_uniform.then(|| local.map(|size| size as u32)),
            zero_offset: offset == [0; 3],
            small_grid: (0..3).all(|dim| offset[dim] + global[dim] < Facts::SMALL),
            small_buffers: self.buffers.iter().map(|buffer| buffer.offset as u32).collect(),
            ..Facts::default()
        }
    }

    /// The launch, on one thread and with buffers of unknown size.
    pub(crate) fn request<'a>(&self, arguments: &'a [u8]) -> Request<'a> {
        Request {
            dims: self.grid.dims as u32,
            global: self.grid.global,
            offset: self.grid.offset,
            local: self.has_local_size.then_some(self.grid.local),
            arguments,
            local_argument_bytes: self.local_argument_bytes,
            threads: 1,
            cache_bytes: u64::MAX,
            allocation: &|_| None,
        }
    }

    fn launch(
        &self,
        kernel: &CpuKernel,
        variant: &Variant,
        buffers: &[Guarded],
        guards_end: bool,
    ) -> Result<(), Failure> {
        let addresses: Vec<_> = buffers.iter().map(|buffer| buffer.address() as u64).collect();
        let arguments = self.arguments_with(&addresses);
        let allocation = |address| {
            let index = addresses.iter().position(|&start| start == address)?;
            (!variant.hides_sizes)
                .then(|| address..address + self.buffers[index].bytes.len() as u64)
        };
        let plan = kernel.plan(&Request {
            threads: if guards_end { 1 } else { 5 },
            cache_bytes: if variant.streams { 0 } else { u64::MAX },
            allocation: &allocation,
            ..self.request(&arguments)
        })?;

        // Scratch memory starts with whatever another kernel left in it.
        let mut leftovers = vec![0; plan.scratch_bytes().next_multiple_of(ARGUMENT_ALIGN as usize)];
        Rng::with_seed(0).fill(&mut leftovers);
        let (scratch, block) =
            (Guarded::new(&leftovers, guards_end), Guarded::new(&arguments, false));
        let environment = Environment {
            arguments: block.address(),
            variables: std::ptr::null_mut(),
            host: &Silent,
        };
        let middle = if guards_end { 0 } else { plan.groups() / 2 };
        for groups in [middle..plan.groups(), 0..middle] {
            // SAFETY: the scratch memory is aligned and large enough, and the interpreter has seen
            // the kernel stay within buffers of these sizes.
            unsafe { plan.run(&environment, scratch.address(), std::iter::once(groups)) };
        }
        scratch.intact().map(drop).ok_or_else(|| Failure::Overrun("the scratch memory".into()))
    }
}
