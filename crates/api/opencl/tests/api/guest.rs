//! The driver as a guest in a process: its symbols, its output and its threads.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::ptr::{null, null_mut};

use opencl_sys as cl;

use crate::host::{
    Host, alone, assert_mentions, eventually, library, output_of, succeeds_in_child,
};

/// A launch that needs the pool.
fn run_on_the_pool(host: &Host) {
    let buffer = host.buffer(&vec![0; 1 << 20]);
    let kernel =
        host.kernel("kernel void k(global int *a) { a[get_global_id(0)] = 1; }", &[buffer]);
    host.launch(kernel, 1 << 20, None).unwrap();
    assert_eq!(host.read(buffer), vec![1; 1 << 20]);
}

#[test]
fn only_the_loaders_symbols_are_exported() {
    let (symbols, _) =
        output_of(Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(library()));
    let foreign = Vec::from_iter(symbols.lines().filter(|name| !name.starts_with("lockstep_")));
    assert_eq!(
        foreign,
        ["clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"]
    );
}

#[test]
fn a_second_process_finds_its_code_in_the_cache() {
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let entries = || {
        alone(&[("XDG_CACHE_HOME", home.path().to_str().unwrap())], || {
            run_on_the_pool(&Host::new())
        });
        let listing = output_of(
            Command::new("find").arg(home.path()).args(["-type", "f", "-printf", "%i %P\n"]),
        );
        listing.0
    };
    let first = entries();
    assert_eq!(first.lines().filter(|line| line.contains(" lockstep/")).count(), 2, "{first}");
    assert_eq!(entries(), first);
}

#[test]
fn clinfo_gets_an_answer_to_every_query() {
    let (report, errors) = output_of(&mut Command::new("clinfo"));
    assert_mentions(&report, &["OpenCL 3.0 Lockstep", "cl_intel_unified_shared_memory"]);
    assert_eq!(Vec::from_iter(report.lines().filter(|line| line.contains(": error"))), [""; 0]);
    assert_eq!(errors, "");
}

#[test]
fn compute_units_follow_affinity_or_the_variable() {
    let units = |command: &mut Command| {
        let (line, _) = output_of(command.args(["--prop", "CL_DEVICE_MAX_COMPUTE_UNITS"]));
        line.split_whitespace().last().unwrap().to_owned()
    };
    let mut pinned = Command::new("clinfo");
    // SAFETY: the child only makes system calls, on a set that is valid when zeroed.
    unsafe {
        pinned.env_remove("LOCKSTEP_THREADS").pre_exec(|| {
            let mut cores = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores);
            Ok(())
        });
    }
    assert_eq!(units(&mut pinned), "1");
    assert_eq!(units(Command::new("clinfo").env("LOCKSTEP_THREADS", "5")), "5");
}

/// The processors of the thread with this id, or of the caller for 0.
fn processors_of(thread: i32) -> i32 {
    // SAFETY: the set is valid when zeroed.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sched_getaffinity(thread, size_of_val(&set), &mut set);
        libc::CPU_COUNT(&set)
    }
}

fn assert_workers_have(processors: i32) {
    run_on_the_pool(&Host::new());
    let workers = || {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
        let is_worker = |task: &PathBuf| {
            std::fs::read_to_string(task.join("comm"))
                .is_ok_and(|name| name.starts_with("lockstep-"))
        };
        let id = |task: PathBuf| task.file_name().unwrap().to_str().unwrap().parse().unwrap();
        Vec::from_iter(tasks.filter(is_worker).map(id).map(processors_of))
    };
    eventually(|| !workers().is_empty());
    assert!(workers().iter().all(|&count| count == processors), "{:?}", workers());
}

#[test]
fn workers_do_not_inherit_the_processor_of_a_pinned_thread() {
    alone(&[], || {
        let processors = processors_of(0);
        // SAFETY: the set is valid when zeroed.
        unsafe {
            let mut one = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut one);
            libc::sched_setaffinity(0, size_of_val(&one), &one);
        }
        assert_workers_have(processors);
        assert_eq!(processors_of(0), 1);
    });
}

#[test]
fn workers_get_the_processors_that_openmp_took_from_the_first_thread() {
    let processors = processors_of(0).to_string();
    let variables =
        [("LD_PRELOAD", "libgomp.so.1"), ("OMP_PROC_BIND", "true"), ("PROCESSORS", &processors)];
    alone(&variables, || {
        assert_eq!(processors_of(0), 1);
        assert_workers_have(std::env::var("PROCESSORS").unwrap().parse().unwrap());
    });
}

#[test]
fn a_sub_device_runs_on_its_share_of_the_units() {
    alone(&[("LOCKSTEP_THREADS", "4")], || {
        let mut host = Host::new();
        let cut = |units: isize| {
            let (how, mut parts) = ([cl::CL_DEVICE_PARTITION_EQUALLY, units, 0], [null_mut(); 2]);
            (
                call!(clCreateSubDevices(
                    host.device,
                    how.as_ptr(),
                    2,
                    parts.as_mut_ptr(),
                    null_mut()
                )),
                parts[1],
            )
        };
        assert_eq!(cut(1).0, cl::CL_INVALID_VALUE);
        assert_eq!(cut(4).0, cl::CL_DEVICE_PARTITION_FAILED);
        assert_eq!(cut(5).0, cl::CL_INVALID_DEVICE_PARTITION_COUNT);
        let (_, part) = cut(2);
        assert_eq!(query!(clGetDeviceInfo(part, cl::CL_DEVICE_MAX_COMPUTE_UNITS) as u32), [2]);
        host.queue = create!(clCreateCommandQueue(host.context, part, 0)).unwrap();
        run_on_the_pool(&host);
    });
}

#[test]
fn only_printf_is_heard() {
    let (out, errors) = alone(&[], || {
        let host = Host::new();
        let source = "#warning for the log\nkernel void k() { printf(\"<%v2d %s>\", (int2)(1, 2), \"go\"); }";
        host.launch(host.kernel(source, &[]), 2, None).unwrap();
        run_on_the_pool(&host);
        assert_eq!(call!(clFinish(host.context.cast())), cl::CL_INVALID_COMMAND_QUEUE);
    });
    assert!(out.ends_with("<1,2 go><1,2 go>"), "{out}");
    assert_eq!(errors, "");
}

#[test]
fn without_a_callback_a_refused_launch_is_explained_on_standard_error() {
    let errors = |level| {
        let launch = || {
            let mut host = Host::new();
            host.context =
                create!(clCreateContext(null(), 1, &host.device, None, null_mut())).unwrap();
            host.queue = create!(clCreateCommandQueue(host.context, host.device, 0)).unwrap();
            host.launch(host.kernel("kernel void k(int n) {}", &[]), 1, None).unwrap_err();
            call!(clFinish(host.context.cast()));
        };
        alone(&[("LOCKSTEP_LOG", level)], launch).1
    };
    let refusal = "lockstep: clEnqueueNDRangeKernel: CL_INVALID_KERNEL_ARGS: \
        kernel `k`: argument 0 is not set\n";
    assert_eq!(errors(""), refusal);
    assert_eq!(errors("0"), "");
    assert_mentions(&errors("1"), &[refusal, "clFinish: CL_INVALID_COMMAND_QUEUE"]);
}

#[test]
fn idle_workers_sleep() {
    alone(&[("LOCKSTEP_THREADS", "3")], || {
        run_on_the_pool(&Host::new());
        // A status holds a thread's state and counts its wake-ups.
        let workers = || {
            let tasks = std::fs::read_dir("/proc/self/task").unwrap();
            let tasks = tasks
                .filter_map(|task| std::fs::read_to_string(task.ok()?.path().join("status")).ok());
            let workers = Vec::from_iter(tasks.filter(|status| status.contains("lockstep-")));
            let lines = workers.iter().flat_map(|status| status.lines());
            String::from_iter(lines.filter(|line| line.contains("State") || line.contains("ctxt")))
        };
        eventually(|| {
            let before = workers();
            std::thread::sleep(std::time::Duration::from_millis(50));
            before.matches("sleeping").count() == 3 && before == workers()
        });
    });
}

#[test]
fn a_forked_child_gets_threads_of_its_own() {
    alone(&[], || {
        let host = Host::new();
        run_on_the_pool(&host);
        assert!(succeeds_in_child(|| run_on_the_pool(&host)));
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_callers_floating_point_state_is_neither_used_nor_changed() {
    /// Installs a value of the control register, and gives the one before it.
    fn swap(new: u32) -> u32 {
        let mut old = 0;
        // SAFETY: this thread does no floating-point arithmetic of its own.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
        old
    }
    const FLUSHING: u32 = 0x9fc0;
    let host = Host::new();
    let buffer = host.buffer(&[f32::MIN_POSITIVE.to_bits() as i32]);
    let before = swap(FLUSHING);
    host.launch(host.kernel("kernel void k(global float *a) { *a /= 2; }", &[buffer]), 1, None)
        .unwrap();
    assert_eq!((host.read(buffer), swap(before)), (vec![1 << 22], FLUSHING));
}
