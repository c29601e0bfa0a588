//! Code that was made for one launch must not serve another that differs.

use std::ffi::CString;

use crate::host::{Host, set};

/// Enough work-items for a launch to be specialized.
const ITEMS: usize = 4096;

#[test]
fn integers_may_change_after_any_number_of_launches() {
    let host = Host::new();
    let out = host.buffer(&[0; ITEMS]);
    let source = "kernel void k(global int *out, int width, int turns) {
        int i = get_global_id(0), x = i;
        for (int turn = 0; turn < turns; turn++) x = x % width * 3 + i / width;
        out[i] = x;
    }";
    let kernel = host.kernel(source, &[out]);
    for (width, turns, launches) in
        [(7, 3, 1), (9, 3, 1), (9, 400, 100), (9, 2, 1), (7, 3, 1), (64, 400, 1)]
    {
        assert_eq!([set(kernel, 1, &width), set(kernel, 2, &turns)], [0; 2]);
        for _ in 0..launches {
            host.launch(kernel, ITEMS, None).unwrap();
        }
        let expected = |i: i32| (0..turns).fold(i, |x, _: i32| x % width * 3 + i / width);
        assert_eq!(host.read(out), Vec::from_iter((0..ITEMS as i32).map(expected)));
    }
}

#[test]
fn buffers_that_were_separate_may_become_one() {
    let host = Host::new();
    let [a, b] = [(); 2].map(|()| host.buffer(&[1; ITEMS]));
    let source = "kernel void k(global int *sum, global int *term) {
        for (int turn = 0; turn < 3; turn++) sum[get_global_id(0)] += term[get_global_id(0)];
    }";
    let kernel = host.kernel(source, &[a, b]);
    for (term, expected) in [(b, 4), (a, 32), (b, 35)] {
        assert_eq!(set(kernel, 1, &term), 0);
        host.launch(kernel, ITEMS, None).unwrap();
        assert_eq!(host.read(a), [expected; ITEMS]);
    }
}

#[test]
fn every_threads_counts_reach_the_buffer() {
    let host = Host::new();
    let (counts, largest) = (host.buffer(&[5; 64]), host.buffer(&[-7, i32::MAX]));
    let source = "kernel void k(global int *counts, global int *largest) {
        int i = get_global_id(0);
        atomic_inc(&counts[i * 7 % 64]);
        atomic_max(&largest[i & 1], i);
    }";
    let kernel = host.kernel(source, &[counts, largest]);
    for _ in 0..2 {
        host.launch(kernel, 1 << 22, None).unwrap();
    }
    assert_eq!(host.read(counts), [5 + (2 << 16); 64]);
    assert_eq!(host.read(largest), [(1 << 22) - 2, i32::MAX]);
}

#[test]
fn a_header_that_has_changed_is_read_again() {
    let (host, folder) = (Host::new(), tempfile::tempdir().unwrap());
    let options = CString::new(format!("-I \"{}\"", folder.path().display())).unwrap();
    let out = host.buffer(&[0]);
    for value in [1, 2, 1] {
        std::fs::write(folder.path().join("value.h"), value.to_string()).unwrap();
        let source = "kernel void k(global int *out) { *out =\n#inc\\\nlude \"value.h\"\n; }";
        let kernel = host.kernel_of(host.source(source), &options);
        assert_eq!(set(kernel, 0, &out), 0);
        host.launch(kernel, 1, None).unwrap();
        assert_eq!(host.read(out), [value]);
    }
}
