//! The driver under the limits of the machine and of `ulimit`.

use opencl_sys::{self as cl, CL_OUT_OF_RESOURCES};

use crate::host::{Host, alone, assert_mentions, build, set_limit, sizes};

const STORE: &str = "kernel void k(global int *a) { *a = 1; }";

/// A kernel whose work-items each keep 16 MiB across a barrier, and touch little of it.
const GREEDY: &str = "kernel void k(global int *a) {
    int own[1 << 22], i = get_global_id(0);
    own[a[i]] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[i] = own[a[i] & 1];
}";

#[test]
fn a_launch_runs_on_the_threads_that_have_memory_or_fails() {
    alone(&[("LOCKSTEP_THREADS", "4")], || {
        let host = Host::new();
        let launch = || {
            let buffer = host.buffer(&[0; 256]);
            let kernel = host.kernel(GREEDY, &[buffer]);
            host.launch(kernel, 256, Some(32)).unwrap();
            buffer
        };
        // A group takes 512 MiB. The first launch starts the threads.
        host.read(launch());
        set_limit(libc::RLIMIT_AS, sizes()[0] + (1000 << 20));
        let buffers = [launch(), launch()];
        assert!(buffers.iter().all(|&buffer| host.read(buffer) == Vec::from_iter(0..256)));

        set_limit(libc::RLIMIT_AS, sizes()[0] + (400 << 20));
        launch();
        assert_eq!(call!(clFinish(host.queue)), CL_OUT_OF_RESOURCES);
        assert_mentions(&host.messages(), &["no memory"]);
    });
}

#[test]
fn a_group_that_is_larger_than_the_device_is_refused_at_once() {
    let host = Host::new();
    let memory = query!(clGetDeviceInfo(host.device, cl::CL_DEVICE_GLOBAL_MEM_SIZE) as u64)[0];
    let items = (memory >> 24) as usize + 1;
    // No group is that large on a machine of 64 GiB.
    if items <= 4096 {
        let kernel = host.kernel(GREEDY, &[host.buffer(&vec![0; items])]);
        assert_eq!(host.launch(kernel, items, Some(items)), Err(CL_OUT_OF_RESOURCES));
        assert_mentions(&host.messages(), &["kernel `k`", "private and local memory"]);
    }
}

#[test]
fn the_compiler_is_not_started_without_room() {
    alone(&[("LOCKSTEP_CACHE_SIZE", "0")], || {
        let host = Host::new();
        let buffer = host.buffer(&[0]);
        let (kernel, unbuilt) = (host.kernel(STORE, &[buffer]), host.source(STORE));
        set_limit(libc::RLIMIT_AS, sizes()[0] + (4 << 20));
        assert_eq!(host.launch(kernel, 1, None), Err(CL_OUT_OF_RESOURCES));
        assert_eq!(build(unbuilt, c""), cl::CL_BUILD_PROGRAM_FAILURE);
        assert_mentions(&host.log(unbuilt), &["no memory to compile in"]);
        set_limit(libc::RLIMIT_AS, u64::MAX);
        host.launch(kernel, 1, None).unwrap();
        assert_eq!(host.read(buffer), [1]);
    });
}

#[test]
fn a_limit_on_the_size_of_files_does_not_kill_the_process() {
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    alone(&[("XDG_CACHE_HOME", home.path().to_str().unwrap())], || {
        let host = Host::new();
        let buffer = host.buffer(&[0]);
        let kernel = host.kernel(STORE, &[buffer]);
        set_limit(libc::RLIMIT_FSIZE, 16);
        host.launch(kernel, 1, None).unwrap();
        build(host.source(&STORE.replace('1', "2")), c"");
        assert_eq!(host.read(buffer), [1]);
    });
}
