//! A family of modules, linked for one device.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use lockstep_ir::{ANY_WARPS_PREFIX, WHOLE_WARPS_PREFIX};
use lockstep_module::container;
use lockstep_runtime::{Allocation, Command, Kernel, MemoryKind, Transfer, lock};
use lockstep_sycl::foreign::Image;
use lockstep_sycl::header;
use rustc_hash::FxHashMap;

use crate::device::Context;
use crate::error::{Error, Result};
use crate::kernel::Record;
use crate::memory::{self, Kind};
use crate::module;

/// The variables of `include/cuda/detail` that the library fills in.
const GRID: &str = "__lockstep_cuda_grid";
const HEAP: &str = "__lockstep_cuda_heap";
/// The lists at the start of the heap.
const HEAP_LIST_BYTES: usize = 1024;
/// Blocks are rounded up to powers of two, so the heap is this much larger than its limit.
const HEAP_SLACK: usize = 4;

pub struct Program {
    /// By the addresses that stand for them on the host.
    kernels: FxHashMap<usize, Function>,
    variables: FxHashMap<usize, Range<usize>>,
    /// It owns the variables.
    _code: Arc<lockstep_runtime::Program>,
    _heap: Option<Arc<Allocation>>,
}

/// A `__global__` function.
pub struct Function {
    pub record: &'static Record,
    /// For blocks that are a whole number of warps wide, and for any.
    pub for_whole_warps: Kernel,
    pub for_any: Kernel,
    /// The dynamic shared memory that the program has asked for, or `u32::MAX`.
    pub allowed_shared: AtomicU32,
}

impl Program {
    pub fn link(family: &[&'static Image], context: &'static Context) -> Result<Self> {
        let code = lockstep_runtime::Program::new(link_modules(family)?);
        let find = |name: &str| code.variable(context.device, name);
        let fill = |name: &str, words: &[usize]| {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
            // SAFETY: the variable starts with these words, and no kernel of the program has run.
            find(name)?.map_or(Ok(()), |variable| unsafe { write(variable.start, &bytes) })
        };
        fill(GRID, &[context.device.resident_groups()])?;
        let heap = find(HEAP)?.map(|_| heap_of(context)).transpose()?;
        heap.iter().try_for_each(|heap| fill(HEAP, &[heap.address(), heap.size()]))?;

        let names = code.signatures().iter().map(|signature| signature.name.as_str());
        let indices: FxHashMap<_, usize> = names.zip(0..).collect();
        let (mut kernels, mut variables) = (FxHashMap::default(), FxHashMap::default());
        for &image in family {
            for (record, name) in Record::all(image) {
                let kernel = |prefix| Some(code.kernel(*indices.get(&*format!("{prefix}{name}"))?));
                let both = kernel(WHOLE_WARPS_PREFIX).zip(kernel(ANY_WARPS_PREFIX));
                let (for_whole_warps, for_any) = both.ok_or(Error::InvalidKernelImage)?;
                let allowed_shared = u32::MAX.into();
                kernels.insert(
                    record.stub(),
                    Function { record, for_whole_warps, for_any, allowed_shared },
                );
            }
            for (symbol, name) in image.addresses(header::LOCKSTEP_SYMBOL_CUDA_VARIABLE) {
                variables.extend(find(name)?.map(|addresses| (symbol, addresses)));
            }
            for (record, name, _) in module::managed(image) {
                fill(name, &[record.storage.load(Relaxed)])?;
            }
        }
        variables.values().for_each(|it| memory::add_variable(context, Kind::Device, it.clone()));
        Ok(Self { kernels, variables, _code: code, _heap: heap })
    }

    pub fn function(&self, stub: usize) -> Result<&Function> {
        self.kernels.get(&stub).ok_or(Error::InvalidDeviceFunction)
    }

    pub fn variable(&self, symbol: usize) -> Option<Range<usize>> {
        self.variables.get(&symbol).cloned()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.variables.values().for_each(|addresses| memory::remove_variable(addresses.start));
    }
}

fn link_modules(family: &[&'static Image]) -> Result<lockstep_module::Program> {
    let link = || -> lockstep_sycl::foreign::Result<_> {
        let mut images = family.to_vec();
        for import in family.iter().flat_map(|image| image.with_imports()) {
            if !images.iter().any(|&known| std::ptr::eq(known, import)) {
                images.push(import);
            }
        }
        let mut units = Vec::new();
        for image in images {
            units.extend(container::read(image.binary()?)?.1);
        }
        Ok(lockstep_module::Program::link_unchecked(&units)?)
    };
    link().map_err(|cause| Error::InvalidKernelImage.told(cause))
}

fn heap_of(context: &Context) -> Result<Arc<Allocation>> {
    let mut state = lock(&context.state);
    if let Some(heap) = &state.heap {
        return Ok(Arc::clone(heap));
    }
    let size = state.heap_bytes().saturating_mul(HEAP_SLACK).saturating_add(HEAP_LIST_BYTES);
    let heap = Arc::new(Allocation::on(context.device, MemoryKind::Device, size, 1)?);
    // SAFETY: the allocation is new, and larger.
    unsafe { write(heap.address(), &[0; HEAP_LIST_BYTES]) }?;
    Ok(Arc::clone(state.heap.insert(heap)))
}

/// # Safety
/// There is room at `address`, on any device.
pub unsafe fn write(address: usize, bytes: &[u8]) -> Result {
    // SAFETY: by the caller, and the copy ends here.
    let copy = unsafe { Transfer::linear(bytes.as_ptr() as usize, address, bytes.len()) };
    Ok(Command::Transfer(copy).run_now()?)
}
