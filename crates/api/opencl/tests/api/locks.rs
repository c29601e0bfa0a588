//! A loop that waits for another work-item of its group lets that one run.

use opencl_sys as cl;

use crate::host::{Host, alone, eventually, status};

const ITEMS: usize = 512;

/// Ways to add 1 to `words[0]` under a lock.
const LOCKS: [&str; 5] = [
    "while (atomic_cmpxchg(lock, 0, 1)) {} words[0] += 1; atomic_xchg(lock, 0);",
    "do { while (*(volatile global int *)lock) {} } while (atomic_xchg(lock, 1));
     words[0] += 1; atomic_dec(lock);",
    "int mine = atomic_inc(lock); while (atomic_or(lock + 1, 0) != mine) {}
     words[0] += 1; atomic_inc(lock + 1);",
    "for (bool done = false; !done;)
         if (!(atomic_or(lock, 4) & 4)) { words[0] += 1; atomic_and(lock, 3); done = true; }",
    "int open = 0;
     while (!atomic_compare_exchange_weak((global atomic_int *)lock, &open, 1)) open = 0;
     words[0] += 1; atomic_store((global atomic_int *)lock, 0);",
];

/// Runs statements that see `words`, `lock`, `shared`, `me` and `size`, and gives `words`.
fn run(host: &Host, body: &str, group: usize) -> Vec<i32> {
    let source = format!(
        "kernel void k(global int *words, global int *lock) {{
            local int shared[256];
            int me = get_local_id(0), size = get_local_size(0);
            {body}
        }}"
    );
    let [words, lock] = [(); 2].map(|()| host.buffer(&[0; ITEMS]));
    let event = host.launch(host.kernel(&source, &[words, lock]), ITEMS, Some(group)).unwrap();
    eventually(|| status(event) == cl::CL_COMPLETE);
    host.read(words)
}

#[test]
fn every_work_item_gets_the_lock() {
    let host = Host::new();
    for (lock, group) in LOCKS.iter().flat_map(|lock| [(lock, 1), (lock, 64)]) {
        assert_eq!(run(&host, lock, group)[0], ITEMS as i32, "{lock}");
    }
}

#[test]
fn a_lock_may_stand_between_barriers_and_collectives() {
    let host = Host::new();
    for lock in LOCKS {
        let body = format!(
            "for (int round = 1; round < 4; round++) {{
                shared[me] = me * round;
                barrier(CLK_LOCAL_MEM_FENCE);
                int other = shared[size - 1 - me];
                if (me % 3 != round) {{ {lock} }}
                int wrong = sub_group_reduce_add(1) != get_sub_group_size();
                wrong |= work_group_scan_exclusive_add(1) != me || other != (size - 1 - me) * round;
                atomic_add(words + 1, wrong);
            }}"
        );
        let turns = (1..4).map(|round| (0..64).filter(|me| me % 3 != round).count() as i32);
        assert_eq!(run(&host, &body, 64)[..2], [turns.sum::<i32>() * 8, 0], "{lock}");
    }
}

fn flags_pass_backwards() {
    let host = Host::new();
    let body = "shared[me] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = 0;
        if (me + 1 < size) while (!(count = atomic_add(shared + me + 1, 0))) {}
        atomic_xchg(shared + me, count + 1);
        words[get_global_id(0)] = sub_group_reduce_max(count);";
    let expected = (0..ITEMS as i32).map(|id| 127 - id % 128 / 32 * 32);
    assert_eq!(run(&host, body, 128), Vec::from_iter(expected));
}

#[test]
fn a_work_item_may_wait_for_a_later_one() {
    flags_pass_backwards();
}

#[test]
fn the_checker_follows_work_items_that_wait() {
    let (_, findings) = alone(&[("LOCKSTEP_CHECK", "1")], || {
        flags_pass_backwards();
        assert_eq!(run(&Host::new(), LOCKS[0], 64)[0], ITEMS as i32);
    });
    assert_eq!(findings, "");
}

#[test]
fn a_sub_group_may_wait_as_one() {
    let body = "int turn = get_num_sub_groups() - 1 - get_sub_group_id(), seen;
        volatile global int *next = lock + get_group_id(0);
        do {
            seen = get_sub_group_local_id() == 3 ? *next : 0;
        } while (sub_group_broadcast(seen, 3) != turn);
        words[get_global_id(0)] = sub_group_reduce_add(seen) == turn;
        if (get_sub_group_local_id() == 0) *next = turn + 1;";
    assert_eq!(run(&Host::new(), body, 256), [1; ITEMS]);
}

#[test]
fn a_lock_of_opencl_1_atomics_guards_plain_memory() {
    let body = "if (me == 0) for (int turn = 0; turn < 20 * size * size; turn++) {
        while (atomic_xchg(lock, 1)) {}
        words[0] += 1;
        atomic_xchg(lock, 0);
    }";
    assert_eq!(run(&Host::new(), body, 32)[0], 20 * 32 * ITEMS as i32);
}
