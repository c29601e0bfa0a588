//! The order of commands, and what events say of them.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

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

const CHAIN: usize = 50_000;

/// Runs `body` on a stack that holds only a few hundred callbacks.
fn on_small_stack(body: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(128 << 10).spawn(body).unwrap().join().unwrap();
}

extern "C" fn complete(_: cl_event, _: cl_int, next: *mut c_void) {
    ok!(clSetUserEventStatus(next.cast(), CL_COMPLETE));
}

#[test]
fn callbacks_may_complete_each_others_events_in_a_long_chain() {
    on_small_stack(|| {
        let host = Host::new();
        let first = host.user_event();
        let last = (0..CHAIN).fold(first, |earlier, _| {
            let marker =
                enqueue!(clEnqueueMarkerWithWaitList(host.queue) after &[earlier]).unwrap();
            let next = host.user_event();
            ok!(clSetEventCallback(marker, CL_COMPLETE, Some(complete), next.cast()));
            next
        });
        ok!(clSetUserEventStatus(first, CL_COMPLETE));
        ok!(clWaitForEvents(1, &last));
    });
}

#[test]
fn a_callback_deep_in_a_chain_may_wait_for_the_next() {
    extern "C" fn complete_and_wait(event: cl_event, status: cl_int, gates: *mut c_void) {
        // SAFETY: the test passes its list of events, from the next one on.
        let [next, after] = unsafe { *gates.cast::<[cl_event; 2]>() };
        complete(event, status, next.cast());
        ok!(clWaitForEvents(1, &after));
    }
    let host = Host::new();
    let gates = &*Vec::from_iter((0..20).map(|_| host.user_event())).leak();
    for three in gates.windows(3) {
        ok!(clSetEventCallback(three[0], CL_COMPLETE, Some(complete_and_wait), data(&three[1..])));
    }
    ok!(clSetEventCallback(gates[18], CL_COMPLETE, Some(complete), gates[19].cast()));
    ok!(clSetUserEventStatus(gates[0], CL_COMPLETE));
    ok!(clWaitForEvents(1, &gates[19]));
}

#[test]
fn callbacks_may_enqueue_until_their_first_thread_stops_them() {
    static GOES_ON: AtomicBool = AtomicBool::new(true);
    static HAS_STOPPED: AtomicBool = AtomicBool::new(false);
    extern "C" fn step(_: cl_event, _: cl_int, queue: *mut c_void) {
        if !GOES_ON.load(SeqCst) {
            return HAS_STOPPED.store(true, SeqCst);
        }
        let next = enqueue!(clEnqueueMarkerWithWaitList(queue.cast())).unwrap();
        ok!(clSetEventCallback(next, CL_COMPLETE, Some(step), queue));
        ok!(clReleaseEvent(next));
    }
    on_small_stack(|| step(null_mut(), CL_COMPLETE, Host::new().queue.cast()));
    GOES_ON.store(false, SeqCst);
    eventually(|| HAS_STOPPED.load(SeqCst));
}

#[test]
fn destructors_may_release_each_others_buffers_in_a_long_chain() {
    static RELEASED: AtomicI32 = AtomicI32::new(0);
    extern "C" fn release(_: cl::cl_mem, next: *mut c_void) {
        ok!(clReleaseMemObject(next.cast()));
        RELEASED.fetch_add(1, SeqCst);
    }
    on_small_stack(|| {
        let host = Host::new();
        let first = (0..CHAIN).fold(host.buffer(&[0]), |next, _| {
            let buffer = host.buffer(&[0]);
            ok!(clSetMemObjectDestructorCallback(buffer, Some(release), next.cast()));
            buffer
        });
        ok!(clReleaseMemObject(first));
    });
    eventually(|| RELEASED.load(SeqCst) == CHAIN as i32);
}
