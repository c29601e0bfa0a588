//! Finds the regions in which only the first work-items of a row do anything.
//!
//! After `if (lid < n)` or `if (lid == 0)` has turned one vector away, it turns away all later
//! ones, so the loop along the row can stop there.

use lockstep_ir::{BinaryOp, CastOp, Function, Op, Predicate, Query, Terminator, Value, Variable};

use super::Region;
use crate::analysis::shape::Spread;
use crate::analysis::shapes::Shapes;

/// A comparison that every work-item of the region must pass to have an effect, and that none
/// passes after one in its row has failed. `shapes` are those among the whole group.
pub fn prefix_test(
    region: &Region,
    shapes: &Shapes,
    is_kept_once: impl Fn(Variable) -> bool,
) -> Option<Value> {
    let Region { function, indices, .. } = region;
    let entry = &function[Function::ENTRY];
    let Terminator::Branch(condition, [_, otherwise]) = &entry.terminator else { return None };
    // The first vector of a row always runs, and does these on behalf of all.
    let is_idle = |&value: &Value| match function[value].op {
        Op::Set(slot) => is_kept_once(slot),
        Op::Barrier(..) => true,
        ref op => !op.has_effect(),
    };
    let (mut pending, mut seen) = (vec![otherwise.target], vec![]);
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            if !function[block].insts.iter().all(is_idle) {
                return None;
            }
            seen.push(block);
            pending.extend(function.successors(block));
        }
    }
    if !entry.insts.iter().all(is_idle) {
        return None;
    }

    let mut terms = vec![*condition];
    while let Some(term) = terms.pop() {
        let args = &function[term].args;
        let is_limit = |limit: Value| {
            shapes.of(limit).is_uniform_over(Spread::ALL) && !indices.dependence(limit).on_running
        };
        match function[term].op {
            Op::Binary(BinaryOp::And) => terms.extend(args),
            Op::Select if function.as_constant(args[2]) == Some(0) => terms.extend(&args[..2]),
            Op::Compare(predicate) => {
                use Predicate::{Eq, SGe, SGt, SLe, SLt, UGe, UGt, ULe, ULt};
                let is_prefix = match predicate {
                    Eq => is_id(function, args[0]) && function.as_constant(args[1]) == Some(0),
                    ULt | ULe | SLt | SLe => is_id(function, args[0]) && is_limit(args[1]),
                    UGt | UGe | SGt | SGe => is_id(function, args[1]) && is_limit(args[0]),
                    _ => false,
                };
                if is_prefix {
                    return Some(term);
                }
            }
            _ => {}
        }
    }
    None
}

/// Whether it is the id along the row, at a width that holds any such id.
fn is_id(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => {
            inst.ty.bits() >= 32 && is_id(function, inst.args[0])
        }
        ref op => *op == Op::Query(Query::LocalId(0)),
    }
}
