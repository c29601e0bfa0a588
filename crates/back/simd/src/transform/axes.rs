//! The stage `exchange`: swaps the first dimension of a launch with another, so that lanes run along
//! that one.
//!
//! ```text
//! i = global_id 0 * width + global_id 1     =>    i = global_id 1 * width + global_id 0
//! ```

use lockstep_ir::{AtomicOp, Dim, Function, Op, Query};
use lockstep_passes::instructions;

/// Whether nothing ties the kernel to the order of its work-items, and it tells `axis` from the rest.
pub fn may_exchange(function: &Function, axis: Dim) -> bool {
    let ops = || instructions(function).map(|value| &function[value].op);
    let is_ordered = |op: &Op| match op {
        Op::Load(access) => access.volatile,
        Op::Atomic(op, ..) => !matches!(op, AtomicOp::Update(_)),
        Op::Query(query) => matches!(query, Query::SubGroupId | Query::SubGroupLocalId),
        _ => matches!(
            op,
            Op::Barrier(..) | Op::Pause(..) | Op::Collective(..) | Op::Host(_) | Op::Check(_)
        ),
    };
    let ids = [Query::GlobalId(axis), Query::LocalId(axis)].map(Op::Query);
    !ops().any(is_ordered) && ops().any(|op| ids.contains(op))
}

/// The kernel for a launch in which `axis` and dimension 0 have changed places.
pub fn exchanged(function: &Function, axis: Dim) -> Function {
    use Query::*;
    let mut function = function.clone();
    for inst in function.values.values_mut() {
        if let Op::Query(
            GlobalId(dim)
            | LocalId(dim)
            | GroupId(dim)
            | GlobalSize(dim)
            | LocalSize(dim)
            | EnqueuedLocalSize(dim)
            | NumGroups(dim)
            | GlobalOffset(dim),
        ) = &mut inst.op
            && (*dim == 0 || *dim == axis)
        {
            *dim = axis - *dim;
        }
    }
    function
}
