//! Tells LLVM which loops to unroll, so that a private array can live in registers, and which not.
//!
//! If every index into a small array is arithmetic on loop counters, the loops of those counters
//! get the hint of `#pragma unroll`. LLVM follows it where the trip count is constant and the
//! result is not too large.

use lockstep_llvm::{Block, Module, Opcode, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::reverse_postorder;
use crate::pointee::{Pointees, accessed_pointer};
use crate::prepare::polling::{has_polling_loop, may_wait};

/// A larger array would be spilled anyway.
const MAX_ARRAY_BYTES: u64 = 1024;
/// No turn of a loop counts as fewer instructions, which limits the number of copies.
const LEAST_TURN: u32 = 32;

/// The name of a loop's property, and its number if it has one.
struct Hint(&'static str, Option<u32>);

pub fn request_for_private_arrays<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let pointees = Pointees::new(kernel);
    let is_small_array = |root: &Value<'c>| {
        root.is(Opcode::Alloca) && module.layout().size(root.allocated_type()) <= MAX_ARRAY_BYTES
    };
    let mut addresses = FxHashMap::<_, Vec<_>>::default();
    for pointer in kernel.instructions().filter_map(accessed_pointer) {
        if let Some(array) = pointees.of(pointer).root.filter(is_small_array) {
            addresses.entry(array).or_default().push(pointer);
        }
    }
    let headers: FxHashSet<_> =
        addresses.into_values().filter_map(deciding_blocks).flatten().collect();

    hint_loops(module, kernel, |blocks| {
        headers.contains(&blocks[0]).then_some(Hint("llvm.loop.unroll.enable", None))
    });
}

/// A GPU's thread overlaps the loads of several turns only if they are in one body.
pub fn request_for_gpu<'c>(module: &'c Module<'c>, kernel: Value<'c>, loop_size: u32) {
    let count = |blocks: &[Block<'c>]| {
        let closes_inner = |(index, block): (usize, &Block<'c>)| {
            block.successors().any(|next| blocks[1..=index].contains(&next))
        };
        // The search for an inner loop takes long in a large one.
        let size =
            blocks.iter().flat_map(|block| block.instructions()).take(loop_size as usize).count();
        let count = (loop_size / size.max(1) as u32).min(loop_size / LEAST_TURN);
        let is_meant = count > 1 && !blocks.iter().enumerate().skip(1).any(closes_inner);
        is_meant.then(|| Hint("llvm.loop.unroll.count", Some(1 << count.ilog2())))
    };
    hint_loops(module, kernel, count);
}

/// Each copy of a loop that waits becomes a region, which holds the copies after it too. So their
/// code would grow with the square of their number.
pub fn forbid_around_waits<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    if may_wait(kernel) {
        hint_loops(module, kernel, |blocks| {
            has_polling_loop(&blocks[1..]).then_some(Hint("llvm.loop.unroll.disable", None))
        });
    }
}

/// Gives each loop the hint that `choose` has for the blocks from a header to a latch.
fn hint_loops<'c>(
    module: &'c Module<'c>,
    kernel: Value<'c>,
    choose: impl Fn(&[Block<'c>]) -> Option<Hint>,
) {
    let (order, kind) = (reverse_postorder(kernel), module.context().metadata_kind("llvm.loop"));
    let (mut positions, mut hints) = (FxHashMap::default(), FxHashMap::default());
    for (end, &block) in order.iter().enumerate() {
        positions.insert(block, end);
        // An edge to a block already seen closes a loop.
        let mut starts = block.successors().filter_map(|to| positions.get(&to).copied());
        if let Some((start, hint)) =
            starts.find_map(|start| Some((start, choose(&order[start..=end])?)))
        {
            let latch = block.terminator();
            let new = || with_hint(module, latch.metadata(kind), hint);
            latch.set_metadata(kind, Some(*hints.entry(start).or_insert_with(new)));
        }
    }
}

/// The blocks of the phis that some addresses depend on, unless they depend on data too.
fn deciding_blocks(mut pending: Vec<Value<'_>>) -> Option<Vec<Block<'_>>> {
    let mut blocks = Vec::new();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        match (value.kind(), value.opcode()) {
            _ if !seen.insert(value) => {}
            (ValueKind::Parameter, _)
            | (_, Some(Opcode::AtomicUpdate | Opcode::CompareExchange)) => return None,
            (ValueKind::Function, _) if !value.is_intrinsic() => return None,
            // A constant table, such as a permutation, is read while compiling.
            (ValueKind::Variable, _) if !value.is_read_only() => return None,
            (_, Some(Opcode::Load)) if !reads_table(value) => return None,
            (ValueKind::Instruction, opcode) => {
                blocks.extend((opcode == Some(Opcode::Phi)).then(|| value.block()));
                pending.extend(value.operands());
            }
            _ => {}
        }
    }
    Some(blocks)
}

fn reads_table(load: Value<'_>) -> bool {
    let mut pointer = load.operand(0);
    while pointer.is(Opcode::ElementPtr) || pointer.is(Opcode::SpaceCast) {
        pointer = pointer.operand(0);
    }
    pointer.kind() == ValueKind::Variable && pointer.is_read_only()
}

/// A loop's properties with the hint added, unless the source has its own wish.
fn with_hint<'c>(
    module: &'c Module<'c>,
    properties: Option<Value<'c>>,
    Hint(hint, number): Hint,
) -> Value<'c> {
    let context = module.context();
    let mut items: Vec<_> = properties.into_iter().flat_map(Value::items).skip(1).collect();
    let name = |item: &Value<'c>| item.items().first().and_then(|name| name.as_string());
    if !items.iter().filter_map(name).any(|name| name.starts_with("llvm.loop.unroll.")) {
        let number = number.map(|it| context.int(32).constant(it.into()));
        items.push(context.node(&Vec::from_iter([context.string(hint)].into_iter().chain(number))));
    }
    context.unique_node(&items)
}
