//! What a launch knows of its buffers must hold wherever a kernel's pointers really lead.

use opencl_sys::{self as cl, cl_kernel};

use crate::host::{Host, set};

/// Enough work-items for a launch to be specialized.
const ITEMS: usize = 4096;

/// Shared memory that is never freed.
fn shared<T: Copy>(host: &Host, count: usize, value: T) -> &'static mut [T] {
    let flags = cl::CL_MEM_READ_WRITE | cl::CL_MEM_SVM_FINE_GRAIN_BUFFER;
    let start = call!(clSVMAlloc(host.context, flags, count * size_of::<T>(), 0)).cast::<T>();
    // SAFETY: the allocation has this size, and each element is written before it is read.
    unsafe {
        (0..count).for_each(|index| start.add(index).write(value));
        std::slice::from_raw_parts_mut(start, count)
    }
}

fn set_address(kernel: cl_kernel, index: u32, address: usize) {
    ok!(clSetKernelArgSVMPointer(kernel, index, address as *const _));
}

fn address<T>(memory: &[T]) -> usize {
    memory.as_ptr() as usize
}

/// From one allocation to another, in `int`s.
fn distance(from: &[i32], to: &[i32]) -> i64 {
    (address(to) as i64 - address(from) as i64) / 4
}

fn run(host: &Host, kernel: cl_kernel) {
    host.launch(kernel, ITEMS, None).unwrap();
    ok!(clFinish(host.queue));
}

#[test]
fn pointers_in_an_aggregate_may_alias_other_arguments() {
    let host = Host::new();
    for (member, pick) in [
        ("global int *rows[12]", "table.rows[k]"),
        ("global int *rows[2]; long unused[10]", "table.rows[k]"),
        ("ulong rows[12]", "((global int *)table.rows[k])"),
        ("union { long n; global int *p; } rows[12]", "table.rows[k].p"),
    ] {
        let source = format!(
            "typedef struct {{ {member}; }} Table;
            kernel void k(global int *own, Table table) {{
                size_t i = get_global_id(0);
                for (int k = 0; k < 2; k++) {{
                    own[3 * i] = {pick}[3 * i + 1] * 2;
                    own[3 * i + 1] = {pick}[3 * i] + 5;
                }}
            }}"
        );
        let (kernel, own) = (host.kernel(&source, &[]), shared(&host, 3 * ITEMS, 1));
        set_address(kernel, 0, address(own));
        assert_eq!(set(kernel, 1, &[address(own); 12]), 0);
        run(&host, kernel);
        assert_eq!(own, [14, 19, 1].repeat(ITEMS), "{member}");
    }
}

#[test]
fn a_wide_offset_may_lead_into_another_allocation() {
    let host = Host::new();
    // A small allocation and a large one come from parts of the address space that lie far apart.
    let (near, far) = (shared(&host, ITEMS, 1), shared(&host, 1 << 20, 2));
    let (offsets, out) = (shared(&host, 1, distance(near, far)), shared(&host, ITEMS, 0));
    for offset in [
        "step".into(),
        "*steps".into(),
        "step * (long)get_work_dim()".into(),
        "as_long(vload2(0, (global int *)steps))".into(),
        "sub_group_broadcast(*steps, 0)".into(),
        format!("{}L", offsets[0]),
    ] {
        let source = format!(
            "kernel void k(global int *base, global long *steps, global int *out, long step) {{
                int i = get_global_id(0);
                base[{offset} + i] += 1;
                out[i] = base[{offset} + (i * 5 & 4095)] > 1;
            }}"
        );
        let (kernel, before) = (host.kernel(&source, &[]), far[0]);
        for (index, pointer) in (0..).zip([address(near), address(offsets), address(out)]) {
            set_address(kernel, index, pointer);
        }
        assert_eq!(set(kernel, 3, &offsets[0]), 0);
        run(&host, kernel);
        assert_eq!(far[..ITEMS], [before + 1; ITEMS], "{offset}");
        assert_eq!([&near[..], &out[..]], [[1; ITEMS]; 2], "{offset}");
    }
}

#[test]
fn an_offset_that_stayed_within_its_buffer_may_later_lead_to_another_argument() {
    let host = Host::new();
    let source = "kernel void k(global int *base, global int *sum, long step) {
        size_t i = get_global_id(0);
        for (int turn = 0; turn < 3; turn++) sum[i] += base[step + i];
    }";
    let kernel = host.kernel(source, &[]);
    let [base, sum] = [(); 2].map(|()| shared(&host, ITEMS, 1));
    set_address(kernel, 0, address(base));
    set_address(kernel, 1, address(sum));
    for (step, expected) in [(0, 4), (distance(base, sum), 32), (0, 35)] {
        assert_eq!(set(kernel, 2, &step), 0);
        run(&host, kernel);
        assert_eq!(sum, [expected; ITEMS]);
    }
}

#[test]
fn a_narrow_index_may_lead_out_of_a_small_buffer() {
    let host = Host::new();
    let source = "kernel void k(global int *counts, global int *table, global int *places) {
        int i = get_global_id(0);
        atomic_add(counts + places[i] + i % 2, table[places[ITEMS + i]]);
    }";
    let kernel = host.kernel(&source.replace("ITEMS", &ITEMS.to_string()), &[]);
    let [seeming, counts, table, other] = [0, 0, 1, 3].map(|value| shared(&host, 16, value));
    let places = shared(&host, 2 * ITEMS, 0);
    places[..ITEMS].fill(distance(seeming, counts).try_into().unwrap());
    places[ITEMS..].fill(distance(table, other).try_into().unwrap());
    for (index, pointer) in (0..).zip([address(seeming), address(table), address(places)]) {
        set_address(kernel, index, pointer);
    }
    run(&host, kernel);
    assert_eq!(counts[..3], [3 * ITEMS as i32 / 2, 3 * ITEMS as i32 / 2, 0]);
    assert_eq!(seeming, [0; 16]);
}

#[test]
fn a_buffer_of_counters_keeps_its_address() {
    let host = Host::new();
    for report in [
        "seen[i] = given.counts == wanted ? (ulong)wanted : 0",
        "seen[i] = (ulong)given.counts",
        "((global Given *)seen)[i] = given",
    ] {
        let source = format!(
            "typedef struct {{ global int *counts; }} Given;
            kernel void k(Given given, global ulong *seen) {{
                size_t i = get_global_id(0);
                global int *wanted = (global int *)seen[i];
                atomic_inc(given.counts + i % 2);
                {report};
            }}"
        );
        let (kernel, counts) = (host.kernel(&source, &[]), shared(&host, 2, 0));
        let seen = shared(&host, ITEMS, address(counts));
        assert_eq!(set(kernel, 0, &address(counts)), 0);
        set_address(kernel, 1, address(seen));
        run(&host, kernel);
        assert_eq!(seen, [address(counts); ITEMS], "{report}");
        assert_eq!(counts, [ITEMS as i32 / 2; 2]);
    }
}

#[test]
fn pointers_into_private_arrays_can_be_compared() {
    let host = Host::new();
    let out = host.buffer(&[0; ITEMS]);
    let source = "kernel void k(global int *out) {
        int i = get_global_id(0), left[8], right[8];
        for (int j = 0; j < 8; j++) left[j] = out[i] + 1, right[j] = 100;
        int *sides[2] = {left, right}, total = sides[i & 1][3] + (left + i % 8 == right + 2);
        for (int *at = left + i % 8; at != left + 8; at++) total += *at;
        out[i] = total;
    }";
    host.launch(host.kernel(source, &[out]), ITEMS, None).unwrap();
    let expected = |i: i32| [1, 100][i as usize % 2] + 8 - i % 8;
    assert_eq!(host.read(out), Vec::from_iter((0..ITEMS as i32).map(expected)));
}

#[test]
fn work_items_may_own_the_components_of_one_vector() {
    let host = Host::new();
    for (ty, store) in [
        ("int4", "out[i / 4][i % 4] = i"),
        ("int4", "out[i / 4][i % 4] += i + 1"),
        ("int2", "if (i % 2) out[i / 2].y = i; else out[i / 2].x = i"),
        (
            "int4",
            "if (i % 4 == 0) out[i / 4].zx = (int2)(i + 2, i); if (i % 4 == 1) out[i / 4].odd = (int2)(i, i + 2)",
        ),
        ("int3", "if (i % 4 < 3) out[i / 4][i % 4] = i; else ((global int *)out)[i] = i"),
    ] {
        let out = host.buffer(&[-1; ITEMS]);
        let source =
            format!("kernel void k(global {ty} *out) {{ int i = get_global_id(0); {store}; }}");
        host.launch(host.kernel(&source, &[out]), ITEMS, Some(64)).unwrap();
        assert_eq!(host.read(out), Vec::from_iter(0..ITEMS as i32), "{store}");
    }
}
