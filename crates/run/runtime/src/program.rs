//! A built program: its variables in memory, and its kernels with their compiled variants.

use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use lockstep_codegen::{CpuKernel, Dispatch, Error, Request, StepwiseCode};
use lockstep_module::{Prepared, Relocation, Signature, Usage, VariableBlock};

use crate::guest::check_room_to_compile;
use crate::pool::Pool;
use crate::{
    Allocation, Command, Device, MAX_DEVICES, MemoryKind, OutOfMemory, Transfer, compiling,
    panic_message,
};

/// A linked program that is ready to have its kernels launched.
pub struct Program {
    module: Arc<lockstep_module::Program>,
    /// Each device's.
    variables: [OnceLock<Allocation>; MAX_DEVICES],
    kernels: Box<[OnceLock<Box<Compiled>>]>,
    source: OnceLock<Arc<[u8]>>,
}

struct Compiled {
    cpu: CpuKernel,
    /// What each card's back end keeps of it.
    on_cards: [OnceLock<Box<dyn Any + Send + Sync>>; MAX_DEVICES],
    stepwise: OnceLock<Result<StepwiseCode, Error>>,
    /// Each device's.
    summaries: [OnceLock<Summary>; MAX_DEVICES],
    /// A launch has been planned, so the next probably needs no compiling.
    has_code: AtomicBool,
    /// The bits of an `f32`: the processor time that the last timed launch took for each work-item.
    nanoseconds_per_item: AtomicU32,
}

/// What each launch asks about a prepared kernel, kept so that it need not enter the compiler.
struct Summary {
    usage: Usage,
    local_bytes: u64,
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
    /// The device has no room for what the kernel needs.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl Program {
    /// Each device gets its own variables, when it first needs them.
    pub fn new(module: impl Into<Arc<lockstep_module::Program>>) -> Arc<Self> {
        let module = module.into();
        Arc::new(Self {
            variables: Default::default(),
            source: OnceLock::new(),
            kernels: module.kernels().iter().map(|_| OnceLock::new()).collect(),
            module,
        })
    }

    /// Gives the checker the text that came through the API, for its reports.
    pub fn set_source(&self, text: &[u8]) {
        if crate::is_checking() {
            self.source.get_or_init(|| text.into());
        }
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
        self.module.variables().size as usize
    }

    /// Where a device has the variable that the host knows by this name.
    pub fn variable(
        &self,
        device: Device,
        name: &str,
    ) -> Result<Option<Range<usize>>, OutOfMemory> {
        let Some(variable) = self.module.variables().host_names.get(name) else { return Ok(None) };
        let base = self.variables_address(device)?;
        Ok(Some(base + variable.start as usize..base + variable.end as usize))
    }

    fn variables_address(&self, device: Device) -> Result<usize, OutOfMemory> {
        let (block, place) = (self.module.variables(), &self.variables[device.index()]);
        match place.get() {
            _ if block.size == 0 => Ok(0),
            Some(memory) => Ok(memory.address()),
            None => instantiate(block, device).map(|memory| place.get_or_init(|| memory).address()),
        }
    }
}

fn instantiate(block: &VariableBlock, device: Device) -> Result<Allocation, OutOfMemory> {
    let memory =
        Allocation::on(device, MemoryKind::Device, block.size as usize, block.align as usize)?;
    let mut bytes = Cow::from(&block.initial);
    for &Relocation { offset, target } in &block.relocations {
        let pointer = (memory.address() as u64).wrapping_add(target).to_ne_bytes();
        bytes.to_mut()[offset as usize..][..pointer.len()].copy_from_slice(&pointer);
    }
    // SAFETY: both have the block's size, and the copy ends here.
    let copy = unsafe { Transfer::linear(bytes.as_ptr() as usize, memory.address(), bytes.len()) };
    Command::Transfer(copy).run_now().map_err(|_| OutOfMemory(bytes.len()))?;
    Ok(memory)
}

impl Kernel {
    /// Its name and parameters.
    pub fn signature(&self) -> &Signature {
        &self.program.signatures()[self.index]
    }

    /// The size of its own local variables. The first call links and inlines the kernel.
    pub fn local_bytes(&self, device: Device) -> Result<u64, CompileError> {
        self.summary(device).map(|summary| summary.local_bytes)
    }

    /// What it may depend on or do. The first call links and inlines the kernel.
    pub fn usage(&self, device: Device) -> Result<Usage, CompileError> {
        self.summary(device).map(|summary| summary.usage)
    }

    /// The size of a work-item's variables in memory. The first call links and inlines the kernel.
    pub fn private_bytes(&self, device: Device) -> Result<u64, CompileError> {
        self.prepared(device).map(Prepared::private_bytes)
    }

    /// The size of its sub-groups.
    pub fn sub_group_size(&self, device: Device) -> u32 {
        self.signature().sub_group_size_for(device.usual_sub_group_size())
    }

    /// The program that has it.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub(crate) fn source(&self) -> Option<Arc<[u8]>> {
        self.program.source.get().cloned()
    }

    pub(crate) fn prepared(&self, device: Device) -> Result<&Prepared, CompileError> {
        self.compile(|| device.backend().prepare(device, self))
    }

    fn summary(&self, device: Device) -> Result<&Summary, CompileError> {
        let compiled = self.program.kernels[self.index].get();
        let index = device.index();
        if let Some(summary) = compiled.and_then(|compiled| compiled.summaries[index].get()) {
            return Ok(summary);
        }
        let prepared = self.prepared(device)?;
        let summary = Summary { usage: prepared.usage(), local_bytes: prepared.local_bytes() };
        // Within `compiling`, no fork can leave the cell half set.
        Ok(compiling(|| self.compiled().summaries[index].get_or_init(|| summary)))
    }

    pub(crate) fn variables_address(&self, device: Device) -> Result<usize, OutOfMemory> {
        self.program.variables_address(device)
    }

    pub(crate) fn for_cpu(&self) -> &CpuKernel {
        &self.compiled().cpu
    }

    /// What a card's back end keeps of the kernel, which is always of one type.
    pub(crate) fn for_card<T: Any + Send + Sync>(
        &self,
        device: Device,
        new: impl FnOnce(&Arc<lockstep_module::Program>, usize) -> T,
    ) -> &T {
        let place = &self.compiled().on_cards[device.index()];
        let kept = place.get_or_init(|| Box::new(new(&self.program.module, self.index)));
        kept.downcast_ref().unwrap_or_else(|| unreachable!("a card has one back end"))
    }

    fn compiled(&self) -> &Compiled {
        self.program.kernels[self.index].get_or_init(|| {
            Box::new(Compiled {
                cpu: CpuKernel::new(Arc::clone(&self.program.module), self.index),
                on_cards: Default::default(),
                stepwise: OnceLock::new(),
                summaries: Default::default(),
                has_code: AtomicBool::new(false),
                nanoseconds_per_item: AtomicU32::new(f32::INFINITY.to_bits()),
            })
        })
    }

    pub(crate) fn plan(&self, request: &Request<'_>) -> Result<Dispatch, CompileError> {
        let mut dispatch = self.compile_variant(|| self.for_cpu().plan(request))?;
        if let Some(compilation) = dispatch.take_compilation() {
            Pool::get().compiler_thread.submit(Box::new(move || drop(compilation.run())));
        }
        Ok(dispatch)
    }

    pub(crate) fn stepwise(&self) -> Result<&StepwiseCode, CompileError> {
        let (compiled, variables) = (self.compiled(), self.variables_address(Device::cpu())?);
        let make = || compiled.cpu.stepwise(variables);
        self.compile(|| compiled.stepwise.get_or_init(make).as_ref().map_err(Error::clone))
    }

    /// Plans a launch, which compiles only if no variant fits it.
    pub(crate) fn compile_variant<T>(
        &self,
        plan: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, CompileError> {
        self.compile(plan).inspect(|_| self.compiled().has_code.store(true, Relaxed))
    }

    /// Runs a step of the compiler so that nothing in it can harm the calling thread.
    fn compile<T>(&self, step: impl FnOnce() -> Result<T, Error>) -> Result<T, CompileError> {
        let checked_step = || {
            if !self.compiled().has_code.load(Relaxed) {
                check_room_to_compile().map_err(|cause| CompileError::Device(cause.to_string()))?;
            }
            step().map_err(|error| match error {
                Error::Module(invalid) => CompileError::Invalid(invalid.into()),
                error => CompileError::Device(error.to_string()),
            })
        };
        catch_unwind(AssertUnwindSafe(|| compiling(checked_step))).unwrap_or_else(|panic| {
            Err(CompileError::Device(format!("a fault in Lockstep: {}", panic_message(&*panic))))
        })
    }

    pub(crate) fn nanoseconds_per_item(&self) -> f32 {
        f32::from_bits(self.compiled().nanoseconds_per_item.load(Relaxed))
    }

    pub(crate) fn set_nanoseconds_per_item(&self, nanoseconds: f32) {
        self.compiled().nanoseconds_per_item.store(nanoseconds.to_bits(), Relaxed);
    }
}
