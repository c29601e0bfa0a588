//! Finds the offsets that may lead from one allocation into another.
//!
//! C keeps a pointer within its allocation, and an index made of ids and 32-bit numbers is taken to
//! do so. But batched code passes one pointer, and the 64-bit distances from it to other allocations.
//! Such a distance is either in the argument block, where a launch can look at it, or it is not.

use lockstep_ir::Space;
use lockstep_llvm::{Opcode, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::block::ArgumentBlock;
use crate::constant::Displacement;
use crate::flow::reverse_postorder;
use crate::pointee::Pointees;
use crate::vocabulary::called_intrinsic;
use crate::writers::{is_copy, is_lifetime, writers};

/// An offset with more terms than this is taken to be unknown.
const MAX_TERMS: usize = 16;
/// A number of fewer bits is an index.
const WIDE_BITS: u32 = 40;

/// What the high bits of a 64-bit number come from.
#[derive(Clone, Debug, PartialEq)]
enum Width {
    /// These integers of the argument block, each by its offset and with a factor. Often none.
    Terms(Vec<(u32, u64)>),
    /// Memory, an address or a huge constant.
    Unknown,
}

impl Width {
    const NARROW: Self = Self::Terms(Vec::new());

    fn of_words(bytes: std::ops::Range<u32>) -> Self {
        if !bytes.start.is_multiple_of(8) || bytes.len() > 8 * MAX_TERMS {
            return Self::Unknown;
        }
        let words = (bytes.start..bytes.end.saturating_sub(7)).step_by(8);
        Self::Terms(words.map(|offset| (offset, 1)).collect())
    }

    fn of_constant(number: i64) -> Self {
        if i32::try_from(number).is_ok() { Self::NARROW } else { Self::Unknown }
    }

    fn join(self, other: Self) -> Self {
        let (Self::Terms(mut terms), Self::Terms(others)) = (self, other) else {
            return Self::Unknown;
        };
        for (offset, factor) in others {
            match terms.iter_mut().find(|term| term.0 == offset) {
                Some(term) => term.1 = term.1.max(factor),
                None => terms.push((offset, factor)),
            }
        }
        if terms.len() > MAX_TERMS { Self::Unknown } else { Self::Terms(terms) }
    }

    fn times(mut self, multiplier: u64) -> Self {
        if let Self::Terms(terms) = &mut self {
            terms.iter_mut().for_each(|term| term.1 = term.1.saturating_mul(multiplier));
        }
        self
    }

    /// Rises whenever it comes from more.
    fn rank(&self) -> usize {
        match self {
            Self::Terms(terms) => terms.len(),
            Self::Unknown => usize::MAX,
        }
    }
}

/// The wide offsets that a kernel adds to its pointers, which are named by their place in the block.
#[derive(Default)]
pub struct Offsets {
    /// The pointers to which it adds a number that no launch can look at.
    pub unknown: FxHashSet<u32>,
    /// Each pointer with the place of an integer that is added to it, and the bytes that it counts.
    pub terms: Vec<(u32, u32, u64)>,
    /// It adds either kind to a pointer that is not one fixed argument.
    pub has_rootless: bool,
}

impl Offsets {
    pub fn of<'c>(block: &ArgumentBlock<'_, 'c>, pointees: &Pointees<'c>) -> Self {
        let order = reverse_postorder(block.kernel);
        let code: Vec<_> = order.into_iter().flat_map(|block| block.instructions()).collect();
        let mut widths = Widths { block, pointees, known: FxHashMap::default() };
        while widths.sweep(&code) {}

        let mut offsets = Self::default();
        for &step in code.iter().filter(|inst| inst.is(Opcode::ElementPtr)) {
            let pointee = pointees.of(step.operand(0));
            if matches!(pointee.space, Space::Private | Space::Local) {
                continue;
            }
            match (widths.displacement(step), pointee.root.and_then(|root| block.offset_of(root))) {
                (width, None) => offsets.has_rootless |= width != Width::NARROW,
                (Width::Unknown, Some(root)) => offsets.unknown.extend([root]),
                (Width::Terms(terms), Some(root)) => {
                    offsets.terms.extend(terms.into_iter().map(|(at, bytes)| (root, at, bytes)));
                }
            }
        }
        offsets
    }
}

struct Widths<'a, 'c> {
    block: &'a ArgumentBlock<'a, 'c>,
    pointees: &'a Pointees<'c>,
    /// Of each wide instruction, and for each private variable of all that it holds.
    known: FxHashMap<Value<'c>, Width>,
}

impl<'c> Widths<'_, 'c> {
    /// Goes over the code once; says whether anything was found to come from more.
    fn sweep(&mut self, code: &[Value<'c>]) -> bool {
        let mut changed = false;
        for &inst in code {
            if let Some((holder, width)) = self.effect(inst) {
                let known = self.known.entry(holder).or_insert(Width::NARROW);
                let joined = known.clone().join(width);
                changed |= joined.rank() > known.rank();
                *known = joined;
            }
        }
        changed
    }

    /// The value or the private variable that an instruction defines, and what it puts there.
    fn effect(&self, inst: Value<'c>) -> Option<(Value<'c>, Width)> {
        if is_wide(inst) {
            Some((inst, self.result(inst)))
        } else if inst.is(Opcode::Store) && is_wide(inst.operand(0)) {
            Some((self.variable(inst.operand(1))?, self.of(inst.operand(0))))
        } else if is_copy(inst) {
            let size = inst.operand(2).as_unsigned().unwrap_or(u64::MAX);
            Some((self.variable(inst.operand(0))?, self.contents(inst.operand(1), size)))
        } else if inst.is(Opcode::Alloca) && !self.known.contains_key(&inst) {
            let is_followed = |writer: Value<'c>| match writer.opcode() {
                Some(Opcode::Store) => self.variable(writer.operand(1)) == Some(inst),
                _ => is_lifetime(writer) || called_intrinsic(writer).starts_with("mem"),
            };
            let is_known = writers(inst).into_iter().all(is_followed);
            Some((inst, if is_known { Width::NARROW } else { Width::Unknown }))
        } else {
            None
        }
    }

    fn variable(&self, pointer: Value<'c>) -> Option<Value<'c>> {
        self.pointees.of(pointer).root.filter(|root| root.is(Opcode::Alloca))
    }

    /// What some bytes of memory hold.
    fn contents(&self, pointer: Value<'c>, size: u64) -> Width {
        match self.variable(pointer) {
            Some(variable) => self.known.get(&variable).cloned().unwrap_or(Width::NARROW),
            None => self.block.bytes_read(pointer, size).map_or(Width::Unknown, Width::of_words),
        }
    }

    fn of(&self, value: Value<'c>) -> Width {
        if !is_wide(value) {
            Width::NARROW
        } else if let Some(number) = value.as_signed() {
            Width::of_constant(number)
        } else if let Some(bytes) = self.block.bytes_of_param(value) {
            Width::of_words(bytes)
        } else {
            self.known.get(&value).cloned().unwrap_or(Width::NARROW)
        }
    }

    fn result(&self, inst: Value<'c>) -> Width {
        use Opcode::*;
        let operand = |index: u32| self.of(inst.operand(index));
        let all = || inst.operands().map(|it| self.of(it)).fold(Width::NARROW, Width::join);
        let least = || std::cmp::min_by_key(operand(0), operand(1), Width::rank);
        let right = inst.operands().nth(1).and_then(Value::as_signed);
        match (inst.opcode(), right) {
            (Some(Load), _) => self.contents(inst.operand(0), self.block.layout.size(inst.ty())),
            (Some(PtrToInt | PtrToAddr | AtomicUpdate | ExtractValue), _) => Width::Unknown,
            (Some(Bitcast), _) if !is_wide(inst.operand(0)) => Width::Unknown,
            (Some(Shl), Some(32..)) => Width::Unknown,
            (Some(Shl), Some(count @ 0..)) => operand(0).times(1 << count),
            (Some(Mul), _) => {
                let factor = inst.operands().find_map(Value::as_signed).unwrap_or(1);
                all().times(factor.unsigned_abs())
            }
            (Some(LShr | AShr), Some(count)) if count >= (64 - WIDE_BITS).into() => Width::NARROW,
            (Some(And), Some(mask @ 0..)) if mask >> WIDE_BITS == 0 => Width::NARROW,
            (Some(Shl | LShr | AShr | UDiv | SDiv), _) | (Some(And), Some(_)) => operand(0),
            (Some(And), _) => least(),
            (Some(URem | SRem), _) if operand(1) != Width::Unknown => Width::NARROW,
            (Some(Call), _) if called_intrinsic(inst) == "umin" => least(),
            _ => all(),
        }
    }

    /// What a `getelementptr` adds.
    fn displacement(&self, step: Value<'c>) -> Width {
        let Displacement { fixed, scaled } = Displacement::of(self.block.layout, step);
        let terms = scaled.into_iter().map(|(index, stride)| self.of(index).times(stride));
        terms.fold(Width::of_constant(fixed as i64), Width::join)
    }
}

fn is_wide(value: Value<'_>) -> bool {
    matches!(value.ty().scalar().kind(), TypeKind::Int(WIDE_BITS..))
}
