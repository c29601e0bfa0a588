//! Buffers, transfers and unified shared memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use opencl_sys::{self as cl, CL_TRUE, cl_mem};

use crate::host::{Host, data, status};

fn sub_buffer(buffer: cl_mem, origin: usize, size: usize) -> Result<cl_mem, cl::cl_int> {
    let region = cl::cl_buffer_region { origin, size };
    create!(clCreateSubBuffer(buffer, 0, cl::CL_BUFFER_CREATE_TYPE_REGION, data(&region)))
}

#[test]
fn large_fills_and_copies_reach_every_byte() {
    const LEN: usize = 1_000_002;
    let host = Host::new();
    let [a, b] = [(); 2].map(|()| host.buffer(&vec![0; LEN]));
    enqueue!(clEnqueueFillBuffer(host.queue, a, data(&[1, 2]), 8, 0, 4 * LEN)).unwrap();
    enqueue!(clEnqueueCopyBuffer(host.queue, a, b, 0, 4, 4 * LEN - 4)).unwrap();
    assert_eq!(host.read(b), [&[0], &[1, 2].repeat(LEN / 2)[..LEN - 1]].concat());
}

#[test]
fn rectangles_may_interleave_but_not_overlap() {
    let host = Host::new();
    let buffer = host.buffer(&[1, 2, 3, 4, 5, 6, 7, 8]);
    let copy_to = |column: usize| {
        let sizes = [[0; 3], [column, 0, 0], [8, 2, 1]];
        let [from, to, region] = sizes.each_ref().map(|sizes| sizes.as_ptr());
        enqueue!(clEnqueueCopyBufferRect(
            host.queue, buffer, buffer, from, to, region, 16, 0, 16, 0
        ))
    };
    assert_eq!(copy_to(4), Err(cl::CL_MEM_COPY_OVERLAP));
    assert_eq!(copy_to(12), Err(cl::CL_INVALID_VALUE));
    copy_to(8).unwrap();
    assert_eq!(host.read(buffer), [1, 2, 1, 2, 5, 6, 5, 6]);
}

#[test]
fn a_sub_buffer_is_a_window_on_its_parent() {
    let host = Host::new();
    let parent = host.buffer(&[0; 64]);
    host.store(sub_buffer(parent, 128, 4).unwrap(), 9, &[]);
    assert_eq!(host.read(parent)[31..34], [0, 9, 0]);
    assert_eq!(sub_buffer(parent, 4, 4), Err(cl::CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(parent, 128, usize::MAX), Err(cl::CL_INVALID_VALUE));
}

#[test]
fn host_memory_is_used_in_place_at_any_alignment() {
    let host = Host::new();
    let mut values = Vec::from_iter(0..4100);
    let skipped = values.as_ptr().align_offset(16) + 1;
    let start = values[skipped..].as_mut_ptr().cast();
    let buffer =
        create!(clCreateBuffer(host.context, cl::CL_MEM_USE_HOST_PTR, 4 * 4096, start)).unwrap();
    let kernel =
        host.kernel("kernel void k(global int16 *a) { a[get_global_id(0)] *= 2; }", &[buffer]);
    host.launch(kernel, 256, None).unwrap();
    let (queue, flags) = (host.queue, cl::CL_MAP_READ);
    let mapped =
        create!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, 4, 0, null(), null_mut()));
    assert_eq!(mapped, Ok(start));
    assert!((skipped..skipped + 4096).all(|index| values[index] == 2 * index as i32));
    enqueue!(clEnqueueUnmapMemObject(queue, buffer, start)).unwrap();
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(queue, buffer, start)), Err(cl::CL_INVALID_VALUE));
}

#[test]
fn a_released_buffer_lives_until_its_commands_end() {
    static FREED: AtomicBool = AtomicBool::new(false);
    extern "C" fn freed(_: cl_mem, _: *mut c_void) {
        FREED.store(true, SeqCst);
    }
    let host = Host::new();
    let (gate, buffer) = (host.user_event(), host.buffer(&[0]));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(freed), null_mut()));
    host.store(buffer, 1, &[gate]);
    ok!(clReleaseMemObject(buffer));
    assert!(!FREED.load(SeqCst));
    ok!(clSetUserEventStatus(gate, cl::CL_COMPLETE));
    ok!(clFinish(host.queue));
    assert!(FREED.load(SeqCst));
}

#[test]
fn bad_buffers_get_their_codes() {
    let host = Host::new();
    let new = |flags, size| create!(clCreateBuffer(host.context, flags, size, null_mut()));
    assert_eq!(new(0, 0), Err(cl::CL_INVALID_BUFFER_SIZE));
    assert_eq!(new(0, usize::MAX), Err(cl::CL_INVALID_BUFFER_SIZE));
    assert_eq!(new(cl::CL_MEM_USE_HOST_PTR, 4), Err(cl::CL_INVALID_HOST_PTR));
    assert_eq!(new(cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY, 4), Err(cl::CL_INVALID_VALUE));

    let write = |buffer, offset| {
        enqueue!(clEnqueueWriteBuffer(host.queue, buffer, CL_TRUE, offset, 4, data(&0)))
    };
    assert_eq!(write(new(0, 4).unwrap(), 1), Err(cl::CL_INVALID_VALUE));
    assert_eq!(write(new(cl::CL_MEM_HOST_READ_ONLY, 4).unwrap(), 0), Err(cl::CL_INVALID_OPERATION));
    assert_eq!(write(Host::new().buffer(&[0]), 0), Err(cl::CL_INVALID_CONTEXT));
    assert_eq!(write(host.queue.cast(), 0), Err(cl::CL_INVALID_MEM_OBJECT));
}

#[test]
fn unified_memory_is_known_by_interior_pointers_and_reached_by_stored_ones() {
    let allocate = extension!(c"clSharedMemAllocINTEL" as cl::clSharedMemAllocINTEL_t);
    let info = extension!(c"clGetMemAllocInfoINTEL" as cl::clGetMemAllocInfoINTEL_t);
    let free = extension!(c"clMemBlockingFreeINTEL" as cl::clMemBlockingFreeINTEL_t);
    let host = Host::new();
    let kernel = host.kernel("kernel void k(global ulong *p) { *(global long *)*p = 42; }", &[]);
    // SAFETY: the block has room for two words, and is freed last.
    unsafe {
        let block = allocate(host.context, host.device, null(), 16, 0, null_mut());
        let second = block.byte_add(8);
        *block.cast() = second;
        ok!(clSetKernelArgSVMPointer(kernel, 0, block));
        ok!(clWaitForEvents(1, &host.launch(kernel, 1, None).unwrap()));
        assert_eq!(*second.cast::<i64>(), 42);

        let base_in = |context| {
            let (mut base, name) = (second, cl::CL_MEM_ALLOC_BASE_PTR_INTEL);
            info(context, second, name, 8, (&raw mut base).cast(), null_mut());
            base
        };
        assert_eq!((base_in(host.context), base_in(Host::new().context)), (block, null_mut()));
        assert_eq!(free(host.context, second), cl::CL_INVALID_VALUE);
        assert_eq!(free(host.context, block), cl::CL_SUCCESS);
    }
}

/// Shared memory of one word, which holds 0.
fn shared_word(host: &Host) -> *mut c_void {
    let block = call!(clSVMAlloc(host.context, 0, 4, 0));
    enqueue!(clEnqueueSVMMemcpy(host.queue, CL_TRUE, block, data(&0), 4)).unwrap();
    block
}

fn free_blocking(host: &Host, block: *mut c_void) {
    let free = extension!(c"clMemBlockingFreeINTEL" as cl::clMemBlockingFreeINTEL_t);
    // SAFETY: the block is one of the context's.
    assert_eq!(unsafe { free(host.context, block) }, cl::CL_SUCCESS);
}

#[test]
fn a_blocking_free_passes_a_kernel_that_waits_for_the_host() {
    let (host, stop) = (Host::new(), AtomicI32::new(0));
    let block = shared_word(&host);
    let server =
        host.kernel("kernel void k(global atomic_int *f) { while (!atomic_load(f)); }", &[]);
    ok!(clSetKernelArgSVMPointer(server, 0, data(&stop)));
    let indirect = cl::CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
    ok!(clSetKernelExecInfo(server, indirect, 4, data(&CL_TRUE)));
    let served = host.with_another_queue().launch(server, 1, None).unwrap();
    free_blocking(&host, block);
    assert!(status(served) > cl::CL_COMPLETE);
    stop.store(1, SeqCst);
    ok!(clWaitForEvents(1, &served));
}

#[test]
fn a_blocking_free_waits_for_the_commands_that_may_use_the_memory() {
    let host = Host::new();
    let source = "kernel void k(global int *given) {
        uint x = 1;
        for (int i = 0; i < 10000000; i++) x = x * x + i;
        *given = x;
    }";
    let elsewhere = AtomicI32::new(0);
    let with = |tell: &dyn Fn(cl::cl_kernel, *mut c_void)| {
        let (block, kernel) = (shared_word(&host), host.kernel(source, &[]));
        ok!(clSetKernelArgSVMPointer(kernel, 0, data(&elsewhere)));
        tell(kernel, block);
        let event = host.launch(kernel, 1, None).unwrap();
        free_blocking(&host, block);
        assert_eq!(status(event), cl::CL_COMPLETE);
    };
    let listed = cl::CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
    let indirect = cl::CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
    with(&|kernel, block| ok!(clSetKernelArgSVMPointer(kernel, 0, block)));
    with(&|kernel, block| ok!(clSetKernelExecInfo(kernel, listed, 8, data(&block))));
    with(&|kernel, _| ok!(clSetKernelExecInfo(kernel, indirect, 4, data(&CL_TRUE))));
}
