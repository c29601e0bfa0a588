//! Launches, and the limits that they must keep.

use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockstep_runtime::{Arguments, Kernel, LaunchGrid};
use lockstep_sycl::foreign::Image;
use lockstep_sycl::header::{self, lockstep_cuda_kernel, lockstep_cuda_limits, lockstep_cuda_size};
use lockstep_sycl::slice;

use crate::attributes::{MAX_BLOCK, MAX_GRID, MAX_THREADS, most_shared_bytes};
use crate::device::{self, Context};
use crate::error::{Error, Out, Result, answer, code, require};
use crate::operation::{Launch, Operation};
use crate::program::{Function, Program};
use crate::{module, stream};

const WARP: u32 = 32;

thread_local! {
    /// The arguments of one launch may hold another.
    static CONFIGURATIONS: RefCell<Vec<Configuration>> = const { RefCell::new(Vec::new()) };
}

#[repr(transparent)]
pub struct Record(lockstep_cuda_kernel);

// SAFETY: nothing writes to it, or follows its pointer.
unsafe impl Sync for Record {}

impl Record {
    /// Those of a module, with their names.
    pub fn all(image: &Image) -> impl Iterator<Item = (&Self, &str)> {
        let symbols = image.addresses(header::LOCKSTEP_SYMBOL_CUDA_KERNEL);
        // SAFETY: the kind gives the type.
        symbols.map(|(address, name)| (unsafe { &*(address as *const Self) }, name))
    }

    pub fn stub(&self) -> usize {
        self.0.stub as usize
    }

    /// The offset and the size of each argument.
    fn places(&self) -> &[[u32; 2]] {
        // SAFETY: the compiler writes them behind the record.
        unsafe { slice(std::ptr::from_ref(self).add(1).cast(), self.0.argument_count.into()) }
    }

    fn most_threads(&self) -> u32 {
        if self.0.most_threads == 0 { MAX_THREADS } else { self.0.most_threads.min(MAX_THREADS) }
    }
}

struct Configuration {
    grid: lockstep_cuda_size,
    block: lockstep_cuda_size,
    shared_bytes: usize,
    stream: usize,
}

fn program_with(stub: usize, context: &'static Context) -> Result<Arc<Program>> {
    module::program_with(stub, context)?.ok_or(Error::InvalidDeviceFunction)
}

impl Function {
    /// Its static shared memory, and the most that a launch may add.
    fn shared_bytes(&self, kernel: &Kernel, context: &Context) -> Result<(u32, u32)> {
        let own = u32::try_from(kernel.local_bytes(context.device)?).unwrap_or(u32::MAX);
        let usual = self.record.0.shared_bytes.saturating_sub(own);
        let asked = Some(self.allowed_shared.load(Relaxed)).filter(|&bytes| bytes != u32::MAX);
        Ok((own, asked.unwrap_or(usual)))
    }
}

/// # Safety
/// `arguments` holds the address of each of the kernel's, and what they reach outlives the launch.
unsafe fn launch(
    stub: usize,
    configuration: &Configuration,
    arguments: *const *const u8,
    is_cooperative: bool,
) -> Result {
    let stream = stream::find(configuration.stream)?;
    let context = stream.context;
    let program = module::program_with(stub, context)?.ok_or_else(|| {
        Error::InvalidDeviceFunction
            .told("a launch names a function that is no kernel of the device's pass")
    })?;
    let function = program.function(stub)?;
    let [grid, block] = [&configuration.grid, &configuration.block].map(|it| [it.x, it.y, it.z]);
    let fits =
        |sizes: [u32; 3], most: [u32; 3]| (0..3).all(|dim| (1..=most[dim]).contains(&sizes[dim]));
    require(fits(grid, MAX_GRID) && fits(block, MAX_BLOCK), Error::InvalidConfiguration)?;
    let threads = block.iter().product::<u32>();
    require(threads <= MAX_THREADS, Error::InvalidConfiguration)?;
    require(threads <= function.record.most_threads(), Error::InvalidValue)?;
    let blocks = grid.into_iter().map(u64::from).product::<u64>();
    let is_resident = blocks <= context.device.resident_groups() as u64;
    require(!is_cooperative || is_resident, Error::CooperativeLaunchTooLarge)?;

    let kernel =
        if block[0].is_multiple_of(WARP) { &function.for_whole_warps } else { &function.for_any };
    let (own, most) = function.shared_bytes(kernel, context)?;
    require(configuration.shared_bytes <= most as usize, Error::InvalidValue)?;
    if u64::from(own) + configuration.shared_bytes as u64 > context.device.local_bytes() {
        let name = lockstep_module::readable(&kernel.signature().name);
        return Err(Error::InvalidValue.told(format_args!(
            "kernel `{name}` has {own} bytes of shared memory, which is too much"
        )));
    }

    let places = function.record.places();
    require(places.is_empty() || !arguments.is_null(), Error::InvalidValue)?;
    // The local memory is at offset 0, which the zeroed block already says.
    let mut bytes = Arguments::new(kernel.signature().argument_bytes as usize);
    // SAFETY: by the caller.
    let values = unsafe { slice(arguments, places.len() as u64) };
    for (&[offset, size], &value) in places.iter().zip(values) {
        // SAFETY: by the caller.
        bytes.set(offset as usize, unsafe { slice(value, size.into()) });
    }
    let global = [0, 1, 2].map(|dim| u64::from(grid[dim]) * u64::from(block[dim]));
    let grid = LaunchGrid {
        dims: global.iter().rposition(|&size| size > 1).unwrap_or(0) as u32 + 1,
        global,
        offset: [0; 3],
        local: Some(block.map(u64::from)),
        local_argument_bytes: configuration.shared_bytes as u64,
    };
    let kernel = kernel.clone();
    let launch = Launch { kernel, arguments: bytes, grid, is_cooperative, _program: program };
    // SAFETY: by the caller.
    unsafe { stream.enqueue(&Arc::new(Operation::Launch(launch))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_cuda_launch(
    kernel: usize,
    grid: lockstep_cuda_size,
    block: lockstep_cuda_size,
    arguments: *const *const u8,
    shared_bytes: usize,
    stream: usize,
) -> c_int {
    let configuration = Configuration { grid, block, shared_bytes, stream };
    // SAFETY: the program answers for its kernel.
    code(|| unsafe { launch(kernel, &configuration, arguments, false) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_cuda_launch_cooperative(
    kernel: usize,
    grid: lockstep_cuda_size,
    block: lockstep_cuda_size,
    arguments: *const *const u8,
    shared_bytes: usize,
    stream: usize,
) -> c_int {
    let configuration = Configuration { grid, block, shared_bytes, stream };
    // SAFETY: the program answers for its kernel.
    code(|| unsafe { launch(kernel, &configuration, arguments, true) })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_push_configuration(
    grid: lockstep_cuda_size,
    block: lockstep_cuda_size,
    shared_bytes: usize,
    stream: usize,
) -> c_int {
    code(|| {
        let configuration = Configuration { grid, block, shared_bytes, stream };
        CONFIGURATIONS.with_borrow_mut(|all| all.push(configuration));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_pop_configuration(
    grid: &mut lockstep_cuda_size,
    block: &mut lockstep_cuda_size,
    shared_bytes: &mut usize,
    stream: &mut usize,
) -> c_int {
    // The caller launches whatever this answers, so an empty grid must refuse that.
    (grid.x, *stream) = (0, 0);
    code(|| {
        let last = CONFIGURATIONS.with_borrow_mut(Vec::pop).ok_or(Error::MissingConfiguration)?;
        (*grid, *block, *shared_bytes, *stream) =
            (last.grid, last.block, last.shared_bytes, last.stream);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_kernel_limits(limits: Out<lockstep_cuda_limits>, stub: usize) -> c_int {
    answer(limits, || {
        let context = device::current()?;
        let program = program_with(stub, context)?;
        let function = program.function(stub)?;
        let kernel = &function.for_whole_warps;
        let (static_shared_bytes, most_dynamic_shared_bytes) =
            function.shared_bytes(kernel, context)?;
        Ok(lockstep_cuda_limits {
            most_threads: function.record.most_threads(),
            architecture: function.record.0.architecture,
            static_shared_bytes,
            most_dynamic_shared_bytes,
            private_bytes: kernel.private_bytes(context.device)?,
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_allow_shared(stub: usize, bytes: c_int) -> c_int {
    code(|| {
        let context = device::current()?;
        let program = program_with(stub, context)?;
        let function = program.function(stub)?;
        let (own, _) = function.shared_bytes(&function.for_whole_warps, context)?;
        let room = most_shared_bytes(context.device).saturating_sub(own);
        let bytes = u32::try_from(bytes).ok().filter(|&bytes| bytes <= room);
        function.allowed_shared.store(bytes.ok_or(Error::InvalidValue)?, Relaxed);
        Ok(())
    })
}
