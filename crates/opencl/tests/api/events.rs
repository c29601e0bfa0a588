//! The order of commands, and what events say of them.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use opencl_sys::{self as cl, CL_COMPLETE, cl_event, cl_int};

use crate::host::{Host, data, eventually, status};

const BUMP: &str = "kernel void k(global int *a) { a[get_global_id(0)] += 1; }";
const OUT_OF_ORDER: u64 = cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
/// Too many work-items for a launch to run on its caller.
const MANY: usize = 1 << 20;

#[test]
fn commands_start_without_a_flush() {
    let host = Host::new();
    let buffer = host.buffer(&vec![0; MANY]);
    let kernel = host.kernel(BUMP, &[buffer]);
    host.launch(kernel, MANY, None).unwrap();
    let last = host.launch(kernel, MANY, None).unwrap();
    eventually(|| status(last) == CL_COMPLETE);
    assert_eq!(host.read(buffer), vec![2; MANY]);
}

#[test]
fn an_in_order_queue_holds_commands_behind_a_user_event() {
    let host = Host::new();
    let (gate, buffer) = (host.user_event(), host.buffer(&[0]));
    host.store(buffer, 1, &[gate]);
    let second = host.store(buffer, 2, &[]);
    assert_eq!(status(second), cl::CL_SUBMITTED);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(host.read(buffer), [2]);
    assert_eq!(call!(clSetUserEventStatus(gate, CL_COMPLETE)), cl::CL_INVALID_OPERATION);
}

#[test]
fn an_out_of_order_queue_overtakes_but_not_across_a_barrier() {
    let host = Host::with_queue(OUT_OF_ORDER);
    let (gate, a, b) = (host.user_event(), host.buffer(&[0]), host.buffer(&[0]));
    host.store(a, 1, &[gate]);
    ok!(clWaitForEvents(1, &host.store(b, 2, &[])));
    enqueue!(clEnqueueBarrierWithWaitList(host.queue)).unwrap();
    let copy = enqueue!(clEnqueueCopyBuffer(host.queue, a, b, 0, 0, 4)).unwrap();
    assert_eq!(status(copy), cl::CL_SUBMITTED);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(host.read(b), [1]);
}

#[test]
fn a_failure_runs_down_a_long_chain_of_wait_lists() {
    let host = Host::with_queue(OUT_OF_ORDER);
    let (gate, buffer) = (host.user_event(), host.buffer(&[7]));
    let last = (0..100_000).fold(gate, |earlier, value| host.store(buffer, value, &[earlier]));
    ok!(clSetUserEventStatus(gate, -1000));
    assert_eq!(call!(clWaitForEvents(1, &last)), cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!((status(gate), host.read(buffer)), (-1000, vec![7]));
}

#[test]
fn wait_lists_are_checked() {
    let (host, other) = (Host::new(), Host::new());
    let mark = |event| enqueue!(clEnqueueMarkerWithWaitList(host.queue) after &[event]);
    assert_eq!(mark(other.user_event()), Err(cl::CL_INVALID_CONTEXT));
    assert_eq!(mark(null_mut()), Err(cl::CL_INVALID_EVENT_WAIT_LIST));
    let no_list = call!(clEnqueueMarkerWithWaitList(host.queue, 1, null(), null_mut()));
    assert_eq!(no_list, cl::CL_INVALID_EVENT_WAIT_LIST);
}

#[test]
fn callbacks_hear_each_stage_even_of_a_released_event() {
    static HEARD: Mutex<Vec<cl_int>> = Mutex::new(Vec::new());
    extern "C" fn hear(event: cl_event, stage: cl_int, _: *mut c_void) {
        HEARD.lock().unwrap().push(stage.max(status(event)));
    }
    let host = Host::new();
    let gate = host.user_event();
    let event = host.store(host.buffer(&[0]), 1, &[gate]);
    let stages = [cl::CL_SUBMITTED, cl::CL_RUNNING, CL_COMPLETE];
    for stage in stages {
        ok!(clSetEventCallback(event, stage, Some(hear), null_mut()));
    }
    ok!(clReleaseEvent(event));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    eventually(|| *HEARD.lock().unwrap() == stages);
}

#[test]
fn profiling_follows_the_order_of_the_queue() {
    let host = Host::with_queue(cl::CL_QUEUE_PROFILING_ENABLE);
    let kernel = host.kernel(BUMP, &[host.buffer(&vec![0; MANY])]);
    let events = [MANY, 1, MANY].map(|items| host.launch(kernel, items, None).unwrap());
    ok!(clFinish(host.queue));
    let times = events.map(|event| {
        let stages = cl::CL_PROFILING_COMMAND_QUEUED..=cl::CL_PROFILING_COMMAND_END;
        Vec::from_iter(stages.map(|stage| query!(clGetEventProfilingInfo(event, stage) as u64)[0]))
    });
    assert!(times.iter().all(|times| times[0] > 0 && times.is_sorted()), "{times:?}");
    assert!(times.windows(2).all(|pair| pair[0][3] <= pair[1][2]), "{times:?}");

    let (user, end) = (host.user_event(), cl::CL_PROFILING_COMMAND_END);
    let code = call!(clGetEventProfilingInfo(user, end, 0, null_mut(), &mut 0));
    assert_eq!(code, cl::CL_PROFILING_INFO_NOT_AVAILABLE);
}

#[test]
fn a_kernel_may_wait_for_the_thread_that_enqueues_it() {
    let (host, flag) = (Host::new(), AtomicI32::new(1));
    let kernel =
        host.kernel("kernel void k(global atomic_int *f) { while (!atomic_load(f)); }", &[]);
    ok!(clSetKernelArgSVMPointer(kernel, 0, data(&flag)));
    // These teach the runtime that the kernel is short.
    for _ in 0..20 {
        ok!(clWaitForEvents(1, &host.launch(kernel, 1, None).unwrap()));
    }
    flag.store(0, SeqCst);
    let event = host.launch(kernel, 1, None).unwrap();
    eventually(|| status(event) == cl::CL_RUNNING);
    flag.store(1, SeqCst);
    ok!(clWaitForEvents(1, &event));
}

#[test]
fn threads_share_a_queue_and_a_kernel() {
    const LONG: usize = 1 << 17;
    let host = Host::new();
    let buffer = host.buffer(&vec![0; LONG]);
    let kernel = host.kernel(BUMP, &[buffer]) as usize;
    let work = || {
        for round in 0..300 {
            let items = if round % 3 == 0 { LONG } else { 1 };
            let event = host.launch(kernel as cl::cl_kernel, items, None).unwrap();
            if round % 7 == 0 {
                ok!(clWaitForEvents(1, &event));
            }
            ok!(clReleaseEvent(event));
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    let values = host.read(buffer);
    assert_eq!((values[0], &values[1..]), (1200, &vec![400; LONG - 1][..]));
}
