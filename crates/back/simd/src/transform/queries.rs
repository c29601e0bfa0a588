//! The stage `queries`: expresses work-item queries by the few that the loops over a group provide.
//! For groups of 3 by 5, which run as one row:
//!
//! ```text
//! y = local_id 1                =>    y = urem (udiv (local_id 0), 3), 5
//! ```
//!
//! Afterwards `SubGroupLocalId` is the lane, `SubGroupId` and group broadcasts are gone, and in a
//! linear layout the only id left is `LocalId(0)`, which counts through the whole group.

use lockstep_ir::{
    BinaryOp, Builder, Collective, Dim, Function, Op, Predicate, Query, Scope, Type, Value,
};
use lockstep_passes::bits::{from_int, to_int};
use lockstep_passes::rewrite;

use crate::layout::Layout;

/// Rewrites the queries for a layout.
pub fn lower_queries(function: &mut Function, layout: &Layout) {
    rewrite(function, |b, value| {
        let inst = b.function[value].clone();
        Some(match inst.op {
            Op::Query(Query::LocalSize(dim)) => local_size(b, layout, dim),
            Op::Query(Query::LocalId(dim)) if layout.linear => local_id(b, layout, dim),
            Op::Query(Query::GlobalId(dim)) if layout.linear => {
                let local = local_id(b, layout, dim);
                global_id(b, dim, local)
            }
            Op::Query(Query::SubGroupId) => {
                let linear = linear_id(b, layout);
                b.binary_int(BinaryOp::LShr, linear, layout.lanes.ilog2())
            }
            // A broadcast is the union of one work-item's bits with the others' zeros.
            Op::Collective(Scope::Group, Collective::Shuffle, site) => {
                let linear = linear_id(b, layout);
                let linear = b.resize(linear, Type::I32);
                let chosen = b.compare(Predicate::Eq, linear, inst.args[1]);
                let bits = to_int(b, inst.args[0]);
                let zero = b.int(b.ty(bits), 0);
                let bits = b.select(chosen, bits, zero);
                let union = Op::Collective(Scope::Group, Collective::Reduce(BinaryOp::Or), site);
                let bits = b.emit(union, b.ty(bits), &[bits]);
                from_int(b, bits, inst.ty)
            }
            _ => return None,
        })
    });
}

/// The global id of the group's work-item that has this local one.
pub fn global_id(b: &mut Builder, dim: Dim, local_id: Value) -> Value {
    let queries = [Query::GroupId, Query::EnqueuedLocalSize, Query::GlobalOffset];
    let [group, size, offset] = queries.map(|which| b.query(which(dim)));
    let first = b.binary(BinaryOp::Mul, group, size);
    let first = b.binary(BinaryOp::Add, first, offset);
    b.binary(BinaryOp::Add, first, local_id)
}

fn local_size(b: &mut Builder, layout: &Layout, dim: Dim) -> Value {
    match layout.facts.local_size {
        Some(size) => b.int(Type::I64, size[dim as usize]),
        None => b.query(Query::LocalSize(dim)),
    }
}

fn linear_id(b: &mut Builder, layout: &Layout) -> Value {
    let known_flat = layout.facts.local_size.is_some_and(|size| size[1..] == [1, 1]);
    if layout.linear || known_flat {
        return b.query(Query::LocalId(0));
    }
    let mut linear = b.query(Query::LocalId(2));
    for dim in [1, 0] {
        let (size, id) = (local_size(b, layout, dim), b.query(Query::LocalId(dim)));
        linear = b.binary(BinaryOp::Mul, linear, size);
        linear = b.binary(BinaryOp::Add, linear, id);
    }
    linear
}

fn local_id(b: &mut Builder, layout: &Layout, dim: Dim) -> Value {
    let narrow_size = |b: &mut Builder, dim: Dim| match layout.facts.local_size {
        Some(size) => b.int(Type::I32, size[dim as usize]),
        None => {
            let size = b.query(Query::LocalSize(dim));
            b.resize(size, Type::I32)
        }
    };
    let linear = b.query(Query::LocalId(0));
    let mut id = b.resize(linear, Type::I32);
    for lower in 0..dim {
        let size = narrow_size(b, lower);
        id = b.binary(BinaryOp::UDiv, id, size);
    }
    if dim < 2 {
        let size = narrow_size(b, dim);
        id = b.binary(BinaryOp::URem, id, size);
    }
    b.resize(id, Type::I64)
}
