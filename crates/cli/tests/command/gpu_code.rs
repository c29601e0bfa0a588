//! The code that `lockstep compile` writes for GPUs, inspected without one.

use std::fs;
use std::process::Command;

use crate::{Folder, TESTS, fails, succeeds};

const NVIDIA: &str = "--target nvptx64-nvidia-cuda --cpu sm_90";
const AMD: &str = "--target amdgcn-amd-amdhsa --cpu";

fn compile(folder: &Folder, source: &str, flags: &str) -> String {
    succeeds(folder.command(&format!("compile {flags}")).arg(format!("{TESTS}/{source}")))
}

fn count(assembly: &str, instruction: &str) -> usize {
    assembly.lines().filter(|line| line.split_whitespace().next() == Some(instruction)).count()
}

#[test]
fn barriers_between_divergent_branches_stay_whole() {
    let folder = Folder::new();
    for (target, barrier) in [(NVIDIA.into(), "bar.sync"), (format!("{AMD} gfx900"), "s_barrier")] {
        let assembly = compile(&folder, "gpu/barriers.cpp", &format!("--emit asm {target}"));
        assert_eq!(count(&assembly, barrier), 3, "{assembly}");
    }
}

#[test]
fn memory_and_collectives_get_the_hardwares_own_instructions() {
    let folder = Folder::new();
    let source = "kernel void k(global int *out, global atomic_int *total) {
        local int tile[64];
        tile[get_local_id(0)] = sub_group_scan_inclusive_add(out[get_global_id(0)]);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(total, tile[63 - get_local_id(0)], memory_order_relaxed);
    }";
    fs::write(folder.path("k.cl"), source).unwrap();
    for (target, wanted) in [
        (NVIDIA.into(), ["ld.global", "st.shared", "shfl.sync", "atom.global.add"]),
        (format!("{AMD} gfx942"), ["global_load", "ds_write", "ds_bpermute", "global_atomic_add"]),
    ] {
        let words = format!("compile k.cl --options -cl-std=CL3.0 --emit asm {target}");
        let assembly = succeeds(&mut folder.command(&words));
        assert!(wanted.iter().all(|it| assembly.contains(it)), "{assembly}");
    }
}

#[test]
fn stores_through_generic_pointers_are_kept() {
    let folder = Folder::new();
    let source = "kernel void k(global int *out) {
        int own = 0;
        *(get_global_id(0) < 9 ? (int *)out : &own) = 7;
    }";
    fs::write(folder.path("k.cl"), source).unwrap();
    for (target, store) in [(NVIDIA.into(), "st.global"), (format!("{AMD} gfx900"), "global_store")]
    {
        let words = format!("compile k.cl --options -cl-std=CL3.0 --emit asm {target}");
        assert!(succeeds(&mut folder.command(&words)).contains(store), "{target}");
    }
}

#[test]
fn arguments_get_no_more_alignment_than_the_hardware_gives() {
    let folder = Folder::new();
    let source = "typedef struct { int entries[8]; } Table;
        kernel void k(Table table, global int *x) { *x = table.entries[*x & 7]; }";
    fs::write(folder.path("k.cl"), source).unwrap();
    assert!(
        succeeds(&mut folder.command(&format!("compile k.cl {NVIDIA}")))
            .contains(".param .align 16")
    );
}

#[test]
fn code_objects_describe_their_kernels() {
    let folder = Folder::new();
    for (chip, wavefront) in [("gfx900", 64), ("gfx1201", 32)] {
        compile(&folder, "aot/kernels.cl", &format!("--options -cl-std=CL3.0 {AMD} {chip} -o k.o"));
        let mut reader = Command::new("llvm-readelf-22");
        let facts = succeeds(reader.args(["--notes", "--symbols"]).arg(folder.path("k.o")));
        let wanted = [format!("amdhsa--{chip}"), format!(".wavefront_size: {wavefront}")];
        assert!(wanted.iter().all(|it| facts.contains(it)) && facts.contains(".kd"), "{facts}");
        assert_eq!(facts.matches(" UND ").count(), 1, "only the null symbol is undefined");
    }
}

#[test]
fn what_a_gpu_lacks_is_refused_by_name() {
    let folder = Folder::new();
    let source = "__attribute__((intel_reqd_sub_group_size(64))) kernel void wide() {}";
    fs::write(folder.path("k.cl"), source).unwrap();
    fails(&mut folder.command(&format!("compile k.cl {NVIDIA}")), 1, "`wide` needs sub-groups");
    fails(&mut folder.command(&format!("compile k.cl {AMD} gfx1")), 1, "this target has gfx900");
    let mut run = folder.command("run --device gpu true");
    fails(run.env("CUDA_VISIBLE_DEVICES", ""), 1, "there is no GPU: NVIDIA's driver");
}
