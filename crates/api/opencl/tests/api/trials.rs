//! Better code that is made while a kernel runs, and what the cache remembers of it.

use std::path::Path;

use opencl_sys::{cl_kernel, cl_mem};

use crate::host::{Host, alone, eventually, set, succeeds_in_child};

const ITEMS: usize = 4096;

/// It has an uneven loop, gathers and floats, and so several rivals.
const WALK: &str = "kernel void k(global float *out, global const int *links, int turns) {
    int at = get_global_id(0);
    float sum = 0;
    for (int left = turns + at * 7 % turns; left > 0; left--) {
        at = links[at];
        sum = sum * 0.99f + at * 0.1f;
    }
    out[get_global_id(0)] = sum;
}";

struct Walk {
    host: Host,
    kernel: cl_kernel,
    out: cl_mem,
}

impl Walk {
    fn new(turns: i32) -> Self {
        let host = Host::new();
        let links = Vec::from_iter((0..ITEMS as i32).map(|at| (at * 77 + 5) % ITEMS as i32));
        let out = host.buffer(&[0; ITEMS]);
        let kernel = host.kernel(WALK, &[out, host.buffer(&links)]);
        assert_eq!(set(kernel, 2, &turns), 0);
        Self { host, kernel, out }
    }

    fn run(&self) -> Vec<i32> {
        self.host.store(self.out, 0, &[]);
        self.host.launch(self.kernel, ITEMS, None).unwrap();
        self.host.read(self.out)
    }
}

/// How many pieces of code this process has loaded, under `LOCKSTEP_PERF_MAP`.
fn loaded() -> usize {
    std::fs::read_to_string(perf_map()).unwrap_or_default().lines().count()
}

fn perf_map() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

fn is_compiling() -> bool {
    let mut tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let name = |task: &Path| std::fs::read_to_string(task.join("comm")).unwrap_or_default();
    tasks.any(|task| name(&task.path()).starts_with("lockstep-compil"))
}

const UNCACHED: [(&str, &str); 2] = [("LOCKSTEP_CACHE_SIZE", "0"), ("LOCKSTEP_PERF_MAP", "1")];

#[test]
fn no_rival_changes_a_bit() {
    alone(&UNCACHED, || {
        let walk = Walk::new(200);
        let first = walk.run();
        eventually(|| {
            assert!((0..4).all(|_| walk.run() == first));
            // NEON has no gathers to choose between.
            loaded() >= if cfg!(target_arch = "aarch64") { 4 } else { 5 }
        });
        std::fs::remove_file(perf_map()).unwrap();
    });
}

#[test]
fn a_process_may_end_or_fork_while_code_is_compiled() {
    alone(&UNCACHED[..1], || {
        let walk = Walk::new(200);
        let first = walk.run();
        let until_compiling = || eventually(|| walk.run() == first && is_compiling());
        until_compiling();
        assert!(succeeds_in_child(until_compiling));
        until_compiling();
    });
}

#[test]
fn one_long_launch_gets_the_next_process_other_code() {
    let cache = tempfile::tempdir().unwrap();
    let entries = || {
        let shards = std::fs::read_dir(cache.path().join("lockstep")).unwrap().flatten();
        shards.map(|shard| std::fs::read_dir(shard.path()).unwrap().count()).sum::<usize>()
    };
    let run = || {
        let variables = [("XDG_CACHE_HOME", cache.path().to_str().unwrap())];
        alone(&variables, || assert_ne!(Walk::new(60_000).run()[0], 0));
        entries()
    };
    let counts = [run(), run(), run()];
    assert!(counts[0] + 1 == counts[1] && counts[1] == counts[2], "{counts:?}");
}
