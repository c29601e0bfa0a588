//! `lockstep explain`

use std::fs;

use crate::{Folder, succeeds};

const SOURCE: &str = "kernel void k(global float *x, global int *at, global int *count, int n) {
    local float sums[256];
    int i = get_local_id(0);
    sums[i] = x[at[i]]
        + x[i * n];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 5)
        at[atomic_inc(count)] = sums[255 - i];
}";

#[track_caller]
fn assert_says(report: &str, line: u32, finding: &str) {
    let place = format!("k.cl:{line}:");
    let is_said = report.lines().any(|line| line.starts_with(&place) && line.contains(finding));
    assert!(is_said, "no `{finding}` for line {line} in:\n{report}");
}

#[test]
fn each_line_is_explained() {
    let folder = Folder::new();
    fs::write(folder.path("k.cl"), SOURCE).unwrap();
    let report = succeeds(&mut folder.command("explain k.cl --cpu x86-64-v4"));
    assert!(report.starts_with("kernel `k`, in groups of 256x1x1\n  lane width 16"), "{report}");
    assert_says(&report, 4, "gather: the address depends on data");
    assert_says(&report, 5, "gather: the id is multiplied by a number that is not known");
    assert_says(
        &report,
        6,
        "barrier kept: each work-item saves 0 values; after it, only the first",
    );
    assert_says(&report, 7, "divergent branch");
    assert_says(&report, 8, "atomic folded");
    assert_says(&report, 8, "contiguous load (masked)");

    let report = succeeds(&mut folder.command("explain k.cl --local 8 --set n=1"));
    assert!(report.contains("lane width 8"), "{report}");
    assert_says(&report, 5, "contiguous load");
}

#[test]
fn impossible_launches_are_refused() {
    let folder = Folder::new();
    for (flags, reason) in [("--set m=1", "parameter `m`"), ("--local 128,128", "4096 work-items")]
    {
        let output = folder.command(&format!("explain k.cl {flags}")).output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(reason)
        );
    }
}

#[test]
fn panels_and_regrouped_sums_are_named() {
    let folder = Folder::new();
    let source = "kernel void product(global float *a, global float *b, global float *c, int n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[get_global_id(1) * n + k]
                * b[k * n + get_global_id(0)];
        c[get_global_id(1) * n + get_global_id(0)] = sum;
    }
    kernel void rows(global float *a, global float *sums, int n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[get_global_id(0) * n + k];
        sums[get_global_id(0)] = sum;
    }";
    fs::write(folder.path("k.cl"), source).unwrap();
    let strict = succeeds(&mut folder.command("explain k.cl --set n=1024"));
    assert!(strict.contains("share a panel for the load at k.cl:5:"), "{strict}");
    assert!(!strict.contains("regrouped"), "{strict}");
    let relaxed = succeeds(&mut folder.command("explain k.cl --options -cl-fast-relaxed-math"));
    assert_eq!(relaxed.matches("regrouped").count(), 1, "{relaxed}");
}
