//! Long, crowded and careless use of the driver.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use opencl_sys as cl;

use crate::host::{Host, alone, build, data, set, set_limit, sizes, succeeds_in_child};

const BUMP: &str = "kernel void k(global int *a) { a[get_global_id(0)] += 1; }";

/// The first tenth of the rounds may fill pools and caches.
fn keeps_its_size(rounds: u32, mut round: impl FnMut()) {
    (0..rounds / 10).for_each(|_| round());
    let before = sizes()[1];
    (rounds / 10..rounds).for_each(|_| round());
    assert!(sizes()[1] < before + (4 << 20), "from {before} to {}", sizes()[1]);
}

/// Builds a program, runs it once, and releases all of it.
fn bump(host: &Host, source: &str, buffer: cl::cl_mem) {
    let program = host.source(source);
    let kernel = host.kernel_of(program, c"");
    set(kernel, 0, &buffer);
    let event = host.launch(kernel, 1, None).unwrap();
    ok!(clWaitForEvents(1, &event));
    ok!(clReleaseEvent(event));
    ok!(clReleaseKernel(kernel));
    ok!(clReleaseProgram(program));
}

#[test]
fn a_million_launches_take_no_memory() {
    alone(&[], || {
        let host = Host::new();
        let buffer = host.buffer(&[0]);
        let kernel = host.kernel(BUMP, &[buffer]);
        keeps_its_size(1_000_000, || ok!(clReleaseEvent(host.launch(kernel, 1, None).unwrap())));
        assert_eq!(host.read(buffer), [1_000_000]);
    });
}

#[test]
fn ten_thousand_builds_take_no_memory() {
    let cache = tempfile::tempdir().unwrap();
    alone(&[("XDG_CACHE_HOME", cache.path().to_str().unwrap())], || {
        let host = Host::new();
        let buffer = host.buffer(&[0]);
        keeps_its_size(10_000, || bump(&host, BUMP, buffer));
        assert_eq!(host.read(buffer), [10_000]);
    });
}

#[test]
fn threads_share_a_program_from_its_first_launch() {
    let host = Host::new();
    let program = host.source(BUMP);
    assert_eq!(build(program, c""), cl::CL_SUCCESS);
    let program = program as usize;
    let work = |items: usize| {
        let buffer = host.buffer(&vec![0; items]);
        for _ in 0..50 {
            let kernel = create!(clCreateKernel(program as _, c"k".as_ptr())).unwrap();
            set(kernel, 0, &buffer);
            host.launch(kernel, items, None).unwrap();
            ok!(clReleaseKernel(kernel));
        }
        assert_eq!(host.read(buffer), vec![50; items]);
    };
    thread::scope(|scope| (0..16).for_each(|bits| drop(scope.spawn(move || work(3 << bits)))));
}

#[test]
fn objects_may_be_released_in_any_order() {
    for mut order in 0..120 {
        let (host, mut value) = (Host::new(), 0);
        let start = (&raw mut value).cast();
        let buffer =
            create!(clCreateBuffer(host.context, cl::CL_MEM_USE_HOST_PTR, 4, start)).unwrap();
        let (program, gate) = (host.source(BUMP), host.user_event());
        let kernel = host.kernel_of(program, c"");
        set(kernel, 0, &buffer);
        host.store(buffer, 41, &[gate]);
        let done = host.launch(kernel, 1, None).unwrap();
        let releases: [&dyn Fn(); 5] = [
            &|| ok!(clReleaseContext(host.context)),
            &|| ok!(clReleaseCommandQueue(host.queue)),
            &|| ok!(clReleaseMemObject(buffer)),
            &|| ok!(clReleaseProgram(program)),
            &|| ok!(clReleaseKernel(kernel)),
        ];
        let mut left = releases.to_vec();
        for count in (1..=5).rev() {
            left.remove(order % count)();
            order /= count;
        }
        ok!(clSetUserEventStatus(gate, cl::CL_COMPLETE));
        ok!(clWaitForEvents(1, &done));
        assert_eq!(value, 42);
    }
}

#[test]
fn the_process_may_exit_while_kernels_run_and_compile() {
    alone(&[("LOCKSTEP_CACHE_SIZE", "0")], || {
        let host = Host::new();
        let endless = "kernel void k(volatile global int *a) { while (!*a); }";
        host.launch(host.kernel(endless, &[host.buffer(&[0])]), 1 << 20, None).unwrap();
        let (built, first_build) = std::sync::mpsc::channel();
        thread::spawn(move || {
            let host = Host::new();
            loop {
                let kernel = host.kernel(BUMP, &[host.buffer(&[0])]);
                let _ = built.send(());
                host.launch(kernel, 1, None).unwrap();
            }
        });
        first_build.recv().unwrap();
        thread::sleep(std::time::Duration::from_millis(u64::from(std::process::id() % 32)));
    });
}

#[test]
fn a_small_stack_is_enough() {
    alone(&[("LOCKSTEP_CACHE_SIZE", "0")], || {
        let work = || {
            let (host, terms) = (Host::new(), " * own[*a] + 1)".repeat(100));
            let source = format!(
                "kernel void k(global int *a) {{ int own[100000];
                 for (int i = 0; i < 100000; i++) own[i] = 1;
                 *a = {}0{terms}; }}",
                "(".repeat(100)
            );
            let buffer = host.buffer(&[7]);
            bump(&host, &source, buffer);
            host.read(buffer)
        };
        let small = thread::Builder::new().stack_size(64 << 10);
        assert_eq!(small.spawn(work).unwrap().join().unwrap(), [100]);
    });
}

#[test]
fn a_child_of_a_busy_process_does_not_hang() {
    alone(&[], || {
        let is_done = AtomicBool::new(false);
        let busy = || {
            let host = Host::new();
            let buffer = host.buffer(&vec![0; 1 << 18]);
            let kernel = host.kernel(BUMP, &[buffer]);
            while !is_done.load(SeqCst) {
                host.launch(kernel, 1 << 18, None).unwrap();
                bump(&host, BUMP, buffer);
            }
        };
        let fresh_start = || {
            let host = Host::new();
            let buffer = host.buffer(&vec![0; 1 << 18]);
            host.launch(host.kernel(BUMP, &[buffer]), 1 << 18, None).unwrap();
            assert_eq!(host.read(buffer), vec![1; 1 << 18]);
        };
        fresh_start();
        let all_succeed = thread::scope(|scope| {
            scope.spawn(busy);
            let all_succeed = (0..100).all(|_| succeeds_in_child(fresh_start));
            is_done.store(true, SeqCst);
            all_succeed
        });
        assert!(all_succeed);
    });
}

#[test]
fn a_failed_allocation_is_an_error_and_no_more() {
    alone(&[], || {
        let host = Host::new();
        let buffer = host.buffer(&[0]);
        let kernel = host.kernel(BUMP, &[buffer]);
        host.launch(kernel, 1, None).unwrap();
        set_limit(libc::RLIMIT_AS, sizes()[0] + (256 << 20));
        let refusal = create!(clCreateBuffer(host.context, 0, 512 << 20, null_mut()));
        assert_eq!(refusal, Err(cl::CL_MEM_OBJECT_ALLOCATION_FAILURE));
        assert_eq!(call!(clSVMAlloc(host.context, 0, 512 << 20, 0)).cast_const(), null());
        host.launch(kernel, 1, None).unwrap();
        assert_eq!(host.read(buffer), [2]);
    });
}

#[test]
fn a_child_shares_a_context_that_another_thread_was_using() {
    alone(&[], || {
        let (host, is_done) = (Host::new(), AtomicBool::new(false));
        let work = || {
            let (own, block) =
                (host.with_another_queue(), call!(clSVMAlloc(host.context, 0, 4096, 0)));
            let fill = enqueue!(clEnqueueSVMMemFill(own.queue, block, data(&1), 4, 4096));
            ok!(clReleaseEvent(fill.unwrap()));
            ok!(clFinish(own.queue));
            call!(clSVMFree(host.context, block));
            ok!(clReleaseCommandQueue(own.queue));
        };
        work();
        let all_succeed = thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(SeqCst) {
                    work();
                }
            });
            let all_succeed = (0..100).all(|_| succeeds_in_child(work));
            is_done.store(true, SeqCst);
            all_succeed
        });
        assert!(all_succeed);
    });
}
