//! Which numbers of lanes a kernel starts with, and which a trial may give it.

use lockstep_ir::{Facts, Kernel};
use lockstep_simd::{
    CostTable, GroupFunction, Machine, Options, Reach, Strategy, Trace, vectorize,
};

const AVX2: Machine = Machine {
    vector_bytes: 32,
    registers: 16,
    masks_are_cheap: false,
    wide_integers: false,
    permuted_lanes: 8,
    gathers: true,
    scatters: false,
    costs: CostTable::FAST_GATHERS,
};

/// `v0` is a buffer, `v1` the local id, `v2` its offset, and `v3` a local array.
fn compile(body: &str, options: Options) -> GroupFunction {
    let text = format!(
        "kernel \"k\" sub_group_size 16
        object0 = local \"shared\" size 512 align 4
        block0:
            v0: ptr = argument 0
            v1: i64 = local_id 0
            v2: i64 = mul v1, i64 4
            v3: ptr = address object0
            v4: ptr = ptr_add v3, i64 4
            v5: i32 = load.global.4 v0, v2
            {body}
            return"
    );
    let kernel: Kernel = text.parse().unwrap();
    let facts = Facts { local_size: Some([64, 1, 1]), ..Facts::default() };
    vectorize(&kernel, &facts, &options, &mut Trace { verifies: true, ..Trace::default() }).unwrap()
}

fn lanes_when_asked_for_four(body: &str) -> u64 {
    let strategy = Strategy { lanes: Some(4), ..Strategy::default() };
    compile(body, Options { strategy, ..Options::new(AVX2) }).frame.lanes
}

const UNEVEN_LOOP: &str = "jump block1(v5)
    block1(v6: i32):
        v7: i32 = lshr v6, i32 1
        v8: i1 = ugt v7, i32 9
        branch v8, block1(v7), block2
    block2:
        store.global.4 v0, v2, v7";

#[test]
fn barriers_that_part_all_stores_from_all_loads_force_no_width() {
    let body = "store.local.4 v3, v2, v5
        group.barrier #0
        v6: i32 = load.local.4 v4, v2
        store.global.4 v0, v2, v6";
    assert_eq!(lanes_when_asked_for_four(body), 4);
}

#[test]
fn a_read_of_a_neighbours_fresh_store_keeps_the_lockstep() {
    let body = "group.barrier #0
        store.local.4 v3, v2, v5
        v6: i32 = load.local.4 v4, v2
        store.global.4 v0, v2, v6";
    assert_eq!(lanes_when_asked_for_four(body), 16);
}

#[test]
fn so_does_a_store_to_what_a_neighbour_has_just_read() {
    let body = "group.barrier #0
        v6: i32 = load.local.4 v3, v2
        store.local.4 v4, v2, v6";
    assert_eq!(lanes_when_asked_for_four(body), 16);
}

#[test]
fn an_uneven_loop_has_a_rival_that_refills() {
    let refills = |body: &str| {
        compile(body, Options::new(AVX2)).rivals.iter().any(|rival| rival.strategy.refills)
    };
    assert!(refills(UNEVEN_LOOP));
    assert!(!refills("store.global.4 v0, v2, i32 0"));
}

#[test]
fn a_threads_only_work_item_runs_alone() {
    let group = compile(UNEVEN_LOOP, Options { share: Reach::One, ..Options::new(AVX2) });
    assert_eq!((group.frame.lanes, group.has_own_loops), (1, true));
}
