//! A built program: its variables in memory, and its kernels with their compiled variants.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use lockstep_codegen::{CpuKernel, Error, Plan, Request};
use lockstep_module::{Prepared, Relocation, Signature, VariableBlock};

use crate::{Allocation, OutOfMemory, panic_message, shielded};

/// A linked program that is ready to have its kernels launched.
pub struct Program {
    module: Arc<lockstep_module::Program>,
    variables: Allocation,
    kernels: Box<[OnceLock<Compiled>]>,
}

struct Compiled {
    cpu: CpuKernel,
    /// The bits of an `f32`: the processor time that the last timed launch took for each work-item.
    nanoseconds_per_item: AtomicU32,
}

/// One kernel of a program. Clones share their machine code.
#[derive(Clone)]
pub struct Kernel {
    program: Arc<Program>,
    index: usize,
}

/// A kernel could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    /// No device could run it.
    #[error(transparent)]
    Invalid(Box<lockstep_module::Error>),
    /// It is beyond this device.
    #[error("{0}")]
    Device(String),
}

impl Program {
    /// Gives the program's variables their memory and their first values.
    pub fn new(module: lockstep_module::Program) -> Result<Arc<Self>, OutOfMemory> {
        Ok(Arc::new(Self {
            variables: instantiate(module.variables())?,
            kernels: module.kernels().iter().map(|_| OnceLock::new()).collect(),
            module: Arc::new(module),
        }))
    }

    /// The kernels' names and parameters.
    pub fn signatures(&self) -> &[Signature] {
        self.module.kernels()
    }

    /// The kernel at this index of [`Program::signatures`].
    pub fn kernel(self: &Arc<Self>, index: usize) -> Kernel {
        Kernel { program: Arc::clone(self), index }
    }

    /// The size of all variables together.
    pub fn variable_bytes(&self) -> usize {
        self.variables.size()
    }

    /// The addresses of the variable that the host knows by this name.
    pub fn variable(&self, name: &str) -> Option<Range<usize>> {
        let variable = self.module.variables().host_names.get(name)?;
        let base = self.variables.address();
        Some(base + variable.start as usize..base + variable.end as usize)
    }
}

fn instantiate(block: &VariableBlock) -> Result<Allocation, OutOfMemory> {
    let memory = Allocation::new(block.size as usize, block.align as usize)?;
    let start = memory.address() as *mut u8;
    // SAFETY: the allocation is new, of this size, and zeroed before the slice is made.
    let bytes = unsafe {
        start.write_bytes(0, memory.size());
        std::slice::from_raw_parts_mut(start, memory.size())
    };
    bytes[..block.initial.len()].copy_from_slice(&block.initial);
    for &Relocation { offset, target } in &block.relocations {
        let pointer = (memory.address() as u64).wrapping_add(target).to_ne_bytes();
        bytes[offset as usize..][..pointer.len()].copy_from_slice(&pointer);
    }
    Ok(memory)
}

impl Kernel {
    /// Its name and parameters.
    pub fn signature(&self) -> &Signature {
        &self.program.signatures()[self.index]
    }

    /// The size of its own local variables. The first call links and inlines the kernel.
    pub fn local_bytes(&self) -> Result<u64, CompileError> {
        self.prepared().map(Prepared::local_bytes)
    }

    /// The size of a work-item's variables in memory. The first call links and inlines the kernel.
    pub fn private_bytes(&self) -> Result<u64, CompileError> {
        self.prepared().map(Prepared::private_bytes)
    }

    pub(crate) fn prepared(&self) -> Result<&Prepared, CompileError> {
        self.compile(|| self.compiled().cpu.prepared())
    }

    pub(crate) fn variables_address(&self) -> usize {
        self.program.variables.address()
    }

    fn compiled(&self) -> &Compiled {
        self.program.kernels[self.index].get_or_init(|| Compiled {
            cpu: CpuKernel::new(Arc::clone(&self.program.module), self.index),
            nanoseconds_per_item: AtomicU32::new(f32::INFINITY.to_bits()),
        })
    }

    pub(crate) fn plan(&self, request: &Request<'_>) -> Result<Plan, CompileError> {
        self.compile(|| self.compiled().cpu.plan(request))
    }

    /// Runs a step of the compiler so that nothing in it can harm the calling thread.
    fn compile<T>(&self, step: impl FnOnce() -> Result<T, Error>) -> Result<T, CompileError> {
        let cause = match catch_unwind(AssertUnwindSafe(|| shielded(step))) {
            Ok(Ok(made)) => return Ok(made),
            Ok(Err(Error::Module(invalid))) => return Err(CompileError::Invalid(invalid.into())),
            Ok(Err(error)) => error.to_string(),
            Err(panic) => format!("a fault in Lockstep: {}", panic_message(&*panic)),
        };
        Err(CompileError::Device(cause))
    }

    pub(crate) fn nanoseconds_per_item(&self) -> f32 {
        f32::from_bits(self.compiled().nanoseconds_per_item.load(Relaxed))
    }

    pub(crate) fn set_nanoseconds_per_item(&self, nanoseconds: f32) {
        self.compiled().nanoseconds_per_item.store(nanoseconds.to_bits(), Relaxed);
    }
}
