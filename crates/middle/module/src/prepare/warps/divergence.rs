//! Finds the branches at which the lanes of a warp may part, on the way to a meeting.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{Collective, Query, Scope};
use lockstep_llvm::{Block, Opcode, Predicate, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BALLOT, builtin, is_meeting};
use crate::flow::reverse_postorder;
use crate::vocabulary::Builtin;

const WARP: u64 = 32;
/// How far an index is taken apart.
const MAX_DEPTH: u32 = 8;

/// The blocks from which a meeting can be reached, numbered in reverse postorder. A lane that leaves
/// them is as good as returned.
pub struct Flow<'c> {
    pub blocks: Vec<Block<'c>>,
    pub successors: Vec<BTreeSet<usize>>,
    predecessors: Vec<Vec<usize>>,
}

/// What follows from lanes parting at a branch.
#[derive(Default)]
pub struct Parting {
    /// The blocks that some pass before all are together again.
    pub apart: BTreeSet<usize>,
    /// Those that they reach by different ways.
    joins: BTreeSet<usize>,
    /// Those of the loops that they may leave in different turns.
    uneven: BTreeSet<usize>,
}

impl<'c> Flow<'c> {
    pub fn new(kernel: Value<'c>) -> Self {
        let mut pending: Vec<_> =
            kernel.instructions().filter(|&it| is_meeting(it)).map(Value::block).collect();
        let mut relevant = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if relevant.insert(block) {
                pending.extend(block.predecessors());
            }
        }
        let mut blocks = reverse_postorder(kernel);
        blocks.retain(|block| relevant.contains(block));
        let numbers: FxHashMap<_, usize> = blocks.iter().copied().zip(0..).collect();
        let numbered = |block| numbers.get(&block).copied();
        let successors = blocks.iter().map(|it| it.successors().filter_map(numbered).collect());
        let predecessors = blocks.iter().map(|it| it.predecessors().filter_map(numbered).collect());
        Self { successors: successors.collect(), predecessors: predecessors.collect(), blocks }
    }

    fn loop_of(&self, header: usize) -> BTreeSet<usize> {
        let mut members = BTreeSet::from([header]);
        let mut pending = self.predecessors[header].clone();
        while let Some(block) = pending.pop() {
            if block > header && members.insert(block) {
                pending.extend(&self.predecessors[block]);
            }
        }
        members
    }

    /// Follows each way with a label of its own. Where two labels come together, a new one starts.
    fn parting_at(&self, branch: usize) -> Parting {
        let mut parting = Parting::default();
        let mut frontier = BTreeMap::new();
        let mut edges: Vec<_> =
            self.successors[branch].iter().map(|&to| (branch, to, to)).collect();
        loop {
            while let Some((from, to, label)) = edges.pop() {
                if to > from {
                    let known = frontier.entry(to).or_insert(label);
                    if *known != label || parting.apart.contains(&to) {
                        *known = to;
                        parting.joins.insert(to);
                    }
                } else if to <= branch && parting.joins.insert(to) {
                    let members = self.loop_of(to);
                    for &member in &members {
                        let exits = self.successors[member].difference(&members);
                        parting.joins.extend(exits.clone().filter(|&&exit| exit > member));
                        edges.extend(exits.map(|&exit| (member, exit, exit)));
                    }
                    parting.uneven.extend(members);
                }
            }
            let Some((block, label)) = frontier.pop_first() else { return parting };
            if frontier.is_empty() && !parting.uneven.contains(&block) {
                return parting;
            }
            parting.apart.insert(block);
            edges.extend(self.successors[block].iter().map(|&to| (block, to, label)));
        }
    }

    /// The partings, by their branches. `has_whole_warps` says that no warp spans two rows.
    pub fn partings(&self, has_whole_warps: bool) -> BTreeMap<usize, Parting> {
        let mut values = Values { varying: FxHashSet::default(), has_whole_warps };
        let mut partings = BTreeMap::new();
        loop {
            let known = (values.varying.len(), partings.len());
            for (number, block) in self.blocks.iter().enumerate() {
                for inst in block.instructions() {
                    if values.follows_as_varying(inst) {
                        values.varying.insert(inst);
                    }
                }
                if self.successors[number].len() > 1 && values.varies(block.terminator()) {
                    partings.entry(number).or_insert_with(|| {
                        let parting = self.parting_at(number);
                        values.varying.extend(self.varying_after(&parting));
                        parting
                    });
                }
            }
            if known == (values.varying.len(), partings.len()) {
                return partings;
            }
        }
    }

    fn varying_after(&self, parting: &Parting) -> Vec<Value<'c>> {
        let code = |numbers: &BTreeSet<usize>| -> Vec<_> {
            numbers.iter().flat_map(|&number| self.blocks[number].instructions()).collect()
        };
        let inside: FxHashSet<_> = code(&parting.uneven).into_iter().collect();
        let users = inside.iter().flat_map(|inst| inst.users());
        // Lanes that stay in a loop are in the same turn, unless they came back by different edges.
        let is_merge = |inst: &Value<'_>| {
            let is_plain_header = inside.contains(inst) && self.is_plain_header(inst.block());
            inst.is(Opcode::Phi) && !is_plain_header
        };
        let merges = code(&parting.joins).into_iter().filter(is_merge);
        users.filter(|user| !inside.contains(user)).chain(merges).collect()
    }

    fn is_plain_header(&self, block: Block<'c>) -> bool {
        let number = self.blocks.iter().position(|&it| it == block).unwrap_or(0);
        matches!(self.predecessors[number][..], [a, b] if (a < number) != (b < number))
    }
}

struct Values<'c> {
    /// Those that may differ between the lanes of a warp.
    varying: FxHashSet<Value<'c>>,
    has_whole_warps: bool,
}

impl<'c> Values<'c> {
    fn varies(&self, value: Value<'c>) -> bool {
        self.varying.contains(&value)
    }

    fn follows_as_varying(&self, inst: Value<'c>) -> bool {
        let has_varying_operand = || inst.operands().any(|operand| self.varies(operand));
        match (builtin(inst), inst.opcode()) {
            (Some(Builtin::Query(Query::LocalId(dim) | Query::GlobalId(dim))), _) => {
                dim == 0 || !self.has_whole_warps
            }
            (Some(Builtin::Query(query)), _) => query == Query::SubGroupLocalId,
            (Some(Builtin::Collective(Scope::SubGroup, Collective::Ballot, _)), _) => false,
            (Some(Builtin::WarpMeet), _) => {
                let is_ballot = inst.operand(0).as_unsigned() == Some(BALLOT);
                let is_same = !self.varies(inst.operand(2)) || !self.varies(inst.operand(3));
                self.varies(inst.operand(1)) || !is_ballot && !is_same
            }
            (Some(Builtin::Printf | Builtin::Host(_)), _) => true,
            (_, Some(Opcode::Alloca | Opcode::AtomicUpdate | Opcode::CompareExchange)) => true,
            (_, Some(Opcode::Load)) if inst.is_volatile() || inst.ordering().is_some() => true,
            _ => has_varying_operand() && !self.drops_lane(inst),
        }
    }

    /// Whether it takes an id, and keeps only which warp that is in.
    fn drops_lane(&self, inst: Value<'c>) -> bool {
        let constant = || inst.operand(1).as_unsigned();
        let is_by_warps = match inst.opcode() {
            Some(Opcode::LShr | Opcode::AShr) => constant() >= Some(WARP.ilog2().into()),
            Some(Opcode::UDiv | Opcode::SDiv | Opcode::And) => self.is_warps(inst.operand(1), 0),
            Some(Opcode::ICmp) => {
                use Predicate::{SGe, SLt, UGe, ULt};
                matches!(inst.predicate(), Some(ULt | UGe | SLt | SGe))
                    && self.is_warps(inst.operand(1), 0)
            }
            _ => false,
        };
        self.has_whole_warps && is_by_warps && self.is_id(inst.operand(0), 0)
    }

    /// Whether it is the lane plus a whole number of warps.
    fn is_id(&self, value: Value<'c>, depth: u32) -> bool {
        let is_sum = |id, rest| {
            self.is_id(value.operand(id), depth + 1) && self.is_warps(value.operand(rest), depth)
        };
        match value.opcode().filter(|_| depth < MAX_DEPTH) {
            Some(Opcode::Add) => is_sum(0, 1) || is_sum(1, 0),
            Some(_) if is_resize(value) => self.is_id(value.operand(0), depth + 1),
            Some(Opcode::Call) => builtin(value) == Some(Builtin::Query(Query::LocalId(0))),
            _ => false,
        }
    }

    /// Whether it is a whole number of warps, and the same in all lanes.
    fn is_warps(&self, value: Value<'c>, depth: u32) -> bool {
        let operand = |index| self.is_warps(value.operand(index), depth + 1);
        match value.opcode().filter(|_| depth < MAX_DEPTH) {
            _ if self.varies(value) => false,
            Some(Opcode::Add) => operand(0) && operand(1),
            Some(Opcode::Mul) => operand(0) || operand(1),
            Some(_) if is_resize(value) => operand(0),
            Some(Opcode::Call) => builtin(value) == Some(Builtin::Query(Query::LocalSize(0))),
            _ => value.as_unsigned().is_some_and(|number| number.is_multiple_of(WARP)),
        }
    }
}

fn is_resize(value: Value<'_>) -> bool {
    let is_wide = value.ty().kind() != lockstep_llvm::TypeKind::Int(1);
    is_wide && matches!(value.opcode(), Some(Opcode::Trunc | Opcode::ZExt | Opcode::SExt))
}
