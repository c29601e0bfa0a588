//! A command that did not run or did not finish reaches a user who never looks at its event.

use std::ptr::{null, null_mut};

use opencl_sys::{self as cl, CL_COMPLETE, CL_OUT_OF_RESOURCES, cl_event, cl_int};

use crate::host::{Host, alone, assert_mentions, data, eventually, status, succeeds_in_child};

const TRAP: &str = "kernel void k(global int *a) { if (get_global_id(0) == *a) __builtin_trap(); }";

/// Enqueues a kernel that traps, with no event.
fn trap(host: &Host, items: usize) {
    let kernel = host.kernel(TRAP, &[host.buffer(&[0])]);
    ok!(clEnqueueNDRangeKernel(
        host.queue,
        kernel,
        1,
        null(),
        &items,
        null(),
        0,
        null(),
        null_mut()
    ));
}

fn marker(host: &Host, after: &[cl_event]) -> cl_event {
    enqueue!(clEnqueueMarkerWithWaitList(host.queue) after after).unwrap()
}

#[test]
fn the_next_call_that_waits_returns_a_failure_once() {
    let host = Host::new();
    let (queue, buffer, mut value) = (host.queue, host.buffer(&[0]), 0);
    let to = (&raw mut value).cast();
    let read = cl::CL_MAP_READ;
    let waits: [&dyn Fn() -> cl_int; 4] = [
        &|| call!(clFinish(queue)),
        &|| call!(clWaitForEvents(1, &marker(&host, &[]))),
        &|| call!(clEnqueueReadBuffer(queue, buffer, cl::CL_TRUE, 0, 4, to, 0, null(), null_mut())),
        &|| {
            let mapped = create!(clEnqueueMapBuffer(
                queue,
                buffer,
                cl::CL_TRUE,
                read,
                0,
                4,
                0,
                null(),
                null_mut()
            ));
            mapped.err().unwrap_or(cl::CL_SUCCESS)
        },
    ];
    // The first size runs on the caller, and the second on the pool.
    for (wait, items) in waits.iter().flat_map(|wait| [(wait, 1), (wait, 1 << 20)]) {
        trap(&host, items);
        assert_eq!([wait(), wait()], [CL_OUT_OF_RESOURCES, cl::CL_SUCCESS]);
        assert_mentions(&host.messages(), &["reached a trap"]);
    }
}

#[test]
fn a_wait_for_an_earlier_command_leaves_the_failure() {
    let host = Host::new();
    let earlier = marker(&host, &[]);
    trap(&host, 1);
    let later = marker(&host, &[]);
    eventually(|| status(later) == CL_COMPLETE);
    ok!(clWaitForEvents(1, &earlier));
    assert_eq!(call!(clFinish(host.queue)), CL_OUT_OF_RESOURCES);
}

#[test]
fn a_failure_reaches_the_queues_that_needed_the_command() {
    let host = Host::new();
    let (other, buffer) = (host.with_another_queue(), host.buffer(&[7]));
    let failed = host.launch(host.kernel(TRAP, &[host.buffer(&[0])]), 1 << 20, None).unwrap();
    ok!(clEnqueueFillBuffer(other.queue, buffer, data(&1), 4, 0, 4, 1, &failed, null_mut()));
    assert_eq!(call!(clFinish(other.queue)), CL_OUT_OF_RESOURCES);
    assert_eq!((status(failed), other.read(buffer)), (CL_OUT_OF_RESOURCES, vec![7]));
}

#[test]
fn cancelled_commands_are_reported_once_and_fail_no_call() {
    let host = Host::new();
    let gate = host.user_event();
    marker(&host, &[marker(&host, &[gate])]);
    ok!(clSetUserEventStatus(gate, -1));
    ok!(clFinish(host.queue));
    assert_eq!(host.messages().matches("cancelled").count(), 1);
}

#[test]
fn without_a_callback_or_a_wait_a_failure_is_on_standard_error() {
    let (_, errors) = alone(&[], || {
        let mut host = Host::new();
        host.context = create!(clCreateContext(null(), 1, &host.device, None, null_mut())).unwrap();
        host = host.with_another_queue();
        let gate = host.user_event();
        marker(&host, &[gate]);
        let failed = host.launch(host.kernel(TRAP, &[host.buffer(&[5])]), 8, None).unwrap();
        ok!(clReleaseCommandQueue(host.queue));
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        eventually(|| status(failed) < 0);
    });
    assert_mentions(&errors, &["[5,0,0]", "lockstep: a command failed: CL_OUT_OF_RESOURCES"]);
}

#[test]
fn a_child_hears_of_the_commands_that_the_fork_left_behind() {
    alone(&[], || {
        for flags in [0, cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
            let host = Host::with_queue(flags);
            let (gate, buffer) = (host.user_event(), host.buffer(&[0]));
            host.store(buffer, 1, &[gate]);
            assert!(succeeds_in_child(|| {
                assert_eq!(call!(clFinish(host.queue)), CL_OUT_OF_RESOURCES);
                assert_eq!(host.read(buffer), [0]);
            }));
            assert!(succeeds_in_child(|| {
                assert_eq!(call!(clWaitForEvents(1, &marker(&host, &[]))), CL_OUT_OF_RESOURCES);
            }));
            assert!(succeeds_in_child(|| {
                ok!(clReleaseCommandQueue(host.queue));
                assert_mentions(&host.messages(), &["left behind"]);
            }));
            ok!(clSetUserEventStatus(gate, CL_COMPLETE));
            assert_eq!(host.read(buffer), [1]);
        }
    });
}
