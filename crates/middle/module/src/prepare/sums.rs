//! Regroups the sums that a work-item takes along its own row, where the source allows that.
//!
//! ```text
//! for (i = 0; i < n; i++)             for (i = 0; i + 16 <= n; i += 16)  sums += row[i .. i + 16]
//!     sum += row[i];            =>    sum = reduce(sums)
//!                                     for (; i < n; i++)  sum += row[i]
//! ```
//!
//! One work-item can then fill a vector. This is decided before any launch is known, and for the
//! same 64 bytes on every processor, so all variants give the same bits.

use lockstep_ir::Query;
use lockstep_llvm::{Block, Layout, Module, Opcode, Value, ValueKind};
use rustc_hash::FxHashSet;

use super::entry;
use crate::Error;
use crate::vocabulary::{Builtin, called_intrinsic};

const VECTOR_BYTES: u64 = 64;
/// A loop that is known to end below this gains too little.
const MIN_LIMIT: u64 = 64;
/// LLVM is slow to vectorize longer loops, whose sum is not what they wait for.
const MAX_SIZE: usize = 80;

/// Leaves each simple loop one block.
const SIMPLIFY: &str =
    "function(lower-expect,simplifycfg,early-cse,loop-mssa(loop-rotate,licm),simplifycfg)";
const VECTORIZE: &str = "function(loop-vectorize<vectorize-forced-only;interleave-forced-only>)";

/// Says whether there were any.
pub fn regroup(module: &mut Module<'_>) -> Result<bool, Error> {
    if !entry(module).instructions().any(is_free_sum) {
        return Ok(false);
    }
    module.run_passes(SIMPLIFY, None)?;
    if mark_loops(module) {
        module.run_passes(VECTORIZE, None)?;
    }
    Ok(entry(module)
        .instructions()
        .any(|inst| called_intrinsic(inst).starts_with("vector.reduce.")))
}

/// Whether it carries a scalar float, to which an addition that may be regrouped gives its next value.
fn is_free_sum(phi: Value<'_>) -> bool {
    let adds = |next: Value<'_>| {
        let is_sum =
            next.is(Opcode::FAdd) || next.is(Opcode::FSub) || called_intrinsic(next) == "fmuladd";
        is_sum && next.fast_math().reassociate && next.operands().any(|operand| operand == phi)
    };
    phi.is(Opcode::Phi) && phi.ty() == phi.ty().scalar() && phi.operands().any(adds)
}

/// Asks LLVM to vectorize the loops that suit, and says whether there are any.
fn mark_loops<'c>(module: &'c Module<'c>) -> bool {
    let context = module.context();
    let mut has_marked = false;
    for block in entry(module).blocks().filter(|&block| block.successors().any(|to| to == block)) {
        let Some(sum) = block.instructions().find(|&inst| is_free_sum(inst)) else { continue };
        if (Walk { block, layout: module.layout() }).goes_along_own_row() {
            let width = VECTOR_BYTES / module.layout().size(sum.ty());
            let hint = |name: &str, value| context.node(&[context.string(name), value]);
            let hints = [
                hint("llvm.loop.vectorize.enable", context.int(1).constant(1)),
                hint("llvm.loop.vectorize.width", context.int(32).constant(width as i64)),
            ];
            let kind = context.metadata_kind("llvm.loop");
            block.terminator().set_metadata(kind, Some(context.unique_node(&hints)));
            has_marked = true;
        }
    }
    has_marked
}

/// A loop of one block.
struct Walk<'c> {
    block: Block<'c>,
    layout: Layout<'c>,
}

impl<'c> Walk<'c> {
    /// Whether it only reads, each load goes from one element to the next, and one of them starts
    /// at a place that the neighbouring work-items do not share.
    fn goes_along_own_row(&self) -> bool {
        let mut has_own_row = false;
        for inst in self.block.instructions() {
            match inst.opcode() {
                Some(Opcode::Load) => {
                    let step = self.step(inst.operand(0), &mut { MAX_SIZE });
                    if step != Some(self.layout.size(inst.ty()) as i64) && step != Some(0) {
                        return false;
                    }
                    has_own_row |= step != Some(0) && self.starts_apart(inst.operand(0));
                }
                Some(Opcode::Store | Opcode::AtomicUpdate | Opcode::CompareExchange) => {
                    return false;
                }
                Some(Opcode::Call) if called_intrinsic(inst).is_empty() => return false,
                _ => {}
            }
        }
        has_own_row && self.block.instructions().count() <= MAX_SIZE && !self.is_short()
    }

    fn is_short(&self) -> bool {
        let is_low = |operand: Value<'c>| {
            operand.as_unsigned().is_some_and(|it| (1..MIN_LIMIT).contains(&it))
        };
        let test = self.block.terminator().operand(0);
        test.is(Opcode::ICmp) && test.operands().any(is_low)
    }

    /// What an integer or a pointer gains in each turn, if that is plainly a constant.
    fn step(&self, value: Value<'c>, fuel: &mut usize) -> Option<i64> {
        if value.kind() != ValueKind::Instruction || value.block() != self.block {
            return Some(0);
        }
        *fuel = fuel.checked_sub(1)?;
        let mut of = |index: u32| self.step(value.operand(index), fuel);
        match value.opcode()? {
            Opcode::Phi => self.increment(value),
            Opcode::Add => of(0)?.checked_add(of(1)?),
            Opcode::Sub => of(0)?.checked_sub(of(1)?),
            Opcode::SExt | Opcode::ZExt | Opcode::Trunc | Opcode::SpaceCast => of(0),
            Opcode::ElementPtr => {
                let last = value.operand_count() - 1;
                (1..last).all(|index| of(index) == Some(0)).then_some(())?;
                of(0)?.checked_add(of(last)?.checked_mul(self.element_size(value))?)
            }
            _ => None,
        }
    }

    fn increment(&self, phi: Value<'c>) -> Option<i64> {
        let (next, _) = phi.incoming().find(|&(_, from)| from == self.block)?;
        let unit = match next.opcode()? {
            Opcode::Add => 1,
            Opcode::ElementPtr if next.operand_count() == 2 => self.element_size(next),
            _ => return None,
        };
        let count = next.operand(1).as_unsigned().filter(|_| next.operand(0) == phi)?;
        (count as i64).checked_mul(unit)
    }

    /// The size of what the last index of an address counts.
    fn element_size(&self, address: Value<'c>) -> i64 {
        let mut ty = address.indexed_type();
        for index in address.operands().skip(2) {
            ty = ty.member(index.as_unsigned().unwrap_or(0));
        }
        self.layout.size(ty) as i64
    }

    /// Whether an address depends on the work-item's place along the first dimension, and not by a
    /// plain addition, which would leave neighbours next to each other.
    fn starts_apart(&self, address: Value<'c>) -> bool {
        let (mut pending, mut seen) = (vec![(address, false)], FxHashSet::default());
        while let Some((value, is_scaled)) = pending.pop() {
            if value.kind() != ValueKind::Instruction || !seen.insert((value, is_scaled)) {
                continue;
            }
            if let Some(Builtin::Query(query)) = value.callee().and_then(Builtin::of) {
                match query {
                    Query::GlobalId(0) | Query::LocalId(0) if is_scaled => return true,
                    _ => continue,
                }
            }
            let scales = matches!(value.opcode(), Some(Opcode::Mul | Opcode::Shl | Opcode::Load))
                || value.is(Opcode::ElementPtr) && value != address;
            pending.extend(value.operands().map(|operand| (operand, is_scaled || scales)));
        }
        false
    }
}
