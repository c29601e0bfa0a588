//! Kernels and their arguments, which are written straight into the block that a launch passes on.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, Weak};

use lockstep_module::{Param, ParamKind, Signature};
use lockstep_runtime::{self as runtime, ALIGNMENT, Arguments, CompileError, Intent, Use, lock};
use opencl_sys as cl;
use smallvec::SmallVec;

use crate::boundary::{self, Array, ArrayOut, Handle, Object, ObjectKind, Out, Ref, Text};
use crate::buffer::Buffer;
use crate::error::{Error, Result, unknown_query};
use crate::program::{Executable, Program};
use crate::sampler::Sampler;

pub struct Kernel {
    pub program: Ref<Program>,
    pub executable: Arc<Executable>,
    pub runtime: runtime::Kernel,
    pub bound: Mutex<Bound>,
}

/// The arguments that are set so far.
#[derive(Clone)]
pub struct Bound {
    pub block: Arguments,
    /// The memory that the local pointers need together.
    pub local_bytes: u64,
    slots: Vec<Slot>,
    /// What `clSetKernelExecInfo` has said, by its names: lists of addresses, and permissions that
    /// are on.
    listed: BTreeMap<u32, Vec<usize>>,
    indirect_access: BTreeSet<u32>,
}

#[derive(Clone)]
enum Slot {
    Unset,
    Value,
    Local(u64),
    /// Weak, as OpenCL forbids a kernel to keep a buffer alive.
    Buffer(Weak<Object<Buffer>>),
}

pub type Buffers = SmallVec<[Ref<Buffer>; 8]>;

impl ObjectKind for Kernel {
    fn invalid() -> Error {
        error!(CL_INVALID_KERNEL, "the handle is not a live kernel")
    }
}

impl Kernel {
    fn create(program: Ref<Program>, executable: Arc<Executable>, index: usize) -> Ref<Self> {
        let runtime = executable.runtime.kernel(index);
        let signature = runtime.signature();
        let block = Arguments::new(signature.argument_bytes as usize);
        let (local_bytes, listed, indirect_access) = Default::default();
        let slots = vec![Slot::Unset; signature.params.len()];
        let bound = Bound { block, local_bytes, slots, listed, indirect_access };
        Object::new(Self { program, executable, runtime, bound: Mutex::new(bound) })
    }

    /// The same kernel, with arguments of its own.
    pub fn copy(&self) -> Self {
        let bound = Mutex::new(lock(&self.bound).clone());
        let (program, executable) = (self.program.clone(), self.executable.clone());
        Self { program, executable, runtime: self.runtime.clone(), bound }
    }

    pub fn signature(&self) -> &Signature {
        self.runtime.signature()
    }

    pub fn param(&self, index: u32) -> Result<&Param> {
        let params = &self.signature().params;
        params.get(index as usize).ok_or_else(|| {
            error!(
                CL_INVALID_ARG_INDEX,
                "there is no argument {index}, as it takes {}",
                params.len()
            )
        })
    }

    /// The size of its local variables, without its local arguments.
    pub fn own_local_bytes(&self, device: runtime::Device) -> Result<u64> {
        self.runtime.local_bytes(device).map_err(|cause| self.refuse(&cause))
    }

    /// The error for a kernel that does not compile, which goes into the build log as well.
    pub fn refuse(&self, cause: &CompileError) -> Error {
        let error = self.blame(match cause {
            CompileError::Invalid(_) => error!(CL_INVALID_PROGRAM_EXECUTABLE, "{cause}"),
            CompileError::Device(_) => error!(CL_OUT_OF_RESOURCES, "{cause}"),
            CompileError::OutOfMemory(_) => error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{cause}"),
        });
        let line = match cause {
            CompileError::Invalid(invalid) => invalid.diagnostic(),
            _ => format!("error: {}", error.reason),
        };
        let log = &mut lock(&self.program.build).log;
        if !log.contains(&line) {
            log.extend([&line, "\n"]);
        }
        error
    }

    /// Makes an error name this kernel, and be told to its context.
    pub fn blame(&self, error: Error) -> Error {
        let kernel = format!("kernel `{}`", self.signature().name);
        let is_named = error.reason.contains(&kernel);
        let reason =
            if is_named { error.reason } else { format!("{kernel}: {}", error.reason).into() };
        Error { reason, ..error }.told_to(&self.program.context)
    }

    /// Sets a parameter that is a word, which must be of one of these kinds.
    pub fn set_word(&self, index: u32, word: usize, kinds: &[ParamKind], what: &str) -> Result {
        let is_meant = kinds.contains(&self.param(index)?.kind);
        ensure!(is_meant, CL_INVALID_ARG_VALUE, "argument {index} is not {what}");
        self.bind(index, Slot::Value, &word.to_ne_bytes());
        Ok(())
    }

    pub fn set_pointer(&self, index: u32, address: usize) -> Result {
        let kinds = [ParamKind::Global, ParamKind::Constant];
        self.set_word(index, address, &kinds, "a global or constant pointer")
    }

    /// Sets the parameter at `index`, which exists.
    fn bind(&self, index: u32, slot: Slot, bytes: &[u8]) {
        let params = &self.signature().params;
        let moves_locals = matches!(slot, Slot::Local(_));
        let Bound { block, local_bytes, slots, .. } = &mut *lock(&self.bound);
        slots[index as usize] = slot;
        block.set(params[index as usize].offset as usize, bytes);
        if moves_locals {
            *local_bytes = 0;
            for (param, slot) in params.iter().zip(slots) {
                if let Slot::Local(size) = *slot {
                    let start = local_bytes.checked_next_multiple_of(ALIGNMENT as u64);
                    let start = start.unwrap_or(u64::MAX);
                    block.set(param.offset as usize, &start.to_ne_bytes());
                    *local_bytes = start.saturating_add(size);
                }
            }
        }
    }
}

impl Bound {
    /// The addresses that the user says it reaches through pointers in memory.
    pub fn listed_addresses(&self) -> Vec<usize> {
        self.listed.values().flatten().copied().collect()
    }

    /// Whether the user says that it may reach other allocations in that way too.
    pub fn has_indirect_access(&self) -> bool {
        !self.indirect_access.is_empty()
    }

    /// The block as a device needs it, for its [`Bound::buffers`]. `uses` gets what moves them there.
    pub fn block_on(
        &self,
        device: runtime::Device,
        signature: &Signature,
        buffers: &Buffers,
        uses: &mut Vec<Use>,
    ) -> Result<Cow<'_, Arguments>> {
        let mut block = Cow::Borrowed(&self.block);
        let params = signature.params.iter().zip(&self.slots);
        let params = params.filter(|(_, slot)| matches!(slot, Slot::Buffer(_)));
        for ((param, _), buffer) in params.zip(buffers) {
            let Some(mirror) = &buffer.mirror else { continue };
            let only_reads = buffer.flags & cl::CL_MEM_READ_ONLY != 0
                || param.kind == ParamKind::Constant
                || param.info.as_ref().is_some_and(|info| info.access == "read_only");
            let intent = if only_reads { Intent::Read } else { Intent::Change };
            let (address, needed) = mirror.on(device, buffer.addresses(), intent)?;
            uses.push(needed);
            if address != buffer.address {
                block.to_mut().set(param.offset as usize, &address.to_ne_bytes());
            }
        }
        Ok(block)
    }

    /// The size of each local argument, by its offset in the block.
    pub fn local_sizes(&self, signature: &Signature) -> impl Iterator<Item = (u32, u64)> {
        signature.params.iter().zip(&self.slots).filter_map(|(param, slot)| match *slot {
            Slot::Local(size) => Some((param.offset, size)),
            _ => None,
        })
    }

    /// The buffers among the arguments of the kernel, all of which must be set.
    pub fn buffers(&self) -> Result<Buffers> {
        let mut buffers = Buffers::new();
        for (index, slot) in self.slots.iter().enumerate() {
            match slot {
                Slot::Value | Slot::Local(_) => {}
                Slot::Unset => {
                    return Err(error!(CL_INVALID_KERNEL_ARGS, "argument {index} is not set"));
                }
                Slot::Buffer(buffer) => buffers.push(buffer.upgrade().ok_or_else(|| {
                    error!(CL_INVALID_KERNEL_ARGS, "argument {index} has been released")
                })?),
            }
        }
        Ok(buffers)
    }
}

pub fn clCreateKernel(program: Handle<Program>, name: Text) -> Result<Ref<Kernel>> {
    let program = program.get()?;
    program.executable()?;
    named(program, &name.get().ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is null"))?)
}

pub fn named(program: Ref<Program>, name: &str) -> Result<Ref<Kernel>> {
    let executable = program.executable()?;
    let index = executable.runtime.signatures().iter().position(|kernel| kernel.name == name);
    let index = index.ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "no kernel is `{name}`"))?;
    Ok(Kernel::create(program, executable, index))
}

pub fn clCreateKernelsInProgram(
    program: Handle<Program>,
    room: u32,
    out: ArrayOut<Handle<Kernel>>,
    count: Out<u32>,
) -> Result {
    let program = program.get()?;
    let executable = program.executable()?;
    let kernels = executable.runtime.signatures().len();
    if out.is_wanted() {
        ensure!(room as usize >= kernels, CL_INVALID_VALUE, "the program has {kernels} kernels");
        let create = |index| Kernel::create(program.clone(), executable.clone(), index).handle();
        // SAFETY: there is room, as just checked.
        unsafe { out.set(&(0..kernels).map(create).collect::<Vec<_>>()) };
    }
    count.set(kernels as u32);
    Ok(())
}

pub fn clCloneKernel(kernel: Handle<Kernel>) -> Result<Ref<Kernel>> {
    Ok(Object::new(kernel.get()?.copy()))
}

pub fn clRetainKernel(kernel: Handle<Kernel>) -> Result {
    boundary::retain(kernel)
}

pub fn clReleaseKernel(kernel: Handle<Kernel>) -> Result {
    boundary::release(kernel)
}

pub fn clSetKernelArg(kernel: Handle<Kernel>, index: u32, size: usize, value: Array<u8>) -> Result {
    let kernel = kernel.get()?;
    // SAFETY: the caller passes the value's length.
    let value = || unsafe { value.get(size) };
    set_argument(&kernel, index, size, value).map_err(|error| kernel.blame(error))
}

/// Sets an argument to the `size` bytes of `value`, as `clSetKernelArg` takes them.
pub fn set_argument<'a>(
    kernel: &Kernel,
    index: u32,
    size: usize,
    value: impl FnOnce() -> Option<&'a [u8]>,
) -> Result {
    let param = kernel.param(index)?;
    let place = format_args!("argument {index}");
    if param.kind == ParamKind::Local {
        ensure!(value().is_none(), CL_INVALID_ARG_VALUE, "{place} is local, and takes no value");
        ensure!(size > 0, CL_INVALID_ARG_SIZE, "{place} is local, and needs a size");
        kernel.bind(index, Slot::Local(size as u64), &[]);
        return Ok(());
    }
    let expected =
        if param.kind == ParamKind::Image { size_of::<cl::cl_mem>() } else { param.size as usize };
    ensure!(size == expected, CL_INVALID_ARG_SIZE, "{place} has {expected} bytes, not {size}");
    let value = value();
    let word = value.and_then(|bytes| bytes.try_into().ok()).map_or(0, usize::from_ne_bytes);
    match param.kind {
        ParamKind::Global | ParamKind::Constant => {
            if word == 0 {
                kernel.bind(index, Slot::Value, &word.to_ne_bytes());
            } else {
                let buffer = Handle::<Buffer>::at(word).get().ok().filter(|it| it.image.is_none());
                let buffer = buffer
                    .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "{place} is not a live buffer"))?;
                kernel.bind(
                    index,
                    Slot::Buffer(Arc::downgrade(&buffer)),
                    &buffer.address.to_ne_bytes(),
                );
            }
        }
        ParamKind::Image => {
            let memory = Handle::<Buffer>::at(word).get();
            let (image, memory) = memory
                .and_then(|memory| Ok((memory.as_image()?, memory)))
                .map_err(|_| error!(CL_INVALID_MEM_OBJECT, "{place} is not a live image"))?;
            let (access, forbidding) = match param.info.as_ref().map(|info| info.access.as_str()) {
                Some("read_only") => ("reads", cl::CL_MEM_WRITE_ONLY),
                Some("write_only") => ("writes", cl::CL_MEM_READ_ONLY),
                _ => ("", 0),
            };
            ensure!(
                memory.flags & forbidding == 0,
                CL_INVALID_ARG_VALUE,
                "it {access} {place}, which the image's flags forbid"
            );
            let descriptor = image.descriptor(memory.address).to_bytes();
            kernel.bind(index, Slot::Buffer(Arc::downgrade(&memory)), &descriptor);
        }
        ParamKind::Sampler => {
            let sampler = Handle::<Sampler>::at(word)
                .get()
                .map_err(|_| error!(CL_INVALID_SAMPLER, "{place} is not a live sampler"))?;
            kernel.bind(index, Slot::Value, &sampler.mode().to_ne_bytes());
        }
        ParamKind::Value | ParamKind::Local => {
            let value = value.ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "{place} is null"))?;
            kernel.bind(index, Slot::Value, value);
        }
    }
    Ok(())
}

/// Also `clSetKernelArgMemPointerINTEL`.
pub fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: u32, address: usize) -> Result {
    let kernel = kernel.get()?;
    kernel.set_pointer(index, address).map_err(|error| kernel.blame(error))
}

/// All of these say what memory the kernel may reach. It reaches all that its device can, so they
/// only tell a blocking free what to wait for.
pub fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: u32,
    size: usize,
    value: Array<u8>,
) -> Result {
    let kernel = kernel.get()?;
    let is_list = match name {
        cl::CL_KERNEL_EXEC_INFO_SVM_PTRS | cl::CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => true,
        cl::CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | cl::CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | cl::CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | cl::CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => false,
        _ => return Err(unknown_query(name)),
    };
    let fits = if is_list {
        size.is_multiple_of(size_of::<usize>())
    } else {
        size == size_of::<cl::cl_bool>()
    };
    ensure!(fits, CL_INVALID_VALUE, "param_value_size {size} does not suit {name:#x}");
    ensure!(!value.is_null() || size == 0, CL_INVALID_VALUE, "param_value is null");
    // SAFETY: the caller passes the value's length.
    let bytes = unsafe { value.get(size) }.unwrap_or_default();
    let mut bound = lock(&kernel.bound);
    if is_list {
        let addresses = bytes.as_chunks().0.iter().copied().map(usize::from_ne_bytes);
        bound.listed.insert(name, addresses.collect());
    } else if bytes.iter().any(|&byte| byte != 0) {
        bound.indirect_access.insert(name);
    } else {
        bound.indirect_access.remove(&name);
    }
    Ok(())
}
