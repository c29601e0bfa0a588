//! Launches of kernels and of native functions, and the rules on their index spaces.

use lockstep_runtime::{Arguments, Command, Device, Intent, LaunchGrid, lock};
use opencl_sys as cl;

use crate::boundary::{Array, ArrayOut, Handle, Ref};
use crate::buffer::Buffer;
use crate::context::check_same;
use crate::enqueue::Enqueue;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::queue::Queue;
use crate::users::{Beyond, Reach};

/// Reads an index space, which may be empty.
///
/// # Safety
/// Each array is null or has `dims` sizes.
unsafe fn shape_of(
    dims: u32,
    offset: &Array<usize>,
    global: &Array<usize>,
    local: Option<&Array<usize>>,
) -> Result<LaunchGrid> {
    ensure!((1..=3).contains(&dims), CL_INVALID_WORK_DIMENSION, "work_dim is {dims}");
    let read = |sizes: &Array<usize>, unused: u64| {
        // SAFETY: by the caller.
        let sizes = unsafe { sizes.get(dims as usize) }?;
        Some([0, 1, 2].map(|dim| sizes.get(dim).map_or(unused, |&size| size as u64)))
    };
    let (offset, global) = (read(offset, 0).unwrap_or([0; 3]), read(global, 1).unwrap_or([0; 3]));
    ensure!(
        product(global).is_some(),
        CL_INVALID_GLOBAL_WORK_SIZE,
        "the number of work-items in {global:?} overflows size_t"
    );
    ensure!(
        (0..3).all(|dim| offset[dim].checked_add(global[dim]).is_some()),
        CL_INVALID_GLOBAL_OFFSET,
        "offset {offset:?} plus size {global:?} overflows size_t"
    );
    let local = local.and_then(|local| read(local, 1));
    Ok(LaunchGrid { dims, global, offset, local, local_argument_bytes: 0 })
}

fn product([x, y, z]: [u64; 3]) -> Option<u64> {
    x.checked_mul(y)?.checked_mul(z)
}

fn check_local_size(kernel: &Kernel, device: Device, local: [u64; 3], global: [u64; 3]) -> Result {
    let (most, extent) = (device.max_group_size(), device.max_group_extent());
    if let Some(required) = kernel.required_size() {
        ensure!(
            local == required,
            CL_INVALID_WORK_GROUP_SIZE,
            "it requires the local size {required:?}, not {local:?}"
        );
    }
    ensure!(
        product(local).is_some_and(|items| (1..=most).contains(&items)),
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size {local:?} must have between 1 and {most} work-items"
    );
    if let Some(count) = kernel.signature().required_sub_groups {
        let width = u64::from(kernel.runtime.sub_group_size(device));
        ensure!(
            local.iter().product::<u64>().div_ceil(width) == u64::from(count),
            CL_INVALID_WORK_GROUP_SIZE,
            "it requires {count} sub-groups of {width} work-items, not the local size {local:?}"
        );
    }
    ensure!(
        (0..3).all(|dim| local[dim] <= extent[dim]),
        CL_INVALID_WORK_ITEM_SIZE,
        "the local size {local:?} must be within {extent:?}"
    );
    ensure!(
        !(kernel.signature().uniform_groups || kernel.executable.uniform_groups)
            || (0..3).all(|dim| global[dim].is_multiple_of(local[dim])),
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size {local:?} does not divide {global:?}, which needs -cl-std=CL3.0"
    );
    Ok(())
}

/// The local size for a launch that names none, if the kernel does not leave that to the device.
fn demanded_local_size(kernel: &Kernel, device: Device, global: [u64; 3]) -> Option<[u64; 3]> {
    kernel.required_size().or_else(|| {
        let count = u64::from(kernel.signature().required_sub_groups?);
        let width = u64::from(kernel.runtime.sub_group_size(device));
        let largest =
            largest_dividing_size(global, (count * width).min(device.max_group_size()), device);
        let suits = largest.iter().product::<u64>().div_ceil(width) == count;
        Some(if suits { largest } else { [count * width, 1, 1] })
    })
}

/// The local size with the most work-items, up to `most`, that divides `global`.
fn largest_dividing_size(global: [u64; 3], most: u64, device: Device) -> [u64; 3] {
    let extent = device.max_group_extent();
    let divisors = move |dim: usize, room: u64| {
        (1..=room.min(extent[dim]).min(global[dim]))
            .filter(move |&size| global[dim].is_multiple_of(size))
    };
    let planes = divisors(0, most).flat_map(|x| divisors(1, most / x).map(move |y| (x, y)));
    let sizes = planes.flat_map(|(x, y)| divisors(2, most / (x * y)).map(move |z| [x, y, z]));
    sizes.max_by_key(|&size| product(size)).unwrap_or([1; 3])
}

fn kernel_for(queue: &Queue, kernel: Handle<Kernel>) -> Result<Ref<Kernel>> {
    let kernel = kernel.get()?;
    check_same(&kernel.program.context, &queue.context, "the kernel")?;
    Ok(kernel)
}

fn launch(
    mut enqueue: Enqueue,
    kind: cl::cl_command_type,
    kernel: &Kernel,
    mut grid: LaunchGrid,
) -> Result {
    let device = enqueue.queue.runtime.device();
    let own_local_bytes = kernel.own_local_bytes(device)?;
    let bound = lock(&kernel.bound);
    let buffers = bound.buffers()?;
    if grid.global.contains(&0) {
        return enqueue.mark(kind);
    }
    grid.local = grid.local.or_else(|| demanded_local_size(kernel, device, grid.global));
    if let Some(local) = grid.local {
        check_local_size(kernel, device, local, grid.global)?;
    }
    grid.local_argument_bytes = bound.local_bytes;
    let local_bytes = own_local_bytes.saturating_add(bound.local_bytes);
    ensure!(
        local_bytes <= device.local_bytes(),
        CL_OUT_OF_RESOURCES,
        "it needs {local_bytes} bytes of local memory, and there are {}",
        device.local_bytes()
    );
    let borrowed = |address| {
        buffers.iter().filter(|buffer| buffer.address == address).map(|buffer| buffer.size).max()
    };
    let block = bound.block_on(device, kernel.signature(), &buffers, &mut enqueue.uses)?;
    // SAFETY: the buffers are kept, and the user answers for what the kernel does.
    let launch = unsafe { Command::launch(device, &kernel.runtime, block, &grid, borrowed) };
    let mut launch = launch.map_err(|cause| kernel.refuse(&cause))?;
    launch.set_local_sizes(bound.local_sizes(kernel.signature()));
    // A kernel that may wait could be waiting for the thread that frees.
    let is_awaited = bound.has_indirect_access() && !launch.may_wait();
    let beyond = if is_awaited { Beyond::Awaited } else { Beyond::Possibly };
    let listed = bound.listed_addresses();
    enqueue.submit_with_reach(kind, launch, Reach { listed: &listed, beyond }, buffers)
}

pub fn clEnqueueNDRangeKernel(
    enqueue: Enqueue,
    kernel: Handle<Kernel>,
    dims: u32,
    offset: Array<usize>,
    global: Array<usize>,
    local: Array<usize>,
) -> Result {
    let kernel = kernel_for(&enqueue.queue, kernel)?;
    // SAFETY: the caller passes the arrays' length.
    let grid = unsafe { shape_of(dims, &offset, &global, Some(&local)) };
    grid.and_then(|grid| launch(enqueue, cl::CL_COMMAND_NDRANGE_KERNEL, &kernel, grid))
        .map_err(|error| kernel.blame(error))
}

pub fn clEnqueueTask(enqueue: Enqueue, kernel: Handle<Kernel>) -> Result {
    let kernel = kernel_for(&enqueue.queue, kernel)?;
    let (global, offset) = ([1; 3], [0; 3]);
    let grid = LaunchGrid { dims: 1, global, offset, local: Some(global), local_argument_bytes: 0 };
    launch(enqueue, cl::CL_COMMAND_TASK, &kernel, grid).map_err(|error| kernel.blame(error))
}

pub fn clGetKernelSuggestedLocalWorkSizeKHR(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: u32,
    offset: Array<usize>,
    global: Array<usize>,
    suggested: ArrayOut<u64>,
) -> Result {
    let queue = queue.get()?;
    let kernel = kernel_for(&queue, kernel)?;
    // SAFETY: the caller passes the arrays' length.
    let grid = unsafe { shape_of(dims, &offset, &global, None) }?;
    ensure!(!grid.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the global size is null or 0");
    ensure!(suggested.is_wanted(), CL_INVALID_VALUE, "suggested_local_work_size is null");
    let device = queue.runtime.device();
    let local = demanded_local_size(&kernel, device, grid.global)
        .unwrap_or_else(|| grid.default_local(device));
    // SAFETY: the caller has room for `dims` sizes.
    unsafe { suggested.set(&local[..dims as usize]) };
    Ok(())
}

pub fn clEnqueueNativeKernel(
    mut enqueue: Enqueue,
    function: Option<extern "C" fn(*mut u8)>,
    arguments: Array<u8>,
    size: usize,
    count: u32,
    buffers: Array<Handle<Buffer>>,
    places: Array<usize>,
) -> Result {
    let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "user_func is null"))?;
    ensure!(
        enqueue.queue.runtime.device().limits().is_in_process,
        CL_INVALID_OPERATION,
        "the device runs no native kernels"
    );
    let (base, count) = (arguments.address(), count as usize);
    // SAFETY: the caller passes the lengths.
    let (arguments, buffers, places) = unsafe {
        let buffers = buffers.optional(count, "mem_list")?;
        (arguments.optional(size, "args")?, buffers, places.optional(count, "args_mem_loc")?)
    };
    let buffers =
        buffers.iter().map(|&buffer| enqueue.buffer(buffer)).collect::<Result<Vec<_>>>()?;
    let mut block = Arguments::new(size);
    block.set(0, arguments);
    for (buffer, place) in buffers.iter().zip(places) {
        let (offset, address) = (place.wrapping_sub(base), buffer.address.to_ne_bytes());
        ensure!(
            offset.checked_add(address.len()).is_some_and(|end| end <= size),
            CL_INVALID_VALUE,
            "an entry of args_mem_loc does not point into args"
        );
        block.set(offset, &address);
        enqueue.bring_home(buffer, buffer.addresses(), Intent::Change);
    }
    // The block has no types, so any word may be an address.
    let words = Vec::from_iter(arguments.as_chunks().0.iter().copied().map(usize::from_ne_bytes));
    let call = move || match block.bytes_mut() {
        [] => function(std::ptr::null_mut()),
        bytes => function(bytes.as_mut_ptr()),
    };
    let reach = Reach { listed: &words, beyond: Beyond::Possibly };
    enqueue.submit_with_reach(cl::CL_COMMAND_NATIVE_KERNEL, Command::host(call), reach, buffers)
}
