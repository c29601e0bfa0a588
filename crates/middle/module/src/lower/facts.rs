//! Tells LLVM what holds for a launch.

use std::ops::Range;

use lockstep_ir::{Facts, Query};
use lockstep_llvm::{Module, Opcode, Slot, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::fixed::is_fixed;
use crate::pointee::Pointees;
use crate::prepare::aliasing::{MAX_SCOPES, keep_apart};
use crate::vocabulary::Builtin;
use crate::{Signature, fact_sources};

/// No device has groups this large.
const GROUP_BOUND: u64 = 1 << 16;

pub fn fold<'c>(module: &'c Module<'c>, kernel: Value<'c>, facts: &Facts, signature: &Signature) {
    fold_queries(module, facts, signature.sub_group_size);
    // The unit and the library treat denormals alike only while they are kept.
    let may_use_unit = !signature.is_explicit && !signature.flushes_denormals;
    choose_exponent_unit(module, facts.exponent_unit && may_use_unit);
    let separate = &facts.separate_buffers[..facts.separate_buffers.len().min(MAX_SCOPES)];
    let mut pointers = FxHashMap::default();
    for (offset, value) in fact_sources::values(module, kernel, signature) {
        if facts.aligned_buffers.contains(&offset) {
            align(module, kernel, value);
        }
        match value.ty().kind() {
            TypeKind::Int(bits) => {
                let mut known = facts.integers.iter();
                if let Some(known) = known.find(|it| (it.offset, it.size * 8) == (offset, bits)) {
                    value.replace_uses(value.ty().constant(known.bits as i64));
                }
            }
            TypeKind::Pointer(_) if separate.contains(&offset) => {
                pointers.extend([(value, offset)])
            }
            _ => {}
        }
    }
    let pointees = Pointees::new(kernel);
    keep_apart(module, kernel, separate, |at| pointers.get(&pointees.of(at).root?).copied());
}

/// A pointer is a parameter, or is loaded from one.
fn align<'c>(module: &'c Module<'c>, kernel: Value<'c>, pointer: Value<'c>) {
    let context = module.context();
    if !matches!(pointer.ty().kind(), TypeKind::Pointer(_)) {
        return;
    }
    if let Some(index) = kernel.params().position(|param| param == pointer) {
        kernel.add_attribute(Slot::Param(index as u32), context.attribute("align", Facts::ALIGN));
    } else if pointer.is(Opcode::Load) {
        let bytes = context.node(&[context.int(64).constant(Facts::ALIGN as i64)]);
        pointer.set_metadata(context.metadata_kind("align"), Some(bytes));
    }
}

/// LLVM can neither fold nor hoist the unit's instructions, so what is fixed for a launch does
/// without them.
fn choose_exponent_unit(module: &Module<'_>, is_present: bool) {
    for function in module.functions().filter(|&f| Builtin::of(f) == Some(Builtin::ExponentUnit)) {
        for call in function.users().into_iter().filter(|user| user.callee() == Some(function)) {
            let is_used = is_present && !is_fixed(call.operand(0));
            call.replace_uses(call.ty().constant(is_used.into()));
            call.erase();
        }
    }
}

/// Gives each query its range, and replaces one that has a single answer.
fn fold_queries(module: &Module<'_>, facts: &Facts, sub_group_size: u32) {
    for function in module.functions() {
        let Some(Builtin::Query(query)) = Builtin::of(function) else { continue };
        match range(query, facts, sub_group_size.into()).filter(|range| !range.is_empty()) {
            Some(range) if range.end - range.start == 1 => {
                for call in
                    function.users().into_iter().filter(|user| user.callee() == Some(function))
                {
                    call.replace_uses(call.ty().constant(range.start as i64));
                    call.erase();
                }
            }
            Some(range) => {
                function.add_attribute(Slot::Result, module.context().range_attribute(range))
            }
            None => {}
        }
    }
}

fn range(query: Query, facts: &Facts, sub_group_size: u64) -> Option<Range<u64>> {
    let size = |dim: u8| facts.local_size.map(|size| u64::from(size[usize::from(dim)]).max(1));
    let items = (0..3).map(size).product::<Option<u64>>().unwrap_or(GROUP_BOUND);
    let groups = |dim| Facts::SMALL.div_ceil(size(dim).unwrap_or(1));
    let if_small = |range| facts.small_grid.then_some(range);
    let global = |dim: u8| facts.global_size.map(|size| size[usize::from(dim)]);
    let known_groups = |dim| Some(global(dim)? / size(dim)?);
    let exact = match query {
        Query::GlobalId(dim) if facts.zero_offset => global(dim).map(|end| 0..end),
        Query::GlobalSize(dim) => global(dim).map(|size| size..size + 1),
        Query::GroupId(dim) => known_groups(dim).map(|count| 0..count),
        Query::NumGroups(dim) => known_groups(dim).map(|count| count..count + 1),
        _ => None,
    };
    match query {
        _ if exact.is_some() => exact,
        Query::GlobalOffset(_) if facts.zero_offset => Some(0..1),
        Query::GlobalId(_) | Query::GlobalOffset(_) => if_small(0..Facts::SMALL),
        Query::GlobalSize(_) => if_small(1..Facts::SMALL),
        Query::GroupId(dim) => if_small(0..groups(dim)),
        Query::NumGroups(dim) => if_small(1..groups(dim) + 1),
        Query::LocalId(dim) => Some(0..size(dim).unwrap_or(GROUP_BOUND)),
        Query::LocalSize(dim) | Query::EnqueuedLocalSize(dim) => {
            Some(size(dim).map_or(1..GROUP_BOUND, |size| size..size + 1))
        }
        Query::WorkDim => Some(1..4),
        Query::SubGroupId => Some(0..items.div_ceil(sub_group_size)),
        Query::SubGroupLocalId => Some(0..items.min(sub_group_size)),
    }
}
