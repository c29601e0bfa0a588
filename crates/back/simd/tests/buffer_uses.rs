//! Which buffers may be streamed to, or copied for each thread.

use lockstep_ir::{BinaryOp, Kernel, Type};
use lockstep_simd::{BufferUse, buffer_uses};

/// The use of the buffer `v0` in a kernel that goes on with these instructions. The pointer `v1`
/// is separate from it, and nothing is known of `v2`.
fn first_use(instructions: &[&str]) -> Option<BufferUse> {
    let text = format!(
        "kernel \"k\" sub_group_size 16
        block0:
            v0: ptr = argument 0
            v1: ptr = argument 8
            v2: ptr = argument 16
            {}
            return",
        instructions.join("\n")
    );
    let kernel: Kernel = text.parse().unwrap();
    let mut uses = buffer_uses(&kernel, &[0, 8]).into_iter();
    uses.find(|&(offset, _)| offset == 0).map(|(_, found)| found)
}

#[test]
fn nothing_streams_past_a_release() {
    let store = "store.global.4 v0, i64 0, i32 1";
    assert_eq!(first_use(&[store]), Some(BufferUse::Written));
    for release in [
        "atomic.store.global.release v1, i32 1",
        "v3: i32 = atomic.add.global.relaxed v1, i32 1",
        "v3: i32 = atomic.exchange.generic.sequential v2, i32 1",
        "store.global.4.volatile v1, i64 0, i32 1",
        "fence.device.release",
    ] {
        assert_eq!(first_use(&[store, release]), None, "{release}");
    }
}

#[test]
fn counters_are_copied_only_if_the_kernel_cannot_tell() {
    let count = "v3: i32 = atomic.add.global.relaxed v0, i32 1";
    let elsewhere = "store.global.4 v1, i64 0, i32 1";
    assert_eq!(first_use(&[count, elsewhere]), Some(BufferUse::Combined(BinaryOp::Add, Type::I32)));
    for telling in [
        "v4: i32 = load.global.4 v2, i64 0\n store.global.4 v1, i64 0, v4",
        "v4: i1 = eq v0, v2\n store.global.1 v1, i64 0, v4",
        "store.global.8 v1, i64 0, v0",
    ] {
        assert_eq!(first_use(&[count, telling]), None, "{telling}");
    }
}
