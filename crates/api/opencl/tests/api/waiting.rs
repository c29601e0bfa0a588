//! Groups that wait for other groups, and kernels that wait for other kernels.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use opencl_sys as cl;

use crate::host::{Host, alone, data, eventually, status};

const TWO_THREADS: &[(&str, &str)] = &[("LOCKSTEP_THREADS", "2")];

/// What `groups` groups of one work-item leave in as many zeros, when each runs `body` as group `g`.
fn after(host: &Host, groups: usize, body: &str) -> Vec<i32> {
    let source = format!(
        "kernel void k(global atomic_int *a) {{ int g = get_group_id(0), n = get_num_groups(0); {body} }}"
    );
    let buffer = host.buffer(&vec![0; groups]);
    let event = host.launch(host.kernel(&source, &[buffer]), groups, Some(1)).unwrap();
    eventually(|| status(event) == cl::CL_COMPLETE);
    host.read(buffer)
}

/// Starts a kernel of one work-item that runs until `flag` is set.
fn serve(host: &Host, flag: &AtomicI32) -> cl::cl_event {
    let kernel =
        host.kernel("kernel void k(global atomic_int *f) { while (!atomic_load(f)); }", &[]);
    ok!(clSetKernelArgSVMPointer(kernel, 0, data(flag)));
    let event = host.with_another_queue().launch(kernel, 1, None).unwrap();
    eventually(|| status(event) == cl::CL_RUNNING);
    event
}

#[test]
fn a_group_may_wait_for_earlier_ones_while_another_kernel_keeps_a_thread() {
    alone(TWO_THREADS, || {
        let (host, stop) = (Host::new(), AtomicI32::new(0));
        serve(&host, &stop);
        let scan = "int sum = 0; while (g && !(sum = atomic_load(a + g - 1))); atomic_store(a + g, sum + 1);";
        assert_eq!(after(&host, 5000, scan), Vec::from_iter(1..=5000));
    });
}

#[test]
fn a_group_may_wait_for_later_ones() {
    alone(TWO_THREADS, || {
        let meet =
            "atomic_fetch_add(a, 1); while (atomic_load(a) < n); if (g) atomic_store(a + g, n);";
        assert_eq!(after(&Host::new(), 6, meet), [6; 6]);
    });
}

#[test]
fn kernels_on_all_threads_may_wait_for_one_more() {
    alone(TWO_THREADS, || {
        let (host, flag) = (Host::new(), AtomicI32::new(0));
        let servers = [serve(&host, &flag), serve(&host, &flag)];
        let source = "kernel void k(global int *f) { if (get_global_id(0) == 999999) *f = 1; }";
        let release = host.kernel(source, &[]);
        ok!(clSetKernelArgSVMPointer(release, 0, data(&flag)));
        host.launch(release, 1 << 20, None).unwrap();
        eventually(|| servers.iter().all(|&server| status(server) == cl::CL_COMPLETE));
        assert_eq!(flag.load(SeqCst), 1);
    });
}
