//! Arguments and index spaces, right and wrong.

use std::ptr::null;

use opencl_sys as cl;

use crate::host::{Host, assert_mentions, set};

#[test]
fn an_offset_grid_with_uneven_groups_runs_each_item_once() {
    let host = Host::new();
    let buffer = host.buffer(&[0; 37 * 5 * 3]);
    let source = "kernel void k(global int *a) {
        a[get_global_linear_id()] += get_global_id(0) + 100 * get_global_id(1) + 10000 * get_group_id(2);
    }";
    let (kernel, sizes) = (host.kernel(source, &[buffer]), [[3, 20, 9], [37, 5, 3], [16, 2, 2]]);
    let [offset, global, local] = sizes.each_ref().map(|sizes| sizes.as_ptr());
    enqueue!(clEnqueueNDRangeKernel(host.queue, kernel, 3, offset, global, local)).unwrap();
    let item = |i: i32| 3 + i % 37 + 100 * (20 + i / 37 % 5) + 10000 * (i / 185 / 2);
    assert_eq!(host.read(buffer), Vec::from_iter((0..555).map(item)));
}

#[test]
fn local_arguments_and_variables_do_not_overlap() {
    let host = Host::new();
    let buffer = host.buffer(&[0; 4000]);
    let source = "kernel void k(global int *out, local char *a, local int *b) {
        local int own[40];
        int i = get_local_id(0);
        a[i] = i, b[i] = 100 * i, own[i] = get_group_id(0) << 16;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = a[39 - i] + b[39 - i] + own[39 - i];
    }";
    let kernel = host.kernel(source, &[buffer]);
    ok!(clSetKernelArg(kernel, 1, 40, null()));
    ok!(clSetKernelArg(kernel, 2, 160, null()));
    host.launch(kernel, 4000, Some(40)).unwrap();
    let item = |i: i32| 101 * (39 - i % 40) + ((i / 40) << 16);
    assert_eq!(host.read(buffer), Vec::from_iter((0..4000).map(item)));
    let name = cl::CL_KERNEL_LOCAL_MEM_SIZE;
    assert_eq!(
        query!(clGetKernelWorkGroupInfo(kernel, host.device, name) as u64),
        [128 + 160 + 160]
    );

    ok!(clSetKernelArg(kernel, 1, usize::MAX, null()));
    assert_eq!(host.launch(kernel, 40, Some(40)), Err(cl::CL_OUT_OF_RESOURCES));
    assert_mentions(&host.messages(), &["`k`", "local memory"]);
}

#[test]
fn arguments_are_described_as_declared() {
    let kernel = Host::new().kernel("kernel void k(global const uint4 *restrict in) {}", &[]);
    assert_eq!(query!(clGetKernelArgInfo(kernel, 0, cl::CL_KERNEL_ARG_NAME) as u8), b"in\0");
    assert_eq!(
        query!(clGetKernelArgInfo(kernel, 0, cl::CL_KERNEL_ARG_TYPE_NAME) as u8),
        b"uint4*\0"
    );
    let bits = u64::from(cl::CL_KERNEL_ARG_TYPE_CONST | cl::CL_KERNEL_ARG_TYPE_RESTRICT);
    assert_eq!(
        query!(clGetKernelArgInfo(kernel, 0, cl::CL_KERNEL_ARG_TYPE_QUALIFIER) as u64),
        [bits]
    );
}

#[test]
fn a_pending_launch_keeps_its_arguments() {
    let host = Host::new();
    let (gate, buffer) = (host.user_event(), host.buffer(&[0]));
    let kernel =
        host.kernel("kernel void k(global int *a, int d) { *a = *a * 10 + d; }", &[buffer]);
    host.store(buffer, 1, &[gate]);
    for digit in [2, 3, 4] {
        set(kernel, 1, &digit);
        host.launch(kernel, 1, None).unwrap();
    }
    ok!(clReleaseKernel(kernel));
    ok!(clSetUserEventStatus(gate, cl::CL_COMPLETE));
    assert_eq!(host.read(buffer), [1234]);
}

#[test]
fn integer_division_by_zero_does_not_trap() {
    let host = Host::new();
    let (a, b) = (host.buffer(&[1, i32::MIN, 42]), host.buffer(&[0, -1, 6]));
    let source = "kernel void k(global int *a, global int *b) {
        int i = get_global_id(0);
        a[i] = a[i] / b[i] + a[i] % b[i];
        if (i == 0) b[0] = 1 / b[0];
    }";
    host.launch(host.kernel(source, &[a, b]), 3, None).unwrap();
    assert_eq!(host.read(a)[2], 7);
}

#[test]
fn wrong_arguments_name_the_kernel_and_the_cause() {
    let host = Host::new();
    let kernel = host.kernel("kernel void k(global int *a, int n, local int *l) {}", &[]);
    let refused = |code, expected, cause| {
        assert_eq!(code, expected);
        assert_mentions(&host.messages(), &["kernel `k`", cause]);
    };
    refused(set(kernel, 3, &0), cl::CL_INVALID_ARG_INDEX, "no argument 3");
    refused(set(kernel, 1, &0u64), cl::CL_INVALID_ARG_SIZE, "has 4 bytes, not 8");
    refused(set(kernel, 0, &host.queue), cl::CL_INVALID_MEM_OBJECT, "not a live buffer");
    refused(set(kernel, 2, &0), cl::CL_INVALID_ARG_VALUE, "is local");
    refused(host.launch(kernel, 1, None).unwrap_err(), cl::CL_INVALID_KERNEL_ARGS, "0 is not set");
}

#[test]
fn wrong_work_sizes_name_the_kernel_and_the_cause() {
    let host = Host::new();
    let refused = |result: Result<_, _>, expected, cause| {
        assert_eq!(result, Err(expected));
        assert_mentions(&host.messages(), &["kernel `k`", cause]);
    };
    let kernel = host.kernel_of(host.source("kernel void k() {}"), c"");
    let in_dims = |dims, offset: [usize; 4], global: [usize; 4], local: [usize; 4]| {
        let [offset, global, local] = [&offset, &global, &local].map(|sizes| sizes.as_ptr());
        enqueue!(clEnqueueNDRangeKernel(host.queue, kernel, dims, offset, global, local))
    };
    let bad_group = cl::CL_INVALID_WORK_GROUP_SIZE;
    refused(in_dims(4, [0; 4], [1; 4], [1; 4]), cl::CL_INVALID_WORK_DIMENSION, "work_dim is 4");
    refused(in_dims(2, [0; 4], [1 << 32; 4], [1; 4]), cl::CL_INVALID_GLOBAL_WORK_SIZE, "overflows");
    refused(in_dims(1, [usize::MAX; 4], [2; 4], [1; 4]), cl::CL_INVALID_GLOBAL_OFFSET, "overflows");
    refused(in_dims(2, [0; 4], [128; 4], [128; 4]), bad_group, "between 1 and 4096");
    refused(host.launch(kernel, 10, Some(0)), bad_group, "between 1 and 4096");
    refused(host.launch(kernel, 10, Some(4)), bad_group, "does not divide");
    let fixed =
        host.kernel("__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k() {}", &[]);
    refused(host.launch(fixed, 16, Some(16)), bad_group, "requires the local size [8, 1, 1]");
}
